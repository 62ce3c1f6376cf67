"""What the add-on stores in the .blend: each character's shot, and each take's report."""

# Blender's stubs make the context's scene optional, which here it never is.
# mypy: no-strict-optional

import json
import uuid
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, Object, PropertyGroup, Scene

from ..bridge._limits import GUIDANCE, MAX_CHARACTERS
from ..bridge.take import Report
from ..rigs.errors import InputError
from .blocking.properties import JOINT_ITEMS as JOINT_ITEMS
from .blocking.properties import BodyDoubleBeat, BodyDoublePath, BodyDoubleTarget
from .curves import assign, slot_of
from .group.members import BodyDoubleMember, other_parts, shared
from .guided.properties import BodyDoubleGuided
from .inbetween.properties import BodyDoubleInbetween
from .live.properties import BodyDoubleLive
from .physics_properties import BodyDoubleAssist, BodyDoubleProp, BodyDoublePush
from .pose import in_scene as in_scene
from .review.properties import BodyDoubleDelivery, BodyDoubleListedTake
from .teaching.properties import BodyDoubleTeaching

# Blender does not save a property that is still at its default, so this is always set by hand.
DATA_VERSION = 1

# A custom property on the objects that make up a ghost.
GHOST = "bodydouble_ghost"

# One redraw shows the report of everyone in a group.
_REPORTS_KEPT = MAX_CHARACTERS + 1
_reports: dict[tuple[int, str], Report] = {}


def _playing_take(shot: Any) -> int:
    action = action_of(shot.id_data)
    return next((i for i, each in enumerate(shot.takes) if action and each.action == action), -1)


def _play_take(shot: Any, index: int) -> None:
    if 0 <= index < len(shot.takes) and shot.takes[index].action:
        rig, take = shot.id_data, shot.takes[index].action
        for each, part in {rig: take, **other_parts(bpy.context.scene, rig, take)}.items():
            assign(each, part, slot_of(each))


