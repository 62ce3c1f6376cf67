"""What has been learned of hands, and the small table that holds it."""

import csv
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ...bridge.hand_shapes import HAND_SHAPES
from ...rigs.arrays import FloatArray
from ...rigs.formats.files import replacing
from ...rigs.hands import DIGITS

SHIPPED = Path(__file__).with_name("model.csv")
_COLUMNS = [f"{digit} {angle}" for digit in DIGITS for angle in ("spread", "1", "2", "3")]


@dataclass(frozen=True, eq=False)
class HandModel:
    """Each array ends in the shape (digits, 4) of a hand track.

    Attributes:
        lags: How many seconds each joint is behind the hand, as that opens and as it closes.
        seconds: How long each joint takes, likewise.
        sways: The main ways in which a hand at rest moves, each by its standard deviation.
        sway_seconds: The time over which that movement's autocorrelation falls to 1/e.
    """

    shapes: dict[str, FloatArray]
    lags: FloatArray
    seconds: FloatArray
    sways: FloatArray
    sway_seconds: float


def save_model(model: HandModel, path: Path, credit: str) -> None:
    rows = [(f"{name} (degrees)", np.degrees(model.shapes[name])) for name in HAND_SHAPES]
    for name, pair in (("lag", model.lags), ("time", model.seconds)):
        rows += [(f"opening {name} (ms)", 1000 * pair[0]), (f"closing {name} (ms)", 1000 * pair[1])]
    rows.append(("sway time (ms)", np.full(len(_COLUMNS), 1000 * model.sway_seconds)))
    rows += [("sway (degrees)", np.degrees(sway)) for sway in model.sways]
    with replacing(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerows([[credit], ["", *_COLUMNS]])
        table.writerows([name, *(f"{x:.1f}" for x in values.ravel())] for name, values in rows)


@cache
def load_model(path: Path = SHIPPED) -> HandModel:
    with path.open(encoding="utf-8", newline="") as file:
        rows = np.array([row[1:] for row in list(csv.reader(file))[2:]], float)
    shapes, times, sways = np.split(
        rows.reshape(-1, len(DIGITS), 4), len(HAND_SHAPES) + np.r_[0, 5]
    )
    named, times = dict(zip(HAND_SHAPES, np.radians(shapes), strict=True)), times / 1000
    return HandModel(named, times[:2], times[2:4], np.radians(sways), float(times[4, 0, 0]))
