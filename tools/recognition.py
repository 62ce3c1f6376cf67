"""Blind recognition: whether an action can be told from the contact sheet of its take.

`sheets` draws a take and a mocap performance of each of 80 random actions, and deals them to two
judges, so that neither sees both. Each judge writes answers.csv in their own folder, with the
columns `sheet` and `action`, and must not see key.json. `score` then compares.
"""

import csv
import json
from collections import Counter
from pathlib import Path

import numpy as np
import typer
from mannequins import CELL, Mannequins
from PIL import ImageDraw, ImageFont

from bodydouble.backend.takes import Backend
from bodydouble.backend.training.corpus.pack import load_pack
from bodydouble.backend.training.corpus.performances import played
from bodydouble.bridge.shot import Beat, Shot
from bodydouble.rigs.motion import Motion

ACTIONS, CHOICES, JUDGES = 80, 8, ("first", "second")
COLUMNS, ROWS, SHEETS_A_PAGE, PIXELS_A_METRE = 8, 2, 3, 74
SHORTEST, LONGEST, LEAD = 60, 150, 12
app = typer.Typer(help=__doc__)


@app.command()
def sheets(pack: Path, folder: Path, seed: int = 0) -> None:
    """Write each judge's pages and choices, and the key."""
    backend, loaded, rng = Backend(), load_pack(pack, ("train",)), np.random.default_rng(seed)
    names, key = sorted(loaded.repertoire.by_action), {}
    dealt: dict[str, list[tuple[str, list[str], Motion]]] = {judge: [] for judge in JUDGES}
    for count, name in enumerate(map(str, rng.choice(names, ACTIONS, replace=False))):
        index = rng.choice(loaded.repertoire.by_action[name])
        own = loaded.repertoire.performances[index]
        frames = (1, int(np.clip(own.frames + LEAD, SHORTEST, LONGEST)))
        take = backend.make_take(
            Shot(frames, seed=count, physics="off", beats=(Beat(name, frames),))
        )
        mocap = played(own, loaded.motions[index], frames[1])
        others = rng.choice([other for other in names if other != name], CHOICES - 1, replace=False)
        pair = [("take", take.motion), ("mocap", mocap.moved(turn=-mocap.headings[0]))]
        for judge, (source, motion) in zip(JUDGES, pair[:: 1 if count % 2 else -1], strict=True):
            key[f"{judge} {count + 1}"] = source, name
            dealt[judge].append((str(count + 1), sorted([name, *others]), motion))
    stage = Mannequins(COLUMNS, ROWS * SHEETS_A_PAGE, PIXELS_A_METRE)
    for judge, each in dealt.items():
        (folder / judge).mkdir(parents=True)
        lines = (f"{number}: {' | '.join(choices)}\n" for number, choices, _ in each)
        (folder / judge / "choices.txt").write_text("".join(lines))
        for first in range(0, ACTIONS, SHEETS_A_PAGE):
            motions = {number: motion for number, _, motion in each[first : first + SHEETS_A_PAGE]}
            _draw(stage, motions, folder / judge / f"page-{first // SHEETS_A_PAGE + 1:02}.png")
    (folder / "key.json").write_text(json.dumps(key))


def _draw(stage: Mannequins, motions: dict[str, Motion], path: Path) -> None:
    shares = np.linspace(0, 1, COLUMNS * ROWS)
    page = stage.picture([m.sample([s * (len(m) - 1)]) for m in motions.values() for s in shares])
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(18)
    for row, (number, motion) in enumerate(motions.items()):
        top = row * ROWS * CELL[1] * PIXELS_A_METRE
        pen.line((0, top, page.width, top), "black", 3)
        pen.text((4, top + 4), f"Sheet {number}, {len(motion) / motion.fps:.1f} s", "black", font)
    page.save(path)


@app.command()
def score(folder: Path) -> None:
    """Print how many takes and how many performances were recognised."""
    key, right = json.loads((folder / "key.json").read_text()), Counter[str]()
    for judge in JUDGES:
        for row in csv.DictReader((folder / judge / "answers.csv").read_text().splitlines()):
            source, name = key[f"{judge} {row['sheet']}"]
            right[source] += row["action"].strip() == name
    print(f"Of {ACTIONS}: {right['take']} takes, and {right['mocap']} performances in the mocap.")


if __name__ == "__main__":
    app()
