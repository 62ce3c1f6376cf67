"""Every way to a take keeps a stout character's arms out of it."""

import numpy as np
import pytest
from shapes import STOUT, depths

from bodydouble.bridge.directions import Task
from bodydouble.bridge.shot import Beat, Shot
from bodydouble.rigs import smpl

FRAMES = (1, 40)
WAYS = {
    "a task": {"beats": (Beat("walk", FRAMES, Task("reach", position=(0, -0.6))),)},
    "24 fps": {"fps": 24},
    "a history": {"history": smpl.standing(STOUT, 2)},
    "a loop": {"loop": True},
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
