"""Work a Blender scene at random, during and between real jobs, and watch the animator's work.

    python tools/soak_scene.py --steps 1000 --seed 0

A step is an edit, a button, a moment of a job, Undo, Redo, a save or a reopening. Only an edit may
change an Action, a strip or a key of the animator's. It exits with 1 if anything else does.
"""

import argparse
import json
import random
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np

import bodydouble
from bodydouble.blender_addon import session

PATIENCE, LAST_FRAME, MOST_SPARE = 300, 60, 6
BONES = ("pelvis", "spine1", "head", "left_shoulder", "right_elbow", "left_hip")
TEXTS = ("walk forward", "wave", "stand still", "bow")
# The animator's keys have this type, by which they are found again in a take.
OWN_TYPE = "EXTREME"


@dataclass(frozen=True)
class Work:
    """All the animation in the file, read with no help from the add-on.

    Attributes:
        actions: By name, a hash of each curve's keys, with their handles and interpolation.
        keys: By Action, the curve, frame and value of each key that the animator set.
        own: The Actions that the animator has made, edited or baked.
    """

    actions: dict[str, dict[tuple[str, int], int]]
    keys: dict[str, set[tuple[str, int, float, float]]]
    strips: frozenset[tuple[object, ...]]
    own: frozenset[str]


def curves(action: bpy.types.Action) -> Iterator[bpy.types.FCurve]:
    for strip in (strip for layer in action.layers for strip in layer.strips):
        for bag in strip.channelbags:
            yield from bag.fcurves


def field(curve: bpy.types.FCurve, name: str, width: int, kind: type) -> np.ndarray:
    values = np.empty(len(curve.keyframe_points) * width, kind)
    curve.keyframe_points.foreach_get(name, values)
    return values


def read_work() -> Work:
    own_type = bpy.types.Keyframe.bl_rna.properties["type"].enum_items[OWN_TYPE].value
    actions, keys = {}, {}
    for action in bpy.data.actions:
        actions[action.name], keys[action.name] = {}, set()
        for curve in curves(action):
            name = curve.data_path, curve.array_index
            points = [field(curve, n, 2, np.float32) for n in ("co", "handle_left", "handle_right")]
            kinds = field(curve, "interpolation", 1, np.int32)
            actions[action.name][name] = hash(tuple(a.tobytes() for a in (*points, kinds)))
            own = points[0].reshape(-1, 2)[field(curve, "type", 1, np.int32) == own_type]
            keys[action.name] |= {(*name, *point) for point in own.tolist()}
    strips = frozenset(
        (item.name, track.name, track.mute, s.action.name, s.frame_start, s.frame_end, s.blend_type)
        for item in bpy.data.objects
        if item.animation_data and not item.name.endswith("(ghost)")
        for track in item.animation_data.nla_tracks
        for s in track.strips
    )
    return Work(actions, keys, strips, frozenset(json.loads(bpy.context.scene.get("own", "[]"))))


def losses(before: Work, after: Work, spared: str | None = None) -> Iterator[str]:
    """What has changed that was not to. Drafts may go, and ``spared`` may change or go."""
    for name, was in before.actions.items():
        if name == spared:
            continue
        if name not in after.actions and name in before.own:
            yield f'The Action "{name}" is gone.'
        elif after.actions.get(name, was) != was:
            yield f'The Action "{name}" has changed.'
    for strip in before.strips - after.strips:
        yield f"The strip {strip} has changed or is gone."


