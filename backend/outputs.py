"""Saving motion in the format that a file name asks for."""

from pathlib import Path

from ..rigs.amass import write_amass
from ..rigs.bvh import bvh_from_motion, format_bvh
from ..rigs.errors import InputError
from ..rigs.files import replacing
from ..rigs.motion import Motion

_SUFFIXES = (".bvh", ".npz", ".png")


def check_output(path: Path) -> None:
    """Refuse a name that `save_motion` would refuse, before any work is done for it."""
    if path.suffix.lower() not in _SUFFIXES or path.is_dir():
        raise InputError(f"Cannot write motion to {path}. Name a file: {', '.join(_SUFFIXES)}.")


def save_motion(motion: Motion, path: Path, caption: str = "") -> None:
    """Write BVH, an AMASS npz, or a contact sheet that is headed by ``caption``."""
    check_output(path)
    match path.suffix.lower():
        case ".bvh":
            with replacing(path) as partial:
                partial.write_text(format_bvh(bvh_from_motion(motion)), "utf-8")
        case ".npz":
            write_amass(motion, path)
        case ".png":
            from .evaluation.contact_sheet import save_contact_sheet

            save_contact_sheet([(caption, motion)], path)
