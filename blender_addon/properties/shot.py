"""What a character stores: its shot, its settings and its list of takes."""

from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Action, Object, PropertyGroup

from ...bridge._limits import GUIDANCE
from ...bridge.engines import TRAITS, Traits
from ...rigs.errors import InputError
from ..blender.curves import action_of, slot_of, switch_to
from .body import BodyDoubleBody
from .clips import BodyDoubleClip, speed_property
from .directions import BodyDoubleBeat, BodyDoublePath, BodyDoubleTarget
from .group import other_parts, shared
from .hands import BodyDoubleHandShape
from .looks import BodyDoubleLook
from .parts import BodyDoubleLock
from .physics import BodyDoubleAssist, BodyDoubleLimp, BodyDoubleProp, BodyDoublePush
from .settings import BodyDoubleDelivery, BodyDoubleGuided, BodyDoubleInbetween, BodyDoubleLive
from .take import DATA_VERSION, BodyDoubleListedTake


def _playing_take(shot: Any) -> int:
    action = action_of(shot.id_data)
    return next((i for i, each in enumerate(shot.takes) if action and each.action == action), -1)


def _play_take(shot: Any, index: int) -> None:
    if 0 <= index < len(shot.takes) and shot.takes[index].action:
        _play(shot.id_data, shot.takes[index].action)


def _play_clip(shot: Any, _context: Any) -> None:
    if 0 <= shot.active_clip < len(shot.clips) and (action := shot.clips[shot.active_clip].action):
        _play(shot.id_data, action)


def _play(rig: Object, take: Action) -> None:
    for each, part in {rig: take, **other_parts(bpy.context.scene, rig, take)}.items():
        switch_to(each, part, slot_of(each))


class BodyDoubleShot(PropertyGroup):
    version: IntProperty(options={"HIDDEN"})
    beats: CollectionProperty(type=BodyDoubleBeat)
    active_beat: IntProperty(name="Beat", options=set())
    targets: CollectionProperty(type=BodyDoubleTarget)
    active_target: IntProperty(name="Target", options=set())
    paths: CollectionProperty(type=BodyDoublePath)
    active_path: IntProperty(name="Path", options=set())
    looks: CollectionProperty(type=BodyDoubleLook)
    active_look: IntProperty(name="Look", options=set())
    hand_shapes: CollectionProperty(type=BodyDoubleHandShape)
    active_hand_shape: IntProperty(name="Shape", options=set())
    use_fingers: BoolProperty(
        name="Animate Fingers",
        description="Shape the hands for each action. Fingers that you have keyed stay yours",
        default=True,
        options=set(),
    )
    lock: PointerProperty(type=BodyDoubleLock)
    inbetween: PointerProperty(type=BodyDoubleInbetween)
    engine: EnumProperty(
        name="Engine",
        description="The model that makes the motion",
        items=[(name, t.label, t.description, n) for n, (name, t) in enumerate(TRAITS.items())],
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
        update=shared("control"),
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
        description="For Generate, Live and Bake Physics. In-between has its own setting",
        items=[
            ("off", "Off", "Bake the planned motion as it is. Fastest", 0),
            ("auto", "Auto", "A simulated body performs the plan, with help as a last resort", 3),
            ("preview", "Preview", "A simulated body performs the plan, with limited help", 1),
            ("final", "Final", "It does so with no help, unless you allow some. Slowest", 2),
        ],
        default="auto",
        update=shared("physics"),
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
    body: PointerProperty(type=BodyDoubleBody)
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
    limps: CollectionProperty(type=BodyDoubleLimp)
    active_limp: IntProperty(name="Range", options=set())
    live: PointerProperty(type=BodyDoubleLive)
    delivery: PointerProperty(type=BodyDoubleDelivery)
    clips: CollectionProperty(type=BodyDoubleClip)
    active_clip: IntProperty(name="Clip", update=_play_clip, options=set())
    cycle_speed: speed_property()
    takes: CollectionProperty(type=BodyDoubleListedTake)
    active_take: IntProperty(name="Take", get=_playing_take, set=_play_take, options=set())
    ghost: PointerProperty(type=Object, options={"HIDDEN"})
    # The take that the props were last brought in step with, and the last take if it fell.
    followed: PointerProperty(type=Action, options={"HIDDEN"})
    fallen: PointerProperty(type=Action, options={"HIDDEN"})
    # What this object, a character or a prop, had before a take covered it.
    own_action: PointerProperty(type=Action, options={"HIDDEN"})
    own_rest: StringProperty(options={"HIDDEN"})


def check_version(rig: Object) -> None:
    if rig.bodydouble.version > DATA_VERSION:
        raise InputError(
            f'"{rig.name}" was saved by a newer Body Double (data version '
            f"{rig.bodydouble.version}; this one reads up to {DATA_VERSION}). Update the add-on."
        )


def engine_of(rig: Object) -> Traits:
    return TRAITS[rig.bodydouble.engine]


def highlighted_beat(shot: Any) -> Any:
    """None if the engine reads no beats, since the panel then hides them."""
    is_shown = 0 <= shot.active_beat < len(shot.beats) and engine_of(shot.id_data).has_beats
    return shot.beats[shot.active_beat] if is_shown else None
