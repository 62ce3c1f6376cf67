"""The training pack: cleaned clips, performances and their wordings' features, in one file."""

import json
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import FloatArray
from ....rigs.errors import InputError
from ....rigs.formats.files import replacing
from ....rigs.motion import Motion
from ...diffusion.features import FPS
from ...script.repertoire import Action, Repertoire
from .performances import LONGEST, captioned

SPLITS = ("train", "val", "test")
# Trials as they were recorded, and not cleaned, are kept under these names.
RECORDED = {split: f"recorded {split}" for split in SPLITS}
# The flag of a trial that the first folder of mocap lacks.
ADDED = "added"
_VERSION = 2
# Motion is stored in whole steps of these sizes: half a millimetre, and about 0.2 degrees.
_POSITION_STEP, _QUATERNION_STEP = 0.0005, 0.0015
# Text features are rounded too, to a hundredth of their spread, so that they compress.
_FEATURE_STEP = 2**-9
# A version 1 label marks the frames from which its action comes within about this many.
_V1_LOOK_AHEAD = 32


@dataclass(frozen=True, eq=False)
class Clip:
    """An unbroken stretch of motion.

    Attributes:
        caption: The trial's first caption.
        weight: How much more often than others its windows are drawn.
        flags: A recorded trial's, such as ``not-flat-ground``.
    """

    name: str
    split: str
    caption: str
    weight: float
    motion: Motion
    flags: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Pack:
    """Everything that training reads.

    Attributes:
        motions: One for each of the repertoire's performances, as `Cut` holds it.
        text_features: For each of the repertoire's phrases, shape (phrases, size).
        complete: It has all of the shipped repertoire, so a base's performances are not kept.
    """

    clips: tuple[Clip, ...]
    repertoire: Repertoire = field(default_factory=Repertoire)
    motions: tuple[Motion, ...] = ()
    text_features: FloatArray = field(default_factory=lambda: np.zeros((0, 0)))
    text_encoder: str = ""
    complete: bool = False


def save_pack(pack: Pack, path: Path) -> None:
    """Write an npz file, of about 3 MB for an hour of motion."""
    header = {
        "version": _VERSION,
        "clips": [
            [c.name, c.split, c.caption, c.weight, len(c.motion), c.flags] for c in pack.clips
        ],
        "repertoire": pack.repertoire.to_json(),
        "text_encoder": pack.text_encoder,
        "complete": pack.complete,
    }
    motions = [*(clip.motion for clip in pack.clips), *pack.motions]
    arrays = {
        "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
        "motion": _planes(np.concatenate([_quantised(motion) for motion in motions])),
        "text_features": (np.rint(pack.text_features / _FEATURE_STEP) * _FEATURE_STEP).astype("f2"),
    }
    with replacing(path) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_BZIP2) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array)


def load_pack(path: Path, splits: tuple[str, ...] = SPLITS) -> Pack:
    """Read the clips of the given splits. The performances come with ``train``."""
    try:
        with np.load(path, allow_pickle=False) as file:
            header = json.loads(file["header"].tobytes())
            if header["version"] > _VERSION:
                raise ValueError("it was made by a newer Body Double.")
            arrays = {name: file[name] for name in file.files}
        steps, features = _steps(arrays["motion"]), arrays["text_features"].astype(float)
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"Cannot read {path} as a training pack (make one with `bodydouble corpus`): {error}"
        ) from error
    clips, used = {}, 0
    for index, (name, split, caption, weight, length, *more) in enumerate(header["clips"]):
        if split in splits:
            motion, flags = _restored(steps[used : used + length]), more[0] if more else ()
            clips[index] = Clip(name, split, caption, weight, motion, tuple(flags))
        used += length
    if header["version"] == 1:
        return _from_version_1(header, clips, arrays["labels"].tolist(), features)
    if "train" not in splits:
        return Pack(tuple(clips.values()), text_encoder=header["text_encoder"])
    repertoire = Repertoire.from_json(header["repertoire"])
    ends = np.cumsum([each.frames + each.loops for each in repertoire.performances], dtype=int)
    motions = tuple(map(_restored, np.split(steps[used:], ends)[:-1]))
    about = header["text_encoder"], header["complete"]
    return Pack(tuple(clips.values()), repertoire, motions, features, *about)


def _from_version_1(
    header: dict[str, Any], clips: dict[int, Clip], labels: list[list[int]], features: FloatArray
) -> Pack:
    """Each label becomes a performance, and the texts of its meaning the action's wordings."""
    texts, cuts, wordings = header["texts"], [], {}
    for index, mirrored, start, stop, meaning, needs_target in labels:
        clip, (_, own, *_) = clips.get(index), header["meanings"][meaning]
        if clip and clip.split == "train" and not (mirrored or needs_target):
            motion = clip.motion[start : min(stop + _V1_LOOK_AHEAD, start + LONGEST)]
            if len(motion) > 2:
                source = f"{clip.name}:{start}-{start + len(motion) - 1}"
                cuts.append(captioned(source, texts[own[0]], motion))
                wordings[texts[own[0]]] = own
    actions = [Action(k, "", tuple(texts[i] for i in own[1:])) for k, own in wordings.items()]
    repertoire = Repertoire(tuple(actions), tuple(each.performance for each in cuts))
    kept = features[[index for own in wordings.values() for index in own]]
    motions = tuple(each.motion for each in cuts)
    return Pack(tuple(clips.values()), repertoire, motions, kept, header["text_encoder"])


def _planes(steps: NDArray[np.int32]) -> NDArray[np.uint8]:
    """Smooth channels have small second differences, which compress best a byte plane at a time."""
    changes = np.diff(steps, 2, axis=0, prepend=np.zeros((2, steps.shape[1]), np.int32))
    zigzag = np.ascontiguousarray((changes << 1) ^ (changes >> 31), "<u4")
    return np.ascontiguousarray(zigzag[..., None].view(np.uint8).T)


def _steps(planes: NDArray[np.uint8]) -> NDArray[np.int32]:
    zigzag = np.ascontiguousarray(planes.T).view("<u4")[..., 0]
    changes = (zigzag >> 1).astype(np.int32) ^ -(zigzag & 1).astype(np.int32)
    return changes.cumsum(axis=0, dtype=np.int32).cumsum(axis=0, dtype=np.int32)


def _quantised(motion: Motion) -> NDArray[np.int32]:
    quaternions = rot.to_quaternion(motion.rotations)
    # The root turns freely, so it keeps all four numbers; the others' w follows from the rest.
    turns = [rot.continuous(quaternions[:, 0]), quaternions[:, 1:, 1:].reshape(len(motion), -1)]
    columns = [motion.root / _POSITION_STEP, np.hstack(turns) / _QUATERNION_STEP]
    return np.hstack(columns).round().astype(np.int32)


def _restored(steps: NDArray[np.int32]) -> Motion:
    turns = steps[:, 3:] * _QUATERNION_STEP
    xyz = turns[:, 4:].reshape(len(steps), -1, 3)
    w = np.sqrt(np.maximum(1 - np.sum(xyz**2, axis=-1, keepdims=True), 0))
    quaternions = np.concatenate([turns[:, None, :4], np.concatenate([w, xyz], axis=-1)], axis=1)
    root = steps[:, :3] * _POSITION_STEP
    return Motion(smpl.SKELETON, FPS, root, rot.from_quaternion(quaternions))
