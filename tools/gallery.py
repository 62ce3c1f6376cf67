"""Draw the pictures of docs/gallery.md from the shipped weights."""

from pathlib import Path

from PIL import Image

from bodydouble.backend.evaluation.contact_sheet import save_contact_sheet
from bodydouble.backend.takes import Backend
from bodydouble.bridge.shot import Beat, Shot
from bodydouble.rigs.motion import Motion

OUT = Path(__file__).resolve().parents[1] / "docs" / "gallery"
SEED, FPS, POSES, COLOURS = 0, 30, 11, 32

# Each take is its seconds and its prompts, which share them equally.
SHEETS: dict[str, list[tuple[int, *tuple[str, ...]]]] = {}


def row(backend: Backend, seconds: int, *prompts: str) -> tuple[str, Motion]:
    frames = seconds * FPS // len(prompts)
    beats = tuple(Beat(text, (i * frames + 1, (i + 1) * frames)) for i, text in enumerate(prompts))
    take = backend.make_take(Shot((1, seconds * FPS), FPS, SEED, beats=beats))
    title = ", then ".join(f'"{text}"' for text in prompts)
    verdict = "falls" if take.report.fell else "physical" if take.report.physical else "assisted"
    print(f"{title}: {verdict}", *take.report.warnings, sep="\n    ", flush=True)
    return f"{title}, seed {SEED} ({verdict})", take.motion


def main() -> None:
    OUT.mkdir(exist_ok=True)
    backend = Backend()
    for name, takes in SHEETS.items():
        path = OUT / f"{name}.png"
        save_contact_sheet([row(backend, *take) for take in takes], path, POSES)
        Image.open(path).convert("RGB").quantize(COLOURS).save(path, optimize=True)


if __name__ == "__main__":
    main()
