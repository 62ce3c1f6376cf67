"""The training pack: cleaned clips, their labels and the labels' text features, in one file."""

import json
import zipfile
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, IntArray
from ...rigs.errors import InputError
from ...rigs.files import replacing
from ...rigs.motion import Motion
from ..diffusion.features import FPS

SPLITS = ("train", "val", "test")
# Trials as they were recorded, not cleaned and with no labels, are kept under these names.
RECORDED = {split: f"recorded {split}" for split in SPLITS}
_VERSION = 1
# Motion is stored in whole steps of these sizes: half a millimetre, and about 0.2 degrees.
_POSITION_STEP, _QUATERNION_STEP = 0.0005, 0.0015
# Text features are rounded too, to a hundredth of their spread, so that they compress.
_FEATURE_STEP = 2**-9


@dataclass(frozen=True)
class Clip:
    """An unbroken stretch of motion.

    Attributes:
        caption: The trial's first caption.
        weight: How much more often than others its windows are drawn.
    """

    name: str
    split: str
    caption: str
    weight: float
    motion: Motion


@dataclass(frozen=True)
class Meaning:
    """Texts that all describe the same thing.

    Attributes:
        share: Its part of the training draws, relative to the others.
        texts: Indices into the pack's texts, the plainest first.
        action: The name of the action that they ask for. One of the corpus's captions has none.
        side: 1 if they say left, and -1 if they say right.
        plain: Whether it is what a character should do when it is given no text.
    """

    share: float
    texts: tuple[int, ...]
    action: str = ""
    side: int = 0
    plain: bool = False


@dataclass(frozen=True, eq=False)
class Pack:
    """Everything that training reads. Each clip is used as it is and mirrored.

    Attributes:
        labels: Rows of (clip, mirrored, start, stop, meaning, needs a target). From any frame in
            ``start:stop``, the meaning describes what comes next.
        text_features: Shape (texts, size).
    """

    clips: tuple[Clip, ...]
    labels: IntArray
    meanings: tuple[Meaning, ...]
    texts: tuple[str, ...]
    text_features: FloatArray
    text_encoder: str


def save_pack(pack: Pack, path: Path) -> None:
    """Write an npz file, of about 3 MB for an hour of motion."""
    header = {
        "version": _VERSION,
        "clips": [[c.name, c.split, c.caption, c.weight, len(c.motion)] for c in pack.clips],
        "meanings": [astuple(meaning) for meaning in pack.meanings],
        "texts": pack.texts,
        "text_encoder": pack.text_encoder,
    }
    steps = np.concatenate([_quantised(clip.motion) for clip in pack.clips])
    # Smooth channels have small second differences, which compress best a byte plane at a time.
    changes = np.diff(steps, 2, axis=0, prepend=np.zeros((2, steps.shape[1]), np.int32))
    zigzag = ((changes << 1) ^ (changes >> 31)).astype("<u4")
    arrays = {
        "header": np.frombuffer(json.dumps(header).encode(), np.uint8),
        "motion": np.ascontiguousarray(zigzag[..., None].view(np.uint8).T),
        "labels": pack.labels,
        "text_features": (np.rint(pack.text_features / _FEATURE_STEP) * _FEATURE_STEP).astype("f2"),
    }
    with replacing(path) as partial, zipfile.ZipFile(partial, "w", zipfile.ZIP_BZIP2) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as file:
                np.save(file, array)


def load_pack(path: Path, splits: tuple[str, ...] = SPLITS) -> Pack:
    """Read the clips of the given splits, with their labels."""
    try:
        with np.load(path, allow_pickle=False) as file:
            header = json.loads(file["header"].tobytes())
            if header["version"] > _VERSION:
                raise ValueError("it was made by a newer Body Double.")
            zigzag = np.ascontiguousarray(file["motion"].T).view("<u4")[..., 0]
            labels, text_features = file["labels"], file["text_features"].astype(float)
    except (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"Cannot read {path} as a training pack (make one with `bodydouble corpus`): {error}"
        ) from error
    changes = (zigzag >> 1).astype(np.int32) ^ -(zigzag & 1).astype(np.int32)
    steps = changes.cumsum(axis=0, dtype=np.int32).cumsum(axis=0, dtype=np.int32)
    pieces = np.split(steps, np.cumsum([row[-1] for row in header["clips"]])[:-1])
    kept = [index for index, row in enumerate(header["clips"]) if row[1] in splits]
    clips = []
    for index in kept:
        name, split, caption, weight, _ = header["clips"][index]
        clips.append(Clip(name, split, caption, weight, _restored(pieces[index])))
    labels = labels[np.isin(labels[:, 0], kept)]
    labels[:, 0] = np.searchsorted(kept, labels[:, 0])
    meanings = tuple(
        Meaning(share, tuple(texts), *rest) for share, texts, *rest in header["meanings"]
    )
    texts = tuple(header["texts"])
    return Pack(tuple(clips), labels, meanings, texts, text_features, header["text_encoder"])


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
