"""Reading JSON strictly, for shot files and message headers alike."""

import json
from typing import Any

from ..rigs.errors import InputError
from ._checks import shown


def parse(data: bytes) -> Any:
    try:
        return json.loads(data, object_pairs_hook=_without_repeats)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(
            f"This is not valid JSON. Line {error.lineno}, column {error.colno}: {error.msg}."
        ) from None
    except UnicodeDecodeError:
        raise InputError("This is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError("This JSON is nested too deeply to read.") from None
    except ValueError:
        raise InputError("This JSON holds a number that is too long to read.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for name, value in pairs:
        if name in result:
            raise InputError(f"The field {shown(name)} appears twice in one object. Keep one.")
        result[name] = value
    return result
