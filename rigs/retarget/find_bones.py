"""Find the body in an armature: try each way to read it, and keep the one that holds up."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from .. import smpl
from ..errors import InputError
from .armature import Armature, joined_up, skinned_part
from .doubts import Doubt, check_map
from .joint_map import SPINE, JointMap, body_map, carrier, map_joints
from .limbs import LimbPair, rivals
from .mapping import ends_by_name, limb_readings
from .shape_mapping import ends_by_shape, read_bodies, read_heads
from .to_smpl import standing_axes

_ENDS = {smpl.NAMES[joint] for joint in (*smpl.ANKLES, *smpl.WRISTS, smpl.HEAD)}


@dataclass(frozen=True, eq=False)
class Found:
    """A bone map.

    Attributes:
        armature: The bones that it counts in, hung as the body is jointed.
        faults: What speaks against it.
        questions: Those faults, and the places where other bones would fit as well, that the user
            has not settled by choosing the bones.
    """

    armature: Armature
    joints: JointMap
    faults: tuple[Doubt, ...]
    questions: tuple[Doubt, ...]

    @property
    def stands(self) -> bool:
        skeleton = self.armature.skeleton
        return standing_axes(skeleton.rest_positions, body_map(skeleton, self.joints)) is not None

    @property
    def ends(self) -> set[str]:
        """The names of its feet, hands and head."""
        names = self.armature.skeleton.names
        return {names[carrier(self.joints, smpl.NAMES.index(end))] for end in _ENDS}


def find_body(armature: Armature, chosen: Mapping[str, str]) -> Found:
    """Raises `InputError` for an armature that is no humanoid.

    Args:
        armature: Its first joint is no bone, but what the others hang from.
        chosen: The user's bones by SMPL's names. An empty one is left out, or found if needed.
    """
    needed = [armature.skeleton.index(name) for name in chosen.values() if name]
    found: list[Found] = []
    errors: list[InputError] = []
    for bones in (armature, armature.without_skin())[: 1 + bool(armature.moved_skin[0])]:
        whole = _best_map(skinned_part(bones, needed), chosen, errors)
        joined = joined_up(bones, needed)
        mended = _best_map(joined, chosen, errors) if joined else None
        # Limbs that lack their loose ends can pass for whole ones, and so can exported controls.
        is_better = whole and mended and mended.ends != whole.ends
        found += filter(None, (mended, whole) if is_better else (whole, mended))
        # Leaving the skin out of account cannot mend what the user chose.
        if any(each.stands and not _open(each.faults, chosen) for each in found):
            break
    if not found:
        raise errors[0]
    return _jointed(min(found, key=_rank))


def _open(doubts: tuple[Doubt, ...], chosen: Mapping[str, str]) -> tuple[Doubt, ...]:
    return tuple(d for d in doubts if not all(chosen.get(smpl.NAMES[j]) for j in d.joints))


def _is_sound(found: Found) -> bool:
    return not found.faults and found.stands


def _rank(found: Found) -> tuple[int, bool]:
    return len(found.faults), not found.stands


def _best_map(
    armature: Armature, chosen: Mapping[str, str], errors: list[InputError]
) -> Found | None:
    """By names, unless the shape does better. Adds to ``errors`` why a try made no humanoid."""
    skeleton = armature.skeleton
    if not {name for name in chosen.values() if name} <= set(skeleton.names):
        return None
    given = {joint: skeleton.index(name) if name else None for joint, name in chosen.items()}
    known = {joint: bone for joint, bone in given.items() if bone is not None}
    found = []
    for ends, shapes in _ends(armature, known):
        try:
            joints = map_joints(armature, ends, given)
            if not joints[smpl.PELVIS]:
                raise InputError("Its legs, arms and head do not hang from one bone.")
        except InputError as error:
            errors.append(error)
            continue
        choices = _choices(armature, joints, [*shapes, *limb_readings(armature, ends)])
        faults = tuple(check_map(armature, joints))
        found.append(Found(armature, joints, faults, _open(faults + choices, chosen)))
        if _is_sound(found[-1]):
            break
    return min(found, key=_rank, default=None)


def _ends(
    armature: Armature, known: dict[str, int]
) -> Iterator[tuple[dict[str, int], list[list[LimbPair]]]]:
    """Each guess at the ankles, wrists and head, and the readings of the shape behind it."""
    named = ends_by_name(armature.skeleton)
    unnamed = _ENDS - (named | known).keys()
    if not unnamed:
        yield named | known, []
    bodies = read_bodies(armature)
    shaped = ends_by_shape(armature, bodies)
    heads = read_heads(armature, bodies[0]) if bodies else []
    unsure = [heads] * ("head" in unnamed)
    if unnamed:
        yield shaped | named | known, unsure + [bodies] * (unnamed != {"head"})
    if shaped:
        head = {end: named[end] for end in {"head"} & named.keys()}
        yield shaped | head | known, [bodies, *unsure]
        yield shaped | known, [bodies, heads]


def _choices(
    armature: Armature, joints: JointMap, readings: list[list[LimbPair]]
) -> tuple[Doubt, ...]:
    names, found = armature.skeleton.names, {}
    for best, *others in filter(None, readings):
        for other in others:
            for own, rival in rivals(armature, best, other):
                if own in joints and rival not in joints:
                    joint = joints.index(own)
                    part = smpl.NAMES[joint].replace("_", " ")
                    text = f'The {part} could be at "{names[own]}" or at "{names[rival]}".'
                    found[joint] = Doubt(text, (joint,))
    return tuple(found.values())


def _jointed(found: Found) -> Found:
    """With legs moved from the spine to the pelvis, and arms from the neck to the chest."""
    skeleton, joints = found.armature.skeleton, found.joints
    parents = dict(enumerate(skeleton.parents))
    trunk = skeleton.path(carrier(joints, smpl.HEAD))
    for tops, base, beyond in (
        (smpl.HIPS, smpl.PELVIS, SPINE),
        (smpl.SHOULDERS, smpl.SPINE3, [smpl.NECK]),
    ):
        for path in (skeleton.path(carrier(joints, top)) for top in tops):
            branch = [joint for joint in path if joint not in trunk]
            if branch and any(joints[joint] in path for joint in beyond):
                parents[branch[0]] = carrier(joints, base)
    del parents[0]
    armature = found.armature.rehung(parents)
    moved = (j if j is None else armature.skeleton.index(skeleton.names[j]) for j in joints)
    return replace(found, armature=armature, joints=tuple(moved))
