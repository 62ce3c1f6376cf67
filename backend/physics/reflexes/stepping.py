"""The feet of a stagger, on their way from foothold to foothold.

Times are in units of the pendulum's own, and lengths in metres at the default size.
"""

import numpy as np

from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import FloatArray, smoothstep, unit
from ...footing.footholds import HIGHEST_STEP
from ...footing.soles import SUNK, tilts
from ...pin.easing import bump
from ...scene.ground import FLUSH, UP
from .balance_sensor import Balance
from .footholds import Footsteps
from .terrain import Terrain, lowest

# How soon the trunk and limbs come back to the poses wanted of them.
EASING = 0.4
# How high a step lifts a sole, and the rise that is wholly a stair's.
_LIFT, RISER = 0.07, 0.12
# A foot with a riser this near before it waits for this share of its time, and draws back so far.
_NEAR, _WAIT, _DRAWN_BACK = 0.1, 0.3, 0.05
# A foot that is this far behind its hip starts to rise onto its ball, by so many radians a metre.
_HEEL_OFF, _HEEL_RISE = 0.15, 2.0
# One that is let down to a lower tread points by so many radians, from so many frames before.
_POINTED, _POINTING = 0.5, 3


def stepping(
    now: Balance,
    terrain: Terrain,
    steps: Footsteps,
    centres: FloatArray,
    times: FloatArray,
    done: float,
) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The ankles' positions, their world rotations, and the height of each one's floor.

    Args:
        steps: Their places are in the world, with their heights.
        done: How long the first of them has been under way.
    """
    middles, lifts = _soles(now, terrain, steps, times, done)
    raised, normals = _cleared(terrain, middles, steps, times)
    ankles, feet = _feet(now, terrain.heading, middles, lifts, normals, centres, times)
    return ankles + raised[..., None] * UP, feet, middles[..., 2]


def fading(offset: FloatArray, rate: FloatArray, times: FloatArray, time: float) -> FloatArray:
    """An offset and its rate of change, brought to nothing by a critically damped spring."""
    at = times.reshape(-1, *[1] * np.ndim(offset))
    return np.asarray((offset + (rate + offset / time) * at) * np.exp(-at / time))


def _soles(
    now: Balance, terrain: Terrain, steps: Footsteps, times: FloatArray, done: float
) -> tuple[FloatArray, FloatArray]:
    """The way of each sole's middle along the ground, and its lowest point's lift over that."""
    soles, size = smpl.sole_positions(now.poses), smpl.size(now.poses.skeleton)
    (here, later), (floors, heights) = soles.mean(axis=2), terrain.under(soles[0])
    rises, here[:, 2], later[:, 2] = (later - here)[:, 2], floors, floors
    if steps.times and abs(steps.places[0, 2] - floors[foot := steps.first]) > FLUSH:
        # A swing to another level goes on from the height that it has.
        first, second = size * _arc((done + times[:2]) / (done + steps.times[0]))
        here[foot, 2] += heights[foot] - first
        later[foot, 2], heights[foot] = here[foot, 2] + rises[foot] - second + first, first
    middles, lifts, begun = np.tile(here, (len(times), 1, 1)), np.zeros((len(times), 2)), 0.0
    for step, (time, place) in enumerate(zip(steps.times, steps.places, strict=True)):
        foot, share = (steps.first + step) % 2, ((times - begun) / time).clip(0, 1)
        way, onward = place - here[foot], size * unit((place - here[foot]) * (1 - UP))
        (ahead,), _ = terrain.planes([here[foot] + _NEAR * onward + HIGHEST_STEP * size * UP])
        over = here[foot, 2] + (0 if step else heights[foot])
        blocked = smoothstep((min(ahead, place[2]) - over) / (RISER * size))
        shares = (share[:, None] - _WAIT * blocked * (1 - UP)) / (1 - _WAIT * blocked)
        middles[:, foot] += smoothstep(shares) * way
        middles[:, foot] -= np.outer(
            blocked * bump(share - _WAIT, _WAIT, _WAIT), _DRAWN_BACK * onward
        )
        middles[times > begun + time, foot] = place
        if step == 0:
            coasting = time * share * (1 - share) ** 2
            middles[:, foot] += coasting[:, None] * (later - here)[foot] / times[1]
            share = (done + share * time) / (done + time)
        lifts[:, foot] += size * _arc(share)
        here[foot], begun = place, begun + time
    return middles, lifts + (heights - lifts[0]) * (1 - smoothstep(times / EASING))[:, None]


def _arc(shares: FloatArray) -> FloatArray:
    """A swing's lift. It comes down gently, since a foot that stamps overloads its ankle."""
    return _LIFT * 27 / 4 * shares * (1 - shares) ** 2


