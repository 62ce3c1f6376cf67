"""Drive the add-on in Blender against a real backend, and leave the result in out/.

It presses the panel's own operators, so it is also an example of scripting the add-on.
"""

import sys
import time
from pathlib import Path

import bpy
from bpy.types import Object
from demo_render import dress_scene, paint, render_animation
from example_house import add_mesh
from scripted import addon, generate

from bodydouble.backend.evaluation.houses import carved, placed, table
from bodydouble.blender_addon import prompting
from bodydouble.blender_addon.properties.take import reported_action, stored_report
from bodydouble.blender_addon.ui.report import summary_lines

OUT = Path(__file__).resolve().parents[1] / "out"
LINE = "Anna picks up the mug, climbs the stairs, and sits on the sofa."
_WOOD, _STONE = (0.5, 0.3, 0.15), (0.62, 0.62, 0.6)
_ORANGE, _RED = (1.0, 0.35, 0.02), (0.5, 0.1, 0.1)


def build_set() -> None:
    """A table with a mug on it, and four steps up to a sofa."""
    scene, collection = bpy.context.scene, bpy.data.collections.new("Set")
    scene.collection.children.link(collection)
    scene.bodydouble.set_collection = collection
    steps = [(0.3 * k, 1.2, -0.7, 0.7, 0, 0.16 * (k + 1)) for k in range(4)]
    sofa = carved("Sofa", [(-0.8, 0.8, -0.3, 0.5, 0, 0.85)], [(-0.65, 0.65, -0.4, 0.3, 0.44, 1)])
    mug = carved(
        "Mug", [(-0.04, 0.04, -0.04, 0.04, 0, 0.11)], [(-0.03, 0.03, -0.03, 0.03, 0.01, 1)]
    )
    for prop, colour in (
        (placed(table("Table", 1.1, 0.7, 0.8), (-1.7, 1.0, 0), 0), _WOOD),
        (placed(mug, (-1.6, 0.8, 0.8), 0), _ORANGE),
        (carved("Stairs", steps), _STONE),
        (carved("Landing", [(1.2, 3.9, -0.9, 1.6, 0, 0.8)]), _STONE),
        (placed(sofa, (2.8, 1.0, 0.8), 0), _RED),
    ):
        paint(add_mesh(collection, prop), colour)


def block_shot() -> Object:
    scene = bpy.context.scene
    scene.render.fps, scene.cursor.location = 25, (-3.0, -0.3, 0)
    build_set()
    bpy.ops.bodydouble.add_character()
    rig = scene.bodydouble.character
    rig.rotation_euler.z = 1.9
    scene.bodydouble_fields.prompt = LINE
    while prompting.tick():
        time.sleep(1 / 30)
    scene.frame_end = rig.bodydouble.beats[-1].frame_end
    return rig


def main() -> int:
    OUT.mkdir(exist_ok=True)
    rig = block_shot()
    generate()
    report = stored_report(reported_action(rig))
    assert report is not None
    lines = [line.text for line in summary_lines(report)]
    print(*lines, *report.warnings, sep="\n")
    if report.fell:
        bpy.ops.bodydouble.show_fall()

    bpy.context.scene.frame_end = report.tasks[-1].frames[1] + bpy.context.scene.render.fps
    dress_scene(rig)
    bpy.ops.wm.save_as_mainfile(filepath=str(OUT / "demo.blend"))
    print("Rendering", flush=True)
    render_animation(OUT / "demo.gif", LINE, lines[0])
    print(f"Wrote demo.blend and demo.gif in {OUT}")
    return 3 if report.fell else 0


if __name__ == "__main__":
    with addon():
        sys.exit(main())
