"""The frozen text encoder."""

from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor

from ...rigs.errors import InputError
from .bert import Bert, is_plain_bert

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_BATCH = 64


class TextEncoder:
    """Sentence and token features from a Hugging Face model name or a folder."""

    def __init__(self, source: str = DEFAULT_ENCODER) -> None:
        try:
            folder = Path(encoder_folder(source))
            self._states = Bert(folder) if is_plain_bert(folder) else AnyEncoder(folder)
        # The tokenizer's library raises nothing more exact for a damaged file.
        except Exception as error:
            raise InputError(
                f'Cannot load the text encoder "{source}". It is downloaded once from '
                "huggingface.co; without a connection, name a folder that holds it with "
                f"--text-encoder. ({(str(error) or repr(error)).splitlines()[0]})"
            ) from error

    @torch.no_grad()
    def encode(self, texts: Sequence[str]) -> Tensor:
        """Unit vectors, shape (texts, features)."""
        pooled = []
        for start in range(0, len(texts), _BATCH):
            states, mask = self._states(texts[start : start + _BATCH])
            pooled.append((states * mask[..., None]).sum(dim=1))
        return torch.nn.functional.normalize(torch.cat(pooled))

    @torch.no_grad()
    def token_states(self, text: str) -> Tensor:
        """The last layer's states, with the start and end tokens', shape (tokens, features)."""
        return self._states([text])[0][0]


class AnyEncoder:
    """As `Bert`, for any architecture that transformers knows."""

    def __init__(self, folder: Path) -> None:
        from transformers import AutoModel, AutoTokenizer
        from transformers.utils import logging

        logging.disable_progress_bar()
        # DistilBERT's file has a head that is not used, which would be reported at length.
        logging.set_verbosity_error()
        self._tokenizer = AutoTokenizer.from_pretrained(folder)
        self._model = AutoModel.from_pretrained(folder, use_safetensors=True).eval()

    def __call__(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        tokens = self._tokenizer(list(texts), padding=True, truncation=True, return_tensors="pt")
        return self._model(**tokens).last_hidden_state, tokens["attention_mask"].bool()


def encoder_folder(source: str) -> str:
    """The encoder's folder. The network is used only when there is no local copy."""
    if Path(source).is_dir():
        return source
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    files = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]
    cached = [try_to_load_from_cache(source, name) for name in files]
    if all(isinstance(path, str) for path in cached):
        return str(Path(str(cached[0])).parent)
    return str(snapshot_download(source, allow_patterns=files))
