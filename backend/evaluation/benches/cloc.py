"""The bench's parts on Diffuse-CLoC: each trial beside guidance off, and DiP with the tracker."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ....bridge.directions import Push
from ....bridge.keys import Key
from ....bridge.paths import Velocity
from ....bridge.shot import Actor, Beat, Prop, Shot, Target
from ....bridge.take import Chunk, Take
from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.motion import Motion
from ...clearance import clearance
from ...takes import Backend
from ...training.corpus.locomotion import kind_of
from ...training.corpus.pack import load_pack
from .. import measures

_Figures = dict[str, float]
_Done = Sequence[tuple[Shot, Take]]
RUNS = 25
# CLoSD's radius for having reached a goal, in metres.
_REACHED = 0.3
_PUSH_NEWTONS, _PUSH_SECONDS, _PUSH_EVERY = (100, 300), 0.1, 60
# In metres: the width and the depth of a hurdle or a bar, hurdles' heights, and a bar's underside.
_ACROSS, _HURDLES, _BAR = (8.0, 0.1), (0.15, 0.3), 1.2
# The undersides that are crawled under, and the height of a pelvis that is up again, in metres.
_LOW_BARS, _RISEN = (0.85, 1.1), 0.8
# A turn on the spot ends within this many degrees, and metres.
_TURNED, _SPOT = 15, 0.25
# The baseline is told only to walk and to jump, which would not do for these trials.
_UNTOLD = ("bar", "crawl", "half turn", "part turn", "sidle", "run")
_CONTEXT, _KEY_EVERY, _KEYS = 10, 30, 3


def walk_shot(seed: int) -> Shot:
    """20 s at 0.8 to 1.4 m/s in any direction, from standing."""
    rng, frames = np.random.default_rng([seed, 11]), (1, 600)
    velocity = Velocity(frames, rng.uniform(0.8, 1.4), rng.uniform(-180, 180))
    return Shot(frames, seed=seed, velocities=(velocity,))


def push_shot(seed: int) -> Shot:
    """The same walk, pushed on the chest from any side every 2 s."""
    rng, shot = np.random.default_rng([seed, 12]), walk_shot(seed)
    frames = range(_PUSH_EVERY, shot.frames[1], _PUSH_EVERY)
    forces = rot.forward(rng.uniform(-np.pi, np.pi, len(frames)))
    forces *= rng.uniform(*_PUSH_NEWTONS, (len(frames), 1))
    pushes = [
        Push("spine3", f, tuple(n), _PUSH_SECONDS) for f, n in zip(frames, forces, strict=True)
    ]
    return replace(shot, pushes=tuple(pushes))


def waypoint_shot(seed: int) -> Shot:
    """8 s to be 3 to 6 m away, in any direction."""
    rng = np.random.default_rng([seed, 13])
    x, y, _ = rng.uniform(3, 6) * rot.forward(rng.uniform(-np.pi, np.pi))
    return Shot((1, 240), seed=seed, targets=(Target("pelvis", 240, (x, y, None)),))


def pillar_shot(seed: int) -> Shot:
    """10 s to cross 7.5 m, through 3 staggered rows of 7 pillars, one of them on the line."""
    rng = np.random.default_rng([seed, 14])
    places = np.array(
        [(1.8 * (x + y % 2 / 2), -2 - 1.7 * y) for y in range(3) for x in range(-3, 4)]
    )
    places += rng.uniform(-0.2, 0.2, places.shape)
    pillars = [
        Prop(f"Pillar {index}", "cylinder", (x, y, 1), (width, width, 2), avoid=True)
        for index, ((x, y), width) in enumerate(zip(places, rng.uniform(0.3, 0.6, 21), strict=True))
    ]
    target = Target("pelvis", 300, (rng.uniform(-1, 1), -7.5, None))
    return Shot((1, 300), seed=seed, targets=(target,), props=tuple(pillars))


def hurdle_shot(seed: int) -> Shot:
    """6 s at 1.2 to 1.6 m/s, with a wide hurdle 2.5 to 3.5 m ahead."""
    rng, frames = np.random.default_rng([seed, 15]), (1, 180)
    y, speed, height = -rng.uniform(2.5, 3.5), rng.uniform(1.2, 1.6), rng.uniform(*_HURDLES)
    hurdle = Prop("Hurdle", "box", (0, y, height / 2), (*_ACROSS, height), avoid=True)
    return Shot(frames, seed=seed, velocities=(Velocity(frames, speed),), props=(hurdle,))


def bar_shot(seed: int) -> Shot:
    """7 s at 0.8 to 1.4 m/s, with a wide bar 2.5 to 3.5 m ahead."""
    rng, frames = np.random.default_rng([seed, 17]), (1, 210)
    bar = Prop("Bar", "box", (0, -rng.uniform(2.5, 3.5), _BAR + 0.05), (*_ACROSS, 0.1), avoid=True)
    velocity = Velocity(frames, rng.uniform(0.8, 1.4))
    return Shot(frames, seed=seed, velocities=(velocity,), props=(bar,))


def crawl_shot(seed: int) -> Shot:
    """12 s at 0.8 to 1.4 m/s, with a wide, low bar 2.5 to 3.5 m ahead, 0.1 to 1 m deep."""
    rng, frames = np.random.default_rng([seed, 20]), (1, 360)
    depth, underside = rng.uniform(0.1, 1), rng.uniform(*_LOW_BARS)
    place = (0, -rng.uniform(2.5, 3.5) - depth / 2, underside + 0.05)
    bar = Prop("Bar", "box", place, (_ACROSS[0], depth, 0.1), avoid=True)
    velocity = Velocity(frames, rng.uniform(0.8, 1.4))
    return Shot(frames, seed=seed, velocities=(velocity,), props=(bar,))


def turn_shot(seed: int) -> Shot:
    """4 s to face the other way, give or take 10 degrees, where it stands."""
    heading = np.random.default_rng([seed, 18]).uniform(170, 190)
    return Shot((1, 120), seed=seed, targets=(Target("pelvis", 120, (0, 0, None), heading),))


def part_turn_shot(seed: int) -> Shot:
    """4 s to face 45 to 135 degrees to the left or the right, where it stands."""
    heading = (-1) ** seed * np.random.default_rng([seed, 21]).uniform(45, 135)
    return Shot((1, 120), seed=seed, targets=(Target("pelvis", 120, (0, 0, None), heading),))


def sidle_shot(seed: int) -> Shot:
    """Standing keys 2 s apart, which move it 0.6 to 1 m aside or back with no turn, twice."""
    rng = np.random.default_rng([seed, 22])
    step = rng.uniform(0.6, 1) * rot.forward(rng.uniform(0.5, 1.5) * np.pi)
    keys = tuple(Key(1 + 60 * at, smpl.standing().moved(at * step)) for at in range(3))
    return Shot((1, 121), seed=seed, keys=keys)


def run_shot(seed: int) -> Shot:
    """6 s at 2.5 to 3.5 m/s, from standing."""
    velocity = Velocity((1, 180), np.random.default_rng([seed, 19]).uniform(2.5, 3.5))
    return Shot(velocity.frames, seed=seed, velocities=(velocity,))


def crossing_shot(seed: int) -> Shot:
    """Two walks of 5 m in 6 s whose middles meet, at an angle from 90 degrees to head on."""
    angle, middle = (
        np.random.default_rng([seed, 16]).uniform(0.5, 1.5) * np.pi,
        np.array([0, -2.5, 0]),
    )
    start, (x, y, _) = middle - 2.5 * rot.forward(angle), middle + 2.5 * rot.forward(angle)
    history, end = smpl.standing().moved(start, angle), Target("pelvis", 180, (x, y, None))
    other = Actor("Other", history=history, targets=(end,))
    return Shot(
        (1, 180), seed=seed, targets=(Target("pelvis", 180, (0, -5, None)),), others=(other,)
    )


def keyed_shots(clips: Sequence[Motion], count: int) -> list[Shot]:
    """Evenly spaced windows of mocap, as a history and a whole key every second."""
    length = _CONTEXT + _KEY_EVERY * _KEYS
    starts = [(clip, start) for clip in clips for start in range(len(clip) - length + 1)]
    shots = []
    for seed in range(count if starts else 0):
        clip, start = starts[int((seed + 0.5) * len(starts) / count)]
        history, rest = clip[start : start + _CONTEXT], clip[start + _CONTEXT :]
        keys = [Key(at, rest[at - 1 : at]) for at in range(_KEY_EVERY, length, _KEY_EVERY)]
        shots.append(Shot((1, keys[-1].frame), seed=seed, history=history, keys=tuple(keys)))
    return shots


def _share(flags: Sequence[bool]) -> float:
    return 100 * float(np.mean(flags))


def _arrived(take: Take) -> bool:
    return not take.report.fell and take.report.targets[0].error <= _REACHED


def _touched(take: Take) -> bool:
    return any(contact.prop for frame in take.report.frames for contact in frame.contacts)


def _walked(done: _Done) -> _Figures:
    """A walk must cover 80% of the distance that was asked for, so that standing does not count."""
    asked = [shot.velocities[0].speed * shot.frame_count / shot.fps for shot, _ in done]
    takes = [take for _, take in done]
    far = [measures.travel(take.motion) > 0.8 * way for take, way in zip(takes, asked, strict=True)]
    return {
        "walked with no fall, %": _share(
            [f and not t.report.fell for f, t in zip(far, takes, strict=True)]
        ),
        "lean as it sets off, greatest, degrees": max(measures.lean(t.motion[:90]) for t in takes),
        "foot slide, median, cm/s": 100
        * float(np.median([measures.foot_slide(t.motion) for t in takes])),
        "joint acceleration, m/s2": float(
            np.median([measures.mean_acceleration(t.motion) for t in takes])
        ),
    }


def _reached(done: _Done) -> _Figures:
    return {
        "reached, %": _share([_arrived(take) for _, take in done]),
        "error, median, cm": 100 * float(np.median([t.report.targets[0].error for _, t in done])),
    }


def _crossed_field(done: _Done) -> _Figures:
    return {"crossed untouched, %": _share([_arrived(t) and not _touched(t) for _, t in done])}


def _got_past(done: _Done) -> _Figures:
    """A take that went round an end has not, nor one that stopped or is still down."""
    past = [not take.report.fell and _is_through(shot.props[0], take.motion) for shot, take in done]
    touched = [_touched(take) for _, take in done]
    return {
        "past untouched, %": _share([p and not t for p, t in zip(past, touched, strict=True)]),
        "touched, %": _share(touched),
    }


def _is_through(prop: Prop, motion: Motion) -> bool:
    x, y, _ = (motion.root - prop.position).T
    is_beyond = motion.positions[-1, :, 1].max() < prop.position[1] - prop.size[1] / 2
    is_up = motion.root[-1, 2] > _RISEN
    return bool(is_beyond and is_up and abs(x[np.abs(y).argmin()]) < prop.size[0] / 2)


def _turned(done: _Done) -> _Figures:
    ends = [take.report.targets[0] for _, take in done]
    errors, turns = np.array([(end.error, end.heading_error) for end in ends], dtype=float).T
    upright = np.array([not take.report.fell for _, take in done])
    strays = [np.linalg.norm(take.motion.root[:, :2], axis=1).max() for _, take in done]
    return {
        "turned, %": _share((upright & (errors <= _SPOT) & (turns <= _TURNED)).tolist()),
        "heading error, median, degrees": float(np.median(turns)),
        "error, median, cm": 100 * float(np.median(errors)),
        "farthest from the spot, median, cm": 100 * float(np.median(strays)),
    }


def _ran(done: _Done) -> _Figures:
    """Of the last two seconds. A take that fell has none."""
    speeds = [measures.travel(take.motion[-61:]) / 2 * (not take.report.fell) for _, take in done]
    asked = [shot.velocities[0].speed for shot, _ in done]
    return {
        "within a tenth of the pace, %": _share((abs(np.divide(speeds, asked) - 1) < 0.1).tolist()),
        "speed, median, % of that asked": 100 * float(np.median(np.divide(speeds, asked))),
        "speed, greatest, m/s": max(speeds),
    }


def _passed(done: _Done) -> _Figures:
    pairs = [(take, take.others["Other"]) for _, take in done]
    gaps = [float(clearance(one.motion, other.motion).min()) for one, other in pairs]
    clear = [gap > 0 and all(map(_arrived, pair)) for gap, pair in zip(gaps, pairs, strict=True)]
    return {
        "both arrived untouched, %": _share(clear),
        "least gap, median, cm": 100 * float(np.median(gaps)),
    }


def _keyed(done: _Done) -> _Figures:
    """Errors are on the keys of the takes that did not fall, the joints' from the pelvis."""
    misses = np.array(
        [
            take.motion.positions[key.frame - 1] - key.pose.positions[0]
            for shot, take in done
            if not take.report.fell
            for key in shot.keys
        ]
    )
    if not len(misses):
        return {}
    return {
        "joint error, cm": 100 * float(np.linalg.norm(misses - misses[:, :1], axis=-1).mean()),
        "root error, cm": 100 * float(np.linalg.norm(misses[:, 0], axis=-1).mean()),
        "root error, median, cm": 100 * float(np.median(np.linalg.norm(misses[:, 0], axis=-1))),
    }


