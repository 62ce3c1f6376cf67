from dataclasses import replace

import mujoco
import numpy as np
import pytest

from bodydouble.backend.clearance import clearance
from bodydouble.backend.cloc.fitting import refitted
from bodydouble.backend.evaluation import measures
from bodydouble.backend.evaluation.benches import cloc
from bodydouble.backend.live import Live
from bodydouble.backend.takes import Backend
from bodydouble.bridge.directions import Push
from bodydouble.bridge.keys import Key
from bodydouble.bridge.paths import JointPath, Velocity
from bodydouble.bridge.shot import Actor, Beat, Prop, Shot, Target
from bodydouble.bridge.take import Take
from bodydouble.rigs import smpl

GOAL = Target("pelvis", 150, (0, -3.5, None))
WALK = Shot((1, 150), engine="cloc", targets=(GOAL,))
PILLAR = Prop("Pillar", "cylinder", (0, -1.8, 1), (0.5, 0.5, 2), avoid=True)


@pytest.fixture(scope="module")
def backend():
    return Backend(device="cpu")


@pytest.fixture(scope="module")
def walk(backend):
    return backend.make_take(WALK, record=True)


def touched(take):
    return {contact.prop for frame in take.report.frames for contact in frame.contacts} - {None}


def test_it_walks_to_a_goal_with_no_assist(walk):
    report = walk.report
    assert (report.engine, report.physical, report.assist_peak) == ("cloc", True, 0)
    assert report.targets[0].error < 0.2
    assert measures.footsteps(walk.motion) >= 4
    assert measures.foot_slide(walk.motion) < 0.03


def test_the_record_replays_the_take_with_only_the_bodys_own_servos(walk):
    model = mujoco.MjModel.from_xml_string(walk.record.mjcf)
    data = mujoco.MjData(model)
    data.qpos[:], data.qvel[:] = walk.record.qpos0, walk.record.qvel0
    for data.ctrl[:] in walk.record.ctrl:
        mujoco.mj_step(model, data)
    assert data.qpos[:3] == pytest.approx(walk.motion.root[-1], abs=1e-6)
    assert model.joint("pelvis").id not in model.actuator_trnid[:, 0]


def test_a_seed_gives_one_take_and_another_seed_another(backend):
    short = replace(WALK, frames=(1, 30), targets=(), velocities=(Velocity((1, 30), 1.0),))
    first, again, other = (backend.make_take(replace(short, seed=s)).motion for s in (0, 0, 1))
    assert np.array_equal(first.rotations, again.rotations)
    assert not np.allclose(first.rotations, other.rotations, atol=1e-3)


def test_it_sets_off_upright_with_either_foot(backend):
    shot, firsts = Shot((1, 45), engine="cloc", velocities=(Velocity((1, 45), 1.2),)), set()
    for seed in range(100, 106):
        motion = backend.make_take(replace(shot, seed=seed)).motion
        assert measures.lean(motion) < 22
        firsts.add(motion.positions[22, smpl.ANKLES, 1].argmin())
    assert firsts == {0, 1}


def test_with_guidance_off_it_does_not_go_there(backend):
    assert backend.make_take(replace(WALK, guidance=0)).report.targets[0].error > 1


def test_it_goes_round_an_obstacle_that_it_would_walk_into(backend):
    take = backend.make_take(replace(WALK, props=(PILLAR,)))
    assert not touched(take)
    assert take.report.physical
    assert take.report.targets[0].error < 0.3
    unmarked, loose = (replace(PILLAR, avoid=False, mass=mass) for mass in (None, 20))
    assert not touched(backend.make_take(replace(WALK, props=(unmarked,))))
    assert touched(backend.make_take(replace(WALK, props=(loose,)))) == {"Pillar"}


def test_two_characters_pass_each_other(backend):
    there = smpl.standing().moved((0, -3.5, 0), np.pi)
    other = Actor("Ann", history=there, targets=(replace(GOAL, position=(0, 0, None)),))
    take = backend.make_take(replace(WALK, others=(other,)))
    assert clearance(take.motion, take.others["Ann"].motion).min() > 0
    assert all(each.report.targets[0].error < 0.3 for each in take.by_name.values())


def test_it_follows_a_path_and_a_height(backend):
    points = tuple((0.6 * np.sin(t), -1.2 * t, None) for t in np.linspace(0, 2, 20) ** 2 / 2)
    path, low = JointPath("pelvis", (1, 100), points), Target("pelvis", 180, (None, None, 0.7))
    take = backend.make_take(Shot((1, 180), engine="cloc", paths=(path,), targets=(low,)))
    assert not take.report.fell
    assert take.report.paths[0].mean_error < 0.2
    assert take.motion.root[:120, 2].min() > 0.85
    assert take.motion.root[-1, 2] == pytest.approx(0.7, abs=0.1)


@pytest.mark.parametrize(
    ("heading", "away"), [(175, 0), (-90, 0), (77, 0), (20, 0), (-150, 2.5), (-120, 2.5)]
)
def test_it_turns_on_its_mark(backend, heading, away):
    about = Target("pelvis", 180 if away else 90, (0, -away, None), heading)
    report = backend.make_take(Shot((1, about.frame), engine="cloc", targets=(about,))).report
    assert not report.fell
    assert report.targets[0].error < 0.3
    assert report.targets[0].heading_error < 15


