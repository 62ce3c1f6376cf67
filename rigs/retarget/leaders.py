"""Which of the body's joints each other bone has to move with, for the skin to stay whole."""

import numpy as np

from .. import smpl
from ..arrays import unit
from .armature import Armature
from .joint_map import JointMap
from .limbs import limb_length

_LONG_BONES = [*smpl.HIPS, *smpl.KNEES, *smpl.SHOULDERS, *smpl.ELBOWS]
_ENDS = [*smpl.ANKLES, *smpl.TOES, *smpl.WRISTS]
_TRUNK = [smpl.PELVIS, smpl.SPINE1, smpl.SPINE2, smpl.SPINE3, smpl.NECK, smpl.HEAD]


def find_leaders(whole: Armature, body: Armature, joints: JointMap) -> dict[str, int]:
    """The joint in SMPL that leads each bone. A bone that is no part of the body has none.

    It is the one that the bone hangs from, unless the bone's skin is elsewhere or it hangs from
    none: a twist bone beside its limb, a row of toes, or a face that has lost its parent.

    Args:
        whole: All the bones, under their own parents.
        body: Those that ``joints`` counts in.
    """
    skeleton, at = whole.skeleton, whole.skeleton.rest_positions
    mapped = {body.skeleton.names[bone]: joint for joint, bone in enumerate(joints) if bone}
    own = {joint: skeleton.index(name) for name, joint in mapped.items()}
    leaders: dict[int, int] = {}
    for bone in filter(None, joints):
        leader = None
        for name in (body.skeleton.names[above] for above in body.skeleton.path(bone)):
            if (leader := mapped.get(name, leader)) is not None:
                leaders[skeleton.index(name)] = leader
    in_body = list(leaders)
    above_body = set(skeleton.path(own[smpl.PELVIS]))
    leg = limb_length(whole, (own[smpl.HIPS[0]], own[smpl.KNEES[0]], own[smpl.ANKLES[0]]))

    def nearest(bone: int) -> int | None:
        if bone in above_body:
            gap = np.linalg.norm(whole.centres[bone] - at[[own[j] for j in smpl.HIPS]].mean(axis=0))
            return smpl.PELVIS if gap < 0.4 * leg else None
        # A trunk is thicker than a limb.
        thinness = [1 if leaders[other] in _TRUNK else 1.5 for other in in_body]
        gaps = whole.distances(at[[bone]])[0, in_body] * thinness
        leader = leaders[in_body[int(gaps.argmin())]]
        if leader == smpl.NECK:
            heads = at[[own[smpl.NECK], own[smpl.HEAD]]]
            leader = (smpl.NECK, smpl.HEAD)[np.linalg.norm(heads - at[bone], axis=-1).argmin()]
        return leader if gaps.min() < 0.5 * leg else None

    for bone, parent in enumerate(skeleton.parents):
        if bone in leaders:
            continue
        leader = leaders.get(parent)
        if whole.own_skin[bone]:
            if (along := _limb_along(whole, bone, own)) is not None:
                leader = along
            elif leader is None:
                leader = nearest(bone)
            else:
                leader = _end_beside(whole, bone, own, leader)
        if leader is not None:
            leaders[bone] = leader
    return {skeleton.names[bone]: leader for bone, leader in leaders.items()}


def _limb_along(whole: Armature, bone: int, own: dict[int, int]) -> int | None:
    """The long bone of a limb that this one lies in, with its skin."""
    at = whole.skeleton.rest_positions
    for joint in _LONG_BONES:
        start, stop = at[[own[joint], own[smpl.SKELETON.children(joint)[0]]]]
        length = max(float(np.linalg.norm(stop - start)), 1e-12)
        points = (np.array([at[bone], whole.centres[bone]]) - start) / length
        head, skin = along = points @ unit(stop - start)
        aside = np.linalg.norm(points - np.outer(along, unit(stop - start)), axis=-1)
        if -0.02 < head < 0.95 and 0.1 < skin < 0.95 and aside[0] < 0.05 and aside[1] < 0.2:
            return joint
    return None


def _end_beside(whole: Armature, bone: int, own: dict[int, int], leader: int) -> int:
    """The foot, toes or hand below ``leader`` that this bone doubles, or else ``leader``."""
    at = whole.skeleton.rest_positions
    for end in smpl.SKELETON.children(leader):
        if end in _ENDS and end in own:
            span = at[own[end]] - at[own[leader]]
            if end in smpl.TOES:
                is_beside = (at[bone] - at[own[leader]]) @ span > 0.6 * span @ span
            else:
                # A bone that only keeps the joint round has its skin about the joint.
                points = np.array([at[bone], whole.centres[bone]]) - at[own[end]]
                head, skin = np.linalg.norm(points, axis=-1)
                is_beside = 50 * head < np.linalg.norm(span) < 10 * skin
            if is_beside:
                return end
    return leader
