"""The backend's one entry: a shot goes in; chunks come out, and then the take."""

import gc
import logging
from functools import partial
from pathlib import Path
from typing import Any

import torch

from ..bridge.blocking import Blocking
from ..bridge.engines import TRAITS, chosen
from ..bridge.keys import Key
from ..bridge.shot import Beat, Shot
from ..bridge.take import Take
from ..rigs import smpl
from .devices import choose_device
from .live import Live, Translated
from .physics.warming import warm_tracker
from .pipeline.checks import check_engine
from .pipeline.cycles import read_clip
from .pipeline.models import Models
from .pipeline.needs import with_needs
from .pipeline.out_of_memory import Events, plain_memory_errors, with_cpu_retry
from .pipeline.passes import make
from .pipeline.ways import check_ways
from .scene.rooms import hollowed, rooms_of
from .script.sentences.blocking import block

_log = logging.getLogger(__name__)


class Backend:
    """Makes takes. Models are loaded when they are first needed, and then kept.

    Args:
        model: A weights file, or a folder of them, to use in place of the shipped ones.
        device: ``auto``, ``cpu``, ``cuda`` or ``mps``.
        text_encoder: A folder that holds the model's text encoder, in place of the hub's copy.

    Attributes:
        options: Those arguments, for starting another like it.
    """

    def __init__(
        self, model: Path | None = None, device: str = "auto", text_encoder: str | None = None
    ) -> None:
        self.device = choose_device(device)
        self.options: dict[str, Any] = {
            "model": model,
            "device": device,
            "text_encoder": text_encoder,
        }
        self.models = Models(model, self.device, text_encoder)

    @property
    def weights(self) -> Path:
        """DiP's weights."""
        return self.models.files["dip"]

    def warm_up(self) -> None:
        """Load everything now, so that the first take does not wait for it."""
        warm_tracker()
        step = Key(4, smpl.standing().moved((0, -0.02, 0)))
        self.make_take(Shot((1, 4), physics="off", engine="amdm", keys=(step,)))
        self.make_take(Shot((1, 2), physics="off", beats=(Beat("stand", (1, 2)),)))
        # Last, since it may need a download, and actions' own names are read without it.
        self.models.encoder.encode(["stand"])

    def block(
        self,
        text: str,
        shot: Shot | None = None,
        frames: tuple[int, int] | None = None,
        seconds: float | None = None,
    ) -> Blocking:
        """Read a line of direction, and add its beats, targets and looks to a shot.

        Args:
            shot: Its props and other characters are what the line can name. Without one, the
                character stands alone at the origin.
            frames: The line starts on the first, and fills them if it is one action that needs
                no more. By default they are the 4 seconds after the shot's last beat.
            seconds: The line's length, in place of what it needs.
        """
        shot = shot or Shot((1, 1))
        reader = self.models.line_reader() if TRAITS[chosen(shot.engine)].knows_actions else None
        return with_needs(block(reader, text, shot, frames, seconds), self.models)

    def make_take(self, shot: Shot, record: bool = False) -> Take:
        """The finished take, for callers that have no use for chunks."""
        return next(event for event in self.generate(shot, record) if isinstance(event, Take))

    def generate(self, shot: Shot, record: bool = False, live: Live | None = None) -> Events:
        """Yield a chunk for about every half second of motion, and last the take.

        Under physics the loop is closed: each plan continues from what the simulated body did.
        A chunk replaces any earlier ones from its start on: under auto physics a take goes back a
        little where the body loses its plan. A live take never does.
        A final take is the preview's performed again, so its chunks go through the shot twice.
        So do those of a shot with keys, which is filled first and then performed.
        The engine cloc plans and acts in one pass, whatever the shot has.
        The chunks of several characters take turns. Close the generator to cancel.
        If a GPU runs out of memory, the take starts over on the CPU, where later ones are made too.

        Args:
            record: Whether the take is to be a `RecordedTake`, of the shot's own character.
            live: Steers the take while it is made, and may end it early.
        """
        check_engine(shot, record, live)
        if shot.trim and shot.motion is None:
            shot = read_clip(shot, self.block)
        if rooms := rooms_of(shot):
            shot, live = hollowed(rooms, shot), live and Translated(live, partial(hollowed, rooms))
        if not live:
            check_ways(shot, self.models)

        def generate(live: Live | None) -> Events:
            return make(shot, self.models, record, live)

        with plain_memory_errors():
            if self.device.type == "cpu":
                yield from generate(live)
            else:
                yield from with_cpu_retry(generate, live, self._leave_gpu)

    def _leave_gpu(self) -> str:
        """Give back all that the models hold on the GPU, which Blender may be short of too."""
        full, self.device = self.device, torch.device("cpu")
        self.models = Models(self.options["model"], self.device, self.options["text_encoder"])
        gc.collect()
        torch.get_device_module(full).empty_cache()
        warning = (
            f"The GPU ({full}) ran out of memory, so the backend has moved to the CPU. "
            "To use the GPU again, free some of its memory and restart the backend."
        )
        _log.warning(warning)
        return warning
