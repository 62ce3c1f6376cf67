"""Whose each key is: hand edited generated keys to the animator, and take the others away."""

from dataclasses import replace
from typing import Any, cast

import numpy as np
from bpy.types import Action, FCurve, Object
from numpy.typing import NDArray

from ...rigs.arrays import FloatArray, runs
from ..blender import keyframes
from ..blender.curves import action_of, own_curves, remove_curve
from ..blender.keyframes import SAME_FRAME, Keys, coincide
from .ledger import Ledger, load_ledger, name_of, store_ledger

_BORROWED = ("interpolation", *keyframes.HANDLE_TYPES)
# This many generated keys in a row that were moved or selected are a passage, and not poses.
_RETIMED = 3


def claim_edits(rig: Object, ledger: Ledger) -> FloatArray:
    """Make ordinary keys of each pose in which the animator changed or moved a generated key.

    They saw the whole pose when they did, so all of it becomes theirs. The body's pose and the
    fingers' count apart.

    Returns:
        The frames on which a generated key of the body is no longer as it was written.
    """
    body, fingers = _body_and_fingers(rig, ledger)
    _claim_edits(fingers, replace(ledger, gaps=[]))
    return _claim_edits(body, ledger)


def _body_and_fingers(rig: Object, ledger: Ledger) -> tuple[list[FCurve], list[FCurve]]:
    found: tuple[list[FCurve], list[FCurve]] = [], []
    for curve in own_curves(rig):
        found[ledger.is_finger(curve)].append(curve)
    return found


def _claim_edits(curves: list[FCurve], ledger: Ledger) -> FloatArray:
    changed, moved, retimed, lost = ([np.empty(0)] for _ in range(4))
    for curve in curves:
        if (written := ledger.generated.get(name_of(curve))) is None:
            continue
        now = keyframes.points(curve)[keyframes.is_generated(curve)]
        if np.array_equal(now, written):
            continue
        edited, known = ~_among(now, written), np.isin(now[:, 1], written[:, 1])
        changed.append(now[edited & ~known, 0])
        moved.append(now[edited & known, 0])
        retimed += [now[a:b, 0] for a, b in runs(edited & known) if b - a >= _RETIMED]
        lost.append(written[~_among(written, now), 0])
    dragged = np.setdiff1d(np.concatenate(moved), np.concatenate(retimed))
    claimed = np.concatenate([*changed, dragged, _rekeyed(curves)])
    if len(claimed):
        _claim(curves, ledger, claimed)
    return np.unique(np.concatenate([*lost, *retimed]))


def strip(rig: Object, ledger: Ledger, first: float = -np.inf, last: float = np.inf) -> None:
    """Remove the generated keys on these frames, and put the animator's back as they were."""
    for curve in own_curves(rig):
        name = name_of(curve)
        if name not in ledger.borrowed and not keyframes.is_generated(curve).any():
            continue
        keys = keyframes.read(curve)
        inside = (keys["co"][:, 0] > first - SAME_FRAME) & (keys["co"][:, 0] < last + SAME_FRAME)
        _give_back(keys, inside & (keys["type"] != keyframes.GENERATED), ledger, name)
        keys = keyframes.picked(keys, ~inside | (keys["type"] != keyframes.GENERATED))
        if not len(keys["co"]):
            if name in ledger.unkeyed:
                _set_value(rig, curve, ledger.unkeyed[name])
            remove_curve(rig, curve)
            continue
        if _is_switch(curve) and name in ledger.unkeyed and inside.all():
            # A pose that was claimed with its constraint off must not turn that off everywhere.
            frames = keys["co"][:, 0]
            beside = np.union1d(frames - 1, frames + 1)
            beside = beside[~coincide(beside, frames)]
            on = keyframes.linear(np.stack([beside, np.ones_like(beside)], axis=1))
            on["interpolation"][:] = keyframes.CONSTANT
            keys = keyframes.merged(keys, on)
        keyframes.write(curve, keys)


def make_own(rig: Object) -> None:
    """Hand the Action's keys to the animator, but for the fingers', which later takes continue."""
    action = cast(Action, action_of(rig))
    body, fingers = _body_and_fingers(rig, ledger := load_ledger(action))
    kept = Ledger(ledger.generated, ledger.unkeyed, fingers=ledger.fingers)
    _claim_edits(fingers, kept)
    for curve in body:
        types = keyframes.field(curve, "type")
        types[types == keyframes.GENERATED] = keyframes.ORDINARY
        curve.keyframe_points.foreach_set("type", types)
    action.bodydouble.ledger, action.bodydouble.has_gaps = "", False
    if fingers:
        store_ledger(action, fingers, kept)


