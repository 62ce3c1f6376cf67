"""Filtering motion over time."""

from dataclasses import replace

from ...rigs import rotations as rot
from ...rigs.motion import Motion


def low_passed(motion: Motion, hertz: float, padding: int | None = None) -> Motion:
    """The motion without what is faster than ``hertz``, and with no delay.

    Args:
        padding: How many frames are mirrored beyond each end; by default, scipy's choice.
    """
    if motion.fps <= 2 * hertz:
        return motion
    # Importing it takes half a second, and most takes never need it.
    from scipy import signal

    sections = signal.butter(2, hertz, fs=motion.fps, output="sos")
    root, quaternions = (
        signal.sosfiltfilt(sections, values, 0, padlen=padding)
        for values in (motion.root, rot.continuous(rot.to_quaternion(motion.rotations)))
    )
    return replace(motion, root=root, rotations=rot.from_quaternion(quaternions))
