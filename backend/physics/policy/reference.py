"""A plan as the tracking policy reads it: a row for each frame."""

from dataclasses import dataclass

import mujoco
import numpy as np
from scipy.ndimage import uniform_filter1d

from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ....rigs.motion import Motion
from ....rigs.skeleton import Skeleton
from ...footing.warp import SHIFT, measured
from ...scene.ground import Ground
from ..anatomy import MASS
from ..body import planning_body
from ..conditions import ORDINARY, Conditions
from ..geoms import body_size
from ..kernels.arrays import ROOT_DOFS
from ..mjcf import write_mjcf
from ..plant import FPS
from ..reference import make_reference
from .observation import JOINTS, NAMES, SIDES, coasting, columns, mirrored, mirrored_servos
from .outlook import GLANCES, outlook
from .regulator import BALANCING
from .sensor import Sensor

_UNSEEN = ("shoulder", "elbow", "wrist", "rate_spine3")
SEEN = np.flatnonzero([not any(part in name for part in _UNSEEN) for name in NAMES])
FORESEEN = columns(
    *(f"place_{side}_{part}" for side in ("left", "right") for part in ("foot", "heel_z")),
    "speed_centre",
)
FORESIGHT = len(SEEN) + len(BALANCING) + len(GLANCES) * (len(FORESEEN) + 1)
_SOLES = columns("speed_left_sole", "speed_right_sole").reshape(2, 3)
# The heights that go with each part of a warp.
_HEIGHTS = (
    columns(*(f"place_{part}_z" for part in ("pelvis", "centre", *JOINTS[:3]))),
    *(columns(f"place_{side}_foot_z", f"place_{side}_heel_z") for side in SIDES),
)
# A foot swings when it outruns the other by this much, in m/s.
_SWING = 0.3


@dataclass(frozen=True, eq=False)
class PolicyReference:
    """Row 0 is the frame before the plan's first.

    Attributes:
        senses: Those of a body that keeps to the plan exactly.
        spots: Its x, y and heading.
        targets: For all the servos, to hold until the next frame. They give the torques that
            inverse dynamics asks for.
        flipped: Whether the left foot swings, or is next to. The policy then sees the frame in a
            mirror, which halves what it has to learn.
        foresight: What the policy sees of this frame and the coming ones.
        outlook: And of the balance that they need.
    """

    senses: FloatArray
    spots: FloatArray
    targets: FloatArray
    flipped: BoolArray
    foresight: FloatArray
    outlook: FloatArray

    def __len__(self) -> int:
        return len(self.spots)

    def __getitem__(self, frames: slice | IntArray) -> "PolicyReference":
        return PolicyReference(**{name: values[frames] for name, values in vars(self).items()})

    def __setitem__(self, frames: slice, rows: "PolicyReference") -> None:
        for name, values in vars(self).items():
            values[frames] = getattr(rows, name)


class ReferenceBuilder:
    """Makes references for one character. Heights are the world's, but in their foresight.

    Attributes:
        model: The character on an empty floor.
        sensor: Reads that model.
    """

    def __init__(
        self, skeleton: Skeleton, conditions: Conditions = ORDINARY, ground: Ground | None = None
    ) -> None:
        self._ground = None if ground is None or ground.is_flat else ground
        alone = Conditions(conditions.gravity, conditions.strength, conditions.mass)
        mjcf = write_mjcf(skeleton, (), 1 / FPS, False, False, alone)
        self._body = planning_body(mjcf, 1 / FPS, body_size(skeleton))
        self.model, self.sensor = self._body.model, Sensor(self._body.model, skeleton)
        self._scratch, size = mujoco.MjData(self.model), self._body.size
        self._units = np.where([name.startswith(("place", "speed")) for name in NAMES], size, 1.0)
        self._units[columns("momentum")] = self.model.body_mass.sum() / MASS * size**2

    def sense(self, qpos: FloatArray, qvel: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Senses and spots, scaled to the default body, on which the policy was trained."""
        senses, spots = self.sensor.of(qpos, qvel, self._ground)
        spots[:, :2] /= self._body.size
        return senses / self._units, spots

    def build(self, plan: Motion) -> PolicyReference:
        """For a plan of two or more frames at 30 fps."""
        reference = make_reference(self._body, self._scratch, plan, self._ground)
        after = np.minimum(np.arange(len(reference.qpos)) + 1, len(plan))
        senses, spots = self.sense(reference.qpos, (reference.qvel + reference.qvel[after]) / 2)
        # A target is held for a whole frame, so it aims at the middle of it.
        targets = (reference.controls - reference.qvel / FPS / 2)[after, ROOT_DOFS:]
        pulls = targets[:, self.sensor.actuators] - coasting(senses + senses[after]) / 2
        turned, flipped = np.unwrap(spots[:, 2]), _left_swings(senses)
        seen = self._levelled(senses, plan, self._ground) if self._ground else senses
        foresight = np.where(
            flipped[:, None],
            _foresight(mirrored(seen), mirrored_servos(pulls), -turned),
            _foresight(seen, pulls, turned),
        )
        return PolicyReference(
            senses, spots, targets, flipped, foresight, outlook(seen, spots, flipped)
        )

    def _levelled(self, senses: FloatArray, plan: Motion, ground: Ground) -> FloatArray:
        """With a foot's heights counted from the ground under it, and the rest from the lower."""
        floors, level = measured(ground, plan).values[:, :, SHIFT, 2], senses.copy()
        for floor, heights in zip(np.vstack([floors[:1], floors]).T, _HEIGHTS, strict=True):
            level[:, heights] -= floor[:, None] / self._body.size
        return level


def _foresight(senses: FloatArray, pulls: FloatArray, headings: FloatArray) -> FloatArray:
    later = np.minimum(np.arange(len(senses))[:, None] + GLANCES, len(senses) - 1)
    glimpses = senses[later[..., None], FORESEEN].reshape(len(senses), -1)
    turns = headings[later] - headings[:, None]
    return np.hstack([senses[:, SEEN], pulls[:, BALANCING], glimpses, turns])


def _left_swings(senses: FloatArray) -> BoolArray:
    left, right = np.linalg.norm(senses[:, _SOLES], axis=-1).T
    ahead = uniform_filter1d(left - right, 3, mode="nearest")
    clear = np.append(np.flatnonzero(np.abs(ahead) > _SWING), len(ahead) - 1)
    return np.asarray(ahead[clear[np.searchsorted(clear, np.arange(len(ahead)))]] > _SWING)
