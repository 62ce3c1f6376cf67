"""Following a shot's beats as they unfold, since a task may end its beat early."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from ...bridge.directions import PAIRED, Task
from ...bridge.report import TaskResult
from ...bridge.shot import Beat
from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..scene.props import Scene, as_from
from ..steering.directions import UNDIRECTED, ActionSpan, Directions, Notes
from .delivering import HandOver, PutDown, Throw
from .handling import HandlingTask
from .holding import Holding
from .pushing import Open, Slide
from .tasks import RunningTask, start_task
from .timeline import Timeline

_HANDLING: dict[str, type[HandlingTask]] = {"pick_up": HandlingTask, "put_down": PutDown}
_HANDLING |= {"throw": Throw, "hand_over": HandOver}
_HANDLING |= {"push": Slide, "pull": Slide, "open": Open}
# What follows the last step of a task.
_OVER = Directions([ActionSpan(None, 1)])
_STAND = "stand still"


@dataclass(frozen=True)
class _Steps:
    """A task's generator, and the steps that it has given. A snapshot leaves both as they are."""

    coming: Iterator[Directions] = field(default_factory=lambda: iter(()))
    given: list[Directions] = field(default_factory=list)


class Script:
    """Says what the character is asked to do next.

    Args:
        key: A pose for the timeline's last frame to reach.
        name: What the character goes by in its shot.

    Attributes:
        results: One for each task whose beat is over.
    """

    def __init__(self, timeline: Timeline, key: Motion | None = None, name: str = "") -> None:
        self.timeline, self._key, self.name = timeline, key, name
        self.results: list[TaskResult] = []
        self._running: RunningTask | None = None
        self._scenes: list[Scene] = []
        self._steps = _Steps()
        self._step, self._step_start = UNDIRECTED, 0
        self._holding = Holding()
        self._unasked: Beat | None = None

    def directions(self, now: int, scene: Scene, knows_postures: bool) -> Directions:
        """What is asked for from the take's frame ``now`` on, which ``scene`` has led up to.

        Args:
            knows_postures: As the engine has it.
        """
        timeline, (beat, _, stop) = self.timeline, self.timeline.beat_at(now)
        # A paired beat is directed from outside, for both at once.
        beat = None if beat and beat.task and beat.task.kind in PAIRED else beat
        timeline.see(now, scene)
        if now == 0:
            self._holding.begin(scene, timeline.shot)
        asked, running = timeline.directions(now, self._key), self._running
        if beat is None or beat.task is None:
            beat = self._unasked = self._unasked or _taking(scene)
        else:
            self._unasked = None
        if beat and beat.task:
            # A live shot's beat may be changed while its task is under way.
            if running is None or (beat.task, beat.text) != (running.task, running.text):
                # A grip that the last task left half made is let go before this one looks.
                self._holding.settle(now, scene, timeline.shot, None)
                scene = replace(scene, grips=self._holding.kept(scene.grips))
                self._running, self._scenes = self._start(beat, scene, knows_postures), []
            if running is not self._running or now >= self._step_start + self._step.frames:
                self._next_step(now)
            asked = self._stepped(asked, beat, now, stop)
        else:
            self._running = None
        busy = self._running.name if isinstance(self._running, HandlingTask) else None
        self._holding.settle(now, scene, timeline.shot, busy)
        self._holding.towards(now, scene, timeline.shot, asked)
        obstacles = as_from(timeline.obstacles, now / FPS)
        among = replace(scene, props=self._holding.in_the_way(obstacles, scene, busy))
        return replace(asked, scene=among, handlings=tuple(self._holding.handlings.values()))

    def offers(self, taker: str) -> list[str]:
        """The props that it holds out to the character of this name."""
        return [each.prop for each in self._holding.handlings.values() if each.offered_to == taker]

    def _start(self, beat: Beat, scene: Scene, knows_postures: bool) -> RunningTask:
        assert beat.task
        if kind := _HANDLING.get(beat.task.kind):
            return kind(beat.task, beat.text, scene, self.timeline.shot)
        return start_task(beat.task, beat.text, scene, knows_postures)

    def _stepped(self, asked: Directions, beat: Beat, now: int, stop: int) -> Directions:
        step, begun = self._step, now - self._step_start
        own = [goal.shifted(-begun) for goal in step.goals if goal.frame > begun - 1]
        is_own = step.text == beat.text and not isinstance(self._running, HandlingTask)
        task = beat.task if is_own else step.task
        notes = Notes.on(beat if task else None)._replace(times=None)
        spans = [ActionSpan(step.text, min(step.frames - begun, stop - now), notes)]
        if self._running and (rest := stop - now - spans[0].frames):
            spans.append(ActionSpan(_STAND, rest))
        paths = (*asked.paths, *(self._running.paths(begun) if self._running else ()))
        paths += tuple(replace(path, positions=path.positions[begun:]) for path in step.paths)
        asked = replace(asked, spans=[*spans, *asked.spans[1:]], goals=[*asked.goals, *own])
        if self.timeline.keys and (step.handlings or asked.key_frame >= spans[0].frames):
            # DiP would make for the key's pose, and leave the prop.
            asked = replace(asked, key=None, key_frame=0)
        return replace(asked, paths=paths, task=task)

    def _next_step(self, now: int) -> None:
        """If a snapshot has been restored since the last, the earlier ones are taken again."""
        running = self._running
        assert running
        if not self._scenes or len(self._scenes) != len(self._steps.given):
            self._steps = _Steps(running.steps())
        self._scenes.append(running.scene)
        for running.scene in self._scenes[len(self._steps.given) :]:
            self._steps.given.append(next(self._steps.coming, _OVER))
        self._step, self._step_start = self._steps.given[-1], now
        self._holding.add(self._step.handlings, now)

    def observe(self, now: int, scene: Scene) -> None:
        """Take in the frames that were just performed, of which ``now - 1`` is the last."""
        if (running := self._running) is None:
            return
        running.scene = scene
        _, start, stop = self.timeline.beat_at(now - 1)
        is_due = now >= self._step_start + self._step.frames and self._step is not _OVER
        if is_due and isinstance(running, HandlingTask):
            self._next_step(now)
        done = running.is_done() or (now >= stop and running.will_do)
        if self._unasked:
            if self._step is _OVER:
                self._running = self._unasked = None
        elif (done and not running.lasts) or now >= stop or self._step is _OVER:
            first, last = (self.timeline.shot_frame(index / FPS) for index in (start + 1, now))
            own = (running.text, running.task.kind, (first, last))
            self.results.append(TaskResult(*own, done, running.cause))
            self.timeline.end_beat(now, running.afterwards)
            self._running = None


def _taking(scene: Scene) -> Beat | None:
    """A character with no task of its own takes what is held out to it."""
    return next((Beat("take", (0, 0), Task("pick_up", prop=name)) for name in scene.offered), None)
