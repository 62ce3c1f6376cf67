"""Write chosen Actions to glTF and FBX, each under its name, by way of a passing double."""

import math
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, cast

import bpy
import numpy as np
from bpy.types import Action, Collection, Mesh, Object, Scene

from ...rigs.errors import InputError
from ...rigs.formats.files import check_outputs, replacing
from ..blender.curves import action_of, assign, frames_of, own_curves, replace_keys, slot_of
from ..blender.scene import ancestors, keeping_selection, visiting_frames
from ..blender.units import key_time
from ..properties.scene import GHOST
from ..properties.take import is_take
from ..rigging.binding import bind
from ..rigging.game_skeleton import join_deform_bones
from ..rigging.tree import is_rigify
from ..takes.ledger import load_ledger
from ..takes.playing import go_home, own_pose, restorer, switch_on, unfollowed
from ..takes.settings import remembered
from .exported_props import add_prop_bones, key_prop_bones, prop_paths
from .travel import key_travel, root_bone


def export_clips(
    scene: Scene, rig: Object, clips: Mapping[str, Action], paths: Sequence[Path], in_place: bool
) -> None:
    """The files hold the character, these clips and their props. The scene is left as it was.

    Args:
        paths: Each is a .glb or an .fbx.
    """
    check_paths(paths)
    with visiting_frames(scene), keeping_selection(bpy.context), unfollowed(), ExitStack() as undo:
        collection = bpy.data.collections.new("Body Double Export")
        undo.callback(bpy.data.collections.remove, collection)
        scene.collection.children.link(collection)
        double = _double(scene, rig, collection, undo)
        _lay_out(scene, double, clips, in_place, undo)
        if is_rigify(rig):
            join_deform_bones(double, "root")
        for path in paths:
            name, deform_only, settings = _EXPORTERS[path.suffix.lower()]
            settings = settings | {deform_only: is_rigify(rig), "collection": collection.name}
            with replacing(path) as partial:
                getattr(bpy.ops.export_scene, name)(filepath=str(partial), **settings)


def check_paths(paths: Sequence[Path]) -> None:
    for path in paths:
        if (suffix := path.suffix.lower()) not in _EXPORTERS:
            raise InputError(f'Cannot export to "{path.name}". End it with .glb or .fbx.')
        if _EXPORTERS[suffix][0] not in dir(bpy.ops.export_scene):
            raise InputError(f"Blender's {suffix} exporter is off. Turn it on under Add-ons.")
    check_outputs({f"the {path.suffix} file": path for path in paths})


# Each format's operator, its switch that leaves control bones out, and its other settings.
_EXPORTERS: dict[str, tuple[str, str, dict[str, Any]]] = {
    ".glb": (
        "gltf",
        "export_def_bones",
        {
            "export_format": "GLB",
            "use_active_scene": True,
            "export_animation_mode": "NLA_TRACKS",
            "export_anim_slide_to_zero": True,
            "export_optimize_animation_size": False,
            "export_optimize_animation_keep_anim_object": True,
        },
    ),
    ".fbx": (
        "fbx",
        "use_armature_deform_only",
        {
            "add_leaf_bones": False,
            "bake_anim_use_all_actions": False,
            "bake_anim_simplify_factor": 0,
        },
    ),
}


def _double(scene: Scene, rig: Object, collection: Collection, undo: ExitStack) -> Object:
    """A copy of the rig and its skin under their own names, in its own pose and with no keys."""
    parts = [
        item
        for item in scene.objects
        if item.type == "MESH" and item.visible_get() and not item.get(GHOST)
        if rig in (*ancestors(item), *(getattr(each, "object", None) for each in item.modifiers))
    ]
    copies = {item: _copy(item, collection, undo) for item in (rig, *parts)}
    double, take = copies[rig], action_of(rig)
    double.data = bones = _own_copy(double.data)
    undo.callback(bpy.data.armatures.remove, bones)
    for item, copy in list(copies.items())[1:]:
        copy.parent = copies.get(item.parent, double)
        copy.matrix_parent_inverse = item.matrix_parent_inverse
        if item.parent not in copies:
            copy.parent_type, copy.matrix_basis = "OBJECT", item.matrix_world
            copy.matrix_parent_inverse = rig.matrix_world.inverted()
        for modifier in copy.modifiers:
            if getattr(modifier, "object", None) == rig:
                modifier.object = double
    tracks = double.animation_data_create().nla_tracks
    while tracks:
        tracks.remove(tracks[0])
    assign(double, None)
    double.animation_data.use_nla = True
    switch_on(double, take)
    go_home(double, take)
    if is_take(take):
        own_pose(double, rig.bodydouble.own_rest)
    bpy.context.view_layer.update()
    if root_bone(double, bind(double)):
        # Unreal makes the object a bone above the root, unless it has this name.
        _rename(double, "Armature", undo)
    return double


