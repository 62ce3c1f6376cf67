"""Keys in a shot that handles props.

A grip has to last from gap to gap, and to close on what the body really does. So the whole shot is
played in one go, led from key to key, and is then eased onto them.
"""

from collections.abc import Generator
from dataclasses import replace
from itertools import pairwise

from ...bridge.engines import chosen
from ...bridge.keys import Key
from ...bridge.report import GapResult
from ...bridge.shot import Shot
from ...bridge.take import Chunk
from ..inbetween.holds import is_hold
from ..inbetween.snap import on_keys
from .finish import Draft
from .gaps import Filler
from .in_hand import in_hand
from .keyed import fill_shot
from .retakes import changed

# In a longer gap, a hand has time to go back to carrying its prop.
_BRIEF_SECONDS = 1.5


def from_first_key(shot: Shot) -> Shot:
    """With a history, if it has none and starts on a key."""
    first = (key.pose for key in shot.keys if key.frame == shot.frames[0] and "root" in key.parts)
    return replace(shot, history=next(first, None)) if shot.history is None else shot


def on_its_keys(draft: Draft, filler: Filler) -> Generator[Chunk, None, Draft]:
    """Without physics it meets them, and gaps of which nothing is asked are filled as any are."""
    shot, first = draft.shot, draft.shot.frames[0]
    draft = replace(draft, gaps=[GapResult(shot.frames, chosen(shot.engine))])
    if draft.simulated:
        return draft
    motion, free = on_keys(shot, draft.motion), set[int]()
    whole = sorted((key for key in shot.keys if key.is_whole), key=lambda key: key.frame)
    for one, other in pairwise(whole):
        busy = [each.frames for each in shot.beats]
        busy += [each.frames for each in shot.looks] + [each.frames for each in draft.tasks]
        if other.frame - one.frame > _BRIEF_SECONDS * shot.fps and not is_hold(
            one.pose, other.pose
        ):
            busy += [hold.frames for hold in draft.holds]
        if not any(start < other.frame and one.frame < end for start, end in busy):
            free.update(range(one.frame + 1, other.frame))
    if free:
        kept = (frame for frame in range(first, shot.frames[1] + 1) if frame not in free)
        keys = [Key(frame, motion[frame - first :][:1]) for frame in kept]
        keys += [key for key in shot.keys if key.frame in free]
        rest = replace(shot, keys=tuple(keys), beats=(), looks=(), holding=())
        filling = changed(fill_shot(rest, filler), lambda chunk: replace(chunk, progress=1.0))
        motion = (yield from filling).motion
    carried = in_hand(shot, draft.carried, draft.holds, draft.motion, motion)
    return replace(draft, motion=motion, carried=carried)
