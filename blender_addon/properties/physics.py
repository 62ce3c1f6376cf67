"""The entries of a shot's lists that only physics reads: props, pushes and ranges."""

from typing import Any

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty
from bpy.types import Object, PropertyGroup

from ...bridge.directions import Limp
from ...rigs import smpl
from .joints import joint_items
from .parts import parts_property

SOLID_TYPES = ("MESH", "CURVE", "SURFACE", "FONT", "META")


def is_solid(_owner: Any, candidate: Object) -> bool:
    is_instance = candidate.instance_type == "COLLECTION" and candidate.instance_collection
    return candidate.type in SOLID_TYPES or bool(is_instance)


class BodyDoubleProp(PropertyGroup):
    object: PointerProperty(
        type=Object, name="Object", description="What the character can touch", poll=is_solid
    )
    shape: EnumProperty(
        name="Shape",
        description="What the object collides as",
        items=[
            ("box", "Box", "The object's bounding box", "MESH_CUBE", 0),
            ("cylinder", "Cylinder", "A cylinder along the object's Z axis", "MESH_CYLINDER", 1),
            ("sphere", "Sphere", "A ball that fills the bounding box", "MESH_UVSPHERE", 2),
            ("mesh", "Convex Mesh", "The mesh with its hollows filled", "MESH_ICOSPHERE", 3),
            ("exact", "Mesh", "The mesh as it is, hollows and all", "MESH_MONKEY", 4),
        ],
        options=set(),
    )
    use_mass: BoolProperty(
        name="Movable",
        description="It has a mass, so it can fall and be knocked over. Otherwise it is fixed",
        options=set(),
    )
    avoid: BoolProperty(
        name="Obstacle", description="The character is steered round it", options=set()
    )
    mass: FloatProperty(
        name="kg", description="The prop's mass", default=5, min=0.01, max=100_000, options=set()
    )


class BodyDoublePush(PropertyGroup):
    empty: PointerProperty(
        type=Object, name="Direction", description="The push goes along this object's Z axis"
    )
    joint: EnumProperty(
        name="Body Part",
        description="The part of the body that is pushed",
        items=joint_items(smpl.NAMES),
        default="spine3",
        options=set(),
    )
    frame: IntProperty(name="Frame", description="The frame on which it starts", options=set())
    seconds: FloatProperty(
        name="Seconds",
        description="How long it lasts",
        default=0.2,
        min=0.02,
        max=1800,
        soft_max=2,
        options=set(),
    )
    newtons: FloatProperty(
        name="Newtons",
        description="How hard it is. An adult weighs about 700",
        default=150,
        min=0,
        max=99_999,
        step=1000,
        precision=0,
        options=set(),
    )


class BodyDoubleAssist(PropertyGroup):
    frame_start: IntProperty(name="Start", description="The range's first frame", options=set())
    frame_end: IntProperty(name="End", description="The range's last frame", options=set())


class BodyDoubleLimp(PropertyGroup):
    frame_start: IntProperty(name="Start", description="The range's first frame", options=set())
    frame_end: IntProperty(name="End", description="The range's last frame", options=set())
    amount: FloatProperty(
        name="Amount",
        description="How limp it goes. A little makes it sag, and 1 makes it a ragdoll",
        default=1,
        min=0,
        max=1,
        subtype="FACTOR",
        options=set(),
    )
    seconds: FloatProperty(
        name="Seconds",
        description="How long the muscles take to let go",
        default=Limp.seconds,
        min=0,
        max=1800,
        soft_max=5,
        options=set(),
    )
    parts: parts_property("What goes limp", "whole_body")
    protect: BoolProperty(
        name="Protect Itself",
        description="As it falls, it puts its hands out and keeps its head from the ground",
        options=set(),
    )