@dataclass(frozen=True)
class Scenario:
    layout: Callable[[int], Shot]
    judge: Callable[[_Done], _Figures]


def trials(pack: Path | None, split: str = "test") -> dict[str, Scenario]:
    """In-betweening needs a pack with locomotion in that split."""
    found = {
        "walk": Scenario(walk_shot, _walked),
        "pushes": Scenario(push_shot, _walked),
        "waypoint": Scenario(waypoint_shot, _reached),
        "pillars": Scenario(pillar_shot, _crossed_field),
        "hurdle": Scenario(hurdle_shot, _got_past),
        "bar": Scenario(bar_shot, _got_past),
        "crawl": Scenario(crawl_shot, _got_past),
        "half turn": Scenario(turn_shot, _turned),
        "part turn": Scenario(part_turn_shot, _turned),
        "sidle": Scenario(sidle_shot, _keyed),
        "run": Scenario(run_shot, _ran),
        "crossing": Scenario(crossing_shot, _passed),
    }
    clips = load_pack(pack, (split,)).clips if pack else ()
    if keyed := keyed_shots([clip.motion for clip in clips if kind_of(clip.caption)], RUNS):
        found["in-betweens"] = Scenario(lambda seed: keyed[seed % RUNS], _keyed)
    return found


def guided(shot: Shot) -> Shot:
    return replace(shot, engine="cloc", physics="final")


