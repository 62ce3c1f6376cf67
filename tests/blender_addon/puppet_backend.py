"""The real server with a puppet in place of the model, for exact answers and for faults.

The add-on runs this file as its backend. The first beat's text picks a fault.
"""

import itertools
import os
import sys
import time
from dataclasses import replace

import numpy as np

from bodydouble.backend.server import serve
from bodydouble.bridge import wire
from bodydouble.bridge.shot_json import save_shot
from bodydouble.bridge.take import Chunk, Report, Take, TargetResult
from bodydouble.rigs import rotations as rot
from bodydouble.rigs.errors import InputError


def puppet_motion(shot):
    """From the history's last pose: travel, spin a turn a second, and bend every joint."""
    seconds = shot.seconds(np.arange(shot.frames[0], shot.frames[1] + 1))
    start = shot.history[-1:].sample(np.zeros(len(seconds)))
    bends = np.random.default_rng(shot.seed).normal(size=(24, 3))
    rotations = start.rotations @ rot.from_rotvec(np.sin(seconds)[:, None, None] * bends)
    rotations[:, 0] = rot.about("Z", 2 * np.pi * seconds) @ rotations[:, 0]
    return replace(start, root=start.root + seconds[:, None] * (0.6, -0.8, 0), rotations=rotations)


class Puppet:
    def __init__(self, shot_file):
        self.shot_file = shot_file

    def warm_up(self):
        pass

    def generate(self, shot):
        save_shot(shot, self.shot_file)
        text, motion = shot.beats[0].text, puppet_motion(shot)
        yield Chunk(motion.resampled(30), shot.seconds(shot.frames[0]), 0.5)
        if text == "refuse":
            raise InputError("The puppet refuses.")
        if text == "die":
            time.sleep(0.2)
            os._exit(7)
        if text == "never finish":
            for count in itertools.count(1):
                time.sleep(0.02)
                yield Chunk(motion.resampled(30), shot.seconds(shot.frames[1]) * count, 0.5)
        fell = text.startswith("fall")
        targets = tuple(
            TargetResult(target.label, target.joint, target.frame, 0.42, None, False)
            for target in shot.targets
        )
        warnings = ("The body is on the floor.",) if fell else ()
        yield Take(
            motion, Report(fell, not fell, 0, 0, warnings, targets, "dip", shot.physics, shot.seed)
        )


if __name__ == "__main__":
    serve(
        lambda: Puppet(sys.argv[1]),
        os.environ[wire.TOKEN_VARIABLE],
        0,
        lambda port: print(f"{wire.ANNOUNCEMENT}{port}", flush=True),
    )
