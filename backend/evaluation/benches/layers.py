"""The bench's parts on gestures over gaits, on locked parts and on looks."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np

from ....bridge.locks import Lock
from ....bridge.looks import Look
from ....bridge.shot import Beat, Shot
from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import FloatArray, IntArray
from ....rigs.motion import Motion
from ...pin.looks import misses
from ...takes import Backend
from ..checks import CHECKS
from ..measures import travel

_Cases = Iterator[tuple[str, dict[str, float]]]
_FRAMES, _RIDING = (1, 150), (16, 150)
_GAITS = ("walk forward", "run")
# Each text with its check.
GESTURES = {
    "wave": "wave",
    "wave both arms": "wave both arms",
    "clap": "clap",
    "point": "point",
    "beckon": "beckon",
    "raise the left hand": "raise hand left",
    "raise arms": "raise arms",
    "cheer": "cheer",
    "flap wings": "flap",
    "shrug": "shrug",
    "put hands on hips": "hands on hips",
    "talk on phone": "hand to head",
    "scratch head": "hand to head",
    "drink": "drink",
    "take photo": "take photo",
    "check watch": "check watch",
    "text on phone": "use phone",
    "punch": "punch",
    "aim pistol": "aim",
    "play drums": "drum",
}
_KEPT_TRAVEL = 0.8
_LOCKED = (("legs",), ("upper_body",), ("legs", "head"), ("legs", "left_arm"), ("right_arm",))
_LOOKS, _LOOKING = 24, (31, 120)
# In degrees from the hips' heading and from level: what counts as within a person's reach.
_COMFORT = {"head": (100, 50), "right_arm": (60, 50), "upper_body": (25, 15)}


def on_the_spot(motion: Motion) -> Motion:
    """The upper body over still legs, with the pelvis turned as it was, for a gesture's check."""
    still = smpl.standing(motion.skeleton, len(motion), motion.fps)
    spot = Lock(("upper_body",), motion).over(still)
    spot.rotations[:, smpl.SPINE1] = motion.world_rotations[:, smpl.SPINE1]
    return spot


def gestures(backend: Backend, physics: str) -> _Cases:
    """Each gesture over each gait, against the same seed's gait alone with physics off."""
    for gait in _GAITS:
        kept, physical, fell, failed = [], 0, 0, {}
        for seed, (text, check) in enumerate(GESTURES.items()):
            alone = Shot(_FRAMES, seed=seed, physics="off", beats=(Beat(gait, _FRAMES),))
            beats = (*alone.beats, Beat(text, _RIDING, parts=("upper_body",)))
            take = backend.make_take(replace(alone, beats=beats, physics=physics))
            kept.append(travel(take.motion) / travel(backend.make_take(alone).motion))
            physical, fell = physical + take.report.physical, fell + take.report.fell
            if not CHECKS[check](on_the_spot(take.motion[_RIDING[0] - 1 :])):
                failed[f"failed: {text}"] = 1
        figures = {
            "takes": len(kept),
            "keep 80% of the travel": sum(share >= _KEPT_TRAVEL for share in kept),
            "travel kept, least, %": 100 * min(kept),
            "pass the gesture's check": len(kept) - len(failed),
        }
        outcomes = {} if physics == "off" else {"physical": physical, "falls": fell}
        yield f"gestures over {gait}, physics {physics}", figures | outcomes | failed


def locks(backend: Backend) -> _Cases:
    """Takes at 24 fps are redone with another seed and a wave."""
    moved, changed, in_step = [], [], []
    for seed, (gait, parts) in enumerate(product((*_GAITS, "sit down"), _LOCKED)):
        shot = Shot(_FRAMES, 24, seed, physics="off", beats=(Beat(gait, _FRAMES),))
        lock = Lock(parts, backend.make_take(shot).motion)
        wave = Beat("wave both arms", (100, _FRAMES[1]), parts=("upper_body",))
        again = replace(shot, seed=seed + 100, beats=(*shot.beats, wave), lock=lock)
        take = backend.make_take(again).motion
        # Free legs carry the rest somewhere else, so it is compared on what carries it.
        was = lock.motion if again.locks_legs else lock.over(take)
        moved.append(_farthest(take, was)[lock.joints].max())
        changed.append(_farthest(take, lock.motion).max())
        if parts == ("legs",) and gait in _GAITS:
            in_step.append(arm_swing(take[24:96]))
    figures = {
        "takes": len(moved),
        "locked parts moved, most, mm": 1000 * float(max(moved)),
        "other parts moved, least, cm": 100 * float(min(changed)),
        "new arms against locked legs, least correlation": min(in_step),
    }
    yield "locks, physics off", figures


def _farthest(one: Motion, other: Motion) -> FloatArray:
    return np.asarray(np.linalg.norm(one.positions - other.positions, axis=-1).max(axis=0))


def arm_swing(motion: Motion) -> float:
    """The correlation of the left wrist's lead over the right with the right ankle's."""
    at, ahead = motion.positions, rot.forward(motion.headings)
    leads = [np.sum((at[:, a] - at[:, b]) * ahead, axis=-1) for a, b in (smpl.WRISTS, smpl.ANKLES)]
    return -float(np.corrcoef(leads)[0, 1])


def looks(backend: Backend, physics: str) -> _Cases:
    """Points that move on random lines, on the frames on which a person could face them."""
    count = _LOOKS if physics == "off" else _LOOKS // 4
    for part, comfort in _COMFORT.items():
        errors, strays, physical = [], [], 0
        texts = ("aim pistol",) if part == "upper_body" else ("stand", *_GAITS)
        for seed in range(count):
            beats = (Beat(texts[seed % len(texts)], (1, _LOOKING[1])),)
            shot = Shot(beats[0].frames, seed=seed, physics="off", beats=beats)
            plain, rng = backend.make_take(shot).motion, np.random.default_rng(seed)
            seen = slice(_LOOKING[0] - 1, _LOOKING[1])
            yaws, pitches = (np.radians(rng.uniform(-most, most, 2)) for most in comfort)
            ways = rot.forward(yaws) + np.outer(np.tan(pitches), (0, 0, 1))
            ends = plain[seen].positions[[0, -1], smpl.NECK] + rng.uniform(1.5, 6) * ways
            look = Look(_LOOKING, positions=ends.tolist(), part=part)
            take = backend.make_take(replace(shot, looks=(look,), physics=physics))
            points, own = look.at(range(_LOOKING[0], _LOOKING[1] + 1)), take.motion[seen]
            errors.append(misses(own, part, points)[_within(own, points, comfort)].max(initial=0))
            strays.append(_farthest(take.motion, plain)[smpl.PELVIS])
            physical += take.report.physical
        figures = {
            "takes": count,
            "within 10 degrees throughout": sum(error <= 10 for error in errors),
            "worst frame, median, degrees": float(np.median(errors)),
            "worst frame, most, degrees": float(max(errors)),
        }
        path = {"path changed, most, mm": 1000 * float(max(strays))}
        yield (
            f"looks by the {part}, physics {physics}",
            figures | (path if physics == "off" else {"physical": physical}),
        )


def _within(motion: Motion, points: FloatArray, comfort: tuple[float, float]) -> IntArray:
    ways = points - motion.positions[:, smpl.NECK]
    yaws = rot.wrap(rot.bearing(ways) - motion.headings)
    pitches = np.arctan2(ways[:, 2], np.linalg.norm(ways[:, :2], axis=-1))
    return np.flatnonzero(np.less_equal(np.abs(np.degrees([yaws, pitches])).T, comfort).all(axis=1))
