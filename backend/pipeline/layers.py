"""Layers, looks and a lock on a take that is made whole before any physics."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from ...bridge.engines import TRAITS
from ...bridge.shot import Beat, Shot
from ...bridge.take import Chunk
from ...rigs import smpl
from ...rigs.motion import concatenate
from ..diffusion.features import FPS
from ..engine.locked import over_legs
from ..engine.overlay import Overlay
from ..inbetween.snap import on_keys
from ..pin.paths import follow
from ..scene.anchors import as_played
from ..script.timeline import Timeline, goal_for, on_paths
from .finish import Draft
from .models import Models


def plain(shot: Shot) -> Shot:
    """The shot without what `layered` adds."""
    beats = tuple(beat for beat in shot.beats if not beat.is_layer)
    return replace(shot, beats=beats, looks=(), lock=None) if _is_layered(shot) else shot


def layered(draft: Draft, shot: Shot, models: Models, under: Sequence[Beat] = ()) -> Draft:
    """The shot's draft, from that of its `plain`. ``under`` is as for an `Overlay`."""
    if not _is_layered(shot):
        return draft
    overlay = Overlay(Timeline(shot), lambda on: models.planner(shot.engine).understudy(on), under)
    motion = overlay.over_take(draft.motion)
    return replace(draft, shot=shot, motion=motion, acted=[*draft.acted, *overlay.acted()])


def on_locked_legs(shot: Shot, models: Models, share: float) -> Generator[Chunk, None, Draft]:
    """Yield chunks whose progress runs up to ``share``, and return the whole.

    The beats lead nothing, and only say what the rest of the body does.
    """
    assert shot.lock

    def rides(beat: Beat) -> bool:
        """What is done in one place becomes a layer. A gait or a posture goes with the legs."""
        reads = TRAITS[shot.engine].knows_actions
        return reads and models.prompts().kind(beat.text) in ("once", "repeat")

    beats = [replace(beat, task=None) for beat in plain(shot).beats]
    leading = tuple(beat for beat in beats if not rides(beat))
    under = [replace(beat, parts=("upper_body",)) for beat in beats if rides(beat)]
    timeline = Timeline(replace(shot, beats=leading, targets=(), paths=(), velocities=()))
    planner, pieces, now = models.planner(shot.engine), [], 0
    for piece in over_legs(timeline, shot.lock.motion, planner):
        pieces.append(piece)
        start, now = (now + 1) / FPS, now + len(piece)
        yield Chunk(piece, start, share * now / timeline.length)

    motion = shot.lock.over(timeline.on_shot_frames(concatenate(pieces)))
    targets = as_played(shot, {}, {}).targets
    hands = [goal_for(t, t.frame - shot.frames[0]) for t in targets if _is_wrist(t.joint)]
    led = replace(shot, paths=tuple(path for path in shot.paths if _is_wrist(path.joint)))
    motion = on_paths(led, follow(motion, hands))
    if shot.is_keyed:
        motion = on_keys(shot, motion)
    return layered(Draft(shot, shot.lock.over(motion)), shot, models, under)


def _is_layered(shot: Shot) -> bool:
    return bool(shot.layers or shot.looks or shot.lock)


def _is_wrist(joint: str) -> bool:
    return smpl.NAMES.index(joint) in smpl.WRISTS
