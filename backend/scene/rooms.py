"""A closed mesh that a character stands in is a room, whichever way its faces point."""

from dataclasses import replace

import numpy as np

from ...bridge.shot import Shot
from ...rigs import smpl
from .ground import UP, ground_of
from .props import Box


def rooms_of(shot: Shot) -> frozenset[str]:
    """The names of the fixed meshes in whose solid both the pelvis and the head of one start."""
    rooms = set()
    for solo in shot.solos():
        keys = sorted(solo.keys, key=lambda key: key.frame)
        start = solo.motion or solo.history or (keys[0].pose if keys else None)
        pose = start[:1] if start else smpl.standing(solo.character)
        points = pose.positions[0, [smpl.PELVIS, smpl.HEAD]]
        for prop in (prop for prop in shot.props if prop.faces and not prop.mass):
            box = Box.placed(prop)
            holds = (np.abs(box.local(points)) < box.half).all()
            if holds and ground_of([prop]).cast(points, UP).inside.all():
                rooms.add(prop.name)
    return frozenset(rooms)


def hollowed(rooms: frozenset[str], shot: Shot) -> Shot:
    """The shot with those meshes turned inside out, which makes shells of them."""
    props = [
        replace(prop, faces=np.asarray(prop.faces)[:, ::-1]) if prop.name in rooms else prop
        for prop in shot.props
    ]
    return replace(shot, props=tuple(props))
