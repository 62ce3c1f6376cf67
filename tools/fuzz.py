"""Feed a reader damaged input, and keep whatever gets anything but a result or an `InputError`.

    python tools/fuzz.py bvh|shot|message --minutes 10

Case N of a reader is always the same bytes. Findings are saved in out/fuzz.
"""

import argparse
import json
import random
import re
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from bodydouble.bridge import wire
from bodydouble.bridge.shot import Shot
from bodydouble.bridge.shot_json import load_shot, save_shot
from bodydouble.bridge.take import Chunk
from bodydouble.bridge.timing import timing_warnings
from bodydouble.rigs import smpl
from bodydouble.rigs.errors import InputError
from bodydouble.rigs.formats.bvh import bvh_from_motion, format_bvh, read_bvh, write_bvh
from bodydouble.rigs.formats.bvh_body import infer_placement, read_body, write_body
from bodydouble.rigs.formats.bvh_keys import interpolated

ROOT = Path(__file__).resolve().parents[1]
FIXTURES = ROOT / "tests" / "bridge" / "fixtures"
SLOW_SECONDS = 2.0
NUMBERS = (0, -0.0, 1, -1, 2, 0.5, 1e-9, 1e-200, 5e-324, 240, 1e5, -1e5, 1e9, 2**31, 2**63, 1e308)
TEXTS = ("", " ", "\0", "\x1b[2J", "\ud800", "é" * 300, "pelvis", "left_wrist", "root", "mesh")
VALUES = (*NUMBERS, *TEXTS, 10**400, float("nan"), float("inf"), None, True, [], {}, [[]], [None])
WORDS = (*map(str, NUMBERS), "nan", "inf", "1,5", "1_0", "{", "}", "\n", "End Site", "JOINT Head")
WORDS += ("ROOT a", "OFFSET 0 0 0", "CHANNELS 0", "Xposition", "Yrotation", "MOTION", "LeftFoot")


def damaged_bytes(data: bytes, rng: random.Random) -> bytes:
    at, source = (rng.randrange(len(data) + 1) for _ in range(2))
    new = rng.choice([rng.randbytes(rng.randrange(4)), data[source : source + rng.randrange(200)]])
    return data[:at] + new + data[at + rng.choice([0, len(new), 1, 50, len(data)]) :]


def damaged_text(text: str, rng: random.Random) -> bytes:
    """Lines and words are changed, mostly in ways that leave the file well formed."""
    lines = text.split("\n")
    for _ in range(rng.choice([1, 1, 2, 5, 20])):
        at, other = rng.randrange(len(lines)), rng.choice(lines)
        words = lines[at].split() or [""]
        kin = rng.choice([line for line in lines if line.split()[:1] == words[:1]] or [other])
        words[rng.randrange(len(words))] = rng.choice([*WORDS, *other.split()])
        numbers = re.sub(r"-?\d+\.\d+", lambda _: str(rng.choice(NUMBERS[:13])), lines[at])
        zeros = re.sub(r"-?\d+\.\d+", "0", lines[at])
        choices = [[" ".join(words)], [], [other, lines[at]], [kin], [numbers], [zeros]]
        lines[at : at + 1] = rng.choices(choices, [3, 1, 1, 4, 6, 4])[0]
    data = "\n".join(lines).encode()
    return damaged_bytes(data, rng) if rng.random() < 0.1 else data


def places(tree: Any) -> Iterator[tuple[Any, Any]]:
    keys = tree if isinstance(tree, dict) else range(len(tree)) if isinstance(tree, list) else ()
    for key in keys:
        yield tree, key
        yield from places(tree[key])


def damaged_json(data: bytes, rng: random.Random, donor: bytes = b"[0]") -> bytes:
    """Values are changed, dropped, repeated, or grafted from elsewhere and from the donor."""
    tree, grafts = json.loads(data), list(places(json.loads(donor)))
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        spots = list(places(tree)) or grafts
        (box, key), (source, name) = rng.choice(spots), rng.choice(rng.choice([spots, grafts]))
        graft, way = json.loads(json.dumps(source[name])), rng.random()
        if way < 0.3 and type(box[key]) in (int, float):
            box[key] = rng.choice(NUMBERS)
        elif way < 0.6:
            box[key] = json.loads(json.dumps(rng.choice(VALUES)))
        elif way < 0.7 and spots is not grafts:
            del box[key]
        elif way < 0.8 and isinstance(box, list):
            box.insert(key, json.loads(json.dumps(box[key])))
        else:
            box[name if way < 0.9 and isinstance(box, dict) else key] = graft
    data = json.dumps(tree).encode()
    return damaged_bytes(data, rng) if rng.random() < 0.1 else data


