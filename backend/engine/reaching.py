"""Laying the handling of props over a character's plans: its stoop, its balance and its arms."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, IntArray, capped, excess, smoothstep, unit
from ...rigs.contacts import lowest_point
from ...rigs.ik import limb_of, reach
from ...rigs.motion import Motion
from ..physics.grips import launch
from ..physics.loads import Load, centres
from ..pin.goals import Goal
from ..pin.layers import Underneath
from ..script.attempts import Attempt
from ..steering.handling import USING, Handling, Move, blended, pose_of, shifted
from .stoop import BOW, COLUMNS, stoop_for, stooped

# In radians for a load of the body's own mass: how far the trunk leans back against it.
_LEAN_BACK = 0.7
# A left shoulder and elbow that are ready to reach, as XYZ angles. They decide where elbows point.
# Those of one hand stay by the side, and those of two go out round the prop.
_READY = rot.from_euler(np.radians([[(0, down, 0), (0, 0, -60)] for down in (76, 60)]), "XYZ")
_MIRROR = np.outer([-1, 1, 1], [-1, 1, 1])
# In m/s: a hand that goes forward more slowly is not throwing yet, none throws faster, and aiming
# changes a performance's throw by so much at the most. It does that over so many frames.
_THROWING, _FASTEST, _MOST_AIMED, _AIMING = 1.5, 7.0, 2.5, 6
# A controller is told of one force for a whole turn: that on this frame of it.
_MID_TURN = 8


class Reaching:
    """In each call, ``now`` is the take's frame on which the motion starts.

    A planner is shown its past `undone`, so that it goes on standing or walking as it knows how.

    Attributes:
        grips: The prop that each wrist is to hold during the latest plan's turn.
        loads: What that puts on each wrist, for a controller to know of.
        aim: Where a prop is being thrown, if one is.
        frames: How many frames that turn may have at the most. A throw lets go at its end.
    """

    def __init__(self, gravity: float) -> None:
        self._gravity = gravity
        self.aim: FloatArray | None = None
        self._underneath, self._first, self._shifts = Underneath(), 0, np.zeros((0, 3))
        self._stoops: dict[Move, FloatArray] = {}
        self._release: int | None = None
        self._change: FloatArray | int = 0
        self.grips: dict[int, str] = {}
        self.loads: tuple[Load, ...] = ()
        self.frames = 2**31

    def over(
        self, plan: Motion, now: int, handlings: Sequence[Handling], acted: Sequence[Attempt]
    ) -> Motion:
        """The actions that have been cast are ``acted``. One may use what a hand carries."""
        for each in (each for each in acted[-2:] if USING.search(each.performance.action)):
            if now < each.stop + len(plan):
                handlings = [handling.lent(each.start, each.stop) for handling in handlings]
        laid = self._laid(plan, now, handlings) if handlings else plan
        thrown = next((each for each in handlings if each.aim is not None), None)
        self.aim = thrown.aim if thrown else None
        if thrown is None:
            self._release = None
        elif self._release is None or now < self._release - _AIMING:
            found = _release(laid, thrown, self._gravity)
            self._release, self._change = (None, 0) if found is None else (now + found[0], found[1])
        if thrown and self._release is not None:
            laid = _aimed(laid, thrown.grips, self._release - now, self._change)
        self._underneath.note(plan, laid, now)
        self._first = now
        self._shifts = (laid.root - plan.root)[: len(plan) * bool(handlings)]
        left = 2**31 if self._release is None else self._release + 1 - now
        self.frames = left if left > 0 else 2**31
        held = (each for each in handlings if each is not thrown or left > 0)
        self.grips = {wrist: each.prop for each in held for wrist in each.grips}
        self.loads = tuple(
            Load(wrist, move.load / count, _borne(move, wrist), force / count)
            for each in handlings
            for move in [move for move in each.moves if move.wrists][-1:]
            for count, force in [(len(move.wrists), _force(each, now + _MID_TURN))]
            for wrist in move.wrists
            if (move.load or force.any()) and wrist in self.grips
        )
        return laid

    def wrists(self, plan: Motion, handlings: Sequence[Handling]) -> list[Goal]:
        """Goals that keep the busy wrists where the plan has them."""
        busy = {wrist for each in handlings for move in each.moves for wrist in move.wrists}
        return [Goal(wrist, 0, plan.positions[:, wrist]) for wrist in busy]

    def undone(self, motion: Motion, now: int) -> Motion:
        """What was done with frames of the latest plan, with the feet where they were."""
        if not len(self._shifts):
            return motion
        plain = self._underneath.undone(motion, now)
        plain = replace(plain, root=plain.root - self._shifts[now - self._first :][: len(motion)])
        for ankle in smpl.ANKLES:
            plain = reach(
                plain, ankle, motion.positions[:, ankle], motion.world_rotations[:, ankle]
            )
        return plain

    def _laid(self, plan: Motion, now: int, handlings: Sequence[Handling]) -> Motion:
        frames, count = now + np.arange(len(plan)), len(plan)
        moves = [move for each in handlings for move in each.moves]
        shares = {m: _shares(m, frames) for m in moves}
        props = {m: np.broadcast_to(m.place(plan), (count, 4, 4)) for m in moves if m.place}
        self._stoops = {m: self._stoop(m, plan, props.get(m), now) for m in moves}
        # The stoop, the load, and its moment about the origin with that of any other force.
        total = np.zeros((count, len(COLUMNS) + 4))
        for each in handlings:
            own = np.zeros_like(total)
            for move in each.moves:
                wanted = np.tile([*self._stoops[move], move.load, 0, 0, 0], (count, 1))
                wanted[:, -3:] = move.load * props[move][:, :3, 3] if move.place else 0
                for hand in move.wrists.values() if move.force.any() else ():
                    heights = (props[move] @ hand)[:, 2, 3] - lowest_point(plan)
                    wanted[:, -3:] += np.outer(heights, move.force) / len(move.wrists)
                own += shares[move][:, None] * (wanted - own)
            total += own
        stoops, loads, moments = np.split(total, [-4, -3], axis=1)
        stoops[:, BOW] -= _LEAN_BACK * loads[:, 0]

        def posed(shift: FloatArray) -> Motion:
            body = stooped(plan, stoops, shift)
            for each in handlings:
                wrists = sorted({wrist for move in each.moves for wrist in move.wrists})
                wanted = {wrist: pose_of(body, wrist) for wrist in wrists}
                busy, laden = {wrist: np.zeros(count) for wrist in wrists}, np.zeros(count)
                for move in each.moves:
                    laden += shares[move] * (bool(move.load) - laden)
                    for wrist in wrists:
                        holds = wrist in move.wrists
                        goal = props[move] @ move.wrists[wrist] if holds else pose_of(body, wrist)
                        wanted[wrist] = blended(wanted[wrist], goal, shares[move])
                        busy[wrist] += shares[move] * (holds - busy[wrist])
                nearer = laden[:, None] * _within_reach(body, wanted)
                for wrist in wrists:
                    goal = shifted(wanted[wrist], nearer)
                    body = _reached(body, wrist, goal, busy[wrist], _READY[len(wrists) - 1])
            return body

        # The weight, with what is held, stays over the same spot. The feet and hands do not shift.
        shift = np.zeros((count, 3))
        for _ in range(2):
            weight = (centres(posed(shift)) + moments) / (1 + loads)
            shift += (1.3 + loads) * (centres(plan) - weight) * [1, 1, 0]
        return posed(shift)

    def _stoop(self, move: Move, plan: Motion, props: FloatArray | None, now: int) -> FloatArray:
        if move in self._stoops:
            return self._stoops[move]
        if props is None or not move.stoops:
            return move.lean * np.eye(len(COLUMNS))[BOW]
        at = int(np.clip(move.stop - now, 0, len(plan) - 1))
        # A body that leans back is so much further from what it pulls.
        pulls = move.force @ rot.forward(plan.headings[at]) > 0
        lean = 1.5 * smpl.size(plan.skeleton) * move.force * pulls
        places = {wrist: (props[at] @ own)[:3, 3] + lean for wrist, own in move.wrists.items()}
        return stoop_for(plan[at : at + 1], places, move.load)


def _shares(move: Move, frames: IntArray | int) -> FloatArray:
    return smoothstep((frames + 1 - move.start) / (move.stop - move.start))


def _force(handling: Handling, frame: int) -> FloatArray:
    force = np.zeros(3)
    for move in handling.moves:
        force += _shares(move, frame) * (move.force - force)
    return force


def _borne(move: Move, wrist: int) -> FloatArray:
    """Where a hand bears its share, in its wrist's axes: on the line between both, if two do."""
    own, places = move.wrists[wrist], [each[:3, 3] for each in move.wrists.values()]
    across = unit(places[0] - places[-1])
    return np.asarray((across * (own[:3, 3] @ across) - own[:3, 3]) @ own[:3, :3])


