"""The take does what the shot asks, or its report says why not."""

from dataclasses import replace

import numpy as np
import pytest
from key_poses import CROUCH, keyed_shot, posed
from numpy.testing import assert_allclose

from bodydouble.backend.dip.director import Director
from bodydouble.backend.evaluation import measures
from bodydouble.backend.inbetween.loops import next_lap
from bodydouble.backend.live import Live
from bodydouble.bridge import wire
from bodydouble.bridge.keys import Key
from bodydouble.bridge.paths import JointPath
from bodydouble.bridge.shot import Beat, Prop, Shot, Target
from bodydouble.bridge.take import Chunk
from bodydouble.rigs import smpl
from bodydouble.rigs.arrays import runs
from bodydouble.rigs.contacts import lowest_point
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.motion import concatenate

STAND, SEEDS = posed(), range(3)
STAGE = Prop("Stage", "box", (0, 0, 0.25), (20, 20, 0.5))
PEN = tuple(
    Prop(name, "box", (x, y, 1), (0.2, 4.2, 2) if x else (4.2, 0.2, 2), avoid=True)
    for name, x, y in (("East", 2, 0), ("West", -2, 0), ("North", 0, 2), ("South", 0, -2))
)


def worded(*beats, physics="off", **settings):
    """Texts and their lengths in frames, by turns."""
    ends = np.cumsum((0, *beats[1::2])).tolist()
    own = (Beat(t, (a + 1, b)) for t, a, b in zip(beats[::2], ends, ends[1:], strict=False))
    return Shot((1, ends[-1]), physics=physics, beats=tuple(own), **settings)


def flights(motion):
    return runs(lowest_point(motion) > 0.06)


def waves(motion):
    raised = motion.positions[:, smpl.HANDS, 2] - motion.positions[:, smpl.SHOULDERS, 2]
    return raised.max() > -0.05


def texts(take, kind):
    return [span.text for span in take.report.spans if span.kind == kind]


