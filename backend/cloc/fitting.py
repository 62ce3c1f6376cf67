"""Between a shot's character and the default body, which is the only one that the policy knows.

The body acts in a world that is scaled to it, and what it does is scaled back.
"""

from dataclasses import replace

import numpy as np

from ...bridge import _limits as limits
from ...bridge.shot import Shot
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import capped
from ...rigs.ik import reach
from ...rigs.motion import Motion
from ...rigs.skeleton import Skeleton
from ..physics.trajectory import Trajectory
from ..scene.scaling import Scaling
from ..steering.directions import Directions


def refitted(motion: Motion, skeleton: Skeleton) -> Motion:
    """The motion on other bone lengths, scaled by the legs. Planted feet stay planted."""
    if np.array_equal(motion.skeleton.offsets, skeleton.offsets):
        return replace(motion, skeleton=skeleton)
    scale = smpl.size(skeleton) / smpl.size(motion.skeleton)
    shifts = skeleton.rest_positions - scale * motion.skeleton.rest_positions
    moved = replace(motion, skeleton=skeleton, root=scale * motion.root + shifts[0] * [0, 0, 1])
    for ankle in smpl.ANKLES:
        shift = rot.rotate(motion.world_rotations[:, ankle], shifts[ankle] - shifts[0] * [1, 1, 0])
        moved = reach(moved, ankle, scale * motion.positions[:, ankle] + shift)
    return moved


def for_default_body(shot: Shot) -> Shot:
    """A one-character shot's set-up for the default body. `scaled_directions` gives the rest."""
    if np.array_equal(shot.character.offsets, smpl.SKELETON.offsets):
        return replace(shot, character=smpl.SKELETON)
    scaled = Scaling(1 / smpl.size(shot.character)).of(shot)
    return replace(
        shot,
        character=smpl.SKELETON,
        mass=None,
        history=shot.history and refitted(shot.history, smpl.SKELETON),
        future=shot.future and refitted(shot.future, smpl.SKELETON),
        keys=tuple(replace(key, pose=refitted(key.pose, smpl.SKELETON)) for key in shot.keys),
        targets=(),
        paths=(),
        velocities=(),
        props=scaled.props,
        pushes=scaled.pushes,
    )


def scaled_directions(asked: Directions, scale: float, floor: float) -> Directions:
    """The same goals, paths and velocity in a world that is so much larger, from its floor."""
    goals, paths = (
        [
            replace(g, positions=scale * g.positions - (0, 0, floor), floor=scale * g.floor)
            for g in each
        ]
        for each in (asked.goals, asked.paths)
    )
    velocity = None if asked.velocity is None else capped(scale * asked.velocity, limits.MAX_SPEED)
    return replace(asked, goals=goals, paths=paths, velocity=velocity)


def on_character(done: Trajectory, character: Skeleton) -> Trajectory:
    """What the default body did, in the character's world."""
    scale = smpl.size(character)
    return replace(
        done,
        motion=refitted(done.motion, character),
        plan=refitted(done.plan, character),
        centres=scale * done.centres,
        penetration=scale * done.penetration,
        slide=scale * done.slide,
        contacts=Scaling(scale).of(done.contacts),
        props={name: Scaling(scale).of(path) for name, path in done.props.items()},
    )
