import gc
import sys
import tracemalloc
from dataclasses import replace

import keyed_plans as plans
import numpy as np
import pytest
from keyed_plans import ramp, replay, track, turned

from bodydouble.backend.physics.simulate import simulate
from bodydouble.backend.physics.tracker import Tracker
from bodydouble.backend.physics.verdict import judge
from bodydouble.bridge.shot import Prop
from bodydouble.rigs import ik, smpl
from bodydouble.rigs import rotations as rot
from bodydouble.rigs.errors import InputError


def finished(*args, **options):
    return list(simulate(*args, **options))[-1]


@pytest.mark.parametrize("quality", ["final", "preview"])
def test_a_record_replays_in_plain_mujoco(tmp_path, quality):
    step = Prop('A "step" <&>', "box", (0, -1, 0.05), (1, 3, 0.1))
    result = finished(plans.walk(50).moved((0, 0, 0.1)), [step], quality, record=True)
    assert result.verdict.physical
    result.record.save(tmp_path / "record.npz")

    names = ["pelvis", "head", "left_ankle", "right_wrist"]
    replayed = []
    for data in replay(tmp_path / "record.npz"):
        replayed.append([data.body(name).xpos.copy() for name in names])
        assert not data.qfrc_actuator[:6].any()
        assert (np.abs(data.actuator_force) <= data.model.actuator_forcerange[:, 1]).all()
    assert data.model.jnt_limited[1:].all()
    wanted = result.motion.positions[1:, [smpl.NAMES.index(name) for name in names]]
    assert np.allclose(replayed, wanted, rtol=0, atol=1e-8)


def test_only_final_keeps_a_hand_out_of_the_trunk():
    stand = smpl.standing(frames=34)
    wrist, inside = stand.positions[:, smpl.WRISTS[0]], stand.positions[:, smpl.SPINE1]
    plan = ik.reach(stand, smpl.WRISTS[0], wrist + ramp(34, 2, 22)[:, None] * (inside - wrist))

    def gap(quality):
        positions = track(plan, quality=quality).motion.positions[-1]
        return np.linalg.norm(positions[smpl.WRISTS[0]] - positions[smpl.SPINE1])

    assert gap("preview") < 0.04
    assert gap("final") > 0.08


def test_only_final_keeps_one_leg_out_of_the_other():
    in_the_air = smpl.standing(frames=16).moved((0, 0, 5))
    falling = replace(
        in_the_air, root=in_the_air.root - np.outer(np.arange(16) ** 2 / 900 * 4.9, (0, 0, 1))
    )
    plan = turned(falling, smpl.HIPS[0], "Y", 15 * ramp(16, 1, 10))

    def gap(quality):
        ankles = track(plan, quality=quality).motion.positions[-1, smpl.ANKLES]
        return np.linalg.norm(ankles[0] - ankles[1])

    assert gap("preview") < 0.05
    assert gap("final") > 0.07


@pytest.mark.parametrize("fps", [12, 23.976, 120])
def test_the_result_has_the_input_s_rate_length_timing_and_hands(fps):
    motion = turned(plans.wave(30).resampled(fps), smpl.HANDS[0], "Y", 30)
    *chunks, result = simulate(motion, quality="preview")
    assert len(chunks) == 2
    assert (result.motion.fps, len(result.motion), result.record) == (fps, len(motion), None)
    assert np.linalg.norm(result.motion.positions - motion.positions, axis=-1).max() < 0.05
    assert np.allclose(result.motion.rotations[:, smpl.HANDS], motion.rotations[:, smpl.HANDS])


def test_capture_noise_is_not_performed():
    stand, rng = smpl.standing(frames=120, fps=120), np.random.default_rng(0)
    noise = rot.from_rotvec(rng.normal(0, 0.01, (120, 24, 3)))
    noisy = replace(stand, rotations=stand.rotations @ noise)
    result = finished(noisy, quality="preview")
    assert result.verdict.physical
    shake = [np.diff(each.positions[::4], 2, axis=0).std() for each in (result.motion, noisy)]
    assert shake[0] < 0.2 * shake[1]


def test_the_shortest_motion_is_two_frames():
    assert len(finished(smpl.standing(frames=2, fps=120)).motion) == 2
    with pytest.raises(InputError, match="2 or more"):
        finished(smpl.standing())


def test_the_tracker_s_memory_does_not_grow_with_the_take():
    stand = smpl.standing(frames=8)
    tracker, held = Tracker(stand, quality="final"), []
    tracemalloc.start()
    try:
        for _ in range(6):
            take = tracker.perform(stand, 4)
            gc.collect()
            # Names that numba looks up stay in this cache, which has a fixed size.
            sys._clear_type_cache()
            held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert judge([take]).physical
    # Keeping only the controls would add 25 kB for each call.
    assert held[-1] - held[1] < 20_000
