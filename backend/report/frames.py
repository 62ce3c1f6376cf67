"""A simulation on its shot's frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...bridge.report import FrameReport
from ...bridge.shot import Shot
from ...bridge.take import PropMotion
from ...rigs import rotations as rot
from ...rigs.arrays import BoolArray, FloatArray, IntArray, runs
from ..physics.conditions import start_frame
from ..physics.plant import FPS
from ..physics.trajectory import Reaction, Trajectory, join
from ..physics.verdict import Problem


@dataclass(frozen=True, eq=False)
class Simulated:
    """A shot's finished simulation, at the tracker's rate.

    A frame, at either rate, stands for the time since the frame before it.

    Attributes:
        opening: The body's start.
        trajectory: Every frame after that.
        floor_allowed: As `judge` takes it.
        problems: As in the engine's `Outcome`.
    """

    shot: Shot
    opening: Trajectory
    trajectory: Trajectory
    floor_allowed: bool | BoolArray
    problems: Sequence[Problem] = ()

    def frames_of(self, start: float, end: float) -> tuple[int, int]:
        """The shot's frames that overlap the tracker's frames from one time to another."""
        shot = self.shot
        first = np.floor((start - 1 / FPS) * shot.fps + 1e-6) + 1
        last = np.ceil(end * shot.fps - 1e-6)
        first, last = np.clip(np.array([first, last]) + start_frame(shot), *shot.frames)
        return int(first), int(last)

    def frames_in(self, *reactions: Reaction) -> list[tuple[int, int]]:
        """The ranges of the shot's frames on which the body was in any of these reactions."""
        found = runs(np.isin(self.trajectory.reactions, reactions))
        return [self.frames_of((start + 1) / FPS, stop / FPS) for start, stop in found]

    def props(self) -> dict[str, PropMotion]:
        if not self.opening.props:
            return {}
        before, after, share = self._between()
        return {
            name: PropMotion(
                self._sampled(path.positions),
                rot.slerp(path.rotations[before], path.rotations[after], share),
            )
            for name, path in join([self.opening, self.trajectory]).props.items()
        }

    def frame_reports(self) -> tuple[FrameReport, ...]:
        """Each of the shot's frames has the worst of the tracker's frames that it overlaps."""
        whole, part = join([self.opening, self.trajectory]), self.trajectory
        fallen = np.append(False, part.fallen(self.floor_allowed) | part.unstable)
        errors = np.append(self.opening.errors, part.errors)
        at, centres = self._indices(), self._sampled(whole.centres).tolist()
        lasts = np.minimum(np.ceil(at - 1e-6).astype(int), len(fallen) - 1)
        firsts = np.clip(np.floor(at - FPS / self.shot.fps + 1e-6).astype(int) + 1, 0, lasts)
        reports = []
        for index, span in enumerate(map(slice, firsts, lasts + 1)):
            contacts = {(c.joint, c.prop): c for frame in whole.contacts[span] for c in frame}
            reports.append(
                FrameReport(
                    frame=self.shot.frames[0] + index,
                    assist=float(whole.assist[span].max()),
                    error=float(errors[span].max()),
                    slide=float(whole.slide[span].max()),
                    penetration=float(whole.penetration[span].max()),
                    fallen=bool(fallen[span].any()),
                    centre_of_mass=tuple(centres[index]),
                    contacts=tuple(contacts.values()),
                )
            )
        return tuple(reports)

    def _indices(self) -> FloatArray:
        """Where each of the shot's frames lies among the tracker's, counting the start as 0."""
        first, last = self.shot.frames
        return (np.arange(first, last + 1) - start_frame(self.shot)) * (FPS / self.shot.fps)

    def _between(self) -> tuple[IntArray, IntArray, FloatArray]:
        last = len(self.trajectory.motion)
        at = np.minimum(self._indices(), last)
        before = at.astype(int)
        return before, np.minimum(before + 1, last), at - before

    def _sampled(self, points: FloatArray) -> FloatArray:
        before, after, share = self._between()
        return points[before] + share[:, None] * (points[after] - points[before])