class Animator:
    """Its public methods are the steps. It holds no Blender data, which Undo would replace."""

    def __init__(self, seed: int, folder: Path) -> None:
        self.rng, self.file = random.Random(seed), str(folder / "soak.blend")
        self.seen: Counter[str] = Counter()
        self._button, self._frames = "", (0, 0)
        bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
        bpy.context.preferences.system.use_online_access = True
        bpy.ops.bodydouble.add_character()
        bpy.ops.mesh.primitive_cube_add(size=0.2, location=(1.5, 0, 0.4))
        bpy.context.object.name = "Crate"
        bpy.ops.bodydouble.add_prop()
        self.shot.props[0].use_mass, self.shot.props[0].mass = True, 2
        self.shot.physics = self.shot.inbetween.physics = "off"
        self.shot.beats[0].frame_end = 20
        self.scene.frame_end, self.scene["step"] = LAST_FRAME, -1
        self.key_pose()
        self.key_pose()
        self._start_history()
        self.save()
        self.work = read_work()
        self._history = {-1: self.work}

    @property
    def scene(self) -> bpy.types.Scene:
        return bpy.context.scene

    @property
    def rig(self) -> bpy.types.Object:
        return self.scene.bodydouble.character

    @property
    def shot(self) -> bpy.types.PropertyGroup:
        return self.rig.bodydouble

    @property
    def action(self) -> bpy.types.Action | None:
        return self.rig.animation_data and self.rig.animation_data.action

    def step(self, number: int) -> list[str]:
        """Take one step, and tell what it harmed."""
        busy = session.state.job is not None
        group = self.rng.choices(*zip(*(BUSY if busy else IDLE), strict=True))[0]
        do, playing = self.rng.choice(group), self.action and self.action.name
        self.seen[do.__name__] += 1
        self.seen["during a job"] += busy
        self.scene["step"], before = number, self.work
        do(self)
        bpy.context.view_layer.update()
        self.work = after = read_work()
        if group is TRAVEL:
            found = list(losses(self._history[self.scene["step"]], after))
        else:
            spared = playing if do in (Animator.discard_take, Animator.clear) else None
            found = [] if group is EDITS else list(losses(before, after, spared))
            self._history[number] = after
        if do is Animator.clear and playing and not before.keys[playing] <= after.keys[playing]:
            found.append("Clear removed a key of the animator's.")
        if group is WAITS:
            found += self._dropped_keys(before, after, playing)
        if group is EDITS or group is SETTINGS or group is BUTTONS:
            bpy.ops.ed.undo_push(message=do.__name__)
        return [f"Step {number}, {do.__name__}: {text}" for text in found]

    def _dropped_keys(self, before: Work, after: Work, playing: str | None) -> Iterator[str]:
        """A new take has the animator's keys, but for those on the frames that it replaces."""
        if not self.action or self.action.name in before.actions:
            return
        self.seen["takes"] += 1
        if playing and self._button in ("generate", "inbetween"):
            first, last = self._frames if self._button == "generate" else (1, 0)
            lost = before.keys[playing] - after.keys[self.action.name]
            if frames := sorted({key[2] for key in lost if not first - 1 <= key[2] <= last + 1}):
                yield f"The take lacks the animator's keys on frames {frames}."

    def _start_history(self) -> None:
        bpy.ops.ed.undo_push(message="Opened")

    def _claim(self, action: bpy.types.Action) -> None:
        self.scene["own"] = json.dumps([*{*json.loads(self.scene.get("own", "[]")), action.name}])

    def _key(self, owner: bpy.types.bpy_struct, name: str, frame: int) -> None:
        owner.keyframe_insert(name, frame=frame, keytype=OWN_TYPE)
        self._claim(owner.id_data.animation_data.action)

    def _press(self, name: str, **options: object) -> bool:
        """A button may be greyed out, or refuse with a reason. A traceback is a fault."""
        button = getattr(bpy.ops.bodydouble, name)
        try:
            return button.poll() and button(**options) == {"FINISHED"}
        except RuntimeError as error:
            if "Traceback" in str(error):
                raise
            self.seen["refusals"] += 1
            return False

    def _start(self, name: str) -> None:
        self._button = name
        self._press(name)

    def key_pose(self) -> None:
        frame = self.rng.randint(1, LAST_FRAME)
        self.scene.frame_set(frame)
        for name in self.rng.sample(BONES, self.rng.choice([1, 2, len(BONES)])):
            bone = self.rig.pose.bones[name]
            bone.rotation_quaternion.x += self.rng.uniform(-0.1, 0.1)
            self._key(bone, "rotation_quaternion", frame)

    def key_object(self) -> None:
        empties = [target.empty for target in self.shot.targets if target.empty]
        item = self.rng.choice([bpy.data.objects["Crate"], *empties])
        item.location.x += self.rng.uniform(-0.1, 0.1)
        self._key(item, "location", self.rng.randint(1, LAST_FRAME))

    def edit_key(self) -> None:
        if own := [c for c in (curves(self.action) if self.action else ()) if c.keyframe_points]:
            curve = self.rng.choice(own)
            point = self.rng.choice(list(curve.keyframe_points))
            if self.rng.random() < 0.3 and len(curve.keyframe_points) > 1:
                curve.keyframe_points.remove(point)
            else:
                point.co_ui.y += 0.01
            curve.update()
            self._claim(self.action)

    def rename(self) -> None:
        if self.action:
            own = set(json.loads(self.scene["own"])) - {self.action.name}
            self.scene["own"] = json.dumps([*own])
            self.action.name = f"Mine {self.rng.randrange(10**6)}"
            self._claim(self.action)

    def choose_action(self) -> None:
        posing = [a for a in bpy.data.actions if any("bones" in c.data_path for c in curves(a))]
        if self.action:
            # Blender itself would not save an Action that the animator left with no user.
            self.action.use_fake_user = True
        self.rig.animation_data.action = self.rng.choice([None, *posing])

    def tidy_up(self) -> None:
        """Delete Actions that nothing plays, which also keeps each step quick."""
        animated = [item.animation_data for item in bpy.data.objects if item.animation_data]
        used = {s.action for each in animated for t in each.nla_tracks for s in t.strips}
        used |= {each.action for each in animated}
        spare = [action for action in bpy.data.actions if action not in used]
        doomed = self.rng.sample(spare, max(len(spare) - MOST_SPARE, 0))
        own = set(json.loads(self.scene["own"])) - {action.name for action in doomed}
        self.scene["own"] = json.dumps([*own])
        bpy.data.batch_remove(doomed)

    def edit_strips(self) -> None:
        tracks = self.rig.animation_data.nla_tracks
        if len(tracks) > self.rng.randrange(3):
            track = self.rng.choice(list(tracks))
            track.strips[0].action.use_fake_user = True
            tracks.remove(track)
        elif self.action and self.action.slots:
            strip = tracks.new().strips.new("Mine", self.rng.randint(1, 80), self.action)
            strip.extrapolation = "NOTHING"

    def edit_beat(self) -> None:
        if len(self.shot.beats) < 2 and self.rng.random() < 0.3:
            self._press("add_beat")
        elif len(self.shot.beats) > 1 and self.rng.random() < 0.3:
            self._press("remove_beat")
        first = self.rng.randint(1, 20)
        for beat in self.shot.beats:
            last = first + self.rng.randint(8, 20)
            beat.text, beat.frame_start, beat.frame_end = self.rng.choice(TEXTS), first, last
            first = last + 1

    def edit_target(self) -> None:
        if self.shot.targets:
            self._press("remove_target")
        elif self._press("add_target"):
            self.shot.targets[-1].empty.location.y /= 6

    def edit_settings(self) -> None:
        rng, shot = self.rng, self.shot
        shot.seed, shot.variations = rng.randrange(100), rng.choice([1, 1, 2])
        shot.physics = rng.choice(["off", "off", "preview"])
        shot.delivery.output = rng.choice(["action", "action", "strip"])

    def move_rig(self) -> None:
        self.rig.location.x = self.rng.uniform(-0.2, 0.2)

    def change_rate(self) -> None:
        self.scene.render.fps = self.rng.choice([24, 30])

    def scrub(self) -> None:
        self.scene.frame_set(self.rng.randint(1, LAST_FRAME))

    def generate(self) -> None:
        self._start("generate")

    def inbetween(self) -> None:
        self._start("inbetween")

    def redo_beat(self) -> None:
        self._start("redo_beat")

    def bake_physics(self) -> None:
        self._start("bake_physics")

    def flip_take(self) -> None:
        self._press("flip_take", step=self.rng.choice([-1, 1]))

    def discard_take(self) -> None:
        name = self.action and self.action.name
        if self._press("discard_take"):
            self.scene["own"] = json.dumps([*set(json.loads(self.scene["own"])) - {name}])

    def discard_others(self) -> None:
        self._press("discard_others")

    def bake_take(self) -> None:
        earlier = {action.name for action in bpy.data.actions}
        self._press("bake_take")
        for action in bpy.data.actions:
            if action.name not in earlier and not action.bodydouble.is_prop:
                self._claim(action)

    def clear(self) -> None:
        self._press("clear_inbetweens")

    def other_button(self) -> None:
        self._press(
            self.rng.choice(["show_original", "recall_shot", "reset_props", "toggle_ghost"])
        )

    def cancel(self) -> None:
        self._press("cancel")

    def wait_a_moment(self) -> None:
        """Until the job has shown a pose."""
        self._wait(lambda: bool(session.state.job.previews))

    def wait_for_take(self) -> None:
        self._wait(lambda: False)

    def _wait(self, done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + PATIENCE
        while True:
            self._frames = session.state.job.request.shot.frames
            if not session.tick() or done():
                return
            if time.monotonic() > deadline:
                raise SystemExit("A job hung.")
            time.sleep(0.01)

    def undo(self) -> None:
        self._travel(bpy.ops.ed.undo)

    def redo(self) -> None:
        self._travel(bpy.ops.ed.redo)

    def revert(self) -> None:
        bpy.ops.wm.open_mainfile(filepath=self.file)
        self._start_history()

    def _travel(self, button: Callable[[], object]) -> None:
        if button.poll():
            button()
        else:
            self._history[self.scene["step"]] = self.work

    def save(self) -> None:
        bpy.ops.wm.save_as_mainfile(filepath=self.file)

    def save_and_reopen(self) -> None:
        self.save()
        self.revert()


A = Animator
EDITS = (
    A.key_pose,
    A.key_pose,
    A.key_object,
    A.edit_key,
    A.rename,
    A.choose_action,
    A.edit_strips,
    A.tidy_up,
)
SETTINGS = (A.edit_beat, A.edit_target, A.edit_settings, A.move_rig, A.change_rate, A.scrub)
STARTS = (*[A.generate] * 4, *[A.inbetween] * 3, *[A.redo_beat] * 2, A.bake_physics)
BUTTONS = (A.flip_take, A.discard_take, A.discard_others, A.bake_take, A.clear, A.other_button)
WAITS = (A.wait_a_moment, A.wait_for_take)
TRAVEL = (*[A.undo] * 5, *[A.redo] * 2, A.revert)
FILES = (A.save, A.save_and_reopen)
IDLE = ((EDITS, 4), (SETTINGS, 2), (STARTS, 4), (BUTTONS, 4), (TRAVEL, 2), (FILES, 1))
BUSY = ((EDITS, 4), (SETTINGS, 3), (WAITS, 12), (TRAVEL, 1), (FILES, 1), ((A.cancel,), 0.5))


def soak(steps: int, seed: int) -> tuple[list[str], Counter[str]]:
    """The faults, and how often each thing happened. The add-on must be registered."""
    with tempfile.TemporaryDirectory() as folder:
        animator = Animator(seed, Path(folder))
        try:
            faults = [fault for number in range(steps) for fault in animator.step(number)]
        finally:
            session.cancel()
    return faults, animator.seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    bodydouble.register()
    try:
        faults, seen = soak(given.steps, given.seed)
    finally:
        bodydouble.unregister()
    print(", ".join(f"{name}: {count}" for name, count in seen.most_common()))
    print(*faults or [f"{given.steps} steps changed nothing of the animator's."], sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
