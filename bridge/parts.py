"""The parts of the body that a beat, a look or a lock can name."""

from collections.abc import Iterable

from ..rigs import smpl

PARTS = ("head", "left_arm", "right_arm", "upper_body", "legs", "whole_body")

# The pelvis goes with the legs, and with it the way that the body travels.
REGIONS = {
    "legs": (smpl.PELVIS, *smpl.HIPS, *smpl.KNEES, *smpl.ANKLES, *smpl.TOES),
    "spine": (smpl.SPINE1, smpl.SPINE2, smpl.SPINE3),
    "head": (smpl.NECK, smpl.HEAD),
    **{
        f"{side}_arm": tuple(
            pair[index]
            for pair in (smpl.COLLARS, smpl.SHOULDERS, smpl.ELBOWS, smpl.WRISTS, smpl.HANDS)
        )
        for index, side in enumerate(("left", "right"))
    },
}
_WIDE = {"whole_body": set(REGIONS), "upper_body": set(REGIONS) - {"legs"}}


def regions(parts: Iterable[str]) -> frozenset[str]:
    """Those of `REGIONS` that the parts cover. Naming no part names the whole body."""
    return frozenset(name for part in parts for name in _WIDE.get(part, {part})) or frozenset(
        REGIONS
    )


def mirrored(names: Iterable[str]) -> frozenset[str]:
    swapped = {"left_arm": "right_arm", "right_arm": "left_arm"}
    return frozenset(swapped.get(name, name) for name in names)


def joints_of(parts: Iterable[str]) -> list[int]:
    return sorted(joint for name in regions(parts) for joint in REGIONS[name])


def is_layer(parts: Iterable[str]) -> bool:
    """Whether a beat on these parts rides on whatever the legs do, and does not lead the body."""
    return "legs" not in regions(parts)


def clash(one: Iterable[str], other: Iterable[str]) -> frozenset[str]:
    """The regions that two beats on one frame would both claim. The whole body's gives way."""
    narrow, wide = sorted((regions(one), regions(other)), key=len)
    return narrow & ({"legs"} if len(wide) == len(REGIONS) else wide)
