"""Holding a live job back to the wall clock, so that an update finds its motion still unmade."""

import math

from ...bridge.take import Chunk

# The next chunk is begun early by the time that the last one took, and by this much more.
_SPARE_SECONDS = 0.15


class Pacer:
    """Follows a client that plays each chunk when the one before it ends, or else on arrival."""

    def __init__(self) -> None:
        self._played_at = -math.inf
        self._latest = -math.inf

    def delay(self, chunk: Chunk, begun: float, now: float) -> float:
        """Seconds to wait after a chunk that was made between these two clock readings."""
        if chunk.start <= self._latest:
            # A second pass over the shot can no longer be steered.
            return 0.0
        self._latest = chunk.start
        self._played_at = max(self._played_at, now) + len(chunk.motion) / chunk.motion.fps
        return max(0.0, self._played_at - now - (now - begun) - _SPARE_SECONDS)
