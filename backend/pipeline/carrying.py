"""With physics off: props go with the hands that hold them, and are simulated once let go."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...bridge.report import Hold
from ...bridge.shot import Prop, Shot
from ...bridge.take import PropMotion
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, runs
from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..engine.interface import Piece
from ..physics.flight import flight
from ..physics.grips import GRIP_GAP
from ..scene.props import prop_axes, to_degrees
from ..script.grasps import gap, palm
from ..script.timeline import Timeline
from ..steering.handling import blended, pose, pose_of
from .finish import Draft

# In m/s: a prop that is let go more slowly stays where it is, and so does a door.
_PLACED, _SWINGING = 0.3, 0.1


def first_grips(shot: Shot) -> dict[int, str]:
    return {smpl.NAMES.index(each.joint): each.prop for each in shot.holding}


def with_handling(draft: Draft, whole: Piece, timeline: Timeline) -> Draft:
    """The draft with what its hands held and carried, on its shot's frames."""
    first, last = draft.shot.frames
    at = timeline.index(first) + np.arange(last - first + 1) * FPS / draft.shot.fps
    at = at.clip(0, len(whole.motion) - 1)
    before, after = np.floor(at + 1e-6).astype(int), np.ceil(at - 1e-6).astype(int)
    holds = [
        Hold(name, smpl.NAMES[wrist], (first + start, first + stop - 1))
        for wrist, name in sorted({grip for grips in whole.grips for grip in grips.items()})
        for has in [np.array([grips.get(wrist) == name for grips in whole.grips])]
        for start, stop in runs(has[before] & has[after])
    ]
    carried = {}
    for name, path in whole.carried.items():
        poses = pose(path.positions, path.rotations)
        poses = blended(poses[before], poses[after], at - before)
        carried[name] = PropMotion(poses[:, :3, 3], poses[:, :3, :3])
    return replace(draft, holds=sorted(holds, key=lambda hold: hold.frames), carried=carried)


def _swung(door: Prop, poses: FloatArray, handle: FloatArray) -> FloatArray:
    """A door only turns about its hinge, towards where these poses have a point of it."""
    axes, hinge = prop_axes(door), np.array(door.hinge)
    ways = ((poses @ handle)[:, :3] - door.position) @ axes - hinge
    turned = axes @ rot.about("Z", rot.bearing(ways) - rot.bearing(handle[:3] - hinge))
    return pose(door.position + (axes - turned) @ hinge, turned)


class Carrying:
    """Args:
    cast: Each character's own.
    """

    def __init__(self, cast: Sequence[Timeline]) -> None:
        self._shots = shots = [timeline.shot for timeline in cast]
        self._props = {p.name: p for shot in shots for p in shot.props if p.name in shot.handled}
        # Each prop's last two poses, and those that its flight has yet to go through.
        self._poses = {
            name: np.stack([pose(prop.position, prop_axes(prop))] * 2)
            for name, prop in self._props.items()
        }
        self._flights = {name: np.empty((0, 4, 4)) for name in self._props}
        # By the character and the wrist, oldest first: the prop, and its pose in the wrist's axes.
        self._grips: dict[tuple[int, int], tuple[str, FloatArray]] = {
            (who, wrist): (name, np.linalg.inv(hand) @ self._poses[name][-1])
            for who, timeline in enumerate(cast)
            for wrist, name in first_grips(timeline.shot).items()
            for hand in pose_of(timeline.history[-1:], wrist)
        }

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
        hands = [(*key, own) for key, (prop, own) in self._grips.items() if prop == name]
        if hands:
            # While it changes hands, it goes with those of whoever had it first.
            first = hands[0][0]
            each = [pose_of(pieces[first].motion, w) @ own for who, w, own in hands if who == first]
            poses = blended(each[0], each[-1], np.full(len(motion), 0.5))
            if self._props[name].hinge:
                _, wrist, own = hands[0]
                middle = np.append(palm(pieces[first].motion.skeleton, wrist)[0], 1)
                poses = _swung(self._props[name], poses, np.linalg.solve(own, middle))
            self._flights[name] = np.empty((0, 4, 4))
        else:
            speed = np.linalg.norm(np.diff(before[:, :3, 3], axis=0)) * motion.fps
            if was_held and speed > (_SWINGING if self._props[name].hinge else _PLACED):
                self._flights[name] = self._flight(name, motion)
            coming = np.concatenate([before[-1:], self._flights[name]])
            poses = coming[np.minimum(np.arange(len(motion)) + 1, len(coming) - 1)]
            self._flights[name] = self._flights[name][len(motion) :]
        self._poses[name] = np.concatenate([before, poses])[-2:]
        return poses

    def _flight(self, name: str, motion: Motion) -> FloatArray:
        shot = self._shots[0]
        others = [prop for prop in shot.props if prop.name not in self._props]
        others += [
            replace(self._props[other], position=tuple(at[:3, 3]), rotation=to_degrees(at[:3, :3]))
            for other, (_, at) in self._poses.items()
            if other != name
        ]
        prop = self._props[name]
        poses = flight(prop, others, self._poses[name], motion.fps, shot.gravity)
        return _swung(prop, poses, np.append(-np.array(prop.hinge), 1)) if prop.hinge else poses
