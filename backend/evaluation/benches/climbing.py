"""The bench's parts on stairs, ramps and kerbs, over random layouts."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....bridge.engines import TRAITS
from ....bridge.shot import Beat, Prop, Shot, Target
from ....bridge.take import Take
from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.contacts import speeds
from ....rigs.motion import Motion
from ...footing.footholds import HIGHEST_STEP
from ...footing.soles import height_over, sole_points
from ...scene.ground import ground_of
from ...takes import Backend
from .timing import timed

KINDS = ("stairs-up", "stairs-down", "ramps", "kerbs")
_LAYOUTS = 25
# The steepest of the ramps and the highest of the kerbs.
_POLICY_RISES = (20, 0.25)
# In metres: a pelvis this near to its target has arrived, and a foot may be this far off.
_ARRIVED, _OFF = 0.15, 0.02
# In m/s: a foot with a point slower than this is in stance.
_STILL = 0.05
# A shot's time: seconds for setting off and stopping, for a metre, and for a tread.
_LEEWAY, _A_METRE, _A_TREAD = 1.2, 1.1, 0.65


def climbing_shot(kind: str, seed: int, physics: str = "auto", rise: float = 0) -> Shot:
    """A walk to a target 0.7-1.2 m beyond the rise, which starts 0.7-1.6 m ahead.

    The start faces up to 20 degrees aside. Every other ramp and kerb is gone down.

    Args:
        rise: The ramp's degrees or the kerb's metres, in place of random ones.
    """
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    width, lead, beyond = rng.uniform(1.1, 2), rng.uniform(0.7, 1.6), rng.uniform(0.7, 1.2)
    heading, props = rng.uniform(-np.pi, np.pi), list[Prop]()

    def box(near: float, far: float, top: float, thick: float, slope: float = 0) -> None:
        """From how far ahead to how far, and the height of the middle of its top."""
        axes = rot.about("Z", heading) @ rot.about("X", -slope)
        centre = rot.forward(heading) * (near + far) / 2 + [0, 0, top] - axes[:, 2] * thick / 2
        size, turn = (width, (far - near) / np.cos(slope), thick), np.degrees([-slope, 0, heading])
        props.append(Prop(f"Part {len(props) + 1}", "box", tuple(centre), size, tuple(turn)))

    if kind == "ramps":
        run, slope = rng.uniform(1.5, 3), np.radians(rng.uniform(5, 20))
        slope = np.radians(rise) or slope
        height, seconds = run * np.tan(slope), _A_METRE * run / np.cos(slope)
        box(0, run, height / 2, 0.2, slope)
    elif kind == "kerbs":
        run, height, seconds = 0, rise or rng.uniform(0.08, 0.25), 0
    else:
        steps, riser, tread = rng.integers(3, 13), rng.uniform(0.12, 0.2), rng.uniform(0.25, 0.35)
        run, height, seconds = (steps - 1) * tread, steps * riser, _A_TREAD * steps
        for step in range(1, steps):
            box((step - 1) * tread, step * tread, step * riser, step * riser)
    box(run, run + 3, height, height)

    down = kind == "stairs-down" or (not kind.startswith("stairs") and seed % 2 == 1)
    start, end = (run + lead, -beyond) if down else (-lead, run + beyond)
    place = rot.forward(heading) * start + [0, 0, height * down]
    facing = heading + np.pi * down + np.radians(rng.uniform(-20, 20))
    frames = (1, round(30 * (_LEEWAY + _A_METRE * (lead + beyond) + seconds)))
    return Shot(
        frames,
        seed=seed,
        physics=physics,
        beats=(Beat("walk", frames),),
        targets=(
            Target("pelvis", frames[1], (end * np.sin(heading), -end * np.cos(heading), None)),
        ),
        props=tuple(props),
        history=smpl.standing(frames=2).moved(place, facing),
    )


def foot_faults(props: tuple[Prop, ...], motion: Motion) -> tuple[float, float]:
    """How deep a sole goes into the ground, and how high one that is in stance floats over it.

    The toes bend, so a sole is taken from its heel to its ball.
    """
    ground, size = ground_of(props), smpl.size(motion.skeleton)
    soles = smpl.sole_positions(motion)
    points = np.linspace(soles[:, :, 0], soles[:, :, 1], 8, axis=2)
    over = (points[..., 2] - ground.under(points, HIGHEST_STEP * size).height).min(axis=-1)
    stands = speeds(sole_points(motion), motion.fps).min(axis=-1) < _STILL * size
    return float(max(-over.min(), 0)), float(over[stands].max(initial=0))


def has_arrived(shot: Shot, take: Take) -> bool:
    """Whether it ends at its target, on the ground that is there."""
    end = take.motion[-1:]
    near = np.linalg.norm(end.root[0, :2] - np.array(shot.targets[0].position[:2])) < _ARRIVED
    top = ground_of(shot.props).under(end.root[0], np.inf).height
    return bool(
        near and end.root[0, 2] > top and abs(height_over(ground_of(shot.props), end)) < 0.05
    )


def climbing(
    backend: Backend, kind: str, sample: int | None = None
) -> Iterator[tuple[str, dict[str, float]]]:
    shots = [climbing_shot(kind, seed) for seed in range(sample or _LAYOUTS)]
    plain = [backend.make_take(replace(shot, physics="off")) for shot in shots]
    faults = np.array([foot_faults(s.props, t.motion) for s, t in zip(shots, plain, strict=True)])
    yield (
        f"{kind}, physics off",
        {
            "layouts": len(shots),
            "arrive": sum(map(has_arrived, shots, plain)),
            "with no foot 2 cm inside or above": int((faults.max(axis=1) <= _OFF).sum()),
            "deepest foot, cm": 100 * faults[:, 0].max(),
            "highest stance, cm": 100 * faults[:, 1].max(),
        },
    )
    takes, seconds = zip(*(timed(backend.make_take, shot) for shot in shots), strict=True)
    sound = [has_arrived(s, t) and t.report.physical for s, t in zip(shots, takes, strict=True)]
    # A fifth of the layouts say well enough what a flat floor costs.
    flat = [timed(backend.make_take, _flattened(shot))[1] / shot.frame_count for shot in shots[::5]]
    cost = sum(seconds) / sum(shot.frame_count for shot in shots) / np.mean(flat)
    yield (
        f"{kind}, default",
        {
            "layouts": len(shots),
            "arrive and are physical": sum(sound),
            "falls": sum(take.report.fell for take in takes),
            "CPU time, of a flat floor's": float(cost),
        },
    )


def learned_ground(
    backend: Backend, sample: int | None = None
) -> Iterator[tuple[str, dict[str, float]]]:
    """The two policies that have learned only a level floor, each on the most that it is for."""
    limits = TRAITS["cloc"].ground
    assert limits
    cases = {
        "Diffuse-CLoC": ("cloc", "auto", (limits.slope, limits.step)),
        "tracking policy": ("auto", "policy", _POLICY_RISES),
    }
    for name, (engine, tracker, rises) in cases.items():
        for kind, rise in zip(("ramps", "kerbs"), rises, strict=True):
            shots = [
                climbing_shot(kind, seed, "preview", rise) for seed in range(sample or _LAYOUTS)
            ]
            takes = [backend.make_take(replace(s, engine=engine, tracker=tracker)) for s in shots]
            misses = [t.report.targets[0].error for t in takes if not t.report.fell]
            figures = {
                "layouts": len(shots),
                "falls": len(shots) - len(misses),
                "median miss, cm": 100 * float(np.median(misses or np.nan)),
                "mean assist, %": 100 * float(np.mean([t.report.assist_mean for t in takes])),
            }
            yield f"{name}, {kind} of {rise:g}", figures


def _flattened(shot: Shot) -> Shot:
    assert shot.history
    sunk = smpl.sole_positions(shot.history)[..., 2].min()
    return replace(shot, props=(), history=shot.history.moved((0, 0, -sunk)))
