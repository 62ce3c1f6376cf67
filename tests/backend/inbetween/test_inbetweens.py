from dataclasses import replace

import numpy as np
import pytest
from key_poses import CROUCH, LUNGE, WILD, keyed_shot, posed, shifted_over_feet
from numpy.testing import assert_allclose
from poses import stepping

from bodydouble.backend.evaluation import measures
from bodydouble.backend.inbetween.loops import next_lap
from bodydouble.bridge.directions import Task
from bodydouble.bridge.keys import Key
from bodydouble.bridge.paths import JointPath
from bodydouble.bridge.shot import Beat, Prop, Shot, Target
from bodydouble.bridge.take import Chunk
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.contacts import lowest_point
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.ik import reach
from bodydouble.rigs.motion import concatenate

STAND = posed()
ARM = ("left_shoulder", "left_elbow")


def assert_keys_met(shot, take):
    for key in shot.keys:
        got = take.motion[key.frame - shot.frames[0] :][:1]
        assert_allclose(got.positions, key.pose.positions, atol=1e-6)
        assert_allclose(got.world_rotations, key.pose.world_rotations, atol=1e-6)
    assert all(key.met for key in take.report.keys) and len(take.report.keys) == len(shot.keys)


def key_pop(shot, motion):
    return measures.pop(motion, [key.frame - shot.frames[0] for key in shot.keys])


def drift(points):
    return np.linalg.norm(points - points[0], axis=-1).max()


@pytest.mark.parametrize("engine", ["auto", "amdm", "dip"])
@pytest.mark.parametrize("fps", [24, 30])
def test_keys_are_exact_and_do_not_pop(backend, engine, fps):
    twisted = posed((0, -1, 0), 40, left_elbow=(70, 0, 0), head=(0, 0, 50))
    shot = keyed_shot({1: STAND, 21: CROUCH, 43: LUNGE, 70: twisted}, fps, engine=engine)
    take = backend.make_take(shot)
    assert_keys_met(shot, take)
    assert key_pop(shot, take.motion) < 1.5
    assert lowest_point(take.motion).min() > -0.02
    assert [gap.frames for gap in take.report.gaps] == [(2, 20), (22, 42), (44, 69)]


@pytest.mark.parametrize("fps", [12, 23.976, 120])
@pytest.mark.parametrize("frames", [1, 2, 7])
def test_the_shortest_gaps_continue_a_walk_at_any_rate(backend, fps, frames):
    walk = stepping(90).resampled(fps)
    first, key = round(fps), round(fps) + frames
    known = {"history": walk[:first], "future": walk[key + 1 :]}
    shot = Shot((first, key), fps, physics="off", keys=(Key(key, walk[key : key + 1]),), **known)
    filled = backend.make_take(shot).motion
    assert measures.joint_error(filled, walk[first : key + 1]) < 0.15 * frames / fps + 0.002


def test_a_gap_in_a_walk_joins_unseen_and_beats_interpolation(backend):
    walk = stepping(110)
    shot = Shot((30, 59), physics="off", history=walk[:30], future=walk[60:])
    filled = backend.make_take(shot).motion
    assert measures.pop(concatenate([walk[:30], filled, walk[60:]]), [29, 60], walk) < 1.5
    plain = walk.sample([29, 60]).sample(np.arange(1, 31) / 31)
    errors = [measures.joint_error(each, walk[30:60]) for each in (filled, plain)]
    assert errors[0] < errors[1]
    assert measures.foot_slide(filled) < 0.1 < measures.foot_slide(plain)


@pytest.mark.parametrize("engine", ["auto", "amdm"])
def test_distant_keys_far_from_the_origin_are_walked_between(backend, engine):
    shot = keyed_shot({-20: posed((900, 40, 0)), 100: posed((903, 40, 0), 90)}, engine=engine)
    take = backend.make_take(shot)
    assert_keys_met(shot, take)
    assert measures.footsteps(take.motion) >= 3
    assert measures.foot_slide(take.motion) < 0.1
    assert key_pop(shot, take.motion) < 1.5


