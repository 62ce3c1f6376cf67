"""AMASS-style npz files: SMPL axis-angle poses in a Z-up world."""

import zlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import ArrayLike

from .. import rotations as rot
from .. import smpl
from ..arrays import FloatArray
from ..errors import InputError
from ..motion import Motion
from .files import replacing

_BODY_JOINTS = 22
_BODY = 3 * _BODY_JOINTS
# SMPL-H's 52 joints are AMASS's own layout. SMPL has 72 columns.
_SMPL_H, _SMPL_X = 156, 165
# The columns of `poses` that files also hold under names of their own.
_BODY_PARTS = {"root_orient": slice(0, 3), "pose_body": slice(3, _BODY)}
_OTHER_PARTS = {
    _SMPL_H: {"pose_hand": slice(_BODY, None)},
    _SMPL_X: {
        "pose_jaw": slice(_BODY, 69),
        "pose_eye": slice(69, 75),
        "pose_hand": slice(75, None),
    },
}
# A model turns about its rest pelvis and then adds `trans`, so the pelvis is at their sum however
# the body is turned. These are the neutral mean bodies'; SMPL and SMPL-H share one.
_REST_PELVIS, _REST_PELVIS_X = (-0.0018, -0.2233, 0.0282), (0.0031, -0.3514, 0.0120)
# SMPL-X's files use the second name.
_RATE_KEYS = ("mocap_framerate", "mocap_frame_rate")
_MODEL_KEYS = ("betas", "num_betas", "gender", "surface_model_type")
_VERSION_1_KEYS = ["poses", "trans", "betas", "gender", "mocap_framerate"]
_UNREADABLE = (OSError, ValueError, TypeError, EOFError, BadZipFile, zlib.error)


