"""Which parts of a body are inside each other, the floor or a prop."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ...bridge.shot import Prop
from ...bridge.take import PropMotion
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import shown
from ...rigs.motion import Motion
from .geoms import FAR_PARTS, geoms_of
from .posing import each_pose, still_model

_PARTS = {
    "hip": "thigh",
    "knee": "shin",
    "ankle": "foot",
    "collar": "shoulder",
    "shoulder": "upper arm",
    "elbow": "forearm",
    "wrist": "hand",
    "spine1": "belly",
    "spine2": "chest",
    "spine3": "chest",
}
# A surface whose normal has less height than this is a wall.
_STEEP = 0.5


@dataclass(frozen=True)
class Overlap:
    """Two things, as a sentence names them.

    Attributes:
        prop: The name of ``other``, if it is a prop.
        is_own: Whether ``other`` is of the same body.
        is_sideways: Whether they would part over the ground, and not up or down.
    """

    part: str
    other: str
    prop: str | None
    is_own: bool
    is_sideways: bool


def part_name(joint: str) -> str:
    """What an animator calls the part that a joint moves, such as "left thigh"."""
    *side, name = joint.split("_")
    return " ".join([*side, _PARTS.get(name, name)])


def overlaps(
    motion: Motion, props: Sequence[Prop] = (), moved: Mapping[str, PropMotion] | None = None
) -> dict[Overlap, FloatArray]:
    """The depth in metres on each frame of all that overlaps on any."""
    model = still_model(motion, props)
    names = [model.geom(geom).name.partition(".")[0] for geom in range(model.ngeom)]
    far = [geom for geom, name in enumerate(names) if name.endswith(FAR_PARTS)]
    model.geom_contype[far] = model.body_contype[model.geom_bodyid[far]] = 1
    outside = {f"prop{index}": prop.name for index, prop in enumerate(props)}
    depths: dict[tuple[int, int, bool], FloatArray] = defaultdict(lambda: np.zeros(len(motion)))
    for frame, data in enumerate(each_pose(model, motion, props, moved)):
        pairs, steep = np.sort(data.contact.geom).tolist(), abs(data.contact.frame[:, 2]) < _STEEP
        for (other, own), sideways, apart in zip(pairs, steep, data.contact.dist, strict=True):
            each = depths[own, other, bool(sideways) and names[other] in outside]
            each[frame] = max(each[frame], -apart)
    found: dict[Overlap, FloatArray] = {}
    geoms = geoms_of(motion.skeleton)
    for (own, other, sideways), each in depths.items():
        prop, is_own = outside.get(names[other]), names[other] in smpl.NAMES
        what = shown(prop) if prop else f"the {part_name(names[other])}"
        overlap = Overlap(f"the {part_name(names[own])}", what, prop, is_own, sideways)
        give = geoms.give(names[own], names[other]) if is_own else 0
        found[overlap] = np.maximum(found.get(overlap, 0), each - give)
    return found