class BodyDoubleShot(PropertyGroup):
    version: IntProperty(options={"HIDDEN"})
    beats: CollectionProperty(type=BodyDoubleBeat)
    active_beat: IntProperty(name="Beat", options=set())
    targets: CollectionProperty(type=BodyDoubleTarget)
    active_target: IntProperty(name="Target", options=set())
    paths: CollectionProperty(type=BodyDoublePath)
    active_path: IntProperty(name="Path", options=set())
    inbetween: PointerProperty(type=BodyDoubleInbetween)
    engine: EnumProperty(
        name="Engine",
        description="The model that makes the motion",
        items=[
            ("auto", "Automatic", "Use whichever suits the shot, or each gap, best", 0),
            ("dip", "DiP", "Plans a second at a time, and understands the beats' text", 1),
            ("amdm", "A-MDM", "Goes frame by frame, and does not read text", 2),
            ("cloc", "Diffuse-CLoC", "Drives a simulated body to goals, round obstacles", 3),
        ],
        update=shared("engine"),
        options=set(),
    )
    guided: PointerProperty(type=BodyDoubleGuided)
    guidance: FloatProperty(
        name="Guidance",
        description="How hard it is steered to goals, and round obstacles and other characters",
        default=1,
        min=GUIDANCE[0],
        max=GUIDANCE[1],
        update=shared("guidance"),
        options=set(),
    )
    control: EnumProperty(
        name="Control",
        description="How A-MDM is led to targets, paths and velocities",
        items=[
            ("auto", "Automatic", "Use whichever suits the shot best", 0),
            ("controller", "Controller", "A trained policy nudges each step", 1),
            ("search", "Search", "Sample several steps and keep the best", 2),
            ("inpaint", "Inpaint", "Impose the way, and generate the rest of the body", 3),
        ],
        options=set(),
    )
    seed: IntProperty(
        name="Seed",
        description="The same seed gives the same take; another gives a variation",
        min=0,
        update=shared("seed"),
        options=set(),
    )
    variations: IntProperty(
        name="Takes",
        description="How many variations one press makes, on this seed and those after it",
        default=1,
        min=1,
        max=16,
        update=shared("variations"),
        options=set(),
    )
    physics: EnumProperty(
        name="Physics",
        description="For Generate and Live. In-between has its own setting",
        items=[
            ("off", "Off", "Bake the planned motion as it is. Fastest", 0),
            ("preview", "Preview", "A simulated body performs the plan, with limited help", 1),
            ("final", "Final", "It does so with no help, unless you allow some. Slowest", 2),
        ],
        default="preview",
        options=set(),
    )
    simulator: EnumProperty(
        name="Simulator",
        description="What simulates the body and the props",
        items=[
            ("mujoco", "MuJoCo", "Comes with the backend", 0),
            ("isaacgym", "Isaac Gym", "Your own install, named in the preferences", 1),
        ],
        update=shared("simulator"),
        options=set(),
    )
    tracker: EnumProperty(
        name="Tracker",
        description="What keeps the simulated body to the plan",
        items=[
            ("auto", "Automatic", "The optimiser in MuJoCo, and the policy in Isaac Gym", 0),
            ("ilqr", "Optimiser", "Keeps nearest to the plan, and uses props well", 1),
            ("policy", "Policy", "A trained network. Faster, but it leans on assist more", 2),
        ],
        update=shared("tracker"),
        options=set(),
    )
    gravity: FloatProperty(
        name="Gravity",
        description="In metres a second squared",
        default=9.81,
        min=0.1,
        max=50,
        update=shared("gravity"),
        options=set(),
    )
    strength: FloatProperty(
        name="Strength",
        description="A factor on what every joint can exert",
        default=1,
        min=0.1,
        max=10,
        update=shared("strength"),
        options=set(),
    )
    use_auto_mass: BoolProperty(
        name="Auto", description="Take the mass from the body's size", default=True, options=set()
    )
    mass: FloatProperty(
        name="Mass", description="In kilograms", default=70, min=0.1, max=10_000, options=set()
    )
    use_range: BoolProperty(
        name="Own Range",
        description="Choose the frames for Bake Physics. Otherwise it takes the whole Action",
        options=set(),
    )
    frame_start: IntProperty(name="Start", default=1, options=set())
    frame_end: IntProperty(name="End", default=100, options=set())
    props: CollectionProperty(type=BodyDoubleProp)
    active_prop: IntProperty(name="Prop", options=set())
    pushes: CollectionProperty(type=BodyDoublePush)
    active_push: IntProperty(name="Push", options=set())
    assists: CollectionProperty(type=BodyDoubleAssist)
    active_assist: IntProperty(name="Range", options=set())
    live: PointerProperty(type=BodyDoubleLive)
    delivery: PointerProperty(type=BodyDoubleDelivery)
    takes: CollectionProperty(type=BodyDoubleListedTake)
    active_take: IntProperty(name="Take", get=_playing_take, set=_play_take, options=set())
    ghost: PointerProperty(type=Object, options={"HIDDEN"})
    # The take that the props were last brought in step with, and the last take if it fell.
    followed: PointerProperty(type=Action, options={"HIDDEN"})
    fallen: PointerProperty(type=Action, options={"HIDDEN"})
    # What this object, a character or a prop, had before a take covered it.
    own_action: PointerProperty(type=Action, options={"HIDDEN"})
    own_rest: StringProperty(options={"HIDDEN"})


class BodyDoublePart(PropertyGroup):
    """A prop's part in a take."""

    object: PointerProperty(type=Object)
    action: PointerProperty(type=Action)
    slot: StringProperty()


