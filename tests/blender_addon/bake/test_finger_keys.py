"""What Blender plays of a hand track, and what becomes of the animator's own finger keys."""

import bpy
import humanoids
import numpy as np
import pytest
from blender_steps import add_prop, key, set_beats
from posing import block, stance

from bodydouble.backend.hands.track import hand_track
from bodydouble.backend.script.grasps import palm
from bodydouble.blender_addon.bake.transaction import bake
from bodydouble.blender_addon.blender import keyframes
from bodydouble.blender_addon.blender.curves import action_of, own_curves
from bodydouble.blender_addon.requests.generate import request_generate
from bodydouble.blender_addon.requests.inbetween import request_inbetweens
from bodydouble.blender_addon.requests.redo import request_redo
from bodydouble.blender_addon.requests.simulate import request_simulation
from bodydouble.blender_addon.rigging.skin import read_skin
from bodydouble.blender_addon.takes.listing import discard
from bodydouble.bridge.grasp import distance_to
from bodydouble.bridge.report import Hold, Report
from bodydouble.bridge.take import PropMotion, Take
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl

BENT, INDEX = (0.8, 0, 0, 0.6), ("left_index1", "left_index2", "left_index3")
MIDDLE = ("left_middle1", "left_middle2", "left_middle3")


def ask(rig, *shapes):
    rig.bodydouble.hand_shapes.clear()
    for shape, first, last in shapes:
        bpy.ops.bodydouble.add_hand_shape()
        entry = rig.bodydouble.hand_shapes[-1]
        entry.shape, entry.frame_start, entry.frame_end = shape, first, last


def answer(rig, read=request_generate, *more):
    """Bake a standing body with the real hand track."""
    request = read(bpy.context.scene, rig, *more)
    shot = request.shot
    motion = smpl.standing(shot.character, shot.frame_count, shot.fps)
    report = Report(False, False, 0, 0, (), (), "dip", "off", 0)
    take = Take(motion, report, hands=hand_track(shot, motion, (), (), {}))
    bake(bpy.context.scene, request, {0: take})


def heads(rig, frame, bones):
    bpy.context.scene.frame_set(frame)
    return np.array([rig.matrix_world @ rig.pose.bones[name].head for name in bones])


def bend(rig, frame, finger):
    """In degrees, at the middle joint."""
    first, second = np.diff(heads(rig, frame, finger), axis=0)
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(first, second)), first @ second))


def turns(rig, bone, frames):
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        found.append(rig.pose.bones[bone].rotation_quaternion[:])
    return np.array(found)


def keys_on(rig, bone):
    curves = (curve for curve in own_curves(rig) if f'"{bone}"' in curve.data_path)
    return [{name: x.tolist() for name, x in keyframes.read(curve).items()} for curve in curves]


@pytest.mark.parametrize("kind", ["mannequin", "rolled", "rigify", "rocketbox"])
def test_blender_plays_each_shape(scene, request, kind):
    if kind == "rocketbox":
        sample = request.getfixturevalue("shared") / "data" / "samples" / "rocketbox.fbx"
        bpy.ops.import_scene.fbx(filepath=str(sample))
        rig = scene.bodydouble.character = bpy.data.objects["Bip01"]
        names = [[f"Bip01 R Finger{i}{n}" for n in ("", 1, 2)] for i in range(3)]
    elif kind == "rigify":
        rig = humanoids.build("rigify", fingers=True)
        rig.pose.bones["f_index.02.R"].rotation_mode = "ZXY"
        names = [[f"DEF-{d}.0{n}.R" for n in (1, 2, 3)] for d in ("thumb", "f_index", "f_middle")]
    else:
        rig = humanoids.build("smpl")
        if kind == "rolled":
            humanoids.change_rest(rig, "A")
            humanoids.change_rest(rig, "rolled")
        names = [[f"right_{d}{n}" for n in (1, 2, 3)] for d in ("thumb", "index", "middle")]
    set_beats(rig, ("stand", 1, 70))
    ask(rig, ("open", 1, 5), ("fist", 20, 25), ("point", 40, 45), ("pinch", 60, 70))
    answer(rig)

    thumb, index, middle = names
    bends = [[bend(rig, frame, finger) for finger in (index, middle)] for frame in (2, 22, 42)]
    np.testing.assert_allclose(bends, [(7, 2), (95, 97), (1, 78)], atol=4)
    # The fingers close on the side of the palm, which faces the thigh.
    hips = heads(rig, 1, [rig.pose.bones[0].name])[0, :2]
    away = [np.linalg.norm(heads(rig, frame, index)[2, :2] - hips) for frame in (2, 22)]
    assert away[1] < away[0] - 0.02
    gaps = [np.linalg.norm(np.subtract(*heads(rig, f, [thumb[2], index[2]]))) for f in (2, 65)]
    assert gaps[1] < 0.05 < gaps[0]
    assert 4 <= len(keys_on(rig, index[1].removeprefix("DEF-"))[0]["co"]) < 30


