"""A stagger: steps that catch a body, as poses that go on from where it is."""

from dataclasses import dataclass, replace

import numpy as np

from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import FloatArray, smoothstep
from ....rigs.ik import reach
from ....rigs.motion import Motion
from ..anatomy import SEGMENTS
from ..plant import FPS
from .balance_sensor import Balance
from .footholds import GROWTH, Footing, Footsteps, best_steps

# Footsteps are chosen again this often, in frames, and each lasts a multiple of it.
INTERVAL = 2
# Footsteps' durations, in units of the pendulum's time.
_TEMPOS = (0.65, 0.87, 1.08)
# In those units too, how soon the trunk and limbs come back to the poses wanted of them.
_EASING = 0.4
# In metres at the default size: a sole that is this high is in the air; how high a step lifts it;
# and how far the knees give.
_ALOFT, _LIFT, _CROUCH = 0.02, 0.07, 0.04
# The longest that a leg is made, as a share of its length.
_STRAIGHT = 0.975
# A foot that is this far behind its hip starts to rise onto its ball, by so many radians a metre.
_HEEL_OFF, _HEEL_RISE = 0.15, 2.0
# Arms are thrown out by this many radians at most, when the body goes this fast in m/s.
_ARMS_OUT, _ALARM = 0.6, 1.2
_LEGS = [*smpl.HIPS, *smpl.KNEES, *smpl.ANKLES, *smpl.TOES]
_SPINE = [smpl.SPINE1, smpl.SPINE2, smpl.SPINE3]
_PARTS = [smpl.NAMES.index(name) for name in SEGMENTS]
_SHARES = np.array([segment.share for segment in SEGMENTS.values()])


@dataclass(frozen=True)
class Stride:
    """A step under way: its foot, and how many frames it has had and has left."""

    foot: int
    done: int
    left: int


@dataclass(frozen=True, eq=False)
class Stagger:
    """Attributes:
    poses: The first follows the body's present one.
    stride: The step that will be under way after `INTERVAL` frames, or None if none is taken.
    cost: Under 10 or so for a stagger that is easy, and hundreds for one that cannot be made.
    """

    poses: Motion
    stride: Stride | None
    cost: float


def stagger(now: Balance, acting: Motion, heading: float, last: Stagger | None) -> Stagger:
    """Args:
    acting: The plan, of which the head and the arms are used. It gives the number of frames.
    heading: The way to face.
    last: What was chosen `INTERVAL` frames ago.
    """
    size, turn = smpl.size(acting.skeleton), rot.about("Z", heading)[:2, :2]
    soles = smpl.sole_positions(now.poses)
    middles = soles.mean(axis=2)[..., :2]
    footing = Footing(
        np.zeros(2),
        (now.expected - now.centre[:2]) @ turn / size,
        (middles[0] - now.centre[:2]) @ turn / size,
        (middles[1] - middles[0]) * FPS / now.rate @ turn / size,
    )
    heights = (soles[0, ..., 2].min(axis=1) - now.floor) / size
    tick = now.rate / FPS
    tempos = sorted({max(round(each / tick / INTERVAL), 1) * INTERVAL for each in _TEMPOS})
    stride = last.stride if last else _under_way(heights, tempos[0])
    feet, timings = _choices(stride, tempos, last is None)
    may_stand = stride is None or not stride.left
    steps = best_steps(footing, feet, [(a * tick, b * tick) for a, b in timings], may_stand)
    steps = replace(
        steps,
        places=now.centre[:2] + size * steps.places @ turn.T,
        pressures=now.centre[:2] + size * steps.pressures @ turn.T,
    )
    done = stride.done if stride and stride.left else 0
    poses = _posed(now, acting, heading, steps, done * tick)
    if not steps.times:
        return Stagger(poses, None, steps.cost)
    left = round(steps.times[0] / tick) - INTERVAL
    return Stagger(poses, Stride(steps.first, done + INTERVAL, left), steps.cost)


