"""``blender --command bodydouble_clips``: Make Clips and Export Clips, with no window."""

import argparse
import sys
import time
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object

from ...bridge.clips import listed_clips
from ...rigs.errors import InputError
from .. import session
from ..bake.export import check_paths, export_clips
from ..install import link
from ..properties.scene import character_of, is_character
from ..properties.take import stored_report
from ..read.shot import check_animatable
from ..requests.clips import add_clip, chosen_clips, clip_name, next_to_make, request_clips

_NAME = "bodydouble_clips"
_handles: list[Any] = []


def register() -> None:
    _handles.append(bpy.utils.register_cli_command(_NAME, run))


def unregister() -> None:
    bpy.utils.unregister_cli_command(_handles.pop())


def run(arguments: list[str]) -> int:
    """Gives the exit status, which means what the backend's does."""
    try:
        return _make_and_export(_parser().parse_intermixed_args(arguments))
    except SystemExit as ended:
        return 2 if ended.code else 0
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    finally:
        session.cancel()
        link.disconnect()


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        f"blender [FILE.blend] --command {_NAME}",
        description="Make a named set of clips from prompts, and write it as glTF or FBX.",
    )
    add = parser.add_argument
    add("cycles", nargs="*", metavar="NAME=PROMPT", help="a cycle. With no clip, the file's list")
    add("-o", "--output", action="append", type=Path, required=True, help="a .glb or an .fbx")
    add("--once", action="append", default=[], metavar="NAME=PROMPT", help="a clip with no loop")
    add("--speed", action="append", default=[], metavar="NAME=SPEED", help="a cycle's, in m/s")
    add("--in-place", action="store_true", help="leave out the travel")
    add("--character", help="the armature's name, if it is not the one in the panel")
    add("--seed", type=int, help="in place of the character's")
    return parser


def _make_and_export(options: argparse.Namespace) -> int:
    clips = listed_clips(options.cycles, options.once, options.speed)
    if not 0 <= (options.seed or 0) < session.SEEDS:
        raise InputError(f"The seed must be from 0 to {session.SEEDS - 1}.")
    check_paths(options.output)
    rig, scene = _character(options.character), bpy.context.scene
    check_animatable(rig)
    if options.seed is not None:
        rig.bodydouble.seed = options.seed
    for entry in rig.bodydouble.clips if clips else ():
        entry.is_exported = False
    for clip in clips:
        entry = add_clip(rig)
        entry.name, entry.text, entry.loop = clip.name, clip.text, clip.loop
        entry.speed = clip.speed or 0
    for entry in rig.bodydouble.clips:
        # What is not exported need not be made.
        entry.text = entry.text if entry.is_exported else ""
    if not any(entry.is_exported for entry in rig.bodydouble.clips):
        raise InputError('There is no clip to make. Name some, such as Walk=walk Run="run fast".')
    # A file that Blender's command line has loaded leaves the context without a window.
    with bpy.context.temp_override(window=bpy.context.window_manager.windows[0]):
        if next_to_make(rig):
            _make(rig)
        export_clips(scene, rig, chosen := chosen_clips(rig), options.output, options.in_place)
    reports = {name: report for name, each in chosen.items() if (report := stored_report(each))}
    for name, report in reports.items():
        for text in report.warnings:
            print(f"Warning: {name}: {text}", file=sys.stderr)
    print(f"Wrote {', '.join(chosen)} to {' and '.join(map(str, options.output))}.")
    return 3 if any(report.fell for report in reports.values()) else 0


def _character(name: str | None) -> Object:
    """With no file, it is the mannequin, at the rate that takes are made at."""
    operators: Any = bpy.ops
    if not bpy.data.filepath:
        operators.wm.read_homefile(use_empty=True, use_factory_startup=True)
        bpy.context.scene.render.fps = 30
        operators.bodydouble.add_character()
    scene = bpy.context.scene
    rigs = {item.name: item for item in scene.objects if is_character(scene.bodydouble, item)}
    only = next(iter(rigs.values())) if len(rigs) == 1 else None
    if not (rig := rigs.get(name) if name else character_of(scene) or only):
        raise InputError(
            f"Name an armature with --character. The scene has: {', '.join(rigs) or 'none'}."
        )
    scene.bodydouble.character = rig
    return rig


def _make(rig: Object) -> None:
    request = session.prepare(bpy.context.scene, rig, request_clips)
    session.run(bpy.context.scene, request, request_clips, 1)
    while session.tick():
        time.sleep(0.02)
    if notice := session.state.notice:
        raise InputError(f'For the clip "{clip_name(next_to_make(rig))}": {notice.text}')
