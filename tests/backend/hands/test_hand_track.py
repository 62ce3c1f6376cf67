import csv
from dataclasses import replace

import numpy as np
import pytest

from bodydouble.backend.hands.choosing import habits
from bodydouble.backend.hands.model import load_model, save_model
from bodydouble.backend.hands.track import hand_track
from bodydouble.backend.training.corpus.labels import SHIPPED_LABELS
from bodydouble.backend.training.hands import learn
from bodydouble.bridge import wire
from bodydouble.bridge.directions import Task
from bodydouble.bridge.grasp import distance_to
from bodydouble.bridge.hand_shapes import HAND_SHAPES, HandShape
from bodydouble.bridge.keys import Key
from bodydouble.bridge.report import Hold, Report
from bodydouble.bridge.shot import Beat, Prop, Shot
from bodydouble.bridge.shot_json import shot_from_dict, shot_to_dict
from bodydouble.bridge.take import PropMotion, Take
from bodydouble.rigs import hands, smpl
from bodydouble.rigs import rotations as rot
from bodydouble.rigs.arrays import smoothstep
from bodydouble.rigs.errors import InputError

MODEL = load_model()


def shapes_of(track):
    """The nearest shape's name, shape (frames, hands)."""
    known = np.array([MODEL.shapes[name] for name in HAND_SHAPES])
    return np.array(HAND_SHAPES)[np.abs(track[:, :, None] - known).sum(axis=(3, 4)).argmin(axis=2)]


def standing_track(shot, holds=(), props=None):
    return hand_track(shot, smpl.standing(frames=shot.frame_count), (), holds, props or {})


def test_every_action_says_what_its_hands_do():
    with (SHIPPED_LABELS / "actions.csv").open(encoding="utf-8") as file:
        assert {row["action"] for row in csv.DictReader(file)} == set(habits())
    for habit in habits().values():
        assert {*habit.lead.split(">"), *habit.other.split(">")} <= set(HAND_SHAPES)
        assert habit.when in (("reach", "swing") if ">" in habit.lead else ("always", "raised"))


@pytest.mark.parametrize(
    ("text", "parts", "shape"),
    [("wave", (), "open"), ("point", (), "point"), ("wave", ("left_arm",), "open")],
)
def test_only_the_hand_that_acts_takes_the_actions_shape(backend, text, parts, shape):
    beats = (Beat(text, (1, 90), parts=parts), *[Beat("walk", (1, 90))] * bool(parts))
    take = backend.make_take(Shot((1, 90), physics="off", beats=beats))
    heights = take.motion.positions[:, smpl.WRISTS, 2]
    frame, hand = np.unravel_index(heights.argmax(), heights.shape)
    assert shapes_of(take.hands)[frame, [hand, 1 - hand]].tolist() == [shape, "relaxed"]


def test_a_punch_makes_fists_unless_the_shot_says_otherwise(backend):
    asked = (HandShape((40, 60), "open", "left"),)
    shot = Shot((1, 60), physics="off", beats=(Beat("punch", (1, 60)),), hands=asked)
    shapes = shapes_of(backend.make_take(shot_from_dict(shot_to_dict(shot))).hands)
    assert (shapes[:20] == "fist").all() and (shapes[39:] == ["open", "fist"]).all()


def test_a_hand_at_rest_lives_a_little_and_a_loop_closes():
    track = standing_track(Shot((1, 600)))
    assert (shapes_of(track) == "relaxed").all()
    assert 1 < np.degrees(track[:, :, 1:, 1:].std(axis=0).mean()) < 5
    assert np.degrees(np.abs(np.diff(track, axis=0)).max()) < 1.5
    looped = standing_track(Shot((1, 60), loop=True, hands=(HandShape((1, 30), "fist"),)))
    np.testing.assert_allclose(looped[0], looped[-1], atol=1e-9)


def test_keys_alone_leave_the_fingers_be():
    assert standing_track(Shot((1, 9), keys=(Key(9, smpl.standing()),))) is None


