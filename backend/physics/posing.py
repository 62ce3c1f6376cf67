"""A motion's poses among its props, in a model that is never stepped."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import mujoco
import numpy as np

from ...bridge.shot import Prop
from ...bridge.take import PropMotion
from ...rigs.motion import Motion
from ...rigs.skeleton import Skeleton
from .mjcf import write_mjcf
from .poses import to_qpos
from .scenery import Scenery


def still_model(skeleton: Skeleton, props: Sequence[Prop]) -> mujoco.MjModel:
    """The body among props that are all fixed. Its geoms' margins and masks may be changed."""
    fixed = [replace(prop, mass=None) for prop in props]
    model = mujoco.MjModel.from_xml_string(write_mjcf(skeleton, fixed, 1, False, False))
    # The midphase's bounding boxes would know nothing of a new margin.
    model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_MIDPHASE
    return model


def each_pose(
    model: mujoco.MjModel,
    motion: Motion,
    props: Sequence[Prop],
    moved: Mapping[str, PropMotion] | None,
) -> Iterator[mujoco.MjData]:
    """Yield the same data for each frame, with its contacts.

    Args:
        moved: Where the props with a mass are on each frame. By default they stay in place.
    """
    scenery, data = Scenery(model, props), mujoco.MjData(model)
    paths = [moved[prop.name] for prop in props if prop.mass] if moved else []
    for frame, pose in enumerate(to_qpos(model, motion)):
        if paths:
            scenery.place(
                np.array([path.positions[frame] for path in paths]),
                np.array([path.rotations[frame] for path in paths]),
            )
        data.qpos[:] = pose
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_collision):
            stage(model, data)
        yield data
