"""Geometric tests of whether 3 to 8 s of the default character's motion show an action.

They hold in any place and direction, and play no part in choosing takes.
"""

from collections.abc import Callable
from functools import partial

from ....rigs.motion import Motion
from . import gaits, gestures, handling, looks, moves, postures, strikes
from .observed import Observed

_PLAIN: dict[str, Callable[[Observed], bool]] = {
    "stand": postures.stands,
    "sit still": postures.sits_still,
    "lie still": postures.lies_still,
    "sit": postures.sits,
    "cross legs": postures.crosses_legs,
    "rise": postures.rises,
    "lie down": postures.lies,
    "squat": postures.squats,
    "crouch": postures.crouches,
    "kneel": postures.kneels,
    "pick up": postures.picks_up,
    "bow": postures.bows,
    "fold": postures.folds,
    "duck": postures.ducks,
    "double over": postures.doubles_over,
    "cower": postures.cowers,
    "laugh": postures.laughs,
    "walk": gaits.walks,
    "walk slowly": gaits.walks_slowly,
    "walk fast": gaits.walks_fast,
    "walk backward": gaits.walks_backward,
    "retreat": gaits.retreats,
    "turn around": gaits.turns_around,
    "pace": gaits.paces,
    "run": gaits.runs,
    "run backward": gaits.runs_backward,
    "jog in place": gaits.jogs_in_place,
    "skip": gaits.skips,
    "march": gaits.marches,
    "limp": gaits.limps,
    "sneak": gaits.sneaks,
    "stagger": gaits.staggers,
    "stumble": gaits.stumbles,
    "zombie walk": gaits.lurches,
    "sad walk": gaits.trudges,
    "carry": gaits.carries,
    "push": gaits.pushes,
    "crawl": gaits.crawls,
    "jump up": moves.jumps_up,
    "jump forward": moves.jumps_forward,
    "bounce": moves.bounces,
    "hop": moves.hops,
    "jumping jacks": moves.does_jumping_jacks,
    "push ups": moves.does_push_ups,
    "kick": moves.kicks,
    "kick ball": moves.kicks_a_ball,
    "balance": moves.balances,
    "dance": moves.dances,
    "spin": moves.spins,
    "cartwheel": moves.cartwheels,
    "flip": moves.flips,
    "roll": moves.rolls,
    "wave": gestures.waves,
    "wave both arms": gestures.waves_both_arms,
    "clap": gestures.claps,
    "point": gestures.points,
    "offer hand": gestures.offers_a_hand,
    "beckon": gestures.beckons,
    "raise arms": gestures.raises_arms,
    "reach high": gestures.reaches_high,
    "cheer": gestures.cheers,
    "flap": gestures.flaps,
    "shrug": gestures.shrugs,
    "cross arms": gestures.crosses_arms,
    "hands on hips": gestures.has_hands_on_hips,
    "gesticulate": gestures.gesticulates,
    "argue": gestures.argues,
    "look around": looks.looks_around,
    "look back": looks.looks_back,
    "look up": looks.looks_up,
    "look down": looks.looks_down,
    "nod": looks.nods,
    "shake head": looks.shakes_head,
    "hand to head": handling.touches_head,
    "drink": handling.drinks,
    "take photo": handling.takes_a_photo,
    "check watch": handling.checks_a_watch,
    "use phone": handling.uses_a_phone,
    "hands out": handling.holds_hands_out,
    "hug self": handling.hugs_itself,
    "knock": handling.knocks,
    "work a handle": handling.works_a_handle,
    "chop": handling.chops,
    "drum": handling.drums,
    "violin": handling.plays_a_violin,
    "punch": strikes.punches,
    "guard": strikes.guards,
    "throw": strikes.throws,
    "golf swing": strikes.swings_a_club,
    "bat swing": strikes.swings_a_bat,
    "slash": strikes.slashes,
    "aim": strikes.aims,
    "archery": strikes.draws_a_bow,
    "cast": strikes.casts,
}
# Each with the sides that the suite asks for.
_SIDED: dict[str, tuple[Callable[..., bool], list[str]]] = {
    "sidestep": (gaits.sidesteps, ["left", "right"]),
    "turn": (gaits.turns, ["left", "right"]),
    "kick": (moves.kicks, ["right"]),
    "wave": (gestures.waves, ["left", "right"]),
    "point": (gestures.points, ["right"]),
    "raise hand": (gestures.raises_a_hand, ["left"]),
    "look": (looks.looks_aside, ["left"]),
    "punch": (strikes.punches, ["left"]),
    "throw": (strikes.throws, ["left"]),
}


def _passes(check: Callable[[Observed], bool], motion: Motion) -> bool:
    return bool(check(Observed(motion)))


CHECKS: dict[str, Callable[[Motion], bool]] = {
    **{name: partial(_passes, check) for name, check in _PLAIN.items()},
    **{
        f"{name} {word}": partial(_passes, partial(check, side=("left", "right").index(word)))
        for name, (check, words) in _SIDED.items()
        for word in words
    },
}
