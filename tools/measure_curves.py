"""Measure editable curves as Blender plays them, on real takes. The argument is how many seeds."""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import bodydouble
from bodydouble.backend.takes import Backend
from bodydouble.blender_addon.bake.footing import planted_feet
from bodydouble.blender_addon.bake.reduction import make_editable
from bodydouble.blender_addon.bake.transaction import bake
from bodydouble.blender_addon.blender.curves import own_curves
from bodydouble.blender_addon.blender.pose import rotation_name
from bodydouble.blender_addon.requests.generate import request_generate
from bodydouble.blender_addon.requests.inbetween import request_inbetweens
from bodydouble.bridge.take import Take
from bodydouble.rigs import smpl
from bodydouble.rigs.motion import concatenate

sys.path += [str(Path(__file__).parents[1] / each) for each in ("tests", "tests/blender_addon")]
humanoids: Any = __import__("humanoids")

# The eight controls that are posed for in-betweens.
POSED = {
    "smpl": "pelvis head left_hip right_hip left_knee right_knee left_shoulder right_shoulder",
    "rigify": "torso head foot_ik.L foot_ik.R upper_arm_fk.L upper_arm_fk.R forearm_fk.L "
    "forearm_fk.R",
}


def count_keys(rig: Any) -> int:
    return sum(len(curve.keyframe_points) for curve in own_curves(rig))


def made(backend: Backend, rig: Any, read: Callable[..., Any]) -> Take:
    request = read(bpy.context.scene, rig)
    take = backend.make_take(request.shot)
    bake(bpy.context.scene, request, {request.shot.seed: take})
    return take


def fitted(rig: Any, take: Take, against: int) -> list[float]:
    """The keys as a share of so many, and the worst errors of joints and planted feet, in mm."""
    frames = range(1, len(take.motion) + 1)
    before, rig.bodydouble.delivery.use_reduction = humanoids.joints(rig, frames), True
    bpy.ops.bodydouble.bake_take()
    errors = 1000 * np.linalg.norm(humanoids.joints(rig, frames) - before, axis=-1)
    feet = np.maximum(errors[:, smpl.ANKLES], errors[:, smpl.TOES])[planted_feet(take.motion)]
    return [count_keys(rig) / against, errors.max(), feet.max()]


def reblock(rig: Any, controls: list[str]) -> None:
    """Leave seven poses of what the rig plays, on some controls alone."""
    bones, poses = [rig.pose.bones[name] for name in controls], {}
    for frame in (1, 11, 21, 31, 41, 51, 60):
        bpy.context.scene.frame_set(frame + 40)
        poses[frame] = [bone.matrix_basis.copy() for bone in bones]
    rig.animation_data.action = None
    bpy.context.view_layer.update()
    for frame, bases in poses.items():
        for bone, basis in zip(bones, bases, strict=True):
            bone.matrix_basis = basis
            for name in ("location", rotation_name(bone)):
                bone.keyframe_insert(name, frame=frame)


def seconds_for_long(rig: Any, walk: Take) -> float:
    """The fit of 2,400 frames: the walk there and back, ten times."""
    assert walk.hands is not None
    rig.bodydouble.beats[0].frame_end = 2400
    request = request_generate(bpy.context.scene, rig)
    motion = concatenate([walk.motion, walk.motion[::-1]] * 10)
    hands = np.concatenate([walk.hands, walk.hands[::-1]] * 10)
    bake(bpy.context.scene, request, {0: replace(walk, motion=motion, hands=hands)})
    start = time.process_time()
    make_editable(rig, request.roles[0].binding, motion, planted_feet(motion), 1, 0.01)
    return time.process_time() - start


def main(seeds: int) -> None:
    bodydouble.register()
    backend = Backend()
    for kind, controls in POSED.items():
        rows = []
        for seed in range(seeds):
            bpy.ops.wm.read_homefile(use_empty=True)
            bpy.context.scene.render.fps = 30
            rig = humanoids.build(kind, fingers=True)
            rig.bodydouble.seed = seed
            rig.bodydouble.beats.clear()
            beat = rig.bodydouble.beats.add()
            beat.text, beat.frame_start, beat.frame_end = "walk forward", 1, 120
            walk = made(backend, rig, request_generate)
            row = fitted(rig, walk, count_keys(rig))
            reblock(rig, controls.split())
            own = count_keys(rig)
            rows.append(row + fitted(rig, made(backend, rig, request_inbetweens), own))
        print(f"{kind}: the walk's share of keys and errors, and then the in-between's")
        print(np.round(rows, 3))
        rig.animation_data.action = None
        print(f"{kind}: {seconds_for_long(rig, walk):.2f} s for 2,400 frames", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]))
    os._exit(0)
