"""Making the model-based tracker ready, so that no take waits for its compiled code."""

from ...rigs import smpl
from .tracker import Tracker


def warm_tracker() -> None:
    """Load that code from its cache. The first time, compiling it takes about half a minute."""
    standing = smpl.standing(frames=2)
    Tracker(standing).perform(standing, 1)
