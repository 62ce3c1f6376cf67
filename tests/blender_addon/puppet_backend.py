"""The real server with a puppet in place of the model, for exact answers and for faults.

The add-on runs this file as its backend. The first beat's text picks a fault. A shot with its own
motion has no beats, so its seed does. In a group, the name of the last character does.
"""

import itertools
import os
import sys
import time
from dataclasses import replace

import numpy as np

from bodydouble.backend.server.serving import serve
from bodydouble.bridge import wire
from bodydouble.bridge.report import (
    Contact,
    FrameReport,
    KeyResult,
    PathResult,
    Report,
    Span,
    TargetResult,
    TaskResult,
)
from bodydouble.bridge.shot_json import save_shot
from bodydouble.bridge.take import Chunk, PropMotion, Take
from bodydouble.rigs import rotations as rot
from bodydouble.rigs import smpl
from bodydouble.rigs.arrays import smoothstep
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.motion import concatenate

FALL_SEED, ENDLESS_SEED = 13, 14


def puppet_motion(shot):
    """From the history's last pose: travel, spin a turn a second, and bend every joint."""
    if shot.keys or shot.future:
        return puppet_inbetweens(shot)
    seconds = shot.seconds(np.arange(shot.frames[0], shot.frames[1] + 1))
    standing = smpl.standing(shot.character, fps=shot.fps)
    start = (shot.history[-1:] if shot.history else (shot.motion or standing)[:1]).sample(
        np.zeros(len(seconds))
    )
    bends = np.random.default_rng(shot.seed).normal(size=(24, 3))
    rotations = start.rotations @ rot.from_rotvec(np.sin(seconds)[:, None, None] * bends)
    rotations[:, 0] = rot.about("Z", 2 * np.pi * seconds) @ rotations[:, 0]
    root = start.root + seconds[:, None] * (0.6, -0.8, 0)
    if shot.beats and shot.beats[0].text == "spinning jump":
        flight = np.clip(seconds - 0.5, 0, 1)
        root[:, 2] += 9.81 / 2 * flight * (1 - flight)
        rotations[:, 0] = rot.about("Z", 2 * np.pi * smoothstep(flight)) @ rotations[:, 0]
    return replace(start, root=root, rotations=rotations)


