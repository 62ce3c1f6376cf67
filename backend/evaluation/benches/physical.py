"""The bench on default physics: how many takes are physical, and what is left of the acting."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ....bridge.directions import Task
from ....bridge.shot import Beat, Prop, Shot, Target
from ....bridge.take import Take
from ....rigs import smpl
from ....rigs.motion import Motion
from ...script.cues import is_on_floor
from ...script.repertoire import IDLE, Performance, Repertoire
from ...takes import Backend
from .. import measures
from .clips import drawn

_Cases = Iterator[tuple[str, dict[str, float]]]
_FRAMES, _SITTING_FRAMES, _TUTORIAL_SEEDS = 120, 105, 5
_SEAT = Prop("Seat", "box", (0, 0.45, 0.21), (0.6, 0.5, 0.42))
_GESTURES = ("wave", "nod", "shake head", "clap", "talk", "laugh", "bow", "shrug")
_JUMPS = ("jump", "jump forward", "hop", "jumping jacks")
_LIVELY = {
    "head": [smpl.NECK, smpl.HEAD],
    "spine": [smpl.SPINE1, smpl.SPINE2, smpl.SPINE3],
    "wrists": list(smpl.WRISTS),
}


def action_groups(repertoire: Repertoire) -> dict[str, list[str]]:
    """The actions that a standing character does on its feet, and all the others."""
    groups: dict[str, list[str]] = {"standing and travelling": [], "other": []}
    for action in sorted(repertoire.by_action.keys() - {IDLE}):
        own = _performances(repertoire, action)
        own = [each for each in own if each.start == "standing"] or own
        upright = all(p.start == p.end == "standing" and not is_on_floor(p) for p in own)
        groups["standing and travelling" if upright else "other"].append(action)
    return groups


def action_shot(repertoire: Repertoire, action: str, seed: int) -> Shot:
    """Four seconds of an action. What sits has a seat, and what starts seated first sits on it."""
    own, frames = _performances(repertoire, action), (1, _FRAMES)
    if all(each.start == "seated" for each in own):
        frames = (_SITTING_FRAMES + 1, _SITTING_FRAMES + _FRAMES)
        beats = Beat("sit down", (1, _SITTING_FRAMES)), Beat(action, frames)
        return Shot((1, frames[1]), seed=seed, beats=beats, props=(_SEAT,))
    sits = all(each.end == "seated" for each in own)
    return Shot(frames, seed=seed, beats=(Beat(action, frames),), props=(_SEAT,) * sits)


def tutorial_shots(seed: int) -> list[Shot]:
    """Those of docs/manual/first-shot.md: a walk, with a target, then a wave, and then sitting."""
    walk = Shot((1, _FRAMES), seed=seed, beats=(Beat("walk forward", (1, _FRAMES)),))
    aimed = replace(walk, targets=(Target("pelvis", _FRAMES, (0.8, -2.5, None)),))
    wave, sit = (
        Beat("wave", (_FRAMES + 1, 180)),
        Beat("sit down", (_FRAMES + 1, 330), Task("sit", prop="Seat")),
    )
    seat = Prop("Seat", "box", (2.2, -2.5, 0.225), (0.5, 0.5, 0.45))
    return [
        walk,
        replace(aimed, frames=(1, 180), beats=(*walk.beats, wave)),
        replace(aimed, frames=(1, 330), beats=(*walk.beats, sit), props=(seat,)),
    ]


def actions(backend: Backend, sample: int | None) -> _Cases:
    """One take of every action, or of so many from each group."""
    repertoire = backend.models.library.repertoire
    for group, names in action_groups(repertoire).items():
        shots = {names[i]: action_shot(repertoire, names[i], i) for i in drawn(len(names), sample)}
        takes = {name: backend.make_take(shot) for name, shot in shots.items()}
        yield f"{group} actions, default physics", _shares(list(takes.values()))
        if missed := {n: t.report for n, t in sorted(takes.items()) if not t.report.physical}:
            peaks = {name: 100 * report.assist_peak for name, report in missed.items()}
            yield f"{group} actions that are not physical, peak assist, % of weight", peaks


def tutorial(backend: Backend, sample: int | None) -> _Cases:
    shots = [shot for seed in range(_TUTORIAL_SEEDS)[:sample] for shot in tutorial_shots(seed)]
    yield "the tutorial's takes, default physics", _shares([*map(backend.make_take, shots)])


def acting(backend: Backend) -> _Cases:
    """Takes under default physics, against those of the same seeds with physics off."""

    def both(text: str, seed: int) -> list[Motion]:
        shot = Shot((1, _FRAMES), seed=seed, beats=(Beat(text, (1, _FRAMES)),))
        return [backend.make_take(each).motion for each in (shot, replace(shot, physics="off"))]

    pairs, figures = [both(text, seed) for seed, text in enumerate(_GESTURES)], {}
    for name, joints in _LIVELY.items():
        kept = [measures.turning(a, joints) / measures.turning(b, joints) for a, b in pairs]
        figures[f"{name}, median"], figures[f"{name}, least"] = float(np.median(kept)), min(kept)
    yield "gestures, speed of turning with physics over that without", figures
    pairs = [both(text, seed) for text in _JUMPS for seed in range(2)]
    more = [measures.head_tilt(a) - measures.head_tilt(b) for a, b in pairs]
    figures = {"median, degrees": float(np.median(more)), "worst, degrees": max(more)}
    yield "jumps, how much farther back the head goes with physics", figures


def _performances(repertoire: Repertoire, action: str) -> list[Performance]:
    return [repertoire.performances[index] for index in repertoire.by_action[action]]


def _shares(takes: Sequence[Take]) -> dict[str, float]:
    """A body can be physical by leaving its action out, so that is counted too."""
    reports = [take.report for take in takes]
    counts = {
        "physical, %": sum(report.physical for report in reports),
        "physical with nothing missed, %": sum(
            report.physical and all(span.kind != "missed" for span in report.spans)
            for report in reports
        ),
        "assisted, %": sum(report.assist_peak > 0 for report in reports),
        "fell, %": sum(report.fell for report in reports),
    }
    return {"takes": len(takes)} | {name: 100 * n / len(takes) for name, n in counts.items()}
