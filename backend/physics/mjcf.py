"""The body, the floor and the props as self-contained MJCF text."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

import mujoco
import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from ...bridge.shot import Prop
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray
from ...rigs.errors import InputError, shown
from ...rigs.skeleton import Skeleton
from ..scene.ground import ground_of
from ..scene.pieces import Piece, all_pieces
from ..scene.props import at_lowest, prop_axes
from .anatomy import ASSIST_LEVER, MASS, SEGMENTS, SERVO_LAG, SHOULDER_MIDDLE
from .conditions import ORDINARY, Conditions
from .geoms import SELF_COLLISIONS, BoxGeom, Geoms, body_size, geoms_of

SOLE_GROUP = SCENERY_GROUP = 1
HIDDEN_GROUP = 2

# The smallest and the largest body, against an adult.
SIZES = (0.2, 5.0)
_MOST_MOVABLE = 50
# What each degree of freedom weighs of something that nothing it meets can move.
UNYIELDING = 1e4
# A sole's stiffness and damping. MuJoCo holds a contact's acceleration without the centripetal
# part, so under a swinging leg a planted foot creeps, at that part divided by the damping.
_GRIP = (-20000, -1000)
# The floor's time constant and damping ratio, which MuJoCo averages with a part's own 0.02 s. With
# that alone, a body that falls would sink in by over 3 cm.
HARD = (0.005, 1)
# Those of two parts of one body. Any softer, and a hand that is flung at the head goes into it.
_FLESH = (0.0125, 1)
# Sliding, spinning and rolling. Without the last, whatever is round would roll for ever.
_ROUND_FRICTION = (1, 0.005, 0.005)
# For each kilogram of a prop on a hinge.
_HINGE_DAMPING = 0.6


def joint_zero(name: str) -> FloatArray:
    """A joint's rotation from the T-pose when MuJoCo's coordinates for it are zero."""
    if not SEGMENTS[name].ball:
        return np.eye(3)
    mirror = (1, 1, 1) if name.startswith("left") else (1, -1, -1)
    return rot.from_rotvec(np.radians(SHOULDER_MIDDLE) * mirror)


def write_mjcf(
    skeleton: Skeleton,
    props: Sequence[Prop],
    timestep: float,
    assist: bool,
    self_collision: bool,
    conditions: Conditions = ORDINARY,
    still: bool = False,
) -> str:
    """The scene. Actuators are in the order of the degrees of freedom they drive, then pushes.

    Mass grows with the cube of the character's size, and strength with mass times size, so that any
    character carries itself equally well. Props that are not whole are left to a `Vicinity`.

    Args:
        still: Whether the props with a mass are fixed too, for `Scenery` to move.
    """
    size = body_size(skeleton)
    if not SIZES[0] <= size <= SIZES[1]:
        raise InputError(
            f"The character is {size:.3g} times the size of an adult. Physics works from "
            f"{SIZES[0]:g} to {SIZES[1]:g} times, so scale it or turn physics off."
        )
    if (movable := sum(prop.mass is not None for prop in props)) > _MOST_MOVABLE:
        raise InputError(
            f"{movable} props have a mass. The limit is {_MOST_MOVABLE}, so make some fixed."
        )
    mass = conditions.mass or MASS * size**3
    root = Element("mujoco", model="bodydouble")
    option = add_element(
        root,
        "option",
        timestep=timestep,
        gravity=(0, 0, -conditions.gravity),
        integrator="discrete",
        jacobian="sparse"
        if (movable or any(p.animation for p in props)) and not still
        else "dense",
    )
    # Threads cost more to start than the small meshes of a set do to compile.
    add_element(root, "compiler", usethread="false")
    # An automatic reset would turn a blow-up into motion that looks valid.
    add_element(option, "flag", autoreset="disable", island="disable")
    default = add_element(root, "default")
    solimp = (0.97, 0.97, 0.001)
    add_element(default, "geom", contype=0, conaffinity=1, solimp=solimp)
    add_element(default, "pair", condim=1, solimp=(0.9, 0.9, 0.001), solref=_FLESH)
    add_element(default, "joint", armature=0.01 * mass / MASS * size**2, solimplimit=solimp)
    assets, world, actuators = (
        add_element(root, tag) for tag in ("asset", "worldbody", "actuator")
    )
    floor: dict[str, ArrayLike] = {"size": (0, 0, 1), "contype": 1, "solref": HARD}
    if lowest := ground_of(at_lowest(props)).lowest:
        floor["pos"] = (0, 0, lowest)
    add_element(world, "geom", name="floor", type="plane", group=SCENERY_GROUP, **floor)
    if assist:
        for index, gear in enumerate(np.diag([1.0] * 3 + [ASSIST_LEVER] * 3)):
            weight = mass * conditions.gravity
            add_element(
                actuators, "motor", name=f"assist{index}", joint="pelvis", gear=gear * weight
            )
    geoms = geoms_of(skeleton)
    _add_segment(world, actuators, skeleton, geoms, smpl.PELVIS, mass, conditions.strength)
    if skeleton.shape:
        _add_usual_inertias(world, skeleton, mass)
    for index, prop in enumerate(props):
        if is_whole(prop):
            _add_prop(world, assets, prop, f"prop{index}", still)
        if prop.hinge and prop.mass and not still:
            _add_hinge(root, prop, f"prop{index}")
    add_pushes(world, actuators, conditions)
    if self_collision:
        pairs = add_element(root, "contact")
        for one, other in SELF_COLLISIONS:
            give = {"margin": -depth} if (depth := geoms.give(one, other)) else {}
            add_element(pairs, "pair", geom1=one, geom2=other, **give)
    return tostring(root, encoding="unicode")


def add_element(parent: Element, tag: str, **attributes: str | ArrayLike) -> Element:
    return SubElement(parent, tag, {key: _text(value) for key, value in attributes.items()})


def _text(value: str | ArrayLike) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, int | float):
        return f"{value:.12g}"
    return " ".join([f"{x:.12g}" for x in np.ravel(value).tolist()])


def is_whole(prop: Prop) -> bool:
    """Whether a scene has all of it from the start."""
    return bool(prop.mass) or not (prop.faces or prop.animation)


def prop_geoms(model: mujoco.MjModel) -> dict[int, int]:
    """For each geom that is a prop or a piece of one, the prop's number."""
    names = (model.geom(geom).name for geom in range(model.ngeom))
    return {at: int(n[4:].partition(".")[0]) for at, n in enumerate(names) if n.startswith("prop")}


