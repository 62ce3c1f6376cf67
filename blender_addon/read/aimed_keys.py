"""The animator's keys, as poses for Generate to aim at."""

from bpy.types import Action, Object, Scene

from ...bridge.keys import Key
from ...bridge.shot import Shot
from ...rigs.errors import InputError
from ..blender.curves import action_of
from ..blender.scene import go_to
from ..properties.take import is_take
from ..rigging.binding import Binding, to_motion, world_matrices
from ..takes.ledger import load_ledger
from ..takes.ownership import claim_edits, strip
from ..takes.playing import own_pose, scratch, switch_on
from .keys import meant_keys


def keyed_action(rig: Object) -> Action | None:
    """A generated take has written over the keys, so they are in what it replaced."""
    action, seen = action_of(rig), set()
    while is_take(action) and not action.bodydouble.has_gaps and action not in seen:
        seen.add(action)
        action = action.bodydouble.previous
    return action


def read_aimed_keys(scene: Scene, rig: Object, binding: Binding, shot: Shot) -> tuple[Key, ...]:
    """Those on the shot's frames. Call it while `reading`, and last: it changes the pose."""
    (first, last), playing, source = shot.frames, action_of(rig), keyed_action(rig)
    keys = []
    if source is not None:
        with scratch(rig, source):
            if source != playing:
                switch_on(rig, playing)
                own_pose(rig, rig.bodydouble.own_rest)
            claim_edits(rig, load_ledger(source))
            strip(rig, load_ledger(source))
            for key in meant_keys(scene, rig, binding):
                if first <= key.frame <= last:
                    go_to(scene, key.time)
                    pose = to_motion(binding, world_matrices(rig, binding)[None], shot.fps, 0)
                    keys.append(Key(key.frame, pose, key.parts, key.pins))
    if not keys:
        owner = f'the Action "{source.name}"' if source else f'"{rig.name}"'
        raise InputError(
            f"Aim at Keys is on, but {owner} has no body keys of yours on frames {first} to "
            f"{last}. Key a pose, or turn that off."
        )
    return tuple(keys)
