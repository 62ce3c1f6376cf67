"""What an Action remembers of its generated keys.

Blender leaves a key's type alone when the animator keys over it or drags it. So the type cannot
tell whose a key is now, and a comparison with what was written has to.
"""

import base64
import hashlib
import json
from dataclasses import astuple, dataclass, field
from typing import Any

import numpy as np
from bpy.types import Action, FCurve
from numpy.typing import NDArray

from ..blender import keyframes
from ..blender.curves import channel_of


@dataclass(frozen=True, eq=False)
class End:
    """One end of a gap.

    Attributes:
        pose: Numbers that change when the pose that the gap had to meet does.
    """

    time: float
    is_whole: bool
    pose: NDArray[Any]

    def matches(self, other: "End") -> bool:
        return (
            abs(self.time - other.time) < keyframes.SAME_FRAME
            and (self.is_whole, self.pose.shape) == (other.is_whole, other.pose.shape)
            and np.allclose(self.pose, other.pose, rtol=1e-6, atol=1e-4)
        )


@dataclass(frozen=True, eq=False)
class FilledGap:
    """What the frames between two neighbouring keys were generated from.

    Attributes:
        digest: Of the settings, and of the beats, targets and paths that bear on it.
    """

    start: End
    end: End
    digest: str

    def matches(self, other: "FilledGap") -> bool:
        same = self.digest == other.digest
        return same and self.start.matches(other.start) and self.end.matches(other.end)


@dataclass(frozen=True)
class Passage:
    """The frames of one whole take, inclusive. An Action can hold several, one after another.

    Attributes:
        ending: The `pose_digest` of its last frame, whose keys are ordinary ones if that pose
            holds. It is empty where that was not recorded.
    """

    first: int
    last: int
    ending: str


@dataclass
class Ledger:
    """The dictionaries go by `name_of` a curve.

    Attributes:
        generated: The frames and values of the generated keys, as they were written.
        unkeyed: For a curve that was made for generated keys, the value from before it was.
        borrowed: The animator's keys that had to be changed. A row has a key's frame and its
            value now, and then its own value, interpolation and two handle types.
        passages: Where the generated keys are not in-betweens, but a whole take's.
        fingers: The bones that pose the fingers, if a take has keyed those.
    """

    generated: dict[str, NDArray[Any]] = field(default_factory=dict)
    unkeyed: dict[str, float] = field(default_factory=dict)
    borrowed: dict[str, list[list[float]]] = field(default_factory=dict)
    gaps: list[FilledGap] = field(default_factory=list)
    passages: list[Passage] = field(default_factory=list)
    fingers: list[str] = field(default_factory=list)

    def is_finger(self, curve: FCurve) -> bool:
        return (channel_of(curve) or ("",))[0] in self.fingers

    def overlapping(self, first: float, last: float) -> list[Passage]:
        return [each for each in self.passages if each.first <= last and each.last >= first]


def name_of(curve: FCurve) -> str:
    return f"{curve.data_path}[{curve.array_index}]"


def pose_digest(curves: list[FCurve], frame: int) -> str:
    """It changes when a key on this frame does."""
    points = np.vstack([np.empty((0, 2)), *map(keyframes.points, curves)])
    return hashlib.sha256(
        points[keyframes.coincide(points[:, 0], [frame]), 1].tobytes()
    ).hexdigest()


def load_ledger(action: Action | None) -> Ledger:
    if action is None or not action.bodydouble.ledger:
        return Ledger()
    data = json.loads(action.bodydouble.ledger)
    generated = {name: unpacked(text).reshape(-1, 2) for name, text in data["generated"].items()}
    if data.get("has_take") and generated:
        # Release 0.1 recorded only that there is a take.
        frames = np.vstack(list(generated.values()))[:, 0]
        data["passages"] = [(int(frames.min()), int(frames.max()) + 1, "")]
    return Ledger(
        generated,
        data["unkeyed"],
        data["borrowed"],
        [FilledGap(_end(*start), _end(*end), digest) for start, end, digest in data["gaps"]],
        [Passage(*each) for each in data.get("passages", ())],
        data.get("fingers", []),
    )


def store_ledger(action: Action, curves: list[FCurve], ledger: Ledger) -> None:
    """Keep the ledger with the Action, taking its generated keys as they are now."""
    generated = {
        name_of(curve): packed(keyframes.points(curve)[made])
        for curve in curves
        if (made := keyframes.is_generated(curve)).any()
    }
    action.bodydouble.has_gaps = bool(ledger.gaps)
    action.bodydouble.ledger = json.dumps(
        {
            "generated": generated,
            "unkeyed": ledger.unkeyed,
            "borrowed": ledger.borrowed,
            "gaps": [[_listed(gap.start), _listed(gap.end), gap.digest] for gap in ledger.gaps],
            "passages": [astuple(each) for each in ledger.passages],
            "fingers": ledger.fingers,
        }
    )


def _listed(end: End) -> list[Any]:
    return [end.time, end.is_whole, packed(end.pose)]


def _end(time: float, is_whole: bool, pose: str) -> End:
    return End(time, is_whole, unpacked(pose))


def packed(values: NDArray[Any]) -> str:
    return base64.b64encode(values.astype("<f4").tobytes()).decode()


def unpacked(text: str) -> NDArray[Any]:
    return np.frombuffer(base64.b64decode(text), "<f4")
