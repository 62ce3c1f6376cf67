"""Learn the hands' shapes, their timing and their life at rest from captured fingers."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import least_squares

from ...rigs import hands
from ...rigs import rotations as rot
from ...rigs.arrays import BoolArray, FloatArray, runs
from ...rigs.errors import InputError
from ...rigs.formats.bvh import read_bvh
from ...rigs.retarget.armature import Armature
from ...rigs.retarget.fingers import find_hand
from ...rigs.retarget.mapping import map_body
from ..diffusion.features import FPS
from ..hands.model import HandModel
from .corpus.trials import read_trials

# A change of shape moves the fingers' mean curl this far, in radians, and a joint this far.
_CHANGE, _JOINT_CHANGE = np.radians(50), np.radians(8)
# A hand at rest keeps every joint this near to its relaxed angle for this many frames.
_AT_REST, _REST_FRAMES = np.radians(20), 120
_SWAYS = 3


def _curls(track: FloatArray) -> FloatArray:
    """Each finger's three bends together, in degrees, shape (frames, 4)."""
    return np.degrees(track[:, 1:, 1:].sum(axis=-1))


def _pinches(track: FloatArray) -> BoolArray:
    tips = hands.joint_positions(track)[:, :2, -1]
    return np.asarray(np.linalg.norm(tips[:, 0] - tips[:, 1], axis=1) < 1.8 * hands.RADIUS)


# Which frames show each shape.
_SHOWS: dict[str, Callable[[FloatArray], BoolArray]] = {
    "relaxed": lambda track: np.abs(track - np.median(track, axis=0)).max(axis=(1, 2)) < 0.1,
    "open": lambda track: _curls(track).max(axis=1) < 25,
    "fist": lambda track: _curls(track).min(axis=1) > 240,
    "point": lambda track: _curls(track)[:, 1:].min(axis=1) - _curls(track)[:, 0] > 150,
    "pinch": _pinches,
    "grip": lambda track: (np.abs(_curls(track) - 160) < 30).all(axis=1),
}


def read_tracks(folder: Path) -> list[FloatArray]:
    """Each five-fingered hand of the captured BVH trials in the train split, at 30 fps."""
    with tempfile.TemporaryDirectory() as scratch:
        trials = [t for t in read_trials([folder], Path(scratch)) if t.split == "train"]
        paths = [t.path for t in trials if not t.is_amass and "keyframed" not in t.flags]
        return [track for path in paths for track in _tracks_in(path)]


def learn(tracks: Sequence[FloatArray]) -> HandModel:
    """Medians over the tracks, so that no long trial decides anything."""
    shapes = {}
    for name, shows in _SHOWS.items():
        means = [track[shown].mean(axis=0) for track in tracks if (shown := shows(track)).any()]
        shapes[name] = np.median(_some(means, f"a {name} hand"), axis=0)
    # Captured pinches are mostly grips whose tips happen to meet, so the idle fingers let go.
    shapes["pinch"][2:] = (shapes["pinch"][2:] + 2 * shapes["relaxed"][2:]) / 3
    shapes["fist"], shapes["point"] = _tucked(shapes["fist"], [1, 2]), _tucked(shapes["point"], [2])
    lags, seconds = np.stack([_timing(tracks, way) for way in (-1, 1)], axis=1)
    return HandModel(shapes, lags, seconds, *_life(tracks, shapes["relaxed"]))


def _tucked(shape: FloatArray, fingers: list[int]) -> FloatArray:
    """With the thumb's tip on those fingers' middle bones. Its angles alone would not put it there,
    since the captured thumb is built otherwise than the default one.
    """
    middles = hands.joint_positions(shape)[fingers, 1:3].mean(axis=1)
    goal = (middles + 2 * hands.RADIUS * hands.bone_axes(shape)[fingers, 1, :, 2]).mean(axis=0)

    def misses(thumb: FloatArray) -> FloatArray:
        tip = hands.joint_positions(np.vstack([thumb, shape[1:]]))[0, -1]
        return np.r_[tip - goal, 0.005 * (thumb - shape[0])]

    return np.vstack([least_squares(misses, shape[0]).x, shape[1:]])