@cache
def _clip() -> str:
    return format_bvh(bvh_from_motion(smpl.standing(frames=4).moved(np.eye(4, 3) / 50)))


@cache
def _shots() -> list[bytes]:
    files = [*ROOT.glob("examples/*.json"), *FIXTURES.glob("shot_*.json")]
    return [path.read_bytes() for path in sorted(files)]


@cache
def _messages() -> list[list[bytes]]:
    shots = (json.loads(each) for each in _shots())
    requests = [{"version": 1, "type": "generate", "job": 1, "shot": shot} for shot in shots]
    events = [Chunk(smpl.standing(frames=2), 0, 0.5, "Ann"), wire.Status("a"), wire.Failure("b")]
    with np.load(FIXTURES / "take_v1.npz") as saved:
        take = [frame.tobytes() for frame in saved.values()]
    return [
        *([json.dumps(request).encode()] for request in requests[:3]),
        *([each] for each in (wire.encode_cancel(1), wire.encode_ping(), wire.encode_finish(1))),
        *(wire.encode_event(1, event) for event in events),
        *[take] * 8,
    ]


def bvh(rng: random.Random, file: Path) -> None:
    """All that `inbetween` and `simulate` do with a file, but for making the motion."""
    file.write_bytes(damaged_text(_clip(), rng))
    clip = read_bvh(file)
    clip = interpolated(clip, np.unique([0, len(clip.values) - 1]))
    placement = infer_placement(clip)
    motion = read_body(clip, placement)
    Shot((1, len(motion)), motion.fps, character=motion.skeleton, motion=motion)
    written = write_body(clip, placement, replace(motion, root=motion.root + 0.1))
    assert np.isfinite(written.values).all()
    write_bvh(written, file.with_suffix(".again"))


def shot(rng: random.Random, file: Path) -> None:
    file.write_bytes(damaged_json(rng.choice(_shots()), rng, rng.choice(_shots())))
    loaded = load_shot(file)
    timing_warnings(loaded)
    save_shot(loaded, file.with_suffix(".again"))
    try:
        again = wire.decode_request([wire.encode_generate(1, loaded)]).shot()
    except InputError as error:
        raise AssertionError("a sound shot is refused once it is sent") from error
    assert (again.beats, again.targets, again.names) == (loaded.beats, loaded.targets, loaded.names)


def message(rng: random.Random, file: Path) -> None:
    frames = list(rng.choice(_messages()))
    decode = wire.decode_request if b'"shot"' in frames[0] or len(frames[0]) < 40 else None
    at, way = rng.randrange(len(frames)), rng.random()
    if way < 0.8:
        frames[0] = damaged_json(frames[0], rng, rng.choice(_messages())[0])
    else:
        choices = [[damaged_bytes(frames[at], rng)], [], [frames[at]] * 2, [rng.choice(frames)]]
        frames[at : at + 1] = rng.choice(choices)
    file.write_bytes(b"\n".join(frames))
    if decode:
        decode(frames).shot()
    else:
        # What was read must be whole enough to be sent again, which allows no NaN.
        wire.encode_event(*wire.decode_event(frames))


READERS: dict[str, Callable[[random.Random, Path], None]] = {
    "bvh": bvh,
    "shot": shot,
    "message": message,
}


def attempt(reader: str, case: int, file: Path) -> bool:
    """Whether the input was accepted. A refusal must be fit to print, and nothing may warn."""
    with warnings.catch_warnings(action="error"):
        try:
            READERS[reader](random.Random(case), file)
        except InputError as error:
            assert str(error).isprintable() and len(str(error)) < 2000, "an unfit message"
            return False
    return True


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reader", choices=READERS)
    parser.add_argument("--minutes", type=float, default=10, help="Of CPU time.")
    parser.add_argument("--first", type=int, default=0, help="The case to start from.")
    options, out = parser.parse_args(), ROOT / "out" / "fuzz"
    found, accepted = set(), 0
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "input"
        for case in count(options.first):
            if (started := time.process_time()) > 60 * options.minutes:
                break
            try:
                accepted += attempt(options.reader, case, file)
                assert time.process_time() - started < SLOW_SECONDS, "slow"
            except Exception as error:
                frames = traceback.extract_tb((error.__context__ or error).__traceback__)
                where = [f"{each.name}:{each.lineno}" for each in frames[-3:]]
                if (kind := (type(error), *where)) not in found:
                    found.add(kind)
                    (out / f"{options.reader}-{case}").write_bytes(file.read_bytes())
                    print(f"Case {case}: {ascii(error)[:200]} in {', '.join(where)}", flush=True)
    print(f"{case - options.first} cases, {accepted} accepted, {len(found)} kinds of fault")
    sys.exit(bool(found))


if __name__ == "__main__":
    main()
