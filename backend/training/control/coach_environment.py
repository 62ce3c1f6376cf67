"""The coach's environment: a crowd that follows the library on random commands, and gets pushed."""

import numpy as np

from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.arrays import BoolArray, FloatArray, IntArray
from ...cloc.costs import ceiling
from ...cloc.pursuit import EASE, TURN_RATE
from ...diffusion.features import FPS
from ...physics.policy.crowd import Crowd
from ...physics.policy.observation import ARMS, PACE, SERVOS, turned
from ...physics.policy.sensor import sense_poses
from .library import AHEAD, ClipLibrary
from .observations import Following

_SEARCH_EVERY = 8
# Each command's odds, its range of speeds in m/s, and the pelvis's height in metres.
_COMMANDS = {
    "stand": (0.09, 0, 0, 0.95),
    "pivot": (0.17, 0, 0, 0.95),
    "walk": (0.14, 0.4, 1.7, 0.93),
    "sidle": (0.08, 0.25, 0.65, 0.93),
    "back": (0.09, 0.4, 1.2, 0.93),
    "run": (0.07, 1.8, 3.8, 0.92),
    "stoop": (0.03, 0.4, 1.3, 0.71),
    "duck": (0.07, 0.6, 1.4, 0.93),
    "jump": (0.16, 0.95, 1.4, 0.93),
    "squat": (0.03, 0, 0, 0.67),
    "step": (0.07, 0, 0, 0.94),
}
_ODDS, _SLOWEST, _FASTEST, _HEIGHTS = np.array(list(_COMMANDS.values())).T
_STAND, _PIVOT, _, _SIDLE, _BACK, _, _STOOP, _DUCK, _JUMP, _SQUAT, _STEP = range(len(_COMMANDS))
# A walk to the side or backward is up to this far off that way, in radians.
_ASLANT = 0.6
# A stoop is up to this much higher or lower than its command's, in metres.
_STOOPS = 0.08
# A step ends on a mark, which is up to this far from where the body would come to rest, in metres.
_STEP_LENGTH = 0.8
# How long a command lasts, in seconds. One with an obstacle goes on for so long after it.
_COMMAND, _BEYOND = (0.6, 3.5), 1.7
_PUSH_ODDS, _PUSH_FRAMES = 1 / 70, 3
# In metres: how far off an obstacle is set, the tops of hurdles, and the undersides of bars.
_OBSTACLES, _HURDLES, _BARS = (1.9, 2.8), (0.12, 0.35), (1.1, 1.6)
# A body joins a leap between these distances from its hurdle, and is pushed this much less there.
_RUN_UP, _SPARED = (1.3, 1.65), 0.25
# A pivot waits until the body is this slow, in m/s. Its clip bends by up to this, in rad/s.
_STILL, _BEND = 0.12, 0.3
# A smaller turn than this, in radians, is too far from any swivel's clip, and is the coach's.
_SWIVEL = 0.6
# Takes start at rest in a pose that no clip has, so this share of the bodies does too.
_FROM_STANDING = 0.25
# The odds that a command has an arm gesture, and the share of the way to it that a frame covers.
_GESTURE_ODDS, _GESTURE_EASE = 0.15, 0.12
# The odds of a change of gesture on a frame. Were it rare, an arm's speed would tell the policy
# where it is going, and the plan would go unread.
_RESTLESS = 1 / 14
_LEFT_ARM = np.array([SERVOS[servo].startswith("left") for servo in ARMS])


