"""Finding where in a trial the common actions happen.

A trial's caption covers all of it: the wait before the jump, the walk back after the kick. A model
trained on that alone learns that "jump" mostly means standing. So each action here has words that
the caption must contain, a geometric test for the frames on which it is about to happen, and the
phrases that those frames are given. The tests and phrases are model-labelled.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ...rigs.arrays import BoolArray, FloatArray
from .cues import Cues


@dataclass(frozen=True)
class Action:
    """Something that animators ask for by name.

    Attributes:
        share: Its part of the training draws, relative to the other actions.
        caption: A pattern that the trial's caption must match.
        ahead: Marks the frames from which the action comes next. It sees the left side only;
            the right side's frames are found on the mirrored clip.
        phrases: Separated by ``|``. Those that name no side are used for both sides.
        steered: Marks further frames that fit the phrases only when a target is given with them.
        right_handed: Phrases that name no side mean the right one.
    """

    share: float
    caption: str
    ahead: Callable[[Cues], BoolArray]
    phrases: str
    steered: Callable[[Cues], BoolArray] | None = None
    right_handed: bool = False

    def fits(self, caption: str) -> bool:
        return re.search(self.caption, caption.lower()) is not None


def _window(values: NDArray[Any], first: int, last: int) -> NDArray[Any]:
    """For each frame, the values from ``first`` to ``last`` frames ahead; the end holds."""
    padded = np.pad(values, (0, last), mode="edge")
    return sliding_window_view(padded[first:], last - first + 1)


def _soon(mask: BoolArray, first: int = 4, last: int = 30) -> BoolArray:
    return np.asarray(_window(mask, first, last).any(axis=1))


def _stays(mask: BoolArray, first: int = 22, last: int = 32) -> BoolArray:
    return np.asarray(_window(mask, first, last).all(axis=1))


def _turn(cues: Cues, frames: int = 32) -> FloatArray:
    return np.asarray(np.degrees(_window(cues.turn, frames, frames)[:, 0] - cues.turn))


def _going(cues: Cues, slowest: float, fastest: float) -> BoolArray:
    along = (cues.forward > slowest) & (cues.forward < fastest)
    return _stays(along & (np.abs(cues.leftward) < 0.4 * cues.forward))


def _straight(cues: Cues, slowest: float, fastest: float) -> BoolArray:
    return _going(cues, slowest, fastest) & (np.abs(_turn(cues)) < 15)


def _leaps(cues: Cues) -> BoolArray:
    """From the wind-up to the landing."""
    lifts_off = cues.airborne & ~np.roll(cues.airborne, 1) & _stays(cues.airborne, 0, 5)
    return _soon(lifts_off, 1, 30) | _soon(lifts_off[::-1], 0, 14)[::-1]


def _plain(verbs: str) -> str:
    """A pattern for captions that name the verb and no style."""
    neutral = (
        "normal|regular|casual|neutral|male|straight|forward|slow|fast|quick|brisk|start|stop|stand|"
        "still|to|and|turn|turns|veer|left|right|around|in|place|degree|smooth|repeated|figure|eight|"
        "back|backward|backwards|sideways|both|directions|opposite|direction|change|angle|go|"
        "navigate|on|a|diagonal|wander|digital|wide|tight|circle|circles|through|sudden|down|walk"
    )
    return rf"^(?=.*\b({verbs}))([^a-z]*\b({verbs}|{neutral})(ing|ning|ging)?\b)+[^a-z]*$"


_WALK, _RUN = _plain("walk|turn"), _plain("run|jog")
_JUMP = r"^(?!.*(kick|flip|jack|twist|turn|side|\d\d)).*\bjump"
_PUNCH = r"punch|boxing"
_SIT = r"\bsit"

ACTIONS = (
    Action(
        5,
        "",
        lambda c: _stays(c.still, 0, 32),
        "stand still|stand|idle|wait|standing still|do nothing|stay in place|stop|"
        "a person stands still|someone is standing and waiting|stand and relax",
    ),
    Action(
        3,
        "",
        lambda c: _stays(c.upright & (c.speed < 0.12), 26, 36) & _soon(c.still, 24, 45) & ~c.still,
        "stand still|stand|idle|wait|stop|come to a stop|stop walking|a person stands still",
    ),
    Action(
        12,
        _WALK,
        lambda c: _straight(c, 0.8, 1.6),
        "walk forward|walk|walking|walk straight ahead|walk forwards|go forward|keep walking|"
        "a person walks forward|someone is walking|walk to the target|walk over there",
        steered=lambda c: _soon(c.speed > 0.3) & _stays(c.upright & (c.forward > -0.25), 0, 32),
    ),
    Action(
        1.5,
        _WALK,
        lambda c: _straight(c, 0.4, 0.85) & (c.forward < 0.85),
        "walk slowly|slow walk|stroll|amble along|a person walks forward slowly",
    ),
    Action(
        1.5,
        _WALK,
        lambda c: _straight(c, 1.5, 2.2),
        "walk quickly|walk fast|brisk walk|hurry along|a person walks forward quickly",
    ),
    Action(
        2,
        _WALK,
        lambda c: _stays(c.forward < -0.4) & (np.abs(_turn(c)) < 20),
        "walk backward|walk backwards|step back|back away|a person walks backwards",
    ),
    Action(
        1,
        "side",
        lambda c: _stays((c.leftward > 0.25) & (np.abs(c.forward) < 0.3)) & (np.abs(_turn(c)) < 20),
        "step to the left|sidestep left|walk sideways to the left|a person sidesteps to their left",
    ),
    Action(
        1.5,
        _WALK,
        lambda c: _going(c, 0.5, 1.8) & (_turn(c) > 35),
        "walk and turn left|walk in a circle to the left|veer left|a person walks, turning left",
    ),
    Action(
        1,
        _WALK,
        lambda c: _stays(c.speed < 0.45, 0, 32) & (_turn(c) > 45),
        "turn left|turn to the left|turn around|turn in place|a person turns around to their left",
    ),
    Action(
        9,
        _RUN,
        lambda c: _straight(c, 1.9, 8),
        "run|run forward|running|jog|jog forward|sprint|run straight ahead|start running|"
        "a person runs forward|someone is jogging|run to the target",
        steered=lambda c: _soon(c.speed > 1.9, 0, 32),
    ),
    Action(
        0.7,
        _RUN,
        lambda c: _going(c, 1.7, 8) & (_turn(c) > 30),
        "run and turn left|run in a circle to the left|a person jogs, turning left",
    ),
    Action(
        6,
        _JUMP,
        lambda c: (
            _leaps(c) & _stays(c.speed < 0.85, 0, 32) & _stays(c.speed[::-1] < 0.85, 0, 14)[::-1]
        ),
        "jump|jump up|jump in place|jump up and down|jumping|a person jumps|jump straight up",
    ),
    Action(
        2.5,
        _JUMP,
        lambda c: _leaps(c) & _soon(c.forward > 1.0) & (np.abs(_turn(c)) < 30),
        "jump forward|leap forward|long jump|forward jump|a person jumps forward",
    ),
    Action(
        5,
        _SIT,
        lambda c: _stays(c.seated, 42, 48) & ((c.speed < 0.5) & (np.abs(_turn(c)) < 45) | c.seated),
        "sit down|sit|sit down on a chair|take a seat|sit on the bench|sitting|stay seated|"
        "a person sits down|someone sits on a chair",
        steered=lambda c: _stays(c.seated, 55, 60),
    ),
    Action(
        2,
        _SIT + "|squat|crouch|get up",
        lambda c: (c.height < 0.8) & _stays(c.upright, 38, 44),
        "stand up|get up|get up from the chair|rise|a person stands up|stand|stand still",
    ),
    Action(
        1.5,
        "squat|crouch|bending knees|duck",
        lambda c: _stays(c.crouched, 26, 32),
        "crouch|crouch down|squat|squat down|duck down|a person crouches",
    ),
    Action(
        3,
        _PUNCH,
        lambda c: _soon(c.punching, 2, 28),
        "punch|throw a punch|punching|boxing|throw punches|a person punches|strike with a fist|"
        "punch with the left hand|left jab|a person punches with their left fist",
    ),
    Action(
        2,
        r"kick|geri",
        lambda c: _soon(c.kicking, 4, 32) & _stays(~c.airborne & (c.height > 0.7), 0, 32),
        "kick|kicking|front kick|throw a kick|a person kicks|kick with the left foot|"
        "a person kicks with their left leg",
        right_handed=True,
    ),
    Action(
        3,
        "^wav",
        lambda c: _window(c.waving, 22, 40).mean(axis=1) > 0.6,
        "wave|wave hello|waving|wave goodbye|greet someone with a wave|a person waves|"
        "wave with the left hand|a person waves their left hand",
        right_handed=True,
    ),
)
