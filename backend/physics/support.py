"""What no body could do, found from a plan alone: false flight, and poses with no support."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d, maximum_filter1d

from ...bridge.shot import Prop
from ...bridge.take import PropMotion
from ...rigs import smpl
from ...rigs.arrays import BoolArray, FloatArray, runs
from ...rigs.contacts import speeds
from ...rigs.errors import shown
from ...rigs.motion import Motion
from .anatomy import GRAVITY
from .geoms import body_size
from .mjcf import SOLE_GROUP
from .overlaps import overlaps
from .posing import each_pose, still_model
from .reference import ground_heights
from .trajectory import Trajectory
from .verdict import Problem, spells

# Lengths are metres at the default size. A part this near to something may be resting on it, since
# captured and keyed feet hover by a few centimetres.
_NEAR, _TOUCHING = 0.07, 0.002
# An arc may differ from free fall by this length or this share of its rise, whichever is more.
_ARC_LEEWAY, _ARC_SHARE, _SWERVE = 0.07, 0.25, 0.15
# Weight may not lie this far outside the support for this many seconds.
_OVERHANGS = ((0.1, 0.4), (0.01, 1.5))
_SMOOTHING_SECONDS = 0.15
_PLANTED_SPEED = 0.2
# A plan that goes this much deeper into the side of a prop than the body does has been stopped.
_STOPPED = 0.03
_TURNS = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_DIRECTIONS = np.array([np.cos(_TURNS), np.sin(_TURNS)])


@dataclass(frozen=True, eq=False)
class _Survey:
    """Each frame of a plan among the floor and the props.

    Attributes:
        gaps: The distance from the body to the nearest of them, or infinity if none is near.
        extents: How far the support reaches in each of `_DIRECTIONS`.
        levels: The height of the lowest support, or not-a-number.
        drops: How far the soles could be lowered before one of them meets something.
    """

    centres: FloatArray
    gaps: FloatArray
    extents: FloatArray
    levels: FloatArray
    drops: FloatArray


class _Fault(NamedTuple):
    """A `Problem`, from its first frame to the one after its last."""

    start: int
    stop: int
    kind: str
    text: str
    rise: float = 0.0
    arc: tuple[float, ...] = ()


def explain(
    plan: Motion,
    props: Sequence[Prop] = (),
    moved: Mapping[str, PropMotion] | None = None,
    gravity: float = GRAVITY,
    fps: float | None = None,
) -> list[Problem]:
    """The ``impossible`` and ``unsupported`` spans of a plan, timed as `Problem` says.

    Args:
        moved: Where the props with a mass are on each frame. By default they stay in place.
        fps: The rate that the texts count frames at. By default, the plan's.
    """
    if len(plan) < 3:
        return []
    survey, size = _survey(plan, props, moved), body_size(plan.skeleton)
    found = list(_false_flights(plan, survey, gravity, fps or plan.fps))
    overhang = _overhang(survey, gravity, plan.fps)
    lasting: BoolArray = np.zeros(len(plan), dtype=bool)
    for distance, seconds in _OVERHANGS:
        for start, stop in runs(overhang > distance * size):
            lasting[start:stop] |= stop - start >= seconds * plan.fps
    for start, stop in spells(lasting, plan.fps):
        text = (
            "Nothing holds the character up: its weight is up to "
            f"{overhang[start:stop].max() * 100:.0f} cm outside whatever it rests on. Add a prop "
            "for it to sit or lean on, or bring its feet under it."
        )
        found.append(_Fault(start, stop, "unsupported", text))
    return [
        Problem((each.start + 1) / plan.fps, each.stop / plan.fps, *each[2:])
        for each in sorted(found)
    ]


def blocked(take: Trajectory, props: Sequence[Prop], trouble: Sequence[Problem]) -> list[Problem]:
    """The ``blocked`` spans: the trouble that comes of a plan which leads into a fixed prop."""
    fixed, fps, found = [prop for prop in props if not prop.mass], take.plan.fps, []
    if not (fixed and trouble):
        return []
    inside: dict[str, BoolArray] = {}
    for each, depths in overlaps(take.plan, fixed).items():
        if each.prop and each.is_sideways and not each.part.endswith(("hand", "arm")):
            deep = depths > _STOPPED * body_size(take.plan.skeleton)
            inside[each.prop] = inside.get(each.prop, False) | deep
    for name, deep in inside.items():
        for start, stop in spells(deep, fps):
            begun, ended = (start + 1) / fps, stop / fps
            goes_in = np.linalg.norm((take.plan.root - take.motion.root)[start:stop, :2], axis=1)
            during = any(each.start <= ended and begun <= each.end for each in trouble)
            if during and goes_in.max() > 2 * _STOPPED * body_size(take.plan.skeleton):
                text = (
                    f"The character walks into {shown(name)}, which stops it. "
                    "Leave more room to go round it, or move what leads into it."
                )
                found.append(Problem(begun, ended, "blocked", text))
    return found


def brought_down(plan: Motion, props: Sequence[Prop], gravity: float, held: BoolArray) -> Motion:
    """The plan, lowered onto what is under it wherever it stands on nothing.

    A body that aimed at the plan itself would keep jumping for it. Spans with a frame that is
    ``held`` up by assist are left where they are.
    """
    survey, lift = _survey(plan, props, None), np.zeros((len(plan), 3))
    for start, stop, kind, *_ in _false_flights(plan, survey, gravity, plan.fps):
        if kind == "unsupported" and not held[start:stop].any():
            lift[start:stop, 2] = -survey.drops[start:stop]
    return plan.moved(lift)


def _survey(plan: Motion, props: Sequence[Prop], moved: Mapping[str, PropMotion] | None) -> _Survey:
    model, count = still_model(plan, props), len(plan)
    model.geom_margin[model.geom_bodyid == 0] = _NEAR * body_size(plan.skeleton)
    survey = _Survey(
        centres=np.empty((count, 3)),
        gaps=np.full(count, np.inf),
        extents=np.full((count, len(_TURNS)), -np.inf),
        levels=np.full(count, np.nan),
        drops=np.empty(count),
    )
    for frame, data in enumerate(each_pose(model, plan, props, moved)):
        survey.centres[frame] = data.subtree_com[1]
        soles = data.site_xpos[model.site_group == SOLE_GROUP]
        survey.drops[frame] = max(ground_heights(model, data, soles).min(), 0)
        if data.ncon:
            # A curved prop gives one point for a whole part, so the part's middle counts too.
            points = np.vstack([data.contact.pos, data.geom_xpos[data.contact.geom.max(axis=1)]])
            survey.gaps[frame] = data.contact.dist.min()
            survey.extents[frame] = (points[:, :2] @ _DIRECTIONS).max(axis=0)
            survey.levels[frame] = data.contact.pos[:, 2].min()
    return survey


def _false_flights(plan: Motion, survey: _Survey, gravity: float, fps: float) -> Iterator[_Fault]:
    size, last = body_size(plan.skeleton), len(plan) - 1
    soles = smpl.sole_positions(plan)
    planted = speeds(soles, plan.fps).min(axis=(1, 2)) < _PLANTED_SPEED * size
    for start, stop in runs(np.isinf(survey.gaps)):
        if stop - start < 3:
            continue
        needed, rise, swerve = _arc(survey.centres[start:stop], gravity, plan.fps)
        wrong = abs(needed - rise) > max(_ARC_LEEWAY * size, _ARC_SHARE * needed)
        if not wrong and swerve < _SWERVE * size:
            continue
        # An animator counts from the frame that leaves the ground to the one that meets it.
        first, final, gaps = start, stop - 1, survey.gaps
        while first > 0 and _TOUCHING < gaps[first] >= gaps[first - 1]:
            first -= 1
        while final < last and _TOUCHING < gaps[final] >= gaps[final + 1]:
            final += 1
        frames = round((final - first) / plan.fps * fps)
        if wrong and planted[start:stop].mean() > 0.4 and needed > 2 * abs(rise):
            height = survey.drops[start:stop].max()
            text = (
                f"For {frames} frames the character stands on nothing, up to {height:.2f} m above "
                "the floor. Add a prop under its feet, such as steps or a platform, or lower it."
            )
            yield _Fault(first, final + 1, "unsupported", text)
        elif wrong:
            needed, rise, _ = _arc(survey.centres[first : final + 1], gravity, plan.fps)
            fitting = round(np.sqrt(8 * max(rise, 0) / gravity) * fps)
            text = (
                f"{frames} frames in the air need a {needed:.2f} m rise; the keys rise "
                f"{max(rise, 0):.2f} m, which takes {fitting} frames. "
                "Change the height or the timing."
            )
            heights = survey.centres[first : final + 1, 2]
            arc = heights - np.linspace(heights[0], heights[-1], len(heights))
            yield _Fault(first, final + 1, "impossible", text, needed, tuple(arc.tolist()))
        else:
            text = (
                "In the air the body keeps its course and its speed over the ground; the keys "
                f"leave that path by {swerve:.2f} m. Even out the travel from take-off to landing."
            )
            yield _Fault(first, final + 1, "impossible", text)


def _arc(centres: FloatArray, gravity: float, fps: float) -> tuple[float, float, float]:
    """The rise that free fall needs, the rise made, and the swerve, from the line between the ends.

    Whatever its first velocity, a body in flight for a time T is g T^2 / 8 above that line halfway.
    """
    away = centres - np.linspace(centres[0], centres[-1], len(centres))
    needed = gravity * ((len(centres) - 1) / fps) ** 2 / 8
    return needed, float(away[:, 2].max()), float(np.linalg.norm(away[:, :2], axis=1).max())


def _overhang(survey: _Survey, gravity: float, fps: float) -> FloatArray:
    """How far the centre of pressure that the plan needs lies outside its support."""
    resting, width = np.isfinite(survey.gaps), _SMOOTHING_SECONDS * fps
    velocity = gaussian_filter1d(np.gradient(survey.centres, axis=0), width, axis=0, mode="nearest")
    acceleration = np.gradient(velocity, axis=0) * fps**2
    height = survey.centres[:, 2] - np.nan_to_num(survey.levels)
    lean = height / np.maximum(gravity + acceleration[:, 2], gravity / 2)
    pressure = survey.centres[:, :2] - lean[:, None] * acceleration[:, :2]
    # Smoothing mixes in the steps before and after, so their support counts as well.
    extents = maximum_filter1d(survey.extents, 2 * round(1.5 * width) + 1, axis=0)
    return np.where(resting, (pressure @ _DIRECTIONS - extents).max(axis=1), 0)
