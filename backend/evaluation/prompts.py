"""The prompt suite: wordings that no model may be trained or tuned on, each with its check."""

import re
from dataclasses import dataclass
from itertools import accumulate

from ...bridge.shot import Beat, Shot
from ...rigs.motion import Motion
from .checks import CHECKS

_FPS = 30


@dataclass(frozen=True)
class Line:
    """A beat's text, and the name of the check that its frames must pass."""

    text: str
    check: str
    seconds: float = 4.0


Prompt = tuple[Line, ...]

_SINGLE = (
    Line("idle in place, arms hanging loose", "stand", 3),
    Line("head straight across the room at an everyday pace", "walk"),
    Line("neutral walk cycle moving ahead", "walk"),
    Line("amble along, taking her time", "walk slowly"),
    Line("power walk, late for a meeting", "walk fast"),
    Line("back away step by step", "walk backward"),
    Line("retreat, walking in reverse", "walk backward"),
    Line("shuffle sideways over to his left", "sidestep left"),
    Line("take a few lateral steps to her right", "sidestep right"),
    Line("keep walking and bear off to the left", "walk turning left"),
    Line("round the corner to the right while walking", "walk turning right"),
    Line("pace around in a tight loop", "walk a circle", 6),
    Line("pivot to face left without going anywhere", "turn left", 3),
    Line("swivel round to the right on the spot", "turn right", 3),
    Line("do an about-face to see what is behind him", "turn around"),
    Line("sprint flat out to catch the train", "run"),
    Line("go for a steady jog down the street", "run"),
    Line("run and bank hard to the left", "run turning left"),
    Line("jog, curving off toward the right", "run turning right"),
    Line("parade march with the knees driving high", "march"),
    Line("hobble along on an injured leg", "limp", 5),
    Line("creep forward, keeping low so nobody notices", "sneak"),
    Line("shamble ahead like the undead, arms outstretched", "zombie walk"),
    Line("cross a tightrope with the arms spread wide", "walk with arms out"),
    Line("trudge home dejected, head hanging", "sad walk"),
    Line("get down and move along on all fours", "crawl", 6),
    Line("spring straight up off both feet", "jump up", 3),
    Line("one big vertical leap", "jump up", 3),
    Line("two-footed leap ahead over a puddle", "jump forward"),
    Line("jump and spin round in mid-air", "jump turn"),
    Line("keep hopping, one leg tucked up", "hop"),
    Line("warm up with a set of star jumps", "jumping jacks"),
    Line("boot the door open", "kick"),
    Line("snap a high kick with the left leg", "kick left"),
    Line("lash out with her right foot, karate style", "kick right"),
    Line("do a couple of deep knee bends", "squat"),
    Line("hunker down low behind cover", "crouch"),
    Line("sink into a long lunge", "lunge"),
    Line("settle onto the bench behind him", "sit"),
    Line("plop down into a chair", "sit"),
    Line("stoop to grab a coin off the floor", "pick up", 5),
    Line("take a deep bow for the audience", "bow"),
    Line("hold steady on one foot like a stork", "balance"),
    Line("get down and lie flat on the ground", "lie down", 6),
    Line("bust some moves on the dance floor", "dance"),
    Line("shadowbox with a flurry of blows", "punch"),
    Line("fire off jabs with the left fist", "punch left"),
    Line("slug him with a right cross", "punch right"),
    Line("greet a friend across the street with a wave", "wave"),
    Line("wave bye-bye using her left hand", "wave left"),
    Line("flag someone down, right hand waving", "wave right"),
    Line("big morning stretch, both arms to the ceiling", "reach up"),
    Line("take a swig from a bottle", "drink"),
    Line("hurl a rock overarm", "throw"),
    Line("tee off with a driver, full golf stroke", "golf swing", 5),
    Line("keep a basketball bouncing with one hand", "dribble"),
    Line("loosen up by rotating the torso from side to side", "twist"),
    Line("glance left and right, scanning the room", "look around"),
)
_CHANGES = (
    (Line("set off walking down the hall", "walk", 3), Line("come to a dead halt", "stop", 2)),
    (Line("start out at a walk", "walk", 3), Line("pick up speed into a run", "run", 3)),
    (Line("dash ahead", "run", 3), Line("ease down to a walking pace", "walk", 3)),
    (Line("wait without moving", "stand", 2), Line("jump for the ceiling", "jump up", 3)),
    (Line("lower herself onto a stool", "sit", 3), Line("get back on her feet", "rise", 3)),
    (Line("walk over to the chair", "walk", 3), Line("and sit himself down on it", "sit", 3)),
    (Line("drop into a low crouch", "crouch", 3), Line("straighten up again", "rise", 2)),
    (Line("stroll up to the gate", "walk", 3), Line("give a cheerful wave", "wave", 3)),
    (Line("advance on foot", "walk", 3), Line("back off a few paces", "walk backward", 3)),
    (Line("throw a hard punch", "punch", 2), Line("follow up with a front kick", "kick", 3)),
    (Line("do one squat rep", "squat", 3), Line("then walk away", "walk", 3)),
    (
        Line("edge over to the left", "sidestep left", 3),
        Line("edge back to the right", "sidestep right", 3),
    ),
)
SUITE: tuple[Prompt, ...] = (*((line,) for line in _SINGLE), *_CHANGES)


def shot_of(prompt: Prompt, physics: str, seed: int) -> Shot:
    """The lines one after another, from a standing start."""
    ends = list(accumulate(round(line.seconds * _FPS) for line in prompt))
    beats = tuple(
        Beat(line.text, (before + 1, end))
        for line, before, end in zip(prompt, [0, *ends], ends, strict=False)
    )
    return Shot((1, ends[-1]), _FPS, seed, physics=physics, beats=beats)


def shows(prompt: Prompt, motion: Motion) -> bool:
    """Whether each line's own frames pass its check."""
    ranges = (beat.frames for beat in shot_of(prompt, "off", 0).beats)
    return all(
        CHECKS[line.check](motion[first - 1 : last])
        for line, (first, last) in zip(prompt, ranges, strict=True)
    )


def wording(text: str) -> str:
    """A text's words without case or punctuation, which make no new wording."""
    return " ".join(re.findall(r"\w+", text.casefold()))
