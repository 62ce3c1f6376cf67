"""Refusing a shot that asks a character to walk where there is no way."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...bridge.actor import blaming
from ...bridge.directions import Task
from ...bridge.engines import TRAITS, chosen
from ...bridge.shot import Beat, Prop, Shot
from ...rigs import smpl
from ...rigs.errors import InputError, shown
from ..cloc.passages import passable
from ..pin.goals import Goal, key_goals
from ..report.take_report import is_acted
from ..scene.props import Scene, poses_of
from ..script.tasks import destination
from ..script.timeline import goal_for
from ..steering.barriers import barrier
from ..steering.routes import Router
from .ground_limits import check_ground
from .models import Models

# In metres: a gait that is this low passes under what a walk would not.
_CRAWLING = 0.6
# Nothing narrower is stood on. A door with its handles is not as thick.
_FOOTHOLD = 0.25


def check_ways(shot: Shot, models: Models) -> None:
    for name, solo in zip(shot.names, shot.solos(), strict=True):
        if is_acted(solo):
            scene = Scene(solo.history or smpl.standing(solo.character), solo.props)
            passed = passable(scene, scene.feet[2])
            solo = replace(solo, props=tuple(p for p in solo.props if p.name not in passed))
        with blaming(name):
            _check(solo, models)
            check_ground(solo)


def _check(shot: Shot, models: Models) -> None:
    """Keys and paths put the body where they are. So may a jump, which no route takes.

    Animated doors are taken to be open, and nothing is refused where a lift may come.
    """
    fixed = [prop for prop in shot.props if not (prop.mass or prop.animation)]
    has_lift = any(prop.animation and _may_carry(prop, shot) for prop in shot.props)
    if not fixed or shot.motion is not None or shot.locks_legs or has_lift:
        return
    scene = Scene(shot.history or smpl.standing(shot.character), shot.props)
    feet, since = scene.feet, shot.frames[0]
    for frame, place, what in sorted(_places(shot), key=lambda place: place[0]):
        router = Router(replace(scene, props=fixed), feet)
        goal = destination(place, scene, router) if isinstance(place, Task) else place
        if goal is None:
            continue
        route = router.route(goal) if what else None
        beats = (b for b in shot.beats if since <= b.frames[1] and b.frames[0] <= frame)
        if what and not route and not any(_is_agile(beat, shot, models) for beat in beats):
            raise InputError(f"There is no way to {what}. {barrier(router, goal)}")
        feet, since = route.end if route else router.under(goal), frame


def _may_carry(prop: Prop, shot: Shot) -> bool:
    """Whether the side of its box that faces up is ever wide enough to stand on."""
    _, axes = poses_of(prop, np.arange(shot.frame_count + 1) / shot.fps)
    widths = (np.delete(prop.size, up).min() for up in set(np.abs(axes[:, 2]).argmax(axis=1)))
    return bool(max(widths) > _FOOTHOLD * smpl.size(shot.character))


def _places(shot: Shot) -> Iterator[tuple[int, Goal | Task, str | None]]:
    """Each with its frame, and with its name if it has to be walked to."""
    for target in (each for each in shot.targets if not each.is_anchored):
        if (goal := goal_for(target, 0)).is_placed:
            yield target.frame, goal, f"the target {shown(target.label)}"
    for beat in shot.beats:
        if beat.task:
            yield beat.frames[1], beat.task, f"the task of {shown(beat.text)}"
    for key in (each for each in shot.keys if "root" in each.parts):
        yield key.frame, key_goals(key.pose, 0)[0], None
    for path in (each for each in shot.paths if each.joint == "pelvis"):
        yield path.frames[1], Goal(smpl.PELVIS, 0, np.array(path.positions[-1], float)), None


def _is_agile(beat: Beat, shot: Shot, models: Models) -> bool:
    reader = models.line_reader() if TRAITS[chosen(shot.engine)].knows_actions else None
    if beat.task or not reader:
        return False
    action, wording = reader.wording.words.read(beat.text).action, reader.wording
    own = wording.performances(action, 0)
    crawls = any(each.kind == "travel" and each.lowest < _CRAWLING for each in own)
    return crawls or wording.category(action or "") in ("jump", "acrobatics")
