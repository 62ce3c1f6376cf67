"""Bake a take to all who act in it, or to none."""

import uuid
from collections.abc import Sequence
from dataclasses import replace

from bpy.types import Object

from ...bridge.take import Take
from ..bake import all_or_nothing, bake_all
from ..pose import find_object
from ..staging import Role
from .staging import with_name


def bake_group(cast: Sequence[tuple[Object, Role]], takes: Sequence[tuple[int, Take]]) -> None:
    """Bake each take, given with its seed. One in which anyone fell is assigned to no one."""
    rigs = [rig for rig, _ in cast]
    movers = [find_object(mover.uid) for _, role in cast for mover in role.staging.movers]
    stamps = [uuid.uuid4().hex * (len(cast) > 1) for _ in takes]
    falls = [anyone_fell(take) for _, take in takes]
    with all_or_nothing([*rigs, *filter(None, movers)]):
        for rig, role in cast:
            staging = role.staging
            variations = [
                (replace(staging, shot=replace(staging.shot, seed=seed)), _part(take, role, rigs))
                for seed, take in takes
            ]
            for action, stamp in zip(bake_all(rig, variations, falls), stamps, strict=True):
                action.bodydouble.together = stamp


def anyone_fell(take: Take) -> bool:
    return any(each.report.fell for each in take.by_name.values())


def _part(take: Take, role: Role, rigs: list[Object]) -> Take:
    """With all the props' motion, and the seed that the panel needs to make it again."""
    own = take.by_name[role.actor]
    report = own.report
    if take.others:
        report = replace(
            report,
            seed=take.report.seed,
            warnings=tuple(with_name(text, rigs[0]) for text in report.warnings),
            spans=tuple(replace(span, text=with_name(span.text, rigs[0])) for span in report.spans),
        )
    return Take(own.motion, report, take.props)