def add_piece(
    parent: Element,
    assets: Element,
    name: str,
    piece: Piece,
    position: FloatArray,
    axes: FloatArray,
    **attributes: ArrayLike,
) -> None:
    """A geom for a piece of a prop that has this pose in the parent."""
    add_element(assets, "mesh", name=name, vertex=piece.text)
    attributes |= {"pos": position + axes @ piece.middle, "quat": rot.to_quaternion(axes)}
    add_element(parent, "geom", name=name, type="mesh", mesh=name, **attributes)


def _add_hollow(world: Element, assets: Element, prop: Prop, name: str, still: bool) -> None:
    """A prop with a mass and faces. Its pieces share the mass by their volumes."""
    pieces, pose = all_pieces(prop), (np.array(prop.position), prop_axes(prop))
    if not pieces:
        raise InputError(f"The prop {shown(prop.name)} has a mass, but its faces have no area.")
    volumes = np.array([ConvexHull(piece.points).volume for piece in pieces])
    if not still:
        world = add_element(world, "body", name=name, pos=pose[0], quat=rot.to_quaternion(pose[1]))
        add_element(world, "joint", name=name, type="free", armature=0)
        pose = np.zeros(3), np.eye(3)
    kind: dict[str, Any] = {"contype": 1, "conaffinity": int(not still), "group": SCENERY_GROUP}
    if not still:
        kind |= {"condim": 6, "friction": _ROUND_FRICTION}
    for at, (piece, share) in enumerate(zip(pieces, volumes / volumes.sum(), strict=True)):
        add_piece(world, assets, f"{name}.{at}", piece, *pose, mass=share * prop.mass, **kind)


def _add_prop(world: Element, assets: Element, prop: Prop, name: str, still: bool) -> None:
    if prop.faces:
        return _add_hollow(world, assets, prop, name, still)
    half = np.array(prop.size) / 2
    shape: dict[str, str | ArrayLike]
    if prop.shape == "box":
        shape = {"type": "box", "size": half}
    elif prop.shape == "sphere":
        shape = {"type": "sphere" if np.ptp(half) == 0 else "ellipsoid", "size": half}
    elif prop.shape == "cylinder" and half[0] == half[1]:
        shape = {"type": "cylinder", "size": half[1:]}
    else:
        # MuJoCo's cylinders are round, so an oval one is a mesh too.
        oval = cylinder_points(half)
        add_element(
            assets, "mesh", name=name, vertex=prop.vertices if prop.shape == "mesh" else oval
        )
        shape = {"type": "mesh", "mesh": name}
    pose: dict[str, ArrayLike] = {"pos": prop.position, "quat": rot.to_quaternion(prop_axes(prop))}
    if prop.mass is None or still:
        add_element(
            world, "geom", name=name, contype=1, conaffinity=0, group=SCENERY_GROUP, **pose, **shape
        )
        return
    if prop.shape != "box":
        shape |= {"condim": 6, "friction": _ROUND_FRICTION}
    body = add_element(world, "body", name=name, **pose)
    add_element(body, "joint", name=name, type="free", armature=0)
    add_element(body, "geom", name=name, contype=1, group=SCENERY_GROUP, mass=prop.mass, **shape)


