"""A-MDM as the engine of a shot."""

from pathlib import Path

import numpy as np
import torch

from ...rigs.contacts import is_upright
from ...rigs.motion import Motion
from ..diffusion.view import posed
from ..diffusion.weights import SHIPPED
from ..engine.planner import Planner
from ..pin.goals import in_reach
from ..steering.course import Course, course_of
from ..steering.directions import Directions
from . import keys
from .adapter import Adapter
from .approach import approaching
from .choosing import most_fitting
from .controller import AmdmController, load_controller
from .inpainting import along, end_places, upright, with_ends
from .model import Amdm, load_amdm
from .rollout import FREE, STEERED, draw_noise, roll, scaled, stirred
from .search import course_score, search
from .space import FrameState
from .waypoints import Waypoints

MODEL_FILE = SHIPPED / "amdm.safetensors"
CONTROLLER_FILE = SHIPPED / "amdm_controller.safetensors"
PLAN_FRAMES = 32


class AmdmPlanner(Planner):
    """Plans shots a second at a time, and fills the gaps between keys. It reads no text."""

    def __init__(self, model: Amdm, controller: AmdmController) -> None:
        self.model, self.controller = model, controller

    def plan(self, past: Motion, asked: Directions, rng: np.random.Generator) -> Motion:
        """The plan that follows ``past``, before pinning. With nothing asked, a random sample."""
        model, adapter = self.model, Adapter(self.model.space, past if asked.key else posed(past))
        farthest = model.config.farthest_key
        state, left = FrameState.free(adapter.recent), asked.key_frame + 1
        if asked.key:
            state = keys.towards(adapter.recent, adapter.key(asked.key), left)
        course = _waypoints(adapter, course_of(past, asked, PLAN_FRAMES), state, asked, farthest)
        searches = course and asked.control == "search"
        pilot = None
        if course and not searches:
            inpaints = asked.control == "inpaint"
            pilot = along(model.space, course) if inpaints else self.controller.pilot(model, course)
        elif asked.key and not course:
            pilot = approaching(model.space, state, adapter.arrival(asked.key))
        goals = map(adapter.view.goal_in, [*in_reach(asked.goals, past.skeleton), *asked.paths])
        ends = adapter.recent.new_tensor(end_places(goals, PLAN_FRAMES))
        if not ends.isnan().all():
            pilot = with_ends(model.space, ends, pilot)
        elif not (asked.key and left <= farthest) and (course or not is_upright(past[-1:])):
            pilot = upright(model.space, pilot)
        if course and searches:
            frames = search(model, state, PLAN_FRAMES, course_score(course), rng, pilot)
        else:
            scales = scaled(STEERED if course else FREE, asked.variation)
            noise = draw_noise(model, rng, PLAN_FRAMES, 1, scales)
            if not (course or asked.key or asked.goals or asked.paths):
                noise = stirred(noise, state.recent)
            frames = roll(model, state, noise, pilot)[0][0]
        return adapter.motion(frames, asked.key, left)

    def fill(
        self,
        past: Motion,
        key: Motion,
        frames: int,
        rng: np.random.Generator,
        variation: float,
        guide: Motion | None = None,
        following: Motion | None = None,
    ) -> Motion:
        """``frames`` poses at 30 fps that follow ``past``, of which the last is near the key.

        With no guide, they are the candidate that best suits the past and the key.

        Args:
            variation: How much of the sampling noise to use, from 0 to 1.
            guide: An estimate of the same frames, which the take is drawn to: the more so the
                lower the variation, and wholly at 0.
            following: The frames that directly follow the key, at whose speed it arrives.
        """
        adapter = Adapter(self.model.space, past)
        if guide is None:
            ends = adapter.recent, adapter.key(key), adapter.arrival(key, following)
            made = keys.conditioned(self.model, *ends, frames, rng, variation)
            takes = [adapter.motion(each, key, frames) for each in made]
            return most_fitting(takes, past, key)
        if not variation:
            return guide
        change = keys.departure(self.model, adapter.recent, adapter.frames(guide), rng, variation)
        return adapter.varied(guide, change)

    def ease(self, past: Motion, key: Motion, frames: int, rng: np.random.Generator) -> Motion:
        """As `fill`, by the paper's inpainting."""
        adapter = Adapter(self.model.space, past)
        made = keys.eased(self.model, adapter.recent, adapter.key(key), frames, rng)
        return adapter.motion(made, key, frames)


def load_planner(
    device: torch.device, model: Path = MODEL_FILE, controller: Path = CONTROLLER_FILE
) -> AmdmPlanner:
    return AmdmPlanner(load_amdm(model).to(device), load_controller(controller).to(device))


def _waypoints(
    adapter: Adapter, course: Course, state: FrameState, asked: Directions, farthest_key: int
) -> Waypoints | None:
    """Where the root is led. A key that is in the model's range needs no waypoint."""
    view, device = adapter.view, adapter.recent.device
    if course.velocity is not None and not course.places:
        velocity = view.points_in(view.origin + np.append(course.velocity, 0))[:2]
        return Waypoints.holding(velocity, PLAN_FRAMES).to(device)
    rows = {
        goal.frame + index: [goal.frame + index, x, y, goal.heading]
        for goal in map(view.goal_in, course.paths + course.places)
        for index, (x, y, _) in enumerate(goal.positions.tolist())
    }
    waypoints = np.array(sorted(rows.values())).reshape(-1, 4)
    if asked.key:
        waypoints = waypoints[waypoints[:, 0] < asked.key_frame]
        if len(waypoints) or asked.key_frame >= farthest_key:
            waypoints = np.vstack([waypoints, [asked.key_frame, *state.key[0, :3].tolist()]])
    if not len(waypoints):
        return None
    return Waypoints.through(waypoints, PLAN_FRAMES, rests=not asked.key).to(device)
