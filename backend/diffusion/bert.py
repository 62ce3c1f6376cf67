"""BERT's forward pass (Devlin et al., 2019), straight from a Hugging Face folder.

It gives what transformers gives, which takes two seconds to import: a third of a cold start.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional

_PLAIN = {"model_type": "bert", "hidden_act": "gelu", "architectures": ["BertModel"]}


def is_plain_bert(folder: Path) -> bool:
    """Whether the folder holds the original architecture, as the default encoder's does."""
    config = _config(folder)
    return (
        all(config.get(name) == value for name, value in _PLAIN.items())
        and config.get("position_embedding_type", "absolute") == "absolute"
        and all((folder / name).is_file() for name in ("tokenizer.json", "model.safetensors"))
    )


def _config(folder: Path) -> dict[str, Any]:
    return dict(json.loads((folder / "config.json").read_text(encoding="utf-8")))


class Bert:
    def __init__(self, folder: Path) -> None:
        self._config = _config(folder)
        self._weights = {k: v.float() for k, v in load_file(folder / "model.safetensors").items()}
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.enable_truncation(self._config["max_position_embeddings"])
        self._tokenizer.no_padding()

    def __call__(self, texts: Sequence[str]) -> tuple[Tensor, Tensor]:
        """The last layer's states, shape (texts, tokens, features), and which are not padding."""
        encoded = [self._tokenizer.encode(text) for text in texts]
        longest = max(map(len, encoded))
        for each in encoded:
            each.pad(longest)
        tokens = torch.tensor([each.ids for each in encoded])
        mask = torch.tensor([each.attention_mask for each in encoded], dtype=torch.bool)
        word, place, kind = (
            self._weights[f"embeddings.{name}_embeddings.weight"]
            for name in ("word", "position", "token_type")
        )
        states = self._normed("embeddings", word[tokens] + kind[0] + place[:longest])
        for layer in range(self._config["num_hidden_layers"]):
            states = self._layer(f"encoder.layer.{layer}", states, mask)
        return states, mask

    def _layer(self, name: str, states: Tensor, mask: Tensor) -> Tensor:
        heads = (self._config["num_attention_heads"], -1)
        query, key, value = (
            self._linear(f"{name}.attention.self.{part}", states)
            .unflatten(-1, heads)
            .swapaxes(1, 2)
            for part in ("query", "key", "value")
        )
        attended = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
        change = self._linear(f"{name}.attention.output.dense", attended.swapaxes(1, 2).flatten(2))
        states = self._normed(f"{name}.attention.output", states + change)
        wide = functional.gelu(self._linear(f"{name}.intermediate.dense", states))
        return self._normed(f"{name}.output", states + self._linear(f"{name}.output.dense", wide))

    def _linear(self, name: str, states: Tensor) -> Tensor:
        return functional.linear(states, *self._pair(name))

    def _normed(self, name: str, states: Tensor) -> Tensor:
        pair, epsilon = self._pair(f"{name}.LayerNorm"), self._config["layer_norm_eps"]
        return functional.layer_norm(states, states.shape[-1:], *pair, epsilon)

    def _pair(self, name: str) -> tuple[Tensor, Tensor]:
        return self._weights[f"{name}.weight"], self._weights[f"{name}.bias"]
