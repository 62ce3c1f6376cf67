"""Reading JSON strictly, for shot files and message headers alike."""

import json
import re
from typing import Any

from ..rigs.errors import InputError, shown

_CURLY = "\u2018\u2019\u201c\u201d\u201e"
_STRAIGHT = 'Use straight double quotes (").'
_NEAR = 200
# What people write that JSON lacks: the text before the parser's place, the text from it on, and
# the cause. The first that fits counts.
_SLIPS = (
    ("", r"//|/\*|#", "a comment starts here, and JSON has none. Delete it."),
    (r",\s*", r"[\]}]", "a trailing comma comes before this bracket. Delete the comma."),
    ("", r",\s*[\]}]", "this is a trailing comma. Delete it."),
    ("", f"[{_CURLY}]", f"this is a curly quote. {_STRAIGHT}"),
    (
        f"[{_CURLY}]" + r'\s*(?:[,:\]}][\s\]},]*"?)?',
        "",
        f"a curly quote is before this. {_STRAIGHT}",
    ),
    ("", "'", f"this is a single quote. {_STRAIGHT}"),
    ("", r"(?:True|False|None)\b", "write true, false and null in lower case, as JSON does."),
    ("", r"[^\S \t\r\n]|[\u200b\ufeff]", "this is an unusual space. Use a plain one."),
    ("", r"\s*\Z", "the text ends before the JSON is complete."),
    (r"\d,", r"\d", "this number has a decimal comma. Use a point, as in 1.5."),
    (r"[{,:\[]\s*", r"[^\W\d]", 'this word needs double quotes (") round it.'),
    (r'["\]}\w]\s+', r'["\[{\d-]', "a comma or a colon is missing before this."),
)


def parse(data: bytes) -> Any:
    try:
        return json.loads(data, object_pairs_hook=_without_repeats)
    except InputError:
        raise
    except json.JSONDecodeError as error:
        raise InputError(f"This is not valid JSON. {_fault(error)}") from None
    except UnicodeDecodeError:
        raise InputError("This is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise InputError("This JSON is nested too deeply to read.") from None
    except ValueError:
        raise InputError("This JSON holds a number that is too long to read.") from None


def _fault(error: json.JSONDecodeError) -> str:
    at = error.pos
    before, after = error.doc[max(at - _NEAR, 0) : at], error.doc[at : at + _NEAR]
    fitting = (
        cause
        for ending, start, cause in _SLIPS
        if re.search(ending + r"\Z", before) and re.match(start, after)
    )
    return f"Line {error.lineno}, column {error.colno}: {next(fitting, error.msg + '.')}"


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    result: dict[str, Any] = {}
    for name, value in pairs:
        if name in result:
            raise InputError(f"The field {shown(name)} appears twice in one object. Keep one.")
        result[name] = value
    return result