def puppet_inbetweens(shot):
    """Ease from pose to pose with a sway that the seed picks. Physics leaves it 3 cm aside."""
    first, last = shot.frames
    poses = {key.frame: key.pose for key in shot.keys if key.is_whole}
    if shot.history:
        poses[first - 1] = shot.history[-1:]
    if shot.future:
        poses[last + 1] = shot.future[:1]
    if shot.loop:
        poses.setdefault(last, poses[first])
    known = sorted(poses)
    at = np.interp(np.arange(first, last + 1), known, np.arange(len(known)))
    motion = concatenate([poses[frame] for frame in known]).sample(at // 1 + smoothstep(at % 1))
    bends = np.random.default_rng(shot.seed).normal(size=(24, 3)) / 20
    rotations = motion.rotations @ rot.from_rotvec(np.sin(np.pi * at)[:, None, None] ** 2 * bends)
    root = motion.root + np.array([0.03, 0, 0]) * (shot.physics != "off" and not shot.snap)
    for key in (key for key in shot.keys if not key.is_whole):
        joints = [smpl.NAMES.index(part) for part in key.parts if part != "root"]
        rotations[key.frame - first, joints] = key.pose.rotations[0, joints]
        if "root" in key.parts:
            root[key.frame - first] = key.pose.root[0]
    return replace(motion, root=root, rotations=rotations)


def puppet_prop(shot, prop):
    """Slide and tumble about the prop's centre, unless it weighs a tonne."""
    start = shot.frames[0] - (shot.motion is None)
    seconds = (np.arange(shot.frames[0], shot.frames[1] + 1) - start) / shot.fps * (prop.mass < 1e3)
    x, y, z = np.radians(prop.rotation)
    axes = rot.about("Z", z) @ rot.about("Y", y) @ rot.about("X", x)
    turns = rot.from_rotvec(seconds[:, None] * (5, 2 + shot.seed, 1))
    return PropMotion(prop.position + seconds[:, None] * (1, prop.mass / 5, 0), turns @ axes)


def puppet_report(shot, motion, fell):
    first, last = shot.frames
    targets = tuple(
        TargetResult(target.label, target.joint, target.frame, 0.42, None, False)
        for target in shot.targets
    )
    tasks = tuple(
        TaskResult(beat.text, beat.task.kind, beat.frames, beat.task.kind != "strike")
        for beat in shot.beats
        if beat.task
    )
    frames = tuple(
        FrameReport(
            frame, 0, 0, 0, 0, False, tuple(at[0]), (Contact("left_foot", None, tuple(at[10])),)
        )
        for frame, at in enumerate(motion.positions, first)
    )
    spans = (Span((last - 5, last), "fall", "The body is on the floor."),) * fell
    warnings = tuple(f"Frames {last - 5} to {last}: {span.text}" for span in spans)
    engine = shot.engine.replace("auto", "dip") if shot.motion is None else "none"
    missed = shot.physics != "off" and not shot.snap
    return Report(
        fell,
        not fell,
        0,
        0,
        warnings,
        targets,
        engine,
        shot.physics,
        shot.seed,
        tasks,
        spans,
        frames,
        keys=tuple(KeyResult(key.frame, 0.03 * missed, 0, not missed) for key in shot.keys),
        paths=tuple(PathResult(p.label, p.joint, p.frames, 0.2, 0.31, False) for p in shot.paths),
    )


class Puppet:
    def __init__(self, shot_file):
        self.shot_file = shot_file

    def warm_up(self):
        pass

    def perform(self, shot, live):
        """Five frames at a time, each character on top of its target if it has one."""
        pieces = {name: [] for name in shot.names}
        while not (pieces[""] and live.finished):
            shot = live.collect() or shot
            save_shot(shot, self.shot_file)
            for name, solo in zip(shot.names, shot.solos(), strict=True):
                pose = solo.history[-1:].sample(np.zeros(5))
                if solo.targets:
                    pose = pose.moved((*(solo.targets[0].position[:2] - pose.root[0, :2]), 0))
                yield Chunk(pose, (5 * len(pieces[name]) + 1) / shot.fps, 0.01, name)
                pieces[name].append(pose)
        motions = {name: concatenate(poses) for name, poses in pieces.items()}
        takes = {
            name: Take(motion, puppet_report(replace(shot, targets=()), motion, False))
            for name, motion in motions.items()
        }
        yield replace(takes.pop(""), others=takes)

    def generate(self, shot, live=None):
        if live:
            yield from self.perform(shot, live)
            return
        if os.path.exists(self.shot_file):
            os.replace(self.shot_file, f"{self.shot_file}.before")
        save_shot(shot, self.shot_file)
        faults = {FALL_SEED: "fall", ENDLESS_SEED: "never finish"}
        text = shot.beats[0].text if shot.beats else faults.get(shot.seed, shot.names[-1])
        takes = {}
        for name, solo in zip(shot.names, shot.solos(), strict=True):
            motion = puppet_motion(solo)
            if name not in shot.partners:
                yield Chunk(motion.resampled(30), shot.seconds(shot.frames[0]), 0.5, name)
            fell = text.startswith("fall") and name == shot.names[-1]
            takes[name] = Take(motion, puppet_report(solo, motion, fell))
        if text == "refuse":
            raise InputError("The puppet refuses.")
        if text == "die":
            time.sleep(0.2)
            os._exit(7)
        if text == "never finish":
            for count in itertools.count(1):
                time.sleep(0.02)
                start = shot.seconds(shot.frames[1]) * count
                for name, take in takes.items():
                    yield Chunk(take.motion.resampled(30), start, 0.5, name)
        props = {prop.name: puppet_prop(shot, prop) for prop in shot.props if prop.mass}
        yield replace(takes.pop(""), props=props, others=takes)


if __name__ == "__main__":
    serve(
        lambda: Puppet(sys.argv[1]),
        os.environ[wire.TOKEN_VARIABLE],
        0,
        lambda port: print(f"{wire.ANNOUNCEMENT}{port}", flush=True),
    )