def unguided(shot: Shot) -> Shot:
    return replace(guided(shot), guidance=0)


def tracked(shot: Shot) -> Shot:
    """The shot for DiP, which has to be told to walk, and when to jump. It gets no assist."""
    first, last = shot.frames
    beats = [] if shot.keys else [Beat("walk forward", shot.frames)]
    if shot.props and shot.props[0].name == "Hurdle":
        over = round(-shot.props[0].position[1] / shot.velocities[0].speed * shot.fps) + 10
        beats = [
            Beat("walk forward", (first, over - 25)),
            Beat("jump forward", (over - 24, over + 15)),
        ]
        beats.append(Beat("walk forward", (over + 16, last)))
        shot = replace(shot, props=(replace(shot.props[0], avoid=False),))
    others = tuple(replace(other, beats=tuple(beats)) for other in shot.others)
    return replace(shot, engine="dip", physics="final", beats=tuple(beats), others=others)


def _made(backend: Backend, shot: Shot) -> tuple[Take, bool]:
    """The take, and whether it was made with no going back."""
    *chunks, take = backend.generate(shot)
    assert isinstance(take, Take)
    starts = [chunk.start for chunk in chunks if isinstance(chunk, Chunk) and not chunk.actor]
    return take, bool((np.diff(starts) > 0).all())


