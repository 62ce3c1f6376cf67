"""Checks that each part of the backend works on this machine."""

import platform
import sys
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ... import __version__
from ...bridge.keys import Key
from ...bridge.shot import Shot
from ...rigs import smpl
from ...rigs.errors import InputError

if TYPE_CHECKING:
    from ..takes import Backend

_LIBRARIES = ("numpy", "scipy", "torch", "mujoco", "numba", "transformers", "safetensors", "zmq")


@dataclass(frozen=True)
class Finding:
    part: str
    ok: bool
    detail: str


def examine(model: Path | None, device: str, text_encoder: str | None) -> Iterator[Finding]:
    """Try every part for real. A part that fails does not stop the others being tried."""

    @cache
    def backend() -> "Backend":
        from ..takes import Backend

        return Backend(model, device, text_encoder)

    def planner() -> str:
        backend().make_take(Shot((1, 16), physics="off"))
        key = Key(16, smpl.standing().moved((0, -0.1, 0)))
        backend().make_take(Shot((1, 16), physics="off", engine="amdm", keys=(key,)))
        return f"plans on {backend().device} with {backend().weights}"

    def policy() -> str:
        if backend().make_take(Shot((1, 16), engine="cloc")).report.fell:
            raise RuntimeError("the body falls when it should stand")
        return "keeps the body standing"

    def text() -> str:
        backend().models.encoder.encode(["stand"])
        return "loads and encodes a prompt"

    checks: dict[str, Callable[[], str]] = {
        "libraries": _libraries,
        "planner": planner,
        "text encoder": text,
        "physics": _physics,
        "Diffuse-CLoC": policy,
        "sockets": _sockets,
    }
    system = f"{__version__}, Python {platform.python_version()} at {sys.executable}"
    yield Finding("bodydouble", True, system)
    for part, check in checks.items():
        try:
            yield Finding(part, True, check())
        # A broken install fails in many ways, and reporting them is this command's purpose.
        except Exception as error:
            yield Finding(part, False, str(error) or type(error).__name__)


def examine_simulator(name: str) -> Iterator[Finding]:
    """The conformance suite's checks, or why the simulator cannot run them."""
    from ..physics.conformance import conformance
    from ..pipeline.trackers import simulator_for

    shot = Shot((1, 1), simulator=name)
    try:
        with closing(simulator_for(shot)) as simulator:
            yield from (Finding(*result) for result in conformance(simulator))
    except InputError as error:
        yield Finding(name, False, str(error))


def _libraries() -> str:
    return ", ".join(f"{name} {import_module(name).__version__}" for name in _LIBRARIES)


def _physics() -> str:
    from ..physics.tracker import Tracker
    from ..physics.verdict import judge

    standing = smpl.standing(frames=30)
    if judge([Tracker(standing).perform(standing, 16)]).fell:
        raise RuntimeError("the simulated body cannot stand")
    return "the simulated body stands"


def _sockets() -> str:
    import zmq

    with zmq.Context() as context, context.socket(zmq.ROUTER) as socket:
        socket.bind_to_random_port("tcp://127.0.0.1")
    return "can listen on 127.0.0.1"