def test_a_small_character_on_a_platform_stays_on_it(backend):
    small = smpl.SKELETON.scaled(0.5)
    poses = {1: posed((0, 0, 2), 0, small), 36: posed((0, -0.5, 2), 0, small)}
    motion = backend.make_take(keyed_shot(poses)).motion
    assert_allclose(lowest_point(motion), 2, atol=0.015)
    assert measures.foot_slide(motion) < 0.05


@pytest.mark.parametrize("engine", ["auto", "amdm", "dip"])
def test_a_hold_is_still_and_is_eased_into(backend, engine):
    beats = (Beat("walk like a zombie", (1, 70)),) * (engine == "dip")
    shot = keyed_shot({1: STAND, 20: LUNGE, 45: LUNGE, 70: STAND}, 24, engine=engine, beats=beats)
    take = backend.make_take(shot)
    assert drift(take.motion.positions[19:45]) < 1e-9
    assert take.report.gaps[1].engine == "hold"
    assert key_pop(shot, take.motion) < 1.6


def test_a_beat_between_equal_keys_is_acted(backend):
    shot = keyed_shot({1: STAND, 100: STAND}, beats=(Beat("wave", (1, 100)),))
    take = backend.make_take(shot)
    assert_keys_met(shot, take)
    assert take.motion.positions[:, smpl.WRISTS, 2].max() > 1.3


