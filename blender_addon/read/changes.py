"""Notice when the scene is no longer the one that a shot was read from."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from bpy.types import Object, Scene

from ..blender.curves import action_of, all_curves, fingerprint, strip_ranges
from ..blender.pose import constraints_of, read_values
from ..blender.scene import find_object, scene_fps
from ..blender.units import key_time, metres_per_unit
from ..properties.markers import markers

# What an object is like in each respect, by the words that say that this has changed.
_State = dict[str, object]


@dataclass(frozen=True)
class Fingerprint:
    """It holds no Blender data.

    Attributes:
        objects: By their ``session_uid``.
        is_whole: Whether it covers keys, bones and markers, and not only the rigs' places.
    """

    clock: tuple[float, ...]
    objects: dict[int, _State]
    is_whole: bool

    @staticmethod
    def of(scene: Scene, rigs: Iterable[Object], is_whole: bool) -> "Fingerprint":
        items = [item for rig in rigs for item in (rig, *markers(rig) * is_whole)]
        for item in items:
            targets = (getattr(each, "target", None) for each in constraints_of(item))
            items += {other for other in (item.parent, *targets) if other} - set(items)
        states = {item.session_uid: _state(item, is_whole) for item in items}
        return Fingerprint(_clock(scene), states, is_whole)

    def change(self, scene: Scene) -> str | None:
        """What differs now, as a sentence."""
        if _clock(scene) != self.clock:
            return "The frame rate, Time Stretching or Unit Scale was changed."
        for uid, earlier in self.objects.items():
            if item := find_object(uid):
                for words, state in _state(item, self.is_whole).items():
                    if state != earlier[words]:
                        return f'"{item.name}" {words}.'
        return None


def _clock(scene: Scene) -> tuple[float, ...]:
    return scene_fps(scene), key_time(1000), metres_per_unit()


def _state(item: Object, is_whole: bool) -> _State:
    """Values that curves set change with the frame, so for those the curves count."""
    animation, parent = item.animation_data, item.parent and item.parent.session_uid
    curves = all_curves(animation) if animation else ()
    keyed = {(curve.data_path, curve.array_index) for curve in curves}
    own = [
        value
        for name, values in read_values(item).items()
        for index, value in enumerate(values)
        if (name, index) not in keyed
    ]
    state: _State = {"was moved": (own, parent, np.array(item.matrix_parent_inverse).tobytes())}
    if is_whole:
        tracks = animation.nla_tracks if animation else ()
        actions = [action_of(item), *(strip.action for track in tracks for strip in track.strips)]
        rest = [bone.matrix_local for bone in item.data.bones] if item.pose else []
        state["was given other keys"] = [*map(fingerprint, actions), strip_ranges(item)]
        state["was given other bones or constraints"] = (
            np.array(rest).tobytes(),
            [each.path_from_id() for each in constraints_of(item)],
        )
    return state