def _cleared(
    terrain: Terrain, middles: FloatArray, steps: Footsteps, times: FloatArray
) -> tuple[FloatArray, FloatArray]:
    """The heights of those ways with each swing raised over what it crosses, and their normals."""
    floors, size, begun = middles[..., 2].copy(), smpl.size(terrain.skeleton), 0.0
    probes, swings = middles + UP * SUNK * size, []
    for step, time in enumerate(steps.times):
        foot, shares = (steps.first + step) % 2, (times - begun) / time
        own, begun = (shares > 0) & (shares < 1 - 1e-6), begun + time
        probes[own, foot, 2] += HIGHEST_STEP * size
        swings.append((own, foot, shares[own]))
    heights, normals = terrain.planes(probes.reshape(-1, 3))
    needed = heights.reshape(floors.shape) - floors
    for own, foot, shares in swings:
        reach = bump(shares - shares[:, None], shares[:, None], 1 - shares[:, None])
        floors[own, foot] += (needed[own, foot][:, None] * reach).max(axis=0, initial=0)
    return floors, normals.reshape(middles.shape)


def _feet(
    now: Balance,
    heading: float,
    ways: FloatArray,
    lifts: FloatArray,
    normals: FloatArray,
    centres: FloatArray,
    times: FloatArray,
) -> tuple[FloatArray, FloatArray]:
    """The ankles' places over their floors, and their rotations. A foot turns only in the air."""
    skeleton, present = now.poses.skeleton, now.poses.world_rotations[0, smpl.ANKLES]
    size, offsets = smpl.size(skeleton), smpl.sole_offsets(skeleton)
    facing, middles, floors = rot.heading(present), ways[..., :2], ways[..., 2]
    wanted = smpl.standing(skeleton).moved(turn=heading).world_rotations[0, smpl.ANKLES]
    turned = smoothstep(np.cumsum(lifts, axis=0) / (3 * _LIFT * size))
    facing = facing + turned * rot.wrap(rot.heading(wanted) - facing)
    behind = np.sum((centres[:, None] - middles) * rot.forward(facing)[..., :2], axis=-1) / size
    below = floors[:, ::-1] - floors.take(np.arange(len(times)) + _POINTING, axis=0, mode="clip")
    pitch = _POINTED * smoothstep(below / (1.25 * RISER * size))
    pitch = np.maximum(pitch, _HEEL_RISE * (behind - _HEEL_OFF).clip(0, 0.4))
    feet = rot.from_rotvec(tilts(normals)) @ rot.about("Z", facing) @ rot.about("X", pitch)
    tilt = rot.to_rotvec(present @ rot.inverse(feet[0]))
    feet = rot.from_rotvec(fading(tilt, 0 * tilt, times, EASING / 2)) @ feet
    soles = rot.rotate(feet[:, :, None], offsets)
    # A foot that rises onto its ball turns about that, and not about its middle.
    ahead = rot.rotate(rot.about("Z", facing), (offsets[:, 1] - offsets[:, 0]) / 2)[..., :2]
    ahead += (soles[0, :, 1] - soles[0].mean(axis=1))[:, :2] - ahead[0]
    ankles = np.dstack([ahead - soles[:, :, 1, :2], 0 * lifts])
    return ankles + np.dstack([middles, lifts - lowest(ankles[:, :, None] + soles, normals)]), feet
