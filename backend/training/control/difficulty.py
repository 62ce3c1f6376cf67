"""Which rows of the references bodies fall on, so that they start there more often."""

import numpy as np

from ....rigs.arrays import FloatArray, IntArray

# Rows are judged in spans of this many.
SPAN = 15
# A span's record is of about the last so many frames that were spent in it.
_MEMORY = 4 * SPAN
# Added to every span's odds, so that none is forgotten.
_FLOOR = 0.03
# The odds peak at half of this. What always ends in a fall teaches less than what sometimes does.
_HOPELESS = 1.15


class Difficulty:
    """Attributes:
    failures: For each span, the share of recent frames in it that were soon followed by a fall.
    """

    def __init__(self, guesses: FloatArray) -> None:
        """``guesses`` has each row's share, for until it has been tried."""
        self.failures = np.maximum.reduceat(guesses, np.arange(0, len(guesses), SPAN)).astype(float)

    def note(self, visited: IntArray, doomed: IntArray) -> None:
        """Take in the rows that unassisted bodies were on, and those that led to a fall."""
        size = len(self.failures)
        frames, failed = (
            np.bincount(each // SPAN, minlength=size)[:size] for each in (visited, doomed)
        )
        # A fall may be blamed on rows whose visit an earlier call was told of.
        frames = np.maximum(frames, failed)
        recent = failed / np.maximum(frames, 1)
        self.failures += (1 - np.exp(-frames / _MEMORY)) * (recent - self.failures)

    def odds(self) -> FloatArray:
        """The running sum of each span's chance of being started in."""
        running = np.cumsum(_FLOOR + self.failures * (_HOPELESS - self.failures))
        return np.asarray(running / running[-1])


def draw_rows(odds: FloatArray, rows: int, count: int, rng: np.random.Generator) -> IntArray:
    spans = np.searchsorted(odds, rng.random(count))
    return np.asarray(np.minimum(spans * SPAN + rng.integers(SPAN, size=count), rows - 1))
