"""What compiled functions are given. Each array is contiguous, or they would be compiled again."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Doubles = NDArray[np.float64]
Singles = NDArray[np.float32]
Indices = NDArray[np.int64]
Flags = NDArray[np.bool_]
Records = NDArray[Any]

ROOT_DOFS = 6

# A contact's force is ``-stiffness @ (acceleration + rate * velocity) - spring * distance``.
# Its point is from the centre of mass, and its normal from the first body to the second.
CONTACT = np.dtype(
    [
        ("bodies", np.int64, 2),
        ("point", float, 3),
        ("normal", float, 3),
        ("force", float, 3),
        ("stiffness", float, (3, 3)),
        ("spring", float, 3),
        ("rate", float),
    ]
)


class Tree(NamedTuple):
    """A body's joints. It has nv degrees of freedom, of which n are planned, the root's first.

    A joint is a hinge, a ball, or the slide or the ball of which the root's is made. In a table
    of sums from the world outwards, row 0 is the world's and row i + 1 ends with degree i.

    Attributes:
        parents: The row of such a table that each degree of freedom adds to, shape (nv,).
        before: The row that ends just before its joint.
        through: The row that ends with its joint.
        ends: The row that ends with each body's joints.
        planned: The planned degrees of freedom, shape (n,).
        firsts: Where the joint of each starts among them. ``widths`` is how many that has.
        places: Where that joint starts in qpos.
        is_ball: Whether a quaternion stores it.
        bodies: The body that it belongs to.
        chains: For each body, the planned degrees of freedom that move it, from the root outwards.
            ``depths`` is how many there are.
        moves: The same as flags, shape (bodies, n).
    """

    parents: Indices
    before: Indices
    through: Indices
    ends: Indices
    planned: Indices
    firsts: Indices
    widths: Indices
    places: Indices
    is_ball: Flags
    bodies: Indices
    chains: Indices
    depths: Indices
    moves: Flags
    body_parents: Indices
    geom_bodies: Indices
    site_bodies: Indices
    joint_dofs: Indices
    soles: Indices


class Servos(NamedTuple):
    """What drives a body. Arrays have shape (nv,), and are as in `Body`.

    Attributes:
        steered: How many of the planned degrees of freedom, the last ones, have optimised controls.
    """

    timestep: float
    gravity: float
    steered: int
    gain: Doubles
    damping: Doubles
    strength: Doubles
    armature: Doubles


class Rollout(NamedTuple):
    """States at knots 0 to T, and the T steps between them.

    Spatial quantities are MuJoCo's: rotation first, in the world's axes, about the centre of mass.

    Attributes:
        lengths: What each servo measures, with zeros for the root, shape (T, nv).
        axes: Each degree of freedom's spatial motion (``cdof``), shape (T + 1, nv, 6).
        inertias: Each body's packed spatial inertia (``cinert``), shape (T, bodies, 10).
        centre_jacobian: The centre of mass by position, at the last knot, shape (3, nv).
        limits: The stiffness, rate and spring of a joint's limit, as for a `CONTACT`, at the
            joint's first degree of freedom, shape (T, nv, 3).
        contacts: Those that bear a force, of which each step has ``touching``.
    """

    qpos: Doubles
    qvel: Doubles
    controls: Doubles
    lengths: Doubles
    axes: Doubles
    centres: Doubles
    sites: Doubles
    inertias: Doubles
    centre_jacobian: Doubles
    limits: Doubles
    contacts: Records
    touching: Indices


class Steps(NamedTuple):
    """A rollout's derivatives, in planned degrees of freedom.

    Attributes:
        velocity: Each step's new velocity by its m steered controls, the position, the velocity and
            a constant 1, shape (T, n, m + 2n + 1).
        by_position: Each new position by the positions of its own joint, shape (T, n, 3).
        by_velocity: The same, by that joint's new velocities.
        lengths: Each servo's length by the positions of its own joint.
    """

    velocity: Singles
    by_position: Doubles
    by_velocity: Doubles
    lengths: Doubles