def _tracks_in(path: Path) -> Iterator[FloatArray]:
    with path.open(encoding="utf-8", errors="replace") as file:
        # Reading a motion takes far longer than seeing that it has too few joints.
        if file.read(2**16).count("JOINT") < 2 * 3 * len(hands.DIGITS):
            return
    rig = read_bvh(path).rig_motion()
    skeleton, tails = rig.skeleton, rig.skeleton.rest_positions.copy()
    for joint, tip in rig.tips.items():
        tails[joint] += tip
    armature = Armature(skeleton, tails, Armature.bare(skeleton).skin)
    frames = np.rint(np.arange(0, len(rig.positions) - 0.5, rig.fps / FPS)).astype(int)
    for side, (*_, wrist) in enumerate(map_body(skeleton).arms):
        hand = find_hand(armature, wrist, side, np.eye(3))
        if [len(digit.bones) for digit in hand.digits] == [3] * len(hands.DIGITS):
            bones = [[skeleton.index(bone) for bone in digit.bones] for digit in hand.digits]
            own = rot.inverse(rig.rotations[frames, wrist] @ hand.axes)[:, None, None]
            rest = hand.axes @ np.array([digit.rest for digit in hand.digits])
            along = (own @ rig.rotations[frames][:, bones] @ rest)[..., 0]
            first = hands.aiming(along[:, :, 0])
            hinges = hands.bone_axes(np.concatenate([first, 0 * first], axis=-1))[:, :, :1, :, 1]
            bends = rot.angle_about(hinges, along[:, :, :-1], along[:, :, 1:])
            yield np.concatenate([first, bends], axis=-1)


def _timing(tracks: Sequence[FloatArray], way: int) -> FloatArray:
    """Each joint's lag and duration in seconds, as hands open (-1) or close (1)."""
    found = []
    for track in tracks:
        curl = np.radians(_curls(track).mean(axis=1))
        rates = way * np.gradient(gaussian_filter1d(curl, 1))
        for start, stop in runs(rates > 0.01):
            if rates[start:stop].sum() > _CHANGE:
                part = slice(max(start - 3, 0), stop + 3)
                joints = _middle_and_duration(track[part])
                joints[0] -= _middle_and_duration(curl[part])[0]
                moved = np.abs(track[part][-1] - track[part][0]) > _JOINT_CHANGE
                found.append(np.where(moved, joints, np.nan) / FPS)
    changes = np.ma.masked_invalid(_some(found, "a hand that opens and closes"))
    # A hand that acts is brisker than the many that drift.
    durations = np.ma.median(changes[:, 1], axis=(1, 2))
    lags, seconds = changes[durations <= np.ma.median(durations)].mean(axis=0)
    return np.array([lags.filled(0), seconds.filled(seconds.mean())])


def _middle_and_duration(values: FloatArray) -> FloatArray:
    """Those of the smoothstep whose speed has the same mean and variance in time, in frames."""
    speeds = np.maximum(np.diff(values, axis=0) * np.sign(values[-1] - values[0]), 0) + 1e-9
    times = np.arange(len(speeds))
    middle, square = (np.tensordot(times**n, speeds, 1) / speeds.sum(axis=0) for n in (1, 2))
    return np.array([middle, np.sqrt(20 * np.maximum(square - middle**2, 0))])


def _life(tracks: Sequence[FloatArray], relaxed: FloatArray) -> tuple[FloatArray, float]:
    rests = [
        track[first : first + _REST_FRAMES].reshape(_REST_FRAMES, -1)
        for track in tracks
        for start, stop in runs(np.abs(track - relaxed).max(axis=(1, 2)) < _AT_REST)
        for first in range(start, stop - _REST_FRAMES + 1, _REST_FRAMES)
    ]
    # Where a hand was not captured, it is frozen.
    moves = _some([rest for rest in rests if np.ptp(rest, axis=0).max() > 0.02], "a hand at rest")
    moves -= moves.mean(axis=1, keepdims=True)
    _, sizes, ways = np.linalg.svd(np.vstack(list(moves)), full_matrices=False)
    ways *= np.sign(ways.sum(axis=1, keepdims=True))
    sways = (sizes[:, None] * ways)[:_SWAYS] / np.sqrt(len(moves) * _REST_FRAMES)
    alike = [
        np.mean(moves[:, lag:] * moves[:, : _REST_FRAMES - lag]) for lag in range(_REST_FRAMES)
    ]
    return sways.reshape(_SWAYS, -1, 4), float(np.argmax(np.array(alike) < alike[0] / np.e) / FPS)


def _some(found: Sequence[FloatArray], what: str) -> FloatArray:
    if not found:
        raise InputError(f"No captured trial of the train split shows {what}, with its fingers.")
    return np.array(found)
