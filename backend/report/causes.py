"""Why a take could not do what was asked, where no other seed would."""

from collections.abc import Sequence

from ...bridge.report import Span
from ...bridge.shot import Shot, Target
from ...rigs import rotations as rot
from ...rigs.motion import Motion
from ..footing.floors import floors_for
from ..pin.goals import highest
from ..scene.ground import ground_of
from ..scene.props import Scene, as_from
from ..script.timeline import goal_for
from ..steering.barriers import barrier, dead_end
from ..steering.routes import Router

# The end of the advice on a miss that has no known cause. Such a take is made again.
ANOTHER_SEED = "or try another seed."
# In metres for the default character: a take that ends this far along its route ran out of time.
_SHORT = 1.0


def of_target(shot: Shot, motion: Motion, target: Target, others: Sequence[Span]) -> str | None:
    """Why it was missed, with advice.

    Args:
        others: The report's other warnings.
    """
    index = target.frame - shot.frames[0]
    props = as_from(shot.props, shot.seconds(target.frame))
    goal, scene = goal_for(target, index), Scene(motion[: index + 1], props)
    floor = floors_for(ground_of(props), shot.character, scene.feet, goal)[0]
    if (above := goal.position[2] - floor - highest(shot.character, goal.joint)) > 0:
        return (
            f"It is {above * 100:.0f} cm higher than the character can reach from the floor. "
            "Lower it, or ask for a jump there."
        )
    router = Router(scene)
    if goal.is_placed and (route := router.route(goal)) is None:
        return f"There is no way to it. {barrier(router, goal)}"
    if goal.is_placed and route and not route.is_direct and route.length > _SHORT * scene.size:
        more = round(route.seconds(scene.size) * shot.fps)
        return f"The way there is longer than there is time for. Give it {more} more frames."
    kinds = {span.kind for span in others if span.frames[0] <= target.frame}
    if "blocked" in kinds:
        return "A prop is in the way."
    if any(span.kind == "timing" and span.frames[1] == target.frame for span in others):
        return "It is too far for the time that there is."
    return None


def hemmed_in(shot: Shot, motion: Motion) -> str | None:
    """What stopped a gait that has no target, if there is no way on from its last pose."""
    router = Router(Scene(motion, shot.props))
    way = rot.forward(motion.headings[-1]) * router.survey.size
    if router.survey.is_empty or router.is_open(router.feet + way):
        return None
    if router.onward(way / router.survey.size, 2 * router.survey.size).length > router.survey.size:
        return None
    return dead_end(router, way)
