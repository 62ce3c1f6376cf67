"""From the body's poses to the controls' locations, rotations and scales."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...rigs import rotations as rot
from ...rigs.arrays import FloatArray, unit
from ...rigs.easing import Easing
from ...rigs.ik import bend_axis
from ...rigs.retarget.fit import Fit
from ...rigs.retarget.joint_map import carrier
from ...rigs.retarget.transfer import LIMBS, BodyPoses, limb_hinge
from .controls import Control, Pole
from .layout import RigLayout, lasting
from .mechanism import Mechanism, compose, rotation_of, scale_of
from .squash import Squash


@dataclass(frozen=True, eq=False)
class RigKey:
    """All of a rig's pose on one frame. It holds no Blender data.

    Attributes:
        matrices: The body's, as `binding.world_matrices` gives them.
        placement: The armature's world matrix.
        worlds: The world matrix of each bone that a take sets.
        bases: What their own channels come to.
        idle: Those of them that do not count on this frame, as FK controls of a limb in IK.
    """

    matrices: FloatArray
    placement: FloatArray
    worlds: dict[str, FloatArray]
    bases: dict[str, FloatArray]
    idle: frozenset[str]


@dataclass(frozen=True, eq=False)
class Local:
    """A bone's own values on each frame. The rotations are matrices."""

    location: FloatArray
    rotation: FloatArray
    scale: FloatArray

    @staticmethod
    def of(bases: FloatArray) -> "Local":
        return Local(bases[:, :3, 3], rotation_of(bases), scale_of(bases))


def solve(
    fit: Fit,
    layout: RigLayout,
    size: float,
    poses: BodyPoses,
    placements: FloatArray,
    keys: Mapping[int, RigKey],
    fps: float,
) -> dict[str, Local]:
    """The values of each bone that a take sets, with a row for each of ``poses``.

    Args:
        size: Metres in one of the armature's units.
        poses: In Blender's world. The take's frames, then the keys' own poses in their order.
        placements: The armature's world matrix for each of those.
    """
    count, rows = len(placements) - len(keys), list(keys.values())
    frames = np.array([*range(count), *keys], dtype=float)
    easing = Easing(list(keys), frames, fps) if keys else None

    def keyed(name: str) -> Local:
        return Local.of(np.array([key.bases[name] for key in rows]))

    def scales(name: str) -> FloatArray:
        is_eased = easing and "scale" in layout.written[name]
        own = keyed(name).scale if is_eased else scale_of(layout.bones[name].basis)
        kept = lasting(own, layout.inner[name]) if name in layout.inner else own
        if easing and is_eased:
            return easing.values(kept, fades=False) + easing.values(own - kept)
        return np.tile(kept, (len(frames), 1))

    def counted(name: str, loss: FloatArray, none: FloatArray) -> FloatArray:
        loss[[name in key.idle for key in rows]] = none
        return loss

    values, goals = {}, {}
    for name in layout.written.keys() & {*layout.controls.helpers, *layout.carriers}:
        rests = name not in layout.carriers
        if easing:
            own = keyed(name)
            moves, turns = easing.values(own.location, rests), easing.rotations(own.rotation, rests)
        else:
            basis = np.eye(4) if rests else layout.bones[name].basis
            own = Local.of(np.tile(basis, (len(frames), 1, 1)))
            moves, turns = own.location, own.rotation
        values[name] = Local(moves, turns, scales(name))
    for squash in layout.controls.squashes:
        moves = _unsquashed(fit, layout, size, poses, squash)
        # On a key, the joint is where the animator has it.
        moves -= easing.values(moves[count:]) if easing else 0
        values[squash.tweak].location[:] += moves

    for control in layout.controls.placed:
        name = control.bone
        if isinstance(control, Pole):
            frame, offset = _pole_frame(fit, poses, control), np.diag([size, size, size, 1])
        else:
            frame, offset = _frame(fit, poses, control), _offset(fit, layout, size, control)
        # The animator can reach one pose of the body by many poses of the controls.
        if easing and name not in fit.body.names and getattr(control, "swivel", None) is None:
            theirs = np.array([key.worlds[name] for key in rows])
            turned = rotation_of(theirs) @ rotation_of(offset).T
            theirs = compose(turned, theirs[:, :3, 3] - turned @ offset[:3, 3])
            loss = counted(name, np.linalg.inv(frame[count:]) @ theirs, np.eye(4))
            frame = frame @ compose(
                easing.rotations(loss[:, :3, :3]), easing.values(loss[:, :3, 3])
            )
        goals[name] = frame @ offset

    bases = {n: compose(v.rotation * v.scale[:, None], v.location) for n, v in values.items()}
    mechanism = Mechanism(layout.bones, placements, goals, bases)
    solved_over = {control.bone for control in layout.controls.controls if control.solved_over}
    for name, moves, turns in zip(goals, *mechanism.solve(), strict=True):
        # Whatever the mechanism does that is not worked out here shows on the keys.
        if easing and name not in solved_over:
            own = keyed(name)
            moves = moves + easing.values(counted(name, own.location - moves[count:], np.zeros(3)))
            loss = counted(name, rot.inverse(turns[count:]) @ own.rotation, np.eye(3))
            turns = turns @ easing.rotations(loss)
        elif easing:
            # IK ends a little elsewhere from another start, so a key that is met keeps its own.
            for row, (index, key) in enumerate(keys.items(), start=count):
                is_met = 0 <= index < count and np.allclose(turns[index], turns[row], atol=1e-3)
                if is_met and name not in key.idle:
                    turns[index] = rotation_of(key.bases[name])
        values[name] = Local(moves, turns, scales(name))
    return values


