from dataclasses import replace

import numpy as np
import pytest
from poses import stepping

from bodydouble.backend.physics.policy.outlook import lasting_shortfall
from bodydouble.backend.physics.policy.reference import ReferenceBuilder
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl

BUILDER = ReferenceBuilder(smpl.SKELETON)


def shortfall(plan):
    rows = BUILDER.build(plan)
    return lasting_shortfall(rows.outlook, rows.spots, rows.flipped)[5]


def test_a_plan_that_stands_over_its_feet_lacks_nothing():
    assert np.abs(shortfall(smpl.standing(frames=30))).max() < 0.005


@pytest.mark.parametrize("heading", [0.0, 2.0])
def test_a_plan_that_overhangs_its_toes_lacks_support_in_front(heading):
    plan = smpl.standing(frames=30)
    rotations = plan.rotations.copy()
    rotations[:, smpl.PELVIS] = rot.about("Z", heading) @ rotations[:, smpl.PELVIS]
    rotations[:, smpl.SPINE1] = rot.about("X", 1.2)
    rotations[:, smpl.SPINE2] = rot.about("X", 0.4)
    lacked = shortfall(replace(plan, rotations=rotations))
    assert lacked @ rot.forward(heading) > 0.8 * np.linalg.norm(lacked) > 0.005


def test_a_plan_and_its_mirror_image_are_seen_alike():
    walk = stepping(60, 0.9)
    own, mirror = BUILDER.build(walk), BUILDER.build(smpl.mirrored(walk))
    opposite = own.flipped != mirror.flipped
    assert opposite.mean() > 0.8
    assert own.outlook[opposite] == pytest.approx(mirror.outlook[opposite], abs=0.02)
