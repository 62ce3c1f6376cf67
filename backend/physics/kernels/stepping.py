"""Following a policy, and keeping from each step what its cost and derivatives are made from."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import ROOT_DOFS, Doubles, Records, Rollout, Singles, Tree
from .jit import compiled, inner
from .spatial import Vector, add, dot, put_row, turn_between, vector

ASSIST_CAP = 1.0
# No joint of a sound simulation turns this fast, in radians a second.
RUNAWAY = 500.0


class Law(NamedTuple):
    """The arrays of a `Policy`."""

    qpos: Doubles
    qvel: Doubles
    controls: Doubles
    gains: Singles


class Memory(NamedTuple):
    """Views of an ``MjData``, whose arrays have MuJoCo's names.

    Attributes:
        header: The structure itself, as one record. Its pointers are numbers.
        arena: Where MuJoCo puts each step's constraints, as doubles and as integers.
        contacts: The start of the arena, where the contacts are.
    """

    qpos: Doubles
    qvel: Doubles
    ctrl: Doubles
    actuator_length: Doubles
    cdof: Doubles
    cinert: Doubles
    site_xpos: Doubles
    subtree_com: Doubles
    header: Records
    arena: Doubles
    integers: NDArray[np.int32]
    contacts: Records


@compiled
def follow(tree: Tree, law: Law, memory: Memory, h: float, out: Rollout) -> Iterator[bool]:
    """Yield True each time that the controls are set for a step, which the caller is to take.

    Then yield False, for the caller to work out the last pose. A blow-up ends it before that.
    """
    steps, away = len(out.controls), np.empty(2 * len(tree.planned))
    for knot in range(steps + 1):
        _begin_step(tree, law, memory, out, knot, away)
        yield knot < steps
        if not _end_step(tree, memory, h, out, knot):
            return


@compiled
def act(tree: Tree, law: Law, knot: int, qpos: Doubles, qvel: Doubles, control: Doubles) -> None:
    """Fill ``control`` with that of a knot, and the feedback on the distance from it."""
    _feed_back(tree, law, knot, qpos, qvel, control, np.empty(2 * len(tree.planned)))


@inner
def _begin_step(
    tree: Tree, law: Law, memory: Memory, out: Rollout, knot: int, away: Doubles
) -> None:
    _copy(out.qpos[knot], memory.qpos)
    _copy(out.qvel[knot], memory.qvel)
    if knot < len(out.controls):
        _feed_back(tree, law, knot, memory.qpos, memory.qvel, out.controls[knot], away)
        _copy(memory.ctrl, out.controls[knot, -len(memory.ctrl) :])


@inner
def _end_step(tree: Tree, memory: Memory, h: float, out: Rollout, knot: int) -> bool:
    """After a step, everything but the state still describes its start. False for a blow-up."""
    _copy_table(out.axes[knot], memory.cdof)
    _copy_table(out.sites[knot], memory.site_xpos)
    _copy(out.centres[knot], memory.subtree_com[1])
    if knot == len(out.controls):
        return True
    _copy(out.lengths[knot, ROOT_DOFS:], memory.actuator_length[ROOT_DOFS - len(memory.qvel) :])
    _copy_table(out.inertias[knot], memory.cinert)
    _note_constraints(tree, memory, h, out, knot)
    speed = 0.0
    for each in memory.qvel:
        speed += each * each
    return speed < RUNAWAY**2


@inner
def _feed_back(
    tree: Tree, law: Law, knot: int, qpos: Doubles, qvel: Doubles, control: Doubles, away: Doubles
) -> None:
    n, gains = len(tree.planned), law.gains[knot]
    unsteered = n - len(gains)
    distance(tree, law.qpos[knot], law.qvel[knot], qpos, qvel, away)
    _copy(control, law.controls[knot])
    for index in range(len(gains)):
        change = 0.0
        for column in range(2 * n):
            change += gains[index, column] * away[column]
        control[tree.planned[unsteered + index]] += change
    force, torque = vector(control, 0), vector(control, 3)
    amount = math.sqrt(dot(force, force)) + math.sqrt(dot(torque, torque))
    if not unsteered and amount > ASSIST_CAP:
        for index in range(ROOT_DOFS):
            control[index] *= ASSIST_CAP / amount


@inner
def distance(
    tree: Tree, from_qpos: Doubles, from_qvel: Doubles, qpos: Doubles, qvel: Doubles, away: Doubles
) -> None:
    """Fill ``away`` with the planned positions' differences, and then the velocities'."""
    n = len(tree.planned)
    for index in range(n):
        at, within = tree.places[index], index - tree.firsts[index]
        if not tree.is_ball[index]:
            away[index] = qpos[at + within] - from_qpos[at + within]
        elif not within:
            away[index], away[index + 1], away[index + 2] = turn_between(from_qpos, qpos, at)
        away[n + index] = qvel[tree.planned[index]] - from_qvel[tree.planned[index]]


@inner
def _copy(target: Doubles, source: Doubles) -> None:
    for index in range(len(target)):
        target[index] = source[index]


@inner
def _copy_table(target: Doubles, source: Doubles) -> None:
    for index in range(len(target)):
        _copy(target[index], source[index])


@inner
def _note_constraints(tree: Tree, memory: Memory, h: float, out: Rollout, knot: int) -> None:
    header, centre = memory.header[0], vector(out.centres[knot], 0)
    joints = memory.integers[(header["efc_id"] - header["arena"]) // 4 :]
    for index in range(header["nl"]):
        force, stiffness, rate, spring = _response(memory, index, h)
        limit = out.limits[knot, tree.joint_dofs[joints[index]]]
        if force > 0:
            limit[0], limit[1], limit[2] = stiffness, rate, spring

    for index in range(header["ncon"]):
        found, count = memory.contacts[index], out.touching[knot]
        if found["efc_address"] < 0 or count == out.contacts.shape[1]:
            continue
        contact, normal = out.contacts[knot, count], vector(found["frame"], 0)
        total = pull = (0.0, 0.0, 0.0)
        for i in range(3):
            put_row(contact["stiffness"], i, total)
        # A contact with friction has a row for each edge of a pyramid.
        for edge in range(4 if found["dim"] > 1 else 1):
            force, stiffness, rate, spring = _response(memory, found["efc_address"] + edge, h)
            lean = found["friction"][edge // 2] * (1 - 2 * (edge % 2)) * (found["dim"] > 1)
            along = add(normal, vector(found["frame"], 3 + 3 * (edge // 2)), lean)
            total, pull, contact["rate"] = add(total, along, force), add(pull, along, spring), rate
            for i in range(3):
                for j in range(3):
                    contact["stiffness"][i, j] += stiffness * along[i] * along[j]
        if dot(total, normal) > 0:
            for side in range(2):
                contact["bodies"][side] = tree.geom_bodies[found["geom"][side]]
            _store(contact["point"], add(vector(found["pos"], 0), centre, -1.0))
            _store(contact["normal"], normal)
            _store(contact["force"], total)
            _store(contact["spring"], pull)
            out.touching[knot] += 1


@inner
def _store(target: Doubles, value: Vector) -> None:
    target[0], target[1], target[2] = value


@inner
def _response(memory: Memory, index: int, h: float) -> tuple[float, float, float, float]:
    """A constraint row's force, stiffness, rate and spring under the discrete integrator."""
    header, arena = memory.header[0], memory.arena
    start = header["arena"] - 8 * index
    force, weight = arena[(header["efc_force"] - start) // 8], arena[(header["efc_D"] - start) // 8]
    velocity = arena[(header["efc_vel"] - start) // 8]
    acceleration = arena[(header["efc_aref"] - start) // 8] - force / weight
    at = (header["efc_KBIP"] - header["arena"]) // 8 + 4 * index
    k, b, impedance, slope = arena[at], arena[at + 1], arena[at + 2], arena[at + 3]

    damping = b + h * k * impedance
    stiffness, scale = weight * (force > 0), 1 + h * damping
    # With impedance d, force = d / (1 - d) * (drag + d * push) for a drag and a push that do not
    # depend on d, and a deeper row has a higher d.
    drag = -stiffness / scale * (acceleration + b * (velocity + h * acceleration))
    hardening = abs(slope) / impedance * (force / (1 - impedance) + force - drag)
    return force, stiffness, damping / scale, stiffness * k * impedance / scale + hardening
