"""Register the panels, buttons, keys and overlays with Blender."""

import bpy

from . import (
    actions,
    beats,
    body,
    body_model,
    bone_map,
    clips,
    fields,
    fixes,
    group,
    hands,
    inbetweens,
    limp,
    live,
    lock,
    looks,
    main,
    overlay,
    paths,
    physics,
    polish,
    props,
    sections,
    take_buttons,
    takes,
    targets,
    teaching,
    timeline,
)

# A panel is registered after its parent, and is shown in this order unless it has a `bl_order`.
_MODULES = (
    *(main, beats, actions, fields, inbetweens, fixes, sections, targets, paths, looks, props),
    *(hands, physics, limp, group, take_buttons, takes, clips, polish, lock, live, bone_map, body),
    *(body_model, teaching, timeline),
)
CLASSES = tuple(
    cls for module in _MODULES for name, cls in vars(module).items() if name[:11] == "BODYDOUBLE_"
)
_DRAWINGS = (
    (bpy.types.SpaceView3D, overlay.draw_viewport, "POST_VIEW"),
    (bpy.types.SpaceDopeSheetEditor, overlay.draw_timeline, "POST_PIXEL"),
    (bpy.types.SpaceDopeSheetEditor, timeline.draw_lane, "POST_PIXEL"),
)
_overlays: list[object] = []


def register() -> None:
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    bpy.utils.register_class(fields.BodyDoubleFields)
    bpy.types.Scene.bodydouble_fields = bpy.props.PointerProperty(type=fields.BodyDoubleFields)
    timeline.add_keymap()
    for space, draw, stage in _DRAWINGS:
        _overlays.append(space.draw_handler_add(draw, (), "WINDOW", stage))


def unregister() -> None:
    for space, _, _ in reversed(_DRAWINGS):
        space.draw_handler_remove(_overlays.pop(), "WINDOW")
    timeline.remove_keymap()
    del bpy.types.Scene.bodydouble_fields
    bpy.utils.unregister_class(fields.BodyDoubleFields)
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)
