"""The entries of a shot's lists of beats, targets and paths."""

from typing import Any

from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Context, Object, PropertyGroup

from ...bridge._limits import MAX_COUNT, NOTE
from ...bridge.directions import HANDLING, STRIKING_JOINTS
from ..blender.overrides import try_remove
from .group import join
from .joints import JOINT_ITEMS, joint_items
from .parts import parts_property

# What a new character's beat says.
STOCK_TEXT = "walk forward"
# The handling tasks to which an empty gives a place.
PLACED_TASKS = ("put_down", "throw", "push", "pull")
PATH_KINDS = [
    ("curve", "Curve", "Follow a curve from its start to its end", "CURVE_BEZCURVE", 0),
    ("velocity", "Velocity", "Hold a speed, the way that an arrow points", "FORWARD", 1),
]


def _is_listed_prop(beat: Any, candidate: Object) -> bool:
    sets = (scene.bodydouble.set_collection for scene in candidate.users_scene)
    in_set = any(each and candidate.name in each.all_objects for each in sets)
    return in_set or any(entry.object == candidate for entry in beat.id_data.bodydouble.props)


def _is_another(beat: Any, candidate: Object) -> bool:
    return bool(
        candidate.type == "ARMATURE" and candidate != beat.id_data and not candidate.library
    )


def _character_changed(beat: Any, context: Context) -> None:
    if beat.character and _is_another(beat, beat.character):
        join(context.scene, beat.id_data)
        join(context.scene, beat.character)
        # The beat that it was added with, unless that has been put to use, would walk it away.
        other = beat.character.bodydouble
        is_stock = [(b.text, b.read_text, b.task) for b in other.beats] == [
            (STOCK_TEXT, "", "none")
        ]
        if is_stock and not (other.takes or other.targets or other.paths):
            try_remove(other.beats, 0)


def is_movable(entry: Any) -> bool:
    """Whether one of the list of props has a mass: its own, or the usual one if it is handled."""
    beats = entry.id_data.bodydouble.beats
    return entry.use_mass or any(b.task in HANDLING and b.prop == entry.object for b in beats)


def _factor(name: str, description: str) -> Any:
    least, most = NOTE
    limits: Any = {"min": least, "max": most, "soft_min": 0.6, "soft_max": 1.5}
    return FloatProperty(name=name, description=description, default=1, options=set(), **limits)


