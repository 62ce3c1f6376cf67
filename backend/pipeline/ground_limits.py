"""Refusing a shot that leads an engine over ground which it cannot walk on."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ...bridge.engines import TRAITS, chosen
from ...bridge.shot import Shot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError, shown
from ..pin.goals import Goal, key_goals
from ..scene.floors import CELL, STEP, TIGHT
from ..scene.ground import ground_of
from ..scene.props import Scene
from ..script.timeline import goal_for
from ..steering.routes import Router

# In metres for the default character: ways that end this far apart do not lead to the same place.
_APART = 0.4
# A step or a slope is looked for within so many of a map's cells.
_AROUND = 10


def check_ground(shot: Shot) -> None:
    """A place is refused only if there is no way round. Ground that moves may yet make one."""
    traits, fixed = TRAITS[chosen(shot.engine)], [prop for prop in shot.props if not prop.mass]
    if not (limits := traits.ground) or shot.motion is not None:
        return
    if ground_of(fixed).is_flat or any(prop.animation for prop in fixed):
        return
    keys = sorted((key for key in shot.keys if "root" in key.parts), key=lambda key: key.frame)
    opens = keys[0].pose if keys and keys[0].frame == shot.frames[0] else None
    scene = Scene(shot.history or opens or smpl.standing(shot.character), fixed)
    feet, size = scene.feet, scene.size
    for _, what, goal, onward in sorted(_places(shot), key=lambda place: place[0]):
        usual, own = Router(scene, feet), Router(scene, feet, limits)
        way, kept = usual.route(goal), own.route(goal)
        end = way.end if way else usual.under(goal)
        is_round = kept and not kept.is_direct and np.linalg.norm(kept.end - end) < _APART * size
        line = [end] if is_round else way.points if way else [feet, end]
        # With no way at all, there may be only a hurdle between two places on one floor.
        if not way and abs(end[2] - feet[2]) < limits.step * size:
            line = [end]
        line, room = np.vstack([line, onward]), CELL / 2 if kept else TIGHT
        if len(near := _first_beyond(usual, own, line, room)):
            found, (x, y, z) = ground_of(fixed).under(near, STEP * size), near[len(near) // 2]
            top = found.prop[np.where(found.prop < 0, -np.inf, found.height).argmax()]
            raise InputError(
                f"{traits.label} takes steps of up to {100 * size * limits.step:.0f} cm and slopes "
                f"of up to {limits.slope:g} degrees, but {what} leads over "
                f"{shown(fixed[top].name) if top >= 0 else 'an edge'} at ({x:.1f}, {y:.1f}, "
                f"{z:.1f}) m. Use the engine auto, which climbs, or add a gentler way."
            )
        feet = usual.under(Goal(smpl.PELVIS, 0, onward[-1])) if len(onward) else end


def _places(shot: Shot) -> Iterator[tuple[int, str, Goal, FloatArray]]:
    """Each with its frame, its name, and the points that are then to be followed."""
    stays = np.empty((0, 3))
    for target in (each for each in shot.targets if not each.is_anchored):
        if (goal := goal_for(target, 0)).is_placed:
            yield target.frame, f"the way to the target {shown(target.label)}", goal, stays
    for key in (each for each in shot.keys if "root" in each.parts):
        yield (
            key.frame,
            f"the way to the key on frame {key.frame}",
            key_goals(key.pose, 0)[0],
            stays,
        )
    for path in (each for each in shot.paths if each.joint == "pelvis"):
        points = np.array(path.positions, float)
        if not np.isnan(points[:, :2]).any():
            yield path.frames[0], "the pelvis's path", Goal(smpl.PELVIS, 0, points[0]), points


def _first_beyond(usual: Router, own: Router, line: FloatArray, room: float) -> FloatArray:
    """The points of a walk along a line that are round the first place beyond the limits.

    That is a drop, or a place to which they leave less than this much room.
    """
    size = own.survey.size
    walked, beyond = [line[:1] / size], [np.zeros(1, bool)]
    for start, end in pairwise(line / size):
        whole, left = (next(router.survey.maps(start, end)) for router in (usual, own))
        points, spots = whole.along(walked[-1][-1], end)
        is_cramped = left.room[spots] < np.minimum(whole.room[spots], room)
        walked.append(points[1:])
        beyond.append(is_cramped[1:] | (np.abs(np.diff(points[:, 2])) > STEP))
    if not len(at := np.flatnonzero(np.concatenate(beyond))):
        return line[:0]
    return size * np.vstack(walked)[max(at[0] - _AROUND, 0) : at[0] + _AROUND]
