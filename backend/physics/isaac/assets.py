"""A scene's MJCF, split into the files and settings that Isaac Gym's importers read.

Its MJCF importer makes one actor, of primitive shapes, so each prop becomes a URDF file. It also
merges three hinges on one body into a spherical joint whose coordinates are a rotation vector. That
is what our ball joints are, so they are written that way, and true hinges get a link each.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, fromstring, tostring

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

from ....rigs import rotations as rot
from ....rigs.arrays import FloatArray
from ..mjcf import add_element as add
from ..mjcf import cylinder_points
from ..plant import FPS, STEPS_PER_FRAME

# Shapes pass through each other if their filters share a bit. The body's have the higher bits.
_FIXED, _FIRST_BODY_BIT = 1, 2
# A link between two hinges has this share of its part's mass and inertia.
_LINK = 1e-3
_FASTEST = 500.0
# As a share of a part's mean size.
_MOST_GIVE = 0.1
_GEOM = mujoco.mjtGeom
_SHAPE_FIELDS = ("type", "size", "pos", "quat", "fromto")


def write_assets(mjcf: str, model: mujoco.MjModel, props: int, folder: Path) -> dict[str, Any]:
    """Write the files, and return the scene as the worker takes it."""
    root = Element("mujoco", model="body")
    add(root, "compiler", angle="degree")
    (pelvis,) = fromstring(mjcf).findall("worldbody/body[@name='pelvis']")
    _add_part(add(root, "worldbody"), pelvis, model)
    (folder / "body.xml").write_bytes(tostring(root))
    # Isaac Gym cannot let two parts sink into each other, so those that have to do not collide.
    firm = model.pair_margin >= -_MOST_GIVE * model.stat.meansize
    pairs = zip(model.pair_geom1[firm], model.pair_geom2[firm], strict=True)
    named = [(model.geom(one).name, model.geom(other).name) for one, other in pairs]
    filters = collision_filters(part_names(model), named)
    pose = [0, 0, 1, 0, 0, 0, 1]
    actors = [{"file": "body.xml", "fixed": False, "pose": pose, "filters": filters}]
    actors += [_write_prop(model, f"prop{index}", folder) for index in range(props)]
    servos = np.flatnonzero(model.actuator_gainprm[:, 0] * model.actuator_forcelimited)
    dofs = model.jnt_dofadr[model.actuator_trnid[servos, 0]]
    return {
        "seconds": 1 / FPS / STEPS_PER_FRAME,
        "gravity": model.opt.gravity.tolist(),
        "friction": float(model.geom("floor").friction[0]),
        "actors": actors,
        "parts": part_names(model),
        "drives": {
            "name": [model.actuator(servo).name for servo in servos],
            "stiffness": model.actuator_gainprm[servos, 0].tolist(),
            "damping": (-model.actuator_biasprm[servos, 2]).tolist(),
            "effort": model.actuator_forcerange[servos, 1].tolist(),
            "armature": model.dof_armature[dofs].tolist(),
            "velocity": [_FASTEST] * len(servos),
        },
    }


def part_names(model: mujoco.MjModel) -> list[str]:
    return [model.body(body).name for body in np.flatnonzero(model.body_rootid == 1)]


def collision_filters(parts: Sequence[str], pairs: Iterable[tuple[str, str]]) -> dict[str, int]:
    """A filter for each part, such that only these pairs of them collide.

    Each bit is given to a group of parts of which no two are a pair, until all others share one.
    """
    colliding, filters = {*map(frozenset, pairs)}, dict.fromkeys(parts, 0)
    bit = _FIRST_BODY_BIT
    for one, other in combinations(parts, 2):
        if filters[one] & filters[other] or {one, other} in colliding:
            continue
        group = {one, other}
        for part in parts:
            if not any({part, member} in colliding for member in group):
                group.add(part)
        filters |= {part: filters[part] | bit for part in group}
        bit *= 2
    return filters


def _add_part(parent: Element, part: Element, model: mujoco.MjModel) -> None:
    name, joints = part.attrib["name"], part.findall("joint")
    own, place = model.body(name), {key: part.attrib[key] for key in ("pos", "quat")}

    def add_link(parent: Element, name: str, share: float) -> Element:
        link = add(parent, "body", name=name, **place)
        mass, inertia = share * own.mass, share * own.inertia
        add(link, "inertial", pos=own.ipos, quat=own.iquat, mass=mass, diaginertia=inertia)
        place.clear()
        return link

    for joint in joints[:-1]:
        parent = add_link(parent, joint.attrib["name"], _LINK)
        add(parent, "joint", type="hinge", limited="true", **joint.attrib)
    body = add_link(parent, name, 1 - _LINK * len(joints[:-1]))
    if not joints:
        add(body, "freejoint", name=name)
    elif joints[-1].get("type") == "ball":
        reach = float(joints[-1].attrib["range"].split()[1])
        for letter, axis in zip("xyz", np.eye(3), strict=True):
            hinge = {"name": f"{name}_{letter}", "type": "hinge", "limited": "true"}
            add(body, "joint", axis=axis, range=(-reach, reach), **hinge)
    else:
        add(body, "joint", type="hinge", limited="true", **joints[-1].attrib)
    (geom,) = part.findall("geom")
    add(body, "geom", name=name, **{k: v for k, v in geom.attrib.items() if k in _SHAPE_FIELDS})
    for child in part.findall("body"):
        _add_part(body, child, model)


def _write_prop(model: mujoco.MjModel, name: str, folder: Path) -> dict[str, Any]:
    geom, root = model.geom(name), Element("robot", name=name)
    own, link = model.body(int(geom.bodyid[0])), add(root, "link", name=name)
    fixed = own.id == 0
    # A fixed prop's link is its geom. MuJoCo shifts a mesh's geom within a movable one.
    shift, turn = (np.zeros(3), np.eye(3)) if fixed else (geom.pos, rot.from_quaternion(geom.quat))
    shape = add(add(link, "collision"), "geometry")
    if geom.type == _GEOM.mjGEOM_BOX:
        add(shape, "box", size=2 * geom.size)
    elif geom.type == _GEOM.mjGEOM_SPHERE:
        add(shape, "sphere", radius=geom.size[0])
    else:
        _write_hull(_points(model, geom.id) @ turn.T + shift, folder / f"{name}.obj")
        add(shape, "mesh", filename=f"{name}.obj")
    mass, axes = (1.0, np.eye(3)) if fixed else (own.mass, rot.from_quaternion(own.iquat))
    tensor = np.eye(3) if fixed else axes * own.inertia @ axes.T
    inertial = add(link, "inertial")
    add(inertial, "origin", xyz=own.ipos)
    add(inertial, "mass", value=mass)
    pairs = zip(*np.triu_indices(3), strict=True)
    add(inertial, "inertia", **{f"i{'xyz'[a]}{'xyz'[b]}": tensor[a, b] for a, b in pairs})
    (folder / f"{name}.urdf").write_bytes(tostring(root))
    place = geom if fixed else own
    pose, filters = [*place.pos, *np.roll(place.quat, -1)], {name: _FIXED if fixed else 0}
    return {"file": f"{name}.urdf", "fixed": fixed, "pose": pose, "filters": filters}


def _points(model: mujoco.MjModel, geom: int) -> FloatArray:
    """Points whose hull is a mesh, or nearly a cylinder or an ellipsoid."""
    kind, size = model.geom_type[geom], model.geom_size[geom]
    if kind == _GEOM.mjGEOM_MESH:
        mesh = model.geom_dataid[geom]
        return np.asarray(model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]])
    if kind == _GEOM.mjGEOM_CYLINDER:
        return cylinder_points(size[[0, 0, 1]])
    turns, rises = np.meshgrid(np.arange(12) * np.pi / 6, np.linspace(-np.pi / 2, np.pi / 2, 7))
    ball = [np.cos(turns) * np.cos(rises), np.sin(turns) * np.cos(rises), np.sin(rises)]
    return np.asarray(np.reshape(ball, (3, -1)).T * size)


def _write_hull(points: FloatArray, path: Path) -> None:
    hull = ConvexHull(points)
    corners = points[hull.simplices]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    outward = np.sum(normals * hull.equations[:, :3], axis=1, keepdims=True) > 0
    faces = np.searchsorted(
        hull.vertices, np.where(outward, hull.simplices, hull.simplices[:, ::-1])
    )
    lines = [f"v {x:.9g} {y:.9g} {z:.9g}" for x, y, z in points[hull.vertices]]
    lines += [f"f {a} {b} {c}" for a, b, c in faces + 1]
    path.write_text("\n".join(lines) + "\n", encoding="ascii")
