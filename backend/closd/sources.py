"""Finding a published checkpoint's files, on disk or on the hub. It does not import torch."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ...rigs.errors import InputError

HUB_PREFIX = "hub:"
REPOSITORY = "guytevet/CLoSD"
REVISION = "de7106b947b6f70700b5320d1cd61fef4a9ebc9b"
_ON_THE_HUB = {
    "hub:closd-multi-target": "DiP_multi-target_10steps_context20_predict40/model000300000.pt",
    "hub:closd-no-target": "DiP_no-target_10steps_context20_predict40/model000200000.pt",
}
_SETTINGS, _STATISTICS = "args.json", ("Mean.npy", "Std.npy")
_HUB_STATISTICS = "data/dataset/HumanML3D"
_STATISTICS_FOLDERS = (_HUB_STATISTICS, "dataset/HumanML3D", "HumanML3D", "humanml3d")
# In the hub's layout the data folder is beside the third folder above a checkpoint's.
_LEVELS_UP = 3


@dataclass(frozen=True)
class Source:
    weights: Path
    settings: Path
    mean: Path
    std: Path
    on_the_hub: bool = False


def find_source(model: Path) -> Source | None:
    """The published checkpoint that ``model`` names, or None if it names something else."""
    if str(model).startswith(HUB_PREFIX):
        return _from_hub(str(model))
    if not model.is_dir():
        return _around(model) if model.suffix == ".pt" else None
    # Steps are padded with zeros, so the last name is the longest trained.
    if found := sorted(model.glob("model*.pt")):
        return _around(found[-1])
    if (model / _SETTINGS).exists() and not any(model.glob("*.safetensors")):
        raise InputError(f"The folder {model} has {_SETTINGS} but no model*.pt. Name the .pt file.")
    return None


def untargeted_source(source: Source) -> Source | None:
    """The no-target checkpoint that goes with a multi-target one: on the hub, or beside it."""
    folder = source.settings.parent
    beside = folder.parent / folder.name.replace("multi-target", "no-target")
    # The checkpoint that was named is usable alone, as when there is no connection.
    with suppress(InputError):
        if source.on_the_hub:
            return _from_hub("hub:closd-no-target")
        if beside != folder and beside.is_dir():
            return find_source(beside)
    return None


def _around(weights: Path) -> Source:
    # Only the folder is resolved: in the hub's cache each file is a link to a nameless blob.
    folder = weights.parent.resolve()
    if not (folder / _SETTINGS).is_file():
        raise InputError(f"{weights} needs the {_SETTINGS} that was saved with it, in its folder.")
    above = [folder, *folder.parents[:_LEVELS_UP]]
    for place in [folder, *(each / name for each in above for name in _STATISTICS_FOLDERS)]:
        mean, std = (place / name for name in _STATISTICS)
        if mean.is_file() and std.is_file():
            return Source(weights, folder / _SETTINGS, mean, std)
    raise InputError(
        f"{weights} needs HumanML3D's Mean.npy and Std.npy. Put both in its folder. They are in "
        f"{_HUB_STATISTICS} at huggingface.co/{REPOSITORY}."
    )


def _from_hub(name: str) -> Source:
    if name not in _ON_THE_HUB:
        raise InputError(f'There is no model "{name}". Use one of: {", ".join(_ON_THE_HUB)}.')
    weights = f"checkpoints/dip/{_ON_THE_HUB[name]}"
    settings = f"{weights.rpartition('/')[0]}/{_SETTINGS}"
    statistics = (f"{_HUB_STATISTICS}/{file}" for file in _STATISTICS)
    fetched, settings_file, mean, std = map(_fetched, (weights, settings, *statistics))
    return Source(fetched, settings_file, mean, std, on_the_hub=True)


def _fetched(file: str) -> Path:
    """The network is used only when there is no local copy."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(REPOSITORY, file, revision=REVISION), str):
        return Path(cached)
    try:
        return Path(hf_hub_download(REPOSITORY, file, revision=REVISION))
    # A broken transfer raises the HTTP library's own errors, which share no base with the hub's.
    except Exception as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"Cannot download {file} from huggingface.co/{REPOSITORY}. Without a connection, "
            f"name a folder that holds the checkpoint. ({cause})"
        ) from error
