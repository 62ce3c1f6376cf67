"""Stands in for backend/takes.py in a copy of the package, and goes wrong as its prompt says.

Its poses stand at x = the shot's seed, which tells one job's from another's.
"""

import ctypes
import os
import time
from dataclasses import replace
from pathlib import Path

from bodydouble.bridge.take import Chunk, Report, Take
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError


class Backend:
    def __init__(self, model, device, text_encoder):
        print(f"options: {model} {device} {text_encoder}")

    def warm_up(self):
        while "WARM_WHEN" in os.environ and not Path(os.environ["WARM_WHEN"]).exists():
            time.sleep(0.01)
        if "FAIL_WARM_UP" in os.environ:
            raise InputError("No text encoder.")

    def generate(self, shot):
        prompt = shot.beats[0].text
        motion = smpl.standing(shot.character, shot.frame_count, shot.fps).moved((shot.seed, 0, 0))
        yield Chunk(motion[:1], 0.0, 0.25)
        match prompt:
            case "endless":
                try:
                    while True:
                        time.sleep(0.01)
                        yield Chunk(motion[:1], 0.0, 0.5)
                finally:
                    print(f"closed {shot.seed}")
            case "flood":
                yield from [Chunk(motion[:1], 0.0, 0.5)] * 3000
                print("flooded")
            case "busy":
                # Called this way, C code keeps the interpreter's lock, as loading torch does.
                ctypes.PyDLL(None).sleep(2)
            case "refuse":
                raise InputError("No engine can do [this].")
            case "bug":
                raise KeyError("knee")
            case "memory":
                raise MemoryError
            case "exit":
                print("last words")
                os._exit(7)
            case "no take":
                return
            case "nan":
                motion = replace(motion, root=motion.root * float("nan"))
            case "short":
                motion = motion[1:]
        yield Chunk(motion[1:], 0.5, 1.0)
        yield Take(motion, Report(False, False, 0, 0, (), (), "dip", shot.physics, shot.seed))
