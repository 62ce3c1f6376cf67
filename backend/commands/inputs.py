"""The files that a command reads without naming each, so that no output replaces one."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ...rigs.formats.amass import is_amass
from ..closd.sources import HUB_PREFIX, find_source, untargeted_source

_ENCODER_FILES = ("config.json", "model.safetensors", "*token*.json", "vocab.txt")
_MOCAP_ENDINGS = (".bvh", ".csv", ".tar.xz", ".tar.bz2")


def model_files(model: Path | None, text_encoder: str | None = None) -> Iterator[Path]:
    """The files behind ``--model`` and ``--text-encoder``."""
    if model and not str(model).startswith(HUB_PREFIX):
        yield from (model, *model.glob("*.safetensors"))
        if published := find_source(model):
            for source in filter(None, (published, untargeted_source(published))):
                yield from (source.weights, source.settings, source.mean, source.std)
    for pattern in _ENCODER_FILES:
        yield from Path(text_encoder).glob(pattern) if text_encoder else ()


def mocap_files(folders: Sequence[Path]) -> Iterator[Path]:
    """The clips, archives and tables in some folders. A pack that lies among them is none."""
    for folder in folders:
        # Nothing is read of a folder that has no captions, and it may be a whole disk.
        for path in folder.rglob("*") if (folder / "captions.csv").exists() else ():
            name = path.name.lower()
            if name.endswith(_MOCAP_ENDINGS) or (name.endswith(".npz") and is_amass(path)):
                yield path
