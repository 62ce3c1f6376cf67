"""Saving motion in the format that a file name asks for, and figures as JSON."""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import chain, count
from pathlib import Path
from typing import Any

import numpy as np

from ..bridge.actor import described
from ..bridge.shot import Shot
from ..bridge.take import PropMotion, Take
from ..rigs.errors import InputError
from ..rigs.formats.amass import write_amass
from ..rigs.formats.bvh import bvh_from_motion, write_bvh
from ..rigs.formats.files import replacing
from ..rigs.motion import Motion

_SUFFIXES = (".bvh", ".npz", ".png")
# Characters of a name that go into a file's. Each may take 4 of its 255 bytes.
_NAME_LENGTH = 32


def check_output(path: Path) -> None:
    """Refuse a name that `save_motion` would refuse, before any work is done for it."""
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"Cannot write motion to {path}. Name a file: {', '.join(_SUFFIXES)}.")


def motion_paths(path: Path, names: Sequence[str]) -> dict[str, Path]:
    """Where `save_take` puts each of `Shot.names`: ``Ann`` goes to ``take.Ann.bvh``.

    A contact sheet holds them all.
    """
    check_output(path)
    paths, used = dict.fromkeys(names, path), set()
    for name in filter(None, names if path.suffix.lower() != ".png" else ()):
        plain = re.sub(r"[^\w-]", "_", unicodedata.normalize("NFKC", name))[:_NAME_LENGTH]
        numbered = chain([plain], (f"{plain}.{number}" for number in count(2)))
        # Windows and macOS take names that differ only in case for one file.
        label = next(each for each in numbered if each.casefold() not in used)
        used.add(label.casefold())
        paths[name] = path.with_name(f"{path.stem}.{label}{path.suffix}")
    return paths


def props_path(path: Path) -> Path:
    """Where the props of ``take.bvh`` go, since BVH holds one skeleton and nothing else."""
    return path.with_suffix(".props.npz")


def take_files(shot: Shot, path: Path) -> dict[str, Path]:
    """Every file that `save_take` may write, by what it holds."""
    paths = motion_paths(path, shot.names)
    others = {f"the motion of {described(n)}": each for n, each in paths.items() if each != path}
    beside = shot.props and path.suffix.lower() == ".bvh"
    return {"the motion": path, **others, **({"the props": props_path(path)} if beside else {})}


def save_take(shot: Shot, take: Take, path: Path) -> None:
    """Write every character of the shot's take, to the files that `motion_paths` names."""
    paths, takes = motion_paths(path, shot.names), take.by_name
    if path.suffix.lower() != ".png":
        # The named file is last, so that a failure leaves it as it was.
        for name, each in reversed(takes.items()):
            save_motion(each.motion, paths[name], props=each.props)
        return
    from .report.contact_sheet import save_contact_sheet

    rows = []
    for name, solo in zip(shot.names, shot.solos(), strict=True):
        prompts = ", then ".join(beat.text for beat in solo.beats)
        rows.append((": ".join(filter(None, (name, prompts))), takes[name].motion))
    save_contact_sheet(rows, path, props=shot.props)


def save_report(take: Take, path: Path) -> None:
    """Write the report as JSON, with those of any other characters under ``others``.

    Its ``fell`` is true if any of them fell.
    """
    others = {name: other.report.to_dict() for name, other in take.others.items()}
    whole = {"fell": take.fell, "physical": take.report.physical and not take.fell}
    save_json(take.report.to_dict() | whole | ({"others": others} if others else {}), path)


def save_motion(
    motion: Motion, path: Path, caption: str = "", props: Mapping[str, PropMotion] | None = None
) -> None:
    """Write BVH or an AMASS npz, each with the ``props``, or a sheet headed by ``caption``."""
    check_output(path)
    match path.suffix.lower():
        case ".bvh":
            if props:
                with replacing(props_path(path)) as partial, partial.open("wb") as file:
                    np.savez(file, mocap_frame_rate=motion.fps, **_prop_arrays(props))
            write_bvh(bvh_from_motion(motion), path)
        case ".npz":
            write_amass(motion, path, **(_prop_arrays(props) if props else {}))
        case ".png":
            from .report.contact_sheet import save_contact_sheet

            save_contact_sheet([(caption, motion)], path)


def save_json(data: object, path: Path) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(data, indent=2) + "\n", "utf-8")


def _prop_arrays(props: Mapping[str, PropMotion]) -> dict[str, Any]:
    return {
        "prop_names": list(props),
        "prop_positions": [prop.positions for prop in props.values()],
        "prop_rotations": [prop.rotations for prop in props.values()],
    }
