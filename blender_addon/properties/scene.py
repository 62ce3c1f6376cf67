"""What a scene stores: the character that is being edited, and the group."""

from typing import Any

from bpy.props import BoolProperty, CollectionProperty, EnumProperty, IntProperty, PointerProperty
from bpy.types import Collection, Object, PropertyGroup, Scene

from ..blender.scene import in_scene
from .group import BodyDoubleMember
from .overrides import make_editable
from .teaching import BodyDoubleTeaching

# A custom property on the objects that make up a ghost.
GHOST = "bodydouble_ghost"
# An armature with fewer bones is a door or a crane, and no humanoid.
_FEWEST_BONES = 15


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
        update=lambda settings, _context: make_editable(settings.character),
    )
    job: EnumProperty(
        name="Job",
        items=[
            ("generate", "Text", "Block a shot in words", 0),
            ("inbetween", "Poses", "Fill the gaps between the poses that you have keyed", 1),
            ("bake_physics", "Physics", "Have a simulated body perform any animation", 2),
            ("make_clips", "Clips", "Make a game's cycles and clips, and export them", 3),
        ],
        options=set(),
    )
    group: CollectionProperty(type=BodyDoubleMember)
    active_member: IntProperty(
        name="Character to Edit", get=_picked_member, set=_pick_member, options=set()
    )
    set_collection: PointerProperty(
        type=Collection,
        name="Set",
        description="The collection whose objects every character walks on and bumps into",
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


def character_of(scene: Scene) -> Object | None:
    rig = scene.bodydouble.character
    return rig if in_scene(rig, scene) else None


def follow_active(scene: Scene, active: Object | None) -> None:
    """Edit the character that has just been clicked, by its armature or by its mesh."""
    rig = active and (active if active.type == "ARMATURE" else active.find_armature())
    settings = scene.bodydouble
    is_humanoid = rig and len(rig.data.bones) >= _FEWEST_BONES
    if is_humanoid and rig != settings.character and is_character(settings, rig):
        settings.character = rig
