"""Every way to a take keeps a stout character's arms out of it."""

import numpy as np
import pytest
from shapes import STOUT, depths

from bodydouble.bridge.directions import Task
from bodydouble.bridge.locks import Lock
from bodydouble.bridge.shot import Beat, Shot
from bodydouble.rigs import smpl

FRAMES = (1, 40)
WAYS = {
    "a task": {"beats": (Beat("walk", FRAMES, Task("reach", position=(0, -0.6))),)},
    "24 fps": {"fps": 24},
    "a history": {"history": smpl.standing(STOUT, 2)},
    "a loop": {"loop": True},
    "a layer": {
        "beats": (Beat("walk", FRAMES), Beat("scratch head", FRAMES, parts=("upper_body",)))
    },
    "locked legs": {"lock": Lock(("legs",), smpl.standing(frames=40))},
    "A-MDM": {"engine": "amdm"},
    "Diffuse-CLoC": {"engine": "cloc", "physics": "preview"},
    "the policy": {"tracker": "policy", "physics": "preview"},
    "a motion": {"motion": smpl.standing(STOUT, 40), "beats": (), "physics": "preview"},
}


@pytest.mark.parametrize("way", WAYS)
def test_the_arms_are_out(backend, way):
    fields = {"beats": (Beat("walk", FRAMES),), "physics": "off", **WAYS[way]}
    take = backend.make_take(Shot(FRAMES, character=STOUT, **fields))
    # Arms that a history has inside are eased out.
    assert depths(take.motion)[16:].max() < 0.02 < depths(smpl.standing(STOUT))[0]
    wrists = take.motion.positions[:, smpl.WRISTS]
    assert np.linalg.norm(np.diff(wrists, 2, axis=0), axis=-1).max() < 0.06


def test_a_locked_arm_stays_inside(backend):
    lock = Lock(("left_arm",), smpl.standing(STOUT, 40))
    shot = Shot(FRAMES, character=STOUT, physics="off", beats=(Beat("walk", FRAMES),), lock=lock)
    motion, arm = backend.make_take(shot).motion, lock.joints
    np.testing.assert_allclose(motion.rotations[:, arm], lock.motion.rotations[:, arm], atol=1e-9)
    assert depths(motion, ["right_elbow", "right_wrist"]).max() < 0.02
