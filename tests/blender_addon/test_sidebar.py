"""The bpy wheel has no window, so panels draw into a layout that checks each call against RNA."""

import sys
from types import SimpleNamespace

import bpy
import pytest
from blender_steps import add_prop, add_target, generate, set_beats, start_streaming

from bodydouble.blender_addon import panels, physics_panels, take_panel

CLASSES = {
    cls.__name__: cls for part in (panels, take_panel, physics_panels) for cls in part.CLASSES
}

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
                    rows = CLASSES[arguments[0]]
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
    for panel in CLASSES.values():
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
    assert rig.animation_data.action.name == "spin"
    assert rig.bodydouble.fallen.name.endswith("倒 (fell)")
    assert "Your animation is unchanged" in sidebar() and "Look at the Fall" in sidebar()
    assert "The character fell" in sidebar() and "on the floor" in sidebar()
    assert "Physical" not in sidebar()

    bpy.ops.bodydouble.show_fall()
    assert "The character fell" in sidebar() and "Back to the Original" in sidebar()
    bpy.ops.bodydouble.show_original()
    bpy.ops.bodydouble.dismiss_fall()
    assert "Physical" in sidebar() and "fell" not in sidebar()


def test_a_failed_range_is_listed_once_and_offers_assist_until_it_has_it(scene, rig, sent_shot):
    set_beats(rig, ("fall", 1, 60))
    generate()
    assert "Frames 55 to 60: fall" in sidebar() and sidebar().count("on the floor") == 1
    assert "Allow Assist Here" not in sidebar()

    rig.bodydouble.physics = "final"
    generate()
    assert "Allow Assist Here" in sidebar()
    bpy.ops.bodydouble.jump(frame=55)
    bpy.ops.bodydouble.add_assist()
    bpy.ops.bodydouble.allow_assist(first=55, last=60)
    assert "Allow Assist Here" not in sidebar() and "Allowed 31 to 79" in sidebar()
    generate()
    assert sent_shot().assist == ((31, 60),)


def test_tasks_props_and_pushes_are_shown(rig, sent_shot):
    set_beats(rig, ("go", 1, 10), ("kick", 11, 20))
    go, kick = rig.bodydouble.beats
    kick.task, kick.prop, go.task = "strike", add_prop(rig, mass=2.5), "reach"
    assert "Cube 2.5 kg" in sidebar()
    rig.bodydouble.active_beat = 0
    assert "Add Goal" in sidebar()
    bpy.ops.bodydouble.add_goal()
    bpy.ops.bodydouble.add_push()
    rig.bodydouble.use_range, rig.bodydouble.use_auto_mass = True, False
    generate()

    for text in ("Done on frame 10: go", "Not done: kick", "Spine3, 150 N", "Reset Props"):
        assert text in sidebar()