def _under_way(heights: FloatArray, frames: int) -> Stride | None:
    """The plan's own step, which the stagger takes over."""
    return Stride(int(heights.argmax()), frames // 2, frames) if heights.max() > _ALOFT else None


def _choices(
    stride: Stride | None, tempos: list[int], is_new: bool
) -> tuple[list[int], list[tuple[int, int]]]:
    """The feet that may step first, and the frames that the first step and the later may take."""
    if stride is None or not stride.left:
        feet = [0, 1] if stride is None else [1 - stride.foot]
        return feet, [(each, each) for each in tempos]
    changes = (-2, -1, 0, 1) if is_new else (-1, 0, 1)
    most = max(tempos[-1] - stride.done, stride.left)
    lefts = [left for each in changes if 0 < (left := stride.left + INTERVAL * each) <= most]
    return [stride.foot], [(left, later) for left in lefts for later in tempos[:2]]


def _posed(now: Balance, acting: Motion, heading: float, steps: Footsteps, done: float) -> Motion:
    """Args:
    done: How long the first step has been under way.
    """
    times = np.arange(len(acting) + 1) * now.rate / FPS
    acting, size = acting.sample(np.arange(len(times)) - 1), smpl.size(acting.skeleton)
    middles, lifts = _soles(now, steps, times, done)
    last = np.array([_last_place(now, steps, foot) for foot in range(2)]).mean(axis=0)
    centres = _centres(now, steps, times, last)
    body = _eased(now, _upright(acting, heading, centres), times)
    ankles, feet = _feet(now, heading, middles, lifts, centres, times)
    # Swinging legs move the centre of mass, so the pelvis is placed twice.
    for _ in range(2):
        miss = _mass_centres(body)[:, :2] - centres
        miss -= _mass_centres(now.poses)[0, :2] - now.centre[:2]
        body = body.moved(np.pad(-miss, ((0, 0), (0, 1))))
        body = _lowered(body, ankles, now, times, size)
        for side, ankle in enumerate(smpl.ANKLES):
            body = reach(body, ankle, ankles[:, side], feet[:, side])
    return body[1:]


def _last_place(now: Balance, steps: Footsteps, foot: int) -> FloatArray:
    own = steps.places[(foot + steps.first) % 2 :: 2]
    return np.asarray(
        own[-1] if len(own) else smpl.sole_positions(now.poses)[0, foot, :, :2].mean(0)
    )


def _centres(now: Balance, steps: Footsteps, times: FloatArray, last: FloatArray) -> FloatArray:
    """The centre of mass over the ground, which comes to rest over ``last``."""
    capture, centres, begun = now.expected, np.empty((len(times), 2)), 0.0
    wake = 2 * now.centre[:2] - capture
    for time, pressure in zip(steps.times, steps.pressures, strict=True):
        since = np.append(times[times >= begun] - begun, time).clip(max=time)[:, None]
        captures = pressure + (capture - pressure) * np.exp(GROWTH * since)
        wakes = pressure + (wake - pressure) * np.exp(-since)
        centres[times >= begun] = (captures + wakes)[:-1] / 2
        capture, wake, begun = captures[-1], wakes[-1], begun + time
    since, centre = times[times >= begun, None] - begun, (capture + wake) / 2
    centres[times >= begun] = last + (centre - last + (capture - last) * since) * np.exp(-since)
    return (
        centres - (now.tipping + now.shove) / now.rate * (times * np.exp(-times / _EASING))[:, None]
    )


def _fading(offset: FloatArray, rate: FloatArray, times: FloatArray, time: float) -> FloatArray:
    """An offset and its rate of change, brought to nothing by a critically damped spring."""
    at = times.reshape(-1, *[1] * np.ndim(offset))
    return np.asarray((offset + (rate + offset / time) * at) * np.exp(-at / time))


def _upright(acting: Motion, heading: float, centres: FloatArray) -> Motion:
    """The plan's head and arms on a standing body, with its arms out as far as it is hurried."""
    standing, size = smpl.standing(acting.skeleton), smpl.size(acting.skeleton)
    rotations = acting.rotations.copy()
    rotations[:, _LEGS + _SPINE] = standing.rotations[:, _LEGS + _SPINE]
    rotations[:, 0] = rot.about("Z", heading)
    speed = np.linalg.norm(np.gradient(centres, axis=0), axis=1) * FPS / np.sqrt(size)
    for shoulder, side in zip(smpl.SHOULDERS, (1, -1), strict=True):
        hanging = np.maximum(-side * rotations[:, shoulder, 2, 0], 0)
        out = rot.about("Y", -side * _ARMS_OUT * hanging * smoothstep(speed / _ALARM))
        rotations[:, shoulder] = out @ rotations[:, shoulder]
    return replace(acting, rotations=rotations, root=np.zeros((len(acting), 3)))


def _eased(now: Balance, wanted: Motion, times: FloatArray) -> Motion:
    offsets = rot.to_rotvec(now.poses.rotations @ rot.inverse(wanted.rotations[:2]))
    fading = _fading(offsets[0], (offsets[1] - offsets[0]) / times[1], times, _EASING)
    fading[:, _LEGS] = 0
    return replace(wanted, rotations=rot.from_rotvec(fading) @ wanted.rotations)


def _soles(
    now: Balance, steps: Footsteps, times: FloatArray, done: float
) -> tuple[FloatArray, FloatArray]:
    """The middle of each sole over the ground, and its lowest point's height over the floor."""
    soles, size = smpl.sole_positions(now.poses), smpl.size(now.poses.skeleton)
    here, later = soles.mean(axis=2)[..., :2]
    middles, lifts, begun = np.tile(here, (len(times), 1, 1)), np.zeros((len(times), 2)), 0.0
    for step, (time, place) in enumerate(zip(steps.times, steps.places, strict=True)):
        foot, share = (steps.first + step) % 2, ((times - begun) / time).clip(0, 1)
        middles[:, foot] += smoothstep(share)[:, None] * (place - middles[-1, foot])
        middles[times > begun + time, foot] = place
        if step == 0:
            coasting = time * share * (1 - share) ** 2
            middles[:, foot] += coasting[:, None] * (later - here)[foot] / times[1]
            share = (done + share * time) / (done + time)
        # It comes down gently, since a foot that stamps overloads its ankle.
        lifts[:, foot] += _LIFT * size * 27 / 4 * share * (1 - share) ** 2
        here[foot], begun = place, begun + time
    over = soles[0, ..., 2].min(axis=1) - now.floor - lifts[0]
    return middles, lifts + over * (1 - smoothstep(times / _EASING))[:, None]


def _feet(
    now: Balance,
    heading: float,
    middles: FloatArray,
    lifts: FloatArray,
    centres: FloatArray,
    times: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    """The ankles' positions and their world rotations. A foot turns only while it is in the air."""
    skeleton, present = now.poses.skeleton, now.poses.world_rotations[0, smpl.ANKLES]
    size, offsets = smpl.size(skeleton), smpl.sole_offsets(skeleton)
    facing = rot.heading(present)
    wanted = smpl.standing(skeleton).moved(turn=heading).world_rotations[0, smpl.ANKLES]
    turned = smoothstep(np.cumsum(lifts, axis=0) / (3 * _LIFT * size))
    facing = facing + turned * rot.wrap(rot.heading(wanted) - facing)
    behind = np.sum((centres[:, None] - middles) * rot.forward(facing)[..., :2], axis=-1) / size
    feet = rot.about("Z", facing) @ rot.about("X", _HEEL_RISE * (behind - _HEEL_OFF).clip(0, 0.4))
    tilt = rot.to_rotvec(present @ rot.inverse(feet[0]))
    feet = rot.from_rotvec(_fading(tilt, 0 * tilt, times, _EASING / 2)) @ feet
    soles = rot.rotate(feet[:, :, None], offsets)
    # A foot that rises onto its ball turns about that, and not about its middle.
    ahead = rot.rotate(rot.about("Z", facing), (offsets[:, 1] - offsets[:, 0]) / 2)[..., :2]
    ahead += (soles[0, :, 1] - soles[0].mean(axis=1))[:, :2] - ahead[0]
    heights = now.floor + lifts - soles[..., 2].min(axis=-1)
    return np.dstack([middles + ahead - soles[:, :, 1, :2], heights]), feet


def _lowered(
    body: Motion, ankles: FloatArray, now: Balance, times: FloatArray, size: float
) -> Motion:
    """With the pelvis as high as the legs allow on bent knees, and on its way there in time."""
    hips = body.positions[:, smpl.HIPS] - body.root[:, None] * [0, 0, 1]
    leg, apart = smpl.leg_length(body.skeleton), np.sum((hips - ankles)[..., :2] ** 2, axis=-1)
    upright = np.sqrt(np.maximum((_STRAIGHT * leg) ** 2 - apart, (0.7 * leg) ** 2))
    most = (ankles[..., 2] + upright - hips[..., 2]).min(axis=1)
    hurry = smoothstep(np.linalg.norm(now.capture - now.centre[:2]) / (0.2 * size))
    usual = now.floor + smpl.standing(body.skeleton).root[0, 2] - _CROUCH * size * hurry
    # Under each limit lies a parabola, which is how fast the body can be let down and raised.
    heights = (np.minimum(most, usual) + 0.15 * size * (times[:, None] - times) ** 2).min(axis=1)
    offsets = now.poses.root[:, 2] - heights[:2]
    heights += _fading(offsets[0], (offsets[1] - offsets[0]) / times[1], times, _EASING)
    return replace(body, root=np.column_stack([body.root[:, :2], heights]))


def _mass_centres(motion: Motion) -> FloatArray:
    """Near enough, with each part's mass in the middle of its bone."""
    ends = [motion.skeleton.children(joint)[-1:] or [joint] for joint in _PARTS]
    middles = (motion.positions[:, _PARTS] + motion.positions[:, np.ravel(ends)]) / 2
    return np.asarray(_SHARES @ middles / _SHARES.sum())
