"""Loops that are cut from longer motion, and clips that last only as long as their action."""

import math
from collections.abc import Callable
from dataclasses import replace

from ...bridge.blocking import Blocking
from ...bridge.engines import TRAITS, chosen
from ...bridge.report import GapResult
from ...bridge.shot import Shot
from ...rigs.errors import InputError, shown
from ...rigs.ik import bend_toes
from ...rigs.motion import Motion, concatenate
from ..diffusion.features import FPS
from ..engine.planning import PlanningEngine
from ..inbetween import cycles, periods
from ..inbetween.gap import Gap
from ..inbetween.overlay import overlay
from ..script.attempts import Acted
from ..script.beats import Script
from ..script.timeline import Timeline
from .finish import Draft
from .loop import play
from .models import Models

# Frames at 30 fps: those that an action gets to begin in, and those in which its period is sought.
_RUN_IN, _SEARCHED = 150, 150
_LONGEST_SECONDS = 20


def read_clip(shot: Shot, block: Callable[..., Blocking]) -> Shot:
    """A shot that is to be trimmed, with its line read into beats of the length that they need."""
    (beat,), first = shot.beats, shot.frames[0]
    bare = replace(shot, frames=(first, first), beats=(), trim=False, loop=False, speed=None)
    read = block(beat.text, bare, (first, first)).shot
    if read.frame_count == 1:
        # It is an action with no end, which lasts as long as the shot.
        read = block(beat.text, bare, shot.frames).shot
    is_cut = shot.loop and len(read.beats) == 1 and not (read.targets or read.looks)
    is_cut &= TRAITS[shot.engine].reads_text
    if shot.speed is not None and not is_cut:
        raise InputError(f"Only a cycle of one action has a speed to set: {shown(beat.text)}.")
    return replace(read, loop=shot.loop, snap=shot.loop, trim=is_cut, speed=shot.speed)


def cut_cycle(shot: Shot, models: Models) -> Draft | None:
    """A loop from the shot's own motion or its one action, if that comes near to repeating."""
    key = next((key.pose for key in shot.keys if key.is_whole), None)
    performed, acted = _performed(shot, models)
    since, moment = acted[0].attempt.core() if acted else (0, None)
    if shot.trim:
        window, steps = performed and periods.own_period(performed, since, moment), None
    else:
        steps = shot.frame_count - 1
        frames = steps * FPS / shot.fps
        window = performed and periods.period_near(performed, frames, since, moment, key)
    if not (performed and window):
        if not shot.trim:
            return None
        raise InputError(
            "No part of the motion comes back to the pose that it started in, so it makes no "
            "cycle. Use motion that repeats at least once, or in-between it with Loop."
        )
    lap = cycles.cycle(performed[window[0] : window[1] + 1], shot.fps, steps, shot.speed)
    if key:
        lap = cycles.from_key(lap, key)
    elif shot.history:
        place = shot.history[-1:]
        floor = Gap(place, place, len(lap)).ground()
        lap = lap.moved([*place.root[0, :2], floor], float(place.headings[0]))
    first, last = own = shot.frames[0], shot.frames[0] + len(lap) - 1
    if shot.trim:
        beats = tuple(replace(beat, frames=own) for beat in shot.beats)
        shot = replace(shot, frames=own, beats=beats, motion=shot.motion and lap, snap=True)
    gaps = [] if shot.motion else [GapResult((first + 1, last), chosen(shot.engine))]
    acted = [replace(each, frames=own) for each in acted]
    return Draft(shot, overlay(lap, shot.keys, first), gaps=gaps, acted=acted)


def _performed(shot: Shot, models: Models) -> tuple[Motion | None, list[Acted]]:
    """The motion to cut from, at 30 fps, and what was cast for it."""
    if shot.motion is not None:
        return shot.motion.resampled(FPS), []
    traits, seconds = TRAITS[shot.engine], (shot.frame_count - 1) / shot.fps
    if not (traits.reads_text and (shot.trim or _is_one_action(shot))):
        return None, []
    frames = (1, _RUN_IN + (_SEARCHED if shot.trim else math.ceil(periods.FASTEST * seconds * FPS)))
    beats = (replace(shot.beats[0], frames=frames),)
    own = Shot(frames, FPS, shot.seed, physics="off", beats=beats, character=shot.character)
    planning = PlanningEngine([models.planner(shot.engine)])
    motion = concatenate([piece.motion for (piece,) in play(planning, [Script(Timeline(own))])])
    return bend_toes(motion), list(planning.outcomes()[0].acted[:1])


def _is_one_action(shot: Shot) -> bool:
    """Whether its one beat is all that it asks, after any first key."""
    first, last = shot.frames
    keyed = [key.frame for key in shot.keys if key.is_whole]
    led = shot.targets or shot.paths or shot.velocities or any(p.avoid for p in shot.props)
    continues = not keyed and shot.history is not None and len(shot.history) > 1
    if led or continues or len(shot.beats) != 1 or keyed not in ([], [first]):
        return False
    beat, seconds = shot.beats[0], (last - first) / shot.fps
    fills = beat.frames[0] <= first + 1 and beat.frames[1] >= last - 1 and not beat.task
    return fills and 4 / FPS <= seconds <= _LONGEST_SECONDS and shot.frame_count >= 5
