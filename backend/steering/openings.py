"""The way through a door that has yet to open, and where to wait for it."""

from dataclasses import replace

import numpy as np

from ...bridge.shot import Prop
from ...rigs.arrays import FloatArray
from ..scene.ground import UP
from ..scene.props import Box, Scene, poses_of
from ..scene.riding import carriers, uncarried_points
from .routes import Route

# In metres for the default character: a prop that is this near to the middle of a body is in its
# way, and one that swings is kept this far from. Ways are looked at so closely.
_IN_THE_WAY, _CLEAR, _MIDDLE, _SPACING = 0.2, 0.5, 1.0, 0.05
# So many moments are looked at, between now and the goal's time.
_MOMENTS = 60
_STILL = 0.01


def about_to_move(scene: Scene, seconds: float) -> list[Prop]:
    """The animated props that move within this time, but for one that the body is on."""
    (on,), times = carriers(scene.props, scene.body[-1:]), np.linspace(0, seconds, _MOMENTS)
    return [
        prop
        for at, prop in enumerate(scene.props)
        if prop.animation and at != on
        if max(np.ptp(each, axis=0).max() for each in poses_of(prop, times)) > _STILL
    ]


def up_to_movers(route: Route, movers: list[Prop], seconds: float) -> Route | None:
    """As much of a route as can be walked until they have made way, or None if they never do."""
    along = np.arange(0, route.length + 1e-9, _SPACING * route.size)
    middles, free = route.at(along) + _MIDDLE * route.size * UP, len(along)
    for prop in movers:
        gaps = _gaps(prop, middles, np.linspace(0, seconds, _MOMENTS)) / route.size
        if (shut := gaps[0] < _IN_THE_WAY).any():
            aside, is_open = gaps[:, shut].min(axis=1), gaps.min(axis=1) >= _IN_THE_WAY
            if aside.max() < _IN_THE_WAY:
                return None
            # The route knows nothing of it, and may lead through where it ends up.
            opens = int(is_open.argmax() if is_open.any() else aside.argmax())
            free = min(free, int((gaps[: opens + 1].min(axis=0) < _CLEAR).argmax()))
    if free == len(along):
        return route
    return replace(route, points=route.at(along[np.arange(max(free, 2)).clip(max=free)]))


def _gaps(prop: Prop, points: FloatArray, seconds: FloatArray) -> FloatArray:
    """From a prop's box to some points, shape (times, points)."""
    box, own = Box.placed(prop), uncarried_points(prop, points, seconds[:, None])
    return np.asarray(np.linalg.norm(np.maximum(np.abs(box.local(own)) - box.half, 0), axis=-1))
