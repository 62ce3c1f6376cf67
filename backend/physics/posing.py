"""A motion's poses among its props, in a model that is never stepped."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from functools import lru_cache

import mujoco
import numpy as np

from ...bridge.shot import Prop
from ...bridge.take import PropMotion
from ...rigs.motion import Motion
from ...rigs.skeleton import Skeleton
from .mjcf import write_mjcf
from .poses import to_qpos
from .scenery import Scenery
from .vicinity import Vicinity, balls_of


def still_model(motion: Motion, props: Sequence[Prop]) -> mujoco.MjModel:
    """The body among the props that it comes near, all fixed. Margins and masks may be changed."""
    if not props:
        return copy(_alone(motion.skeleton))
    if vicinity := Vicinity(props):
        vicinity.gather(*balls_of(motion), slack=0)
    mjcf = write_mjcf(motion.skeleton, props, 1, False, False, still=True)
    return _compiled(vicinity.added_to(mjcf))


@lru_cache(maxsize=16)
def _alone(skeleton: Skeleton) -> mujoco.MjModel:
    return _compiled(write_mjcf(skeleton, (), 1, False, False, still=True))


def _compiled(mjcf: str) -> mujoco.MjModel:
    model = mujoco.MjModel.from_xml_string(mjcf)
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
        scenery.animate(frame / motion.fps)
        data.qpos[:] = pose
        for stage in (mujoco.mj_kinematics, mujoco.mj_comPos, mujoco.mj_collision):
            stage(model, data)
        yield data
