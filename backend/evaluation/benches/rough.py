"""The bench's part on other ground than a straight rise at a walk, under default settings."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter

from ....bridge.shot import Beat, Prop, Shot, Target
from ....bridge.take import Take
from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import FloatArray
from ...footing.soles import height_over
from ...scene.ground import ground_of
from ...takes import Backend
from .climbing import climbing_shot, has_arrived

_LAYOUTS = 10
_PRISM = [(0, 3, 2, 1), (4, 5, 6, 7), *((a, (a + 1) % 4, (a + 1) % 4 + 4, a + 4) for a in range(4))]


def running(seed: int) -> Shot:
    """The layouts of `stairs-up` and `stairs-down` by turns, in 0.7 of the time."""
    shot = climbing_shot(("stairs-up", "stairs-down")[seed % 2], seed)
    frames = (1, round(0.7 * shot.frames[1]))
    beat, target = Beat(("jog", "run")[seed // 2 % 2], frames), shot.targets[0]
    return replace(shot, frames=frames, beats=(beat,), targets=(replace(target, frame=frames[1]),))


def winding(seed: int) -> Shot:
    """A flight of winding steps, up and down by turns."""
    rng = np.random.default_rng(seed)
    steps, riser, radius = rng.integers(5, 9), rng.uniform(0.14, 0.19), rng.uniform(0.85, 1.1)
    angles = rng.choice([-1, 1]) * np.linspace(
        0, steps * rng.uniform(0.3, 0.36) / radius, steps + 1
    )
    spokes = np.column_stack([np.cos(angles), np.sin(angles), 0 * angles])
    onward = np.sign(angles[-1]) * np.cross([0, 0, 1], spokes[[0, -1]])
    edges = spokes[:, None] * (radius + np.array([-0.6, 0.6]))[:, None]
    edges = np.vstack([edges, edges[-1:] + 2 * onward[1]])
    props = []
    for step in range(steps + 1):
        corners = np.vstack([edges[step], edges[step + 1, ::-1]])[:: int(np.sign(angles[-1]))]
        points = np.vstack([corners, corners + np.array([0, 0, riser * (step + 1)])])
        props.append(_mesh(f"Step {step + 1}", points, _PRISM))
    ends = [radius * spokes[0] - onward[0], radius * spokes[-1] + onward[1]]
    ends[1][2], down = riser * (steps + 1), seed % 2
    heading = float(rot.bearing(onward[down])) + np.pi * down
    return _shot(seed, 3.6 + 0.7 * steps, props, ends[down], heading, ends[1 - down])


def bumps(seed: int) -> Shot:
    """Four metres of humps and hollows, 20 cm from the lowest to the highest."""
    rng, count = np.random.default_rng(seed), 41
    x, y = np.meshgrid(np.linspace(-3, 3, count), np.linspace(-5, 1, count), indexing="ij")
    z = gaussian_filter(rng.normal(size=x.shape), 1.5)
    z = 0.2 * (z - z.min()) / np.ptp(z) * np.clip(-y - 0.3, 0, 1) + 0.01
    first = np.arange(count**2).reshape(count, count)[:-1, :-1].reshape(-1, 1, 1)
    faces = (first + np.array([(0, count, count + 1), (0, count + 1, 1)])).reshape(-1, 3)
    props = [_mesh("Field", np.dstack([x, y, z]).reshape(-1, 3), faces.tolist())]
    return _shot(seed, 5.5, props, np.array([0, 0, 0.01]), 0, np.array([0, -4.0, 0]))


def beam(seed: int) -> Shot:
    """It is 10 to 25 cm high and 5 to 15 cm across, and too long to go round."""
    far, high, deep = np.random.default_rng(seed).uniform((1, 0.1, 0.05), (1.7, 0.25, 0.15))
    props = [Prop("Beam", "box", (0, -far, high / 2), (30, deep, high))]
    return _shot(seed, 4.2, props, np.zeros(3), 0, np.array([0, -far - 1.2, 0]))


def ledge(seed: int) -> Shot:
    """It is 0.5 to 1 m high, and ends 20 to 35 cm ahead."""
    far, high = np.random.default_rng(seed).uniform((0.2, 0.5), (0.35, 1))
    props = [Prop("Ledge", "box", (0, 1 - far, high / 2), (3, 2, high))]
    shot = _shot(seed, 4, props, np.array([0, 0, high]), 0, np.zeros(3))
    return replace(shot, beats=(Beat("jump down from a ledge", shot.frames),), targets=())


SHOTS: dict[str, Callable[[int], Shot]] = {
    "running on stairs": running,
    "turning stairs": winding,
    "rough ground": bumps,
    "a beam": beam,
    "a ledge": ledge,
}


def other_ground(
    backend: Backend, sample: int | None = None
) -> Iterator[tuple[str, dict[str, float]]]:
    for name, make in SHOTS.items():
        takes = [(s, backend.make_take(s)) for s in map(make, range(sample or _LAYOUTS))]
        sound = [take for shot, take in takes if is_there(shot, take) and take.report.physical]
        figures: dict[str, float] = {
            "layouts": len(takes),
            "arrive and are physical": len(sound),
            "with no warning": sum(not take.report.warnings for take in sound),
            "falls": sum(take.report.fell for _, take in takes),
        }
        yield name, figures


def is_there(shot: Shot, take: Take) -> bool:
    """With no target, whether it ends on the floor."""
    if shot.targets:
        return has_arrived(shot, take)
    return bool(abs(height_over(ground_of(()), take.motion[-1:])) < 0.05)


def _mesh(name: str, points: FloatArray, faces: list[tuple[int, int, int, int]]) -> Prop:
    return Prop(name, "mesh", (0, 0, 0), (1, 1, 1), vertices=points, faces=faces)


def _shot(
    seed: int, seconds: float, props: list[Prop], start: FloatArray, heading: float, end: FloatArray
) -> Shot:
    frames = (1, round(30 * seconds))
    return Shot(
        frames,
        seed=seed,
        beats=(Beat("walk", frames),),
        targets=(Target("pelvis", frames[1], (end[0], end[1], None)),),
        props=tuple(props),
        history=smpl.standing(frames=2).moved(start, heading),
    )
