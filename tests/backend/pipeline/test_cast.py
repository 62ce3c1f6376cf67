"""Several characters in one shot, from Python and from the command line."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from poses import stepping

from bodydouble.backend.clearance import clearance
from bodydouble.backend.engine.planning import PlanningEngine
from bodydouble.backend.evaluation.benches.together import doorway_shot
from bodydouble.backend.live import Live
from bodydouble.backend.outputs import motion_paths, save_take
from bodydouble.backend.physics.world import World
from bodydouble.backend.pipeline.cast import together
from bodydouble.backend.pipeline.finish import RecordedTake
from bodydouble.backend.pipeline.loop import play
from bodydouble.backend.script.beats import Script
from bodydouble.backend.script.timeline import Timeline
from bodydouble.backend.takes import Backend
from bodydouble.bridge.directions import Task
from bodydouble.bridge.keys import Key
from bodydouble.bridge.report import Report
from bodydouble.bridge.shot import Actor, Beat, Prop, Shot, Target
from bodydouble.bridge.shot_json import save_shot, shot_from_dict, shot_to_dict
from bodydouble.bridge.take import Take
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.formats.amass import read_amass
from bodydouble.rigs.motion import concatenate

REPORT = Report(False, True, 0.0, 0.0, (), (), "dip", "preview", 0)
ASIDE = smpl.standing().moved((2, 0, 0))
BALL = Prop("Ball", "sphere", (2.0, 0.1, 1.9), (0.2, 0.2, 0.2), mass=0.3)
TASK = Beat("get up", (1, 9), Task("get_up"))


@pytest.fixture(scope="module")
def backend():
    """Cold, since these shots need no text encoder."""
    return Backend()


def test_each_character_is_made_as_it_would_be_alone_and_they_are_shown_together(backend):
    ann = Actor("Ann", history=ASIDE, targets=[Target("pelvis", 50, (2, -1, None))])
    bo = Actor("Bo", keys=[Key(f, smpl.standing().moved((-2, -f / 200, 0))) for f in (1, 50)])
    shot = Shot((1, 50), physics="off", others=[ann, bo])
    *chunks, take = backend.generate(shot)
    for each, solo in zip(take.by_name.values(), shot.solos(), strict=True):
        alone = backend.make_take(solo)
        assert_array_equal(each.motion.positions, alone.motion.positions)
        assert each.report == alone.report
    progress = [chunk.progress for chunk in chunks]
    assert progress == sorted(progress) and progress[-1] == pytest.approx(1)
    assert list(dict.fromkeys(chunk.actor for chunk in chunks)) == ["Bo", "", "Ann"]
    assert sum(len(chunk.motion) for chunk in chunks if chunk.actor == "Ann") == 50


def test_planned_characters_can_be_stepped_together_in_one_world(backend):
    shot, world = Shot((1, 20), others=[Actor("Ann", history=ASIDE)]), World(record=True)
    engine = PlanningEngine([backend.models.planner("dip") for _ in shot.names])
    cast = zip(shot.names, shot.solos(), strict=True)
    turns = list(play(engine, [Script(Timeline(solo), name=name) for name, solo in cast], world))
    assert [[len(piece.motion) for piece in turn] for turn in turns] == [[16, 16], [4, 4]]
    assert_allclose([piece.motion.root[-1, 0] for piece in turns[-1]], [0, 2], atol=0.15)
    assert world.frame == 20 and len(world.record.ctrl) == 20 * 16


def test_cloc_acts_every_character_on_its_own_bones_and_says_who_touched_whom(backend):
    child = smpl.SKELETON.scaled(0.7)
    ann = Actor("Ann", child, smpl.standing(child, fps=24).moved((0.25, 0, 0)))
    *chunks, take = backend.generate(Shot((5, 16), 24, engine="cloc", others=[ann]), record=True)
    assert [chunk.actor for chunk in chunks] == ["", "Ann"] * (len(chunks) // 2)
    assert isinstance(take, RecordedTake) and chunks[-1].progress == 1
    assert_allclose(take.others["Ann"].motion.root[0], ann.history.root[0], atol=0.05)
    for each in take.by_name.values():
        assert (len(each.motion), each.motion.fps, each.report.engine) == (12, 24, "cloc")
    assert {touch.character for touch in take.report.touches} == {"Ann"}
    assert {touch.character for touch in take.others["Ann"].report.touches} == {""}


def test_a_shots_own_motion_goes_to_the_tracker_whatever_the_engine(backend):
    take = backend.make_take(Shot((1, 3), engine="cloc", motion=smpl.standing(frames=3)))
    assert (take.report.engine, len(take.motion)) == ("none", 3)


def crossing(beside):
    """Two who walk 3.2 m towards each other, and are level on frame 160."""
    one = stepping(120)
    other = one.moved((beside, -3.2, 0), np.pi)
    shot = Shot((100, 219), physics="off", others=[Actor("Ann", history=other[:1])])
    return shot, together(shot, [Take(one, REPORT), Take(other, REPORT)])


def test_both_reports_name_the_frames_on_which_bodies_pass_through_each_other():
    _, take = crossing(0.0)
    (own,), (ann,) = (each.report.spans for each in take.by_name.values())
    assert (own.kind, own.frames) == (ann.kind, ann.frames)
    assert own.kind == "collision" and 145 < own.frames[0] < 158 and 162 < own.frames[1] < 175
    assert 'through the character "Ann"' in own.text and "turn physics on" in own.text
    assert "through the shot's own character" in ann.text
    assert take.report.warnings == (f"Frames {own.frames[0]} to {own.frames[1]}: {own.text}",)
    assert crossing(0.75)[1].report == REPORT


def test_planned_keyed_and_unchanged_characters_share_a_world_and_its_props(backend):
    """The ball rolls off the head of Ann, who is keyed, and the partner walks into the first."""
    frames = np.arange(16)
    walk = concatenate([smpl.standing(fps=24).moved((0, 0.5 - at / 24, 0)) for at in frames])
    keys = [Key(frame, replace(ASIDE, fps=24)) for frame in (1, 16)]
    others = [Actor("Cy", animation=walk), Actor("Ann", keys=keys)]
    shot = Shot((1, 16), 24, props=[BALL], others=others)
    take = backend.make_take(shot_from_dict(shot_to_dict(shot)), record=True)
    cy, ann = take.others.values()
    assert_allclose(cy.motion.positions, walk.positions, atol=1e-9)
    assert isinstance(take, RecordedTake) and '"2/pelvis"' in take.record.mjcf
    assert take.props["Ball"].positions[-1, 1] > 0.12 and not ann.props
    assert any(each.prop == "Ball" for frame in ann.report.frames for each in frame.contacts)
    assert [key.met for key in ann.report.keys] == [True, True] and not ann.report.touches
    assert {touch.character for touch in take.report.touches} == {"Cy"}
    assert any('of the character "Cy"' in text for text in take.report.warnings)
    assert take.motion.root[-1, 1] < -0.2


def test_existing_motion_is_simulated_against_a_partner_whatever_the_engine(backend):
    reaching = smpl.standing(frames=12).moved((0, -0.3, 0), np.pi)
    reaching.root[:, 1] += np.arange(12) / 60
    others = [Actor("Cy", animation=reaching)]
    take = backend.make_take(
        Shot((1, 12), engine="cloc", motion=smpl.standing(frames=12), others=others)
    )
    assert take.report.engine == "none" and take.report.touches and take.motion.root[-1, 1] > 0.03


def test_planned_characters_go_live_together_beside_a_partner(backend):
    still = smpl.standing(frames=300).moved((-2, 0, 0))
    cy, ann, live = Actor("Cy", animation=still), Actor("Ann", history=ASIDE), Live()
    shot = Shot((1, 300), physics="off", others=[cy, ann])
    goes = replace(ann, targets=[Target("pelvis", 60, (2, -1, None))])
    for event in backend.generate(shot, live=live):
        live.revise(replace(shot, others=[cy, goes]))
        if not isinstance(event, Take) and event.start > 2:
            live.finish()
    assert {len(each.motion) for each in event.by_name.values()} == {len(event.motion)} != {300}
    assert event.others["Ann"].report.targets[0].met


def test_a_partner_takes_no_directions_and_has_a_pose_for_each_frame():
    with pytest.raises(InputError, match=r'"Cy" is kept as it is, .* takes no beats'):
        Actor("Cy", animation=ASIDE, beats=[TASK])
    shot = Shot((1, 9), others=[Actor("Cy", animation=ASIDE)])
    assert [len(each.partners["Cy"]) for each in (shot, shot.within(range(4, 9)))] == [9, 5]
    with pytest.raises(InputError, match=r'"Cy": The animation has 10 poses and the shot 9'):
        Shot((1, 9), others=[Actor("Cy", animation=ASIDE.sample(np.zeros(10)))])


@pytest.mark.parametrize("engine", ["dip", "amdm"])
def test_a_walker_goes_round_a_partner_to_its_target(backend, engine):
    still = smpl.standing(frames=120).moved((0, -1.8, 0))
    goal, others = Target("pelvis", 120, (0, -3.6, None)), [Actor("Cy", animation=still)]
    shot = Shot((1, 120), physics="off", engine=engine, targets=[goal], others=others)
    take = backend.make_take(shot)
    assert take.report.targets[0].met and clearance(take.motion, still).min() > 0


def test_two_pass_in_a_corridor_and_keep_out_of_its_walls(backend):
    walls = [Prop(f"Wall {x}", "box", (x, -2, 1), (0.2, 8, 2)) for x in (-0.6, 1.3)]
    north, south = (Target("pelvis", 135, (0, y, None)) for y in (0, -4))
    ann = Actor("Ann", history=smpl.standing().moved((0, -4, 0), np.pi), targets=[north])
    take = backend.make_take(
        Shot((1, 135), physics="off", targets=[south], props=walls, others=[ann])
    )
    assert clearance(take.motion, take.others["Ann"].motion).min() > 0
    for each in take.by_name.values():
        assert each.report.targets[0].met and not each.report.spans
        assert -0.3 < each.motion.root[:, 0].min() <= each.motion.root[:, 0].max() < 1.0


@pytest.mark.parametrize(
    ("fields", "live", "words"),
    [
        ({"engine": "cloc", "physics": "off"}, None, "cloc .* needs physics"),
        ({"engine": "cloc", "loop": True}, None, "cloc cannot close a loop"),
        ({"engine": "cloc", "beats": [TASK]}, None, "Diffuse-CLoC does not read"),
        (
            {"engine": "amdm", "others": [Actor("Ann", history=ASIDE, beats=[TASK])]},
            None,
            'For the character "Ann": A task .* A-MDM does not read',
        ),
        (
            {
                "engine": "cloc",
                "motion": smpl.standing(frames=9),
                "others": [Actor("A", history=ASIDE)],
            },
            None,
            "cloc cannot act beside a motion",
        ),
        (
            {"simulator": "isaacgym", "props": [BALL], "others": [Actor("A", history=ASIDE)]},
            None,
            'Isaac Gym .* cannot share "Ball"',
        ),
        (
            {"engine": "cloc", "others": [Actor("Ann", keys=[Key(1, ASIDE)])]},
            Live(),
            'For the character "Ann": A live shot cannot have keys',
        ),
    ],
)
def test_what_an_engine_cannot_do_is_refused(backend, fields, live, words):
    with pytest.raises(InputError, match=words):
        list(backend.generate(Shot((1, 9), **fields), live=live))


def test_any_names_give_separate_files_beside_the_output(tmp_path):
    names = ["", "Ann", "ann", "Ann.2", "../../x", "..\\..\\x", "/", "a\0\n:*", "Zoë", "Zoe\u0308"]
    names += ["镜" * 256, "镜" * 255]
    paths = motion_paths(tmp_path / "take.BVH", names)
    assert [paths[name].name for name in names[:5]] == [
        *("take.BVH", "take.Ann.BVH", "take.ann.2.BVH", "take.Ann_2.BVH", "take.______x.BVH")
    ]
    for path in paths.values():
        path.touch()
    assert len({path.name.casefold() for path in tmp_path.iterdir()}) == len(names)


def test_one_contact_sheet_holds_every_character(tmp_path):
    shot, take = crossing(1.0)
    name = r"$\bad$"
    shot = replace(shot, others=[replace(shot.others[0], name=name)])
    shot = replace(shot, props=[Prop("Post", "cylinder", (0.5, -1, 1), (0.3, 0.3, 2))])
    save_take(shot, replace(take, others={name: take.others["Ann"]}), tmp_path / "a.png")
    (sheet,) = tmp_path.iterdir()
    rows = np.split(np.asarray(Image.open(sheet)), 2)
    assert len(rows[0]) == 195 and min(row.std() for row in rows) > 10


def test_the_command_writes_every_character_and_exits_with_3_if_any_fell(run):
    diving = smpl.standing(frames=2).moved((3, 0, 0.5))
    diving.rotations[:, 0] = rot.about("X", 2.6)
    save_shot(Shot((1, 24), physics="final", others=[Actor("[/red]", history=diving)]), "s.json")
    status, said = run("run", "s.json", "-o", "out/a.npz", "--report", "r.json", "--guidance", 2)
    report = json.loads(Path("r.json").read_text())
    assert (status, report["fell"], report["others"]["[/red]"]["fell"]) == (3, True, True)
    assert 'a.__red_.npz for the character "[/red]": 24 frames at 30 fps. The body fell.' in said
    assert "--guidance steers only the engine cloc" in said
    starts = [read_amass(Path("out", name)).root[0, 0] for name in ("a.npz", "a.__red_.npz")]
    assert_allclose(starts, [0, 3], atol=0.05)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--record", "sub/../a.Ann.npz"], 'Both the motion of the character "Ann" and the record'),
        (["--report", "a.npz"], "Both the motion and the report"),
        (["--guidance", "nan"], "The guidance is nan"),
        (["--engine", "cloc", "--physics", "off"], "needs physics"),
    ],
)
def test_the_command_refuses_before_it_writes_anything(run, options, words):
    save_shot(Shot((1, 9), others=[Actor("Ann", history=ASIDE)]), "s.json")
    status, said = run("run", "s.json", "-o", "a.npz", *options)
    assert (status, [path.name for path in Path().iterdir()]) == (2, ["s.json"])
    assert words in said


def test_generate_says_that_cloc_reads_no_text_and_what_to_do(run):
    status, said = run("generate", "dance", "--engine", "cloc", "--seconds", 0.3, "-o", "a.bvh")
    assert status == 0 and "reads no text" in said and "`bodydouble run`" in said


def test_two_take_turns_at_a_doorway(backend):
    one, other = backend.make_take(doorway_shot(1, "off")).by_name.values()
    assert clearance(one.motion, other.motion).min() > 0.05
    assert all(each.report.targets[0].met and not each.report.spans for each in (one, other))


def test_two_storeys_need_something_to_stand_on(backend):
    above = Actor("Bo", history=smpl.standing().moved((0, 0, 3)))
    shot = Shot((1, 20), physics="off", beats=(Beat("stand", (1, 20)),), others=(above,))
    with pytest.raises(InputError, match=r'"Bo": It stands on nothing, 3.00 m above'):
        backend.make_take(shot)
    take = backend.make_take(
        replace(shot, props=(Prop("Upstairs", "box", (0, 0, 2.9), (4, 4, 0.2)),))
    )
    heights = take.others["Bo"].motion.root[:, 2] - take.motion.root[:, 2]
    assert heights == pytest.approx(3, abs=0.1)
