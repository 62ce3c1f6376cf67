"""How the shipped DiP fills a beat with an action, and gets from one posture to another."""

from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
import pytest
from scipy.signal import find_peaks

from bodydouble.backend.dip.elbows import twists, unbent
from bodydouble.backend.dip.performing import perform, through
from bodydouble.backend.evaluation.benches.repertoire import likeness, stride
from bodydouble.backend.evaluation.measures import footsteps, travel
from bodydouble.backend.script.cues import Cue, Posed
from bodydouble.backend.script.stances import stances
from bodydouble.backend.steering.directions import Directions
from bodydouble.bridge.shot import Beat, Shot, Target
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.arrays import runs
from bodydouble.rigs.contacts import lowest_point, speeds


@pytest.fixture
def act(backend):
    def act(*beats, seed=0, physics="off", **settings):
        """Texts and their lengths in frames, by turns."""
        ends = np.cumsum((0, *beats[1::2])).tolist()
        own = tuple(
            Beat(t, (a + 1, b)) for t, a, b in zip(beats[::2], ends, ends[1:], strict=False)
        )
        shot = Shot((1, ends[-1]), seed=seed, physics=physics, beats=own, **settings)
        return backend.make_take(shot)

    return act


def hands_over_shoulders(motion):
    return (motion.positions[:, smpl.HANDS] - motion.positions[:, smpl.SHOULDERS])[..., 2]


@pytest.mark.parametrize("seed", range(3))
def test_what_happens_once_does_so_once_and_then_the_body_idles(act, seed):
    motion = act("jump", 240, seed=seed).motion
    assert len(runs(lowest_point(motion) > 0.06)) == 1
    assert 0.001 < speeds(motion[-60:].positions, 30).mean() < 0.15
    assert motion.root[-1, 2] > 0.9


def test_a_seed_mixes_two_walks_and_the_mix_is_between_them(backend):
    library, casting = backend.models.library, backend.models.casting
    past, rng = smpl.standing(frames=2), np.random.default_rng(0)
    body = Posed(stances(past)[-1], "standing")
    cues = [casting.act(casting.options("walk"), body, 0, 120, rng)[-1] for _ in range(20)]
    assert {casting.performances[cue.mix[0]].action for cue in cues if cue.mix} == {"walk"}

    def swing(index, mix=None):
        walked = through([Cue(0, index, mix=mix)], past, 0, 160, partial(perform, library, rng=rng))
        return stride(walked)["arm swing, cm"]

    least, *_, most = sorted(casting.repertoire.by_action["walk"], key=swing)
    assert swing(least) + 3 < swing(least, (most, 0.5)) < swing(most) - 3


def test_a_hold_stays_and_a_repeat_fills_its_beat(act):
    assert hands_over_shoulders(act("raise arms", 300).motion)[90:].min() > 0.15
    raised = hands_over_shoulders(act("jumping jacks", 450).motion).min(axis=1) > 0.1
    assert len(runs(raised)) >= 8 and raised[-45:].any()


def test_an_action_is_hurried_to_fit_its_beat(act):
    def highest_at(frames):
        return lowest_point(act("backflip", frames, "idle", 60, seed=1).motion).argmax()

    assert highest_at(55) < min(highest_at(200) - 5, 50)


def test_a_beat_that_is_too_short_for_its_action_says_what_it_needs(act):
    (span,) = act("lie down", 210, "jumping jacks", 30).report.spans
    assert (span.kind, span.frames) == ("timing", (211, 240))
    assert int(span.text.split()[-2]) > 60
    assert not act("jumping jacks", 60, "wave", 90).report.spans


def test_a_body_that_sits_on_the_floor_still_has_to_lie_down(act):
    heads = act("sit on floor", 180, "lie down", 240).motion.positions[:, smpl.HEAD, 2]
    assert heads[179] > 0.5 and heads[-1] < 0.45


def test_a_negated_or_unknown_action_is_not_acted(act):
    for text in ("don't jump", "climb a rope"):
        motion = act(text, 120).motion
        assert footsteps(motion) == 0 and travel(motion) < 0.15 and motion.root[:, 2].min() > 0.9


@pytest.mark.parametrize(
    ("text", "side"), [("wave with the left hand", 0), ("wave, right hand", 1)]
)
def test_the_side_that_is_named_leads(act, text, side):
    for seed in range(3):
        assert hands_over_shoulders(act(text, 120, seed=seed).motion).max(axis=0).argmax() == side


def test_a_lying_body_gets_up_to_walk_and_a_dead_one_stays_down(act):
    motion = act("lie down", 210, "walk", 360).motion
    assert motion.root[209, 2] < 0.25 and motion.root[-1, 2] > 0.85 and travel(motion[-60:]) > 2
    assert speeds(motion.root, 30).max() < 2.5
    assert act("die", 240).motion.root[-60:, 2].max() < 0.25


def test_a_seated_body_waves_from_its_seat(act):
    motion = act("sit down", 120, "wave", 150).motion[120:]
    assert motion.root[:, 2].max() < 0.7 and travel(motion) < 0.15
    assert hands_over_shoulders(motion).max() > 0.05


def test_a_body_that_sits_or_lies_keeps_its_place(act):
    for text in ("sit down", "lie down"):
        motion = act(text, 210, "idle", 450).motion[240:]
        assert np.ptp(motion.root[:, :2], axis=0).max() < 0.1 and np.ptp(motion.headings) < 0.3


