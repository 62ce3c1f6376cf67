"""The bpy wheel has no window, so panels draw into a layout that checks each call against RNA."""

import sys
from types import SimpleNamespace

import bpy
import pytest
from blender_steps import add_target, generate, set_beats, start_streaming

from bodydouble.blender_addon import panels

IO_EVENTS = ("open", "os.", "socket.", "subprocess.", "import")
watching = []
sys.addaudithook(
    lambda event, _: watching and event.startswith(IO_EVENTS) and watching.append(event)
)


class Layout:
    def __init__(self, shown):
        self.shown = shown

    def __getattr__(self, function):
        parameters = bpy.types.UILayout.bl_rna.functions[function].parameters

        def call(*arguments, **options):
            assert set(options) <= set(parameters.keys())
            if "icon" in options:
                assert options["icon"] in parameters["icon"].enum_items
            if function == "prop":
                assert arguments[1] in arguments[0].bl_rna.properties
            if function == "operator":
                group, name = arguments[0].split(".")
                self.shown.append(getattr(getattr(bpy.ops, group), name).get_rna_type().name)
            if function == "template_list":
                for item in getattr(arguments[2], arguments[3]):
                    rows = getattr(panels, arguments[0])
                    rows.draw_item(rows, bpy.context, self, None, item, 0, None, "")
            self.shown.append(options.get("text", ""))
            return Layout(self.shown)

        return call


def sidebar():
    """The sidebar's text, once it is known that drawing it touched no file, socket or process."""
    shown = []
    context = SimpleNamespace(
        scene=bpy.context.scene,
        preferences=bpy.context.preferences,
        region=SimpleNamespace(width=300),
        screen=SimpleNamespace(is_animation_playing=False),
    )
    watching[:] = ["drawing"]
    for panel in panels.CLASSES:
        if issubclass(panel, bpy.types.Panel) and getattr(panel, "poll", bool)(context):
            panel.draw(SimpleNamespace(layout=Layout(shown)), context)
    events, watching[:] = watching[1:], []
    assert events == []
    return " ".join(filter(None, shown))


def test_an_empty_scene_offers_only_a_character(scene):
    assert sidebar() == "Add Character"


def test_progress_and_cancel_take_the_place_of_generate(rig, sent_shot):
    assert "Generate " in sidebar() and "Cancel" not in sidebar()
    start_streaming(rig)
    assert "Generating 50% Cancel" in sidebar() and "Generate " not in sidebar()


def test_an_error_and_a_deleted_target_are_shown(rig, sent_shot):
    bpy.data.objects.remove(add_target(rig).empty)
    with pytest.raises(RuntimeError):
        bpy.ops.bodydouble.generate()
    assert "Pelvis (deleted)" in sidebar() and "was deleted. Pick another" in sidebar()


def test_a_fall_is_never_shown_as_a_success(rig, sent_shot):
    add_target(rig, frame=20)
    set_beats(rig, ("spin", 1, 20))
    generate()
    assert "Physical" in sidebar()
    assert "Targets missed: 1 of 1" in sidebar()

    set_beats(rig, ("fall " + "倒" * 100, 1, 20))
    generate()
    assert rig.animation_data.action.name.endswith("倒 (fell)")
    assert "The character fell" in sidebar() and "on the floor" in sidebar()
    assert "Physical" not in sidebar()
