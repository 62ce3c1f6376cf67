"""AMASS-style npz files: SMPL axis-angle poses in a Z-up world."""

import zlib
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.typing import ArrayLike

from . import rotations as rot
from . import smpl
from .errors import InputError
from .files import replacing
from .motion import Motion

_BODY_JOINTS = 22
# SMPL-H's 52 joints, as in AMASS itself. SMPL has 72 columns and SMPL-X 165.
_COLUMNS = 156
# SMPL-X's files use the second name.
_RATE_KEYS = ("mocap_framerate", "mocap_frame_rate")
_UNREADABLE = (OSError, ValueError, TypeError, EOFError, BadZipFile, zlib.error)


def write_amass(motion: Motion, path: Path, **extra: ArrayLike) -> None:
    """Save the 22 body joints, and any ``extra`` arrays. ``trans`` is the pelvis's position."""
    axes = rot.Y_UP_TO_Z_UP
    local = motion.rotations[:, :_BODY_JOINTS] @ axes
    # SMPL's rest pose is Y up; only the root's rotation carries the turn into the Z-up world.
    local[:, 1:] = axes.T @ local[:, 1:]
    poses = np.zeros((len(motion), _COLUMNS))
    poses[:, : 3 * _BODY_JOINTS] = rot.to_rotvec(local).reshape(len(motion), -1)
    with replacing(path) as partial, partial.open("wb") as file:
        np.savez(
            file,
            poses=poses,
            trans=motion.root,
            betas=np.zeros(16),
            gender="neutral",
            mocap_framerate=motion.fps,
            **extra,
        )


def is_amass(path: Path) -> bool:
    """Whether an npz file holds a motion, by the names of its arrays."""
    try:
        with ZipFile(path) as file:
            return "trans.npy" in file.namelist()
    except _UNREADABLE:
        return False


def read_amass(path: Path) -> Motion:
    """Load the body joints onto the default character. The body shape is not used."""
    try:
        with np.load(path, allow_pickle=False) as file:
            rate = next((key for key in _RATE_KEYS if key in file), _RATE_KEYS[0])
            parts = ["poses"]
            if "poses" not in file and "pose_body" in file:
                parts = ["root_orient", "pose_body"]
            if missing := [key for key in (*parts, "trans", rate) if key not in file]:
                raise ValueError(f'it has no "{missing[0]}", only: {", ".join(file)}.')
            poses = np.hstack([file[key].astype(float) for key in parts])
            root, fps = file["trans"].astype(float), float(file[rate].item())
    except _UNREADABLE as error:
        raise InputError(f"Cannot read {path} as an AMASS file: {error}") from error
    if poses.shape[2:] == (3,):
        poses = poses.reshape(len(poses), 3 * poses.shape[1])
    if poses.ndim != 2 or poses.shape[1] < 3 * _BODY_JOINTS or root.shape != (len(poses), 3):
        raise InputError(
            f"{path} has poses of shape {poses.shape} and trans of shape {root.shape}. "
            "Expected (frames, 72, 156 or 165) and (frames, 3)."
        )
    if not (len(poses) and np.isfinite(poses).all() and np.isfinite(root).all() and fps > 0):
        raise InputError(f"{path} needs at least one frame, finite numbers and a rate above 0.")
    if not 1 <= fps <= 10_000:
        raise InputError(f"{path} has a {rate} of {fps:g}. Give frames a second, such as 120.")
    axes = rot.Y_UP_TO_Z_UP
    body = rot.from_rotvec(poses[:, : 3 * _BODY_JOINTS].reshape(len(poses), -1, 3)) @ axes.T
    body[:, 1:] = axes @ body[:, 1:]
    hands = np.tile(np.eye(3), (len(poses), len(smpl.HANDS), 1, 1))
    return Motion(smpl.SKELETON, fps, root, np.concatenate([body, hands], axis=1))
