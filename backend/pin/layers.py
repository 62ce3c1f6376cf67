"""Layers: what an unseen body does with its arms, head and trunk, laid over another's motion.

An arm that acts is taken over whole, and one that hangs goes on swinging. What the trunk and the
head do is added to their own movement.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ...bridge.parts import REGIONS, regions
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, capped, smoothstep
from ...rigs.motion import Motion, concatenate
from .easing import join

ARMS = ("left_arm", "right_arm")
# How much of each region of the upper body may be changed on each frame, from 0 to 1.
Freedom = dict[str, FloatArray]

# In frames: what is kept of each of the unseen body's plans, and how much past it is shown.
TURN, _PAST = 24, 60
_FADE_IN, _FADE_OUT, _REMEMBERED = 8, 24, 240
# In metres for the default character: an arm that is this far from hanging begins to act, and does.
_STIRS, _ACTS = 0.11, 0.2
# An elbow is about half as far from the shoulder as a wrist, so its distance counts for more.
_LEVERS = np.array([1.7, 1.0])[:, None]
# In frames: an arm that only swings through its rest is not let go.
_LINGER, _SMOOTH, _CONTEXT = 13, 3.0, 20
# In metres: a hand this near to the head is there for it, so the head must be where it expects.
_BY_THE_HEAD, _CLEAR_OF_IT = 0.32, 0.45
# In radians: the most of the unseen hips' turn that the spine makes up for, and its whole turn.
_MOST_SWIVEL, _MOST_TRUNK = np.radians([35, 55])
# In metres from the pelvis, over the ground: a wrist begins to reach out, and does.
_REACHING = 0.3, 0.42
# The trunk's share in a layer that does not name it.
_SYMPATHY = 0.5
# A chest whose arms are busy loses this share of its own turn, up to so many radians. Between the
# last two leans it comes to be let alone.
_STEADIED, _MOST_STEADIED, _POSTURE_LEAN = 0.7, np.radians(30), np.radians([55, 30])
# In radians: a joint that was turned this far tells a planner nothing of its own plan.
_TAKEN_OVER = 0.5


class Layer:
    """One action on some parts, from the take's frame ``start`` until before ``stop``.

    Args:
        plan: Gives the unseen body's next frames, from its past and the take's frame.
        past: The unseen body's, up to ``start``.
    """

    def __init__(
        self,
        plan: Callable[[Motion, int], Motion],
        past: Motion,
        parts: Iterable[str],
        start: int,
        stop: float = np.inf,
    ) -> None:
        self.regions, self._plan, self._start, self._stop = regions(parts), plan, start, stop
        self._pieces = [past.sample(np.arange(len(past) - TURN, len(past)))]
        self._heading = float(self._pieces[0].headings[-1])

    def over(self, motion: Motion, frames: FloatArray, free: Freedom | None = None) -> Motion:
        """The motion, whose poses are on these of the take's frames, with the layer."""
        rise, fall = (frames + 1 - self._start) / _FADE_IN, (frames + 1 - self._stop) / _FADE_OUT
        share = smoothstep(rise) * (1 - smoothstep(fall))
        if not share.any():
            return motion
        shown, size = frames[share > 0], smpl.size(motion.skeleton)
        first = max(int(shown[0]) - _CONTEXT, self._start - 1)
        acted, rest = self.acted(first, int(shown[-1]) + _CONTEXT), smpl.standing(motion.skeleton)
        own = acted.sample(frames - first)

        def allowed(region: str) -> FloatArray | float:
            return free[region] if free else 1.0

        def weight(region: str) -> FloatArray:
            named = 1 if region in self.regions else _SYMPATHY * (region == "spine")
            return share * named * allowed(region)

        def steadied(values: FloatArray) -> FloatArray:
            held = maximum_filter1d(values, _LINGER, mode="nearest")
            smooth = gaussian_filter1d(held, _SMOOTH, mode="nearest")
            return np.asarray(np.interp(frames - first, np.arange(len(values)), smooth))

        rotations, by_head, busy = motion.rotations.copy(), np.zeros(len(motion)), []

        def mix(joints: Sequence[int], added: FloatArray, taken: FloatArray) -> None:
            at = list(joints)
            change = rot.to_rotvec(rot.inverse(rest.rotations[:, at]) @ own.rotations[:, at])
            riding = rotations[:, at] @ rot.from_rotvec(change * added[:, None, None])
            rotations[:, at] = rot.slerp(riding, own.rotations[:, at], taken[:, None])

        stirred = (_LEVERS * np.linalg.norm(_arms(acted) - _arms(rest), axis=-1)).max(axis=1) / size
        to_head = acted.positions[:, smpl.HANDS] - acted.positions[:, [smpl.HEAD]]
        near = ramp(np.linalg.norm(to_head, axis=-1) / size, _CLEAR_OF_IT, _BY_THE_HEAD)
        for side, arm in enumerate(ARMS):
            acts = steadied(ramp(stirred[:, side], _STIRS, _ACTS))
            collar, *limb = REGIONS[arm]
            mix([collar], weight(arm), weight(arm) * acts)
            mix(limb, np.zeros(len(motion)), weight(arm) * acts)
            busy.append(weight(arm) * acts)
            by_head = np.maximum(by_head, weight(arm) * steadied(near[:, side]))
        mix(REGIONS["head"], weight("head"), weight("head") * by_head)
        out = (acted.positions[:, smpl.WRISTS] - acted.root[:, None])[..., :2]
        reaches = steadied(ramp(np.linalg.norm(out, axis=-1).max(axis=1) / size, *_REACHING))
        trunk = self._trunk_turns(own, rest, reaches)
        trunk = capped(trunk, _MOST_TRUNK) * weight("spine")[:, None]
        steady = _steadying(motion) * (np.max(busy, axis=0) * allowed("spine"))[:, None]
        facing, laid = rot.about("Z", motion.headings), replace(motion, rotations=rotations)
        laid = turned(laid, REGIONS["spine"], rot.rotate(facing, trunk + steady))
        for arm, shoulder, taken in zip(ARMS, smpl.SHOULDERS, busy, strict=True):
            # An arm that swings hangs from its shoulder, however the trunk bends.
            bend = trunk[:, 0] * (1 - taken) * allowed(arm)
            laid = turned(laid, [shoulder], -facing[..., 0] * bend[:, None])
        return laid

    def acted(self, start: int, stop: int) -> Motion:
        """The unseen body on a range of the take's frames, made as far as it is asked for."""
        pieces, origin = self._pieces, self._start - TURN
        while (now := origin + TURN * len(pieces)) < stop:
            past = concatenate(pieces[-3:])[-_PAST:]
            pieces.append(join(past, self._plan(past, now))[:TURN])
        first, skipped = divmod(start - origin, TURN)
        wanted = concatenate(pieces[first : (stop - 1 - origin) // TURN + 1])
        return wanted[skipped : skipped + stop - start]

    def _trunk_turns(self, own: Motion, rest: Motion, reaches: FloatArray) -> FloatArray:
        """How the unseen chest has turned from rest, as rotation vectors in the body's heading.

        The hips' turn counts as far as a hand reaches out, since it then aims that hand.
        """
        # The sine lets a body that spins round pass its own back without a jump.
        swivel = reaches * np.sin(own.headings - self._heading).clip(-_MOST_SWIVEL, _MOST_SWIVEL)
        chest = rot.about("Z", swivel - own.headings) @ own.world_rotations[:, smpl.SPINE3]
        return rot.to_rotvec(chest @ rot.inverse(rest.world_rotations[:, smpl.SPINE3]))


def _steadying(motion: Motion) -> FloatArray:
    """Turns, in the body's heading, that take most of a gait's twist and lean out of the chest."""
    chest = rot.about("Z", -motion.headings) @ motion.world_rotations[:, smpl.SPINE3]
    # Far from upright, the lean is the posture itself.
    shares = _STEADIED * ramp(chest[:, 2, 2], *np.cos(_POSTURE_LEAN))
    return capped(-rot.to_rotvec(chest), _MOST_STEADIED) * shares[:, None]


def _arms(motion: Motion) -> FloatArray:
    """The elbows and then the wrists from their shoulders, as the chest sees them."""
    spans = motion.positions[:, [smpl.ELBOWS, smpl.WRISTS]]
    spans = spans - motion.positions[:, None, smpl.SHOULDERS]
    return rot.rotate(rot.inverse(motion.world_rotations[:, None, None, smpl.SPINE3]), spans)


def ramp(values: FloatArray, none: float, full: float) -> FloatArray:
    """Eases from 0 at one value to 1 at another."""
    return smoothstep((values - none) / (full - none))


def turned(motion: Motion, chain: Sequence[int], turns: FloatArray) -> Motion:
    """Turn a chain's last joint by rotation vectors in the world, sharing them along the chain."""
    step, rotations = turns / len(chain), motion.rotations.copy()
    for joint in chain:
        # Every step is about one axis, which the steps before it therefore leave as it is.
        own = rot.rotate(rot.inverse(motion.world_rotations[:, joint]), step)
        rotations[:, joint] = rotations[:, joint] @ rot.from_rotvec(own)
    return replace(motion, rotations=rotations)


class Underneath:
    """Remembers what was laid over plans, so that their planner can be shown its own past.

    In each call, ``now`` is the take's frame on which the motion starts.
    """

    def __init__(self) -> None:
        self._frames: dict[int, tuple[FloatArray, FloatArray]] = {}

    def note(self, plain: Motion, laid: Motion, now: int) -> None:
        self._frames = {at: x for at, x in self._frames.items() if now - _REMEMBERED < at < now}
        if laid is not plain:
            self._frames.update(enumerate(zip(plain.rotations, laid.rotations, strict=True), now))

    def undone(self, motion: Motion, now: int) -> Motion:
        """What was done with those plans, as it would have been with nothing over them."""
        at = [index for index in range(len(motion)) if now + index in self._frames]
        if not at:
            return motion
        plain, laid = np.array([self._frames[now + index] for index in at]).swapaxes(0, 1)
        rotations = motion.rotations.copy()
        # Any slip of a simulated body is kept, as far as it is a slip from the planner's own plan.
        slips = rot.to_rotvec(rot.inverse(laid) @ rotations[at])
        kept = 1 - smoothstep(rot.angle_between(plain, laid) / _TAKEN_OVER)
        rotations[at] = plain @ rot.from_rotvec(slips * kept[..., None])
        return replace(motion, rotations=rotations)