def test_quick_small_motion_is_kept(act):
    hands = act("clap", 150).motion.positions[45:, smpl.HANDS]
    apart = np.linalg.norm(hands[:, 0] - hands[:, 1], axis=-1)
    assert len(find_peaks(-apart, prominence=0.04)[0]) >= 6
    for seed in range(3):
        faces = act("shake head", 120, seed=seed).motion.world_rotations[:, smpl.HEAD]
        assert len(find_peaks(np.abs(np.diff(rot.heading(faces))), 0.02, prominence=0.015)[0]) >= 3


def test_a_first_action_that_starts_on_the_floor_starts_there(act):
    heights = act("get up", 240).motion.root[:, 2]
    assert heights[0] < 0.4 and heights[-1] > 0.9


def test_lying_down_is_no_fall_in_any_words(act):
    report = act("take a nap", 150, physics="preview").report
    assert report.understood[0].action in ("sleep", "lie down") and not report.fell


def test_seeds_give_other_performances_and_other_first_stances(act):
    takes = [act("talk", 90, seed=seed).motion for seed in range(4)]
    assert np.median([likeness(*pair)[0] for pair in combinations(takes, 2)]) > 0.04
    starts = np.array([each.positions[0] for each in takes])
    assert starts.std(axis=0).max() > 0.015 and np.abs(starts[:, 0, :2]).max() < 0.02


def test_an_action_is_done_where_its_target_is(act):
    target = Target("right_wrist", 150, (1.5, -2.5, 1.35))
    take = act("punch", 180, targets=(target,))
    assert take.report.targets[0].met and footsteps(take.motion) >= 4
    assert speeds(take.motion.positions[138:151, smpl.WRISTS[1]], 30).max() > 1.5


def test_a_gesture_goes_on_while_the_body_walks_to_a_target(act):
    take = act("raise hand", 150, targets=(Target("pelvis", 150, (0, -4, None)),))
    assert take.report.targets[0].met and footsteps(take.motion) >= 5
    assert hands_over_shoulders(take.motion[60:]).max(axis=1).min() > 0.1


def test_each_plain_gait_has_its_own_pace_and_goes_straight(act):
    found = [stride(act(text, 180).motion) for text in ("walk forward", "jog", "run", "sprint")]
    paces = [each["pace, m/s"] for each in found]
    assert 1.1 < paces[0] < 1.5 and paces == sorted(paces) and paces[3] > 3.8
    assert max(each["drift, %"] for each in found) < 4
    assert found[0]["arm swing, cm"] > 33


@pytest.mark.parametrize("text", ["raise the right hand", "raise arms"])
def test_an_arm_comes_down_from_overhead_without_a_whip(backend, text):
    shot = Shot((1, 140), physics="off", beats=(Beat(text, (16, 100)),))
    hands = backend.make_take(shot).motion.positions[95:, smpl.HANDS]
    assert np.ptp(hands[..., 2], axis=0).max() > 0.7
    assert np.linalg.norm(np.diff(hands, 2, axis=0), axis=-1).max() < 0.12


def test_a_walk_that_resumes_after_a_stagger_does_not_veer_back_to_its_old_line(backend):
    director, rng = backend.models.planner("dip"), np.random.default_rng(0)
    asked = Directions.to_act("walk", 300)
    past = director.plan(smpl.standing(frames=2), asked, rng).moved((0, 0, 0), np.pi / 2)
    director.resume(len(past))
    going = director.plan(past, replace(asked, now=len(past)), rng)
    assert rot.bearing(going.root[-1] - going.root[-16]) == pytest.approx(np.pi / 2, abs=0.3)


def test_a_simulated_walk_to_a_far_target_sets_off_gently(act):
    target = Target("pelvis", 100, (0, -2.5, None))
    report = act("walk", 100, seed=1, physics="auto", targets=(target,)).report
    assert max(frame.error for frame in report.frames[:30]) < 0.07
    assert report.targets[0].error < 0.05


def test_no_elbow_bends_on_an_arm_that_is_twisted_right_round(act):
    pose = smpl.standing(frames=2)
    pose.rotations[:, smpl.ELBOWS[0]] = rot.about("Z", -1.2)
    pose.rotations[1, smpl.SHOULDERS[0]] @= rot.about("X", np.pi)
    mended = unbent(pose)
    assert mended.rotations[0] == pytest.approx(pose.rotations[0], abs=1e-6)
    assert mended.rotations[1, smpl.ELBOWS[0]] == pytest.approx(np.eye(3), abs=1e-3)
    kick = act("jump kick", 100).motion
    bends = rot.angle_between(kick.rotations[:, smpl.ELBOWS], np.eye(3))
    assert bends[twists(kick) > np.radians(150)].max(initial=0) < np.radians(15)


@pytest.mark.parametrize("text", ["brush teeth", "cover face"])
def test_a_gesture_whose_actor_stood_badly_has_the_legs_of_an_idle(act, text):
    take = act(text, 90)
    feet = take.motion.positions[-1, smpl.ANKLES]
    assert np.linalg.norm((take.motion.root[-1] - feet.mean(axis=0))[:2]) < 0.1
    assert hands_over_shoulders(take.motion)[-30:].max() > 0 and not take.report.warnings


def test_a_slight_performance_is_acted_larger_with_no_note(act):
    take = act("get hit in stomach", 50)
    assert np.ptp(take.motion.positions[:, smpl.HEAD, 2]) > 0.07 and not take.report.warnings
