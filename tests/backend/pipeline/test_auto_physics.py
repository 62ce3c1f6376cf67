"""Physics auto: going back, trying again, and assist as the last resort."""

from dataclasses import replace

import mujoco
import numpy as np
import pytest

from bodydouble.backend.engine.planner import Planner
from bodydouble.backend.engine.planning import PlanningEngine
from bodydouble.backend.live import Live
from bodydouble.backend.physics.snapshot import Snapshot
from bodydouble.backend.physics.world import World
from bodydouble.backend.pipeline.loop import play
from bodydouble.backend.script.beats import Script
from bodydouble.backend.script.timeline import Timeline
from bodydouble.bridge.directions import Push, Task
from bodydouble.bridge.shot import Actor, Beat, Prop, Shot
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.arrays import smoothstep
from bodydouble.rigs.motion import concatenate

FRAMES = 56


def leaning(frames):
    """Tipping backwards as stiff as a plank, to an angle at which nobody could stand."""
    stand = smpl.standing(frames=len(frames))
    turns = rot.about("X", -np.radians(35) * smoothstep((frames - 12) / 20))
    stand.rotations[:, 0] = turns @ stand.rotations[:, 0]
    return replace(stand, root=rot.rotate(turns, stand.root))


class Leaner(Planner):
    """It leans if its first number is ``unlucky``, and otherwise stands."""

    def __init__(self, unlucky):
        self.unlucky, self.leans, self.place = unlucky, False, None

    def plan(self, past, asked, rng):
        if asked.now == 0:
            self.leans, self.place = self.unlucky(rng.random()), past.root[-1] * [1, 1, 0]
        return leaning((asked.now + np.arange(32)) * self.leans).moved(self.place)


@pytest.fixture
def made(backend, monkeypatch):
    def made(unlucky, live=None, **settings):
        monkeypatch.setattr(backend.models, "planner", lambda engine: Leaner(unlucky))
        shot = Shot((1, FRAMES), engine="amdm", **settings)
        *chunks, take = backend.generate(shot, record=True, live=live)
        return chunks, take

    return made


def only_the_first(number):
    return number == np.random.default_rng(0).random()


def last_shown(chunks, actor=""):
    """What a player has who lets each chunk replace all from its start on."""
    kept = []
    for chunk in (each for each in chunks if each.actor == actor):
        kept = [*(each for each in kept if each.start < chunk.start), chunk]
    return concatenate([each.motion for each in kept])


def goes_back(chunks):
    return np.diff([chunk.start for chunk in chunks]).min() <= 0


def test_a_take_that_holds_its_plan_is_made_once_with_no_assist(made):
    chunks, take = made(lambda number: False)
    assert (take.report.physics, take.report.physical) == ("auto", True)
    assert not goes_back(chunks) and not take.record.ctrl[:, :6].any()


def test_another_sample_comes_before_assist_and_the_chunks_and_the_record_follow(made):
    ann = Actor("Ann", history=smpl.standing().moved((2, 0, 0)))
    chunks, take = made(only_the_first, others=(ann,))
    assert not take.fell and take.report.assist_peak == 0
    assert np.abs(take.motion.root[:, 1]).max() < 0.05
    assert goes_back([chunk for chunk in chunks if not chunk.actor])
    for name, own in take.by_name.items():
        assert last_shown(chunks, name).root == pytest.approx(own.motion.root, abs=1e-9)
    progress = [chunk.progress for chunk in chunks]
    assert progress == sorted(progress) and progress[-1] == 1

    model = mujoco.MjModel.from_xml_string(take.record.mjcf)
    data = mujoco.MjData(model)
    data.qpos[:], data.qvel[:] = take.record.qpos0, take.record.qvel0
    for data.ctrl[:] in take.record.ctrl:
        mujoco.mj_step(model, data)
    assert len(take.record.ctrl) == 16 * FRAMES
    assert data.qpos[:3] == pytest.approx(take.motion.root[-1], abs=1e-9)


def test_assist_is_the_last_resort_for_existing_motion_and_is_reported(backend):
    shot = Shot((1, 75), motion=leaning(np.arange(75) - 20))
    *chunks, take = backend.generate(shot)
    (span,) = [span for span in take.report.spans if span.kind == "assist"]
    assert not take.report.fell and not take.report.physical
    assert span.frames[0] > 16 and "allows" not in span.text
    assert last_shown(chunks).root == pytest.approx(take.motion.root[1:], abs=1e-9)


def test_a_live_take_is_held_up_and_never_goes_back(made):
    chunks, take = made(only_the_first, Live())
    assert take.report.assist_peak > 0 and not take.report.fell
    assert not goes_back(chunks)


def test_a_fall_from_a_push_is_neither_undone_nor_assisted(made):
    chunks, take = made(lambda number: False, pushes=(Push("spine3", 18, (0, 2000, 0)),))
    assert take.report.fell and take.report.assist_peak == 0
    assert not goes_back(chunks)


def test_a_snapshot_holds_all_that_a_turn_changes(backend):
    """Each turn is taken after a detour of two, through a task, a change of beat and a gesture."""
    beats = Beat("walk", (1, 40), Task("reach", (0, -0.5))), Beat("wave", (41, 64))
    ball = Prop("Ball", "sphere", (1, 0, 1), (0.2, 0.2, 0.2), mass=1)
    shot = Shot((1, 64), beats=beats, props=(ball,))

    def with_detours(turn, state):
        while True:
            before = Snapshot([state], vars(backend.models).values())
            turn(), turn()
            before.restore()
            if (pieces := turn()) is None:
                return
            yield pieces

    def take(rewinding):
        engine, script = PlanningEngine([backend.models.planner("dip")]), Script(Timeline(shot))
        turns = play(engine, [script], World(), None, rewinding)
        return concatenate([piece.motion for (piece,) in turns]).rotations, script.results

    (plain, results), (detoured, same) = take(None), take(with_detours)
    assert np.array_equal(plain, detoured) and results == same


def test_a_snapshot_refuses_a_generator_since_it_could_not_put_it_back():
    with pytest.raises(TypeError, match="generator"):
        Snapshot([[(each for each in "ab")]])


@pytest.mark.parametrize("props", [(), (Prop("Wall", "box", (2, 0, 1), (0.2, 2, 2)),)])
def test_straying_is_tried_again_among_props_only_and_never_assisted(made, monkeypatch, props):
    # No body is as near to its plan as this.
    monkeypatch.setattr("bodydouble.backend.physics.rewinding._HELD", 1e-6)
    chunks, take = made(lambda number: False, props=props)
    assert goes_back(chunks) == bool(props) and take.report.physical
