"""The models behind takes. Each is loaded when it is first needed, and then kept."""

from functools import cached_property, partial
from pathlib import Path

import torch
from torch import Tensor

from ...bridge.engines import TRAITS, chosen, has_read_text
from ...bridge.report import Report
from ...bridge.shot import Shot
from ...rigs.errors import InputError
from ..amdm.planner import AmdmPlanner, load_planner
from ..cloc.model import Cloc, load_cloc
from ..closd.model import TEXT_ENCODER, Closd
from ..closd.network import TEXT_SIZE
from ..closd.notes import noted
from ..closd.planner import ClosdPlanner
from ..closd.sources import Source, find_source
from ..diffusion.text import TextEncoder
from ..diffusion.weights import SHIPPED, read_about, weights_kind
from ..dip.director import Director
from ..dip.library import Library, taught_files
from ..dip.model import Dip, load_dip
from ..dip.rehearsal import rehearsed
from ..dip.version1 import TextPlanner
from ..dip.vocabulary import Vocabulary
from ..engine.planner import Planner
from ..inbetween.estimator import Estimator, load_estimator
from ..motionmcp.link import Link
from ..motionmcp.model import ServedModel
from ..motionmcp.planner import ServedPlanner
from ..physics.policy.network import TrackingPolicy, load_policy
from ..script.cues import Casting
from ..script.prompts import Prompts, RepertoirePrompts
from ..script.sentences.reading import Sentences
from ..script.sentences.wording import Wording
from ..script.words import Words

_KINDS = ("dip", "amdm", "amdm controller", "gaps", "cloc", "tracker")


class Models:
    """Args are as for `Backend`.

    Attributes:
        files: The weights file of each kind of model.
    """

    def __init__(self, model: Path | None, device: torch.device, text_encoder: str | None) -> None:
        self._given, self._device, self._encoder_folder = model, device, text_encoder
        self._taught: dict[Path, int] = {}

    @cached_property
    def files(self) -> dict[str, Path]:
        own = {"dip": self._published.weights} if self._published else {}
        paths = [self._given] if self._given and not own else []
        if self._given and self._given.is_dir():
            paths = sorted(self._given.glob("[!.]*.safetensors"))
            if not (paths or own):
                raise InputError(f"The folder {self._given} holds no .safetensors file.")
        for path in paths:
            if (kind := weights_kind(path)) not in _KINDS:
                raise InputError(f'{path} holds "{kind}". Use any of: {", ".join(_KINDS)}.')
            if own.setdefault(kind, path) != path:
                raise InputError(f'{own[kind]} and {path} both hold "{kind}". Name one of them.')
        return {k: own.get(k, SHIPPED / f"{k.replace(' ', '_')}.safetensors") for k in _KINDS}

    def planner(self, engine: str) -> Planner:
        """The planner for one take."""
        if TRAITS[engine].is_remote:
            return ServedPlanner(ServedModel.of(Link.named()))
        return {"dip": self._dip_planner, "amdm": lambda: self.amdm}[chosen(engine)]()

    def _dip_planner(self) -> Planner:
        if self._closd or not self.dip.repertoire:
            return self._closd or self._text_planner
        self._take_up_taught()
        return Director(self.library, self.casting, lambda text: self.words.read(text))

    def _take_up_taught(self) -> None:
        if self._taught != _stamps():
            for stale in ("library", "casting", "words", "sentences"):
                vars(self).pop(stale, None)

    def line_reader(self) -> Sentences | None:
        """None for weights that have no list of actions."""
        if self._published or not self.dip.repertoire:
            return None
        self._take_up_taught()
        return self.sentences

    def annotated(self, shot: Shot, report: Report) -> Report:
        """One character's report, with what it must say of the weights that made the take."""
        engines = {report.engine, *(gap.engine for gap in report.gaps)}
        if any(map(has_read_text, engines)) and self._closd:
            return noted(self._closd.model, shot, report)
        return report

    def prompts(self) -> Prompts:
        if self._published or not self.dip.repertoire:
            return self._vocabulary
        return RepertoirePrompts(self.sentences)

    @cached_property
    def library(self) -> Library:
        if self._published or not self.dip.repertoire:
            raise InputError(
                f"{self.files['dip']} has no list of actions: it is a published checkpoint, or was "
                "trained by an earlier Body Double."
            )
        self._taught = _stamps()
        return Library(self.dip, [load_dip(path).to(self._device) for path in self._taught])

    @cached_property
    def casting(self) -> Casting:
        return Casting(self.library.repertoire)

    @cached_property
    def words(self) -> Words:
        features = self.library.phrase_features(lambda texts: self.encoder.encode(texts))
        return Words(self.library.repertoire, features, lambda texts: self.encoder.encode(texts))

    @cached_property
    def sentences(self) -> Sentences:
        rehearse = partial(rehearsed, self.library, self.casting)
        return Sentences(Wording(self.words, self.casting, rehearse))

    @cached_property
    def _vocabulary(self) -> Vocabulary:
        about = {} if self._published else read_about(self.files["dip"])
        phrases = about.get("provenance", {}).get("phrases", ())
        return Vocabulary(phrases, lambda texts: self.encoder.encode(texts))

    @cached_property
    def amdm(self) -> AmdmPlanner:
        return load_planner(self._device, self.files["amdm"], self.files["amdm controller"])

    @cached_property
    def estimator(self) -> Estimator:
        return load_estimator(self.files["gaps"]).to(self._device)

    @cached_property
    def cloc(self) -> Cloc:
        return load_cloc(self.files["cloc"]).to(self._device)

    @cached_property
    def tracking_policy(self) -> TrackingPolicy:
        return load_policy(self.files["tracker"])

    @cached_property
    def dip(self) -> Dip:
        return load_dip(self.files["dip"]).to(self._device)

    @cached_property
    def _text_planner(self) -> TextPlanner:
        return TextPlanner(self.dip, self._encode)

    @cached_property
    def _published(self) -> Source | None:
        """CLoSD's checkpoint, if one takes DiP's place."""
        return find_source(self._given) if self._given else None

    @cached_property
    def _closd(self) -> ClosdPlanner | None:
        # Listing the files refuses a folder that holds a DiP of ours as well.
        if not (self.files and self._published):
            return None
        model = Closd(self._published, self._device)
        return ClosdPlanner(model, lambda text: self.encoder.token_states(text))

    @cached_property
    def encoder(self) -> TextEncoder:
        name, size = TEXT_ENCODER, TEXT_SIZE
        if not self._published:
            name, size = self.dip.text_encoder, self.dip.text_size
        source = self._encoder_folder or name
        encoder = TextEncoder(source)
        if encoder.encode([""]).shape[1] != size:
            raise InputError(
                f'The text encoder "{source}" is not the one that these weights were trained '
                f'with, which is "{name}".'
            )
        return encoder

    def _encode(self, text: str) -> Tensor:
        return self.encoder.encode([text]).to(self._device)


def _stamps() -> dict[Path, int]:
    """The taught actions' files, each with the time at which it was written."""
    return {path: path.stat().st_mtime_ns for path in taught_files()}
