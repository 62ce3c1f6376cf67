"""Following a shot's beats as they unfold, since a task may end its beat early."""

from dataclasses import replace

from ...bridge.directions import PAIRED
from ...bridge.report import TaskResult
from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..scene.props import Scene
from ..steering.directions import UNDIRECTED, ActionSpan, Directions, Notes
from .tasks import RunningTask, start_task
from .timeline import Timeline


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
        self._step, self._step_start = UNDIRECTED, 0

    def directions(self, now: int, scene: Scene, knows_postures: bool) -> Directions:
        """What is asked for from the take's frame ``now`` on, which ``scene`` has led up to.

        Args:
            knows_postures: As the engine has it.
        """
        timeline, (beat, _, stop) = self.timeline, self.timeline.beat_at(now)
        # A paired beat is directed from outside, for both at once.
        beat = None if beat and beat.task and beat.task.kind in PAIRED else beat
        timeline.see(now, scene)
        among = replace(scene, props=timeline.obstacles)
        asked, running = replace(timeline.directions(now, self._key), scene=among), self._running
        if beat is None or beat.task is None:
            self._running = None
            return asked
        # A live shot's beat may be changed while its task is under way.
        if running is None or (beat.task, beat.text) != (running.task, running.text):
            self._running = start_task(beat.task, beat.text, scene, knows_postures)
            self._scenes = []
        if running is not self._running or now >= self._step_start + self._step.frames:
            self._step, self._step_start = self._next_step(), now
        step, begun = self._step, now - self._step_start
        own = [goal.shifted(-begun) for goal in step.goals if goal.frame > begun - 1]
        task = beat.task if step.text == beat.text else None
        notes = Notes.on(beat if task else None)._replace(times=None)
        spans = [ActionSpan(step.text, min(step.frames - begun, stop - now), notes)]
        return replace(asked, spans=spans, goals=asked.goals + own, task=task)

    def _next_step(self) -> Directions:
        """The earlier ones are gone through again, as no snapshot can keep a generator's place."""
        running = self._running
        assert running
        self._scenes.append(running.scene)
        steps = running.steps()
        for scene in self._scenes:
            running.scene = scene
            step = next(steps)
        return step

    def observe(self, now: int, scene: Scene) -> None:
        """Take in the frames that were just performed, of which ``now - 1`` is the last."""
        if (running := self._running) is None:
            return
        running.scene = scene
        _, start, stop = self.timeline.beat_at(now - 1)
        done = running.is_done()
        if done or now >= stop:
            first, last = (self.timeline.shot_frame(index / FPS) for index in (start + 1, now))
            self.results.append(TaskResult(running.text, running.task.kind, (first, last), done))
            self.timeline.end_beat(now, running.afterwards)
            self._running = None
