"""Layers, looks and locks, from the panel."""

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import (
    add_empty,
    bone_matrices,
    drag,
    generate,
    key,
    redo_beat,
    select,
    set_beats,
    tick_until,
)
from sidebar import sidebar

from bodydouble.blender_addon import session
from bodydouble.blender_addon.bake.transaction import bake
from bodydouble.blender_addon.requests.generate import request_generate
from bodydouble.blender_addon.requests.unlocked import request_unlocked
from bodydouble.bridge.parts import joints_of
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError


def add_layer(rig, text, first, last, *parts):
    bpy.ops.bodydouble.add_layer()
    layer = rig.bodydouble.beats[-1]
    layer.text, layer.frame_start, layer.frame_end = text, first, last
    if parts:
        layer.parts = set(parts)
    return layer


def made(backend, scene, request):
    bake(scene, request, {0: backend.make_take(request.shot)})


def test_a_layer_is_sent_remembered_and_redone_with_its_beat_or_alone(rig, sent_shot):
    set_beats(rig, ("walk", 1, 20), ("run", 21, 60))
    rig.bodydouble.active_beat = 0
    bpy.ops.bodydouble.add_layer()
    layer = rig.bodydouble.beats[2]
    assert (layer.frame_start, layer.frame_end, layer.parts) == (1, 20, {"upper_body"})
    layer.text, layer.frame_end, layer.parts = "wave", 30, {"right_arm", "head"}
    generate()
    assert [beat.parts for beat in sent_shot().beats] == [(), (), ("head", "right_arm")]

    layer.parts = {"legs"}
    bpy.ops.bodydouble.recall_shot()
    redo_beat(rig, 1)
    assert [(b.text, b.frames) for b in sent_shot().beats] == [
        ("run", (21, 60)),
        ("wave", (21, 30)),
    ]
    redo_beat(rig, 2)
    assert (sent_shot().lock.parts, sent_shot().frames) == (("legs", "left_arm"), (1, 49))


def test_a_drag_in_a_layers_lane_leaves_the_other_lanes_alone(scene, rig):
    set_beats(rig, ("walk", 1, 40), ("run", 41, 80))
    add_layer(rig, "wave", 10, 30, "left_arm")
    drag(20, 45, lane=1)
    drag(60, 70, lane=1)
    beats = [(beat.frame_start, beat.frame_end, *beat.parts) for beat in rig.bodydouble.beats]
    assert beats == [
        *((1, 40, "whole_body"), (41, 80, "whole_body")),
        *((35, 55, "left_arm"), (60, 70, "left_arm")),
    ]


def test_the_head_follows_a_moving_object_and_then_another_character(backend, scene, rig):
    bpy.ops.bodydouble.add_character()
    ben, ball = scene.bodydouble.character, add_empty("Ball")
    ben.location, scene.bodydouble.character, rig.bodydouble.physics = (-2, -2, 0), rig, "off"
    key(ball, "location", {1: (3, 0, 1), 30: (0, -3, 2.5)})
    set_beats(rig, ("stand", 1, 30), ("stand", 31, 70))
    for rig.bodydouble.active_beat, item in enumerate((ball, ben)):
        select(item)
        bpy.ops.bodydouble.add_look()
    assert "Ball 1 to 30" in sidebar() and f"{ben.name} 31 to 70" in sidebar()
    rest = bone_matrices(rig, [1])[0, smpl.HEAD, :3, :3]
    made(backend, scene, request_generate(scene, rig))

    for frame in (15, 22, 30, 50, 70):
        head = bone_matrices(rig, [frame])[0, smpl.HEAD]
        seen = (
            ball.matrix_world if frame <= 30 else ben.matrix_world @ ben.pose.bones["head"].matrix
        )
        way, gaze = np.array(seen.translation) - head[:3, 3], head[:3, :3] @ rest.T @ [0, -1, 0]
        assert gaze @ way / np.linalg.norm(way) > np.cos(np.radians(4))


def test_a_look_gets_an_empty_of_its_own_and_is_refused_without_an_object(scene, rig):
    set_beats(rig, ("stand", 1, 30))
    select(rig)
    bpy.ops.bodydouble.add_look()
    assert request_generate(scene, rig).shot.looks[0].positions[0][1] == pytest.approx(-3, abs=0.1)
    bpy.ops.bodydouble.remove_look()
    assert "Look" not in bpy.data.objects
    rig.bodydouble.looks.add().frame_end = 5
    with pytest.raises(InputError, match="is at nothing"):
        request_generate(scene, rig)


@pytest.mark.parametrize("kind", ["smpl", "unreal", "ik", "rigify"])
def test_locked_parts_of_the_animators_keys_play_as_they_did(backend, scene, kind):
    rig = humanoids.build(kind)
    walk = humanoids.lively_walk(humanoids.bind(rig).skeleton, 60)
    for frame in range(1, 60, 6):
        humanoids.key_pose(rig, walk[frame : frame + 1], frame)
    frames, parts = range(1, 56), ("legs", "left_arm")
    before = humanoids.joints(rig, frames)
    set_beats(rig, ("raise the right hand", 5, 45))
    rig.bodydouble.lock.parts = set(parts)
    made(backend, scene, request_unlocked(scene, rig))

    moved = np.nan_to_num(np.linalg.norm(humanoids.joints(rig, frames) - before, axis=-1))
    assert moved[:, [joint for joint in joints_of(parts) if joint < 22]].max() < 0.001
    assert moved[:, smpl.WRISTS[1]].max() > 0.3 and moved[np.r_[:4, 45:55]].max() < 0.001


def test_redo_the_rest_needs_animation_and_raises_the_seed(rig, sent_shot):
    set_beats(rig, ("walk", 1, 20))
    with pytest.raises(RuntimeError, match="no animation"):
        bpy.ops.bodydouble.redo_unlocked()
    generate()
    assert bpy.ops.bodydouble.redo_unlocked() == {"FINISHED"}
    tick_until()
    shot = sent_shot()
    assert session.state.notice is None and len(rig.bodydouble.takes) == 2
    assert (shot.lock.parts, shot.seed, shot.physics, shot.future) == (("legs",), 1, "off", None)
