"""Write examples/house.blend: a character in the street, and a target by a chair upstairs."""

import sys
from pathlib import Path

import bpy
import numpy as np
from scripted import addon

from bodydouble.backend.evaluation.benches.sets import house_shot
from bodydouble.bridge.shot import Prop

EXAMPLE = Path(__file__).resolve().parents[1] / "examples" / "house.blend"
# Of the layouts that `house` makes, this one has a short way and turning stairs.
_LAYOUT = 102


def add_mesh(collection: bpy.types.Collection, prop: Prop) -> bpy.types.Object:
    mesh = bpy.data.meshes.new(prop.name)
    mesh.from_pydata(np.asarray(prop.vertices).tolist(), [], np.asarray(prop.faces).tolist())
    item = bpy.data.objects.new(prop.name, mesh)
    item.location, item.rotation_euler = prop.position, np.radians(prop.rotation).tolist()
    collection.objects.link(item)
    return item


def build() -> None:
    shot, scene = house_shot(_LAYOUT), bpy.context.scene
    scene.render.fps, (scene.frame_start, scene.frame_end) = round(shot.fps), shot.frames
    collection = bpy.data.collections.new("Set")
    scene.collection.children.link(collection)
    scene.bodydouble.set_collection = collection
    items = {prop.name: add_mesh(collection, prop) for prop in shot.props}
    # So that the character can be watched through the walls.
    items["House"].display_type = "WIRE"

    bpy.ops.bodydouble.add_character()
    settings = scene.bodydouble.character.bodydouble
    (beat,), (target,) = settings.beats, shot.targets
    beat.text, (beat.frame_start, beat.frame_end) = shot.beats[0].text, shot.frames
    bpy.ops.bodydouble.add_target(joint="pelvis")
    entry = settings.targets[0]
    entry.frame, entry.empty.name = target.frame, target.name
    entry.empty.location = (*target.position[:2], target.floor)


if __name__ == "__main__":
    with addon():
        build()
        path = Path(sys.argv[1]) if sys.argv[1:] else EXAMPLE
        bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=True, copy=True)