def assert_closes(motion):
    again = next_lap(motion, motion[-1:])
    assert_allclose(again.positions[0], motion.positions[-1], atol=1e-6)
    assert measures.pop(concatenate([motion, again[1:]]), [len(motion) - 1]) < 1.5


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("fps", [24, 30])
def test_a_short_loop_has_its_action(backend, seed, fps):
    wave = backend.make_take(worded("wave", fps, loop=True, seed=seed, fps=fps))
    jump = backend.make_take(worded("jump", fps * 3 // 2, loop=True, seed=seed, fps=fps))
    assert waves(wave.motion) and np.ptp(wave.motion.positions[:, smpl.HANDS], axis=0).max() > 0.1
    assert len(flights(jump.motion)) == 1
    for take in (wave, jump):
        assert_closes(take.motion)
        assert not take.report.warnings


@pytest.mark.parametrize("frames", [24, 45])
def test_a_run_looped_from_one_key_runs(backend, frames):
    key = backend.make_take(worded("run", 70, seed=5)).motion[-1:].moved((3, 1, 0), 1)
    take = backend.make_take(worded("run", frames, loop=True, keys=(Key(1, key),)))
    assert take.report.keys[0].met and measures.travel(take.motion) * 30 / frames > 2.2
    assert lowest_point(take.motion).min() > -0.02
    assert_closes(take.motion)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_brief_beat_winds_up_before_its_time(backend, seed):
    take = backend.make_take(worded("stand still", 30, "jump", 15, "stand still", 30, seed=seed))
    ((start, stop),) = flights(take.motion)
    assert 30 <= (start + stop) / 2 < 45 and not take.report.warnings


def test_a_beat_with_no_time_at_all_gives_frames_that_are_enough(backend):
    (text,) = texts(backend.make_take(worded("jump", 5, "walk", 30)), "timing")
    assert flights(backend.make_take(worded("jump", int(text.split()[-2]) + 2, "idle", 30)).motion)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("first", "last"), [(5, 85), (20, 55)])
def test_a_gesture_goes_on_between_equal_keys_inside_its_beat(backend, seed, first, last):
    take = backend.make_take(
        worded("wave", 90, keys=(Key(first, STAND), Key(last, STAND)), seed=seed)
    )
    assert waves(take.motion[first:last]) and all(key.met for key in take.report.keys)


@pytest.mark.parametrize("seed", SEEDS)
def test_what_happens_once_does_so_in_one_gap_of_its_beat(backend, seed):
    poses = {1: STAND, 70: posed(head=(0, 0, 20)), 160: STAND, 230: posed(head=(0, 0, -20))}
    take = backend.make_take(keyed_shot(poses, beats=(Beat("jump", (1, 230)),), seed=seed))
    assert len(flights(take.motion)) == 1 and not take.report.warnings


def test_what_the_keys_pose_is_not_acted_as_well(backend):
    jump = backend.make_take(worded("jump", 70)).motion
    top = int(lowest_point(jump).argmax())
    poses = {frame: jump[at : at + 1] for frame, at in ((1, 0), (60, top - 12), (72, top))}
    poses |= {84: jump[min(top + 12, 69) :][:1], 110: jump[-1:]}
    take = backend.make_take(keyed_shot(poses, beats=(Beat("jump", (1, 110)),)))
    ((start, stop),) = flights(take.motion)
    assert start < 72 <= stop and not take.report.warnings


def test_a_change_of_posture_falls_between_the_keys_that_show_it(backend):
    shot = keyed_shot({1: STAND, 80: STAND, 130: CROUCH}, beats=(Beat("sit down", (1, 130)),))
    assert backend.make_take(shot).motion.root[:80, 2].min() > 0.9


def test_a_walk_that_must_end_where_it_starts_says_so(backend):
    (text,) = texts(backend.make_take(worded("walk forward", 90, future=STAND)), "missed")
    assert 'does not act "walk"' in text and "same place" in text


@pytest.mark.parametrize(
    ("text", "pace", "frames"),
    [
        *(("walk forward", 1, count) for count in range(72, 96, 3)),
        ("run", 2.4, 80),
        ("run", 2.4, 92),
    ],
)
def test_a_gait_stops_on_its_mark_on_any_frame(backend, text, pace, frames):
    mark = (0, -pace * frames / 30)
    target = Target("pelvis", frames, (*mark, None))
    shot = worded(text, frames, "stand still", 45, targets=(target,), seed=frames)
    ground = backend.make_take(shot).motion.root[frames - 2 :, :2]
    assert np.linalg.norm(np.diff(ground, axis=0), axis=1).max() * 30 < 0.3
    assert np.linalg.norm(ground - mark, axis=1).max() < 0.15


@pytest.mark.parametrize("engine", ["auto", "amdm", "dip"])
@pytest.mark.parametrize(
    ("way", "frames", "fps"), [((0, -1.5), 45, 30), ((1, 0), 36, 24), ((0, 0.6), 25, 30)]
)
def test_standing_keys_that_are_apart_are_stepped_between(backend, engine, way, frames, fps):
    shot = keyed_shot({1: STAND, frames: posed((*way, 0))}, fps, engine=engine)
    take = backend.make_take(shot)
    soles = smpl.sole_positions(take.motion)
    assert np.linalg.norm(np.diff(soles, axis=0), axis=-1).min(axis=(1, 2)).sum() < 0.08
    assert soles[..., 2].min(axis=-1).max(axis=0).min() > 0.012 and soles[..., 2].min() > -0.01
    assert all(key.met for key in take.report.keys)


@pytest.mark.parametrize(
    "settings",
    [
        {"history": posed((0, 0, 2))},
        {"history": posed((0, 0, -1)), "engine": "amdm"},
        {"history": posed((0, 0, 2)), "physics": "preview"},
        {"history": posed((0, 0, 0.5)), "props": (STAGE,), "physics": "preview"},
        {"history": posed((0, 0, 0.5)), "props": (STAGE,), "physics": "final", "engine": "cloc"},
    ],
)
def test_a_character_walks_at_the_height_that_it_starts_at(backend, settings):
    height = lowest_point(settings["history"])[0]
    shot = worded("walk forward", 60, targets=(Target("pelvis", 60, (0, -1, None)),), **settings)
    *chunks, take = backend.generate(shot)
    for motion in (take.motion, chunks[-1].motion):
        assert_allclose(lowest_point(motion), height, atol=0.06)
    assert measures.travel(take.motion) > 0.6 and take.report.assist_mean < 0.1
    for contact in (each for frame in take.report.frames for each in frame.contacts):
        assert contact.prop == ("Stage" if shot.props else None)
        assert contact.position[2] == pytest.approx(height, abs=0.02)


def test_a_stage_is_simulated_where_it_is(backend):
    crate = Prop("Crate", "box", (3, 0, 0.1), (0.2, 0.2, 0.2), mass=1)
    props, start = (replace(STAGE, size=(1, 1, 0.5)), crate), posed((0, 0, 0.5))
    shot = worded("walk forward", 60, physics="preview", history=start, props=props)
    take = backend.make_take(shot, record=True)
    assert take.record.qpos0[2] == pytest.approx(start.root[0, 2], abs=0.06)
    assert_allclose(take.props["Crate"].positions[-1], crate.position, atol=0.005)
    assert not take.report.fell and lowest_point(take.motion).min() > 0.45


def test_a_live_take_stays_at_its_height(backend):
    shot, live = worded("stand still", 60, history=posed((0, 0, 2))), Live()
    live.revise(replace(shot, targets=(Target("right_wrist", 50, (-0.3, -0.4, 3.3)),)))
    *_, take = backend.generate(shot, live=live)
    assert take.motion.positions[49, smpl.WRISTS[1], 2] == pytest.approx(3.3, abs=0.05)


@pytest.mark.parametrize("engine", ["dip", "amdm"])
@pytest.mark.parametrize(("joint", "height"), [("pelvis", 1.64), ("right_wrist", 2.6)])
def test_a_target_that_is_too_high_is_missed_and_not_floated_to(backend, engine, joint, height):
    target = Target(joint, 45, (0, -0.5, height))
    take = backend.make_take(Shot((1, 60), physics="off", engine=engine, targets=(target,)))
    assert lowest_point(take.motion).max() < 0.15 and not take.report.targets[0].met
    assert "higher than the character can reach" in texts(take, "missed")[0]


@pytest.mark.parametrize("physics", ["off", "preview"])
def test_a_path_into_a_wall_names_the_wall(backend, physics):
    wall = Prop("Wall", "box", (0, -1, 1), (6, 0.2, 2))
    path = JointPath("pelvis", (1, 75), ((0, 0, None), (0, -2, None)))
    shot = worded("walk forward", 75, physics=physics, props=(wall,), paths=(path,))
    take = backend.make_take(shot)
    assert '"Wall"' in take.report.warnings[0] and not take.report.physical
    assert not any("support" in text for text in take.report.warnings)


def test_a_character_that_is_walled_in_stays_in_and_names_the_walls(backend):
    shot = worded("walk forward", 120, props=PEN)
    take = backend.make_take(shot)
    assert np.abs(take.motion.root[:, :2]).max() < 1.9
    assert '"South"' in texts(take, "missed")[0]
    with pytest.raises(InputError, match=r'no way to the target .* shut off by "South"'):
        next(backend.generate(replace(shot, targets=(Target("pelvis", 120, (0, -4, None)),))))


@pytest.mark.parametrize("height", [0.8, 2.5])
def test_a_character_that_stops_at_a_ledge_names_the_drop(backend, height):
    block = Prop("Block", "box", (0, 0, height / 2), (3, 3, height))
    start = smpl.standing().moved((0, 0, height))
    shot = replace(worded("walk forward", 120, props=(block,)), history=start)
    (text,) = texts(backend.make_take(shot), "missed")
    assert f"a drop of {height} m" in text and ("jump down" in text) == (height < 1)


@pytest.mark.parametrize("text", ["handstand", "push ups"])
def test_hands_that_carry_the_body_keep_to_the_floor(backend, text):
    motion = backend.make_take(worded(text, 120)).motion
    assert motion.positions[:, smpl.HANDS, 2].min() > -0.04
    assert np.median(lowest_point(motion)[60:]) < 0.04


@pytest.fixture
def frozen(monkeypatch):
    """Makes so many takes' plans stand still, as those of a performance that went wrong might."""

    def freeze(count):
        directors, plan = [], Director.plan

        def spoiled(self, past, *arguments):
            directors.extend([self] * (self not in directors))
            planned = plan(self, past, *arguments)
            still = past[-1:].sample(np.zeros(len(planned)))
            return still if self in directors[:count] else planned

        monkeypatch.setattr(Director, "plan", spoiled)
        return directors

    return freeze


@pytest.mark.parametrize("text", ["jump", "wave", "sit down", "walk forward"])
def test_an_action_that_did_not_happen_is_tried_again(backend, frozen, text):
    tries = frozen(1)
    *chunks, take = backend.generate(worded(text, 90, seed=7))
    assert len(tries) == 2 and not take.report.warnings and take.report.seed == 7
    assert np.ptp(take.motion.positions, axis=0).max() > 0.3
    assert all(isinstance(each, Chunk) for each in chunks)
    assert (np.diff([each.progress for each in chunks]) >= 0).all()
    assert not chunks[0].retake and chunks[-1].retake.startswith("Try 2 of 3. ")
    assert wire.decode_event(wire.encode_event(1, chunks[-1]))[1].retake == chunks[-1].retake


def test_a_mark_that_was_not_kept_is_tried_again(backend, frozen):
    tries, shot = frozen(1), worded("walk", 90, targets=(Target("pelvis", 90, (0, -3, None)),))
    assert backend.make_take(shot).report.targets[0].met and len(tries) == 2


def test_after_three_tries_the_report_says_what_did_not_happen(backend, frozen):
    tries, warnings = frozen(9), backend.make_take(worded("idle", 20, "jump", 70)).report.warnings
    assert len(tries) == 3 and "best of 3 tries" in warnings[-1]
    assert warnings[0].startswith('Frames 21 to 90: The character does not act "jump"')


def test_a_good_take_and_a_hopeless_one_are_made_once(backend, frozen):
    tries = frozen(0)
    backend.make_take(worded("walk", 60, "jump", 70, "wave", 60))
    backend.make_take(worded("walk", 20, targets=(Target("pelvis", 20, (0, -30, None)),)))
    assert len(tries) == 2
