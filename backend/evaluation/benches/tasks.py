"""The bench's part on CLoSD's four tasks, over random layouts and with no assist."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ....bridge.directions import STRIKING_JOINTS, Task
from ....bridge.shot import Beat, Prop, Shot
from ....bridge.take import Take
from ....rigs import rotations as rot
from ....rigs import smpl
from ....rigs.ik import reach
from ....rigs.motion import Motion
from ...scene.props import Scene
from ...script.tasks import start_task
from ...takes import Backend

LAYOUTS = 25
DEADLINES = {"reach": 180, "strike": 240, "sit": 270, "get_up": 120}
# A success must still be standing, or seated, this many frames after the task is done.
_AFTER = 20


def task_shot(kind: str, seed: int) -> Shot:
    """A goal 1-3 m away, a bag 1-1.5 m away or a seat 1-1.2 m away, in any direction."""
    rng = np.random.default_rng([seed, len(kind)])
    angle, height = rng.uniform(-np.pi, np.pi), rng.uniform(0.35, 0.55)
    direction = np.array([np.sin(angle), -np.cos(angle)])
    props: tuple[Prop, ...] = ()
    history = None
    if kind == "reach":
        x, y = direction * rng.uniform(1, 3)
        text, task = "walk forward", Task(kind, position=(x, y))
    elif kind == "strike":
        x, y = direction * rng.uniform(1, 1.5)
        props = (Prop("Bag", "cylinder", (x, y, 0.75), (0.3, 0.3, 1.5), mass=10),)
        joint = STRIKING_JOINTS[seed % len(STRIKING_JOINTS)]
        side, part = joint.split("_")
        text = f"kick with the {side} foot" if part == "foot" else f"punch with the {side} hand"
        task = Task(kind, prop="Bag", joint=joint)
    elif kind == "sit":
        x, y = direction * rng.uniform(1, 1.2)
        turn = np.degrees(angle) + 180 + rng.uniform(-60, 60)
        props = (Prop("Seat", "box", (x, y, height / 2), (0.6, 0.5, height), (0, 0, turn)),)
        text, task = "sit down on a chair", Task(kind, prop="Seat")
    else:
        history = _seated(height, rng.uniform(0.3, 0.45)).moved(turn=angle)
        x, y = -0.1 * direction
        size, turn = (0.6, 0.5, height), np.degrees(angle)
        props = (Prop("Seat", "box", (x, y, height / 2), size, (0, 0, turn)),)
        text, task = "stand up", Task(kind)
    frames = (1, DEADLINES[kind])
    beats = (Beat(text, frames, task),)
    return Shot(frames, seed=seed, physics="final", beats=beats, props=props, history=history)


def _seated(height: float, feet_ahead: float) -> Motion:
    standing = smpl.standing()
    rotations = standing.rotations.copy()
    rotations[:, smpl.HIPS] = rot.about("X", -1.3)
    rotations[:, smpl.SPINE1] = rot.about("X", 0.15)
    rotations[:, smpl.ELBOWS] = rot.about("Z", [-1.1, 1.1])
    motion = replace(standing, root=np.array([[0, 0, height + 0.14]]), rotations=rotations)
    for side, ankle in enumerate(smpl.ANKLES):
        place = standing.positions[:, ankle] + [0.03 - 0.06 * side, -feet_ahead, 0]
        motion = reach(motion, ankle, place, standing.world_rotations[:, ankle])
    return motion


def closed_loop(backend: Backend, shot: Shot) -> bool:
    """Whether the task gets done, with no fall up to a little after that."""
    take = backend.make_take(shot)
    (result,) = take.report.tasks
    return result.done and _unharmed(take, result.frames[1] + _AFTER)


def open_loop(backend: Backend, shot: Shot) -> bool:
    """The same for a take that is planned without physics and only then performed."""
    planned = backend.make_take(replace(shot, physics="off"))
    last = min(planned.report.tasks[0].frames[1] + 60, shot.frames[1])
    take = backend.make_take(
        Shot((1, last), physics="final", props=shot.props, motion=planned.motion[:last])
    )
    (beat,) = shot.beats
    assert beat.task is not None
    running = start_task(beat.task, beat.text, Scene(take.motion[:1], shot.props), True)
    for stop in range(8, last + 1, 8):
        frames = slice(stop - 8, stop)
        moved = {
            name: replace(prop, positions=prop.positions[frames], rotations=prop.rotations[frames])
            for name, prop in take.props.items()
        }
        touches = [{(c.joint, c.prop) for c in f.contacts} for f in take.report.frames[frames]]
        running.scene = Scene(take.motion[frames], shot.props, moved, touches)
        if running.is_done():
            return _unharmed(take, stop + _AFTER)
    return False


def _unharmed(take: Take, frames: int) -> bool:
    return not any(frame.fallen or frame.assist for frame in take.report.frames[:frames])


def task_success(backend: Backend, kind: str) -> Iterator[tuple[str, dict[str, float]]]:
    shots = [task_shot(kind, seed) for seed in range(LAYOUTS)]
    figures = {
        "layouts": len(shots),
        "closed loop": sum(closed_loop(backend, shot) for shot in shots),
        "open loop": sum(open_loop(backend, shot) for shot in shots),
    }
    yield f"task {kind}", {name: float(value) for name, value in figures.items()}
