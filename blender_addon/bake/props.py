"""Give each prop that a take moves an Action of its own."""

import json
from collections.abc import Sequence

import numpy as np
from bpy.types import Action, Object
from mathutils import Euler

from ...bridge.shot import Prop
from ...bridge.take import PropMotion, Take
from ...rigs import rotations as rot
from ...rigs.arrays import FloatArray, smoothstep
from ..blender import keyframes
from ..blender.curves import action_of, assign_copy, ensure_curve, frames_of, own_curves, slot_of
from ..blender.pose import TRANSFORMS, may_move, write_values
from ..blender.scene import find_object
from ..properties.take import stored_report
from ..read.props import SETTLED, MovingProp
from ..read.role import Role
from ..rigging.binding import in_own_mode
from ..rigging.tree import is_on
from ..takes.names import cut_name
from ..takes.playing import plays_a_take, silenced
from .splice import key_off, splice_curve


def present_props(role: Role) -> dict[MovingProp, Object]:
    """Those that have not been deleted since the role was read."""
    found = {moving: find_object(moving.uid) for moving in role.props}
    return {moving: item for moving, item in found.items() if item and item.users_scene}


def bake_props(
    action: Action, role: Role, take: Take, moved: list[Object]
) -> dict[Object, FloatArray]:
    """Key the props, and list their parts in the take's Action. Gives their world matrices.

    Args:
        moved: Those that play their parts in the take that it was copied from. They keep them,
            unless this one has its own.
    """
    props, parts = present_props(role), action.bodydouble.props
    for index, part in reversed(list(enumerate(parts))):
        if part.object not in moved or part.object in props.values():
            parts.remove(index)
    given = {prop.name: prop for prop in role.shot.props}
    shifts: dict[int, FloatArray] = {}
    (first, last), earlier = role.shot.frames, stored_report(action.bodydouble.previous)
    holds = earlier.holds if earlier else ()
    was_held = {hold.prop for hold in holds if hold.frames[0] <= last and first <= hold.frames[1]}
    for moving, item in sorted(props.items(), key=lambda pair: len(pair[0].ancestors)):
        carriers = [shifts[uid] for uid in moving.ancestors if uid in shifts]
        if moving.name in take.props:
            prop, motion = given[moving.name], take.props[moving.name]
            if is_still(motion, prop) and not may_move(item):
                continue
            shifts[moving.uid] = displacements(prop, motion, role.binding.floor)
        elif plays_a_take(item) and role.shot.future and moving.name not in was_held:
            # It goes on as it did, in flight or in another's hand.
            _list_part(action, item, role, take)
            continue
        elif plays_a_take(item):
            # An earlier take moved it, and this one does not.
            shifts[moving.uid] = np.tile(np.eye(4), (role.shot.frame_count, 1, 1))
        else:
            continue
        matrices = local_matrices(moving, shifts[moving.uid], carriers)
        own = item.bodydouble.own_action if plays_a_take(item) else action_of(item)
        is_followed = role.after is not None or (
            own is not None and frames_of(own, keyed=True)[1] > last
        )
        is_redone = bool(role.shot.future and plays_a_take(item))
        copy = _list_part(action, item, role, take)
        if is_redone and moving.name in role.shot.handled:
            joined = _onto_later_keys(item, matrices, last, role.shot.fps)
            is_followed = joined is not None
            if joined is not None:
                change = (
                    moving.start @ np.linalg.solve(matrices, joined) @ np.linalg.inv(moving.start)
                )
                shifts[moving.uid], matrices = shifts[moving.uid] @ change, joined
        _bake_prop(item, copy, moving, matrices, first, is_followed)
    return {item: shifts[m.uid] @ m.start for m, item in props.items() if m.uid in shifts}


def _list_part(action: Action, item: Object, role: Role, take: Take) -> Action:
    """Have a prop play a copy of its Action, as its part in a take."""
    name = f"{cut_name(item.name, 20)}: {cut_name(role.name, 28)}" + " (fell)" * take.report.fell
    part = action.bodydouble.props.add()
    part.action = copy = assign_copy(item, name)
    if role.retiming and copy.bodydouble.is_prop:
        role.retiming.move_keys(item)
    part.object, part.slot = item, slot_of(item)
    return copy


