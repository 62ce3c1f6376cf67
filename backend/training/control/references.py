"""The clips that the tracking policy trains on."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ....rigs import smpl
from ....rigs.arrays import FloatArray, IntArray
from ....rigs.errors import InputError
from ....rigs.formats.files import replacing
from ....rigs.motion import Motion
from ...diffusion.features import FPS
from ...physics.policy.observation import NAMES, SERVOS, columns, straightened
from ...physics.policy.outlook import OUTLOOK, lasting_shortfall
from ...physics.policy.reference import FORESIGHT, PolicyReference, ReferenceBuilder
from ...physics.simulate import prepared
from ...script.cues import is_on_floor
from ...script.repertoire import Performance
from ..corpus.pack import Clip, Pack
from ..corpus.performances import played
from .cores import on_every_core

_SHORTEST, _PIECE_FRAMES, _LOOPED_FRAMES = 30, 180, 120
_SEATED = re.compile(r"\b(sit|sits|sitting|stool|stepstool|chair)\b", re.IGNORECASE)
# Performances take up at most this share of the references.
_PERFORMED = 0.3
# As in a take, half of each of DiP's plans is performed.
TURN_FRAMES = 16
# The file ends in slots for DiP's takes, each with room for its last plan's look-ahead.
SLOTS, SLOT_FRAMES = 64, 192 + 64
# A row of the file is a `PolicyReference`'s, and how many rows of its piece come after it.
_ROW = np.dtype(
    [
        ("senses", "<f4", len(NAMES)),
        ("spots", "<f4", 3),
        ("targets", "<f4", len(SERVOS)),
        ("foresight", "<f4", FORESIGHT),
        ("outlook", "<f4", OUTLOOK),
        ("left", "<i2"),
        ("flipped", "?"),
    ],
    align=True,
)


@dataclass(frozen=True, eq=False)
class References:
    """Mapped from a file, so processes share them. What one of them writes is its own.

    Attributes:
        reference: Its targets are for the `SERVOS` only.
        left: How many rows of its piece come after each row of the reference.
        size: How many rows come before the slots.
    """

    reference: PolicyReference
    left: IntArray
    size: int

    @property
    def hardness(self) -> FloatArray:
        """A guess at how often each of those leads to a fall, from its shortfall and its speed."""
        own = self.reference
        shortfall = lasting_shortfall(own.outlook, own.spots, own.flipped)[: self.size]
        speed = np.linalg.norm(own.senses[: self.size, columns("speed_centre")], axis=1)
        return np.minimum(3 * np.linalg.norm(shortfall, axis=1) + 0.05 * speed, 0.5)


def on_flat_ground(clip: Clip) -> bool:
    """A pack leaves out trials on uneven ground, except those that sit on something."""
    return not _SEATED.search(clip.caption)


def on_the_feet(performance: Performance) -> bool:
    return performance.start == performance.end == "standing" and not is_on_floor(performance)


@cache
def default_builder() -> ReferenceBuilder:
    return ReferenceBuilder(smpl.SKELETON)


def prepare(pack: Pack, seconds: float, seed: int, output: Path, cores: int = 0) -> Iterator[str]:
    """Cut pieces at random, and save them. Yields a line after each piece."""
    flat = [c.motion for c in pack.clips if on_flat_ground(c) and len(c.motion) > _SHORTEST]
    if not flat:
        raise InputError("The pack has no training clip of over a second on flat ground.")
    performed = [
        played(each, motion, max(each.frames, _LOOPED_FRAMES * each.loops))
        for each, motion in zip(pack.repertoire.performances, pack.motions, strict=True)
        if on_the_feet(each) and (each.loops or each.frames > _SHORTEST // 2)
    ]
    rng = np.random.default_rng(seed)
    with replacing(output) as partial, partial.open("wb") as file:
        chosen = pieces(performed, _PERFORMED * seconds * FPS, _PIECE_FRAMES, rng)
        chosen += pieces(flat, seconds * FPS - sum(map(len, chosen)), _PIECE_FRAMES, rng)
        for done, rows in enumerate(on_every_core(_led, chosen, cores), start=1):
            file.write(rows.tobytes())
            yield f"prepared {done} of {len(chosen)} pieces"
        file.write(bytes(SLOTS * SLOT_FRAMES * _ROW.itemsize))


def pieces(
    motions: list[Motion], frames: float, longest: int, rng: np.random.Generator
) -> list[Motion]:
    """Pieces that do not overlap, of about so many frames in all, or else all that there are."""
    spans = []
    for motion in motions:
        count = -(-len(motion) // longest)
        ends = np.linspace(0, len(motion), count + 1).astype(int)
        # A long trial repeats itself, so every trial gives a piece before any gives another.
        for turn, index in enumerate(rng.permutation(count)):
            spans.append((turn + rng.random(), motion, ends[index], ends[index + 1]))
    found = []
    for _, motion, start, stop in sorted(spans, key=lambda span: span[0]):
        if frames > 0:
            found.append(motion[start:stop])
            frames -= stop - start
    return found


def load_references(path: Path) -> References:
    count, over = divmod(path.stat().st_size, _ROW.itemsize)
    if over or count <= SLOTS * SLOT_FRAMES:
        raise InputError(f"{path} is damaged. Delete it, and it will be prepared again.")
    rows = np.asarray(np.memmap(path, _ROW, "c"))
    reference = PolicyReference(**{each.name: rows[each.name] for each in fields(PolicyReference)})
    return References(reference, rows["left"].astype(int), count - SLOTS * SLOT_FRAMES)


def reference_of(plan: Motion) -> PolicyReference:
    """The plan as the `Crowd`'s bodies follow it."""
    reference = default_builder().build(straightened(plan))
    return replace(reference, targets=reference.targets[:, default_builder().sensor.actuators])


def _led(piece: Motion) -> NDArray[Any]:
    reference = reference_of(prepared(piece))[1:]
    rows = np.zeros(len(reference), _ROW)
    for name, values in (vars(reference) | {"left": np.arange(len(reference))[::-1]}).items():
        rows[name] = values
    return rows
