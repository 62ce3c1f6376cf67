"""The task that picks a prop up, whose steps the other handling tasks share."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ...bridge.directions import Task
from ...bridge.shot import Prop, Shot
from ...rigs import rotations as rot
from ...rigs import smpl
from ...rigs.arrays import FloatArray, capped, unit
from ...rigs.errors import shown
from ..physics.anatomy import GRAVITY, MASS
from ..physics.conditions import body_mass
from ..pin.goals import highest
from ..scene.ground import UP, ground_of
from ..scene.props import Scene
from ..steering.directions import ActionSpan, Directions
from ..steering.handling import Handling, Move, pose_of, shifted, still
from . import grasps
from .grasps import Grasp, held, opened, prop_pose, side_of
from .holding import carrying
from .tasks import RunningTask

_STAND, _CARRY = "stand still", "carry box"
# As shares of the body's own weight: what is taken in one hand by choice, and the most for each.
_LIGHT, _HEAVIEST = 2.5 / MASS, 0.2
# A laden body comes to a stand in so many frames and metres.
_COASTING, _COASTED = 26, 0.3
# A pelvis that is lower than so many metres is given so many frames at a time to get up.
_STANDING, _RISING = 0.7, 75
# In metres: what is higher than this is on a shelf.
_SHELF = 1.2
TRIES = 3

# It returns whether it worked.
Steps = Generator[Directions, None, bool]


class HandlingTask(RunningTask):
    """Its steps come to an end, and it has then either been done or been given up."""

    # In fewer frames DiP leans to a place with no step, and the reach would then topple the body.
    _least_walk = 44

    def __init__(self, task: Task, text: str, scene: Scene, shot: Shot) -> None:
        super().__init__(task, text, scene, True)
        self._shot, self.name = shot, task.prop or ""
        self._load = (self.prop.mass or 0) / body_mass(shot)
        # The prop's weight against what the body's muscles are made for.
        self._weight = self._load * shot.gravity / (GRAVITY * shot.strength)
        self._worked = False

    @property
    def prop(self) -> Prop:
        return self.scene.prop(self.name)

    @property
    def placed(self) -> FloatArray:
        return prop_pose(self.scene, self.name)

    @property
    def heading(self) -> float:
        return float(self.scene.body.headings[-1])

    def steps(self) -> Iterator[Directions]:
        for _ in range(TRIES):
            if self.scene.body.root[-1, 2] - self._floor() < _STANDING * self.scene.size:
                yield Directions.to_act("stand up", _RISING)
        self._worked = yield from self._steps()

    def is_done(self) -> bool:
        return self._worked

    def _steps(self) -> Steps:
        """Pick it up, unless it is held."""
        if held(self.scene, self.name):
            return True
        while self.name in self.scene.taken and self.name not in self.scene.offered:
            yield self._step(12)
        for _ in range(2):
            if not (wrists := self._hands()):
                return False
            if (yield from self._take(wrists)):
                return (yield from self._lift())
            yield from self._let_go()
            if self.cause:
                break
        return False

    def _step(self, frames: float, *moves: Move, grips: Iterable[int] = ()) -> Directions:
        return self._doing(frames, Handling(self.name, moves, tuple(grips)))

    def _doing(self, frames: float, handling: Handling) -> Directions:
        return Directions([ActionSpan(_STAND, round(frames))], handlings=(handling,))

    def _refuse(self, cause: str) -> bool:
        self.cause = f"{shown(self.name)} {cause}"
        return False

    def _free_hands(self) -> list[int]:
        return [w for w in smpl.WRISTS[::-1] if self.scene.grips.get(w) in (None, self.name)]

    def _hands(self) -> list[int]:
        """The one that is asked for, or as many as the prop needs. None if it cannot be taken."""
        free, (narrow, _, long) = self._free_hands(), np.sort(self.prop.size) / self.scene.size
        width = np.ptp(grasps.extents(self.prop, self.placed, self.placed[:3, :3]), axis=0)
        across = np.delete(width, np.abs(self.placed[2, :3]).argmax()).min() / self.scene.size
        is_small = across < grasps.ONE_HAND or (narrow < 0.06 and long < 0.35)
        if self.task.joint:
            wrists = [smpl.NAMES.index(self.task.joint)]
        elif (is_small and self._weight < _LIGHT) or self.task.grip:
            wrists = free[:1] or smpl.WRISTS[1:]
        else:
            wrists = smpl.WRISTS
        if not set(wrists) <= set(free):
            self._refuse("needs a hand that holds something else. Put that down first.")
        elif len(wrists) == 2 and across > grasps.TWO_HANDS:
            self._refuse("is too wide to get both hands round. Push it, or make it smaller.")
        else:
            return wrists
        return []

    def _go_to(self, point: FloatArray, wrists: Sequence[int], placed: FloatArray | None) -> Steps:
        """Walk to where a point is within reach.

        Args:
            placed: The pose in which the prop waits there, unless it is being carried.
        """
        scene, size, headings = self.scene, self.scene.size, None
        own = self.placed if placed is None else placed
        if placed is not None and len(wrists) == 2:
            headings = grasps.headings_at(self.prop, placed)
        elif placed is not None and self.task.grip:
            out = (point - scene.box(self.name).centre)[:2]
            turns = np.radians([-100, -85, -70, -55, -40]) * side_of(wrists[0])
            headings = rot.bearing(-out) - turns if np.linalg.norm(out) > 0.02 else None
        ways = rot.forward(np.atleast_1d(self.heading if headings is None else headings))
        depths = np.ptp(grasps.extents(self.prop, own, ways.T), axis=0) / 2
        aside = 0.1 * size * np.mean([side_of(wrist) for wrist in wrists])
        # Only an arm that is nearly straight goes over the edge of a high shelf.
        is_shelved = point[2] > self._floor() + _SHELF * size
        least = np.maximum(depths + 0.31 * size, (0.44 + 0.08 * is_shelved) * size)
        if (found := grasps.stance(scene, point, headings, least, float(aside))) is None:
            return self._refuse("cannot be reached: there is no room to stand by it.")
        spot, heading = found
        if point[2] - spot[2] > highest(scene.body.skeleton, wrists[0]) - 0.05 * size:
            return self._refuse("is too high to reach. Lower it.")
        for step in self._stand_at(spot[:2], heading, spot[2]):
            yield from self._laden(step) if len(held(self.scene, self.name)) == 2 else [step]
        return True

    def _laden(self, walk: Directions) -> list[Directions]:
        """A walk that is let come to a stand by itself, from a little before its goal.

        Landing on the goal would shorten the step that brakes, and full arms cannot make up for it.
        """
        frames, size = round(walk.frames * (1 + self._weight)), self.scene.size
        goal = replace(walk.goals[0], frame=frames - 1)
        way, facing = np.append(goal.position[:2] - self.scene.here, 0), rot.forward(goal.heading)
        if np.linalg.norm(way) < 3 * _COASTED * size:
            return [walk]
        last = facing if facing @ unit(way) > 0.5 else unit(way)
        before = replace(goal.shifted(-10), positions=goal.position - _COASTED * size * last)
        beyond = replace(goal.shifted(_COASTING), positions=goal.position + 0.5 * size * last)
        return [
            Directions.to_act(_CARRY, frames - 10, before, beyond),
            Directions.to_act(_STAND, _COASTING),
        ]

    def _take(self, wrists: Sequence[int]) -> Steps:
        scene, grip = self.scene, np.array(self.task.grip) if self.task.grip else None
        point = scene.box(self.name).centre
        if self.name in scene.offered:
            way = scene.others[scene.offered[self.name]].root[-1, :2] - scene.here
            yield from self._stand_at(scene.here, float(rot.bearing(way)))
            # Its hands come under those of the giver.
            box = self.scene.box(self.name)
            lower = box.centre - 0.07 * scene.size * UP * (len(wrists) == 2)
            grip = (np.linalg.inv(self.placed) @ [*lower, 1])[:3] if grip is None else grip
        else:
            point = point if grip is None else (self.placed @ [*grip, 1])[:3]
            if not (yield from self._go_to(point, wrists, self.placed)):
                return False
        grasp = grasps.grasp_for(self.scene, self.name, wrists, self.heading, grip)
        return (yield from self._close(grasp))

    def _close(self, grasp: Grasp) -> Steps:
        """Bring the hands onto the prop, and press on until they have hold of it."""
        placed, size = self.placed, self.scene.size
        frames = self._frames_to(placed @ next(iter(grasp.values())))
        by_way_of = self._by_way_of(placed, grasp, 0, 0.7 * frames)
        # A hand must be over the table before it goes out.
        start = 0.55 * frames if self._is_high(placed) else 0.25 * frames * bool(by_way_of)
        start += 0.15 * frames * (placed[2, 3] > self._floor() + _SHELF * size)
        frames += 8 * self._is_high(placed)
        yield self._step(
            frames - 4,
            *by_way_of,
            Move(start, frames, still(placed), self._off(grasp)),
            Move(frames - 6, frames + 7, still(placed), grasp),
        )
        yield self._step(11, grips=grasp)
        misses = {wrist: np.zeros(3) for wrist in grasp}
        for attempt in range(1, TRIES + 1):
            if set(held(self.scene, self.name)) == set(grasp):
                break
            now, pressed = self.placed, self._pressed(grasp, 0.008 * attempt * size)
            for wrist in pressed.keys() - held(self.scene, self.name):
                miss = now @ grasp[wrist] - pose_of(self.scene.body, wrist)[-1]
                misses[wrist] = capped(misses[wrist] + miss[:3, 3] @ now[:3, :3], 0.1 * size)
                pressed[wrist] = shifted(pressed[wrist], misses[wrist])
            pressed |= held(self.scene, self.name)
            yield self._step(9, Move(0, 7, still(now), pressed), grips=grasp)
        return set(held(self.scene, self.name)) == set(grasp)

    def _off(self, grasp: Grasp) -> Grasp:
        return opened(grasp, (0.03 + 0.02 * len(grasp)) * self.scene.size, 0.04 * self.scene.size)

    def _pressed(self, grasp: Grasp, depth: float) -> Grasp:
        return opened(grasp, -depth)

    def _floor(self) -> float:
        return float(self.scene.feet[2])

    def _is_high(self, placed: FloatArray) -> bool:
        """Whether a hanging hand would come at it from under the table."""
        return bool(placed[2, 3] - self._floor() > 0.68 * self.scene.size)

    def _frames_to(self, placed: FloatArray) -> float:
        """For the hands to get between a place and the chest. The lower it is, the longer."""
        height = (placed[2, 3] - self._floor()) / self.scene.size
        laden = min(self._weight, 0.3) * bool(held(self.scene, self.name))
        return float(22 + 16 * max(0.9 - height, 0) + 10 * max(height - 1.2, 0) + 50 * laden)

    def _by_way_of(self, placed: FloatArray, grasp: Grasp, start: float, stop: float) -> list[Move]:
        """Hanging hands go out round a box, and up by the chest to a table or a shelf."""
        size, forward = self.scene.size, rot.forward(self.heading)
        if not self._is_high(placed):
            over = still(shifted(placed, size * (0.25 * UP - 0.1 * forward)))
            return [Move(start, stop, over, opened(grasp, 0.1 * size))] * (len(grasp) == 2)
        # Above the chest there is no room for a hand so close in.
        room = np.clip(0.6 * (placed[2, 3] - self._floor()) - 0.65 * size, 0.03 * size, 0.2 * size)
        ahead = max((placed @ own)[:3, 3] @ forward for own in grasp.values())
        back = ahead - self.scene.body.root[-1] @ forward - room
        near = shifted(placed, 0.1 * size * UP - max(back, 0) * forward)
        return [Move(start, stop, still(near), opened(grasp, 0.12 * size), stoops=False)]

    def _lift(self) -> Steps:
        placed, grasp = self.placed, held(self.scene, self.name)
        if self._weight > _HEAVIEST * len(grasp):
            yield self._step(20, grips=grasp)
            yield from self._let_go()
            hands = "both hands" if len(grasp) == 2 else "one hand"
            share = self._weight / (_HEAVIEST * len(grasp))
            return self._refuse(
                f"is too heavy: it weighs {share:.1f} times what the character can lift with "
                f"{hands}. Make it lighter, or raise the strength."
            )
        while self.name in self.scene.taken:
            yield self._step(4, grips=grasp)
        frames, size = self._frames_to(placed), self.scene.size
        carried = carrying(self.scene, self._shot, self.name, 5, frames + 5)
        clear = shifted(placed, 0.07 * size * UP)
        # From a shelf it is drawn out before it comes down.
        if placed[2, 3] > self._floor() + _SHELF * size:
            clear = shifted(clear, -self._overhang() * rot.forward(self.heading) - 0.04 * size * UP)
            carried = carrying(self.scene, self._shot, self.name, 12, frames + 5)
        up = Move(0, 14, still(clear), grasp, carried.moves[0].load)
        if len(grasp) == 2 and not self._is_high(placed):
            # It comes up past the knees before it comes in.
            up = replace(up, stop=0.75 * frames, place=still(shifted(placed, 0.45 * size * UP)))
            carried = carrying(self.scene, self._shot, self.name, 0.35 * frames, frames + 5)
        yield self._doing(
            frames + 2 + 80 * min(self._weight, 0.15), replace(carried, moves=(up, *carried.moves))
        )
        return set(held(self.scene, self.name)) == set(grasp)

    def _overhang(self) -> float:
        """How far the prop must come towards the body to be clear of what it stands on."""
        forward, size = rot.forward(self.heading), self.scene.size
        low, high = grasps.extents(self.prop, self.placed, np.column_stack([forward, UP]))
        under = self.placed[:3, 3] * [1, 1, 0] - 0.35 * size * forward + (low[1] - 0.01 * size) * UP
        edge = under @ forward + ground_of(self.scene.props).cast(under, forward).distance
        return float(np.clip(high[0] - edge + 0.02 * size, 0.05 * size, 0.25 * size))

    def _finish(self, has_worked: Callable[[], bool]) -> Steps:
        self.will_do = has_worked()
        yield from self._let_go()
        self.will_do = False
        return has_worked()

    def _let_go(self) -> Iterator[Directions]:
        placed, grasp = self.placed, held(self.scene, self.name)
        frames = self._frames_to(placed) - 4
        by_way_of = self._by_way_of(placed, grasp, 5, 5 + 0.7 * frames) if grasp else []
        off = [Move(0, 9, still(placed), self._off(grasp))] * bool(grasp)
        start = 5 + 0.5 * frames * bool(by_way_of)
        yield self._step(start + frames - 4, *off, *by_way_of, Move(start, start + frames))
