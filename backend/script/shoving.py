"""A shove: a stride or two at the other, and both hands thrust into its chest.

Under physics the victim is told nothing, and is moved by the momentum that it is handed.
Lengths are in metres and speeds in m/s, for the default character.
"""

from dataclasses import dataclass, replace

import numpy as np

from ...bridge.directions import KNOCKS_DOWN
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, unit
from ...rigs.motion import Motion
from ..physics.geoms import Capsule, body_size, geoms_of
from ..pin.goals import Goal
from ..scene.ground import UP
from ..steering.directions import ActionSpan, Directions
from ..steering.handling import Handling, Move, pose
from ..steering.waypoints import ground_velocity
from . import grasps
from .paired import STAND, Paired
from .palms import REACHING, palm

# How far the palms are ahead of the pelvis: drawn back, as they land, and at full stretch.
_COCKED, _LANDING, _STRETCHED = 0.42, 0.44, 0.8
# Against an equal: the speed of the run, and the share of a full thrust that the palms make.
_SPEED, _THRUST = 1.05, 0.7
# The least and the most effort, on which that speed rises in step and that share as its square.
_EFFORTS = 0.7, 1.35
# In seconds at the run's last speed: the way to the victim, and the way on through it.
_RUN_UP, _FOLLOW_THROUGH = 0.62, 0.2
# In frames: the run, the thrust, the follow-through, and the lowering of the hands.
_RUNNING, _THRUSTING, _FOLLOWING, _LOWERING = 34, 7, 10, 18
# So long after the hit, the back foot has come up. One left to stand astride would topple back.
_RECOVERING = 30
# In radians: how far the trunk leans into it.
_LEAN = 0.4
# How far a victim goes back with physics off.
_REELING = 0.7
# A pelvis that has gone this far has been moved, and one that has sunk this far has fallen.
_SEEN, _FALLEN = 0.2, 0.4


@dataclass(frozen=True)
class Shove(Paired):
    """Attributes:
    size: The beat's. From `KNOCKS_DOWN` on, the victim does not save itself.
    """

    size: float = 1.0
    distance, frames, charges = 1.3, 105, True

    def sized(self, size: float) -> "Shove":
        return replace(self, size=size)

    def apart(self, one: Motion, other: Motion) -> float:
        return _at_impact(one, other) + _RUN_UP * self._speed(one, other)

    def can_begin(self, one: Motion, other: Motion, apart: float) -> bool:
        """Only one who needs the whole run backs away to get it."""
        run_up = (apart - _at_impact(one, other)) / (_RUN_UP * self._speed(one, other))
        is_smaller = body_size(one.skeleton) < 0.9 * body_size(other.skeleton)
        return (0.8 if is_smaller else 0.35) < run_up < 1.5

    def acts(self, one: Motion, other: Motion, frames: range, simulated: bool) -> list[Directions]:
        centre, flat = _chest_centre(other), [1, 1, np.nan]
        way = unit((centre - one.root[-1]) * [1, 1, 0])
        impact, speed = centre - _at_impact(one, other) * way, self._speed(one, other)
        run_up = (impact - one.root[-1]) @ way / (_RUN_UP * speed)
        velocity = ground_velocity(one.sample(np.arange(-5, 0) + len(one)))
        going = np.clip(velocity @ way[:2] / speed, 0, 1)
        hit = max(round(_RUNNING * max(run_up, 0.7) / (1 + going)), REACHING)
        # With physics off, nothing would stop it.
        end = impact + _FOLLOW_THROUGH * speed * way * (1 if simulated else 0.4)
        marks = (hit, impact), (hit + _FOLLOWING, end), (hit + _RECOVERING, end)
        goals = [Goal(smpl.PELVIS, at, spot * flat, float(rot.bearing(way))) for at, spot in marks]
        rest = self.frames - _RUNNING
        walks = hit + _RECOVERING + 1
        spans = ActionSpan("walk forward", walks), ActionSpan(STAND, hit + rest - walks)
        share = _THRUST * (self._effort(one, other) ** 2 if simulated else 0.9)
        hands = _thrust(one, other, way, frames.start, hit, share)
        shoves = Directions(spans, goals, handlings=(hands,), strikes=True)
        return [shoves, self._taken(other, way, hit, rest, simulated)]

    def has_happened(self, one: Motion, other: Motion) -> bool:
        """A hand has been on the trunk."""
        trunk = (smpl.SPINE1, smpl.SPINE2, smpl.SPINE3)
        hands = np.stack([palm(one, wrist).points for wrist in smpl.WRISTS], axis=1)
        gaps = np.linalg.norm(hands[:, :, None] - other.positions[:, None, trunk], axis=-1)
        return bool(gaps.min() < 2 * _chest(other).radius) and not _has_fallen(one)

    def has_told(self, other: Motion) -> bool:
        root = other.root
        moved = np.linalg.norm(root - root[0], axis=1).max() > _SEEN * min(self.size, 1) ** 2
        return bool(moved) and _has_fallen(other) == (self.size >= KNOCKS_DOWN)

    def _effort(self, one: Motion, other: Motion) -> float:
        """It takes more to move a larger victim, and less not to throw a smaller one."""
        ratio = body_size(other.skeleton) / body_size(one.skeleton)
        return float(np.clip(ratio * min(self.size, KNOCKS_DOWN) ** 0.5, *_EFFORTS))

    def _speed(self, one: Motion, other: Motion) -> float:
        return float(_SPEED * self._effort(one, other) * np.sqrt(smpl.size(one.skeleton)))

    def _taken(
        self, victim: Motion, way: FloatArray, hit: int, rest: int, simulated: bool
    ) -> Directions:
        """What the victim is told, before the frame of the hit and for the rest."""
        falls = self.size >= KNOCKS_DOWN
        if simulated:
            # With nothing to do, one that has fallen stays down.
            return Directions([ActionSpan(None if falls else STAND, hit + rest)], gives_way=falls)
        back = (
            victim.root[-1]
            + _REELING * min(self.size, KNOCKS_DOWN) * smpl.size(victim.skeleton) * way
        )
        last = "fall backward" if falls else STAND
        spans = (STAND, hit - 2), ("walk backward", 24), (last, rest - 22)
        goal = Goal(smpl.PELVIS, hit + 21, back * [1, 1, np.nan])
        return Directions([ActionSpan(*each) for each in spans], [goal])


