"""Read the scene's objects as the shot's props."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...bridge.shot import Prop
from ...rigs.arrays import FloatArray, IntArray
from ...rigs.errors import InputError
from ..blender.curves import strip_ranges
from ..blender.pose import Values, may_move, read_values
from ..blender.scene import ancestors, in_scene
from ..blender.units import in_metres, place_of
from ..properties.directions import is_movable
from ..takes.playing import moved_props
from .meshes import own_axes, own_mesh
from .solids import bounds, corners, guess_shape, is_hollow

# Under this, in metres or radians, a prop has only settled.
SETTLED = 0.002


@dataclass(frozen=True, eq=False)
class MovingProp:
    """An object that the take may move. It holds no Blender data, so it outlives an undo.

    Attributes:
        ancestors: The ``session_uid`` of its parent, of that one's parent, and so on.
        start: Its world matrix where the simulation starts.
        spaces: What turns its own transform into its world matrix: there, then on each frame.
        lead_in: Its own values on the frames up to the one before the shot.
    """

    uid: int
    name: str
    ancestors: tuple[int, ...]
    start: FloatArray
    spaces: FloatArray
    lead_in: tuple[Values, ...]


def own_points(item: Object) -> FloatArray:
    """The vertices after modifiers, in metres from the object's origin along `own_axes`."""
    return own_mesh(item)[0]


def shape_of(item: Object) -> str:
    """What to list it as: the simplest shape that it passes for."""
    points, triangles = own_mesh(item)
    return "exact" if is_hollow(points, triangles) else guess_shape(points)


def mesh_prop(
    item: Object, name: str, points: FloatArray, triangles: IntArray, floor: float
) -> Prop:
    """An object as a fixed prop that has the very shape of its `own_mesh`."""
    centre = bounds(points)[0]
    position, rotation = _pose(item, centre, floor)
    return Prop(
        name, "mesh", position, (1, 1, 1), rotation, None, points - centre, False, triangles
    )


def _pose(item: Object, centre: FloatArray, floor: float) -> tuple[Any, Any]:
    axes = own_axes(item)
    euler = Matrix(axes.tolist()).to_euler("XYZ")
    return tuple(place_of(item) + axes @ centre - (0, 0, floor)), tuple(np.degrees(euler[:]))


def own_place(item: Object) -> FloatArray:
    """Where its prop has its origin, which is the middle of its bounds."""
    return place_of(item) + own_axes(item) @ bounds(own_points(item))[0]


def read_prop(scene: Scene, rig: Object, entry: Any, floor: float) -> Prop:
    """One entry of the list of props, as it stands on the current frame."""
    item = entry.object
    if not in_scene(item, scene):
        raise InputError("A prop was deleted. Pick another object for it, or remove it from Props.")
    if rig in ancestors(item):
        raise InputError(f'The prop "{item.name}" is a child of the character. Clear its parent.')
    if is_movable(entry):
        check_movable(item)
    (points, triangles), mass = own_mesh(item), entry.mass if entry.use_mass else None
    if entry.shape == "exact":
        exact = mesh_prop(item, item.name, points, triangles, floor)
        return replace(exact, mass=mass, avoid=entry.avoid)
    centre, size = bounds(points)
    position, rotation = _pose(item, centre, floor)
    vertices = corners(points) - centre if entry.shape == "mesh" else ()
    return Prop(
        item.name, entry.shape, position, tuple(size), rotation, mass, vertices, entry.avoid
    )


def check_movable(item: Object) -> None:
    stretch = np.linalg.svd(_space(item)[:3, :3], compute_uv=False)
    if item.library:
        problem = "is linked from another file. Make it local"
    elif item.animation_data and item.animation_data.use_tweak_mode:
        problem = "has an NLA strip in Tweak Mode. Leave that mode"
    elif item.rigid_body and item.rigid_body.type == "ACTIVE" and not item.rigid_body.kinematic:
        problem = "is a rigid body that Blender moves itself. Turn on Animated in its settings"
    elif stretch[0] > 1.001 * stretch[2]:
        problem = "has a parent with an uneven scale, so turning would skew it. Apply that scale"
    else:
        return
    raise InputError(f'The prop "{item.name}" {problem}, or turn Movable off.')


def read_moving_props(
    scene: Scene, rig: Object, start: int, frames: range
) -> tuple[MovingProp, ...]:
    """The movable props, and those that the current take moves, since a new one replaces that."""
    movable = [entry.object for entry in rig.bodydouble.props if is_movable(entry)]
    items = [item for item in dict.fromkeys(movable + moved_props(rig)) if in_scene(item, scene)]
    if not items:
        return ()
    earliest = scene.frame_start if any(map(strip_ranges, items)) else start
    lead_in = []
    for frame in range(min(frames[0] - 1, earliest), frames[0]):
        scene.frame_set(frame)
        lead_in.append([read_values(item) for item in items])
    scene.frame_set(start)
    starts = [in_metres(item.matrix_world) for item in items]
    spaces = np.tile([_space(item) for item in items], (len(frames) + 1, 1, 1, 1))
    if any(item.parent and may_move(item) for item in items):
        for index, frame in enumerate(frames, 1):
            scene.frame_set(frame)
            spaces[index] = [_space(item) for item in items]
    return tuple(
        MovingProp(
            item.session_uid,
            item.name,
            tuple(parent.session_uid for parent in ancestors(item)),
            starts[index],
            spaces[:, index],
            tuple(values[index] for values in lead_in),
        )
        for index, item in enumerate(items)
    )


def prop_warnings(rig: Object) -> list[str]:
    """Where the props will not play as they were simulated."""
    entries = rig.bodydouble.props
    movable = [entry.object for entry in entries if is_movable(entry)]
    return [
        f'The fixed prop "{entry.object.name}" can move in the scene, but was simulated standing '
        "still."
        for entry in entries
        if not is_movable(entry) and any(parent in movable for parent in ancestors(entry.object))
    ]


def _space(item: Object) -> FloatArray:
    """This holds for any kind of parent: an object, a bone or vertices."""
    if item.parent is None:
        return in_metres(np.eye(4))
    if item.constraints and item.parent_type == "OBJECT":
        # A take keys them off, so what they do is no part of the space.
        return in_metres(item.parent.matrix_world @ item.matrix_parent_inverse)
    return in_metres(item.matrix_world @ item.matrix_basis.inverted_safe())
