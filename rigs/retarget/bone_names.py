"""What a bone's name says about it."""

import re
import unicodedata
from functools import lru_cache

from ..skeleton import Skeleton

# Such a bone is named after the hand or foot that it steers, and is no part of the limb.
HELPERS = {"ik", "pole", "target", "ctrl", "control", "socket"}
FOOT, HAND = {"foot", "ankle"}, {"hand", "wrist"}
FINGERS = {"thumb", "index", "middle", "ring", "pinky", "little", "finger", "fingers", "mitten"}
# Such a bone only marks where its parent ends.
LEAVES = {"end", "leaf", "nub", "tip"}
# The two long bones of a limb, and what comes between the trunk and those.
UPPER = {"thigh", "up", "upper", "upperleg", "upperarm"}
LOWER = {"knee", "shin", "calf", "elbow", "fore", "forearm", "lower", "lowerleg", "lowerarm"}
GIRDLE = {"collar", "clavicle", "scapula", "pelvis", "buttock"}
_SEGMENTS = {"twist", "roll"}
# Letters outside A to Z count as lower case. As breaks, they would leave the R of "Rémi" a side.
_WORD = re.compile(r"[A-Z]?[^\W\d_A-Z]+|[A-Z]+(?![^\W\d_A-Z])")


@lru_cache(maxsize=4096)
def words(name: str) -> frozenset[str]:
    """The lower-case words of a name, without its namespace and its numbers."""
    bare = unicodedata.normalize("NFKD", re.split("[:|]", name)[-1])
    plain = "".join(letter for letter in bare if not unicodedata.combining(letter))
    found = frozenset(word.lower() for word in _WORD.findall(plain))
    # Beside a side that is spelled out, a lone letter is part of a prefix.
    return found - {"l", "r"} if found & {"left", "right"} else found


def is_segment(skeleton: Skeleton, joint: int) -> bool:
    """Whether the joint only spreads a limb's twist, and does not bend."""
    own, above = words(skeleton.names[joint]), words(skeleton.names[skeleton.parents[joint]])
    return bool(own & _SEGMENTS) or (own == above and bool(own & (UPPER | LOWER)))