@dataclass(frozen=True, eq=False)
class Amass:
    """An AMASS file in its own space.

    Attributes:
        poses: Rotation vectors, shape (frames, 3 * joints). The first 22 joints are the body's.
        pelvis: Its position on each frame, which is not the file's ``trans``.
        model: The arrays that say whose body it is, such as ``betas`` and ``gender``.
    """

    fps: float
    poses: FloatArray
    pelvis: FloatArray
    model: Mapping[str, ArrayLike]

    def motion(self) -> Motion:
        """The body joints on the default character. The body shape is not used."""
        axes, frames = rot.Y_UP_TO_Z_UP, len(self.poses)
        body = rot.from_rotvec(self.poses[:, :_BODY].reshape(frames, -1, 3)) @ axes.T
        body[:, 1:] = axes @ body[:, 1:]
        hands = np.tile(np.eye(3), (frames, len(smpl.HANDS), 1, 1))
        return Motion(smpl.SKELETON, self.fps, self.pelvis, np.concatenate([body, hands], axis=1))

    def performing(self, motion: Motion) -> "Amass":
        """The same file with another motion. Fingers and face stay, or if it is cut, hold."""
        axes = rot.Y_UP_TO_Z_UP
        local = motion.rotations[:, :_BODY_JOINTS] @ axes
        # SMPL's rest pose is Y up; only the root's rotation carries the turn into the Z-up world.
        local[:, 1:] = axes.T @ local[:, 1:]
        count = len(self.poses)
        kept = self.poses if len(motion) == count else self.poses[[count // 2] * len(motion)]
        poses = np.hstack([rot.to_rotvec(local).reshape(len(motion), -1), kept[:, _BODY:]])
        return Amass(self.fps, poses, motion.root.copy(), self.model)


def write_amass(motion: Motion, path: Path, **extra: ArrayLike) -> None:
    """Save the 22 body joints for the neutral SMPL-H body, and any ``extra`` arrays."""
    model: dict[str, ArrayLike] = {"betas": np.zeros(16), "gender": "neutral"}
    at_rest = Amass(motion.fps, np.zeros((len(motion), _SMPL_H)), motion.root, model)
    save_amass(at_rest.performing(motion), path, **extra)


def save_amass(amass: Amass, path: Path, **extra: ArrayLike) -> None:
    """Write it under the names of both of AMASS's layouts, with any ``extra`` arrays."""
    parts = _BODY_PARTS | _OTHER_PARTS.get(amass.poses.shape[1], {})
    arrays: dict[str, Any] = {
        "poses": amass.poses,
        "trans": amass.pelvis - _rest_pelvis(amass.poses, amass.model),
        **amass.model,
        **dict.fromkeys(_RATE_KEYS, amass.fps),
        **{name: amass.poses[:, columns] for name, columns in parts.items()},
    }
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(file, **arrays, **extra)


def is_amass(path: Path) -> bool:
    """Whether an npz file holds a motion, by the names of its arrays."""
    try:
        with ZipFile(path) as file:
            return "trans.npy" in file.namelist()
    except _UNREADABLE:
        return False


def read_amass(path: Path) -> Motion:
    """Load the body joints onto the default character."""
    return load_amass(path).motion()


def load_amass(path: Path) -> Amass:
    try:
        with np.load(path, allow_pickle=False) as file:
            rate = next((key for key in _RATE_KEYS if key in file), _RATE_KEYS[0])
            parts = ["poses"]
            if "poses" not in file and "pose_body" in file:
                parts = [*_BODY_PARTS, *(key for key in _OTHER_PARTS[_SMPL_X] if key in file)]
            if missing := [key for key in (*parts, "trans", rate) if key not in file]:
                raise ValueError(f'it has no "{missing[0]}", only: {", ".join(file)}.')
            poses = np.hstack([file[key].astype(float) for key in parts])
            trans, fps = file["trans"].astype(float), float(file[rate].item())
            names, model = list(file), {}
            for key in _MODEL_KEYS:
                # The motion does not need them, so one that is absent or pickled is passed over.
                with suppress(KeyError, ValueError):
                    model[key] = file[key]
    except _UNREADABLE as error:
        raise InputError(f"Cannot read {path} as an AMASS file: {error}") from error
    if poses.shape[2:] == (3,):
        poses = poses.reshape(len(poses), 3 * poses.shape[1])
    columns = poses.shape[1] if poses.ndim == 2 else 0
    if columns < _BODY or columns % 3 or trans.shape != (len(poses), 3):
        raise InputError(
            f"{path} has poses of shape {poses.shape} and trans of shape {trans.shape}. "
            "Expected (frames, 72, 156 or 165) and (frames, 3)."
        )
    if not (len(poses) and np.isfinite(poses).all() and np.isfinite(trans).all() and fps > 0):
        raise InputError(f"{path} needs at least one frame, finite numbers and a rate above 0.")
    if not 1 <= fps <= 10_000:
        raise InputError(f"{path} has a {rate} of {fps:g}. Give frames a second, such as 120.")
    if _is_version_1(names, poses, model):
        return Amass(fps, poses, trans, model)
    return Amass(fps, poses, trans + _rest_pelvis(poses, model), model)


def _rest_pelvis(poses: FloatArray, model: Mapping[str, ArrayLike]) -> FloatArray:
    is_x = poses.shape[1] == _SMPL_X or "smplx" in str(model.get("surface_model_type"))
    return np.array(_REST_PELVIS_X if is_x else _REST_PELVIS)


def _is_version_1(names: list[str], poses: FloatArray, model: Mapping[str, ArrayLike]) -> bool:
    """Whether it is in our own first layout, whose ``trans`` is the pelvis itself.

    That has no version number, so it is known by all that never varies in it.
    """
    return (
        [name for name in names if not name.startswith("prop_")] == _VERSION_1_KEYS
        and np.array_equal(model.get("betas", ()), np.zeros(16))
        and str(model.get("gender")) == "neutral"
        and poses.shape[1] == _SMPL_H
        and not poses[:, _BODY:].any()
    )
