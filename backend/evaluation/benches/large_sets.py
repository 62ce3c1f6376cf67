"""The bench's part on what a large set costs."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....bridge import wire
from ....bridge.shot import Beat, Prop, Shot
from ....rigs import smpl
from ...scene.ground import ground_of
from ...scene.pieces import near, tree_of
from ...takes import Backend
from .timing import timed

_WALKS, _FRAMES = 5, (1, 150)
# So many squares along each side, of so many metres in all.
_SQUARES, _SIDE = 500, 50.0


def rolling_ground() -> Prop:
    """One open mesh of 500,000 triangles, with no flat spot and slopes of up to 8 degrees."""
    x, y = np.meshgrid(*[np.linspace(-_SIDE / 2, _SIDE / 2, _SQUARES + 1)] * 2, indexing="ij")
    z = 0.2 + 0.12 * np.sin(0.7 * x) * np.cos(0.6 * y) + 0.02 * np.sin(2.1 * x + 1.7 * y)
    firsts, row = np.arange(x.size).reshape(x.shape)[:-1, :-1].reshape(-1, 1, 1), _SQUARES + 1
    faces = (firsts + np.array([(0, row, row + 1), (0, row + 1, 1)])).reshape(-1, 3)
    vertices = np.dstack([x, y, z]).reshape(-1, 3)
    return Prop("Field", "mesh", (0, 0, 0), (1, 1, 1), vertices=vertices, faces=faces)


def large_set(
    backend: Backend, sample: int | None = None
) -> Iterator[tuple[str, dict[str, float]]]:
    made = Shot(_FRAMES, beats=(Beat("walk forward", _FRAMES),), props=(rolling_ground(),))
    shot, sending = timed(lambda: wire.decode_request([wire.encode_generate(1, made)]).shot())
    _, preparing = timed(lambda: ground_of(shot.props).under((0, 0, 1)))
    _, cutting = timed(lambda: near(tree_of(shot.props[0]), np.zeros((1, 3)), np.ones(1)))
    rng, costs, physical = np.random.default_rng(0), [], 0
    for seed in range(sample or _WALKS):
        place, facing = np.append(rng.uniform(-15, 15, 2), 1), rng.uniform(-np.pi, np.pi)
        place[2] = ground_of(shot.props).under(place).height
        own = replace(shot, seed=seed, history=smpl.standing(frames=2).moved(place, facing))
        shots = own, own, replace(shot, seed=seed, props=())
        takes, seconds = zip(*(timed(backend.make_take, s) for s in shots), strict=True)
        costs.append(seconds)
        physical += takes[0].report.physical
    first, again, flat = np.mean(costs, axis=0)
    yield (
        "500,000 triangles",
        {
            "sending, CPU s": sending,
            "preparing the ground, CPU s": preparing,
            "cutting the first pieces, CPU s": cutting,
            "walks": len(costs),
            "physical": physical,
            "on new ground, CPU time of a flat floor's": first / flat,
            "there again, CPU time of a flat floor's": again / flat,
        },
    )