@pytest.mark.parametrize("step", [(0, 0.9, 0), (0.8, 0, 0)], ids=["backward", "sideways"])
def test_keys_that_do_not_turn_are_stepped_to_with_no_turn(backend, step):
    keys = (Key(1, smpl.standing()), Key(61, smpl.standing().moved(step)))
    take = backend.make_take(Shot((1, 61), engine="cloc", keys=keys))
    assert take.report.physical
    assert take.motion.root[-1, :2] == pytest.approx(step[:2], abs=0.25)
    assert np.degrees(np.abs(take.motion.headings)).max() < 40


def test_a_wrist_goes_towards_its_target(backend):
    target = Target("right_wrist", 60, (-0.2, -0.35, 1.4))
    report = backend.make_take(Shot((1, 60), engine="cloc", targets=(target,))).report
    assert not report.fell
    assert report.targets[0].error < 0.25


def test_a_fall_is_reported_and_nothing_helps(backend):
    shove = Push("spine3", 5, (0, 1500, 0))
    report = backend.make_take(
        Shot((1, 60), engine="cloc", pushes=(shove,), assist=((1, 60),))
    ).report
    assert (report.fell, report.physical, report.assist_peak) == (True, False, 0)
    assert [span.kind for span in report.spans if span.kind != "overloaded"] == ["fall"]
    assert "assist ranges are ignored" in report.warnings[-1]


def test_prompts_are_ignored_with_a_warning(backend):
    report = backend.make_take(Shot((1, 8), engine="cloc", beats=(Beat("run", (1, 8)),))).report
    assert "Diffuse-CLoC reads no text" in report.warnings[0]


def test_keys_start_and_lead_it_and_snapping_meets_them(backend, walk):
    mocap = walk.motion.moved((20, 30, 0), 1.0)[45:106]
    keys = tuple(Key(frame, mocap[frame : frame + 1]) for frame in (0, 1, 30, 60))
    shot = Shot((0, 60), engine="cloc", keys=keys, seed=1)
    aimed, snapped = (backend.make_take(replace(shot, snap=snap)) for snap in (False, True))
    assert aimed.report.physical
    assert np.linalg.norm(aimed.motion.root - mocap.root, axis=1).max() < 0.3
    assert not snapped.report.physical
    assert all(key.met for key in snapped.report.keys)


def test_a_child_at_another_rate_walks_in_its_own_world(backend):
    offsets = 0.6 * smpl.SKELETON.offsets
    offsets[smpl.HIPS, 0] *= 1.3
    child, goal = replace(smpl.SKELETON, offsets=offsets), Target("pelvis", 1120, (0, -2.1, None))
    pillar = Prop("Pillar", "cylinder", (0, -1.1, 0.6), (0.3, 0.3, 1.2), avoid=True)
    shot = Shot((1001, 1120), 24, engine="cloc", character=child, targets=(goal,), props=(pillar,))
    take = backend.make_take(shot)
    assert (len(take.motion), take.report.physical, touched(take)) == (120, True, set())
    assert take.report.targets[0].error < 0.15
    assert measures.foot_slide(take.motion) < 0.03
    assert abs(smpl.sole_positions(take.motion)[..., 2].min()) < 0.01


def test_refitting_there_and_back_changes_little(walk):
    tall = replace(smpl.SKELETON, offsets=smpl.SKELETON.offsets * [1.2, 1.1, 1.1])
    back = refitted(refitted(walk.motion, tall), smpl.SKELETON)
    assert np.abs(back.positions - walk.motion.positions).max() < 0.02


def test_live_it_turns_to_a_moved_goal_through_where_an_obstacle_was(backend):
    live, wall = Live(), Prop("Wall", "box", (1.5, 0, 1), (0.2, 8, 2), avoid=True)
    shot = replace(WALK, frames=(1, 9000), props=(wall,))
    moved = Target("pelvis", 180, (3, -1, None))
    for event in backend.generate(shot, live=live):
        if isinstance(event, Take):
            take = event
        elif 1 < event.start < 1.3:
            live.revise(replace(shot, targets=(moved,), props=()))
        elif event.start > 6:
            live.finish()
    assert len(take.motion) < 200
    assert take.report.targets[0].error < 0.3


def test_the_bench_does_not_count_standing_as_a_walk(backend):
    brief = Shot((1, 30), engine="cloc", velocities=(Velocity((1, 1), 1.0),))
    trial = replace(cloc.trials(None)["walk"], layout=lambda seed: brief)
    figures = cloc.measure(backend, trial, cloc.guided, [0])
    assert (figures["falls, %"], figures["walked with no fall, %"]) == (0, 0)


@pytest.mark.parametrize("way", [cloc.guided, cloc.unguided, cloc.tracked])
def test_the_benchs_shots_allow_no_assist(way):
    for trial in cloc.trials(None).values():
        for seed in range(cloc.RUNS):
            shot = way(trial.layout(seed))
            assert (shot.physics, shot.assist) == ("final", ())