class BodyDoubleTake(PropertyGroup):
    version: IntProperty(options={"HIDDEN"})
    report: StringProperty(options={"HIDDEN"})
    # It changes with the report, which is too long to read on every redraw.
    stamp: StringProperty(options={"HIDDEN"})
    previous: PointerProperty(type=Action, options={"HIDDEN"})
    props: CollectionProperty(type=BodyDoublePart, options={"HIDDEN"})
    seed: StringProperty(options={"HIDDEN"})
    # The same on each character's part in a group's take, and otherwise empty.
    together: StringProperty(options={"HIDDEN"})
    # JSON: the panel's settings, what was generated, and the constraints that are keyed off.
    shot: StringProperty(options={"HIDDEN"})
    ledger: StringProperty(options={"HIDDEN"})
    silenced: StringProperty(options={"HIDDEN"})
    has_gaps: BoolProperty(options={"HIDDEN"})
    is_prop: BoolProperty(options={"HIDDEN"})
    floor: FloatProperty(options={"HIDDEN"})
    # The armature's world matrix at the bake, or zeros if that was animated.
    placement: FloatVectorProperty(size=16, options={"HIDDEN"})


def is_character(settings: Any, candidate: Object) -> bool:
    is_real = candidate.type == "ARMATURE" and not candidate.get(GHOST)
    return is_real and in_scene(candidate, settings.id_data)


def _picked_member(settings: Any) -> int:
    rigs = [entry.rig for entry in settings.group]
    return rigs.index(settings.character) if settings.character in rigs else -1


def _pick_member(settings: Any, index: int) -> None:
    if 0 <= index < len(settings.group) and in_scene(settings.group[index].rig, settings.id_data):
        settings.character = settings.group[index].rig


class BodyDoubleScene(PropertyGroup):
    character: PointerProperty(
        type=Object,
        name="Character",
        description="The armature to animate. Each keeps its own beats and targets",
        poll=is_character,
    )
    group: CollectionProperty(type=BodyDoubleMember)
    active_member: IntProperty(
        name="Character to Edit", get=_picked_member, set=_pick_member, options=set()
    )
    teaching: PointerProperty(type=BodyDoubleTeaching)
    show_beats: BoolProperty(
        name="Beats on the Timeline",
        description="Show the beats at the foot of the Timeline, to draw, move and trim there",
        default=True,
        options=set(),
    )
    show_balance: BoolProperty(
        name="Balance and Contacts",
        description="Draw the take's centre of mass, and what the body touches",
        default=True,
        options=set(),
    )


CLASSES = (
    BodyDoubleBeat,
    BodyDoubleTarget,
    BodyDoubleProp,
    BodyDoublePush,
    BodyDoubleAssist,
    BodyDoublePath,
    BodyDoubleInbetween,
    BodyDoubleGuided,
    BodyDoubleMember,
    BodyDoubleLive,
    BodyDoubleDelivery,
    BodyDoubleListedTake,
    BodyDoubleShot,
    BodyDoublePart,
    BodyDoubleTake,
    BodyDoubleTeaching,
    BodyDoubleScene,
)
_OWNERS = {Object: BodyDoubleShot, Action: BodyDoubleTake, Scene: BodyDoubleScene}


def attach() -> None:
    for owner, group in _OWNERS.items():
        owner.bodydouble = PointerProperty(type=group)


def detach() -> None:
    for owner in _OWNERS:
        del owner.bodydouble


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
    action.bodydouble.seed = str(report.seed)
    action.bodydouble.stamp = uuid.uuid4().hex
    # `to_dict` copies every value, which would take longer than writing the keys does.
    action.bodydouble.report = json.dumps(report, default=vars)


def action_of(rig: Object) -> Action | None:
    return rig.animation_data.action if rig.animation_data else None


def is_take(action: Action | None) -> bool:
    return action is not None and 0 < action.bodydouble.version <= DATA_VERSION


def stored_report(action: Action | None) -> Report | None:
    """The take's report, which is parsed once however often it is drawn."""
    if not is_take(action):
        return None
    key = (action.session_uid, action.bodydouble.stamp)
    report = _reports.pop(key, None) or Report.from_dict(json.loads(action.bodydouble.report))
    _reports[key] = report
    if len(_reports) > _REPORTS_KEPT:
        del _reports[next(iter(_reports))]
    return report


def reported_action(rig: Object) -> Action | None:
    """The take whose report is on show: the last one if it fell, or else the assigned one."""
    return rig.bodydouble.fallen or action_of(rig)
