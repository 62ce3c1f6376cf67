"""Render docs/gallery.md and its animations: every action of the shipped weights."""

from collections import defaultdict
from pathlib import Path

from mannequins import CELL, Mannequins
from PIL import ImageDraw, ImageFont

from bodydouble.backend.takes import Backend
from bodydouble.bridge.shot import Beat, Shot
from bodydouble.rigs.motion import Motion

DOCS = Path(__file__).resolve().parents[1] / "docs"
SEED, FRAMES, FRAME_STEP, COLUMNS, PIXELS_A_METRE = 0, 132, 4, 8, 56
_INTRODUCTION = """# Gallery

This page shows every action of the shipped weights, asked for by its name with seed 0 and physics
off. Each lasts 4.4 seconds, at a quarter of its frame rate. The camera follows the character, and
the dots mark the floor. Chairs and props are not drawn. `.venv/bin/python tools/gallery.py`
renders the page again.

The [model card](reference/model-card.md#limits) lists what it does badly.
"""


def take(backend: Backend, action: str) -> Motion:
    frames = (1, FRAMES)
    shot = Shot(frames, seed=SEED, physics="off", beats=(Beat(action, frames),))
    return backend.make_take(shot).motion


def animate(takes: dict[str, Motion], path: Path) -> None:
    stage = Mannequins(COLUMNS, -(-len(takes) // COLUMNS), PIXELS_A_METRE)
    (width, height), font, pictures = CELL * PIXELS_A_METRE, ImageFont.load_default(10), []
    for frame in range(0, FRAMES, FRAME_STEP):
        pictures.append(stage.picture([motion[frame : frame + 1] for motion in takes.values()]))
        for index, name in enumerate(takes):
            row, column = divmod(index, COLUMNS)
            place = (column + 0.5) * width, (row + 1) * height - 3
            ImageDraw.Draw(pictures[-1]).text(place, name, "black", font, "ms")
    first, *others = pictures
    first.save(
        path, save_all=True, append_images=others, duration=FRAME_STEP * 1000 // 30, quality=35
    )


def main() -> None:
    backend, categories, page = Backend(), defaultdict(list), _INTRODUCTION
    for action in backend.models.dip.repertoire.actions:
        categories[action.category].append(action.name)
    for old in (DOCS / "gallery").glob("*"):
        old.unlink()
    for category, names in sorted(categories.items()):
        animate(
            {name: take(backend, name) for name in sorted(names)}, DOCS / f"gallery/{category}.webp"
        )
        page += f"\n## {category.title()}\n\n![{len(names)} actions](gallery/{category}.webp)\n"
        print(category, flush=True)
    (DOCS / "gallery.md").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
