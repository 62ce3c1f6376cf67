"""Stands in for backend/takes.py in a copy of the package, and goes wrong as its prompt says.

Its poses stand at x = the shot's seed, which tells one job's from another's.
"""

import ctypes
import importlib
import os
import sys
import time
from dataclasses import replace
from pathlib import Path

from bodydouble.backend.server import watchdog
from bodydouble.bridge.report import Report
from bodydouble.bridge.take import Chunk, Take
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.motion import concatenate


class Backend:
    def __init__(self, model, device, text_encoder):
        print(f"options: {model} {device} {text_encoder}")
        print(f"cards: {os.environ.get('CUDA_VISIBLE_DEVICES')}")
        if "SILENCE" in os.environ:
            watchdog._SILENCE, watchdog._LAST_CHANCE = float(os.environ["SILENCE"]), 2

    def warm_up(self):
        while "WARM_WHEN" in os.environ and not Path(os.environ["WARM_WHEN"]).exists():
            time.sleep(0.01)
        if "FAIL_WARM_UP" in os.environ:
            raise InputError("No text encoder.")

    def generate(self, shot, live=None):
        if live is not None:
            yield from self._perform(shot, live)
            return
        prompt = os.environ.get("EVERY_PROMPT", shot.beats[0].text)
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
            case "spin":
                try:
                    while True:
                        time.sleep(0.001)
                finally:
                    print(f"closed {shot.seed}")
            case "starved":
                for _ in range(12):
                    due = time.monotonic() + 0.3, time.process_time() + 0.045
                    while time.process_time() < due[1]:
                        pass
                    time.sleep(max(due[0] - time.monotonic(), 0))
            case "stuck":
                ctypes.PyDLL(None).sleep(1000)
            case "slow":
                for _ in range(80):
                    time.sleep(0.05)
                    yield Chunk(motion[:1], 0.0, 0.5)
            case _ if prompt.startswith("import "):
                sys.path.append(prompt.removeprefix("import "))
                importlib.import_module("slow")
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
            case "stranger":
                yield Chunk(motion, 0.0, 0.5, "Eve")
            case "short":
                motion = motion[1:]
        yield Chunk(motion[1:], 0.5, 1.0)
        yield Take(motion, Report(False, False, 0, 0, (), (), "dip", shot.physics, shot.seed))

    def _perform(self, shot, live):
        """As fast as it is let, in chunks of as many frames as its prompt says."""
        pieces, size = [], int(shot.beats[0].text)
        while len(pieces) * size < shot.frame_count and not (pieces and live.finished):
            shot = live.collect() or shot
            pieces.append(smpl.standing(shot.character, size, shot.fps).moved((shot.seed, 0, 0)))
            for name in shot.names:
                yield Chunk(pieces[-1], (len(pieces) - 1) * size / shot.fps, 0.5, name)
        take = Take(concatenate(pieces), Report(False, False, 0, 0, (), (), "dip", "off", 0))
        yield replace(take, others=dict.fromkeys(shot.names[1:], take))