@pytest.mark.parametrize("kind", ["mannequin", "rocketbox"])
def test_a_rigs_own_skin_lies_on_what_it_holds_unless_a_shape_is_asked_for(scene, request, kind):
    if kind == "rocketbox":
        sample = request.getfixturevalue("shared") / "data" / "samples" / "rocketbox.fbx"
        bpy.ops.import_scene.fbx(filepath=str(sample))
        rig = scene.bodydouble.character = bpy.data.objects["Bip01"]
    else:
        rig = humanoids.build("smpl")
    add_prop(rig, "cylinder", mass=0.3, radius=0.035, depth=0.2, location=(2, 0, 0.1))
    set_beats(rig, ("stand", 1, 60))
    ask(rig, ("open", 50, 60))
    asked = request_generate(scene, rig)
    shot, wrist, (prop,) = asked.shot, smpl.WRISTS[1], asked.shot.props
    motion = smpl.standing(shot.character, shot.frame_count, shot.fps)
    (middle, _, thickness), axes = palm(shot.character, wrist), motion.world_rotations[:, wrist]
    places = motion.positions[:, wrist] + axes @ (middle - [0, 0, thickness + 0.035])
    props = {prop.name: PropMotion(places, axes @ rot.about("X", np.pi / 2))}
    holds = (Hold(prop.name, "right_wrist", (10, 60)),)
    report = Report(False, False, 0, 0, (), (), "dip", "off", 0, holds=holds)
    track = hand_track(shot, motion, (), holds, props)
    bake(scene, asked, {0: Take(motion, report, props, hands=track)})

    def gaps(frame):
        """From the skin of the palm and of each finger to the prop."""
        scene.frame_set(frame)
        found, into = {}, bpy.data.objects[prop.name].matrix_world.inverted()
        for bone, points in read_skin(rig).items():
            posed = rig.pose.bones[bone]
            matrix = np.array(
                into @ rig.matrix_world @ posed.matrix @ posed.bone.matrix_local.inverted()
            )
            found[bone] = distance_to(prop, points @ matrix[:3, :3].T + matrix[:3, 3]).min()
        digits = asked.roles[0].binding.hands[1].hand.digits
        own = [min(found.get(bone, 1) for bone in digit.bones) for digit in digits[1:]]
        return np.array([found[rig.pose.bones[digits[1].bones[0]].parent.name], *own])

    held = gaps(30)
    assert -0.008 < held[0] < 0.02 and np.abs(held[1:]).max() < 0.005
    assert not np.allclose(gaps(58)[1:], held[1:], atol=0.002)


def test_a_finger_that_the_animator_keyed_is_theirs_through_every_button(rig):
    key(rig.pose.bones["left_index2"], "rotation_quaternion", {-5: (1, 0, 0, 0), 12: BENT})
    original, theirs = action_of(rig), keys_on(rig, "left_index2")
    set_beats(rig, ("stand", 1, 15), ("stand", 16, 30), ("stand", 31, 45))
    ask(rig, ("fist", 1, 45))
    for button in ((), (request_redo, 1), (request_simulation,)):
        answer(rig, *button)
        assert keys_on(rig, "left_index2") == theirs and not keys_on(rig, "left_index1")
        assert bend(rig, 20, MIDDLE) > 90
    discard(rig, [entry.action for entry in rig.bodydouble.takes])
    assert action_of(rig) == original and keys_on(rig, "left_index2") == theirs
    assert bend(rig, 20, MIDDLE) < 10


