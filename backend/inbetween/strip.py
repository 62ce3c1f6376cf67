"""A keyed shot's frames in one row with its history and future, of which some are known."""

from dataclasses import replace

import numpy as np

from ...bridge.shot import Shot
from ...rigs import smpl
from ...rigs.motion import Motion, concatenate
from .gap import Gap
from .loops import next_lap

_CONTEXT_SECONDS, _AFTER_SECONDS = 0.6, 0.1
# In m/s: a joint that is this fast, or changes speed by this much in a frame, has been cut to.
_CUT_SPEED, _CUT_CHANGE = 25.0, 9.0


class Strip:
    """Indices count from the history's first pose.

    Attributes:
        known: The frames that were given.
        first_frame: The shot's frame of index 0.
    """

    def __init__(self, shot: Shot) -> None:
        self._loops = shot.loop
        whole = [key for key in shot.keys if key.is_whole]
        blank = smpl.standing(shot.character, shot.frame_count, shot.fps)
        history = shot.history or blank[:1]
        if any(key.frame == shot.frames[0] for key in whole) and (shot.loop or not shot.history):
            history = blank[:0]
        # One pose means standing still in it.
        history, future = (
            part.sample([0, 0, 0]) if len(part) == 1 else part
            for part in (history, shot.future or blank[:0])
        )
        self.motion = concatenate([history, blank, future])
        self.first_frame = shot.frames[0] - len(history)
        self.known = np.ones(len(self.motion), dtype=bool)
        self.known[len(history) : len(history) + len(blank)] = False
        for key in whole:
            self.write(key.frame - self.first_frame, key.pose)
            self.known[key.frame - self.first_frame] = True
        self._given, self._written = np.flatnonzero(self.known), 0

    def write(self, index: int, motion: Motion) -> None:
        frames = slice(index, index + len(motion))
        self.motion.root[frames], self.motion.rotations[frames] = motion.root, motion.rotations
        self._written = frames.stop

    def frames(self, first: int, last: int) -> Motion:
        return self.motion[first - self.first_frame : last + 1 - self.first_frame]

    def before(self, index: int) -> Motion:
        """What leads up to an index, as far back as the last cut."""
        count = round(_CONTEXT_SECONDS * self.motion.fps) + 2
        backward = self.motion.sample(np.arange(index - 1, max(index - count, 0) - 1, -1))
        return self.motion[index - _unbroken(backward) : index]

    def gap(self, first: int, stop: int) -> Gap:
        """The gap of the indices ``first:stop``, once all before it is filled."""
        key, count = self.motion[stop : stop + 1], round(_AFTER_SECONDS * self.motion.fps) + 2
        gap = Gap(self.before(first), key, stop - first + 1)
        onward = self._given[np.searchsorted(self._given, stop) :][: count + 1]
        dense = int(np.count_nonzero(onward - np.arange(len(onward)) == stop))
        after = self.motion[stop : stop + dense]
        if self._loops and stop + dense == len(self.motion):
            lap = self.motion[: min(count + 1, max(first, self._written))]
            after = concatenate([after, next_lap(lap, self.motion[-1:])[1:]])
        if len(after) > 1:
            return replace(gap, after=after[1 : _unbroken(after)] or None)
        if len(onward) < 2:
            return gap
        later = self.motion[onward[1] : onward[1] + 1]
        return replace(gap, after=later, wait=int(onward[1] - stop))


def _unbroken(motion: Motion) -> int:
    """How many frames the motion has before its first cut."""
    velocity = np.diff(motion.positions, axis=0) * motion.fps / smpl.size(motion.skeleton)
    speed = np.linalg.norm(velocity, axis=-1).max(axis=1)
    change = np.linalg.norm(np.diff(velocity, axis=0), axis=-1).max(axis=1) > _CUT_CHANGE
    # Of two steps that differ so much, the faster one is the cut.
    cuts = np.flatnonzero(change) + (speed[1:] > speed[:-1])[change]
    return int(min([len(motion) - 1, *cuts, *np.flatnonzero(speed > _CUT_SPEED)])) + 1
