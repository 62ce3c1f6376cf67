"""A server's model as this project sees one: SMPL's joints in, and SMPL's joints out.

Requests are always on the model's own skeleton, which every server takes, and at its own rate.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.errors import InputError, shown
from ...rigs.motion import Motion
from ...rigs.retarget.fit import Fit
from ...rigs.retarget.joint_map import carrier
from ...rigs.retarget.stance import fit_rest
from ...rigs.retarget.transfer import BodyPoses, from_rig, to_rig
from ...rigs.skeleton import Skeleton
from ..diffusion.features import FPS
from ..diffusion.view import View
from ..pin.goals import Goal
from .link import Link

# Nothing newer than this is used, and a server takes any minor version.
_PROTOCOL = "1.0"
_AXES = rot.Y_UP_TO_Z_UP
_MOST_JOINTS, _RATES, _SHORTEST_SECONDS = 500, (10, 240), 2
# In metres, from where the motion starts.
_FARTHEST = 1000


@dataclass(frozen=True, eq=False)
class ServedModel:
    """Its frames are at 30 fps, and its space is that of a `View`.

    Attributes:
        offer: Its entry in the server's capabilities.
        skeleton: Its own, with Z up.
        body: The joints of that which are the fit's.
        most_frames: How long a request may be.
    """

    link: Link
    offer: Mapping[str, Any]
    skeleton: Skeleton
    fit: Fit
    body: list[int]
    most_frames: int

    @staticmethod
    def of(link: Link) -> "ServedModel":
        capabilities = link.call()
        try:
            offers = {each["id"]: each for each in capabilities["models"]}
            if link.model and link.model not in offers:
                raise InputError(f"it has no model {shown(link.model)}, only {shown([*offers])}")
            offer = offers[link.model] if link.model else capabilities["models"][0]
            seconds = offer["limits"]["max_duration_seconds"]
            seconds = min(seconds, offer.get("recommended_max_duration_seconds", seconds))
            if not (_RATES[0] <= offer["fps"] <= _RATES[1] and seconds >= _SHORTEST_SECONDS):
                raise InputError(f"its model makes {seconds} s at {offer['fps']} fps")
            offer["supported_constraints"] = set(offer["supported_constraints"])
            skeleton = _skeleton(offer["canonical_skeleton"]["joints"])
            most = int((seconds - 2 / offer["fps"]) * FPS)
            return ServedModel(link, offer, skeleton, *fit_rest(skeleton), most)
        except InputError as error:
            raise link.fault(str(error)) from None
        except (LookupError, TypeError, ValueError, OverflowError) as error:
            raise link.fault(f"its capabilities are not MotionMCP's ({error!r})") from None

    def generate(
        self, texts: Sequence[str | None], poses: Mapping[int, Motion], goals: list[Goal], seed: int
    ) -> Motion:
        """A pose of the default character for each of the texts, which are one for each frame.

        Args:
            goals: Each is on one frame. Those that the protocol cannot say are left out.
        """
        rate, own = self.offer["fps"] / FPS, View(smpl.standing(self.fit.character))
        count = math.ceil((len(texts) - 1) * rate) + 1
        played = (texts[min(round(frame / rate), len(texts) - 1)] for frame in range(count))
        segments = [
            {"duration_frames": len([*frames])}
            | ({"type": "text", "prompt": text} if text else {"type": "unconditioned"})
            for text, frames in groupby(played)
        ]
        keys = {round(frame * rate): own.motion_out(pose) for frame, pose in poses.items()}
        goals = [
            replace(
                g, frame=min(round(g.frame * rate), count - 1), positions=g.positions * own.scale
            )
            for g in goals
        ]
        constraints = [*map(self._keyframe, keys, keys.values()), *self._targets(goals)]
        request = {
            "protocol_version": _PROTOCOL,
            "model": self.offer["id"],
            "skeleton": self.offer["canonical_skeleton"],
            "segments": segments,
            "constraints": [
                c for c in constraints if c["type"] in self.offer["supported_constraints"]
            ],
            "options": {"seed": seed},
        }
        motion = own.motion_in(self._motion(self.link.call(request)))
        return replace(motion.sample(np.arange(len(texts)) * rate), fps=FPS)

    def _keyframe(self, frame: int, pose: Motion) -> dict[str, Any]:
        poses, skeleton = to_rig(self.fit, pose), self.skeleton
        world = np.tile(np.eye(3), (len(skeleton), 1, 1))
        world[self.body] = poses.rotations[0]
        turns = rot.to_quaternion(_AXES.T @ skeleton.local_rotations(world)[self.body] @ _AXES)
        root = poses.positions[0, 0] - skeleton.rest_positions[self.body[0]] + skeleton.offsets[0]
        rotations = zip(self.fit.body.names, np.roll(turns, -1, axis=1).tolist(), strict=True)
        return {
            "type": "pose_keyframe",
            "frame": frame,
            "joint_rotations": dict(rotations),
            "root_position": (root @ _AXES).tolist(),
            "fill_mode": "rest",
        }

    def _targets(self, goals: list[Goal]) -> Iterator[dict[str, Any]]:
        """A path has a heading on all of its frames or on none. Servers place no head."""
        hips = [goal for goal in goals if goal.joint == smpl.PELVIS and goal.is_placed]
        for faces in (False, True):
            if own := _by_frame([g for g in hips if np.isfinite(g.heading) == faces]):
                places = [[float(g.position[0]), -float(g.position[1])] for g in own.values()]
                path = {"type": "root_path", "frames": [*own], "positions_xz": places}
                yield path | (
                    {"heading_radians": [g.heading for g in own.values()]} if faces else {}
                )
        for joint in smpl.WRISTS + smpl.TOES:
            if own := _by_frame(
                [g for g in goals if g.joint == joint and np.isfinite(g.position).all()]
            ):
                yield {
                    "type": "effector_target",
                    "joint": self.fit.body.names[carrier(self.fit.joints, joint)],
                    "frames": [*own],
                    "positions": [(goal.position @ _AXES).tolist() for goal in own.values()],
                }

    def _motion(self, reply: Mapping[str, Any]) -> Motion:
        skeleton, names = self.skeleton, reply["joint_names"]
        if lacking := [name for name in self.fit.body.names[:1] if name not in names]:
            raise self.link.fault(f"its motion lacks the joint {shown(lacking[0])}")
        if strangers := [name for name in names if name not in skeleton.names]:
            raise self.link.fault(f"its motion has the unknown joint {shown(strangers[0])}")
        turns, moves = np.array(reply["local_rot_mats"]), np.array(reply["local_translations"])
        is_sound = np.isfinite(turns).all() and (np.abs(moves) < _FARTHEST).all()
        if not (is_sound and np.allclose(turns @ rot.inverse(turns), np.eye(3), atol=0.05)):
            raise self.link.fault("its motion has numbers that are no pose")
        given = [*map(skeleton.index, names)]
        local = np.tile(np.eye(3), (len(turns), len(skeleton), 1, 1))
        offsets = np.tile(skeleton.offsets, (len(turns), 1, 1))
        local[:, given] = _AXES @ rot.from_quaternion(rot.to_quaternion(turns)) @ _AXES.T
        offsets[:, given] = moves @ _AXES.T
        world = skeleton.world_rotations(local)
        at = skeleton.world_positions(world, offsets[:, 0], offsets)
        return from_rig(self.fit, BodyPoses(world[:, self.body], at[:, self.body]), FPS)


def _skeleton(joints: Sequence[Mapping[str, Any]]) -> Skeleton:
    if len(joints) > _MOST_JOINTS:
        raise InputError(f"its skeleton has {len(joints)} joints")
    names = tuple(str(joint["name"]) for joint in joints)
    parents = [names[:at].index(joint["parent"]) for at, joint in enumerate(joints) if at]
    offsets = np.array([joint["rest_translation"] for joint in joints], float) @ _AXES.T
    if not (np.abs(offsets) < _FARTHEST).all():
        raise InputError("its skeleton has bones of no true length")
    return Skeleton(names, (-1, *parents), offsets)


def _by_frame(goals: list[Goal]) -> dict[int, Goal]:
    return {goal.start: goal for goal in sorted(goals, key=lambda goal: goal.frame)}