def _within_reach(body: Motion, wrists: Mapping[int, FloatArray]) -> FloatArray:
    """The shift that brings all these poses within reach. A hand that fell short would slip."""
    shift = np.zeros((len(body), 3))
    for wrist in [*wrists] * 3:
        way = wrists[wrist][:, :3, 3] + shift - body.positions[:, limb_of(wrist)[0]]
        shift -= excess(way, smpl.limb_length(body.skeleton, wrist))
    return shift


def _reached(
    body: Motion, wrist: int, poses: FloatArray, busy: FloatArray, ready: FloatArray
) -> Motion:
    arm, rotations = list(limb_of(wrist)[:2]), body.rotations.copy()
    ready = ready if wrist == smpl.WRISTS[0] else ready * _MIRROR
    rotations[:, arm] = rot.slerp(rotations[:, arm], ready, busy[:, None])
    return reach(replace(body, rotations=rotations), wrist, poses[:, :3, 3], poses[:, :3, :3])


def _release(plan: Motion, thrown: Handling, gravity: float) -> tuple[int, FloatArray] | None:
    """The best frame to let go on, once the plan shows it, and the velocity that the aim adds."""
    assert thrown.aim is not None
    # A wrist that snaps gives the prop another velocity than its own.
    places = (pose_of(plan, thrown.grips[0]) @ [*thrown.middle, 1])[:, :3]
    speeds, size = np.diff(places, axis=0, prepend=places[:1]) * plan.fps, smpl.size(plan.skeleton)
    wanted = launch(places, np.maximum(speeds[:, 2:], 0), thrown.aim, gravity)
    way = rot.forward(rot.bearing((thrown.aim - plan.root[0])[:2]))
    # In the wind-up a hand may swing forward too, but it is then still behind the head.
    throws = (speeds @ way > _THROWING * size) & ((places - plan.positions[:, smpl.HEAD]) @ way > 0)
    changes = capped(wanted, _FASTEST * size) - speeds
    best = int(np.where(throws, np.linalg.norm(changes, axis=1), np.inf).argmin())
    if not throws[best] or best >= len(plan) - _AIMING:
        return None
    return best, capped(changes[best], _MOST_AIMED * size)


def _aimed(plan: Motion, wrists: Sequence[int], frame: int, change: FloatArray | int) -> Motion:
    """With the hands so much faster into one frame, and nearly where they were on it."""
    since = np.arange(len(plan))[:, None] - frame + 0.5
    offsets = change * since / plan.fps * np.exp(-((1.5 * since / _AIMING) ** 2))
    for wrist in wrists:
        plan = reach(plan, wrist, plan.positions[:, wrist] + offsets)
    return plan
