"""What a shot asks for within one gap, as a shot of its own on the models' clock."""

from dataclasses import replace

import numpy as np

from ...bridge.keys import Key
from ...bridge.paths import JointPath
from ...bridge.shot import Shot, Target
from ...rigs import smpl
from ...rigs.motion import Motion
from ..diffusion.features import FPS


def part_of(shot: Shot, start: int, end: int, steps: int, history: Motion, ground: float) -> Shot:
    """The frames after ``start`` and up to ``end``, renumbered from 1 to ``steps``.

    Args:
        ground: The height that becomes its floor.
    """
    scale = steps / (end - start)

    def frame(old: int) -> int:
        return int(np.clip(round((old - start) * scale), 1, steps))

    def clipped(frames: tuple[int, int]) -> tuple[int, int] | None:
        first = max(round((frames[0] - 1 - start) * scale), 0) + 1
        last = min(round((frames[1] - start) * scale), steps)
        return (first, last) if first <= last else None

    def resampled(path: JointPath, frames: tuple[int, int]) -> JointPath:
        points = path.at(start + np.arange(frames[0], frames[1] + 1) / scale) - [0, 0, ground]
        listed = np.where(np.isnan(points), np.array(None), points).tolist()
        return replace(path, frames=frames, positions=listed)

    def moved(target: Target) -> Target:
        x, y, z = target.position
        return replace(
            target, frame=frame(target.frame), position=(x, y, z if z is None else z - ground)
        )

    inside = [target for target in shot.targets if start < target.frame <= end]
    inside += [t for key in shot.keys if start < key.frame <= end for t in _as_targets(key)]
    # At a higher rate several may fall on one frame, where they would contradict each other.
    targets = {(t.joint, frame(t.frame)): moved(t) for t in inside}
    facing = {t.frame: t.heading for t in targets.values() if t.heading is not None}
    return Shot(
        (1, steps),
        FPS,
        seed=int(np.random.default_rng([shot.seed, start % 2**32]).integers(2**63)),
        physics="off",
        beats=tuple(replace(b, frames=own) for b in shot.beats if (own := clipped(b.frames))),
        targets=tuple(replace(t, heading=facing.get(t.frame)) for t in targets.values()),
        props=shot.props,
        character=shot.character,
        history=history,
        variation=shot.variation,
        paths=tuple(resampled(p, own) for p in shot.paths if (own := clipped(p.frames))),
        velocities=tuple(
            replace(v, frames=own) for v in shot.velocities if (own := clipped(v.frames))
        ),
        control=shot.control,
    )


def breaks_hold(shot: Shot, start: int, end: float) -> bool:
    """Whether something is asked to happen between two equal keys.

    A beat that goes on past either of them gives the manner of the motion around, and is not.
    """
    ranges = [path.frames for path in shot.paths] + [each.frames for each in shot.velocities]
    frames = [t.frame for t in shot.targets] + [k.frame for k in shot.keys if "root" in k.parts]
    return (
        any(start <= beat.frames[0] and beat.frames[1] <= end for beat in shot.beats)
        or any(first < end and start < last for first, last in ranges)
        or any(start < frame < end for frame in frames)
    )


def _as_targets(key: Key) -> list[Target]:
    """Where a partial key has the body go. It is met exactly afterwards."""
    if key.is_whole:
        return []
    at = key.pose.positions[0]
    joints = [smpl.NAMES.index(pin.replace("ankle", "foot")) for pin in key.pins]
    targets = [Target(smpl.NAMES[joint], key.frame, tuple(at[joint])) for joint in joints]
    heading = float(np.degrees(key.pose.headings[0])) if "pelvis" in key.parts else None
    if "root" in key.parts:
        targets.append(Target("pelvis", key.frame, tuple(at[0]), heading))
    elif heading is not None:
        targets.append(Target("pelvis", key.frame, heading=heading))
    return targets
