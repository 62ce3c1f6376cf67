"""Cycles, root motion and export, as Blender and its importers then play them."""

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import (
    add_prop,
    generate,
    imported,
    scene_state,
    set_beats,
    skinned,
    tick_until,
    vertices,
)
from numpy.testing import assert_allclose
from poses import stepping
from posing import delete_keys
from sidebar import sidebar

from bodydouble.backend.evaluation.benches.cycles import seam_figures
from bodydouble.blender_addon import session
from bodydouble.blender_addon.bake.transaction import bake
from bodydouble.blender_addon.blender.curves import action_of, assign, own_curves
from bodydouble.blender_addon.requests.clips import request_clips, request_cycle
from bodydouble.blender_addon.rigging.binding import bind, read_motion
from bodydouble.blender_addon.takes.ledger import load_ledger
from bodydouble.blender_addon.takes.playing import play
from bodydouble.blender_addon.ui import command

SET = {"Idle": "idle", "Walk": "walk", "Run": "run", "Sneak": "crouch walk", "Wave": "wave"}
FRAMES = range(1, 62)


def swaying(skeleton, frames):
    """A walk along a diagonal, away from the origin, whose hips sway 3 cm to each side."""
    sway = np.outer(0.03 * np.sin(np.arange(frames) * 2 * np.pi / 30), [1, 0, 0])
    return stepping(frames, 0.8, skeleton).moved(sway).moved((1, 2, 0), turn=1.0)


def add_clips(rig, prompts):
    for name, text in prompts.items():
        bpy.ops.bodydouble.add_clip()
        rig.bodydouble.clips[-1].name, rig.bodydouble.clips[-1].text = name, text


def make(backend, rig, read):
    """Do as the session does, with the backend in this process."""
    while read:
        request = read(bpy.context.scene, rig)
        bake(bpy.context.scene, request, {0: backend.make_take(request.shot)})
        read = request.then(rig)


def frames_of(action):
    return range(round(action.frame_range[0]), round(action.frame_range[1]) + 1)


def played(rig, frames, bones):
    """The places of the bones, and last that of the root."""
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        root = rig.pose.bones.get("root")
        heads = [rig.pose.bones[name].head for name in bones] + [root.head if root else None]
        found.append(
            [rig.matrix_world @ h if h else rig.matrix_world.translation[:] for h in heads]
        )
    return np.array(found)


def everything(rig):
    kinds = (bpy.data.objects, bpy.data.armatures, bpy.data.collections, bpy.data.meshes)
    selected = [item.name for item in bpy.context.selected_objects], bpy.context.mode
    return (
        scene_state(rig),
        [[(each.name, each.users) for each in kind] for kind in kinds],
        selected,
    )


@pytest.mark.parametrize("kind", ["smpl", "unreal", "rigify"])
def test_a_set_of_cycles_comes_back_from_both_formats(scene, backend, tmp_path, kind):
    scene.render.fps, rig = 30, humanoids.build(kind)
    humanoids.perform(rig, frames=4)
    prompts = SET if kind == "unreal" else {name: SET[name] for name in ("Run", "Wave")}
    add_clips(rig, prompts)
    rig.bodydouble.clips[list(prompts).index("Run")].speed = 3
    make(backend, rig, request_clips)
    bones, wanted = humanoids.skin_bones(rig), {}
    for clip in rig.bodydouble.clips:
        play(rig, clip.action)
        frames = frames_of(clip.action)
        wanted[clip.name] = played(rig, frames, bones)
        scene.frame_set(1)
        figures = seam_figures(read_motion(scene, rig, bind(rig), (frames[0], frames[-1])))
        assert figures["pop"] < 1.2 and figures.get("speed change at the seam, %", 0) < 10
    # The last is the wave, whose fingers open and end as they start.
    fingers = [c for c in own_curves(rig) if load_ledger(clip.action).is_finger(c)]
    shapes = np.array([[curve.evaluate(frame) for frame in frames] for curve in fingers])
    if kind == "smpl":
        assert np.ptp(shapes, axis=1).max() > 0.02
        assert_allclose(shapes[:, 0], shapes[:, -1], atol=0.005)
    steps = np.diff(wanted["Run"][:, -1], axis=0) * 30
    assert_allclose(steps, np.tile([0, -3, 0], (len(steps), 1)), atol=0.01)
    assert np.abs(wanted["Wave"][:, -1]).max() < 1e-4

    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="POSE")
    before = everything(rig)
    bpy.ops.bodydouble.export_clips(filepath=str(tmp_path / "set.glb"), both=True)
    assert everything(rig) == before
    for suffix in (".glb", ".fbx"):
        back, actions = imported(tmp_path / f"set{suffix}", 30)
        tops = [bone.name for bone in back.pose.bones if not bone.parent]
        assert actions.keys() == wanted.keys() and tops == ["pelvis" if kind == "smpl" else "root"]
        for name, action in actions.items():
            assign(back, action, action.slots[0].identifier)
            assert_allclose(played(back, frames_of(action), bones), wanted[name], atol=0.001)


