"""Performing a whole existing motion: generated, captured or keyed by hand."""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...bridge.shot import Prop
from ...rigs import smpl
from ...rigs.errors import InputError
from ...rigs.motion import Motion, concatenate, extrapolate
from ..footing.warp import measured
from ..pin.filters import low_passed
from ..pin.foot_solver import pin
from ..scene.ground import ground_of
from ..scene.riding import Ride
from .conditions import ORDINARY, Conditions
from .ilqr.controller import IlqrController
from .plant import FPS
from .record import Record
from .rejoining import rejoined
from .rewinding import Rewinder, supersede
from .support import brought_down
from .tracker import MakeController, Tracker
from .trajectory import Trajectory, join
from .verdict import Verdict, judge
from .world import World

# Little of a body's movement is faster than this, and much of a capture's noise is.
_CUTOFF_HZ = 7.0
_LOOK_AHEAD = 32


@dataclass(frozen=True, eq=False)
class Simulation:
    """A finished simulation.

    Attributes:
        motion: At the input's rate and length. Toes and hands are not simulated, and keep the
            input's rotations.
        verdict: Its warnings' times are counted from the input's first frame.
        opening: The first frame, which is the body's start.
        trajectory: All the frames after it, at 30 fps.
    """

    motion: Motion
    verdict: Verdict
    record: Record | None
    opening: Trajectory
    trajectory: Trajectory


def simulate(
    motion: Motion,
    props: Sequence[Prop] = (),
    quality: str = "final",
    record: bool = False,
    conditions: Conditions = ORDINARY,
    controller: MakeController = IlqrController,
    world: World | None = None,
) -> Generator[Trajectory | Simulation, None, None]:
    """Yield a trajectory at 30 fps for each chunk of the motion, and last the whole.

    The motion is smoothed and its feet are planted. The body starts in the first pose, at the first
    step's velocity. Close the generator to cancel. Under ``auto``, a trajectory replaces any that
    were yielded from its ``start`` on.

    Args:
        motion: On SMPL's joints at any rate.
        world: As for a `Tracker`.
    """
    if len(motion) < 2:
        raise InputError(f"The motion has {len(motion)} frames. Simulating takes 2 or more.")
    plan, aim, start = aimed(motion, props, quality, conditions)
    tracker = Tracker(start, props, quality, record, conditions, controller, world)
    body = tracker.body
    parts: dict[int, Trajectory] = {}
    reacted = False
    for part in follow(tracker, aim[1:]):
        # What was asked for is what the take is judged by.
        # Reflexes answer for the rest, from where they first take over.
        reacted |= bool(conditions.limp or part.reactions.any())
        asked = part.plan if reacted else plan[part.start + 1 :][: len(part.motion)]
        supersede(parts, part.start, replace(part, plan=asked))
        yield parts[part.start]

    trajectory = join(list(parts.values()))
    whole = concatenate([body.opening.motion, trajectory.motion])
    result = whole.sample(np.arange(len(motion)) * FPS / motion.fps)
    result.rotations[:, smpl.TOES + smpl.HANDS] = motion.rotations[:, smpl.TOES + smpl.HANDS]
    # The motion is all that was asked for, so it may lie on the floor wherever it does.
    verdict = judge([trajectory], floor_allowed=True, props=props)
    opening = replace(body.opening, plan=plan[:1])
    yield Simulation(replace(result, fps=motion.fps), verdict, tracker.record, opening, trajectory)


def aimed(
    motion: Motion, props: Sequence[Prop], quality: str, conditions: Conditions
) -> tuple[Motion, Motion, Motion]:
    """A motion as a plan, as the body is to aim at it, and the two poses that it starts from."""
    plan = aim = prepared(motion, props)
    if quality != "preview":
        held = conditions.allow_assist((np.arange(len(plan)) - 1) / FPS, 1 / FPS)
        aim = brought_down(plan, props, conditions.gravity, held)
    return plan, aim, concatenate([extrapolate(aim[1:2], aim[:1]), aim[:1]])


def prepared(motion: Motion, props: Sequence[Prop] = ()) -> Motion:
    """A motion as a plan: smoothed, at 30 fps, and with its feet planted."""
    count = int(np.ceil((len(motion) - 1) * FPS / motion.fps - 1e-6)) + 1
    smooth = low_passed(motion, _CUTOFF_HZ, min(len(motion) - 1, int(motion.fps)))
    plan = replace(smooth.sample(np.arange(count) * motion.fps / FPS), fps=FPS)
    ride = Ride.taken(props, plan, 0)
    warp = measured(ground_of(props), plan := ride.undone(plan))
    return ride.over(warp.over(pin(warp.undone(plan), keep_path=True)))


def follow(tracker: Tracker, plan: Motion) -> Iterable[Trajectory]:
    """Have a new tracker perform a whole plan, a chunk at a time."""
    chunk, anywhere = tracker.controller.chunk_frames, np.ones(len(plan), dtype=bool)
    state = {"plan": plan}

    def turn() -> Trajectory | None:
        frame = tracker.world.frame
        if not len(part := state["plan"][frame : frame + chunk + _LOOK_AHEAD]):
            return None
        done = tracker.perform(part, min(chunk, len(part)))
        state["plan"] = rejoined(tracker, done, state["plan"], frame + chunk)
        return done

    if tracker.rewinds:
        return Rewinder([tracker], turn, state, [lambda: anywhere], plans=False)
    return iter(turn, None)
