"""Running `bodydouble teach`, as work for a `Background`. Nothing here touches Blender."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ...bridge.process import LAUNCHER, PROGRESS_VARIABLE, PYTHON_FLAGS
from ...rigs.errors import InputError, shown
from ...rigs.formats.bvh import bvh_from_motion, write_bvh
from ...rigs.motion import Motion
from ..install.background import Background, Cancelled
from ..install.link import BackendChoice

_PROGRESS = re.compile(r"^(\w+): (\d+)%\s", re.MULTILINE)
_LEARNED = re.compile(r"^Learned [^\r\n]*", re.MULTILINE)
_ERROR = re.compile(r"^Error: (.*)", re.MULTILINE | re.DOTALL)
_IN_THE_PANEL = {
    "or --replace.": "or tick Replace.",
    "--frames needs": "Own Range needs",
    "so give a range of its frames.": "so choose its frames with Own Range.",
    "Invalid value for '--model':": "The Model cannot be used.",
}
_LINE_WIDTH = 300


@dataclass(frozen=True, eq=False)
class Lesson:
    """One action to teach.

    Attributes:
        clip: Motion that was read from the scene, or a BVH file.
        kind: ``None`` leaves it to the backend.
        frames: The file's first and last, from 1.
        up: The file's up axis.
    """

    clip: Motion | Path
    name: str
    wordings: tuple[str, ...] = ()
    kind: str | None = None
    replace: bool = False
    frames: tuple[int, int] | None = None
    up: str = "Y"


def teach(
    task: Background, lesson: Lesson, choice: BackendChoice, variables: Mapping[str, str]
) -> str:
    """Gives the notice to show. Raises `InputError` with the backend's own error."""

    def watch() -> None:
        for step, percent in _PROGRESS.findall(task.output())[-1:]:
            task.report(f"{step}: {percent}%", int(percent) / 100)

    with TemporaryDirectory(prefix="bodydouble-", ignore_cleanup_errors=True) as scratch:
        if isinstance(file := lesson.clip, Motion):
            bvh, file = bvh_from_motion(file), Path(scratch, "action.bvh")
            write_bvh(bvh, file)
        command = [choice.python, *PYTHON_FLAGS, str(LAUNCHER), "--"]
        command += _arguments(lesson, file, choice.model)
        # A cancelled command cannot clear up, so its files go in ours. Its errors get no box.
        variables = {**os.environ, **variables, "TMPDIR": scratch, "TYPER_USE_RICH": "0"}
        variables[PROGRESS_VARIABLE] = "lines"
        try:
            failure = task.call(command, Path.cwd(), variables, watch)
        except OSError as error:
            raise InputError(
                f"Cannot run the backend's Python, {choice.python}: {error.strerror}."
            ) from None
        except Cancelled:
            # Once the action is stored, it is too late to say that nothing has changed.
            if not _LEARNED.search(task.output()):
                raise
            failure = None
    if failure is not None:
        raise InputError(_cause(failure, task.log))
    learned = _LEARNED.search(task.output())
    return learned[0] if learned else f"Learned {shown(lesson.name)}."


def _arguments(lesson: Lesson, file: Path, model: str | None) -> list[str]:
    """The user's text goes after ``=`` or ``--``, where a dash does not start an option."""
    options = [f"--wording={text}" for text in lesson.wordings]
    options += [f"--kind={lesson.kind}"] if lesson.kind else []
    options += ["--frames", *map(str, lesson.frames)] if lesson.frames else []
    options += ["--replace"] if lesson.replace else []
    options += [f"--model={model}"] if model else []
    return ["teach", *options, f"--up={lesson.up}", "--", str(file), lesson.name]


def _cause(output: str, log: Path) -> str:
    if found := _ERROR.search(output):
        message = found[1]
        for option, control in _IN_THE_PANEL.items():
            message = message.replace(option, control)
        return message
    lines = _PROGRESS.sub("", output + "\n").strip().splitlines() or ["It gave no reason."]
    return f"Teaching stopped. {lines[-1].strip()[:_LINE_WIDTH]}\nIts log is {log}."