@pytest.mark.parametrize("kind", ["smpl", "unreal", "ik"])
def test_the_root_takes_the_travel_and_in_place_removes_only_that(scene, kind):
    scene.render.fps, rig = 30, humanoids.build(kind)
    humanoids.perform(rig, swaying, len(FRAMES))
    delete_keys(own_curves(rig), 0)
    take, bones, place = action_of(rig), humanoids.skin_bones(rig), np.array(rig.matrix_world)
    bones = [name for name in bones if name]
    before = played(rig, FRAMES, bones)

    rig.bodydouble.delivery.travel = "root"
    bpy.ops.bodydouble.bake_take()
    rooted = played(rig, FRAMES, bones)
    assert_allclose(rooted[:, :-1], before[:, :-1], atol=2e-4)
    assert_allclose(np.linalg.norm(np.diff(rooted[:, -1], axis=0), axis=1) * 30, 0.8, atol=0.02)
    assert np.linalg.norm(rooted[:, -1, :2] - rooted[:, 0, :2], axis=1).max() < 0.06
    if kind == "unreal":
        ends = ["foot_l", "foot_r", "hand_l", "hand_r", "hand_r"]
        helpers = [f"ik_{name}" for name in ends[:4]] + ["ik_hand_gun"]
        assert_allclose(played(rig, FRAMES, helpers), played(rig, FRAMES, ends), atol=1e-4)

    rig.bodydouble.delivery.travel = "place"
    bpy.ops.bodydouble.bake_take()
    still = played(rig, FRAMES, bones)
    assert np.ptp(still[:, -1], axis=0).max() < 1e-4
    assert_allclose(still - still[:, -1:], rooted - rooted[:, -1:], atol=1e-3)
    assert 0.04 < np.linalg.norm(np.ptp(still[:, 0], axis=0)) < 0.08

    play(rig, take)
    assert_allclose(played(rig, FRAMES, bones)[:, :-1], before[:, :-1], atol=2e-4)
    assert_allclose(rig.matrix_world, place, atol=1e-6)


def test_any_action_makes_a_cycle_that_exports_in_place(scene, backend, tmp_path):
    scene.render.fps, rig = 30, humanoids.build("mixamo")
    humanoids.perform(rig, swaying, 80)
    action_of(rig).property_unset("bodydouble")
    make(backend, rig, request_cycle)
    (clip,) = rig.bodydouble.clips
    bones = humanoids.skin_bones(rig)[:1]
    hips = played(rig, frames_of(clip.action), bones)[:, 0]
    assert len(hips) == 31
    assert_allclose(hips[-1] - hips[0], [0, -0.8, 0], atol=0.01)

    bpy.ops.bodydouble.export_clips(filepath=str(tmp_path / "walk.glb"), in_place=True)
    back, actions = imported(tmp_path / "walk.glb", 30)
    still = played(back, frames_of(actions["walk"]), bones)[:, 0]
    assert_allclose(still, hips - np.linspace(0, hips[-1] - hips[0], 31), atol=0.001)


def test_one_press_makes_the_clips_that_are_not_made(rig, sent_shot):
    add_clips(rig, {"A": "walk", "B": "refuse", "C": "jump"})
    clips = rig.bodydouble.clips
    bpy.ops.bodydouble.make_clips()
    tick_until()
    first = clips[0].action
    assert first and not clips[1].action and "refuses" in session.state.notice.text
    with pytest.raises(RuntimeError, match='"B" has no Action'):
        bpy.ops.bodydouble.export_clips(filepath="unused.glb")

    bpy.context.scene.bodydouble.job = "make_clips"
    assert "B not made" in sidebar() and "A not made" not in sidebar()

    clips[1].text, clips[2].loop = "run", False
    bpy.ops.bodydouble.make_clips()
    tick_until()
    assert [clip.action.name for clip in clips] == ["A", "B", "C"] and clips[0].action == first
    assert [(s.trim, s.loop) for s in (sent_shot(True), sent_shot())] == [
        (True, True),
        (True, False),
    ]
    assert bpy.ops.bodydouble.make_clips() == {"CANCELLED"}
    assert rig.bodydouble.active_clip == 2 and action_of(rig) == clips[2].action
    rig.bodydouble.active_clip = 0
    # The puppet goes at 1 m/s, and for 4 s less a frame.
    assert action_of(rig) == first and "A 1.00 m/s B 1.00 m/s C 4.0 s" in sidebar("character")


def test_a_refused_export_changes_nothing(rig, tmp_path):
    humanoids.perform(rig, frames=4)
    bpy.ops.bodydouble.add_clip(source="action")
    bpy.ops.bodydouble.add_clip(source="action")
    rig.bodydouble.clips[1].action = bpy.data.actions.new("Empty")
    (path := tmp_path / "old.glb").write_text("old")
    before = everything(rig)
    for name, text in (("old.glb", '"walk 2" has no keys'), ("old.obj", "End it with")):
        with pytest.raises(RuntimeError, match=text):
            bpy.ops.bodydouble.export_clips(filepath=str(tmp_path / name))
    assert everything(rig) == before and path.read_text() == "old"


