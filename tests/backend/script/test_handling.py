"""Picking props up, carrying them, and all that ends it."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest

from bodydouble.backend.physics.body import planning_body
from bodydouble.backend.physics.loads import Load, Loading
from bodydouble.backend.physics.mjcf import write_mjcf
from bodydouble.backend.physics.snapshot import Snapshot
from bodydouble.backend.report.handling import spans
from bodydouble.backend.scene.props import Scene
from bodydouble.backend.script.beats import Script
from bodydouble.backend.script.timeline import Timeline
from bodydouble.bridge.directions import Task
from bodydouble.bridge.handling import Held
from bodydouble.bridge.report import Hold, TaskResult
from bodydouble.bridge.shot import Actor, Beat, Prop, Shot, Target
from bodydouble.bridge.shot_json import shot_from_dict, shot_to_dict
from bodydouble.bridge.take import PropMotion
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

TABLE = Prop("Table", "box", (0, -0.75, 0.4), (1, 0.7, 0.8))
MUG = Prop("Mug", "cylinder", (-0.1, -0.5, 0.85), (0.08, 0.08, 0.1))
BOX = Prop("Box", "box", (0, -0.5, 0.15), (0.4, 0.3, 0.3), mass=10)
DOOR = Prop("Door", "box", (0, -1, 1.02), (0.9, 0.04, 2))
LEFT = smpl.WRISTS[0]


def shot_of(props, *beats, **settings):
    """Each beat is a text or a task, with its number of frames."""
    ends, made = np.cumsum([frames for _, frames in beats]).tolist(), []
    for (what, frames), end in zip(beats, ends, strict=True):
        task = what if isinstance(what, Task) else None
        made.append(Beat(task.kind if task else what, (end - frames + 1, end), task))
    return Shot((1, ends[-1]), beats=tuple(made), props=props, **{"physics": "off", **settings})


def in_hand(take, name, hold, motion=None):
    """Where a prop is in the axes of a hand, on each frame of a hold."""
    frames, wrist = slice(hold.frames[0], hold.frames[1] - 1), smpl.NAMES.index(hold.joint)
    motion = (motion or take.motion)[frames]
    away = take.props[name].positions[frames] - motion.positions[:, wrist]
    return rot.rotate(rot.inverse(motion.world_rotations[:, wrist]), away)


def tilt(take, name):
    return np.degrees(np.arccos(take.props[name].rotations[:, 2, 2].clip(-1, 1)))


def test_a_mug_stays_upright_in_the_hand_through_other_beats_and_is_put_on_a_shelf(backend):
    shelf, place = Prop("Shelf", "box", (2, 0.5, 1.4), (0.3, 1, 0.04)), (1.95, 0.5, 1.47)
    beats = (Task("pick_up", prop="Mug"), 90), ("turn around", 40), ("walk", 40)
    shot = shot_of((MUG, TABLE, shelf), *beats, (Task("put_down", place, "Mug"), 260), fps=24)
    take = backend.make_take(shot)
    (hold,) = take.report.holds
    assert [task.done for task in take.report.tasks] == [True, True]
    assert hold.joint == "right_wrist" and shot.props[0].mass == pytest.approx(0.3, abs=0.05)
    assert np.ptp(in_hand(take, "Mug", hold), axis=0).max() < 0.005
    assert np.linalg.norm(in_hand(take, "Mug", hold)[0] - (-0.075, 0, -0.065)) < 0.03
    assert tilt(take, "Mug").max() < 3
    path = take.props["Mug"].positions
    assert np.abs(path[: hold.frames[0] - 1] - MUG.position).max() < 1e-9
    assert path[-1] == pytest.approx(place, abs=0.01)
    assert np.linalg.norm(np.diff(take.motion.positions, axis=0), axis=-1).max() < 0.2


def test_a_drink_raises_the_mug_and_a_wave_takes_the_other_hand(backend):
    picks = Task("pick_up", prop="Mug", joint="left_wrist")
    take = backend.make_take(shot_of((MUG, TABLE), (picks, 70), ("drink", 150), ("wave", 70)))
    mug, at = take.props["Mug"].positions, take.motion.positions
    assert mug[70:220, 2].max() > 1.4
    assert mug[240:, 2].max() < 1.3 < at[240:, smpl.WRISTS[1], 2].max()
    assert tilt(take, "Mug")[240:].max() < 3


def test_a_seated_character_keeps_the_mug_upright_and_gets_up_to_put_it_down(backend):
    stool = Prop("Stool", "box", (0, 0.7, 0.22), (0.5, 0.5, 0.44))
    beats = (Task("pick_up", prop="Mug"), 70), (Task("sit", prop="Stool"), 170)
    put = Task("put_down", (0.2, -0.5, 0.85), "Mug")
    take = backend.make_take(shot_of((MUG, TABLE, stool), *beats, (put, 200)))
    assert [task.done for task in take.report.tasks] == [True] * 3
    assert tilt(take, "Mug").max() < 3


def test_a_live_revision_cannot_ask_for_a_prop_that_the_take_did_not_begin_to_handle():
    timeline = Timeline(shot_of((MUG, BOX), (Task("pick_up", prop="Mug"), 70)))
    timeline.revise(shot_of((BOX,), (Task("pick_up", prop="Box"), 70)))
    assert timeline.shot.beats[0].task is None
    assert {prop.name for prop in timeline.shot.props} == {"Mug", "Box"}


def test_a_prop_that_tips_in_the_hand_is_a_miss_unless_it_is_being_thrown():
    turns = rot.about("X", np.radians([0, 0, 10, 30, 40, 10, 0, 90]))
    moved, holds = {"Mug": PropMotion(np.zeros((8, 3)), turns)}, [Hold("Mug", "left_wrist", (2, 7))]
    (span,) = spans(Shot((1, 8)), moved, holds, (), ())
    assert span.frames == (4, 5) and "tips by 40 degrees" in span.text
    assert not [*spans(Shot((1, 8)), moved, holds, [TaskResult("", "throw", (3, 8), True)], ())]


def test_a_simulated_grip_closes_at_contact_lifts_and_is_replayed_by_the_record(backend):
    shot = shot_of((MUG, TABLE), (Task("pick_up", prop="Mug", joint="left_wrist"), 110))
    take = backend.make_take(replace(shot, physics="auto"), record=True)
    (hold,) = take.report.holds
    assert take.report.physical and take.report.tasks[0].done and hold.joint == "left_wrist"
    assert take.props["Mug"].positions[-1, 2] > 0.92 and tilt(take, "Mug").max() < 25
    assert np.ptp(in_hand(take, "Mug", hold), axis=0).max() < 0.01

    record = take.record
    model = mujoco.MjModel.from_xml_string(record.mjcf)
    data, palm, mug = mujoco.MjData(model), model.geom("left_wrist").id, model.geom("prop0").id
    data.qpos[:], data.qvel[:] = record.qpos0, record.qvel0
    grips = [at for at in range(model.nu) if model.actuator(at).name.startswith("grip/")]
    for data.ctrl[:] in record.ctrl:
        mujoco.mj_step(model, data)
        if data.ctrl[grips].any():
            assert mujoco.mj_geomDistance(model, data, palm, mug, 1, None) < 0.01
            # The grip only acts between the two: it gives the world no net force.
            forces = data.actuator_force[grips].reshape(3, 6)[:, :3]
            axes = data.site_xmat[model.actuator_trnid[grips[::6], 0]].reshape(3, 3, 3)
            assert rot.rotate(axes, forces).sum(axis=0) == pytest.approx(0, abs=1e-6)
    assert data.qpos[-7:-4] == pytest.approx(take.props["Mug"].positions[-1], abs=1e-9)


def test_a_heavy_box_takes_both_hands_and_is_leaned_against(backend):
    def lean(mass):
        shot = shot_of((replace(BOX, mass=mass),), (Task("pick_up", prop="Box"), 130), ("walk", 60))
        take = backend.make_take(shot)
        assert {hold.joint for hold in take.report.holds} == {"left_wrist", "right_wrist"}
        assert take.props["Box"].positions[-1, 2] > 0.8
        trunk = take.motion.positions[-30:, smpl.NECK] - take.motion.root[-30:]
        return np.sum(trunk * rot.forward(take.motion.headings[-30:]), axis=1).mean()

    assert lean(20) < lean(1) - 0.05


def test_a_box_stays_in_both_hands_as_it_is_set_far_onto_a_table(backend):
    table, put = Prop("Table", "box", (0, -1.5, 0.35), (0.7,) * 3), (0, -1.35, 0.85)
    take = backend.make_take(shot_of((BOX, table), (Task("put_down", put, "Box"), 230)))
    assert take.report.tasks[0].done and np.abs(take.motion.headings).max() < 0.5
    assert max(np.ptp(in_hand(take, "Box", h), axis=0).max() for h in take.report.holds) < 0.005


def test_a_controllers_model_bears_a_load_and_is_rid_of_it():
    body = planning_body(write_mjcf(smpl.SKELETON, (), 0.01, False, False), 0.01)
    model, loading, data = body.model, Loading(body), mujoco.MjData(body.model)
    found = []
    for loads in ([Load(LEFT, 0.1, np.array([0.1, 0, 0]))], []):
        loading.set(loads)
        mujoco.mj_forward(model, data)
        found.append(data.subtree_com[1, 0])
    hand = data.body("left_wrist")
    assert found == pytest.approx([(hand.xpos[0] + 0.1 * hand.xmat[0]) / 11, 0], abs=1e-4)


@pytest.mark.parametrize(
    ("prop", "cause"),
    [
        (replace(BOX, mass=45), "too heavy"),
        (replace(MUG, name="Box", position=(0, -0.6, 2.6)), "too high"),
        (replace(BOX, size=(1.2, 1.2, 0.3), position=(0, -1.2, 0.15)), "too wide"),
    ],
)
def test_what_cannot_be_lifted_stays_and_the_report_says_why(backend, prop, cause):
    take = backend.make_take(shot_of((prop,), (Task("pick_up", prop="Box"), 140)))
    assert not take.report.tasks[0].done and cause in take.report.warnings[0]
    assert np.abs(take.props["Box"].positions - prop.position).max() < 0.02
    assert take.motion.root[-1, 2] > 0.85


def test_a_grip_says_where_the_palm_goes(backend):
    pole = Prop("Pole", "cylinder", (-0.1, -0.5, 0.7), (0.05, 0.05, 1.4))
    take = backend.make_take(shot_of((pole,), (Task("pick_up", prop="Pole", grip=(0, 0, 0.6)), 90)))
    closes = take.report.holds[0].frames[0]
    assert take.motion.positions[closes - 1, smpl.HANDS[1], 2] == pytest.approx(1.3, abs=0.03)


@pytest.mark.parametrize(("physics", "gravity"), [("off", 6.0), ("auto", 9.81)])
def test_a_throw_lands_near_its_aim(backend, physics, gravity):
    aim = np.array([3.5, 1.9])
    throw = Task("throw", tuple(aim), "Mug"), 260
    take = backend.make_take(shot_of((MUG, TABLE), throw, physics=physics, gravity=gravity))
    path = take.props["Mug"].positions[take.report.holds[0].frames[1] :]
    assert take.report.tasks[0].done
    assert np.diff(path[4:9, 2], 2) * 30**2 == pytest.approx(-gravity, abs=0.1)
    assert np.linalg.norm(path[np.argmax(path[:, 2] < 0.15), :2] - aim) < 0.25
    assert 0 < path[-1, 2] < 0.06


def test_a_mug_changes_hands_without_a_jump(backend):
    bo = Actor("Bo", history=smpl.standing().moved((1.5, 0.8, 0)))
    task = Task("hand_over", prop="Mug", character="Bo")
    take = backend.make_take(shot_of((MUG, TABLE), (task, 330), others=(bo,)))
    (giving,), (taking,) = take.report.holds, take.others["Bo"].report.holds
    assert (
        take.report.tasks[0].done and taking.frames[0] <= giving.frames[1] < taking.frames[1] == 330
    )
    assert not take.others["Bo"].report.warnings
    assert np.linalg.norm(np.diff(take.props["Mug"].positions, axis=0), axis=1).max() < 0.08
    assert np.linalg.norm(in_hand(take, "Mug", taking, take.others["Bo"].motion)[-1]) < 0.13


@pytest.mark.parametrize(("kind", "end"), [("push", -2.0), ("pull", 0.0)])
def test_a_crate_slides_along_the_floor(backend, kind, end):
    crate = Prop("Crate", "box", (0, -1, 0.4), (0.8, 0.8, 0.8))
    take = backend.make_take(shot_of((crate,), (Task(kind, (0, end), "Crate"), 200)))
    path = take.props["Crate"].positions
    assert take.report.tasks[0].done and path[-1, 1] == pytest.approx(end, abs=0.1)
    assert np.ptp(path[:, 2]) < 0.02


def test_a_door_swings_about_its_hinge_and_is_passed(backend):
    shot = shot_of((replace(DOOR, hinge=(0.45, 0, 0)),), (Task("open", prop="Door"), 200))
    assert shot_from_dict(shot_to_dict(shot)).props == shot.props
    take = backend.make_take(shot)
    door = take.props["Door"]
    assert np.ptp(door.positions + door.rotations @ (0.45, 0, 0), axis=0).max() < 1e-9
    assert take.report.tasks[0].done and rot.heading(door.rotations[-1]) > 1.3
    assert take.motion.root[-1, 1] < -1.8


@pytest.mark.parametrize(
    ("line", "tasks"),
    [
        ("picks up the mug, puts it on the shelf", [("pick_up", "Mug"), ("put_down", "Mug")]),
        ("takes the mug and throws", [("pick_up", "Mug"), ("throw", "Mug")]),
        ("carries the box to the table", [("pick_up", "Box")]),
        ("opens the door, then pushes the box", [("open", "Door"), ("push", "Box")]),
        ("pulls the door open", [("open", "Door")]),
        ("hands Bo the mug", [("hand_over", "Mug")]),
        ("throws a punch, then leaves the table", []),
    ],
)
def test_sentences_about_props_become_tasks(backend, line, tasks):
    shelf = Prop("Shelf", "box", (2, 0.5, 1.4), (0.3, 1, 0.04))
    props = (
        MUG,
        TABLE,
        shelf,
        replace(BOX, position=(-2, 0, 0.15)),
        replace(DOOR, position=(0, 3, 1)),
    )
    bo = Actor("Bo", history=smpl.standing().moved((1.5, 2, 0)))
    made = backend.block(line, Shot((1, 2), props=props, others=(bo,))).shot
    own = [beat.task for beat in made.beats if beat.task]
    assert [(task.kind, task.prop) for task in own] == tasks
    assert any(task.swing == "toward" for task in own) == line.startswith("pulls")
    for task in (task for task in own if task.kind == "put_down"):
        assert task.position == pytest.approx((2, 0.5, 1.47), abs=0.45) and task.position[2] > 1.46


def test_handling_that_makes_no_sense_is_refused(backend):
    with pytest.raises(InputError, match=r"\[x, y, z\]"):
        Task("put_down", (0, 0), "Mug")
    with pytest.raises(InputError, match="hand to use"):
        Task("pick_up", prop="Mug", joint="left_foot")
    with pytest.raises(InputError, match="on a hinge"):
        shot_of((replace(DOOR, hinge=(0.45, 0, 0)),), (Task("pick_up", prop="Door"), 9))
    with pytest.raises(InputError, match="no other character"):
        backend.make_take(shot_of((MUG,), (Task("hand_over", prop="Mug", character="Bo"), 9)))
    with pytest.raises(InputError, match='A loop cannot handle "Mug"'):
        backend.make_take(shot_of((MUG,), (Task("pick_up", prop="Mug"), 9), loop=True))
    with pytest.raises(InputError, match=r"left hand is to start with .* cm away"):
        backend.make_take(shot_of((MUG,), ("walk", 9), holding=(Held("Mug", "left_wrist"),)))
    with pytest.raises(InputError, match="none of the shot's props that can be carried"):
        shot_of((MUG,), ("walk", 9), holding=(Held("Cup", "left_wrist"),))


@pytest.mark.parametrize("text", ["walk", "wave"])
def test_a_later_target_does_not_draw_the_body_away_from_its_task(backend, text):
    beats = (Task("pick_up", prop="Mug"), 170), (text, 30)
    shot = shot_of((TABLE, MUG), *beats, targets=(Target("pelvis", 200, (1.5, 0.5, None)),))
    take = backend.make_take(replace(shot, history=smpl.standing().moved((0, 1.2, 0))))
    (task,) = take.report.tasks
    assert task.done and np.abs(take.motion.root[: task.frames[1], 0]).max() < 0.2
    assert abs(take.motion.headings[task.frames[1] - 1]) < 0.5


def test_a_task_takes_each_step_once_unless_a_snapshot_is_restored():
    shot = shot_of((MUG, TABLE), (Task("pick_up", prop="Mug"), 200))
    script, scene = Script(Timeline(shot)), Scene(smpl.standing(smpl.SKELETON, 2), shot.props)
    now = script.directions(0, scene, True).frames
    before, steps = Snapshot([script]), script._steps
    frames = script.directions(now, scene, True).frames
    assert script._steps is steps and len(steps.given) == 2
    before.restore()
    assert script.directions(now, scene, True).frames == frames and script._steps is not steps
