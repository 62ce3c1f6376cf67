"""Blocking a line: its beats, targets and looks are added to a shot."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from ....bridge import _limits as limits
from ....bridge.blocking import Blocking, Gloss
from ....bridge.directions import HANDLING
from ....bridge.ripple import retimed
from ....bridge.shot import Beat, Prop, Shot
from ....rigs import smpl
from ....rigs.errors import InputError
from ....rigs.motion import Motion
from ...diffusion.view import View
from ...scene.ground import ground_of
from ...scene.places import Place
from ...scene.props import Scene
from ...steering.furniture import floor_under
from ...steering.routes import Router
from .. import stances
from ..timeline import goal_for
from .doing import lay_out
from .intents import Intent, Surroundings
from .layout import Laid, Layout
from .lengths import OPEN_SECONDS
from .modifiers import Measures
from .moments import Step
from .names import Names
from .reading import Sentences


def block(
    sentences: Sentences | None,
    text: str,
    shot: Shot,
    frames: tuple[int, int] | None = None,
    seconds: float | None = None,
) -> Blocking:
    """Arguments are as for `Backend.block`. With no ``sentences`` the line is one beat."""
    if seconds is not None and not 0 < seconds <= limits.MAX_SECONDS:
        raise InputError(f"The line has {seconds:g} s. Use more than 0, up to 1800 (30 minutes).")
    first = max((beat.frames[1] + 1 for beat in shot.beats), default=shot.frames[0])
    whole = Beat(text, frames or (first, first + round(OPEN_SECONDS * shot.fps) - 1))
    laid, actions = [Laid(whole, Step(text, None), is_open=True)], defaultdict(list)
    props, targets, looks = list(shot.props), shot.targets, shot.looks
    if sentences:
        layout = _layout(sentences, shot, whole.frames[0])
        names = Names((prop.name for prop in shot.props), shot.names[1:])
        moments = sentences.read(text, names, layout.posture)
        for index, moment in enumerate(moments, 1):
            lay_out(layout, moment, moments[index:])
        laid = layout.laid
        if len(laid) == 1 and not (laid[0].is_timed or layout.targets):
            laid = [_as_typed(sentences, laid[0], whole)]
            layout.looks = [replace(look, frames=laid[0].beat.frames) for look in layout.looks]
        props = [replace(p, avoid=p.avoid or p.name in layout.obstacles) for p in shot.props]
        targets, looks = (*targets, *layout.targets), (*looks, *layout.looks)
        for name, category in sorted(sentences.wording.categories.items()):
            actions[category or "other"].append(name)
    last = max(shot.frames[1], *(each.beat.frames[1] for each in laid))
    made = replace(
        shot,
        frames=(min(shot.frames[0], whole.frames[0]), last),
        beats=(*shot.beats, *(each.beat for each in laid)),
        props=tuple(props),
        targets=targets,
        looks=looks,
    )
    if seconds is not None:
        made = _fitted(made, laid, max(round(seconds * shot.fps), 1))
    known = {category: tuple(names) for category, names in sorted(actions.items())}
    return Blocking(made, tuple(_gloss(each.step) for each in laid), known)


def _layout(sentences: Sentences, shot: Shot, first: int) -> Layout:
    """One that has followed the body through the shot's earlier beats."""
    wording = sentences.wording
    starts = [solo.history or smpl.standing(solo.character) for solo in shot.solos()]
    scene = Scene(starts[0], shot.props)
    places = [_place(prop, scene) for prop in shot.props]
    places += map(Place.of_character, shot.names[1:], starts[1:])
    setting = Surroundings(wording, places, (prop.name for prop in shot.props if prop.mass))
    size, start = smpl.size(shot.character), starts[0]
    posture = stances.posture(stances.stances(_as_default(start))[-1])
    layout = Layout(
        wording,
        setting,
        scene,
        shot.fps,
        size,
        0,
        start.root[-1, :2],
        float(start.headings[-1]),
        posture,
        float(scene.feet[2]),
    )
    for beat in sorted(shot.beats, key=lambda beat: beat.frames):
        if beat.is_layer or beat.frames[0] >= first:
            continue
        reading, before = wording.words.read(beat.text), layout.here
        measures = Measures(beat.count, frames=beat.frames[1] - beat.frames[0] + 1)
        step = Step(beat.text, reading.action, reading.side, measures, beat.speed, beat.size)
        lay_out(layout, [step], [])
        for target in sorted(shot.targets, key=lambda target: target.frame):
            is_own = target.joint == "pelvis" and beat.frames[0] <= target.frame <= beat.frames[1]
            if is_own and None not in target.position[:2]:
                layout.arrive(np.array(target.position[:2]), before, target.heading)
                layout.floor = float(layout.router.under(goal_for(target, 0))[2])
        if beat.task and beat.task.kind in HANDLING:
            thing = setting.places[beat.task.prop or ""]
            layout.holding = thing if beat.task.kind == "pick_up" else None
            if beat.task.kind == "put_down":
                thing = replace(thing, centre=np.array(beat.task.position))
                setting.places[thing.name] = thing
            layout.arrive(layout.spot(Intent("take", thing))[0], before)
        elif beat.task and beat.task.position:
            layout.arrive(np.array(beat.task.position), before)
            layout.floor = layout.floor if beat.task.floor is None else beat.task.floor
        sits = beat.task and beat.task.kind == "sit" and setting.places[beat.task.prop or ""]
        if sits and (seat := layout.seat(sits)):
            layout.arrive(seat.stand[:2], before, float(np.degrees(seat.heading)))
            layout.floor = float(seat.stand[2])
    where = (layout.here, layout.heading, layout.posture, layout.floor)
    return Layout(wording, setting, scene, shot.fps, size, first, *where, holding=layout.holding)