def test_a_key_on_a_generated_finger_stays_as_it_plays_while_the_rest_is_made_anew(rig):
    set_beats(rig, ("stand", 1, 100))
    ask(rig, ("open", 1, 35), ("point", 50, 100))
    answer(rig)
    key(rig.pose.bones["left_index2"], "rotation_quaternion", {42: BENT})
    edited = turns(rig, "left_index2", range(40, 45))
    ask(rig, ("fist", 1, 100))
    answer(rig)

    np.testing.assert_allclose(turns(rig, "left_index2", range(40, 45)), edited, atol=1e-5)
    assert min(bend(rig, 1, INDEX), bend(rig, 100, INDEX), bend(rig, 42, MIDDLE)) > 90


def test_redoing_a_beat_changes_the_fingers_only_there_and_without_a_jump(rig):
    set_beats(rig, ("stand", 1, 20), ("stand", 21, 50), ("stand", 51, 70))
    answer(rig)
    before = turns(rig, "left_index2", range(1, 71))
    ask(rig, ("fist", 21, 50))
    answer(rig, request_redo, 1)

    after, outside = turns(rig, "left_index2", range(1, 71)), np.r_[:20, 50:70]
    np.testing.assert_allclose(after[outside], before[outside], atol=1e-5)
    assert bend(rig, 35, INDEX) > 90 and np.abs(np.diff(after, axis=0)).max() < 0.2


def test_inbetweens_key_fingers_only_when_asked_and_finger_edits_make_no_body_key(rig):
    block(rig, {1: stance(), 40: stance()})
    key(rig.pose.bones["left_index2"], "rotation_quaternion", {1: (1, 0, 0, 0), 40: BENT})
    theirs = keys_on(rig, "left_index2")
    answer(rig, request_inbetweens)
    assert not keys_on(rig, "left_middle2")
    ask(rig, ("fist", 15, 25))
    answer(rig, request_inbetweens)
    assert bend(rig, 20, MIDDLE) > 90 and keys_on(rig, "left_index2") == theirs

    curve = next(each for each in own_curves(rig) if "left_middle2" in each.data_path)
    curve.keyframe_points[2].co.y += 0.1
    edited = curve.keyframe_points[2].co[:]
    assert [k.frame for k in request_inbetweens(bpy.context.scene, rig, True).shot.keys] == [1, 40]
    answer(rig, request_inbetweens, True)
    assert edited in [point.co[:] for c in own_curves(rig) for point in c.keyframe_points]


def test_fingers_in_a_strip_play_as_ever_beside_a_take_and_win_under_it(rig):
    key(rig.pose.bones["left_index2"], "rotation_quaternion", {1: (1, 0, 0, 0), 20: BENT})
    rig.animation_data.nla_tracks.new().strips.new("Theirs", 1, action_of(rig))
    rig.animation_data.action, before = None, turns(rig, "left_index2", range(1, 21))
    ask(rig, ("open", 1, 60))
    for first, is_free in ((10, False), (31, True)):
        set_beats(rig, ("stand", first, 60))
        answer(rig)
        np.testing.assert_allclose(turns(rig, "left_index2", range(1, 21)), before, atol=1e-5)
        assert (bend(rig, 50, INDEX) < 15) == is_free


def test_a_take_without_fingers_shows_the_characters_own(rig):
    set_beats(rig, ("stand", 1, 10))
    ask(rig, ("fist", 1, 10))
    own = bend(rig, 5, INDEX)
    answer(rig)
    assert bend(rig, 5, INDEX) > 90
    rig.bodydouble.use_fingers = False
    answer(rig)
    assert bend(rig, 5, INDEX) == pytest.approx(own, abs=1e-3)


def test_a_baked_takes_fingers_are_not_taken_for_the_animators(rig):
    set_beats(rig, ("stand", 1, 30))
    ask(rig, ("point", 1, 10), ("fist", 31, 60))
    answer(rig)
    rig.bodydouble.delivery.use_reduction = True
    bpy.ops.bodydouble.bake_take()
    set_beats(rig, ("stand", 31, 60))
    answer(rig)
    assert bend(rig, 5, INDEX) < 10 and bend(rig, 50, INDEX) > 90
