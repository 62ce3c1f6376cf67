"""Finding where in a trial the common actions happen.

A trial's caption covers all of it: the wait before the jump, the walk back after the kick. A model
trained on that alone learns that "jump" mostly means standing. So each action here has words that
the caption must contain, a geometric test for the frames on which it is about to happen, and the
name under which the lexicon words it. The tests and wordings are model-labelled.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ...rigs import smpl
from ...rigs.arrays import BoolArray
from . import signs as s
from .cues import Cues
from .wordings import swap_sides, wordings


@dataclass(frozen=True)
class Action:
    """Something that animators ask for by name. Several entries may find the same one.

    Attributes:
        share: Its part of the training draws, relative to the other actions.
        caption: A pattern that the trial's caption must match.
        ahead: Marks the frames from which the action comes next. It sees the left side only;
            the right side's frames are found on the mirrored clip.
        phrases: Separated by ``|``. The first is its name, which brings the lexicon's wordings.
        steered: Marks further frames that fit the phrases only when a target is given with them.
        right_handed: Phrases that name no side mean the right one.
        plain: It is what a character should do when it is given no text.
    """

    share: float
    caption: str
    ahead: Callable[[Cues], BoolArray]
    phrases: str
    steered: Callable[[Cues], BoolArray] | None = None
    right_handed: bool = False
    plain: bool = False

    @property
    def name(self) -> str:
        return self.phrases.split("|")[0]

    def fits(self, caption: str) -> bool:
        return re.search(self.caption, caption.lower()) is not None

    def texts(self, side: int) -> tuple[str, ...]:
        """Its wordings that say left (1), right (-1) or neither (0)."""
        own = (text for each in self.phrases.split("|") for text in wordings(each, abs(side)))
        return tuple(swap_sides(text) if side < 0 else text for text in dict.fromkeys(own))


def _plain(verbs: str) -> str:
    """A pattern for captions that name the verb and no style."""
    neutral = (
        "normal|regular|casual|neutral|male|straight|forward|slow|fast|quick|brisk|start|stop|stand|"
        "still|to|and|turn|turns|veer|left|right|around|in|place|degree|smooth|repeated|figure|eight|"
        "back|backward|backwards|sideways|both|directions|opposite|direction|change|angle|go|"
        "navigate|on|a|diagonal|wander|digital|wide|tight|circle|circles|through|sudden|down|walk"
    )
    return rf"^(?=.*\b({verbs}))([^a-z]*\b({verbs}|{neutral})(ing|ning|ging)?\b)+[^a-z]*$"


def _style(share: float, caption: str, name: str, slowest: float = 0.35) -> Action:
    return Action(share, caption, lambda c: s.onward(c, slowest), name)


def _chore(caption: str, name: str, slowest: float = 0.4, share: float = 0.5) -> Action:
    """Something done with the hands, wherever they move and the body does not travel."""
    return Action(share, caption, lambda c: s.busy_hands(c, slowest) & s.on_the_spot(c), name)


_WALK, _RUN = _plain("walk|turn"), _plain("run|jog")
_JUMP = r"^(?!.*(kick|flip|jack|twist|turn|side|\d\d)).*\bjump"
_LIE = r"\b(lie|lay)s?\b"
_EXERCISE = "jumping jacks|range of motion|stretch"

_GETTING_ABOUT = (
    Action(5, "", lambda c: s.stays(c.still, 0, 32), "stand still", plain=True),
    Action(3, "", s.stopping, "stand still", plain=True),
    Action(
        13,
        _WALK,
        lambda c: s.straight(c, 0.8, 1.6),
        "walk forward",
        steered=lambda c: s.soon(c.speed > 0.3) & s.stays(c.upright & (c.forward > -0.25), 0, 32),
        plain=True,
    ),
    Action(1.8, _WALK, lambda c: s.straight(c, 0.35, 0.75), "walk slowly", plain=True),
    Action(1.8, _WALK, lambda c: s.straight(c, 1.55, 2.2), "walk quickly", plain=True),
    Action(
        2.5,
        _WALK,
        lambda c: s.stays(c.forward < -0.45) & (np.abs(s.turn(c)) < 15),
        "walk backward",
        plain=True,
    ),
    Action(
        3,
        "^(?!.*(sneak|dribble|jump|run|dance)).*side",
        s.sidesteps,
        "sidestep",
        right_handed=True,
    ),
    Action(
        3,
        _WALK,
        lambda c: s.going(c, 0.5, 1.8) & (s.turn(c) > 35) & (s.turn(c) < 85),
        "walk in a circle",
        right_handed=True,
        plain=True,
    ),
    Action(
        2.4,
        _WALK + "|pivot",
        lambda c: s.stays(c.speed < 0.4, 4, 32) & (s.turn(c) > 30) & (s.turn(c) < 70),
        "turn",
        right_handed=True,
        plain=True,
    ),
    Action(
        1.5,
        _WALK + "|pivot",
        lambda c: (s.mean(c.speed) < 0.4) & (s.turn(c) > 65),
        "turn around",
        right_handed=True,
        plain=True,
    ),
    Action(
        1.5,
        "^(?!.*(jump|hop|kick|flip|cartwheel))",
        lambda c: (s.turn(c) > 170) & (s.mean(c.speed) < 0.6) & s.stays(c.trunk > 0.85, 0, 32),
        "spin",
        right_handed=True,
    ),
    Action(
        7,
        _RUN,
        lambda c: s.straight(c, 2.6, 8) & s.flies(c),
        "run",
        steered=lambda c: s.soon(c.speed > 1.9, 0, 32),
        plain=True,
    ),
    Action(2, _RUN, lambda c: s.straight(c, 1.7, 3.2) & s.flies(c, 0.1), "jog"),
    Action(
        2,
        _RUN,
        lambda c: s.going(c, 1.9, 8) & (s.turn(c) > 25),
        "run in a circle",
        right_handed=True,
    ),
    Action(0.6, "run|jog", lambda c: s.stays(c.forward < -1.1), "run backward"),
    Action(0.8, "jog", s.runs_in_place, "run in place"),
    Action(0.8, "skip", lambda c: s.onward(c, 0.8) & s.flies(c, 0.1), "skip"),
    Action(
        1,
        "crawl|(cat|dog|tiger|panther|bear|cow)( \\(|$)",
        lambda c: s.stays(s.on_all_fours(c)) & s.onward(c, 0.1),
        "crawl",
    ),
    Action(
        0.5, "^(?!yoga|sun)", lambda c: s.sinks(c) & s.stays(s.on_all_fours(c), 40, 50), "crawl"
    ),
)

_STYLES = (
    Action(
        2.2,
        "^(?!.*(limp|sideways)).*(sneak|creep)",
        lambda c: s.onward(c, 0.25) & (s.mean(c.body[:, smpl.HEAD, 2]) < 1.36),
        "sneak",
    ),
    Action(
        1.3,
        "crouch|knees bent|duck under",
        lambda c: s.onward(c) & (s.mean(c.height, 20) < 0.8) & (s.mean(c.speed) < 1.5),
        "walk crouched",
    ),
    _style(1, "^walk on toes$|^(fwd )?ball walk|^silent walk", "tiptoe"),
    Action(
        1.6,
        "^(soldiers )?march",
        lambda c: s.onward(c) & s.soon(c.body[:, smpl.KNEES, 2].max(axis=1) > 0.68),
        "march",
    ),
    Action(1.6, "^limp|wounded leg|hurt leg|bad leg|painful", s.limps, "limp"),
    _style(1.4, "old man|elderly", "walk like an old man", 0.2),
    Action(1.4, "drunk", lambda c: s.onward(c, 0.3, 45), "walk like a drunk"),
    _style(1.4, "^(zombie|mummy|frankenstein)", "walk like a zombie", 0.2),
    Action(
        1.1, "^(sad|depressed|mope)", lambda c: s.onward(c, 0.25) & s.hangs_head(c), "walk sadly"
    ),
    _style(1.1, "^(very )?happy|^joy|elated|jaunt|^bouncy|^excited", "walk happily", 0.6),
    _style(0.9, "walk.*(angry|anger)|^stern", "walk angrily", 0.6),
    _style(0.9, "^(macho|confident|attitude|cool|too cool|strong man walk|muscular)", "swagger"),
    _style(0.7, "^(scared|shy)", "walk fearfully", 0.25),
    _style(0.8, "^robot|^stiff walk", "walk stiffly", 0.2),
    _style(0.7, "^sexy|^lavish", "walk like a model"),
    Action(0.8, "balanc", lambda c: s.onward(c, 0.25) & s.soon(s.arms_out(c)), "walk a tightrope"),
    _style(0.7, "^carry|walk and carry|walk with box", "carry something"),
)

_JUMPS = (
    Action(5, _JUMP, s.jumps_up, "jump"),
    Action(
        2.5,
        _JUMP + "|hop forward",
        lambda c: s.leaps(c) & s.soon(c.forward > 1.0, 4, 32) & (np.abs(s.turn(c)) < 30),
        "jump forward",
    ),
    Action(
        1,
        r"(jump|hop).*(turn|twist)|^\d+( jumps?)?$",
        lambda c: s.leaps(c) & (s.turn(c, 40) > 60),
        "jump and turn",
        right_handed=True,
    ),
    Action(1.8, "hop|one foot", s.hops, "hop on one foot", right_handed=True),
    Action(1.2, "jumping jacks", s.jumping_jacks, "do jumping jacks"),
)

_LEVELS = (
    Action(6, r"\bsit", s.sits, "sit down", steered=lambda c: s.stays(c.seated, 55, 60)),
    Action(2.5, r"\bsit|squat|crouch|get(ting)? up|\blie\b", s.rises, "stand up"),
    Action(1, "", lambda c: s.stays(c.upright & (c.speed < 0.1), 0) & s.soon(c.still), "stand up"),
    Action(2.2, "squat|crouch|bending knees|duck|ground|plant", s.crouches, "crouch"),
    Action(
        0.8,
        "squats",
        lambda c: (s.swing(c.height) > 0.25) & s.stays((c.trunk > 0.5) & (c.lowest < 0.03), 0),
        "do squats",
    ),
    Action(1, "", s.kneels, "kneel"),
    Action(0.5, _LIE, lambda c: s.stays(s.flat(c)), "lie down"),
    Action(1.1, _LIE, lambda c: s.sinks(c) & s.soon(s.flat(c), 20, 180), "lie down"),
    Action(1.5, "", s.bends, "bend over"),
    Action(
        0.8,
        r"^bow$|\bbows\b|^curtsey",
        lambda c: s.soon(c.trunk < 0.75, 0, 24) | s.lately(c.trunk < 0.75, 10),
        "bow",
    ),
    Action(
        2.2, r"pick(ing|s)? (box )?up|bend, lift|scoop|lift box", s.picks_up, "pick something up"
    ),
    Action(0.8, "lunge", s.lunges, "lunge"),
    Action(
        1.2,
        "",
        lambda c: s.stays((c.feet[:, 1] > 0.15) & (c.feet[:, 0] < 0.02), 16, 44) & s.standing(c),
        "stand on one leg",
        right_handed=True,
    ),
)

_LIMBS = (
    Action(4.5, "punch|boxing", s.punches, "punch"),
    Action(4.5, "kick|geri", s.kicks, "kick", right_handed=True),
    Action(4, "^wav", lambda c: s.mean(c.waving, 22, 40) > 0.6, "wave", right_handed=True),
    Action(2, "throw|pitch|toss", s.throws, "throw", right_handed=True),
    Action(1.8, "", lambda c: s.arm_held(c, c.arms[:, 0, 2] > 0.36), "raise a hand", None, True),
    Action(
        1.5,
        "",
        lambda c: s.arm_held(c, (c.arms[:, 0, 1] > 0.42) & (c.arms[:, 0, 2] > -0.15)),
        "reach forward",
        right_handed=True,
    ),
    Action(
        1.2,
        "",
        lambda c: (
            s.stays(c.arms[..., 2].min(axis=1) > 0.33, 26, 32)
            & s.standing(c)
            & ~s.soon(c.airborne, 0, 40)
        ),
        "raise both arms",
    ),
    Action(0.8, "", lambda c: s.stays(s.arms_out(c)) & s.standing(c), "spread your arms"),
    Action(0.6, "bird|dragon|pterosaur|flap", s.flaps, "flap your arms"),
    Action(
        0.7,
        "drink|chugging|normal coffee",
        lambda c: s.stays(s.hand_at_face(c), 26, 32) & s.standing(c),
        "drink",
        right_handed=True,
    ),
    Action(
        1.2,
        "^stretch(ing| and yawn|es and)|yawn",
        lambda c: s.soon(c.arms[..., 2].min(axis=1) > 0.15, 16, 30) & s.on_the_spot(c),
        "stretch",
    ),
    Action(
        0.7,
        _EXERCISE,
        lambda c: (s.swing(c.twist) > 0.7) & s.stays(c.trunk > 0.85, 0) & (s.mean(c.speed) < 0.3),
        "twist at the waist",
    ),
    Action(
        0.9, "look|search|wait", lambda c: (s.swing(c.gaze) > 0.8) & s.standing(c), "look around"
    ),
    Action(
        2.5,
        "^(salsa|charleston|xtra|lindy|macarena|chicken dance|mickey dance|dance, twist|dance$)",
        lambda c: s.busy_hands(c, 0.6) & (s.mean(c.speed) < 0.7) & (np.abs(s.turn(c)) < 70),
        "dance",
    ),
    Action(0.6, "sword", lambda c: s.busy_hands(c, 1), "swing a sword"),
    Action(
        0.9,
        "golf - swing|^golf$",
        lambda c: s.soon(c.hand_speeds[:, 0] > 1, 0, 36),
        "swing a golf club",
    ),
    Action(0.8, "^(?!.*signals).*dribble", s.dribbles, "dribble a basketball", right_handed=True),
    _chore(r"^(sweep|mop\b)", "sweep the floor", 0.3),
    _chore("^wash.* window", "wipe a window"),
    Action(
        0.5,
        "^push.* (heavy|object)",
        lambda c: s.stays((c.arms[..., 1] > 0.2).all(axis=1)) & (s.mean(c.forward) > -0.05),
        "push something",
    ),
    _chore("^laugh", "laugh", 0.25),
    Action(0.4, "^cry", lambda c: s.stays(s.hand_at_face(c)) & s.on_the_spot(c), "cry"),
    Action(
        0.4,
        "shak(e|ing) hands|hand shake",
        lambda c: s.arm_held(c, c.arms[:, 0, 1] > 0.25),
        "shake hands",
        right_handed=True,
    ),
)

ACTIONS = (*_GETTING_ABOUT, *_STYLES, *_JUMPS, *_LEVELS, *_LIMBS)
