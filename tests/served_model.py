"""The MotionMCP SDK's own server on loopback, with DiP behind it in another model's clothes.

It has other joint names, longer bones and another frame rate than the backend, and reads requests
by the protocol's documents, with none of the engine's code.
"""

import asyncio
import socket
import threading
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import uvicorn
from motionmcp import Backbone, ModelSpec, MotionResult, build_app

from bodydouble.bridge.keys import Key
from bodydouble.bridge.shot import Beat, Shot, Target
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.motion import Motion

FPS, CHARACTER = 20, smpl.SKELETON.scaled(1.1)
_PARTS = "hip UpLeg knee Leg ankle Foot foot ToeBase collar Shoulder shoulder Arm elbow ForeArm"
_WORDS = f"{_PARTS} wrist Hand hand HandMiddle1 pelvis Hips".split()
_RENAMED = dict(zip(_WORDS[::2], _WORDS[1::2], strict=True))
NAMES = [
    side.title() + _RENAMED.get(part, part.title())
    for side, _, part in (name.rpartition("_") for name in smpl.NAMES)
]


def y_up(points):
    return np.asarray(points)[..., [0, 2, 1]] * [1, 1, -1]


def z_up(points):
    return np.asarray(points)[..., [0, 2, 1]] * [1, -1, 1]


class Stand(Backbone):
    """Attributes:
    requests: All that it has been sent.
    before: Is awaited before each answer.
    after: Changes each answer.
    """

    model_id = "stand-in"

    def __init__(self, backend):
        self.backend, self.requests, self.before, self.after = backend, [], None, None
        self.seconds = 12

    def capabilities(self):
        rest = zip(NAMES, smpl.PARENTS, y_up(CHARACTER.offsets).tolist(), strict=True)
        joints = [
            {"name": name, "parent": NAMES[parent] if parent >= 0 else None}
            | {"rest_translation": offset, "rest_rotation": (0, 0, 0, 1)}
            for name, parent, offset in rest
        ]
        return ModelSpec(
            id=self.model_id,
            fps=FPS,
            canonical_skeleton={"joints": joints},
            supported_constraints=["root_path", "effector_target", "pose_keyframe"],
            recommended_max_duration_seconds=self.seconds,
        )

    async def generate(self, request):
        self.requests.append(request)
        if self.before:
            await self.before()
        motion = await asyncio.to_thread(self._perform, request)
        turns = rot.to_quaternion(motion.rotations)
        turns = np.concatenate([y_up(turns[..., 1:]), turns[..., :1]], axis=-1)
        result = MotionResult(turns[None].astype("f4"), y_up(motion.root)[None].astype("f4"))
        return self.after(result) if self.after else result

    def _perform(self, request):
        ends = np.cumsum([0, *(each.duration_frames for each in request.segments)]).tolist()
        keys = [_key(each) for each in request.constraints if each.type == "pose_keyframe"]
        first = keys[1].frame + 1
        beats = [
            Beat(each.prompt, (max(start, first), stop - 1))
            for each, start, stop in zip(request.segments, ends, ends[1:], strict=False)
            if each.type == "text" and stop > first
        ]
        targets = [each for own in request.constraints for each in _targets(own)]
        history = replace(keys[0].pose, root=np.vstack([key.pose.root for key in keys[:2]]))
        history = replace(history, rotations=np.vstack([key.pose.rotations for key in keys[:2]]))
        history = history.sample(np.linspace(0, 1, first))
        shot = Shot((first, ends[-1] - 1), FPS, request.options.seed, physics="off")
        shot = replace(shot, character=CHARACTER, history=history, beats=beats, keys=keys[2:])
        shot = replace(shot, targets=[each for each in targets if each.frame >= first])
        made = self.backend.make_take(shot).motion
        rotations = np.vstack([history.rotations, made.rotations])
        return replace(made, root=np.vstack([history.root, made.root]), rotations=rotations)


def _key(keyframe):
    turns = np.array([keyframe.joint_rotations.get(name, (0, 0, 0, 1)) for name in NAMES], float)
    rotations = rot.from_quaternion(np.hstack([turns[:, 3:], z_up(turns[:, :3])]))
    pose = Motion(CHARACTER, FPS, z_up([keyframe.root_position]), rotations[None])
    return Key(keyframe.frame, pose)


def _targets(constraint):
    if constraint.type == "root_path":
        headings = constraint.heading_radians or [None] * len(constraint.frames)
        for frame, (x, z), way in zip(
            constraint.frames, constraint.positions_xz, headings, strict=True
        ):
            yield Target("pelvis", frame, (x, -z, None), way and float(np.degrees(way)))
    elif constraint.type == "effector_target":
        joint = smpl.NAMES[NAMES.index(constraint.joint)]
        for frame, place in zip(constraint.frames, constraint.positions, strict=True):
            yield Target(joint, frame, tuple(z_up(place).tolist()))


@contextmanager
def serving(backbone):
    """Gives its address and its app. The socket is listening before this returns."""
    app = build_app(backbone)
    server = uvicorn.Server(uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as bound:
        thread = threading.Thread(target=server.run, args=([bound],), daemon=True)
        thread.start()
        try:
            yield f"http://127.0.0.1:{bound.getsockname()[1]}", app
        finally:
            server.should_exit = True
            thread.join()