class CoachEnvironment:
    """Each body starts somewhere in a clip, keeps to it for a while, and then takes commands.

    Attributes:
        ages: How many frames each body has lived.
        edges: The top or the underside of an obstacle across each body's way at its mark, or NaN.
            It is not solid, and only guidance heeds it.
        push: The strongest push on a chest, in newtons. Each lasts a tenth of a second.
    """

    def __init__(self, library: ClipLibrary, count: int, seed: int, threads: int = 1) -> None:
        self.crowd, self.following = Crowd(count, threads), Following(library, count)
        self.push = 0.0
        self.rng = np.random.default_rng(seed)
        self.ages, self._in_clip, self._command_left, self._push_left = np.zeros((4, count), int)
        # Each command's velocity, heading and height.
        self._aims, self._pushes = np.zeros((count, 4)), np.zeros((count, 3))
        self._kinds, self._marks = np.zeros(count, int), np.zeros((count, 2))
        self.edges, self._turns = np.full(count, np.nan), np.zeros(count)
        # Its arms' angles, and which of those count.
        self._gestures = np.zeros((2, count, len(ARMS)))
        self._standing = sense_poses(smpl.standing())[0]
        still = np.tile([0, 0, 0, self._standing[0, 0]], (1, len(AHEAD), 1))
        (self._standing_frame,) = library.nearest(self._standing, still)
        # Rare kinds of clip are started in more often than their length would give.
        self._starts = np.cumsum(
            np.bincount(library.kinds)[library.kinds] ** -0.5 * ~library.regulated
        )
        self.restart(np.arange(count))

    @property
    def state(self) -> tuple[FloatArray, FloatArray]:
        """The senses and headings, as `Following` takes them."""
        return self.crowd.senses, self.crowd.spots[:, 2]

    @property
    def pushed(self) -> BoolArray:
        """Whether each body was pushed on the last frame."""
        return self._push_left > 0

    @property
    def free(self) -> BoolArray:
        """Whether each body has left its clip for commands."""
        return np.asarray(self.ages >= self._in_clip)

    def restart(self, which: IntArray) -> None:
        library = self.following.library
        frames = np.searchsorted(self._starts, self._starts[-1] * self.rng.random(len(which)))
        stands = self.rng.random(len(which)) < _FROM_STANDING
        frames[stands] = self._standing_frame
        self.crowd.place(which, np.where(stands[:, None], self._standing, library.senses[frames]))
        self.following.start(which, frames, np.zeros(len(which)))
        in_clip = np.minimum(self.rng.uniform(0, 120, len(which)), library.left[frames])
        self._in_clip[which] = in_clip * ~stands
        self.following.gesturing[which] = self._gestures[1, which] = 0
        self.edges[which] = np.nan
        self.ages[which] = self._command_left[which] = self._push_left[which] = 0

    def move(self, targets: FloatArray) -> None:
        """Simulate a frame. The bodies are then to be judged, and led."""
        count, rng = len(targets), self.rng
        self._push_left -= 1
        begins = np.flatnonzero(rng.random(count) < _PUSH_ODDS)
        newtons = rng.uniform(0, self.push, (len(begins), 1))
        newtons[np.isfinite(self.edges[begins])] *= _SPARED
        self._pushes[begins] = newtons * rot.forward(rng.uniform(-np.pi, np.pi, len(begins)))
        self._push_left[begins] = _PUSH_FRAMES
        self.crowd.step(targets, self._pushes * self.pushed[:, None])
        following = self.following
        following.advance(self.crowd.spots[:, 2])
        self._gesture(np.flatnonzero(rng.random(count) < _RESTLESS))
        following.gestures += _GESTURE_EASE * (self._gestures[0] - following.gestures)
        following.gesturing += _GESTURE_EASE * (self._gestures[1] - following.gesturing)
        self.ages += 1

    def renew(self) -> BoolArray:
        """Hand out commands, and begin leaps and swivels. Returns who has a new command."""
        following, library, (now, headings) = self.following, self.following.library, self.state
        ahead = self.ahead(self.crowd.spots[:, None, :2])[:, 0]
        due = self.told("jump") & (_RUN_UP[0] < ahead) & (ahead < _RUN_UP[1])
        if library.can_leap and len(which := np.flatnonzero(due & ~following.committed)):
            following.start(which, library.run_ups(now[which], ahead[which]), headings[which])
        still = self.told("pivot") & ~following.committed & (np.hypot(*now[:, PACE].T) < _STILL)
        self._aims[still, 2] += self._turns[still]
        self._turns[still] = 0
        turns = rot.wrap(self._aims[:, 2] - headings)
        if library.can_swivel and len(which := np.flatnonzero(still & (np.abs(turns) > _SWIVEL))):
            frames, bends = library.swivels(turns[which])
            following.start(which, frames, headings[which], bends.clip(-_BEND / FPS, _BEND / FPS))
        self._command_left -= self.free & ~(following.committed & (self._command_left <= 1))
        new = self.free & (self._command_left <= 0)
        self._hand_out(np.flatnonzero(new))
        return new

    def steer(self) -> None:
        """Hand out commands, and find the frames that suit them."""
        due = np.flatnonzero(self.renew() | self.free & (self.ages % _SEARCH_EVERY == 0))
        if len(due):
            now, headings = self.state
            self.following.steer(due, now[due], headings[due], self.courses(due))

    def told(self, *commands: str) -> BoolArray:
        """Whether each body has one of these commands."""
        kinds = [list(_COMMANDS).index(each) for each in commands]
        return np.asarray(self.free & (self._command_left > 0) & np.isin(self._kinds, kinds))

    def ahead(self, places: FloatArray, which: IntArray | slice = slice(None)) -> FloatArray:
        """How far each body's obstacle is ahead of its places, of shape (bodies, n, 2)."""
        ways = rot.forward(self._aims[which, 2])[:, None, :2]
        return np.asarray(np.sum((self._marks[which, None] - places) * ways, axis=-1))

    def courses(self, which: IntArray) -> FloatArray:
        """Where their commands would take these bodies, in the library's terms."""
        now, headings = (each[which] for each in self.state)
        aims, seconds = self._aims[which], AHEAD[:, None] / FPS
        wanted, done = turned(aims[:, :2], -headings)[:, None], 1 - np.exp(-seconds / EASE)
        places = wanted * seconds + (now[:, None, PACE] - wanted) * EASE * done
        kinds = self._kinds[which, None, None]
        mark = turned(self._marks[which] - self.crowd.spots[which, :2], -headings)[:, None]
        # Critically damped.
        stepping = mark * done + (now[:, None, PACE] - mark / EASE) * seconds * (1 - done)
        places = np.where(kinds == _STEP, stepping, places)
        turn = rot.wrap(aims[:, 2] - headings)[:, None, None] * done
        turn = turn.clip(-TURN_RATE * seconds, TURN_RATE * seconds)
        heights = now[:, None, :1] + (aims[:, None, 3:] - now[:, None, :1]) * done
        away = self.ahead(
            self.crowd.spots[which, None, :2] + turned(places, headings[:, None]), which
        )
        ducked = np.minimum(aims[:, 3:], ceiling(np.abs(away), self.edges[which, None]))
        heights = np.where(kinds == _DUCK, ducked[..., None], heights)
        return np.concatenate([places, turn, heights], axis=-1)

    def _hand_out(self, which: IntArray) -> None:
        rng, count = self.rng, len(which)
        kinds = rng.choice(len(_ODDS), count, p=_ODDS)
        spread = np.where(
            np.isin(kinds, (_STAND, _SQUAT)), 0, rng.choice([0.1, 0.5, 1.0, 2.0], count)
        )
        turn = rng.normal(0, spread) * np.where(
            np.isin(kinds, (_SIDLE, _BACK, _DUCK, _JUMP, _STEP)), 0.3, 1
        )
        # Half turns are the hardest, and the most often asked for.
        shares = rng.uniform(0.15, 1.3, count).clip(max=0.99)
        self._turns[which] = rng.choice([-np.pi, np.pi], count) * shares
        heading = self.crowd.spots[which, 2] + turn * (kinds != _PIVOT)
        off = rng.choice([-np.pi, np.pi], count) * ((kinds == _BACK) + (kinds == _SIDLE) / 2)
        way = heading + off + (off != 0) * rng.uniform(-_ASLANT, _ASLANT, count)
        velocity = rot.forward(way)[:, :2] * rng.uniform(_SLOWEST[kinds], _FASTEST[kinds])[:, None]
        heights = _HEIGHTS[kinds] + (kinds == _STOOP) * rng.uniform(-_STOOPS, _STOOPS, count)
        self._aims[which] = np.column_stack([velocity, heading, heights])
        now, spots, jumps = self.crowd.senses[which], self.crowd.spots[which], kinds == _JUMP
        aside = rot.forward(rng.uniform(-np.pi, np.pi, count)) * rng.uniform(
            0, _STEP_LENGTH, (count, 1)
        )
        self._marks[which] = (
            spots[:, :2] + 2 * EASE * turned(now[:, PACE], spots[:, 2]) + aside[:, :2]
        )
        self._kinds[which] = kinds
        met, away = jumps | (kinds == _DUCK), rng.uniform(*_OBSTACLES, count)
        edges = np.where(jumps, rng.uniform(*_HURDLES, count), rng.uniform(*_BARS, count))
        self.edges[which] = np.where(met, edges, np.nan)
        self._marks[which[met]] = (spots[:, :2] + away[:, None] * rot.forward(heading)[:, :2])[met]
        lasts = rng.uniform(*_COMMAND, count) + (kinds == _PIVOT) * _COMMAND[1] / 2
        lasts[met] = away[met] / np.hypot(*velocity[met].T) + _BEYOND
        self._command_left[which] = lasts * FPS
        left, right = rng.random((2, count, 1)) < _GESTURE_ODDS
        self._gestures[1, which] = np.where(_LEFT_ARM, left, right)
        self._gesture(which)

    def _gesture(self, which: IntArray) -> None:
        """Give those of their arms that gesture a new pose to go to."""
        gestures, (angles, used) = self.following.library.gestures, self._gestures[:, which]
        drawn = gestures[self.rng.integers(len(gestures), size=len(which))]
        self._gestures[0, which] = np.where(used, drawn, angles)
