"""What a shot asks for within one gap, as a shot of its own."""

from dataclasses import replace

import numpy as np

from ...bridge._limits import MAX_FPS
from ...bridge.shot import Shot
from ..diffusion.features import FPS
from ..footing.unmarked import covered
from ..scene.scaling import Scaling
from ..script.timeline import as_targets
from .gap import Gap


def part_of(shot: Shot, start: int, gap: Gap, ground: float) -> Shot:
    """The gap that follows the frame ``start``, at a rate that puts its key on the models' clock.

    Args:
        gap: Lowered by ``ground``, as the result is.
    """
    end = start + gap.steps
    fps = min(gap.steps / gap.clock_steps * FPS, MAX_FPS)
    own = shot.within(range(start + 1, end + 1))
    # On its own frame a key has the last word.
    keys = {key.frame: key for key in own.keys if as_targets(key)}
    targets = [target for target in own.targets if target.frame not in keys]
    targets += [target for key in keys.values() for target in as_targets(key)]
    part = Shot(
        (start + 1, end),
        fps,
        seed=int(np.random.default_rng([shot.seed, start % 2**32]).integers(2**63)),
        physics="off",
        beats=own.beats,
        targets=tuple(targets),
        props=covered(shot.props, ground),
        character=shot.character,
        variation=shot.variation,
        paths=own.paths,
        velocities=own.velocities,
        control=shot.control,
    )
    return replace(Scaling(rise=-ground).of(part), history=replace(gap.before, fps=fps))


def breaks_hold(shot: Shot, start: int, end: float) -> bool:
    """Whether something is asked to happen between two equal keys.

    A beat that goes on past either of them gives the manner of the motion around, and is not.
    `shared_out` has cut those that are more than a manner.
    """
    ranges = [path.frames for path in shot.paths] + [each.frames for each in shot.velocities]
    frames = [t.frame for t in shot.targets] + [k.frame for k in shot.keys if "root" in k.parts]
    return (
        any(start <= beat.frames[0] and beat.frames[1] <= end for beat in shot.beats)
        or any(first < end and start < last for first, last in ranges)
        or any(start < frame < end for frame in frames)
    )
