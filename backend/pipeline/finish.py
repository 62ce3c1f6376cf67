"""What every engine needs in order to finish one character's take."""

from dataclasses import dataclass, field, replace

from ...bridge.shot import Shot
from ...bridge.take import Take
from ..physics.record import Record


@dataclass(frozen=True)
class RecordedTake(Take):
    """A take with what it needs to be replayed in plain MuJoCo."""

    record: Record = field(kw_only=True)


def with_record(take: Take, record: Record | None) -> Take:
    """The take as a `RecordedTake`, if there is a record."""
    if record is None:
        return take
    return RecordedTake(take.motion, take.report, take.props, take.others, record=record)


def cut_short(shot: Shot, count: int) -> Shot:
    """What a report needs of a one-character shot that was ended after this many frames."""
    first, last = shot.frames[0], shot.frames[0] + count - 1
    if count == shot.frame_count:
        return shot
    return replace(
        shot,
        frames=(first, last),
        beats=tuple(
            replace(beat, frames=(beat.frames[0], min(beat.frames[1], last)))
            for beat in shot.beats
            if beat.frames[0] <= last
        ),
        targets=tuple(target for target in shot.targets if target.frame <= last),
        paths=tuple(path for path in shot.paths if path.frames[1] <= last),
        pushes=tuple(push for push in shot.pushes if push.frame <= last),
        assist=tuple((start, min(end, last)) for start, end in shot.assist if start <= last),
        keys=tuple(key for key in shot.keys if key.frame <= last),
        velocities=(),
        future=None,
    )
