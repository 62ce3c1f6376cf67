"""What a bone's name says about it."""

import re

from .skeleton import Skeleton

# Such a bone is named after the hand or foot that it steers, and is no part of the limb.
HELPERS = {"ik", "pole", "target", "ctrl", "socket"}
_SEGMENTS = {"twist", "roll"}
_SPLIT = {"thigh", "shin", "calf", "upper", "forearm"}


def words(name: str) -> set[str]:
    """The lower-case words of a name, without its namespace and its numbers."""
    bare = name.rpartition(":")[2]
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", bare)}


def is_segment(skeleton: Skeleton, joint: int) -> bool:
    """Whether the joint only spreads a limb's twist, and does not bend."""
    own, above = words(skeleton.names[joint]), words(skeleton.names[skeleton.parents[joint]])
    return bool(own & _SEGMENTS) or (own == above and bool(own & _SPLIT))
