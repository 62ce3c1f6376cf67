"""What the overlays show, as plain geometry: lines in the world, and bands of frames."""

from dataclasses import dataclass

import numpy as np
from bpy.types import Object, Scene

from ...bridge.report import Report
from ...rigs import rotations as rot
from ...rigs.arrays import FloatArray
from .. import session
from ..blender.curves import action_of
from ..blender.scene import in_scene
from ..blender.units import in_metres, metres_per_unit
from ..properties.take import reported_action, stored_report
from ..read.targets import facing
from .overlay_body import body_lines

_Colour = tuple[float, float, float]

ORANGE, YELLOW, GREEN = (1.0, 0.55, 0.15), (1.0, 0.85, 0.1), (0.2, 0.95, 0.4)
RED, BLUE = (1.0, 0.2, 0.15), (0.25, 0.6, 1.0)
# Later ones are drawn over earlier ones. Other kinds are orange, and come first.
_BAND_COLOURS = {"assist": BLUE, "unstable": RED, "fall": RED}
_PATH_SECONDS, _HEIGHT = 10, 1.73

_ARROW = np.array([[(x, y, 0), (0, -0.6, 0)] for x, y in ((0, 0), (0.1, -0.45), (-0.1, -0.45))])
_ANGLES = np.linspace(0, 2 * np.pi, 17)
_CIRCLE = np.stack([np.cos(_ANGLES), np.sin(_ANGLES), 0 * _ANGLES], axis=1)
_RING = np.stack([_CIRCLE[:-1], _CIRCLE[1:]], axis=1)
_BALL = np.vstack([np.roll(_RING, shift, axis=-1) for shift in range(3)])


@dataclass(frozen=True, eq=False)
class Lines:
    """Straight lines in the world, with ``ends`` of shape (lines, 2, 3)."""

    name: str
    ends: FloatArray
    colour: _Colour
    width: float = 3.0


@dataclass(frozen=True)
class Band:
    frames: tuple[float, float]
    colour: _Colour


def timeline_bands(rig: Object) -> list[Band]:
    report = stored_report(reported_action(rig))
    order = {kind: index for index, kind in enumerate(_BAND_COLOURS)}
    spans = [*session.state.timing.get(rig.session_uid, ()), *(report.spans if report else ())]
    spans.sort(key=lambda span: order.get(span.kind, -1))
    return [
        Band((span.frames[0] - 0.5, span.frames[1] + 0.5), _BAND_COLOURS.get(span.kind, ORANGE))
        for span in spans
    ]


def viewport_lines(scene: Scene, rig: Object) -> list[Lines]:
    found = [
        Lines("arrows", _arrows(scene, rig), ORANGE),
        Lines("body", body_lines(rig), BLUE, 1.0),
    ]
    report = stored_report(action_of(rig))
    if scene.bodydouble.show_balance and report and report.frames and rig.visible_get():
        found += _balance(scene, rig, report)
    return [lines for lines in found if len(lines.ends)]


def _arrows(scene: Scene, rig: Object) -> FloatArray:
    """The facing of each target that sets one, and the front of each seat."""

    def shown(item: Object | None) -> bool:
        return item is not None and in_scene(item, scene) and item.visible_get()

    def arrow(item: Object, start: FloatArray) -> FloatArray:
        return _ARROW @ rot.about("Z", facing(item)).T * _size(rig) + start

    shot, parts = rig.bodydouble, [np.empty((0, 2, 3))]
    for empty in (t.empty for t in shot.targets if t.use_facing and shown(t.empty)):
        parts.append(arrow(empty, np.array(empty.matrix_world.translation)))
    # Any other seat's front is found from its shape.
    plain = [entry.object for entry in shot.props if entry.shape != "exact" and shown(entry.object)]
    for seat in (beat.prop for beat in shot.beats if beat.task == "sit" and beat.prop in plain):
        low, high = np.min(seat.bound_box, axis=0), np.max(seat.bound_box, axis=0)
        edge = _moved(
            np.array([(x, low[1], high[2]) for x in (low[0], high[0])]), seat.matrix_world
        )
        parts += [edge[None], arrow(seat, edge.mean(axis=0))]
    return np.vstack(parts)


def _balance(scene: Scene, rig: Object, report: Report) -> list[Lines]:
    index, size = scene.frame_current - report.frames[0].frame, _size(rig)
    # A redraw costs the same however long the take is.
    middle, reach = min(max(index, 0), len(report.frames)), _PATH_SECONDS * scene.render.fps
    near = report.frames[max(0, middle - reach) : middle + reach]
    to_world = _to_world(rig)
    path = _moved(np.array([frame.centre_of_mass for frame in near]), to_world)
    found = [Lines("path", np.stack([path[:-1], path[1:]], axis=1), YELLOW, 1.5)]
    if 0 <= index < len(report.frames):
        now = report.frames[index]
        colour = RED if now.fallen else BLUE if now.assist else YELLOW
        drop = _moved(np.array([now.centre_of_mass, (*now.centre_of_mass[:2], 0)]), to_world)
        touches = _moved(np.reshape([each.position for each in now.contacts], (-1, 3)), to_world)
        rings = (touches[:, None, None] + 0.035 * size * _RING).reshape(-1, 2, 3)
        found += [
            Lines("centre", drop[0] + 0.04 * size * _BALL, colour),
            Lines("drop", np.vstack([drop[None], drop[1] + 0.06 * size * _RING]), colour, 1.5),
            Lines("contacts", rings, GREEN),
        ]
    return found


def _size(rig: Object) -> float:
    """Roughly, against the default character. An object's scale may only make up for its units."""
    tails = np.empty(3 * len(rig.data.bones), np.float32)
    rig.data.bones.foreach_get("tail_local", tails)
    heights = _moved(tails.reshape(-1, 3).astype(float), rig.matrix_world)[:, 2]
    return float(np.ptp(heights)) / _HEIGHT if len(heights) else 1.0


def _to_world(rig: Object) -> FloatArray:
    """From the shot's space. A rig that was moved since the bake took its take along."""
    take, lift = action_of(rig).bodydouble, np.eye(4)
    lift[2, 3] = take.floor * metres_per_unit()
    baked = np.reshape(take.placement, (4, 4))
    if not baked.any():
        return np.linalg.inv(in_metres(np.eye(4))) @ lift
    return np.array(rig.matrix_world) @ np.linalg.inv(baked) @ lift


def _moved(points: FloatArray, matrix: object) -> FloatArray:
    transform = np.array(matrix)
    return points @ transform[:3, :3].T + transform[:3, 3]