def restore_values(rig: Object, ledger: Ledger, span: tuple[float, float]) -> None:
    """Put back the values of the animator's keys that a simulation has taken the place of."""
    for curve in own_curves(rig):
        rows = ledger.borrowed.get(name_of(curve), [])
        displaced = [row for row in rows if row[1] != row[2] and span[0] <= row[0] <= span[1]]
        if displaced:
            points = (keys := keyframes.read(curve))["co"]
            for row in displaced:
                points[coincide(points[:, 0], row[:1]) & (points[:, 1] == row[1]), 1] = row[2]
                row[1] = row[2]
            keyframes.write(curve, keys)


def borrow(ledger: Ledger, name: str, before: Keys, after: Keys) -> None:
    """Note which of the animator's keys differ between these two states of the same keys."""
    differs = before["co"][:, 1] != after["co"][:, 1]
    for each in _BORROWED:
        differs |= before[each] != after[each]
    for index in np.flatnonzero(differs):
        rows = ledger.borrowed.setdefault(name, [])
        frame, value = before["co"][index].tolist()
        row = _row_of(rows, frame, None)
        if row is None:
            rows.append(row := [frame, value, value, *(int(before[n][index]) for n in _BORROWED)])
        elif row[1] != value:
            row[2] = value
        row[:2] = after["co"][index].tolist()


def _give_back(keys: Keys, which: NDArray[Any], ledger: Ledger, name: str) -> None:
    rows, returned = ledger.borrowed.get(name, []), []
    for index in np.flatnonzero(which) if rows else ():
        frame, value = keys["co"][index].tolist()
        if (row := _row_of(rows, frame, value)) is None:
            continue
        returned.append(row)
        if row[1] == value:
            keys["co"][index, 1] = row[2]
        if keys["interpolation"][index] in (keyframes.LINEAR, keyframes.CONSTANT):
            keys["interpolation"][index] = row[3]
        for side, kind in zip(keyframes.HANDLE_TYPES, row[4:], strict=True):
            if keys[side][index] == keyframes.FREE:
                keys[side][index] = kind
    rows[:] = [row for row in rows if row not in returned]


def _row_of(rows: list[list[float]], frame: float, value: float | None) -> list[float] | None:
    """A key is known by its frame, or by its value if it has been moved since."""
    here = (row for row in rows if abs(row[0] - frame) < SAME_FRAME)
    return next(here, None) or next((row for row in rows if row[1] == value), None)


def claim_rekeyed(rig: Object) -> None:
    """Claim the poses that were keyed unchanged, before keying another one deselects them."""
    if len(_rekeyed(own_curves(rig))):
        body, fingers = _body_and_fingers(rig, ledger := load_ledger(action_of(rig)))
        for curves, known in ((body, ledger), (fingers, Ledger())):
            if len(frames := _rekeyed(curves)):
                _claim(curves, known, frames)


def _rekeyed(curves: list[FCurve]) -> FloatArray:
    """The only trace of keying a pose without changing it is that Blender selects its keys."""
    found = [np.empty(0)]
    for curve in curves:
        if (selected := keyframes.field(curve, "select_control_point")).any():
            at, made = keyframes.points(curve)[:, 0], keyframes.is_generated(curve)
            found += [at[a:b][made[a:b]] for a, b in runs(selected) if b - a < _RETIMED]
    return np.unique(np.concatenate(found))


def _claim(curves: list[FCurve], ledger: Ledger, claimed: FloatArray) -> None:
    # Bones that never had a key get one now, and their other poses must not follow it. So the
    # earlier whole poses become complete keys too, where the animator still has a key.
    own = [keyframes.points(curve)[~keyframes.is_generated(curve), 0] for curve in curves]
    whole = np.array(
        [end.time for gap in ledger.gaps for end in (gap.start, gap.end) if end.is_whole]
    )
    frames = np.concatenate([claimed, whole[coincide(whole, np.concatenate(own))]])
    for curve, taken in zip(curves, own, strict=True):
        if not keyframes.is_generated(curve).any():
            continue
        keys = keyframes.read(curve)
        at, made = keys["co"][:, 0], keys["type"] == keyframes.GENERATED
        chosen = made & coincide(at, frames) & ~coincide(at, taken)
        if _is_switch(curve):
            chosen &= keys["co"][:, 1] == 0
        keys["type"][chosen] = keyframes.ORDINARY
        curve.keyframe_points.foreach_set("type", keys["type"])


def _among(points: NDArray[Any], others: NDArray[Any]) -> NDArray[Any]:
    return np.isin(points[:, 0] + 1j * points[:, 1], others[:, 0] + 1j * others[:, 1])


def _is_switch(curve: FCurve) -> bool:
    return curve.data_path.endswith("].enabled")


def _set_value(rig: Object, curve: FCurve, value: float) -> None:
    path, _, name = curve.data_path.rpartition(".")
    try:
        owner = rig.path_resolve(path) if path else rig
    except ValueError:
        # The bone or the constraint has been deleted.
        return
    if _is_switch(curve):
        setattr(owner, name, bool(value))
    else:
        getattr(owner, name)[curve.array_index] = value
