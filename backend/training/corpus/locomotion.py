"""Which of a pack's clips are plain locomotion, told by their captions."""

import re

_PACE = "(normal |regular |slow |casual |brisk |quick )?"
_TURNS = "(turn|veer|left|right|figure|zig)"
# Each kind's share of the time, and its captions. A clip is of the first kind that it matches.
KINDS = {
    "stand": (0.06, "stand|standing( still)?"),
    "walk": (0.11, f"{_PACE}walk( forward| straight)?"),
    "start": (0.13, f"(stand|start).* walk( stop| forward)?|{_PACE}walk.* (stop|stand|down).*"),
    "side": (0.07, f"(medium |short )?side ?step.*(left|right)|{_PACE}walk (backwards|sideways)"),
    "pivot": (0.11, "turn in place.*|walk, turn in place.*|walk.* turn (around|change).*"),
    "turn": (0.21, f"(start )?{_PACE}walk(,| and| forward| to)?( 90.degree| smooth)* {_TURNS}.*"),
    "jump": (0.1, "(forward |walk |run )?(jump|hop)( small)?( forward)?|.* to (hop|jump|leap) .*"),
    "crouch": (0.05, "crouch( to walk)?|walk (to crouch|crouched|bent forward)"),
    "run": (
        0.16,
        f"(stand to |start |walk to )?(run|jog)(/jog)?(,? .*({_TURNS}|stop|stand|walk).*)?",
    ),
}


def kind_of(caption: str) -> str | None:
    forms = (
        (kind, re.fullmatch(form, caption.lower().strip())) for kind, (_, form) in KINDS.items()
    )
    return next((kind for kind, match in forms if match), None)
