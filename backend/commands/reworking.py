"""The commands that rework a BVH or AMASS file in its own form."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import typer

from ...bridge.directions import Limp
from ...bridge.engines import TRAITS
from ...bridge.keys import Key
from ...bridge.locks import Lock
from ...bridge.shot import Beat, Shot
from ...bridge.take import Take
from ...rigs.arrays import IntArray
from ...rigs.errors import InputError, shown
from ...rigs.formats.motion_file import read_length, read_motion_file
from ...rigs.motion import Motion
from ..outputs import save_take
from . import options
from .clips import placed
from .console import say
from .making import check_files, make, with_guidance, with_tracker

_NO_FRAMES = np.zeros(0, np.int64)

_In = Annotated[Path, typer.Argument(metavar="IN", help="A .bvh, or an AMASS .npz.")]
_Up = Annotated[Literal["Y", "Z"] | None, typer.Option(help="The file's up axis.")]
_Scale = Annotated[float | None, typer.Option(help="Metres in one of the file's units.")]
_Floor = Annotated[float | None, typer.Option(help="The floor's height, in those units.")]


def inbetween_command(
    motion_file: _In,
    keep: Annotated[str, typer.Option(help="The frames to keep, from 0, such as 0-9,40.")],
    output: options.Output,
    engine: options.Engine = "auto",
    physics: Annotated[
        options.Physics | None, typer.Option(help="By default off, or preview for the engine cloc.")
    ] = None,
    variation: Annotated[
        float, typer.Option(help="How far to stray from the likeliest motion, from 0 to 1.")
    ] = Shot.variation,
    loop: Annotated[bool, typer.Option("--loop", help="Lead the end into the start.")] = False,
    snap: Annotated[
        bool, typer.Option("--snap", help="After physics, make the kept frames exact again.")
    ] = False,
    up: _Up = None,
    scale: _Scale = None,
    floor: _Floor = None,
    seed: int = 0,
    device: options.Device = "auto",
    simulator: options.Simulator = "mujoco",
    model: options.Model = None,
    report: options.Report = None,
    record: options.Record = None,
    guidance: options.Guidance = None,
    tracker: options.Tracker = None,
) -> None:
    """Keep some frames and generate the others, of which nothing is read."""
    physics = physics or ("preview" if TRAITS[engine].needs_physics else "off")
    source = _Source(motion_file, {"model": model, "device": device}, output, report, record)
    kept = _kept_frames(keep, source.blank.frame_count)
    motion = source.read(up, scale, floor, kept)
    shot = replace(
        source.blank,
        seed=seed,
        engine=engine,
        physics=physics,
        character=motion.skeleton,
        history=_lead_in(motion, kept),
        keys=tuple(Key(frame, motion[frame : frame + 1]) for frame in kept.tolist()),
        loop=loop,
        variation=variation,
        snap=snap,
    )
    shot = with_tracker(with_guidance(shot, guidance), tracker)
    source.rework(shot, simulator, kept if physics == "off" or snap else _NO_FRAMES)


def redo_command(
    motion_file: _In,
    lock: Annotated[str, typer.Option(help="The parts to keep, such as legs,left_arm.")],
    output: options.Output,
    text: Annotated[str, typer.Argument(help='What the other parts do, such as "wave".')] = "",
    physics: options.Physics = "off",
    up: _Up = None,
    scale: _Scale = None,
    floor: _Floor = None,
    seed: int = 0,
    device: options.Device = "auto",
    model: options.Model = None,
    text_encoder: options.Encoder = None,
    report: options.Report = None,
) -> None:
    """Keep some parts of the body as they move, and generate the others."""
    backend = {"model": model, "device": device, "text_encoder": text_encoder}
    source = _Source(motion_file, backend, output, report, None)
    motion = source.read(up, scale, floor)
    shot = replace(
        source.blank,
        seed=seed,
        physics=physics,
        character=motion.skeleton,
        history=motion[:1],
        beats=(Beat(text, source.blank.frames),) if text else (),
        lock=Lock(tuple(lock.replace(",", " ").split()), motion),
    )
    source.rework(shot)


def simulate_command(
    motion_file: _In,
    output: options.Output,
    physics: options.Physics = "final",
    up: _Up = None,
    scale: _Scale = None,
    floor: _Floor = None,
    gravity: Annotated[float, typer.Option(help="In m/s^2.")] = 9.81,
    strength: Annotated[float, typer.Option(help="A factor on the joints' torque limits.")] = 1.0,
    mass: Annotated[float | None, typer.Option(help="In kg. By default, from the size.")] = None,
    assist: Annotated[
        str, typer.Option(help="Frames, from 0, on which assist is allowed, such as 10-40,75.")
    ] = "",
    limp: Annotated[
        str, typer.Option(help="Frames, from 0, on which the body goes limp, such as 40-120.")
    ] = "",
    limp_amount: Annotated[float, typer.Option(help="How limp, from 0 to 1.")] = 1.0,
    protect: Annotated[
        bool, typer.Option("--protect", help="A limp body protects itself as it falls.")
    ] = False,
    seed: int = 0,
    device: options.Device = "auto",
    simulator: options.Simulator = "mujoco",
    report: options.Report = None,
    record: options.Record = None,
    tracker: options.Tracker = None,
) -> None:
    """Make existing motion physical. What is not given of --up, --scale and --floor is inferred."""
    slack = tuple(Limp(each, limp_amount, protect=protect) for each in _ranges(limp, "--limp"))
    if not slack and (protect or limp_amount != 1):
        raise InputError("--limp-amount and --protect need frames. Give those with --limp.")
    source = _Source(motion_file, {"device": device}, output, report, record)
    blank = replace(source.blank, assist=_ranges(assist, "--assist"), limp=slack)
    motion = source.read(up, scale, floor)
    shot = replace(
        blank,
        seed=seed,
        physics=physics,
        character=motion.skeleton,
        motion=motion,
        gravity=gravity,
        strength=strength,
        mass=mass,
    )
    source.rework(with_tracker(shot, tracker), simulator)


def cycle_command(
    motion_file: _In,
    output: options.Output,
    speed: Annotated[float | None, typer.Option(help="In m/s. By default, its own.")] = None,
    in_place: options.InPlace = False,
    up: _Up = None,
    scale: _Scale = None,
    floor: _Floor = None,
    report: options.Report = None,
) -> None:
    """Cut one seamless period from existing motion. For a prompt, use the command clips."""
    source = _Source(motion_file, {"device": "cpu"}, output, report, None)
    motion = source.read(up, scale, floor)
    shot = replace(source.blank, character=motion.skeleton, physics="off", loop=True)
    source.rework(replace(shot, motion=motion, trim=True, speed=speed), in_place=in_place)


class _Source:
    """A file to rework. Its length and the outputs are checked before its frames are read.

    Attributes:
        blank: A shot of the file's length and rate.
    """

    def __init__(
        self,
        path: Path,
        backend: dict[str, Any],
        output: Path,
        report: Path | None,
        record: Path | None,
    ) -> None:
        self._path, self._backend, self._outputs = path, backend, (output, report, record)
        frames, fps = read_length(path)
        try:
            # A frame time is written with a few digits, which can put the top rate over its limit.
            self.blank = Shot((0, frames - 1), fps=round(fps, 2))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        check_files(self.blank, backend, *self._outputs, path)

    def read(
        self, up: str | None, scale: float | None, floor: float | None, kept: IntArray | None = None
    ) -> Motion:
        self._file = read_motion_file(self._path, up, scale, floor, kept)
        placement = self._file.placement
        say(
            f"Read {self._path} as {placement.up} up, {placement.scale:.4g} m to the unit, with "
            f"the floor at {placement.floor:.4g}. Override these with --up, --scale and --floor."
        )
        return replace(self._file.motion, fps=self.blank.fps)

    def rework(
        self,
        shot: Shot,
        simulator: str | None = None,
        copied: IntArray = _NO_FRAMES,
        in_place: bool = False,
    ) -> None:
        """An output of the file's format is written in the file's own form."""
        file, output = self._file, self._outputs[0]

        def save(take: Take) -> None:
            if output.suffix.lower() == file.suffix:
                file.write(placed(take, in_place).motion, copied, output)
            else:
                save_take(shot, placed(take, in_place), output)

        make(shot, simulator, self._backend, *self._outputs, self._path, save)


def _kept_frames(text: str, count: int) -> IntArray:
    kept = np.zeros(count, dtype=bool)
    for first, last in _ranges(text, "--keep"):
        if last >= count:
            raise InputError(f"--keep names frame {last}. The file has frames 0 to {count - 1}.")
        kept[first : last + 1] = True
    if not kept.any():
        raise InputError("--keep names no frame. Write them like 0-9,40.")
    return np.flatnonzero(kept)


def _lead_in(motion: Motion, kept: IntArray) -> Motion | None:
    """Where frame 0 is not kept: the first kept pose, as far back as its own speed puts it."""
    if (first := int(kept[0])) == 0:
        return None
    known = int(np.count_nonzero(kept[:8] - np.arange(len(kept[:8])) == first))
    step = (motion.root[first + known - 1] - motion.root[first]) / max(known - 1, 1)
    return motion.sample([first, first]).moved(np.outer([-2 - first, -1 - first], step * [1, 1, 0]))


def _ranges(text: str, option: str) -> tuple[tuple[int, int], ...]:
    """Frames and ranges, with commas or spaces between them."""
    ranges = []
    for part in re.sub(r"\s*-\s*", "-", text).replace(",", " ").split():
        if not (match := re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", part)):
            raise InputError(f"{shown(part)} is not a frame or a range. Write them like 10-40,75.")
        first, last = int(match[1]), int(match[2] or match[1])
        if last < first:
            raise InputError(f"{option} has {first}-{last}. Put the earlier frame first.")
        ranges.append((first, last))
    return tuple(ranges)
