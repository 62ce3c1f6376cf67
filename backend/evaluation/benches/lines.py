"""The bench's part on script lines, which the sentence reader is never tuned on."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path

from ...script.names import Names
from ...script.sentences import Sentences
from ...takes import Backend
from ...training.corpus.tables import read_table

LINES = Path(__file__).parents[1] / "script_lines.csv"
_UNKNOWN = "?"


def script_lines(backend: Backend, path: Path = LINES) -> Iterator[tuple[str, dict[str, float]]]:
    """Marks on lines that are right are counted too, since marking all would hide every fault."""
    rows, sentences = read_table(path, ("text", "objects", "actions")), backend.models.sentences
    results = [judged(sentences, row["text"], row["objects"], row["actions"]) for row in rows]
    kinds = {
        "right actions in the right order, %": [is_right for is_right, _, _ in results],
        "wrong with nothing marked, %": [not (right or marked) for right, marked, _ in results],
        "right and known, but marked, %": [r and marked and known for r, marked, known in results],
    }
    shares = {name: 100 * sum(found) / len(results) for name, found in kinds.items()}
    yield "script lines", {"lines": len(results), **shares}


def judged(sentences: Sentences, text: str, objects: str, actions: str) -> tuple[bool, bool, bool]:
    """Whether a line is read rightly, is marked as not understood, and has only known actions.

    A note on the scene, or on a manner that changes nothing, does not count as a mark.
    """
    things = [name.strip() for name in objects.split("|") if name.strip()]
    people = [name[1:] for name in things if name.startswith("@")]
    moments = sentences.read(text, Names([n for n in things if not n.startswith("@")], people))
    read = [[step.action or _UNKNOWN for step in steps if step.is_own] for steps in moments]
    read = [moment for moment in read if moment]
    wanted = [
        [{name.strip() for name in each.split("|")} for each in moment.split("+")]
        for moment in actions.split(";")
        if moment.strip()
    ]
    is_right = len(read) == len(wanted) and all(map(_matches, read, wanted))
    is_marked = any(kind == "prompt" for steps in moments for s in steps for kind, _ in s.notes)
    return is_right, is_marked, not any(_UNKNOWN in moment for moment in read)


def _matches(read: Sequence[str], wanted: Sequence[set[str]]) -> bool:
    return len(read) == len(wanted) and any(
        all(action in choices for action, choices in zip(order, wanted, strict=True))
        for order in permutations(read)
    )
