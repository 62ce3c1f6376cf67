"""What the add-on stores in the .blend: each character's shot, and each take's report."""

import json
from typing import Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, Context, Object, PropertyGroup, Scene

from ..bridge.shot import TARGET_JOINTS
from ..bridge.take import Report
from ..rigs.errors import InputError

# Blender does not save a property that is still at its default, so this is always set by hand.
DATA_VERSION = 1


def joint_label(joint: str) -> str:
    return joint.replace("_", " ").title()


# Enums are saved by number, so new joints go at the end.
JOINT_ITEMS = [(joint, joint_label(joint), "", index) for index, joint in enumerate(TARGET_JOINTS)]


class BodyDoubleBeat(PropertyGroup):
    text: StringProperty(name="Text", description='What the character does, such as "walk forward"')
    frame_start: IntProperty(name="Start", description="The beat's first frame", options=set())
    frame_end: IntProperty(name="End", description="The beat's last frame", options=set())


def _joint_changed(target: Any, _context: Context) -> None:
    target.use_height = target.joint != "pelvis"


class BodyDoubleTarget(PropertyGroup):
    empty: PointerProperty(type=Object, name="Empty", description="The object that marks the place")
    joint: EnumProperty(
        name="Joint",
        description="The part of the body that goes there",
        items=JOINT_ITEMS,
        update=_joint_changed,
        options=set(),
    )
    frame: IntProperty(name="Frame", description="The frame on which it is there", options=set())
    use_height: BoolProperty(
        name="Height",
        description="Match the empty's height too, not only its place on the ground",
        options=set(),
    )
    use_facing: BoolProperty(
        name="Facing",
        description="Turn the body to face along the empty's -Y axis, which an arrow shows",
        options=set(),
    )


class BodyDoubleShot(PropertyGroup):
    version: IntProperty(options={"HIDDEN"})
    beats: CollectionProperty(type=BodyDoubleBeat)
    active_beat: IntProperty(name="Beat", options=set())
    targets: CollectionProperty(type=BodyDoubleTarget)
    active_target: IntProperty(name="Target", options=set())
    seed: IntProperty(
        name="Seed",
        description="The same seed gives the same take; another gives a variation",
        min=0,
        options=set(),
    )
    physics: EnumProperty(
        name="Physics",
        items=[
            ("off", "Off", "Bake the planned motion as it is. Fastest", 0),
            ("preview", "Preview", "A simulated body performs the plan, with limited help", 1),
        ],
        default="preview",
        options=set(),
    )


class BodyDoubleTake(PropertyGroup):
    version: IntProperty(options={"HIDDEN"})
    report: StringProperty(options={"HIDDEN"})


def _is_armature(settings: Any, candidate: Object) -> bool:
    return candidate.type == "ARMATURE" and in_scene(candidate, settings.id_data)


class BodyDoubleScene(PropertyGroup):
    character: PointerProperty(
        type=Object,
        name="Character",
        description="The armature to animate. Each keeps its own beats and targets",
        poll=_is_armature,
    )


CLASSES = (BodyDoubleBeat, BodyDoubleTarget, BodyDoubleShot, BodyDoubleTake, BodyDoubleScene)
_OWNERS = {Object: BodyDoubleShot, Action: BodyDoubleTake, Scene: BodyDoubleScene}


def attach() -> None:
    for owner, group in _OWNERS.items():
        owner.bodydouble = PointerProperty(type=group)


def detach() -> None:
    for owner in _OWNERS:
        del owner.bodydouble


def in_scene(candidate: Object | None, scene: Scene) -> bool:
    """Deleting an object that a property points to leaves it in the file, but in no scene."""
    return candidate is not None and scene.objects.get(candidate.name) == candidate


def character_of(scene: Scene) -> Object | None:
    rig = scene.bodydouble.character
    return rig if in_scene(rig, scene) else None


def check_version(rig: Object) -> None:
    if rig.bodydouble.version > DATA_VERSION:
        raise InputError(
            f'"{rig.name}" was saved by a newer Body Double (data version '
            f"{rig.bodydouble.version}; this one reads up to {DATA_VERSION}). Update the add-on."
        )


def store_report(action: Action, report: Report) -> None:
    action.bodydouble.version = DATA_VERSION
    action.bodydouble.report = json.dumps(report.to_dict())


def action_of(rig: Object) -> Action | None:
    return rig.animation_data.action if rig.animation_data else None


def stored_report(action: Action | None) -> Report | None:
    if action is None or action.bodydouble.version != DATA_VERSION:
        return None
    return Report.from_dict(json.loads(action.bodydouble.report))
