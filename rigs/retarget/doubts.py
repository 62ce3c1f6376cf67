"""What is wrong with a bone map, by the rig's proportions, symmetry and skin."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .. import smpl
from ..arrays import FloatArray
from .armature import Armature
from .joint_map import JointMap, body_map
from .limbs import branches
from .mapping import BodyMap
from .shape_mapping import toes_ahead
from .to_smpl import standing_axes

# Wide enough for a cartoon: one bone of a limb over the other, and a bone over its twin.
_MOST_UNEVEN, _MOST_LOPSIDED = 3.0, 1.3


@dataclass(frozen=True)
class Doubt:
    """A sentence for the user, and those of SMPL's joints whose bones it is about."""

    text: str
    joints: tuple[int, ...]


def check_map(armature: Armature, joints: JointMap) -> list[Doubt]:
    body = body_map(armature.skeleton, joints)
    arms = tuple(arm[1:] for arm in body.arms)
    doubts = [
        *_limbs(armature, body.legs, tuple(leg[:3] for leg in smpl.LEGS), "leg", 0.6),
        *_limbs(armature, arms, tuple(arm[1:4] for arm in smpl.ARMS), "arm", 1.0),
    ]
    for end in (*smpl.ANKLES, *smpl.WRISTS, smpl.HEAD) if armature.moved_skin[0] else ():
        if not armature.moved_skin[bone := joints[end] or 0]:
            doubts.append(Doubt(f'"{armature.skeleton.names[bone]}" moves no skin.', (end,)))
    if (axes := standing_axes(armature.skeleton.rest_positions, body)) is not None:
        doubts += _standing(armature, body, axes)
    return doubts


def _limbs(
    armature: Armature,
    limbs: tuple[tuple[int, ...], ...],
    theirs: tuple[tuple[int, ...], ...],
    kind: str,
    most_before: float,
) -> Iterator[Doubt]:
    """
    Args:
        theirs: The same limbs' joints in SMPL.
        most_before: How far a limb may start from the trunk, in its lengths.
    """
    skeleton = armature.skeleton
    names = [[f'"{skeleton.names[joint]}"' for joint in limb] for limb in limbs]
    lengths = np.linalg.norm(np.diff(skeleton.rest_positions[np.array(limbs)], axis=1), axis=-1)
    for side, path in enumerate(branches(armature, [limb[0] for limb in limbs])):
        top, middle, _ = names[side]
        if np.linalg.norm(skeleton.offsets[path[1:]], axis=-1).sum() > most_before * sum(
            lengths[side]
        ):
            yield Doubt(f"{top} starts far down its {kind}.", theirs[side])
        elif lengths[side].max() > _MOST_UNEVEN * lengths[side].min():
            yield Doubt(
                f"{top} and {middle} are too unlike in length for one {kind}.", theirs[side]
            )
    for bone in np.flatnonzero(lengths.max(axis=0) > _MOST_LOPSIDED * lengths.min(axis=0))[:1]:
        text = f"{names[0][bone]} and {names[1][bone]} are a pair, but differ in length."
        yield Doubt(text, (*theirs[0], *theirs[1]))


def _standing(armature: Armature, body: BodyMap, axes: FloatArray) -> Iterator[Doubt]:
    skeleton = armature.skeleton
    at, names = skeleton.rest_positions @ axes, skeleton.names
    hips, _, ankles = np.array(body.legs).T
    toes = [toes_ahead(armature, ankle) @ axes[:, 1] for ankle in ankles]
    if min(toes) > 0.03 * np.mean(at[hips, 2] - at[ankles, 2]):
        text = f'With "{names[ankles[0]]}" on the left, the feet point backwards.'
        yield Doubt(text, tuple(smpl.ANKLES))
    seat, shoulders = at[hips, 2].mean(), at[[arm[1] for arm in body.arms], 2].mean()
    levels = {j: (at[j, 2] - seat) / (shoulders - seat) for j in skeleton.path(body.head)[1:]}
    for side, arm in enumerate(body.arms):
        fork = max(levels.keys() & skeleton.path(arm[1]), default=0)
        if levels.get(fork, 0) < 0.3 and any(0.3 < levels[j] < 0.9 for j in levels if j > fork):
            text = f'"{names[arm[1]]}" does not hang from the chest.'
            yield Doubt(text, (smpl.SHOULDERS[side],))
