"""Drive the add-on in Blender against a real backend, and leave the result in out/.

It presses the panel's own operators, so it is also an example of scripting the add-on.
"""

import sys
from pathlib import Path

import bpy
from bpy.types import Object
from demo_render import dress_scene, render_animation, render_still
from scripted import addon, generate

from bodydouble.blender_addon.properties.take import reported_action, stored_report
from bodydouble.blender_addon.ui.report import summary_lines

OUT = Path(__file__).resolve().parents[1] / "out"


def block_shot() -> Object:
    """Walk from left to right, stop on a mark, and wave."""
    scene = bpy.context.scene
    scene.render.fps, scene.frame_end = 25, 190
    scene.cursor.location = (-1.7, 0.7, 0)
    bpy.ops.bodydouble.add_character()
    rig = scene.bodydouble.character
    rig.rotation_euler.z = 1.18

    bpy.ops.bodydouble.add_beat()
    walk, wave = rig.bodydouble.beats
    walk.text, walk.frame_start, walk.frame_end = "walk forward", 1, 115
    wave.text, wave.frame_start, wave.frame_end = "wave", 116, scene.frame_end

    bpy.ops.bodydouble.add_target(joint="pelvis")
    arrive = rig.bodydouble.targets[0]
    arrive.frame, arrive.empty.location = walk.frame_end, (1.7, -0.7, 0)
    return rig


def main() -> int:
    OUT.mkdir(exist_ok=True)
    rig = block_shot()
    generate()
    report = stored_report(reported_action(rig))
    assert report is not None
    print(*(line.text for line in summary_lines(report)), *report.warnings, sep="\n")
    if report.fell:
        bpy.ops.bodydouble.show_fall()

    dress_scene(rig)
    bpy.ops.wm.save_as_mainfile(filepath=str(OUT / "demo.blend"))
    print("Rendering", flush=True)
    render_animation(OUT / "demo.gif")
    render_still(rig, OUT / "demo.png")
    print(f"Wrote demo.blend, demo.gif and demo.png in {OUT}")
    return 3 if report.fell else 0


if __name__ == "__main__":
    with addon():
        sys.exit(main())