def measure(
    backend: Backend, trial: Scenario, way: Callable[[Shot], Shot], seeds: Sequence[int]
) -> _Figures:
    shots, started = [way(trial.layout(seed)) for seed in seeds], time.perf_counter()
    takes, firsts = zip(*(_made(backend, shot) for shot in shots), strict=True)
    done = list(zip(shots, takes, strict=True))
    seconds = (time.perf_counter() - started) / sum(shot.frame_count / shot.fps for shot in shots)
    reports = [[each.report for each in take.by_name.values()] for _, take in done]
    return {
        "runs": len(done),
        **trial.judge(done),
        **({"first try, %": _share(firsts)} if shots[0].engine == "cloc" else {}),
        "falls, %": _share([any(report.fell for report in cast) for cast in reports]),
        "physical, %": _share([all(report.physical for report in cast) for cast in reports]),
        "wall time per second, s": seconds,
    }


def policy(
    backend: Backend, pack: Path | None, sample: int | None = None
) -> Iterator[tuple[str, _Figures]]:
    seeds = range(sample or RUNS)
    for name, trial in trials(pack).items():
        yield f"{name}, cloc", measure(backend, trial, guided, seeds)
        yield f"{name}, cloc, guidance off", measure(backend, trial, unguided, seeds)


def baseline(
    backend: Backend, pack: Path | None, sample: int | None = None
) -> Iterator[tuple[str, _Figures]]:
    seeds = range(sample or RUNS)
    for name, trial in trials(pack).items():
        if name not in _UNTOLD:
            yield f"{name}, dip with the tracker", measure(backend, trial, tracked, seeds)
