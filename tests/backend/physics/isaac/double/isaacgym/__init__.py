"""A test double of Isaac Gym Preview 4, backed by MuJoCo. It is not NVIDIA's code.

It has only what the worker calls, and keeps the documented conventions that a caller could get
wrong. It shows that the worker agrees with our reading of the documentation, and nothing of PhysX.
"""

import sys

if "torch" in sys.modules:
    raise ImportError("torch must be imported after isaacgym")
