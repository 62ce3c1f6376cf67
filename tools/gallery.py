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
SHEETS: dict[str, list[tuple[int, *tuple[str, ...]]]] = {
    "gaits": [
        (4, "walk across the room"),
        (3, "she runs"),
        (4, "sneak past the guard"),
        (4, "march like a soldier"),
        (4, "a zombie lurches forward"),
    ],
    "actions": [
        (3, "jump as high as you can"),
        (3, "punch with the left hand"),
        (3, "he waves with his right hand"),
        (4, "pick up a box"),
        (6, "jog", "stop", "do jumping jacks"),
    ],
    "faults": [
        (4, "crouch and stay down"),
        (5, "crawl forward"),
        (3, "kick with the left leg"),
        (4, "walk while waving"),
        (3, "do a backflip"),
    ],
}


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
