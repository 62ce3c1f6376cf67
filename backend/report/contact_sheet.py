"""Contact sheets: takes as rows of poses, to be judged by eye."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ...bridge.shot import Prop
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.formats.files import replacing
from ...rigs.motion import Motion
from ..footing.warp import measured
from ..scene.ground import Ground, ground_of
from ..scene.obstacles import outline
from ..scene.props import Scene

_LEFT, _RIGHT, _MIDDLE = "#2f6fb5", "#e0782f", "#444444"
_FAINT = "#bbbbbb"
_SPACING = 1.15
_VIEW = np.radians(60)


def save_contact_sheet(
    takes: Sequence[tuple[str, Motion]],
    path: Path,
    poses: int = 14,
    props: Sequence[Prop] | None = None,
) -> None:
    """Draw each captioned motion as evenly spaced poses, with its path from above beside them.

    The left side of the body is blue and the right orange. Off the level, each pose is labelled
    with the height of its floor.

    Args:
        props: The props of the one shot that the motions all belong to. Each view from above then
            has those props, where they start, and the other motions' paths.
    """
    figure = Figure(figsize=(poses + 2, 1.95 * len(takes)), dpi=100)
    grid = figure.subplots(len(takes), 2, width_ratios=[poses, 1.6], squeeze=False)
    for (strip, plan), (caption, motion) in zip(grid, takes, strict=True):
        _draw_poses(strip, motion, poses, ground_of(props or ()))
        company = [] if props is None else [other for _, other in takes if other is not motion]
        _draw_props(plan, Scene(motion, props or ()))
        _draw_path(plan, motion, company)
        strip.text(0, 0.97, caption[:150], transform=strip.transAxes, parse_math=False)
    figure.subplots_adjust(0.005, 0.12 / len(takes), 0.995, 1 - 0.08 / len(takes), 0.06, 0.2)
    with replacing(path) as partial:
        figure.savefig(partial, format="png")


def _draw_poses(axes: Axes, motion: Motion, poses: int, ground: Ground) -> None:
    frames = np.linspace(0, len(motion) - 1, poses).round()
    floors = measured(ground, motion).floor[frames.astype(int)]
    shown = motion.sample(frames).moved(np.outer(floors, [0, 0, -1]), _VIEW - motion.headings[0])
    at, size = shown.positions, smpl.size(motion.skeleton)
    soles = smpl.sole_positions(shown)
    head = at[:, smpl.HEAD] + rot.rotate(shown.world_rotations[:, smpl.HEAD], (0, 0, 0.07 * size))
    nose = head + rot.rotate(shown.world_rotations[:, smpl.HEAD], (0, -0.14 * size, 0))
    bones = [(at[:, p], at[:, j], smpl.NAMES[j]) for j, p in enumerate(smpl.PARENTS) if p >= 0]
    bones.append((head, nose, "nose"))
    for side, name in enumerate(("left", "right")):
        heel, ball = soles[:, side, 0], soles[:, side, 1]
        bones += [(heel, ball, name), (heel, at[:, smpl.ANKLES[side]], name)]
    shift = np.outer(np.arange(poses) * _SPACING * size - shown.root[:, 0], [1, 0, 0])
    for start, end, name in bones:
        colour = _LEFT if "left" in name else _RIGHT if "right" in name else _MIDDLE
        lines = np.stack([start + shift, end + shift], axis=1)[..., ::2]
        layer = 3 if colour == _RIGHT else 2
        axes.add_collection(LineCollection(list(lines), colors=colour, lw=2.2, zorder=layer))
    axes.scatter((head + shift)[:, 0], head[:, 2], s=130, color=_MIDDLE)
    axes.axhline(0, color="#999999", lw=0.8)
    for index, frame in enumerate(frames):
        label = f"{frame / motion.fps:.1f} s" + f", {floors[index]:+.1f} m" * bool(floors.any())
        axes.text(index * _SPACING * size, -0.17 * size, label, size=7, ha="center")
    axes.set(xlim=(-0.7 * size, poses * _SPACING * size), ylim=(-0.1 * size, 2.1 * size), aspect=1)
    axes.set_axis_off()


def _draw_props(axes: Axes, scene: Scene) -> None:
    for prop in scene.props:
        axes.fill(*outline(prop, scene.placed_box(prop.name)).corners().T, color=_FAINT, lw=0)


def _draw_path(axes: Axes, motion: Motion, company: Sequence[Motion]) -> None:
    for other in company:
        axes.plot(*other.root[:, :2].T, color=_FAINT, lw=1, marker="o", ms=3, markevery=[0])
    for toe, colour in zip(smpl.TOES, (_LEFT, _RIGHT), strict=True):
        axes.plot(*motion.positions[:, toe, :2].T, ".", ms=1.5, color=colour)
    path = motion.root[:, :2]
    axes.plot(*path.T, color=_MIDDLE, lw=1, marker="o", ms=3, markevery=[0])
    path = np.concatenate([path, *(other.root[:, :2] for other in company)])
    centre = (path.max(axis=0) + path.min(axis=0)) / 2
    half = np.ptp(path, axis=0).max() / 2 + 0.6
    low, high = centre - half, centre + half
    axes.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect=1)
    axes.tick_params(labelsize=6)
