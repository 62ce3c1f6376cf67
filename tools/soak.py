"""Run mixed jobs through real backends, with cancels and kills, and watch processes and memory.

    python tools/soak.py --jobs 200

It reads /proc, so it runs on Linux only. It exits with 1 if anything is amiss.
"""

import argparse
import os
import random
import signal
import sys
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from bodydouble.bridge.client import Client, Failure, Status
from bodydouble.bridge.keys import Key
from bodydouble.bridge.process import BackendProcess
from bodydouble.bridge.shot import Actor, Beat, Prop, Shot, Target
from bodydouble.bridge.take import Chunk, Take
from bodydouble.rigs import smpl

FRAMES, PATIENCE = (1, 24), 120
# Kills come early, so that the last backend lives long enough for a leak to show.
KILLED_SHARE, KILL_ODDS, CANCEL_ODDS = 0.3, 0.15, 0.25
MOST_GROWTH_MB = 30


def shots(rng: random.Random) -> dict[str, Shot]:
    text = f"{rng.choice(['walk', 'jump', 'wave', 'run'])} for {rng.randrange(10**6)} steps"
    goal = Target("pelvis", FRAMES[1], (rng.uniform(-0.3, 0.3), -0.4, None))
    plain = Shot(FRAMES, seed=rng.randrange(2**31), targets=(goal,))
    worded = replace(plain, beats=(Beat(text, FRAMES),))
    crate = Prop("Crate", "box", (1, 0, 0.5), (0.3, 0.3, 0.3), mass=3)
    other = Actor("Ann", history=smpl.standing().moved((2, 0, 0)))
    key = Key(FRAMES[1], smpl.standing().moved((0, -0.4, 0)))
    return {
        "text": replace(worded, physics="off"),
        "auto": worded,
        "preview": replace(worded, physics="preview"),
        "final": replace(worded, physics="final", props=(crate,)),
        "policy": replace(worded, tracker="policy"),
        "amdm": replace(plain, engine="amdm", physics="off"),
        "cloc": replace(plain, engine="cloc", others=(other,)),
        "keys": replace(plain, physics="off", targets=(), keys=(key,)),
        "simulate": Shot(FRAMES, physics="final", motion=smpl.standing(frames=FRAMES[1])),
        "live": replace(worded, physics="off", frames=(1, 9000)),
        "refused": replace(plain, engine="cloc", physics="off"),
    }


def wait_for(client: Client, begun: bool = False, chunk: bool = False) -> object:
    """The job's last event, or if asked its start or its first chunk."""
    last = (Take, Failure, Chunk) if chunk else (Take, Failure)
    deadline = time.monotonic() + PATIENCE
    while time.monotonic() < deadline:
        for event in client.poll():
            if event == Status("Generating") if begun else isinstance(event, last):
                return event
        time.sleep(0.005)
    raise SystemExit("A job hung.")


def usage(pid: int | None) -> tuple[float, int, int]:
    """Resident MB, threads and open files."""
    process = Path("/proc", str(pid))
    pages = int((process / "statm").read_text().split()[1])
    threads, files = (len(os.listdir(process / name)) for name in ("task", "fd"))
    return pages * os.sysconf("SC_PAGE_SIZE") / 1e6, threads, files


def survivors(sessions: set[int]) -> list[str]:
    """Each backend leads a session, which whatever it starts inherits."""
    found = []
    for path in Path("/proc").glob("[0-9]*"):
        try:
            found += [path.name] * (os.getsid(int(path.name)) in sessions)
        except ProcessLookupError:
            continue
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=200)
    jobs, rng = parser.parse_args().jobs, random.Random(0)
    backend, ends, faults, stops = BackendProcess(sys.executable), Counter[str](), [], []
    client, lives = Client(backend), defaultdict(list)
    for job in range(jobs):
        kind, shot = rng.choice(list(shots(rng).items()))
        end = "cancelled" if rng.random() < CANCEL_ODDS else "finished"
        end = "killed" if job < KILLED_SHARE * jobs and rng.random() < KILL_ODDS else end
        if kind == "refused":
            end = kind
        elif end != "finished" and kind != "live":
            shot = replace(shot, frames=(1, 9000), motion=None)
        client.submit(shot, live=kind == "live")
        pid = backend.pid
        assert pid is not None
        if end in ("cancelled", "killed"):
            wait_for(client, begun=True)
            time.sleep(rng.uniform(0, 0.3))
        if end == "cancelled":
            started = time.monotonic()
            client.submit(shots(rng)["refused"])
            wait_for(client)
            stops.append(time.monotonic() - started)
        else:
            if end == "killed":
                os.kill(pid, signal.SIGKILL)
            elif kind == "live":
                wait_for(client, chunk=True)
                client.finish()
            if not isinstance(last := wait_for(client), Take if end == "finished" else Failure):
                faults.append(f"Job {job} ({kind}, {end}) ended in {last}")
        ends[end] += 1
        lives[pid] += [usage(pid) + usage(os.getpid())] if end != "killed" else []
    client.close()
    backend.stop()
    time.sleep(1)

    last_life = np.array(lives[pid])
    _, before, _, after = (np.median(part, axis=0) for part in np.array_split(last_life, 4))
    print(f"{jobs} jobs on {len(lives)} backends: {dict(ends)}")
    print(f"From a cancel to the next job's answer: {max(stops, default=0):.2f} s at most")
    print(f"Medians in the second and last quarters of the last backend's {len(last_life)} jobs:")
    names = [
        f"{who} {what}" for who in ("backend", "client") for what in ("MB", "threads", "files")
    ]
    for name, first, second in zip(names, before, after, strict=True):
        print(f"  {name}: {first:.0f}, {second:.0f}")
        faults += [f"{name} grew"] * bool(second - first > (MOST_GROWTH_MB if "MB" in name else 2))
    faults += [f"Process {each} was left behind" for each in survivors(set(lives))]
    print(*faults or ["No process was left behind, and nothing grew."], sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
