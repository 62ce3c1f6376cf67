"""Refusing a shot that its engine cannot make."""

from ...bridge.actor import blaming, described
from ...bridge.engines import TRAITS
from ...bridge.shot import Shot
from ...rigs import smpl
from ...rigs.errors import InputError, shown
from ..diffusion.features import FPS
from ..live import Live
from ..physics.grips import TORN
from ..report.take_report import is_acted
from ..scene.props import Scene
from ..script.grasps import gap, prop_pose
from ..script.pairs import KINDS
from ..steering.handling import pose_of
from .handled_keys import from_first_key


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
    if shot.others:
        _check_cast(shot)
    for name, solo in zip(shot.names, shot.solos(), strict=True):
        with blaming(name):
            _check_looks(solo, [other for other in shot.names if other != name])
            _check_anchors(solo, shot, name)
            _check_pairs(solo, shot, name)
            _check_solo(solo, live)


def _check_cast(shot: Shot) -> None:
    if shot.motion and TRAITS[shot.engine].needs_physics and len(shot.others) > len(shot.partners):
        raise InputError(
            f"The engine {shot.engine} cannot act beside a motion that is being simulated. "
            "Use another engine, or give that motion to another character as its animation."
        )
    loose = [prop.name for prop in shot.props if prop.mass]
    if loose and shot.simulator != "mujoco" and shot.physics != "off":
        raise InputError(
            f"Isaac Gym simulates each character apart, so they cannot share {shown(loose[0])}, "
            "which has a mass. Use the simulator mujoco, or make it fixed."
        )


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
    for beat in (beat for beat in solo.beats if beat.task and beat.task.kind == "hand_over"):
        if beat.task and beat.task.character not in set(others) - set(shot.partners):
            raise InputError(
                f"The beat {shown(beat.text)} hands over to {shown(beat.task.character)}, which is "
                "no other character that the shot moves. Add it to the shot, or to the group."
            )
    for target in (target for target in solo.targets if target.character is not None):
        if target.character not in others:
            raise InputError(
                f"The target {shown(target.label)} is on {shown(target.character)}, which is no "
                f"other character of the shot. Those are: {listed}."
            )
        if solo.is_keyed or solo.locks_legs or solo.motion:
            raise InputError(
                f"The target {shown(target.label)} is on another character, which needs one with "
                "no keys, future, loop, motion or locked legs. Remove those, or place it in the "
                "world."
            )


def _check_pairs(solo: Shot, shot: Shot, name: str) -> None:
    others = [other for other in shot.names if other != name]
    for beat in solo.beats:
        if beat.task is None or beat.task.kind not in KINDS:
            continue
        owner, other = f"The beat {shown(beat.text)}", beat.task.character or ""
        if other not in others:
            raise InputError(
                f"{owner} is done with {shown(other)}, which is no other character of the shot. "
                f"Those are: {', '.join(map(shown, others)) or 'none'}."
            )
        if solo.is_keyed or solo.locks_legs:
            raise InputError(
                f"{owner} has to go to {described(other)}, so its character can have no keys, "
                "future, loop or locked legs. Remove those, or give the beat to the other."
            )
        if beat.task.kind == "shove" and shot.simulator != "mujoco" and shot.physics != "off":
            raise InputError(f"{owner} needs two bodies that touch. Use the simulator mujoco.")
        (first, last), kind = beat.frames, KINDS[beat.task.kind]
        if kind.offer and (animation := shot.partners.get(other)):
            during = animation[first - shot.frames[0] : last - shot.frames[0] + 1]
            if kind.cue(during.resampled(FPS)) is None:
                raise InputError(
                    f"{owner} needs {described(other)} to {kind.offer} on frames {first} to "
                    f"{last}, and its animation does not. Move the beat to where it does."
                )


def _check_handling(shot: Shot) -> None:
    name = shown(min(shot.handled))
    if shot.loop:
        raise InputError(
            f"A loop cannot handle {name}, which would have to be back where it began. Turn the "
            "loop off, or remove the task."
        )
    if shot.lock:
        raise InputError(f"A take with locked parts cannot handle {name}. Redo the whole body.")
    if shot.simulator != "mujoco" or not TRAITS[shot.engine].reads_text:
        raise InputError(f"Handling {name} needs the simulator mujoco, and the engine auto or dip.")
    scene = Scene(from_first_key(shot).history or smpl.standing(shot.character), shot.props)
    for each in shot.holding:
        prop, wrist = scene.prop(each.prop), smpl.NAMES.index(each.joint)
        hand, placed = pose_of(scene.body, wrist)[-1], prop_pose(scene, each.prop)
        if (way := gap(prop, placed, shot.character, wrist, hand)) > TORN * scene.size:
            raise InputError(
                f"The {each.joint.replace('_wrist', ' hand')} is to start with {shown(each.prop)} "
                f"in it, but is {way * 100:.0f} cm away. Bring the two together, or start before "
                "it is picked up."
            )


def _check_solo(shot: Shot, live: Live | None) -> None:
    if live and not is_acted(shot) and any(look.character is not None for look in shot.looks):
        raise InputError("A live shot cannot look at another character. Look at a position.")
    if shot.lock and (live or TRAITS[shot.engine].needs_physics):
        what = "A live shot" if live else f"The engine {shot.engine}"
        raise InputError(f"{what} cannot keep locked parts. Remove the lock.")
    if not TRAITS[shot.engine].reads_text and any(beat.task for beat in shot.beats):
        raise InputError(
            f"A task is done by prompts, which {TRAITS[shot.engine].label} does not read. "
            "Use auto or dip."
        )
    if shot.handled:
        _check_handling(shot)
    if live and (shot.motion or shot.is_keyed or shot.trim):
        raise InputError("A live shot cannot have keys, a future, a loop or motion of its own.")
