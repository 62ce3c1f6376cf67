"""Play a job's chunks as they arrive."""

from collections import deque

from ..bridge.take import Chunk
from ..rigs.motion import Motion

# A backend that is faster than real time is followed at its own pace, this far behind.
_MAX_LAG_SECONDS = 1.0


class Playback:
    """A playhead that runs in real time, and waits where the chunks end."""

    def __init__(self) -> None:
        self._chunks: deque[Chunk] = deque()
        self._seconds = 0.0

    def add(self, chunk: Chunk) -> None:
        if self._chunks and chunk.start < self._chunks[-1].start:
            # A final take goes through the shot a second time.
            self._chunks.clear()
            self._seconds = chunk.start
        self._chunks.append(chunk)

    def advance(self, elapsed: float) -> Motion | None:
        """The pose that is due ``elapsed`` seconds after the last, if any chunk has come."""
        if not self._chunks:
            return None
        newest = self._chunks[-1]
        end = newest.start + (len(newest.motion) - 1) / newest.motion.fps
        self._seconds = min(max(self._seconds + elapsed, end - _MAX_LAG_SECONDS), end)
        while len(self._chunks) > 1 and self._chunks[1].start <= self._seconds:
            self._chunks.popleft()
        chunk = self._chunks[0]
        return chunk.motion.sample([(self._seconds - chunk.start) * chunk.motion.fps])
