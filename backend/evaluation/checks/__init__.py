"""Geometric tests of whether 2 to 6 s of the default character's motion show an action.

They hold in any place and direction, and play no part in choosing takes.
"""

from collections.abc import Callable
from functools import partial

from ....rigs.motion import Motion
from . import gaits, gestures, moves
from .body import Body

_PLAIN: dict[str, Callable[[Body], bool]] = {
    "stand": gaits.stands,
    "stop": gaits.stops,
    "walk": gaits.walks,
    "walk slowly": gaits.walks_slowly,
    "walk fast": gaits.walks_fast,
    "walk backward": gaits.walks_backward,
    "walk a circle": gaits.walks_a_circle,
    "turn around": gaits.turns_around,
    "run": gaits.runs,
    "march": gaits.marches,
    "limp": gaits.limps,
    "sneak": gaits.sneaks,
    "zombie walk": gaits.lurches,
    "walk with arms out": gaits.walks_arms_out,
    "sad walk": gaits.trudges,
    "crawl": gaits.crawls,
    "jump up": moves.jumps_up,
    "jump forward": moves.jumps_forward,
    "jump turn": moves.jumps_turning,
    "hop": moves.hops,
    "jumping jacks": moves.does_jumping_jacks,
    "kick": moves.kicks,
    "squat": moves.squats,
    "crouch": moves.crouches,
    "lunge": moves.lunges,
    "sit": moves.sits,
    "rise": moves.rises,
    "pick up": moves.picks_up,
    "bow": moves.bows,
    "balance": moves.balances,
    "lie down": moves.lies,
    "dance": moves.dances,
    "punch": gestures.punches,
    "wave": gestures.waves,
    "reach up": gestures.reaches_up,
    "drink": gestures.drinks,
    "throw": gestures.throws,
    "golf swing": gestures.swings_a_club,
    "dribble": gestures.dribbles,
    "twist": gestures.twists,
    "look around": gestures.looks_around,
}
_SIDED: dict[str, Callable[..., bool]] = {
    "sidestep": gaits.sidesteps,
    "walk turning": gaits.walks_turning,
    "turn": gaits.turns,
    "run turning": gaits.runs_turning,
    "kick": moves.kicks,
    "punch": gestures.punches,
    "wave": gestures.waves,
}


def _passes(check: Callable[[Body], bool], motion: Motion) -> bool:
    return bool(check(Body(motion)))


CHECKS: dict[str, Callable[[Motion], bool]] = {
    **{name: partial(_passes, check) for name, check in _PLAIN.items()},
    **{
        f"{name} {word}": partial(_passes, partial(check, side=side))
        for name, check in _SIDED.items()
        for side, word in enumerate(("left", "right"))
    },
}