def _thrust(
    one: Motion, other: Motion, way: FloatArray, start: int, hit: int, share: float
) -> Handling:
    """The palms go along with the body, but keep to the line of the other's chest.

    Args:
        share: How much of the way to full stretch they go.
    """
    size, chest, centre = smpl.size(one.skeleton), _chest(other), _chest_centre(other)
    shoulders = one.positions[-1, smpl.SHOULDERS, 2].mean()
    # A push that is high on the chest would tip the victim over.
    centre[2] = np.clip(centre[2] - chest.radius, shoulders - 0.6 * size, shoulders - 0.03 * size)
    aside = np.cross(UP, way) * (np.linalg.norm(np.ptp(chest.ends, axis=0)) / 2 + 0.02 * size)

    def along(plan: Motion) -> FloatArray:
        return pose(centre + np.outer((plan.root - centre) @ way, way), np.eye(3))

    def move(first: float, stop: float, ahead: float, lean: float) -> Move:
        wrists = {
            wrist: grasps.hand_on(one.skeleton, wrist, point, -way, UP)
            for wrist in smpl.WRISTS
            for point in [ahead * size * way + grasps.side_of(wrist) * aside]
        }
        return Move(start + first, start + stop, along, wrists, stoops=False, lean=lean)

    out, back = hit - 1, hit + _FOLLOWING
    moves = (
        move(max(out - REACHING, 0), out, _COCKED, _LEAN),
        move(
            out,
            min(out + _THRUSTING / share, back),
            _LANDING + share * (_STRETCHED - _LANDING),
            _LEAN,
        ),
        move(back, back + _THRUSTING, _LANDING, 0),
        Move(start + back + 2, start + back + _LOWERING),
    )
    return Handling("", moves)


def _has_fallen(body: Motion) -> bool:
    return bool(body.root[0, 2] - body.root[:, 2].min() > _FALLEN * smpl.size(body.skeleton))


def _at_impact(one: Motion, other: Motion) -> float:
    """How far the pelvis is from the middle of the other's chest as the palms land."""
    return _LANDING * smpl.size(one.skeleton) + _chest(other).radius


def _chest(body: Motion) -> Capsule:
    solid = geoms_of(body.skeleton).fitted["spine3"]
    assert isinstance(solid, Capsule)
    return solid


def _chest_centre(body: Motion) -> FloatArray:
    middle = body.world_rotations[-1, smpl.SPINE3] @ _chest(body).ends.mean(axis=0)
    return np.asarray(body.positions[-1, smpl.SPINE3] + middle)