@pytest.mark.parametrize("engine", ["auto", "amdm", "dip"])
@pytest.mark.parametrize("fps", [24, 60])
def test_a_foot_planted_on_both_keys_stays(backend, engine, fps):
    poses = {0: STAND, fps * 3 // 4: LUNGE, fps * 3 // 2: CROUCH}
    motion = backend.make_take(keyed_shot(poses, fps, engine=engine)).motion
    assert drift(motion.positions[:, [smpl.ANKLES[1], smpl.TOES[1]]]) < 0.002
    assert drift(motion.positions[:, smpl.ANKLES[0]]) > 0.7


def test_a_short_gap_does_not_press_down_a_foot_that_its_keys_have_just_off_the_floor(backend):
    left, right = smpl.ANKLES
    start = reach(STAND, left, STAND.positions[:, left] + [0, 0, 0.02])
    # It creeps too, so it is not held as a foot in the same place on both keys is.
    end = reach(start, left, start.positions[:, left] + [0, -0.01, 0])
    end = reach(end, right, end.positions[:, right] + [0, -0.06, 0])
    take = backend.make_take(keyed_shot({1: start, 21: end}, 30))
    assert smpl.sole_positions(take.motion)[:, 0, :, 2].min() > 0.012


def test_a_foot_that_rises_onto_its_ball_turns_about_it(backend):
    low = shifted_over_feet(STAND, (0, 0, -0.1))
    tiptoe = replace(low, rotations=low.rotations.copy())
    tiptoe.rotations[0, smpl.ANKLES[0]] @= rot.about("X", 0.6)
    back = low.positions[0, smpl.TOES[0]] - tiptoe.positions[0, smpl.TOES[0]]
    motion = backend.make_take(
        keyed_shot({1: low, 25: shifted_over_feet(tiptoe, left=back)})
    ).motion
    assert drift(motion.positions[:, smpl.TOES[0]]) < 0.002
    assert drift(motion.positions[:, smpl.ANKLES[0]]) > 0.05


@pytest.mark.parametrize("frames", [6, 25, 80])
def test_an_exaggerated_pose_is_reached_smoothly(backend, frames):
    shot = keyed_shot({0: STAND, frames: WILD, 2 * frames: STAND})
    take = backend.make_take(shot)
    assert_keys_met(shot, take)
    assert key_pop(shot, take.motion) < 1.5
    assert np.linalg.norm(take.motion.root - STAND.root, axis=-1).max() < 0.5
    steps = np.linalg.norm(np.diff(take.motion.positions, axis=0), axis=-1)
    assert steps.max() < 6 / min(frames, 20)


def test_seeds_differ_on_a_long_gap_unless_variation_is_zero(backend):
    def spread(**settings):
        shot = keyed_shot({1: STAND, 49: posed((0.6, -1, 0), 60)}, **settings)
        one, again, other = (backend.make_take(replace(shot, seed=s)).motion for s in (1, 1, 2))
        assert np.array_equal(one.rotations, again.rotations)
        return np.linalg.norm(one.positions - other.positions, axis=-1).max()

    assert spread() > 0.03
    assert spread(variation=0) < 1e-9


def test_a_long_hole_in_busy_motion_stays_busy_and_a_slow_change_of_pose_stays_slow(backend):
    def filled(history, key):
        shot = Shot((1, 80), physics="off", history=history, keys=(Key(80, key),), variation=0.3)
        take = backend.make_take(shot)
        return take.report.gaps[0].engine, measures.mean_acceleration(take.motion[15:-15])

    busy = stepping(40, 0.3)
    key = STAND.moved(busy.root[-1] * [1, 1, 0] + [0.1, 0, 0])
    (engine, lively), (other, calm) = filled(busy, key), filled(busy.sample([39] * 10), key)
    assert (engine, other) == ("amdm", "estimate") and lively > calm
    assert filled(busy, CROUCH.moved(key.root[0] * [1, 1, 0]))[0] == "estimate"


def test_seeds_differ_on_a_short_gap_only_when_asked_to(backend):
    def spread(variation):
        shot = keyed_shot({1: STAND, 13: LUNGE}, variation=variation)
        one, other = (backend.make_take(replace(shot, seed=s)).motion for s in (1, 2))
        return np.linalg.norm(one.positions - other.positions, axis=-1).max()

    assert spread(0.5) < 1e-9 and spread(1) > 0.01


def test_a_body_on_the_floor_keeps_to_the_likeliest_motion(backend):
    one, other = (
        replace(
            posed(pelvis=(-90, 0, 0), left_shoulder=(0, -raised, 0)), root=np.array([[0, 0, 0.12]])
        )
        for raised in (0, 60)
    )
    take = backend.make_take(keyed_shot({1: one, 45: other}))
    assert take.report.engine == "estimate"
    assert take.motion.positions[..., 2].max() < 0.6


def test_a_change_to_one_key_leaves_the_gaps_before_its_neighbours_alone(backend):
    poses = {1: STAND, 20: CROUCH, 40: STAND, 60: LUNGE, 80: STAND}
    one, other = (backend.make_take(keyed_shot(p)).motion for p in (poses, poses | {80: WILD}))
    assert np.array_equal(one.rotations[:40], other.rotations[:40])


def test_text_a_target_and_a_moving_target_mix_with_keys(backend):
    hand = JointPath("right_wrist", (100, 115), ((1.75, -2.3, 1.1), (1.75, -2.3, 1.3)))
    shot = keyed_shot(
        {1: STAND, 95: posed((2, -2, 0)), 130: posed((2, -2, 0))},
        24,
        beats=(Beat("limp", (1, 95)),),
        targets=(Target("pelvis", 50, (0.3, -1.4, None)),),
        paths=(hand,),
    )
    take = backend.make_take(shot)
    assert_keys_met(shot, take)
    assert take.report.gaps[0].engine == "dip"
    assert take.report.targets[0].error < 0.05
    assert take.report.paths[0].worst_error < 0.005


def test_only_an_obstacle_in_the_way_changes_the_engine(backend):
    pillar = Prop("Pillar", "cylinder", (0, -1.5, 1), (0.4, 0.4, 2), avoid=True)
    take = backend.make_take(
        keyed_shot({1: STAND, 20: CROUCH, 140: posed((0, -3, 0))}, props=(pillar,))
    )
    assert [gap.engine for gap in take.report.gaps] == ["estimate", "dip"]
    assert np.linalg.norm(take.motion.root[:, :2] - [0, -1.5], axis=-1).min() > 0.4


@pytest.mark.parametrize("fps", [23.976, 240])
def test_a_target_takes_the_feet_away_from_equal_keys_and_back(backend, fps):
    away = Target("pelvis", round(2.1 * fps), (0.3, -1, None))
    shot = keyed_shot({0: STAND, round(4.31 * fps): STAND}, fps, targets=(away,))
    take = backend.make_take(shot)
    assert_keys_met(shot, take)
    assert take.report.targets[0].error < 0.015


def test_keys_on_an_arm_leave_the_rest_of_a_walk_alone_and_hold(backend):
    walk = keyed_shot({1: STAND, 120: posed((0, -3, 0))})
    raised = posed(left_shoulder=(0, -120, 0), left_elbow=(30, 0, -60))
    keys = (*walk.keys, Key(35, raised, ARM), Key(85, raised, ARM))
    plain, take = backend.make_take(walk).motion, backend.make_take(replace(walk, keys=keys))
    arm = [smpl.NAMES.index(name) for name in ARM]
    assert np.abs(take.motion.rotations[34:85, arm] - raised.rotations[:, arm]).max() < 1e-9
    assert_allclose(*(np.delete(m.rotations, arm, axis=1) for m in (take.motion, plain)))
    assert_allclose(take.motion.rotations[[0, -1]], plain.rotations[[0, -1]], atol=1e-9)
    assert all(key.met for key in take.report.keys)
    assert measures.pop(take.motion, [34, 84]) < 1.5


def test_a_key_on_the_root_alone_dips_the_body(backend):
    dip = Key(25, STAND.moved((0, 0, -0.25)), ("root",))
    take = backend.make_take(keyed_shot({1: STAND, 50: STAND}, more=(dip,)))
    assert_allclose(take.motion.root[24], dip.pose.root[0], atol=1e-9)
    assert drift(take.motion.positions[:, smpl.ANKLES]) < 0.005


def test_a_pin_gives_way_to_keys_on_its_limb_and_on_the_root(backend):
    lifted = shifted_over_feet(STAND, left=(0, -0.3, 0.3))
    keys = (
        Key(15, lifted, (), ("left_ankle", "left_wrist")),
        Key(22, posed(left_shoulder=(0, -90, 0)), ARM),
        Key(28, STAND.moved((0, 0.25, 0)), ("root",)),
    )
    take = backend.make_take(keyed_shot({1: STAND, 60: STAND}, more=keys))
    assert all(key.met for key in take.report.keys)


def test_pins_are_met_in_the_world_or_reported(backend):
    lifted = shifted_over_feet(STAND, left=(0, -0.3, 0.3))
    pins = (
        Key(20, lifted, (), ("left_ankle",)),
        Key(45, STAND.moved((3, 0, 0)), (), ("left_wrist",)),
    )
    take = backend.make_take(keyed_shot({1: STAND, 60: STAND}, more=pins))
    ankle = smpl.ANKLES[0]
    assert_allclose(take.motion.positions[19, ankle], lifted.positions[0, ankle], atol=1e-6)
    assert [key.met for key in take.report.keys] == [True, True, False, True]
    assert any("Frame 45: The key was missed by" in text for text in take.report.warnings)


@pytest.mark.parametrize(
    "shot",
    [
        keyed_shot({0: stepping()[30:31], 30: stepping()[60:61]}),
        replace(keyed_shot({0: STAND, 20: LUNGE, 35: CROUCH}, 24), frames=(0, 55)),
        Shot((1, 90), physics="off", beats=(Beat("walk forward", (1, 90)),)),
    ],
    ids=["one stride", "no last key", "text alone"],
)
def test_a_loop_runs_into_its_start(backend, shot):
    take = backend.make_take(replace(shot, loop=True))
    again = next_lap(take.motion, take.motion[-1:])
    assert_allclose(again.positions[0], take.motion.positions[-1], atol=1e-6)
    assert measures.pop(concatenate([take.motion, again[1:]]), [len(again) - 1]) < 1.5
    assert not take.report.warnings


def test_a_loop_between_unlike_keys_is_reported(backend):
    report = backend.make_take(keyed_shot({1: STAND, 20: CROUCH}, loop=True)).report
    assert "The loop jumps by" in report.warnings[0]


def test_motion_that_cuts_to_the_first_key_gives_it_no_speed(backend):
    shot = keyed_shot({1: STAND, 20: CROUCH})
    cut = replace(shot, history=posed((0, 3, 0)), future=WILD)
    assert_allclose(*(backend.make_take(each).motion.positions for each in (shot, cut)))


def test_keys_too_far_apart_name_the_speed(backend):
    shot = keyed_shot({1: STAND, 9: posed((0, -2, 0))})
    take = backend.make_take(shot)
    assert_keys_met(shot, take)
    assert "needs 7.5 m/s" in take.report.warnings[0]


def test_chunks_cover_a_keyed_shot_in_order(backend):
    shot = replace(keyed_shot({1: STAND, 2: STAND, 20: CROUCH, 90: STAND}, 24), frames=(1, 110))
    chunks = [event for event in backend.generate(shot) if isinstance(event, Chunk)]
    ends = [chunk.start + len(chunk.motion) / 30 for chunk in chunks]
    assert_allclose([chunk.start for chunk in chunks[1:]], ends[:-1], atol=1 / 30)
    assert (np.diff([chunk.progress for chunk in chunks]) >= 0).all()
    assert chunks[-1].progress == pytest.approx(1, abs=0.01)


def test_in_betweens_go_through_physics_and_can_be_snapped_back(backend):
    shot = keyed_shot({1: STAND, 20: CROUCH, 40: STAND}, physics="preview")
    simulated = backend.make_take(shot)
    assert simulated.report.physical and len(simulated.report.frames) == 40
    assert 0.001 < simulated.report.keys[1].error < 0.1
    snapped = backend.make_take(replace(shot, snap=True))
    assert_keys_met(shot, snapped)
    assert not snapped.report.physical
    assert measures.joint_error(snapped.motion, simulated.motion) < 0.05


def test_a_mdm_says_that_it_reads_no_text(backend):
    shot = Shot((1, 10), engine="amdm", physics="off", beats=(Beat("wave", (1, 10)),))
    report = backend.make_take(shot).report
    assert report.engine == "amdm" and "reads no text" in report.warnings[0]
    with pytest.raises(InputError, match="Use auto or dip"):
        backend.make_take(replace(shot, beats=(Beat("get up", (1, 10), Task("get_up")),)))


def test_keys_on_both_sides_of_an_unmarked_table_give_a_walk_round_it(backend):
    table, start = Prop("Table", "box", (0, -2, 0.37), (1.2, 0.8, 0.74)), smpl.standing()
    keys = Key(1, start), Key(150, start.moved((0, -4, 0)))
    root = backend.make_take(Shot((1, 150), physics="off", keys=keys, props=(table,))).motion.root
    assert np.abs(root[np.abs(root[:, 1] + 2) < 0.4, 0]).min() > 0.75


@pytest.mark.parametrize(("metres", "frames"), [(2, 74), (4, 130), (5, 170)])
def test_a_walk_between_standing_keys_sets_off_at_once_and_slows_into_the_key(
    backend, metres, frames
):
    start = smpl.standing()
    keys = (Key(1, start), Key(frames, start.moved((0, -metres, 0))))
    root = backend.make_take(Shot((1, frames), physics="off", keys=keys)).motion.root
    speeds = 30 * np.linalg.norm(np.diff(root[:, :2], axis=0), axis=1)
    assert speeds[15] > 0.4 and speeds[-3:].max() < 0.5
    assert speeds.max() < 2 * 30 * metres / frames