def _frame(fit: Fit, poses: BodyPoses, control: Control) -> FloatArray:
    if control.swivel is None:
        return compose(poses.rotations[:, control.anchor], poses.positions[:, control.pivot])
    return compose(_swivel(fit, poses, control.swivel), poses.positions[:, control.pivot])


def _offset(fit: Fit, layout: RigLayout, size: float, control: Control) -> FloatArray:
    """The control's matrix in its `_frame`."""
    matrix = layout.bones[control.bone].rest if control.matrix is None else control.matrix
    origin = matrix[:3, 3] * size - fit.body.rest_positions[control.pivot]
    return compose(matrix[:3, :3] * size, origin)


def _swivel(fit: Fit, poses: BodyPoses, limb: int) -> FloatArray:
    """What turns a limb, bent as at rest, to point and to bend the way that it does."""
    joints = [carrier(fit.joints, joint) for joint in LIMBS[limb]]
    at, rest = poses.positions[:, joints], fit.body.rest_positions[None, joints]
    unturned = np.tile(np.eye(3), (1, len(fit.body), 1, 1))
    rest_axis = bend_axis(rest, limb_hinge(fit, unturned, LIMBS[limb][1]))
    axis = bend_axis(at, rot.rotate(poses.rotations[:, joints[0]], rest_axis))
    resting = rot.from_axes(rest[:, 2] - rest[:, 0], rest_axis)
    return rot.from_axes(at[:, 2] - at[:, 0], axis) @ rot.inverse(resting)


def _unsquashed(
    fit: Fit, layout: RigLayout, size: float, poses: BodyPoses, squash: Squash
) -> FloatArray:
    """The tweak's location that takes a knee or elbow from where IK puts it to where it belongs."""
    joints = [carrier(fit.joints, joint) for joint in LIMBS[squash.limb]]
    top, middle, end = fit.body.rest_positions[joints] / size
    upper, lower = np.linalg.norm([middle - top, end - middle], axis=1)
    reach = (
        np.linalg.norm(np.subtract(*poses.positions[:, joints[::2]].swapaxes(0, 1)), axis=1) / size
    )
    # In the limb's plane: along its reach, and beside that.
    along = np.maximum((reach**2 + upper**2 - lower**2) / (2 * reach), 0)
    along = np.where(reach < upper + lower, along, reach * upper / (upper + lower))
    wanted = along + 1j * np.sqrt(np.maximum(upper**2 - along**2, 0))
    solved = squash.middle(reach) @ (1, 1j)
    # The tweak's axes are the lower bone's, which points from the joint to the limb's end.
    shift = (wanted - solved) * np.exp(-1j * np.angle(reach - solved))
    axes = rot.from_axes(end - middle, middle - top - (end - top) * upper / (upper + lower))
    own = layout.bones[squash.tweak].rest[:3, :3]
    return np.stack([shift.real, shift.imag], axis=1) @ axes[:, :2].T @ own


def _pole_frame(fit: Fit, poses: BodyPoses, pole: Pole) -> FloatArray:
    """A frame beside the middle of the limb, whose X and Y axes span the pole's plane."""
    first, middle, end = (carrier(fit.joints, joint) for joint in LIMBS[pole.limb])
    if pole.top is None:
        top, turns = first, _swivel(fit, poses, pole.limb)
    else:
        top, turns = pole.top, poses.rotations[:, pole.top]
    start, stop = poses.positions[:, top], poses.positions[:, end]
    axes = rot.from_axes(unit(stop - start), turns @ pole.axis)
    length = np.linalg.norm(np.diff(fit.body.rest_positions[[first, middle, end]], axis=0), axis=1)
    return compose(axes, (start + stop) / 2 + axes[..., 1] * length.sum())
