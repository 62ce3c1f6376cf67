"""Animated props in the plant: bodies that nothing can hold back, each driven by six controls.

They are written after all else, so their coordinates and their controls come last.
"""

from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np

from ...bridge.props import Prop
from ...rigs import rotations as rot
from ...rigs.arrays import FloatArray
from ..scene.props import poses_of, prop_axes
from .mjcf import UNYIELDING, add_element

# An error in its pose is taken out over about this many seconds.
_CATCHING_UP = 0.1


def add_mover(scene: Element, prop: Prop, name: str, timestep: float) -> Element:
    """Its body, which has no geoms yet."""
    world, turn = add_element(scene, "worldbody"), rot.to_quaternion(prop_axes(prop))
    body = add_element(world, "body", name=name, pos=prop.position, quat=turn)
    add_element(body, "inertial", pos=(0, 0, 0), mass=1e-3, diaginertia=(1e-3,) * 3)
    add_element(body, "joint", name=name, type="free", armature=UNYIELDING)
    add_element(add_element(scene, "contact"), "exclude", body1="world", body2=name)
    motors = add_element(scene, "actuator")
    for gear in np.eye(6):
        add_element(motors, "velocity", joint=name, gear=gear, kv=UNYIELDING / timestep)
    return body


def mover_controls(
    movers: Sequence[Prop], qpos: FloatArray, start: float, seconds: float
) -> FloatArray:
    """The velocities that keep them to their animations for so long, given the whole state."""
    velocities = np.empty((len(movers), 2, 3))
    poses = qpos[len(qpos) - 7 * len(movers) :].reshape(-1, 7)
    for prop, pose, (travel, spin) in zip(movers, poses, velocities, strict=True):
        (here, there), (now, later) = poses_of(prop, np.array([start, start + seconds]))
        turns = rot.to_rotvec(np.array([now.T @ later, rot.from_quaternion(pose[3:]).T @ now]))
        travel[:] = (there - here) / seconds + (here - pose[:3]) / _CATCHING_UP
        spin[:] = turns[0] / seconds + turns[1] / _CATCHING_UP
    return velocities.ravel()
