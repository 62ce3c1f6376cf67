"""Measure what the add-on costs Blender's main thread, in CPU time, against a real backend.

It streams a walk of 1,000 frames to the default character, and times every call of the timer.
"""

import statistics
import time
from collections.abc import Callable
from typing import Any

import bpy
from scripted import addon

from bodydouble.blender_addon import session
from bodydouble.blender_addon.blender.curves import own_curves
from bodydouble.blender_addon.ui import overlay_shapes

FRAMES = 1000


def milliseconds(call: Callable[[], Any]) -> float:
    start = time.thread_time()
    call()
    return 1000 * (time.thread_time() - start)


def measure(label: str, press: Callable[[], Any]) -> None:
    scene = bpy.context.scene
    reading, ticks, overlays = milliseconds(press), [], []
    while session.state.job:
        ticks.append(milliseconds(session.tick))
        overlays.append(
            milliseconds(lambda: overlay_shapes.viewport_lines(scene, scene.bodydouble.character))
        )
        time.sleep(1 / 30)
    if session.state.notice:
        raise SystemExit(session.state.notice.text)
    *streaming, baking = ticks
    print(
        f"{label}: the press {reading:.0f} ms; {len(streaming)} ticks while streaming, "
        f"median {statistics.median(streaming):.1f} ms and longest {max(streaming):.1f} ms; "
        f"overlay at most {max(overlays[:-1]):.1f} ms; receiving and baking {baking:.0f} ms",
        flush=True,
    )


def count_keys(rig: bpy.types.Object) -> int:
    return sum(len(curve.keyframe_points) for curve in own_curves(rig))


def main() -> None:
    bpy.context.scene.render.fps = 30
    bpy.ops.bodydouble.add_character()
    shot = bpy.context.scene.bodydouble.character.bodydouble
    shot.beats[0].frame_end, shot.physics = FRAMES, "off"
    measure("First take", bpy.ops.bodydouble.generate)
    shot.physics = "preview"
    measure("Over it, with physics", bpy.ops.bodydouble.generate)
    shot.inbetween.use_range, shot.inbetween.frame_start, shot.inbetween.frame_end = True, 500, 530
    measure("31 in-betweens in that", bpy.ops.bodydouble.inbetween)

    rig = shot.id_data
    before, shot.delivery.use_reduction = count_keys(rig), True
    taken = milliseconds(bpy.ops.bodydouble.bake_take)
    print(
        f"Bake Take with Editable Curves: {taken:.0f} ms, from {before} keys to {count_keys(rig)}"
    )


if __name__ == "__main__":
    with addon():
        main()
