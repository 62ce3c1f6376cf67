"""Saving motion in the format that a file name asks for, and figures as JSON."""

import json
from collections.abc import Mapping
from pathlib import Path

from numpy.typing import ArrayLike

from ..bridge.take import PropMotion
from ..rigs.amass import write_amass
from ..rigs.bvh import bvh_from_motion, write_bvh
from ..rigs.errors import InputError
from ..rigs.files import replacing
from ..rigs.motion import Motion

_SUFFIXES = (".bvh", ".npz", ".png")


def check_output(path: Path) -> None:
    """Refuse a name that `save_motion` would refuse, before any work is done for it."""
    if path.suffix.lower() not in _SUFFIXES or path.is_dir():
        raise InputError(f"Cannot write motion to {path}. Name a file: {', '.join(_SUFFIXES)}.")


def save_motion(
    motion: Motion, path: Path, caption: str = "", props: Mapping[str, PropMotion] | None = None
) -> None:
    """Write BVH, an AMASS npz that holds the ``props`` too, or a sheet headed by ``caption``."""
    check_output(path)
    match path.suffix.lower():
        case ".bvh":
            write_bvh(bvh_from_motion(motion), path)
        case ".npz":
            extra: dict[str, ArrayLike] = {}
            if props:
                extra["prop_names"] = list(props)
                extra["prop_positions"] = [prop.positions for prop in props.values()]
                extra["prop_rotations"] = [prop.rotations for prop in props.values()]
            write_amass(motion, path, **extra)
        case ".png":
            from .evaluation.contact_sheet import save_contact_sheet

            save_contact_sheet([(caption, motion)], path)


def save_json(data: object, path: Path) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(data, indent=2) + "\n", "utf-8")
