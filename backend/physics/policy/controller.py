"""The tracking policy as a body's controller."""

from collections.abc import Iterator, Sequence

from ....bridge.shot import Prop
from ....rigs.arrays import BoolArray, FloatArray
from ....rigs.motion import Motion
from ....rigs.skeleton import Skeleton
from ...scene.ground import ground_of
from ..conditions import Conditions
from ..geoms import body_size
from ..kernels.stepping import ASSIST_CAP
from ..plant import held
from ..world import State
from .network import TrackingError, TrackingPolicy
from .outlook import GLANCES
from .reference import PolicyReference, ReferenceBuilder


class PolicyController:
    """A `TrackingController` for any simulator. Except in a preview, the limbs touch each other.

    Args:
        policy: With None the servos only aim at the plan, which is plain PD.
    """

    # Each call prepares its look-ahead again, which is much of so cheap a tracker's work.
    chunk_frames, look_ahead, thorough, poised = 64, GLANCES[-1], False, False

    def __init__(
        self,
        policy: TrackingPolicy | None,
        skeleton: Skeleton,
        props: Sequence[Prop],
        quality: str,
        conditions: Conditions,
    ) -> None:
        self._policy, self._size = policy, body_size(skeleton)
        self._builder = ReferenceBuilder(skeleton, conditions, ground_of(props))
        self.model = self._builder.model
        self.assists = quality != "final" or bool(conditions.assist)
        self.self_collision = quality != "preview"

    def references(
        self, state: State, plan: Motion, frames: int, assistable: BoolArray
    ) -> Iterator[tuple[PolicyReference, FloatArray]]:
        """Each frame's row of the plan, with the cap on its assist."""
        rows, caps = self._builder.build(plan), ASSIST_CAP * assistable
        return ((rows[at : at + 1], caps[at : at + 1]) for at in range(frames))

    def controls(self, state: State, reference: tuple[PolicyReference, FloatArray]) -> FloatArray:
        builder, (row, caps) = self._builder, reference
        now = TrackingError(*builder.sense(state.qpos[None], state.qvel[None]), row)
        targets = row.targets[0].copy()
        if self._policy:
            actions = self._policy.act(now.observed(caps))
            targets[builder.sensor.actuators] += now.corrections(actions)[0]
        return held(targets, now.assist(caps, self._size)[0] if caps[0] else None)

    def forget(self) -> None:
        """It keeps nothing from one frame to the next."""
