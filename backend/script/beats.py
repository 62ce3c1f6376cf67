"""Following a shot's beats as they unfold, since a task may end its beat early."""

from collections.abc import Iterator
from dataclasses import replace

from ...bridge.directions import Task
from ...bridge.report import TaskResult
from ...rigs.motion import Motion
from ..diffusion.features import FPS
from ..pin.goals import Goal
from ..scene.props import Scene
from ..steering.directions import Directions
from .tasks import RunningTask, Step, start_task
from .timeline import Timeline


class Script:
    """Says what the character is asked to do next.

    Args:
        key: A pose for the timeline's last frame to reach.

    Attributes:
        results: One for each task whose beat is over.
    """

    def __init__(self, timeline: Timeline, key: Motion | None = None) -> None:
        self.timeline, self._key = timeline, key
        self.results: list[TaskResult] = []
        self._running: RunningTask | None = None
        self._steps: Iterator[Step] = iter(())
        self._step, self._step_start = Step("", 0), 0

    @property
    def task(self) -> Task | None:
        """The task under way, while its beat's own text is being acted."""
        return (
            self._running.task if self._running and self._step.text == self._running.text else None
        )

    def directions(self, now: int, scene: Scene, knows_postures: bool) -> Directions:
        """What is asked for from the take's frame ``now`` on. ``scene`` has led up to that."""
        timeline = self.timeline
        texts, goals = self._next_step(now, scene, knows_postures)
        aims = timeline.aims_from(now, self._key)
        aims = replace(aims, simulated=timeline.shot.physics != "off", task=self.task)
        among = replace(scene, props=timeline.obstacles)
        return Directions(texts, goals, aims, among, timeline.steady_frames(now))

    def _next_step(
        self, now: int, scene: Scene, knows_postures: bool
    ) -> tuple[list[tuple[str | None, int]], list[Goal]]:
        """The texts to come, each with its number of frames, and the goals, counted from now.

        Args:
            knows_postures: As the planner has it.
        """
        timeline = self.timeline
        goals, (beat, _, stop) = timeline.goals_from(now), timeline.beat_at(now)
        # A live shot's beat may be changed while its task is under way.
        if (running := self._running) and not (
            beat and (beat.task, beat.text) == (running.task, running.text)
        ):
            self._running = None
        if beat is None or beat.task is None:
            return timeline.texts_from(now), goals
        if self._running is None:
            self._running = start_task(beat.task, beat.text, scene, knows_postures)
            self._steps, self._step, self._step_start = self._running.steps(), Step("", 0), now
        if now >= self._step_start + self._step.frames:
            self._step, self._step_start = next(self._steps), now
        begun = now - self._step_start
        own = [goal.shifted(-begun) for goal in self._step.goals if goal.frame > begun - 1]
        return [(self._step.text, min(self._step.frames - begun, stop - now))], goals + own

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
