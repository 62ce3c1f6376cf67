"""Lines of direction, read with the shipped repertoire and laid out in a room."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bodydouble.backend.evaluation.benches.lines import script_lines
from bodydouble.backend.evaluation.houses import carved
from bodydouble.bridge.directions import Task
from bodydouble.bridge.shot import Actor, Beat, Prop, Shot, Target
from bodydouble.bridge.shot_json import load_shot, save_shot
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

ROOM = Shot(
    (1, 1),
    physics="off",
    props=(
        Prop("SM_CoffeeTable", "box", (0, -3, 0.37), (1.4, 0.8, 0.74)),
        Prop("Mug", "box", (0.3, -2.8, 0.79), (0.08, 0.08, 0.1)),
        Prop("Sofa", "box", (2.5, -1, 0.22), (1.8, 0.8, 0.44), (0, 0, -90)),
        Prop("Door", "box", (-3, 0, 1), (0.05, 0.9, 2)),
        Prop("Door.001", "box", (9, 0, 1), (0.05, 0.9, 2)),
        Prop("Key", "box", (-1, -1, 0.01), (0.05, 0.05, 0.02)),
        Prop("Crate", "box", (-2, -3, 0.4), (0.4, 0.4, 0.8), mass=3),
    ),
    others=(Actor("Ben", history=smpl.standing().moved((1, 3, 0))),),
)


def actions(blocking):
    """Those of layers follow a plus sign."""
    pairs = zip(blocking.beats, blocking.glosses, strict=True)
    return "".join(f"{'+' if b.is_layer else ';'}{g.action or '?'}" for b, g in pairs)[1:]


def length(beat):
    return beat.frames[1] - beat.frames[0] + 1


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ("She bows. Then she claps and jumps!", "bow;clap;jump"),
        ("Bob nods, shrugs and walks off", "nod;shrug;walk"),
        ("Before bowing, she claps", "clap;bow"),
        ("he bows after clapping", "clap;bow"),
        ("a cartwheel, then a backflip", "cartwheel;backflip"),
        ("paces back and forth and then jumps up and down", "pace back and forth;jump up and down"),
        ("walk while waving", "walk+wave"),
        ("Waving, she runs", "run+wave"),
        ("he runs off clapping", "run+clap"),
        ("jump while crawling", "jump;crawl"),
        ("She doesn't wave; she just nods", "nod"),
        ("Without waving, he bows but does not jump", "bow"),
        ("don't jump", "idle"),
        ("he bows, milks a cow, and claps", "bow;?;clap"),
        ("milks a cow while walking", "walk+?"),
        ("When the curtain falls, Margaret claps", "clap"),
        ("sits down, then stands", "sit down;stand up"),
        ("lies down and stands up", "lie down;get up"),
        ("aims a rifle and shoots", "aim rifle;shoot rifle"),
        ("look left, then right", "look to side;look to side"),
        ("turn 180 degrees", "turn around"),
        ("After bowing she claps", "bow;clap"),
        ("He bows and begins to dance", "bow;dance"),
        ("The kids bow and clap", "bow;clap"),
        ("INT. HALL - DAY. TOM (30s) bows.", "bow"),
        ("Tom, embarrassed, bows", "bow"),
        ("The door opens and Mike claps", "clap"),
        ("Hearing a noise, she crouches", "crouch"),
        ("With a shrug, he walks off", "walk+shrug"),
        ("He is walking when he stumbles", "walk;stumble"),
        ("She makes her way to the bar", "walk"),
        ("He sits down and leaps to his feet", "sit down;stand up"),
        ("aims a rifle, waits, and fires", "aim rifle;idle;shoot rifle"),
        ("two steps forward, then clap", "walk;clap"),
    ],
)
def test_a_line_gives_its_actions_in_order(backend, line, read):
    blocking = backend.block(line)
    assert actions(blocking) == read
    # The planner reads each beat's text by itself.
    again = [backend.models.words.read(beat.text).action for beat in blocking.beats]
    assert again == [gloss.action for gloss in blocking.glosses]


@pytest.mark.parametrize(
    ("line", "count", "speed", "size"),
    [
        ("clap three times", 3, 1, 1),
        ("does 12 jumping jacks", 12, 1, 1),
        ("nods twice, slowly", 2, 0.7, 1),
        ("a big wave", None, 1, 1.3),
        ("runs with bigger steps", None, 1, 1.3),
        ("walk, taking smaller steps", None, 1, 0.7),
        ("walks slowly", None, 1, 1),
        ("lifts the big box", None, 1, 1),
    ],
)
def test_counts_and_manner_become_notes_unless_the_action_has_them(
    backend, line, count, speed, size
):
    (beat,) = backend.block(line).beats
    assert (beat.count, beat.speed, beat.size) == (count, speed, size)


def test_bigger_steps_are_bigger(backend):
    def stride(line):
        shot = backend.block(line, Shot((1, 1), physics="off")).shot
        ankles = backend.make_take(shot).motion.positions[45:, smpl.ANKLES, :2]
        return np.linalg.norm(ankles[:, 0] - ankles[:, 1], axis=1).max()

    assert stride("walk with bigger steps") > 1.1 * stride("walk")


def test_each_beat_gets_the_time_that_it_needs(backend):
    line = "walk, wait 1.5 seconds, jump, jump three times, walk 2 m, walk 8 m, run 8 m"
    blocking = backend.block(line, Shot((11, 11), fps=24))
    walk, wait, once, thrice, near, far, run = map(length, blocking.beats)
    assert (walk, wait) == (96, 36) and thrice > 1.5 * once > 36
    assert far > 2 * near and far > 1.5 * run
    assert blocking.shot.frames == (11, 10 + sum(map(length, blocking.beats)))


@pytest.mark.parametrize("seconds", [0.2, 3, 20])
def test_a_given_length_is_kept_with_the_targets_on_their_beats(backend, seconds):
    shot = backend.block("walk 3 m while waving, bow, then dance", seconds=seconds).shot
    walk, wave, bow, dance = shot.beats
    assert shot.frame_count == dance.frames[1] == round(30 * seconds)
    assert wave.frames == walk.frames == (1, shot.targets[0].frame) == (1, bow.frames[0] - 1)
    if seconds == 20:
        assert length(dance) > 3 * length(walk)


def test_distances_and_directions_follow_on_from_one_another(backend):
    shot = backend.block("walk 2 metres, turn left, run ten feet, then take two steps back").shot
    places = np.array([target.position[:2] for target in shot.targets])
    np.testing.assert_allclose(places, [(0, -2), (3.05, -2), (1.65, -2)], atol=0.3)


def test_names_become_targets_a_task_and_an_obstacle(backend):
    line = "Anna walks in, stops at the table, picks up the mug, turns, and sits on the sofa"
    blocking = backend.block(line, ROOM)
    assert actions(blocking) == "walk;pick up from table;turn;sit down"
    stand, _ = blocking.shot.targets
    assert stand.position[:2] == pytest.approx((0.3, -2.2)) and stand.heading == pytest.approx(0)
    assert blocking.beats[1].task == Task("pick_up", prop=ROOM.props[1].name)
    assert blocking.beats[-1].task == Task("sit", prop="Sofa")
    assert [prop.name for prop in blocking.shot.props if prop.avoid] == ["SM_CoffeeTable"]


def test_the_scene_decides_how_a_thing_is_picked_up_or_struck(backend):
    assert actions(backend.block("grabs the key", ROOM)) == "pick up"
    kick = backend.block("kicks the crate with his left foot", ROOM).beats[-1]
    assert kick.task == Task("strike", prop="Crate", joint="left_foot")


def test_a_character_is_turned_to_looked_at_and_walked_up_to(backend):
    blocking = backend.block("waves at Ben, points at the door, and walks over to him", ROOM)
    assert actions(blocking) == "turn around;wave;turn;point;walk"
    at_ben, at_door = blocking.shot.looks
    assert (at_ben.character, at_ben.frames) == ("Ben", blocking.beats[1].frames)
    assert (at_door.part, at_door.position) == ("right_arm", (-3, 0, 1))
    assert 0.7 < np.hypot(*np.subtract(blocking.shot.targets[-1].position[:2], (1, 3))) < 1.1


def test_a_name_as_it_is_written_tells_two_things_apart(backend):
    near, far = (backend.block(f"walk to {name}", ROOM) for name in ("the door", "Door.001"))
    assert near.shot.targets[0].position[0] < -2 and far.shot.targets[0].position[0] > 8


@pytest.mark.parametrize(
    ("line", "note", "is_marked"),
    [
        ("milks a cow", "not an action that the model knows", True),
        ("she waves, a lump in her throat", '"a lump in her throat" was not understood', True),
        ("walks to the window", 'called "window"', False),
        ("nods wistfully", '"wistfully" changes nothing', False),
        ("Anna waves and Ben bows", "not about this character", False),
        ("orders a drink", '"drink"', True),
        ("stares at a cloud", "nothing in the scene to look at", False),
        ("sits down", "No seat is named", False),
    ],
)
def test_what_is_not_acted_is_said(backend, line, note, is_marked):
    (gloss,) = backend.block(line, ROOM).glosses
    assert note in " ".join(gloss.notes) and gloss.is_marked == is_marked


def test_a_line_goes_on_from_where_the_earlier_beats_leave_the_character(backend):
    beats, there = (Beat("walk", (1, 90)), Beat("sit down", (91, 180))), (4, 0, None)
    before = Shot((1, 180), beats=beats, targets=(Target("pelvis", 90, there),))
    blocking = backend.block("gets up and walks 2 m", before)
    assert actions(blocking) == "stand up;walk" and blocking.beats[0].frames[0] == 181
    assert blocking.shot.targets[-1].position[:2] == pytest.approx((6, 0), abs=0.4)


WORDS = (
    "walks runs sit waves waving stop stands turn look points picks up to at on the a it him Ben "
    "sofa mug door table left back 0 3 999999 two times seconds m steps degrees slowly bigger "
    'very and then while before after as not without again is , . ( " 走'
)


@settings(max_examples=40)
@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=9).map(" ".join))
def test_any_words_are_beats_or_too_long_a_shot(backend, line):
    try:
        assert backend.block(line, ROOM).beats
    except InputError:
        assert "999999" in line


def test_the_report_says_what_a_single_beat_leaves_out(backend):
    texts = ("walks in and sits down", "claps three times", "claps")
    beats = tuple(Beat(text, (2 * at + 1, 2 * at + 2)) for at, text in enumerate(texts))
    _, (several, counted) = backend.models.prompts().account(beats)
    assert "2 actions" in several.text and "a count" in counted.text


def test_the_commands_show_a_line_save_it_retime_it_and_generate_it(run, backend, tmp_path):
    save_shot(ROOM, tmp_path / "room.json")
    status, said = run(
        "block", "walk to the door, then yodel", "--scene", "room.json", "-o", "s.json"
    )
    assert status == 0 and 'understood as "walk"' in said and '"yodel" is not understood' in said
    assert load_shot(tmp_path / "s.json").targets[0].name == "At Door"

    options = ("--physics", "off", "-o", "a.npz", "--report", "r.json")
    assert run("generate", "nod twice, then wait 1 second", *options)[0] == 0
    nod, wait = json.loads((tmp_path / "r.json").read_text())["understood"]
    assert (nod["action"], wait["action"], np.ptp(wait["frames"])) == ("nod", "idle", 29)

    assert run("block", "wait 1 s, then wait 1 s", "-o", "s.json")[0] == 0
    assert run("run", "s.json", "--retime", 1, 10, *options)[0] == 0
    understood = json.loads((tmp_path / "r.json").read_text())["understood"]
    assert [each["frames"] for each in understood] == [[1, 10], [11, 40]]
    assert "no such beat" in run("run", "s.json", "--retime", 3, 10, *options)[1]


def test_the_bench_tells_right_lines_from_marked_and_silent_faults(backend, tmp_path):
    rows = [
        "text,objects,actions",
        "waves while walking to Ben and then looks at the mug,Mug|@Ben,wave+walk|stroll",
        "bows and milks a cow,,bow;?",
        "bows and milks a cow,,bow;clap",
        "bows and claps,,clap;bow",
    ]
    (tmp_path / "lines.csv").write_text("\n".join(rows))
    ((_, figures),) = script_lines(backend, tmp_path / "lines.csv")
    assert list(figures.values()) == [4, 50, 25, 0]


def test_a_line_takes_the_stairs_to_their_far_end(backend):
    steps = [(-0.6, 0.6, -1.3 - 0.3 * k, -1 - 0.3 * k, 0, 0.17 * (k + 1)) for k in range(4)]
    landing = Prop("Landing", "box", (0, -3.2, 0.425), (2, 2, 0.85))
    shot = Shot((1, 1), physics="off", props=(carved("Stairs", steps), landing))
    line = "Anna climbs the stairs, waves, and goes down the stairs"
    blocking = backend.block(line, shot)
    assert actions(blocking) == "walk;wave;walk"
    take = backend.make_take(blocking.shot)
    heights = [take.motion.root[beat.frames[1] - 1, 2] - 0.93 for beat in blocking.beats]
    assert heights == pytest.approx([0.85, 0.85, 0], abs=0.08)
    assert "note" not in [span.kind for span in take.report.spans]


def test_a_climb_with_no_stairs_says_so(backend):
    shot = Shot((1, 40), physics="off", beats=(Beat("walk up the stairs", (1, 40)),))
    (span,) = backend.make_take(shot).report.spans
    assert "no stairs" in span.text


def test_a_thing_is_carried_up_the_stairs_and_put_on_a_desk_at_the_landings_edge(backend):
    steps = [(-0.6, 0.6, -1.3 - 0.3 * k, -1 - 0.3 * k, 0, 0.17 * (k + 1)) for k in range(4)]
    props = (
        carved("Stairs", steps),
        Prop("Landing", "box", (0, -3.6, 0.425), (2.8, 2.8, 0.85)),
        Prop("Desk", "box", (0, -4.6, 1.225), (1.2, 0.6, 0.75)),
        Prop("Table", "box", (0.9, 0, 0.375), (0.6, 1, 0.75)),
        Prop("Bottle", "cylinder", (0.75, 0, 0.85), (0.07, 0.07, 0.2)),
    )
    line = "Mara grabs the bottle, carries it up the stairs, and sets it on the desk"
    blocking = backend.block(line, Shot((1, 1), physics="off", props=props))
    assert actions(blocking) == "pick up from table;walk;put down"
    assert not any(gloss.is_marked for gloss in blocking.glosses)
    assert blocking.beats[1].text == "walk up the stairs"
    assert length(blocking.beats[2]) < 12 * 30
    take = backend.make_take(blocking.shot)
    assert all(task.done for task in take.report.tasks)
    assert take.motion.root[blocking.beats[1].frames[1] :, 2].min() > 0.85 + 0.7