def _copy(item: Object, collection: Collection, undo: ExitStack) -> Object:
    copy: Object = _own_copy(item)
    undo.callback(_remove, copy)
    collection.objects.link(copy)
    copy.hide_viewport = False
    _rename(copy, item.name, undo)
    return copy


def _own_copy(block: Any) -> Any:
    copy = block.copy()
    return copy.make_local(clear_liboverride=True) if copy.override_library else copy


def _remove(copy: Object) -> None:
    # Removing an armature's data has removed the armature too.
    with suppress(ReferenceError):
        bpy.data.objects.remove(copy)


def _rename(item: Object, name: str, undo: ExitStack) -> None:
    """Borrow a name from whichever object has it."""
    holder: Object = bpy.data.objects.get((name, None))
    if holder and holder != item and not holder.override_library:
        holder.name = "~" + name
        undo.callback(setattr, holder, "name", name)
        undo.callback(_give_up, name)
    item.name = name


def _give_up(name: str) -> None:
    borrower: Object = bpy.data.objects.get((name, None))
    if borrower:
        borrower.name = "~~" + name


def _lay_out(
    scene: Scene, double: Object, clips: Mapping[str, Action], in_place: bool, undo: ExitStack
) -> None:
    """Give the double a track for each clip, with a copy of its Action that travels as asked."""
    restore, made, paths = restorer([double]), {}, {}
    binding = bind(double)
    hips, root = binding.layout.controls.travel, root_bone(double, binding)
    parent = root.name if root else ""
    for name, action in clips.items():
        copy = action.copy()
        undo.callback(bpy.data.actions.remove, copy)
        assign(double, copy, next((slot.identifier for slot in _slots(copy)), ""))
        if not own_curves(double):
            raise InputError(f'The Action of the clip "{name}" has no keys for this character.')
        frames = _clip_frames(copy)
        copy.use_frame_range = True
        copy.frame_start, copy.frame_end = key_time(frames[0]), key_time(frames[-1])
        paths[name] = prop_paths(scene, double, hips, action, frames)
        scene.frame_set(frames[0])
        key_travel(scene, double, bind(double), frames, in_place, centred=True)
        keyed = {(curve.data_path, curve.array_index) for curve in own_curves(double)}
        made[name] = copy, slot_of(double), frames, keyed
        restore()
    world, double.parent = double.matrix_world.copy(), None
    double.constraints.clear()
    double.matrix_basis = world
    props = list(dict.fromkeys(prop for each in paths.values() for prop in each))
    bones, skins = add_prop_bones(scene, double, parent, props)
    for name, skin in skins.items():
        undo.callback(bpy.data.meshes.remove, cast(Mesh, skin.data))
        _rename(skin, name, undo)
    # Or a clip would keep what the one before it left on a bone that it does not key.
    resting = {key: _value(double, *key) for *_, keyed in made.values() for key in keyed}
    for name, (copy, slot, frames, keyed) in made.items():
        assign(double, copy, slot)
        for key, value in resting.items():
            if key not in keyed and value is not None:
                replace_keys(double, *key, "", np.array([[frames[0], value]]))
        key_prop_bones(scene, double, hips, bones, paths[name], frames)
        track = double.animation_data.nla_tracks.new()
        strip = track.strips.new(name, frames[0], copy)
        track.name = strip.name = name
        if slot:
            strip.action_slot = copy.slots[slot]
    assign(double, None)


def _clip_frames(action: Action) -> range:
    """A take has a key on the frame before it, with the pose that the rig happened to have."""
    first, last = math.floor(frames_of(action)[0]), math.ceil(frames_of(action)[1])
    beats = shot["settings"]["beats"] if (shot := remembered(action)) else ()
    starts = [beat["frame_start"] for beat in beats]
    starts += [passage.first for passage in load_ledger(action).passages]
    has_lead = min(starts, default=first) == first + 1 < last and not action.use_cyclic
    return range(first + has_lead, last + 1)


def _slots(action: Action) -> list[Any]:
    """Those that animate bones."""
    bags = [
        bag
        for layer in getattr(action, "layers", ())
        for s in layer.strips
        for bag in s.channelbags
    ]
    return [bag.slot for bag in bags if any(c.data_path.startswith("pose.") for c in bag.fcurves)]


def _value(item: Object, path: str, index: int) -> float | None:
    with suppress(ValueError, IndexError):
        return float(np.ravel(cast(Any, item.path_resolve(path)))[index])
    return None
