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
from .footholds import GROWTH, Footing, Footsteps, best_steps, placed
from .stepping import EASING, RISER, fading, stepping
from .terrain import Terrain

# Footsteps are chosen again this often, in frames, and each lasts a multiple of it.
INTERVAL = 2
# Footsteps' durations, in units of the pendulum's time.
_TEMPOS = (0.65, 0.87, 1.08)
# In metres at the default size: a sole that is this high is in the air; and how far the knees give.
_ALOFT, _CROUCH = 0.02, 0.04
# The pelvis starts down to a lower tread so many frames before the feet.
_LEAD = 4
# The longest that a leg is made, as a share of its length.
_STRAIGHT = 0.975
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
    aim: The height that the step under way is making for.
    cost: Under 10 or so for a stagger that is easy, and hundreds for one that cannot be made.
    """

    poses: Motion
    stride: Stride | None
    aim: float
    cost: float


def stagger(now: Balance, acting: Motion, terrain: Terrain, last: Stagger | None) -> Stagger | None:
    """None if there is nothing for the next step to land on.

    Args:
        acting: The plan, of which the head and the arms are used. It gives the number of frames.
        last: What was chosen `INTERVAL` frames ago.
    """
    size, turn = smpl.size(acting.skeleton), rot.about("Z", terrain.heading)[:2, :2]
    soles = smpl.sole_positions(now.poses)
    middles = soles.mean(axis=2)[..., :2]
    footing = Footing(
        np.zeros(2),
        (now.expected - now.centre[:2]) @ turn / size,
        (middles[0] - now.centre[:2]) @ turn / size,
        (middles[1] - middles[0]) * FPS / now.rate @ turn / size,
    )
    (floors, heights), tick = terrain.under(soles[0]), now.rate / FPS
    tempos = sorted({max(round(each / tick / INTERVAL), 1) * INTERVAL for each in _TEMPOS})
    stride = last.stride if last else _under_way(heights / size, tempos[0])
    if last and stride and not stride.left and stride.done <= tempos[-1] + INTERVAL:
        # A step to another tread is not over until it is there.
        is_late = heights[stride.foot] + abs(floors[stride.foot] - last.aim) > 1.5 * _ALOFT * size
        stride = replace(stride, left=INTERVAL * int(is_late and not terrain.ground.is_flat))
    feet, timings = _choices(stride, tempos, last is None)
    may_stand = stride is None or not stride.left
    steps = best_steps(footing, feet, [(a * tick, b * tick) for a, b in timings], may_stand)
    done, cost = stride.done if stride and stride.left else 0, steps.cost

    # Each step in turn is moved to a foothold, and the later ones make up for that.
    aim = last.aim if last and done else np.nan
    places, floor = np.empty((len(steps.times), 3)), floors[1 - steps.first]
    for step, place in enumerate(places):
        wanted, times = now.centre[:2] + size * turn @ steps.places[step], steps.times
        found = terrain.foothold(wanted, floor, np.nan if step else aim)
        if found is None and not step:
            return None
        place[:] = np.append(wanted, floor) if found is None else found
        if not step and place[2] - floor > RISER * size:
            times = (max(times[0], (tempos[-1] - done) * tick), *times[1:])
        if (place[:2] != wanted).any() or times != steps.times:
            taken = (places[: step + 1, :2] - now.centre[:2]) @ turn / size
            steps = placed(footing, steps.first, times, list(taken))
        floor = place[2]
    pressures = now.centre[:2] + size * steps.pressures @ turn.T
    steps = replace(steps, places=places, pressures=pressures)
    poses = _posed(now, acting, terrain, steps, done * tick)
    if not steps.times:
        return Stagger(poses, None, np.nan, cost)
    left = round(steps.times[0] / tick) - INTERVAL
    return Stagger(poses, Stride(steps.first, done + INTERVAL, left), places[0, 2], cost)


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


def _posed(now: Balance, acting: Motion, terrain: Terrain, steps: Footsteps, done: float) -> Motion:
    """Args:
    steps: Their places are in the world, with their heights.
    done: How long the first step has been under way.
    """
    times = np.arange(len(acting) + 1) * now.rate / FPS
    acting = acting.sample(np.arange(len(times)) - 1)
    last = np.array([_last_place(now, steps, foot) for foot in range(2)]).mean(axis=0)
    centres = _centres(now, steps, times, last)
    body = _eased(now, _upright(acting, terrain.heading, centres), times)
    ankles, feet, floors = stepping(now, terrain, steps, centres, times, done)
    # Swinging legs move the centre of mass, so the pelvis is placed twice.
    for _ in range(2):
        miss = _mass_centres(body)[:, :2] - centres
        miss -= _mass_centres(now.poses)[0, :2] - now.centre[:2]
        body = body.moved(np.pad(-miss, ((0, 0), (0, 1))))
        body = _lowered(body, ankles, floors, now, times)
        for side, ankle in enumerate(smpl.ANKLES):
            body = reach(body, ankle, ankles[:, side], feet[:, side])
    return body[1:]


def _last_place(now: Balance, steps: Footsteps, foot: int) -> FloatArray:
    own = steps.places[(foot + steps.first) % 2 :: 2]
    return np.asarray(
        own[-1, :2] if len(own) else smpl.sole_positions(now.poses)[0, foot, :, :2].mean(0)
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
        centres - (now.tipping + now.shove) / now.rate * (times * np.exp(-times / EASING))[:, None]
    )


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
    eased = fading(offsets[0], (offsets[1] - offsets[0]) / times[1], times, EASING)
    eased[:, _LEGS] = 0
    return replace(wanted, rotations=rot.from_rotvec(eased) @ wanted.rotations)


def _lowered(
    body: Motion, ankles: FloatArray, floors: FloatArray, now: Balance, times: FloatArray
) -> Motion:
    """With the pelvis as high as the legs allow on bent knees, and on its way there in time."""
    size = smpl.size(body.skeleton)
    hips = body.positions[:, smpl.HIPS] - body.root[:, None] * [0, 0, 1]
    leg, apart = smpl.leg_length(body.skeleton), np.sum((hips - ankles)[..., :2] ** 2, axis=-1)
    upright = np.sqrt(np.maximum((_STRAIGHT * leg) ** 2 - apart, (0.7 * leg) ** 2))
    most = (ankles[..., 2] + upright - hips[..., 2]).min(axis=1)
    hurry = smoothstep(np.linalg.norm(now.capture - now.centre[:2]) / (0.2 * size))
    lowest = floors.min(axis=1).take(np.arange(len(times)) + _LEAD, mode="clip")
    floor = floors.mean(axis=1)
    floor = np.minimum(floor, lowest) if floors[-1].min() < floors[0].min() else floor
    usual = floor + smpl.standing(body.skeleton).root[0, 2] - _CROUCH * size * hurry
    # Under each limit lies a parabola, which is how fast the body can be let down and raised.
    heights = (np.minimum(most, usual) + 0.15 * size * (times[:, None] - times) ** 2).min(axis=1)
    offsets = now.poses.root[:, 2] - heights[:2]
    heights += fading(offsets[0], (offsets[1] - offsets[0]) / times[1], times, EASING)
    return replace(body, root=np.column_stack([body.root[:, :2], heights]))


def _mass_centres(motion: Motion) -> FloatArray:
    """Near enough, with each part's mass in the middle of its bone."""
    ends = [motion.skeleton.children(joint)[-1:] or [joint] for joint in _PARTS]
    middles = (motion.positions[:, _PARTS] + motion.positions[:, np.ravel(ends)]) / 2
    return np.asarray(_SHARES @ middles / _SHARES.sum())
