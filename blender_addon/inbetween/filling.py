"""Where a take's in-betweens go. It holds no Blender data, so it outlives an undo."""

from dataclasses import dataclass

from ...rigs.arrays import FloatArray
from ..pose import Pose
from .ledger import Gap
from .poses import Keyed


@dataclass(frozen=True, eq=False)
class Stretch:
    """Neighbouring gaps that are generated together.

    Attributes:
        times: The frames that get keys, with the subframes on which the animator has keys.
        span: The first and last time from which earlier generated keys are removed.
    """

    times: FloatArray
    span: tuple[float, float]


@dataclass(frozen=True, eq=False)
class Filling:
    """
    Attributes:
        keys: The animator's, in the shot.
        times: Every frame of the shot and every key's subframe. The placements are on these.
        poses: The bones' own values on each whole key, by its time.
        carried: The values of the object's own keyed curves on ``times``, by their `name_of`.
        switches: The path of each constraint's switch, and the whole keys on which it is on.
        gaps: All that the Action will hold.
        limits: Generated keys beyond these times belong to no gap any more.
    """

    keys: tuple[Keyed, ...]
    times: FloatArray
    stretches: tuple[Stretch, ...]
    poses: dict[float, Pose]
    carried: dict[str, FloatArray]
    switches: dict[str, frozenset[float]]
    gaps: tuple[Gap, ...]
    limits: tuple[float, float]
