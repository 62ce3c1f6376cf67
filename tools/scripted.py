"""Running the add-on from a script, in a Blender that has no window."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

import bpy

import bodydouble
from bodydouble.blender_addon import session


@contextmanager
def addon() -> Iterator[None]:
    """An empty scene, with the add-on registered."""
    bpy.ops.wm.read_factory_settings(use_empty=True)
    # The first take ever downloads the text encoder.
    bpy.context.preferences.system.use_online_access = True
    bodydouble.register()
    try:
        yield
    finally:
        bodydouble.unregister()


def generate(quiet: bool = False) -> None:
    """Blender's timers do not run in a script, so this takes their place."""
    bpy.ops.bodydouble.generate()
    status = None
    while session.tick():
        if not quiet and session.state.job and status != session.state.job.status:
            status = session.state.job.status
            print(status, flush=True)
        time.sleep(1 / 30)
    if session.state.notice:
        sys.exit(session.state.notice.text)
