"""Generated shots under physics. Nothing here needs a particular take from the model."""

from dataclasses import replace

import numpy as np
import pytest

from bodydouble.backend.pipeline.finish import RecordedTake
from bodydouble.bridge.directions import Push, Task
from bodydouble.bridge.shot import Beat, Prop, Shot
from bodydouble.rigs.errors import InputError

BALL = Prop("Ball", "sphere", (3, 3, 10), (0.2, 0.2, 0.2), mass=1)
SHOT = Shot((11, 34), fps=24, beats=(Beat("stand still", (11, 34)),), props=(BALL,))


def test_final_performs_the_preview_s_take_again(backend):
    *previewed, preview = backend.generate(replace(SHOT, physics="preview"))
    *chunks, take = backend.generate(replace(SHOT, physics="final"), record=True)
    assert [chunk.start for chunk in chunks].count(1 / 30) == 2
    assert np.array_equal(chunks[0].motion.root, previewed[0].motion.root)
    assert [chunk.progress for chunk in chunks] == sorted({chunk.progress for chunk in chunks})
    assert chunks[-1].progress == 1
    assert np.linalg.norm(take.motion.positions - preview.motion.positions, axis=-1).mean() < 0.05
    assert (take.report.physics, take.report.assist_peak) == ("final", 0)
    assert isinstance(take, RecordedTake)
    assert not isinstance(preview, RecordedTake)
    assert take.record.ctrl.shape == (480, 49)
    assert [frame.frame for frame in take.report.frames] == list(range(11, 35))
    fall = 9.81 / 2 * (np.arange(1, 25) / 24) ** 2
    assert take.props["Ball"].positions[:, 2] == pytest.approx(10 - fall, abs=0.015)


def test_a_task_runs_once_under_final_and_is_warned_of_when_left_undone(backend):
    beat = Beat("walk", (1, 18), Task("reach", (0, -30)))
    *chunks, take = backend.generate(Shot((1, 18), physics="final", beats=(beat,)))
    # Once for each of its three tries.
    assert sum(len(chunk.motion) for chunk in chunks) == 3 * 18
    (span,) = [span for span in take.report.spans if span.kind == "missed"]
    assert span.frames == (1, 18)
    assert f"Frames 1 to 18: {span.text}" in take.report.warnings


def test_without_physics_its_settings_are_warned_of_and_nothing_is_recorded(backend):
    off = replace(SHOT, physics="off", props=())
    assert not backend.make_take(off).report.warnings
    pushes = (Push("head", 12, (1, 0, 0)),)
    take = backend.make_take(
        replace(
            off, props=(BALL,), pushes=pushes, gravity=3, strength=2, mass=9, assist=((11, 12),)
        )
    )
    assert len(take.report.warnings) == 6
    assert (take.report.frames, take.props) == ((), {})
    with pytest.raises(InputError, match="nothing to record"):
        backend.make_take(off, record=True)