def _onto_later_keys(item: Object, own: FloatArray, last: int, fps: float) -> FloatArray | None:
    """Its local matrices, eased during their last movement onto what its keys go on with.

    None if it is at rest and those keys only keep it so. It then stays where it has been put.
    """
    curves = [c for c in own_curves(item) if c.data_path in TRANSFORMS]
    later = (keyframes.points(curve) for curve in curves)
    stirs = any(np.ptp(at[at[:, 0] > last, 1]) > SETTLED for at in later if at[-1, 0] > last)
    moves = np.abs(np.diff(own, axis=0, prepend=own[:1])).max(axis=(1, 2)) > SETTLED / 10
    if not (stirs or moves[-1]):
        return None
    places, turns = [], []
    for frame in (last + 1, last + 2):
        for curve in curves:
            getattr(item, curve.data_path)[curve.array_index] = keyframes.evaluate(curve, frame)
        places.append(np.array(item.matrix_basis.translation))
        turns.append(np.array(item.matrix_basis.to_3x3()))
    # Both are taken one frame back, to the take's last.
    shift = 2 * places[0] - places[1] - own[-1, :3, 3]
    turn = turns[0] @ np.linalg.inv(turns[1]) @ turns[0] @ np.linalg.inv(own[-1, :3, :3])
    left = moves.sum() - np.cumsum(moves)
    shares = smoothstep(1 - left / np.clip(moves.sum(), 1, fps))[:, None] * moves.any()
    eased = own.copy()
    eased[:, :3, 3] += shares * shift
    eased[:, :3, :3] = rot.from_rotvec(shares * rot.to_rotvec(turn)) @ own[:, :3, :3]
    return eased


def _bake_prop(
    item: Object,
    action: Action,
    moving: MovingProp,
    matrices: FloatArray,
    first: int,
    is_followed: bool,
) -> None:
    write_values(item, moving.lead_in[-1])
    channels, last = prop_channels(item, matrices), first + len(matrices) - 1
    switches = {
        *silenced(item, action),
        *(c.path_from_id("enabled") for c in item.constraints if is_on(c)),
    }
    action.property_unset("bodydouble")
    action.bodydouble.is_prop, action.bodydouble.silenced = True, json.dumps(sorted(switches))
    curves = {
        (path, index): ensure_curve(item, path, index, "Object Transforms")
        for path, values in channels.items()
        for index in range(values.shape[1])
    }
    # What was knocked over stays down, unless it has keys of its own to go on with.
    goes_on = is_followed and any((keyframes.points(c)[:, 0] > last).any() for c in curves.values())
    # Later keys may spell the same rotation another way, and must not be turned towards.
    steps = {
        path
        for (path, index), curve in curves.items()
        if goes_on and path != "location"
        if abs(keyframes.evaluate(curve, last + 1) - channels[path][-1, index]) > 1
    }
    for (path, index), curve in curves.items():
        lead_in = np.array([values[path][index] for values in moving.lead_in])
        after = lead_in[-1:] if goes_on else None
        splice_curve(curve, first, channels[path][:, index], lead_in, after, path in steps)
    key_off(item, switches, range(first, last + 1), goes_on)


def displacements(prop: Prop, motion: PropMotion, floor: float) -> FloatArray:
    """On each frame, the world matrix that carries the prop from its start to where it is."""
    axes = np.array(Euler(np.radians(prop.rotation).tolist()).to_matrix())
    turns = motion.rotations @ axes.T
    lift = np.array([0, 0, floor])
    matrices = np.tile(np.eye(4), (len(turns), 1, 1))
    matrices[:, :3, :3] = turns
    matrices[:, :3, 3] = motion.positions + lift - turns @ (lift + prop.position)
    return matrices


def is_still(motion: PropMotion, prop: Prop) -> bool:
    shifts, turns = motion.positions - prop.position, motion.rotations - motion.rotations[0]
    return bool(max(np.abs(shifts).max(), np.abs(turns).max()) < SETTLED)


def prop_channels(item: Object, matrices: FloatArray) -> dict[str, FloatArray]:
    """The location and rotation that give the object these local matrices at its present scale."""
    scale = np.array(item.scale) * item.delta_scale
    turns = rot.from_axes(matrices[:, :3, 0] / scale[0], matrices[:, :3, 1] / scale[1])
    if item.rotation_mode == "QUATERNION":
        turns = np.array(item.delta_rotation_quaternion.normalized().to_matrix()).T @ turns
    elif item.rotation_mode != "AXIS_ANGLE":
        turns = np.array(item.delta_rotation_euler.to_matrix()).T @ turns
    name, values = in_own_mode(item, rot.to_quaternion(turns))
    return {"location": matrices[:, :3, 3] - np.array(item.delta_location), name: values}


def local_matrices(
    moving: MovingProp, shift: FloatArray, carriers: Sequence[FloatArray]
) -> FloatArray:
    """Its own transform on each frame, given its `displacements` and its ancestors', if any."""
    spaces = carriers[0] @ moving.spaces[0] if carriers else moving.spaces[1 : len(shift) + 1]
    return np.linalg.inv(spaces) @ shift @ moving.start
