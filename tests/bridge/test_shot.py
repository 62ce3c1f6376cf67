from dataclasses import replace

import numpy as np
import pytest

from bodydouble.bridge.shot import Beat, Prop, Shot, Target
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError

NAN, INF = float("nan"), float("inf")
BOX = Prop("Seat", "box", (0, 0, 0), (1, 1, 1))
TETRAHEDRON = ((0, 0, 0), (1, 0, 0), (0, 2, 0), (0, 0, 3))
STANDING = smpl.standing()


def shot(**fields):
    return Shot((1, 60), **fields)


def character(joint, offset):
    offsets = smpl.SKELETON.offsets.copy()
    offsets[smpl.NAMES.index(joint)] = offset
    return replace(smpl.SKELETON, offsets=offsets)


def history(joint, rotation):
    rotations = STANDING.rotations.copy()
    rotations[0, smpl.NAMES.index(joint)] = rotation
    return replace(STANDING, rotations=rotations)


REFUSED = {
    "frames 1 to 9 is empty": lambda: Beat(" \n", (1, 9)),
    "1001 characters. The limit is 1000": lambda: Beat("a" * 1001, (1, 9)),
    "not valid Unicode": lambda: Beat("walk \ud800", (1, 9)),
    'beat "run" runs backwards, from 9 to 1': lambda: Beat("run", (9, 1)),
    'target "Door" is "hand". Use one of: pelvis, head': lambda: Target("hand", 1, name="Door"),
    '"head on frame 3" asks for nothing': lambda: Target("head", 3),
    "in y is nan": lambda: Target("head", 3, (0, NAN, 0)),
    "in z is True": lambda: Target("head", 3, (0, 0, True)),
    "Use [x, y, z]": lambda: Target("head", 3, (0, 0)),
    'heading of target "head on frame 3" is inf': lambda: Target("head", 3, heading=INF),
    "is 1.5. Use a whole number": lambda: Target("head", 1.5, heading=0),
    '"cone". Use one of: box, cylinder, sphere, mesh': lambda: replace(BOX, shape="cone"),
    'size of prop "Seat" in z is 0': lambda: replace(BOX, size=(1, 1, 0)),
    'mass of prop "Seat" is -1': lambda: replace(BOX, mass=-1),
    "name is empty": lambda: replace(BOX, name=""),
    "Only a mesh takes vertices": lambda: replace(BOX, vertices=TETRAHEDRON),
    "has no volume": lambda: replace(BOX, shape="mesh"),
    "one plane": lambda: replace(BOX, shape="mesh", vertices=(*TETRAHEDRON[:3], (1, 1, 0))),
    "the shot runs backwards, from 60 to 1": lambda: Shot((60, 1)),
    "30 minutes, or 54000 frames": lambda: Shot((1, 54_001)),
    "fps is 0": lambda: shot(fps=0),
    "fps is True": lambda: shot(fps=True),
    "seed is -1": lambda: shot(seed=-1),
    "seed is False": lambda: shot(seed=False),
    '"mdm". Use one of: auto, dip, amdm, cloc': lambda: shot(engine="mdm"),
    '"on". Use one of: auto, off, preview, final': lambda: shot(physics="on"),
    "(frames 1 to 61) reaches outside": lambda: shot(beats=[Beat("run", (1, 61))]),
    "(frames 0 to 60) reaches outside": lambda: shot(beats=[Beat("run", (0, 60))]),
    '"a" (frames 1 to 30) and "b" (frames 30 to 60) overlap': lambda: shot(
        beats=[Beat("b", (30, 60)), Beat("a", (1, 30))]
    ),
    "is 61, outside the shot": lambda: shot(targets=[Target("head", 61, heading=0)]),
    "is 0, outside the shot": lambda: shot(targets=[Target("head", 0, heading=0)]),
    '"A" and "B" disagree on the y of head': lambda: shot(
        targets=[Target("head", 5, (0, 1, None), name="A"), Target("head", 5, (0, 2, 1), name="B")]
    ),
    "10001 entries": lambda: shot(targets=[Target("head", 5, heading=0)] * 10_001),
    'Two props are named "Seat"': lambda: shot(props=[BOX, BOX]),
    "SMPL's 24 joints": lambda: shot(character=replace(smpl.SKELETON, names=smpl.NAMES[::-1])),
    '"neck" to "head" has a length of 0 m': lambda: shot(character=character("head", 0)),
    '"neck" has a NaN or infinite offset': lambda: shot(character=character("neck", NAN)),
    "length of 96 m": lambda: shot(character=smpl.SKELETON.scaled(100)),
    "under the floor": lambda: shot(character=character("pelvis", (0, 0, 0.5))),
    "history is at 30 fps, but the shot is at 24": lambda: shot(fps=24, history=STANDING),
    "another skeleton": lambda: shot(character=smpl.SKELETON.scaled(2), history=STANDING),
    "history has 0 poses": lambda: shot(history=STANDING[:0]),
    "pelvis is at [nan": lambda: shot(history=STANDING.moved((NAN, 0, 0))),
    '"neck" has no valid rotation': lambda: shot(history=history("neck", -np.eye(3))),
    '"head" has no valid rotation': lambda: shot(history=history("head", NAN)),
    '"spine1" has no valid rotation': lambda: shot(history=history("spine1", 2 * np.eye(3))),
}


@pytest.mark.parametrize("words", REFUSED)
def test_bad_input_is_refused_with_its_cause(words):
    with pytest.raises(InputError) as refusal:
        REFUSED[words]()
    assert words in str(refusal.value)


def test_time_counts_from_the_frame_before_the_first():
    film = Shot((-23, 24), fps=23.976)
    assert film.frame_count == 48
    assert film.seconds(-24) == 0
    assert film.seconds(24) == pytest.approx(48 / 23.976)


def test_the_limits_themselves_are_allowed():
    longest = Shot((1, 54_000), seed=2**63 - 1, beats=[Beat("a" * 1000, (1, 54_000))])
    assert longest.seconds(54_000) == 30 * 60
    assert Shot((5, 5)).frame_count == 1


def test_lists_and_numpy_values_become_plain_tuples():
    target = Target("head", np.int64(3), np.array([1, 2, 3], dtype=np.float32))
    made = Shot([1, 9], targets=[target])
    assert repr((made.frames, target.frame, target.position)) == "((1, 9), 3, (1.0, 2.0, 3.0))"
    assert made.targets == (target,)


def test_targets_may_share_a_frame_where_they_agree():
    targets = (
        Target("pelvis", 5, (1, None, None), heading=-90),
        Target("pelvis", 5, (None, 2, None)),
        Target("head", 5, (3, 3, 3), heading=270),
    )
    assert shot(targets=targets).targets == targets


def test_a_mesh_takes_its_size_from_its_vertices():
    assert replace(BOX, shape="mesh", vertices=TETRAHEDRON).size == (1, 2, 3)


def test_a_message_shows_control_characters_and_does_not_pass_them_on():
    with pytest.raises(InputError) as refusal:
        Target("\x1b[2J", 1)
    assert r'"\x1b[2J"' in str(refusal.value)
