"""What the add-on's tests do in Blender, and how they measure it."""

import time
from types import SimpleNamespace

import bpy
import numpy as np

from bodydouble.blender_addon import session
from bodydouble.blender_addon.ui.timeline import BODYDOUBLE_OT_drag_beat
from bodydouble.rigs import smpl


def set_beats(rig, *beats):
    rig.bodydouble.beats.clear()
    for text, first, last in beats:
        bpy.ops.bodydouble.add_beat()
        beat = rig.bodydouble.beats[-1]
        beat.text, beat.frame_start, beat.frame_end = text, first, last


def add_target(rig, joint="pelvis", **settings):
    bpy.ops.bodydouble.add_target(joint=joint)
    target = rig.bodydouble.targets[-1]
    for name, value in settings.items():
        setattr(target, name, value)
    return target


def select(*items):
    for item in bpy.context.scene.objects:
        item.select_set(item in items)


def add_empty(name="Empty"):
    empty = bpy.data.objects.new(name, None)
    bpy.context.collection.objects.link(empty)
    return empty


def add_prop(rig, kind="cube", mass=None, **options):
    getattr(bpy.ops.mesh, f"primitive_{kind}_add")(**options)
    bpy.ops.bodydouble.add_prop()
    entry = rig.bodydouble.props[-1]
    if mass:
        entry.use_mass, entry.mass = True, mass
    return entry.object


def key(owner, name, values_by_frame):
    for frame, values in values_by_frame.items():
        setattr(owner, name, values)
        owner.keyframe_insert(name, frame=frame)


def tick_until(done=lambda: False):
    """Stand in for Blender's timer until ``done()``, or the end of the job."""
    deadline = time.monotonic() + 300
    while session.tick() and not done():
        assert time.monotonic() < deadline, "the job hangs"
        time.sleep(0.005)


def generate():
    assert bpy.ops.bodydouble.generate() == {"FINISHED"}
    tick_until()
    assert session.state.notice is None


def inbetween(**options):
    assert bpy.ops.bodydouble.inbetween(**options) == {"FINISHED"}
    tick_until()
    assert session.state.notice is None


def bake_physics():
    assert bpy.ops.bodydouble.bake_physics() == {"FINISHED"}
    tick_until()
    assert session.state.notice is None


def start_streaming(rig):
    """Generate with the puppet, and return once it has moved the rig."""
    set_beats(rig, ("never finish", 1, 30))
    before = rig.pose.bones["pelvis"].location.copy()
    bpy.ops.bodydouble.generate()
    tick_until(lambda: (rig.pose.bones["pelvis"].location - before).length > 0.1)
    assert session.state.job is not None


def bone_matrices(rig, frames):
    """World matrices as Blender plays them, shape (frames, joints, 4, 4)."""
    matrices = []
    for frame in frames:
        bpy.context.scene.frame_set(int(np.floor(frame)), subframe=frame % 1)
        matrices.append([rig.matrix_world @ rig.pose.bones[name].matrix for name in smpl.NAMES])
    return np.array(matrices)


def joints(rig, frames):
    return bone_matrices(rig, frames)[..., :3, 3]


def vertices(item, frames):
    """In the world as Blender plays them, shape (frames, vertices, 3)."""
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        found.append([item.matrix_world @ vertex.co for vertex in item.data.vertices])
    return np.array(found)


def scene_state(rig):
    """All that a failed or cancelled job must leave alone."""
    bpy.context.view_layer.update()
    action = rig.animation_data and rig.animation_data.action
    return {
        "pose": [np.array(bone.matrix).tolist() for bone in rig.pose.bones],
        "place": np.array(rig.matrix_world).tolist(),
        "action": action and action.name,
        "actions": [(action.name, action.users) for action in bpy.data.actions],
        "frame": bpy.context.scene.frame_current_final,
    }


def redo_beat(rig, index):
    rig.bodydouble.active_beat = index
    assert bpy.ops.bodydouble.redo_beat() == {"FINISHED"}
    tick_until()
    assert session.state.notice is None


def largest_step(played):
    """The farthest that any joint goes from one frame to the next."""
    return np.linalg.norm(np.diff(played, axis=0), axis=-1).max()


def drag(*frames, lane=0, cancel=False):
    """Press in a Timeline lane, move, and let go. The bpy wheel has no window to do that in."""
    view = SimpleNamespace(region_to_view=lambda x, y: (x / 10, y))
    context = SimpleNamespace(
        scene=bpy.context.scene,
        space_data=SimpleNamespace(mode="TIMELINE", show_markers=False),
        preferences=SimpleNamespace(system=SimpleNamespace(ui_scale=1)),
        region=SimpleNamespace(height=200, view2d=view),
        window_manager=SimpleNamespace(modal_handler_add=lambda _: None),
        screen=SimpleNamespace(areas=[]),
    )
    kinds = BODYDOUBLE_OT_drag_beat.__mro__[1::-1]
    button = type("Drag", (), {n: f for k in kinds for n, f in vars(k).items() if callable(f)})()
    at = [SimpleNamespace(mouse_region_x=10 * x, mouse_region_y=22 + 21 * lane) for x in frames]
    assert button.invoke(context, at[0]) == {"RUNNING_MODAL"}
    for place in at[1:]:
        button.modal(context, SimpleNamespace(type="MOUSEMOVE", **vars(place)))
    end = SimpleNamespace(type="ESC" if cancel else "LEFTMOUSE", value="RELEASE")
    assert button.modal(context, end) == {"CANCELLED" if cancel else "FINISHED"}


def export_fbx(path):
    """What is selected, with the animation that it plays."""
    bpy.ops.export_scene.fbx(
        filepath=path,
        use_selection=True,
        use_armature_deform_only=True,
        bake_anim_use_all_actions=False,
        bake_anim_use_nla_strips=False,
        bake_anim_simplify_factor=0,
    )


def imported(path, fps):
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    bpy.context.scene.render.fps = fps
    (bpy.ops.import_scene.gltf if path.suffix == ".glb" else bpy.ops.import_scene.fbx)(
        filepath=str(path)
    )
    (rig,) = (item for item in bpy.data.objects if item.type == "ARMATURE")
    rig.animation_data.use_nla = False
    return rig, {action.name.rpartition("|")[2]: action for action in bpy.data.actions}


def skinned(item, frames):
    """Its vertices in the world after its modifiers, shape (frames, vertices, 3)."""
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        seen = item.evaluated_get(bpy.context.evaluated_depsgraph_get())
        found.append([seen.matrix_world @ vertex.co for vertex in seen.data.vertices])
    return np.array(found)
