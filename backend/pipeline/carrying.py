"""With physics off: props go with the hands that hold them, and only what is thrown is simulated."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...bridge.shot import Shot
from ...bridge.take import PropMotion
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.motion import Motion
from ..engine.interface import Piece
from ..physics.flight import flight
from ..physics.grips import GRIP_GAP
from ..scene.props import prop_axes
from ..script.grasps import gap
from ..steering.handling import pose, pose_of

# In m/s: a prop that is let go more slowly stays where it is.
_PLACED = 0.3


class Carrying:
    """Args:
    shots: Each character's own.
    """

    def __init__(self, shots: Sequence[Shot]) -> None:
        self._shot, names = shots[0], {name for shot in shots for name in shot.handled}
        self._props = {prop.name: prop for prop in self._shot.props if prop.name in names}
        # Each prop's last two poses, and those that its flight has yet to go through.
        self._poses = {
            name: np.stack([pose(prop.position, prop_axes(prop))] * 2)
            for name, prop in self._props.items()
        }
        self._flights = {name: np.empty((0, 4, 4)) for name in self._props}
        # By the character and the wrist, oldest first: the prop, and its pose in the wrist's axes.
        self._grips: dict[tuple[int, int], tuple[str, FloatArray]] = {}

    def through(self, pieces: Sequence[Piece]) -> list[Piece]:
        """The pieces, with what their props did. A hand takes hold if it ends them on its prop."""
        if not self._props:
            return list(pieces)
        was_held = {name for name, _ in self._grips.values()}
        self._grips = {
            (who, wrist): grip
            for (who, wrist), grip in self._grips.items()
            if pieces[who].wanted.get(wrist) == grip[0]
        }
        moved = {name: self._moved(name, pieces, name in was_held) for name in self._props}
        grips = [[self._own(who)] * len(piece.motion) for who, piece in enumerate(pieces)]
        for who, piece in enumerate(pieces):
            for wrist, name in piece.wanted.items():
                hand, placed = pose_of(piece.motion, wrist)[-1], moved[name][-1]
                near = gap(self._props[name], placed, piece.motion.skeleton, wrist, hand)
                if near < 2 * GRIP_GAP * smpl.size(piece.motion.skeleton):
                    self._grips.setdefault((who, wrist), (name, np.linalg.inv(hand) @ placed))
            grips[who][-1] = self._own(who)
        props = {name: PropMotion(own[:, :3, 3], own[:, :3, :3]) for name, own in moved.items()}
        return [replace(p, carried=props, held=own) for p, own in zip(pieces, grips, strict=True)]

    def _own(self, who: int) -> Mapping[int, str]:
        return {wrist: name for (own, wrist), (name, _) in self._grips.items() if own == who}

    def _moved(self, name: str, pieces: Sequence[Piece], was_held: bool) -> FloatArray:
        before, motion = self._poses[name], pieces[0].motion
        hands = [(key, own) for key, (prop, own) in self._grips.items() if prop == name]
        if hands:
            each = [pose_of(pieces[who].motion, wrist) @ own for (who, wrist), own in hands]
            poses = self._between([p for p, h in zip(each, hands) if h[0][0] == hands[0][0][0]])  # noqa: B905
            poses, self._flights[name] = self._on_its_way(name, poses), np.empty((0, 4, 4))
        else:
            speed = np.linalg.norm(np.diff(before[:, :3, 3], axis=0)) * motion.fps
            if was_held and speed > _PLACED and not self._props[name].hinge:
                self._flights[name] = self._flight(name, motion)
            coming = np.concatenate([before[-1:], self._flights[name]])
            poses = coming[np.minimum(np.arange(len(motion)) + 1, len(coming) - 1)]
            self._flights[name] = self._flights[name][len(motion) :]
        self._poses[name] = np.concatenate([before, poses])[-2:]
        return poses

    @staticmethod
    def _between(poses: Sequence[FloatArray]) -> FloatArray:
        one, other = poses[0], poses[-1]
        axes = rot.slerp(one[:, :3, :3], other[:, :3, :3], 0.5)
        return pose((one + other)[:, :3, 3] / 2, axes)

    def _on_its_way(self, name: str, poses: FloatArray) -> FloatArray:
        """A door only turns about its hinge, wherever the hand has got to."""
        if (hinge := (prop := self._props[name]).hinge) is None:
            return poses
        axes = prop_axes(prop)
        turned = axes @ rot.about("Z", rot.heading(axes.T @ poses[:, :3, :3]))
        return pose(prop.position + (axes - turned) @ hinge, turned)

    def _flight(self, name: str, motion: Motion) -> FloatArray:
        others = [
            replace(prop, position=tuple(own[:3, 3]), rotation=rot_degrees(own[:3, :3]))
            if (poses := self._poses.get(prop.name)) is not None and (own := poses[-1]) is not None
            else prop
            for prop in self._shot.props
            if prop.name != name
        ]
        return flight(self._props[name], others, self._poses[name], motion.fps, self._shot.gravity)