def test_skin_that_would_stay_behind_its_rig_is_refused(rig):
    humanoids.perform(rig, frames=4)
    rig.children[0].parent, rig.bodydouble.delivery.travel = None, "root"
    before = scene_state(rig)
    with pytest.raises(RuntimeError, match="Parent it to the armature"):
        bpy.ops.bodydouble.bake_take()
    assert scene_state(rig) == before


def distances(rig, bones, points, frames):
    """From each of some bones to the nearest and the farthest of the points."""
    apart = np.linalg.norm(played(rig, frames, bones)[:, :-1, None] - points[:, None], axis=-1)
    return np.array([apart.min(axis=-1), apart.max(axis=-1)])


@pytest.mark.parametrize(("kind", "in_place"), [("mixamo", True), ("unreal", False)])
def test_props_are_exported_in_the_clips_that_move_them(scene, sent_shot, tmp_path, kind, in_place):
    scene.render.fps, rig, frames = 30, humanoids.build(kind), range(1, 13)
    rig.location.x, bones = 2, [name for name in humanoids.skin_bones(rig) if name]
    crate = add_prop(rig, mass=5, location=(1, 2, 3), rotation=(0.4, 0.5, 0.6))
    crate.name, crate.scale = "Crate", (0.5, -0.2, 0.3)
    bpy.ops.mesh.primitive_cone_add(vertices=3)
    bpy.context.object.parent = crate
    add_prop(rig, "cylinder", location=(5, 5, 0))
    set_beats(rig, ("spin", 1, 12))
    generate()
    bpy.ops.bodydouble.add_clip(source="action")
    names = "Crate", "Cone"
    wanted = [distances(rig, bones, vertices(scene.objects[n], frames), frames) for n in names]
    add_clips(rig, {"Walk": "walk"})
    bpy.ops.bodydouble.make_clips()
    tick_until()

    before = everything(rig), np.array(crate.matrix_world).tolist(), action_of(crate)
    bpy.ops.bodydouble.export_clips(filepath=str(tmp_path / "a.glb"), both=True, in_place=in_place)
    assert (everything(rig), np.array(crate.matrix_world).tolist(), action_of(crate)) == before
    for suffix in (".glb", ".fbx"):
        back, actions = imported(tmp_path / f"a{suffix}", 30)
        assert actions.keys() == {"spin", "Walk"} and "Cylinder" not in bpy.data.objects
        assign(back, actions["spin"], actions["spin"].slots[0].identifier)
        own = frames_of(actions["spin"])
        for name, expected in zip(names, wanted, strict=True):
            points = skinned(bpy.data.objects[name], own)
            assert_allclose(distances(back, bones, points, own), expected, atol=0.001)
        assign(back, actions["Walk"], actions["Walk"].slots[0].identifier)
        assert np.ptp(skinned(bpy.data.objects["Crate"], [5])[0], axis=0).max() < 0.002


def test_one_command_makes_a_set_and_writes_both_formats(real_backend, tmp_path):
    outputs = [f"-o={tmp_path}/hero{suffix}" for suffix in (".glb", ".fbx")]
    assert command.run(["Walk=walk", *outputs, "Wave=wave", "--speed", "Walk=1.1"]) == 0
    for suffix in (".glb", ".fbx"):
        back, actions = imported(tmp_path / f"hero{suffix}", 30)
        assert actions.keys() == {"Walk", "Wave"} and back.children
        assign(back, actions["Walk"], actions["Walk"].slots[0].identifier)
        steps = np.diff(played(back, frames_of(actions["Walk"]), [])[:, 0], axis=0) * 30
        assert_allclose(steps, np.tile([0, -1.1, 0], (len(steps), 1)), atol=0.01)


def test_the_command_uses_the_files_character_and_names_what_is_wrong(
    scene, sent_shot, tmp_path, capsys
):
    add_clips(humanoids.build("unreal"), {"Own": "walk", "Unticked": "refuse"})
    scene.bodydouble.character.bodydouble.clips[1].is_exported = False
    bpy.ops.wm.save_as_mainfile(filepath=str(blend := tmp_path / "hero.blend"))
    output = tmp_path / "hero.glb"

    def run(*arguments):
        bpy.ops.wm.open_mainfile(filepath=str(blend))
        return command.run(["-o", str(output), *arguments])

    for wrong, text in (
        (["A=walk", "--once", "B=refuse"], 'the clip "B": The puppet refuses'),
        (["A=walk", "--speed", "A=0"], "is no speed"),
        (["--character", "Nobody"], "The scene has: "),
        (["-o", "hero.obj"], "End it with"),
        (["--colour"], "unrecognized"),
    ):
        assert run(*wrong) == 2 and text in capsys.readouterr().err and not output.exists()
    for arguments, names in (([], {"Own"}), (["--once", "Own=jump", "B=run"], {"Own", "B"})):
        assert run("--seed", "5", *arguments) == 0 and sent_shot().seed == 5
        back, actions = imported(output, 24)
        assert actions.keys() == names and "hand_l" in back.pose.bones
