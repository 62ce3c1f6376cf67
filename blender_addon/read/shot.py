"""Make a rig readable, and read the settings that every shot has."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from bpy.types import Object, Scene

from ...bridge.shot import Shot
from ...rigs.errors import InputError
from ..blender.scene import evaluating, in_scene, scene_fps, visiting_frames
from ..properties.markers import markers
from ..properties.shot import check_version, engine_of
from ..properties.take import is_adjustment
from ..rigging.model import body_mass
from ..takes.playing import follow, moved_props
from .directions import assist_ranges, hand_shapes, limp_ranges


@contextmanager
def reading(scene: Scene, rig: Object) -> Iterator[None]:
    """Make the rig and its markers readable on any frame, and then put everything back."""
    check_version(rig)
    check_animatable(rig)
    follow(rig)
    items = [item for item in (*markers(rig), *moved_props(rig)) if in_scene(item, scene)]
    with evaluating(scene, [rig, *items]), visiting_frames(scene):
        yield


def check_animatable(rig: Object) -> None:
    animation = rig.animation_data
    if rig.library:
        problem = "is linked from another file. Make it local, or make a library override"
    elif rig.mode == "EDIT":
        problem = "is in Edit Mode. Switch to Object Mode or Pose Mode"
    elif rig.data.pose_position == "REST":
        problem = "shows its Rest Position. Choose Pose Position in its armature properties"
    elif animation and animation.use_tweak_mode:
        problem = "has an NLA strip in Tweak Mode. Leave that mode with Tab in the NLA editor"
    elif (
        animation and animation.use_nla and (solo := [t for t in animation.nla_tracks if t.is_solo])
    ):
        problem = (
            f'plays only the solo NLA track "{solo[0].name}". Turn off its star in the NLA editor'
        )
    elif animation and is_adjustment(animation.action):
        problem = "has an adjustment layer. Press Merge Layer, under Bake, or choose a take"
    elif animation and (animation.action_blend_type != "REPLACE" or animation.action_influence < 1):
        problem = "blends its Action. In the NLA editor, set Blending to Replace and Influence to 1"
    else:
        return
    raise InputError(f'"{rig.name}" {problem}.')


def read_settings(scene: Scene, rig: Object, frames: tuple[int, int], **fields: Any) -> Shot:
    """As much of a shot as is known without going to another frame."""
    settings, engine = rig.bodydouble, engine_of(rig)
    fields["physics"] = physics_for(rig, fields.get("physics", settings.physics))
    return Shot(
        frames,
        scene_fps(scene),
        seed=settings.seed,
        engine=settings.engine,
        control=settings.control if engine.has_control else "auto",
        guidance=_typed(settings.guidance) if engine.has_guidance else 1.0,
        simulator=settings.simulator,
        tracker=settings.tracker if has_tracker_choice(rig) else "auto",
        gravity=_typed(settings.gravity),
        strength=_typed(settings.strength),
        mass=body_mass(rig) if settings.use_auto_mass else _typed(settings.mass),
        assist=assist_ranges(rig, range(frames[0], frames[1] + 1)),
        limp=limp_ranges(rig, range(frames[0], frames[1] + 1)),
        hands=hand_shapes(rig, range(frames[0], frames[1] + 1)),
        **fields,
    )


def has_tracker_choice(rig: Object) -> bool:
    """Isaac Gym has only the policy, and an engine that drives the body needs none."""
    return rig.bodydouble.simulator == "mujoco" and not engine_of(rig).needs_physics


def physics_for(rig: Object, chosen: str) -> str:
    """Some engines always simulate. The setting, which the panel then hides, is left as it is."""
    return "preview" if chosen == "off" and engine_of(rig).needs_physics else chosen


def _typed(value: float) -> float:
    """Blender keeps single precision, in which 9.81 is not the shot's default."""
    return float(f"{value:.6g}")