class BodyDoubleBeat(PropertyGroup):
    text: StringProperty(name="Text", description='What the character does, such as "walk forward"')
    frame_start: IntProperty(name="Start", description="The beat's first frame", options=set())
    frame_end: IntProperty(name="End", description="The beat's last frame", options=set())
    parts: parts_property("What does it. Without the legs, it rides on other beats", "whole_body")
    count: IntProperty(
        name="Count",
        description="How many times it is done. 0 leaves that to the action",
        min=0,
        max=MAX_COUNT,
        options=set(),
    )
    speed: _factor("Speed", "A factor on the performance's tempo")
    size: _factor("Size", "A factor on how far the performance reaches, or on a gait's steps")
    limp: FloatProperty(
        name="Limp",
        description="How limp the body is in this beat, under physics. At 1 it is a ragdoll",
        min=0,
        max=1,
        subtype="FACTOR",
        options=set(),
    )
    # How the backend read the text, which holds for as long as that is still ``read_text``.
    read_text: StringProperty(options={"HIDDEN"})
    action: StringProperty(options={"HIDDEN"})
    notes: StringProperty(options={"HIDDEN"})
    is_marked: BoolProperty(options={"HIDDEN"})
    least_seconds: FloatProperty(options={"HIDDEN"})
    task: EnumProperty(
        name="Task",
        description="Something to get done. The beat ends as soon as it is",
        items=[
            ("none", "No Task", "The beat lasts until its last frame", 0),
            ("reach", "Reach", "Go to an empty's place on the ground", 1),
            ("strike", "Strike", "Topple a movable prop with a hand or a foot", 2),
            ("sit", "Sit", "Sit on a chair, a sofa, a bench or a plain solid", 3),
            ("lean", "Lean", "Lean on a wall or a table until the beat ends", 40),
            ("get_up", "Get Up", "Stand up", 4),
            ("shake_hands", "Shake Hands", "Meet another character, and shake right hands", 20),
            ("high_five", "High Five", "Meet another character, and slap right hands", 21),
            ("shove", "Shove", "Push another character. A Size of 1.5 or more knocks it down", 22),
            ("talk", "Talk", "Meet another character, and take turns to talk and listen", 23),
            ("pick_up", "Pick Up", "Walk up to a prop, lift it, and then carry it", 30),
            ("put_down", "Put Down", "Carry a prop to an empty, and put it there", 31),
            ("throw", "Throw", "Throw a prop ahead, or at an empty", 32),
            ("hand_over", "Hand Over", "Bring a prop to another character of the group", 33),
            ("push", "Push", "Push a prop along the floor, ahead or to an empty", 34),
            ("pull", "Pull", "Pull a prop along the floor, back or to an empty", 35),
            ("open", "Open", "Open a door, whose origin is its hinge, and go through", 36),
        ],
        options=set(),
    )
    empty: PointerProperty(type=Object, name="Goal", description="The object that marks the place")
    prop: PointerProperty(
        type=Object, name="Prop", description="A prop, or part of the set", poll=_is_listed_prop
    )
    character: PointerProperty(
        type=Object,
        name="Character",
        description="The other character. It joins the group",
        poll=_is_another,
        update=_character_changed,
    )
    joint: EnumProperty(
        name="With",
        description="The hand or foot that strikes",
        items=joint_items(STRIKING_JOINTS),
        default="right_foot",
        options=set(),
    )
    hand: EnumProperty(
        name="With",
        items=[
            ("auto", "One or Both Hands", "As the prop needs", 0),
            ("left_wrist", "Left Hand", "", 1),
            ("right_wrist", "Right Hand", "", 2),
        ],
        options=set(),
    )
    swing: EnumProperty(
        name="Swing",
        items=[
            ("away", "Opens Away", "The character pushes the door", 0),
            ("toward", "Opens Toward", "The character pulls the door, and steps back with it", 1),
        ],
        options=set(),
    )
    grip: PointerProperty(
        type=Object, name="Grip", description="An empty that marks where to take hold of the prop"
    )


def is_marked(beat: Any) -> bool:
    """Whether some of its words were not understood."""
    return bool(beat.is_marked and beat.read_text == beat.text)


def least_seconds(rig: Object) -> dict[str, float]:
    """What the actions of its beats need, by the texts that have been read."""
    return {beat.read_text: beat.least_seconds for beat in rig.bodydouble.beats}


def _joint_changed(target: Any, _context: Context) -> None:
    target.use_height = target.joint != "pelvis"


def _follow_changed(target: Any, context: Context) -> None:
    if not target.is_property_set("frame_start"):
        target.frame_start = target.frame - context.scene.render.fps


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
    is_moving: BoolProperty(
        name="Follow",
        description="Stay on the empty as it moves, from an earlier frame up to the target's own",
        update=_follow_changed,
        options=set(),
    )
    frame_start: IntProperty(
        name="From", description="The first frame on which it is followed", options=set()
    )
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
    use_rotation: BoolProperty(
        name="Rotation",
        description="Turn the hand or foot as the empty is turned. Unturned, it is as in a T-pose",
        options=set(),
    )


def _fits(path: Any, candidate: Object) -> bool:
    return path.kind != "curve" or candidate.type == "CURVE"


class BodyDoublePath(PropertyGroup):
    kind: EnumProperty(name="Kind", items=PATH_KINDS, options=set())
    empty: PointerProperty(
        type=Object,
        name="Object",
        description="The curve to follow, or the object along whose Z axis to go",
        poll=_fits,
    )
    joint: EnumProperty(
        name="Joint",
        description="The part of the body that follows the curve",
        items=JOINT_ITEMS,
        update=_joint_changed,
        options=set(),
    )
    use_height: BoolProperty(
        name="Height",
        description="Match the curve's height too, not only its way over the ground",
        options=set(),
    )
    speed: FloatProperty(
        name="Speed",
        description="In metres a second. A walk is about 1.3",
        default=1.3,
        min=0,
        max=100,
        soft_max=6,
        options=set(),
    )
    frame_start: IntProperty(name="Start", description="The path's first frame", options=set())
    frame_end: IntProperty(name="End", description="The path's last frame", options=set())
