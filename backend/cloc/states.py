"""A planned state: a spot on the floor (x, y and heading), and then the `POSE` senses."""

import numpy as np

from ...rigs import rotations as rot
from ...rigs.arrays import BoolArray, FloatArray
from ..physics.policy import observation
from ..physics.policy.observation import JOINTS, POSE, columns, turned

SPOT, HEADING, HEIGHT = slice(0, 3), 2, 3
ROOT = slice(0, HEIGHT + 1)
SIZE = SPOT.stop + POSE.stop
# The joints whose places a state holds, and the columns of all but the pelvis.
POINTS = ("pelvis", *JOINTS)
PLACES = SPOT.stop + np.array([columns(f"place_{joint}") for joint in JOINTS])
# What the actions must know of the plan: the root, and the arms.
FORESEEN = np.append(range(ROOT.stop), SPOT.stop + observation.ANGLES[observation.ARMS])

_LEFT_Y, _RIGHT_Y = columns("place_left_foot_y", "place_right_foot_y")


def seen_from(spots: FloatArray, states: FloatArray) -> FloatArray:
    """World states of shape (bodies, states, SIZE), measured from each body's spot."""
    moves = states[..., SPOT] - spots[:, None]
    moves[..., HEADING] = rot.wrap(moves[..., HEADING])
    return np.concatenate([turned(moves, -spots[:, 2:]), states[..., SPOT.stop :]], axis=-1)


def in_world(spots: FloatArray, states: FloatArray) -> FloatArray:
    """The inverse of `seen_from`."""
    moved = turned(states[..., SPOT], spots[:, 2:]) + spots[:, None]
    return np.concatenate([moved, states[..., SPOT.stop :]], axis=-1)


def left_lead(now: FloatArray) -> FloatArray:
    """How far the left foot is in front of the right, in metres, from a body's senses."""
    return np.asarray(now[..., _RIGHT_Y] - now[..., _LEFT_Y])


class Mirror:
    """Swaps left and right for some of a batch of bodies. Doing so twice changes nothing.

    The model sees every body with its right foot in front, which halves what it has to learn.
    """

    def __init__(self, flipped: BoolArray) -> None:
        self.flipped = flipped

    def senses(self, now: FloatArray) -> FloatArray:
        return np.where(self.flipped[:, None], observation.mirrored(now), now)

    def states(self, states: FloatArray) -> FloatArray:
        """For states that are seen from the bodies' spots."""
        states, own = states.copy(), states[self.flipped]
        parts = own[..., SPOT] * [-1, 1, -1], observation.mirrored(own[..., SPOT.stop :])
        states[self.flipped] = np.concatenate(parts, axis=-1)
        return states

    def actions(self, targets: FloatArray) -> FloatArray:
        return np.where(self.flipped[:, None, None], observation.mirrored_servos(targets), targets)
