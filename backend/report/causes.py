"""Why a take could not do what was asked, where no other seed would."""

from collections.abc import Iterable, Sequence

import numpy as np

from ...bridge.report import Span
from ...bridge.shot import Shot, Target
from ...rigs.contacts import lowest_point
from ...rigs.errors import shown
from ...rigs.motion import Motion
from ..pin.goals import highest
from ..scene.props import Scene
from ..script.timeline import goal_for
from ..steering.routes import ROOMY, Survey, beside, best_route

# The end of the advice on a miss that has no known cause. Such a take is made again.
ANOTHER_SEED = "or try another seed."
_MOST_NAMED = 4
# In metres: farther than any of a shot's obstacles is likely to reach.
_FAR_OFF = 1e3


def of_target(shot: Shot, motion: Motion, target: Target, others: Sequence[Span]) -> str | None:
    """Why it was missed, with advice.

    Args:
        others: The report's other warnings.
    """
    index = target.frame - shot.frames[0]
    goal, scene = goal_for(target, index), Scene(motion[: index + 1], shot.props)
    floor = max(float(lowest_point(scene.body[-round(shot.fps) :]).min()), 0)
    if (above := goal.position[2] - floor - highest(shot.character, goal.joint)) > 0:
        return (
            f"It is {above * 100:.0f} cm higher than the character can reach from the floor. "
            "Lower it, or ask for a jump there."
        )
    if goal.is_placed and (outlines := Survey().outlines(scene)):
        end = beside(outlines, goal, scene.here, scene.size)
        if best_route(outlines, scene.here, end, scene.size) is None:
            return f"There is no way to it past {_nearest(scene)}. Leave a gap, or move it."
    kinds = {span.kind for span in others if span.frames[0] <= target.frame}
    if "blocked" in kinds:
        return "A prop is in the way."
    if any(span.kind == "timing" and span.frames[1] == target.frame for span in others):
        return "It is too far for the time that there is."
    return None


def hemmed_in(shot: Shot, motion: Motion) -> str | None:
    """What stopped a gait that has no target, if there is no way on from its last pose."""
    scene = Scene(motion, shot.props)
    outlines = Survey().outlines(scene)
    if outlines is None or outlines.depths(scene.here).max() < -2 * ROOMY * scene.size:
        return None
    if best_route(outlines, scene.here, scene.here + _FAR_OFF, scene.size) is not None:
        return None
    return f"It is walled in by {_nearest(scene)}. Leave a gap, or give it a target."


def listed(names: Iterable[str]) -> str:
    *most, last = names
    return f"{', '.join(most)} and {last}" if most else last


def _nearest(scene: Scene) -> str:
    def distance(name: str) -> float:
        box = scene.box(name)
        return float(np.linalg.norm(np.maximum(abs(box.local(scene.body.root[-1])) - box.half, 0)))

    names = sorted((prop.name for prop in scene.props if prop.avoid), key=distance)
    more = ["others"] * (len(names) > _MOST_NAMED)
    return listed([*map(shown, names[:_MOST_NAMED]), *more])
