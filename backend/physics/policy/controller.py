"""The tracking policy as a body's controller."""

from collections.abc import Iterator, Sequence

from ....bridge.shot import Prop
from ....rigs.arrays import BoolArray, FloatArray
from ....rigs.motion import Motion
from ....rigs.skeleton import Skeleton
from ..conditions import Conditions
from ..mjcf import body_size
from ..plant import held
from ..rollout import ASSIST_CAP
from ..world import State
from .lead import GLANCES, Lead, Leader
from .network import Straying, TrackingPolicy


class PolicyController:
    """A `TrackingController` for any simulator. Limbs pass through each other.

    Args:
        policy: With None the servos only aim at the plan, which is plain PD.
    """

    # Each call prepares its look-ahead again, which is much of so cheap a tracker's work.
    chunk_frames, look_ahead, self_collision = 64, GLANCES[-1], False

    def __init__(
        self,
        policy: TrackingPolicy | None,
        skeleton: Skeleton,
        props: Sequence[Prop],
        quality: str,
        conditions: Conditions,
    ) -> None:
        self._policy, self._size = policy, body_size(skeleton)
        self._leader = Leader(skeleton, conditions)
        self.model = self._leader.model
        self.assists = quality == "preview" or bool(conditions.assist)

    def references(
        self, state: State, plan: Motion, frames: int, assistable: BoolArray
    ) -> Iterator[tuple[Lead, FloatArray]]:
        """Each frame's row of the plan, with the cap on its assist."""
        lead, caps = self._leader.lead(plan), ASSIST_CAP * assistable
        return ((lead[at : at + 1], caps[at : at + 1]) for at in range(frames))

    def controls(self, state: State, reference: tuple[Lead, FloatArray]) -> FloatArray:
        leader, (lead, caps) = self._leader, reference
        now = Straying(*leader.sense(state.qpos[None], state.qvel[None]), lead)
        targets = lead.targets[0].copy()
        if self._policy:
            actions = self._policy.act(now.observed(caps))
            targets[leader.sensor.actuators] += now.corrections(actions)[0]
        return held(targets, now.assist(caps, self._size)[0] if caps[0] else None)

    def forget(self) -> None:
        """It keeps nothing from one frame to the next."""