def _place(prop: Prop, scene: Scene) -> Place:
    place = Place.of_prop(prop, ground := ground_of(scene.props))
    foot = np.append(place.centre[:2], place.bottom)
    return replace(place, floor=floor_under(Router(scene), ground, foot, place.floor))


def _as_default(start: Motion) -> Motion:
    """Its last pose on the default character, which is what postures are told on."""
    still = start.sample([len(start) - 1] * 3)
    return View(still).motion_in(still)


def _as_typed(sentences: Sentences, laid: Laid, whole: Beat) -> Laid:
    """A line of one action keeps its frames if they are enough, and its words if they will do."""
    reading, beat = sentences.wording.words.read(whole.text), laid.beat
    is_same = (reading.action, reading.side) == (laid.step.action, laid.step.side)
    frames = whole.frames if laid.is_open else max(whole.frames, beat.frames)
    return replace(
        laid, beat=replace(beat, text=whole.text if is_same else beat.text, frames=frames)
    )


def _fitted(shot: Shot, laid: list[Laid], frames: int) -> Shot:
    """Beats that have no end take up the difference, as far as they can."""
    own = {
        i: each for i, each in enumerate(laid, len(shot.beats) - len(laid)) if not each.step.parts
    }
    if frames < len(own):
        raise InputError(f"The line has {len(own)} beats, which do not fit in {frames} frames.")
    lengths = np.array([np.ptp(each.beat.frames) + 1.0 for each in own.values()])
    is_open = np.array([each.is_open for each in own.values()])
    spare = frames - lengths[~is_open].sum()
    if is_open.any() and spare >= shot.fps * is_open.sum():
        lengths[is_open] = spare / is_open.sum()
    elif lengths.sum() < frames:
        lengths[-1] += frames - lengths.sum()
    # Each keeps one frame, however few there are.
    ends = np.round(np.cumsum(lengths - 1) / max((lengths - 1).sum(), 1) * (frames - len(own)))
    for index, length in zip(own, np.diff(ends, prepend=0), strict=True):
        shot = retimed(shot, index, int(length) + 1)
    return shot


def _gloss(step: Step) -> Gloss:
    notes = tuple(dict.fromkeys(text for _, text in step.notes))
    return Gloss(step.action, notes, any(kind == "prompt" for kind, _ in step.notes))