@pytest.mark.parametrize(
    ("shape", "size"),
    [("cylinder", (0.07, 0.07, 0.11)), ("cylinder", (0.03, 0.03, 0.2)), ("sphere", (0.12,) * 3)],
)
def test_fingers_close_until_they_lie_on_what_is_held(shape, size):
    prop, motion = Prop("Thing", shape, (0, 0, 0), size, mass=1), smpl.standing(frames=120)
    wrist = motion.world_rotations[:, smpl.WRISTS[1]]
    centre, axes = np.array([0.08, 0, -0.012 - size[0] / 2]), rot.about("X", np.pi / 2)
    places = motion.positions[:, smpl.WRISTS[1]] + wrist @ hands.MIRRORS[1] @ centre
    holds, poses = [Hold("Thing", "right_wrist", (40, 80))], PropMotion(places, wrist @ axes)
    track = standing_track(Shot((1, 120), props=(prop,)), holds, {"Thing": poses})

    joints = hands.joint_positions(track[60, 1])
    bones = np.linspace(joints[:, :-1], joints[:, 1:], 5)[2:]
    gaps = (distance_to(prop, (bones - centre) @ axes) - hands.RADIUS).min(axis=(0, 2))
    assert np.abs(gaps[1:]).max() < 0.003 and gaps[0] > -0.005
    assert shapes_of(track)[[0, 30, 119], 1].tolist() == ["relaxed", "open", "relaxed"]
    assert (shapes_of(track)[:, 0] == "relaxed").all()


def test_the_wire_carries_the_hands_in_no_further_frame():
    report = Report(False, False, 0, 0, (), (), "dip", "off", 0)
    track = standing_track(Shot((1, 5)))
    bare = Take(smpl.standing(frames=5), report)
    frames = wire.encode_event(1, replace(bare, hands=track))
    np.testing.assert_array_equal(wire.decode_event(frames)[1].hands, track)
    assert frames[1:] == wire.encode_event(1, bare)[1:]
    assert wire.decode_event(wire.encode_event(1, bare))[1].hands is None
    with pytest.raises(InputError, match="hands have"):
        wire.decode_event(wire.encode_event(1, replace(bare, hands=track[1:])))


@pytest.mark.parametrize(
    ("entry", "message"),
    [({"shape": "claw"}, "relaxed, open"), ({"shape": "fist", "frames": [5, 99]}, "outside")],
)
def test_a_bad_hand_shape_is_refused(entry, message):
    with pytest.raises(InputError, match=message):
        shot_from_dict({"version": 1, "frames": [1, 9], "hands": [{"frames": [1, 2], **entry}]})


def test_learning_recovers_a_lagging_finger_and_its_time(tmp_path):
    rest, seconds = standing_track(Shot((1, 400)))[:, 0], np.arange(120)[:, None, None] / 30
    late = seconds - 0.1 * (np.arange(5) == 4)[:, None]
    shares = smoothstep((late - 0.5) / 0.5) - smoothstep((late - 2.5) / 0.5)
    closing = MODEL.shapes["open"] + shares * (MODEL.shapes["fist"] - MODEL.shapes["open"])
    held = [np.tile(shape, (5, 1, 1)) for shape in MODEL.shapes.values()]
    save_model(learn([rest, closing, *held]), tmp_path / "hands.csv", "Made up")
    model = load_model(tmp_path / "hands.csv")

    np.testing.assert_allclose(model.lags[:, 4, 1:] - model.lags[:, 1, 1:], 0.1, atol=0.01)
    np.testing.assert_allclose(model.seconds[:, 1:, 1:], 0.5, atol=0.03)
    with pytest.raises(InputError, match="No captured trial"):
        learn([rest])


def test_the_hand_that_picks_a_cup_up_closes_round_it(backend):
    table = Prop("Table", "box", (0, -0.9, 0.4), (0.8, 0.6, 0.8))
    cup = Prop("Cup", "cylinder", (-0.1, -0.72, 0.855), (0.07, 0.07, 0.11), mass=0.3)
    beat = Beat("pick up", (1, 150), Task("pick_up", prop="Cup", joint="right_wrist"))
    take = backend.make_take(Shot((1, 150), physics="off", props=(table, cup), beats=(beat,)))

    at, wrist, poses = take.report.holds[0].frames[1] - 1, smpl.WRISTS[1], take.props["Cup"]
    axes = take.motion.world_rotations[at, wrist] @ hands.MIRRORS[1]
    tips = hands.joint_positions(take.hands[at, 1])[1:, -1] @ axes.T
    tips += take.motion.positions[at, wrist] - poses.positions[at]
    assert np.abs(distance_to(cup, tips @ poses.rotations[at]) - hands.RADIUS).max() < 0.005
