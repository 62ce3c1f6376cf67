"""A model's settings: a frozen dataclass, from a preset or a TOML file."""

import tomllib
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from ...rigs.errors import InputError

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

_Config = TypeVar("_Config", bound="DataclassInstance")


def check_numbers(config: "DataclassInstance") -> None:
    for field in fields(config):
        value = getattr(config, field.name)
        zero = field.metadata.get("may_be_zero")
        fits = field.type is str or (
            type(value) in (int, field.type) and (value >= 0 if zero else value > 0)
        )
        if not fits:
            kind = "whole number" if field.type is int else "number"
            least = "of 0 or more" if zero else "above 0"
            raise InputError(f"{field.name} is {value!r}. Use a {kind} {least}.")


def load_settings(name: str, presets: Mapping[str, _Config]) -> _Config:
    """A preset, or a TOML file that changes any fields of the preset ``default``."""
    if name in presets:
        return presets[name]
    try:
        settings = tomllib.loads(Path(name).read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise InputError(
            f'The config "{name}" is not a preset ({", ".join(presets)}) or a TOML file: {error}'
        ) from error
    known = [field.name for field in fields(presets["default"])]
    if unknown := sorted(set(settings) - set(known)):
        raise InputError(f'{name} sets "{unknown[0]}". Use any of: {", ".join(known)}.')
    return replace(presets["default"], **settings)
