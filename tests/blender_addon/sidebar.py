"""The bpy wheel has no window, so panels draw into a layout that checks each call against RNA."""

import sys
from types import SimpleNamespace

import bpy

from bodydouble.blender_addon.ui import registry

CLASSES = {cls.__name__: cls for cls in registry.CLASSES}

IO_EVENTS = ("open", "os.", "socket.", "subprocess.", "import")
watching = []
sys.addaudithook(
    lambda event, _: watching and event.startswith(IO_EVENTS) and watching.append(event)
)


buttons = []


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
                operator, values = getattr(getattr(bpy.ops, group), name), SimpleNamespace()
                self.shown += [operator.get_rna_type().name, options.get("text", "")]
                buttons.append((options.get("text") or self.shown[-2], operator, values))
                return values
            if function == "menu":
                CLASSES[arguments[0]].draw(SimpleNamespace(layout=self), bpy.context)
            if function == "template_list":
                for item in getattr(arguments[2], arguments[3]):
                    rows = CLASSES[arguments[0]]
                    rows.draw_item(rows, bpy.context, self, None, item, 0, None, "")
            if function == "popover":
                assert arguments[0] in CLASSES
            if function == "panel":
                return self, self
            self.shown.append(options.get("text", ""))
            return Layout(self.shown)

        return call


def sidebar(*panels):
    """The sidebar's text, once it is known that drawing it touched no file, socket or process.

    It is of all the panels, unless some are named. What is folded away is in it too.
    """
    shown = []
    context = SimpleNamespace(
        scene=bpy.context.scene,
        preferences=bpy.context.preferences,
        region=SimpleNamespace(width=300),
        screen=SimpleNamespace(is_animation_playing=False),
    )
    watching[:], buttons[:] = ["drawing"], []
    for panel in [CLASSES[f"BODYDOUBLE_PT_{name}"] for name in panels] or CLASSES.values():
        if issubclass(panel, bpy.types.Panel) and getattr(panel, "poll", bool)(context):
            panel.draw(SimpleNamespace(layout=Layout(shown)), context)
    events, watching[:] = watching[1:], []
    assert events == []
    return " ".join(filter(None, shown))


def press(label):
    """The first button of the main panel that reads so, with the values that the panel gives it."""
    sidebar("character")
    operator, values = next(button[1:] for button in buttons if button[0] == label)
    assert operator(**vars(values)) == {"FINISHED"}
