"""Refusing a shot that its engine cannot make."""

from ...bridge.actor import blaming
from ...bridge.engines import TRAITS
from ...bridge.shot import Shot
from ...rigs.errors import InputError, shown
from ..live import Live


def check_engine(shot: Shot, record: bool, live: Live | None) -> None:
    traits = TRAITS[shot.engine]
    if traits.needs_physics and shot.physics == "off":
        raise InputError(
            f"The engine {shot.engine} drives the simulated body, so it needs physics. "
            "Use auto, preview or final, or another engine."
        )
    if shot.loop and not traits.loops:
        raise InputError(f"The engine {shot.engine} cannot close a loop. Use auto, dip or amdm.")
    if record and shot.physics == "off":
        raise InputError("With physics off there is nothing to record. Use auto or final.")
    if live and shot.others and not traits.acts_groups:
        raise InputError(
            "Only the engine cloc makes several characters live. "
            "Use it, or steer one character at a time."
        )
    for name, solo in zip(shot.names, shot.solos(), strict=True):
        with blaming(name):
            _check_looks(solo, [other for other in shot.names if other != name])
            _check_anchors(solo, shot, name)
            _check_solo(solo, live)


def _check_looks(shot: Shot, others: list[str]) -> None:
    for look in shot.looks:
        if look.character not in (None, *others):
            raise InputError(
                f"The look {shown(look.label)} is at {shown(look.character)}, which is no other "
                f"character of the shot. Those are: {', '.join(map(shown, others)) or 'none'}."
            )


def _check_anchors(solo: Shot, shot: Shot, name: str) -> None:
    others = [other for other in shot.names if other != name]
    listed = ", ".join(map(shown, others)) or "none"
    for target in (target for target in solo.targets if target.character is not None):
        if target.character not in others:
            raise InputError(
                f"The target {shown(target.label)} is on {shown(target.character)}, which is no "
                f"other character of the shot. Those are: {listed}."
            )
        if any(each.is_keyed or each.locks_legs for each in shot.solos()):
            raise InputError(
                f"The target {shown(target.label)} is on another character, which needs a shot "
                "with no keys, future, loop or locked legs. Remove those, or place it in the world."
            )


def _check_solo(shot: Shot, live: Live | None) -> None:
    if shot.lock and (live or TRAITS[shot.engine].needs_physics):
        what = "A live shot" if live else f"The engine {shot.engine}"
        raise InputError(f"{what} cannot keep locked parts. Remove the lock.")
    if not TRAITS[shot.engine].reads_text and any(beat.task for beat in shot.beats):
        raise InputError(
            f"A task is done by prompts, which {TRAITS[shot.engine].label} does not read. "
            "Use auto or dip."
        )
    if live and (shot.motion or shot.is_keyed or shot.trim):
        raise InputError("A live shot cannot have keys, a future, a loop or motion of its own.")