def _add_hinge(root: Element, prop: Prop, name: str) -> None:
    """It keeps a free prop's coordinates. It swings clear of its frame, and soon comes to rest."""
    pins, (joint,) = add_element(root, "equality"), root.findall(f".//joint[@name='{name}']")
    for way in (-1, 1):
        anchor = np.add(prop.hinge or 0, (0, 0, way * max(prop.size) / 2))
        add_element(pins, "connect", body1=name, anchor=anchor, solref=HARD)
    add_element(add_element(root, "contact"), "exclude", body1="world", body2=name)
    joint.set("damping", _text(_HINGE_DAMPING * (prop.mass or 0)))


def cylinder_points(half: FloatArray) -> FloatArray:
    """Points whose hull is nearly the cylinder along Z that has these half extents."""
    turns = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    return np.array([(np.cos(a), np.sin(a), z) for a in turns for z in (-1, 1)]) * half


def pushed_part(joint: str) -> str:
    """The body that a push on a joint acts on. Toes and hands have none of their own."""
    body, slash, name = joint.rpartition("/")
    part = name if name in SEGMENTS else smpl.NAMES[smpl.PARENTS[smpl.NAMES.index(name)]]
    return body + slash + part


def add_pushes(world: Element, actuators: Element, conditions: Conditions) -> None:
    """A motor for each push, whose control is 1 while it lasts."""
    if conditions.pushes:
        # A motor's gear is in the axes of its reference site.
        add_element(world, "site", name="origin")
    bodies = {body.get("name"): body for body in world.iter("body")}
    for index, push in enumerate(conditions.pushes):
        part = bodies[pushed_part(push.joint)]
        geom, name = part.findall("geom")[0], f"push{index}"
        ends = np.array(geom.get("fromto", geom.get("pos", "0 0 0")).split(), float)
        add_element(part, "site", name=name, pos=ends.reshape(-1, 3).mean(axis=0))
        gear = (*push.newtons, 0, 0, 0)
        add_element(actuators, "motor", name=name, site=name, refsite="origin", gear=gear)


def _add_segment(
    parent: Element,
    actuators: Element,
    skeleton: Skeleton,
    geoms: Geoms,
    joint: int,
    mass: float,
    strength: float,
) -> None:
    name, size = smpl.NAMES[joint], body_size(skeleton)
    segment = SEGMENTS[name]
    zero = rot.to_quaternion(joint_zero(name)) if segment.ball else (1, 0, 0, 0)
    body = add_element(parent, "body", name=name, pos=skeleton.offsets[joint], quat=zero)
    if joint == smpl.PELVIS:
        add_element(body, "freejoint", name=name)
    elif segment.ball:
        add_element(body, "joint", name=name, type="ball", range=(0, segment.axes[0].high))
    for axis in segment.axes:
        direction, label = np.eye(3)["XYZ".index(axis.name)], f"{name}_{axis.name.lower()}"
        if not segment.ball:
            add_element(body, "joint", name=label, axis=direction, range=(axis.low, axis.high))
        gain, torque = np.array([segment.gain, axis.torque * strength]) * mass / MASS * size
        add_element(
            actuators,
            "position",
            name=label,
            joint=name if segment.ball else label,
            gear=direction if segment.ball else 1,
            kp=gain,
            kv=gain * SERVO_LAG,
            forcerange=(-torque, torque),
        )
    solid = geoms.fitted[name]
    shape = solid.attributes()
    if joint in smpl.ANKLES:
        shape |= {"solref": _GRIP, "priority": 1}
    add_element(body, "geom", name=name, mass=segment.share * mass, **shape)
    if isinstance(solid, BoxGeom):
        heel, ball = smpl.sole_offsets(skeleton)[smpl.ANKLES.index(joint)]
        across = solid.half * [1, 0, 0]
        for corner in (heel - across, heel + across, ball - across, ball + across):
            add_element(body, "site", pos=corner, group=SOLE_GROUP)
    elif segment.planned or joint in (smpl.HEAD, *smpl.WRISTS):
        add_element(body, "site")
    for child in skeleton.children(joint):
        if smpl.NAMES[child] in SEGMENTS:
            _add_segment(body, actuators, skeleton, geoms, child, mass, strength)


def _add_usual_inertias(world: Element, skeleton: Skeleton, mass: float) -> None:
    """Plans are balanced for an ordinary adult, so a huge head weighs no more than that one's."""
    for body in list(world.iter("body")):
        own = _usual_body(skeleton, mass).body(body.attrib["name"])
        place = {"pos": own.ipos, "quat": own.iquat}
        add_element(body, "inertial", mass=own.mass, diaginertia=own.inertia, **place)


@lru_cache(maxsize=16)
def _usual_body(skeleton: Skeleton, mass: float) -> mujoco.MjModel:
    plain = write_mjcf(replace(skeleton, shape=None), (), 1, False, False, Conditions(mass=mass))
    return mujoco.MjModel.from_xml_string(plain)
