"""The ``bodydouble serve`` command."""

import os
import secrets
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from ...bridge import wire
from ...rigs.errors import InputError
from ..server.credentials import load_secrets, save_secrets
from ..server.serving import serve
from ..server.worker import TakeMaker
from . import options

_EVERY_INTERFACE = "0.0.0.0"

_Host = Annotated[
    str | None,
    typer.Option(
        help="Serve other machines, encrypted, on this name or IPv4 address of this one. "
        f"{_EVERY_INTERFACE} is all of them."
    ),
]
_SecretsFile = Annotated[
    Path | None,
    typer.Option(
        "--secrets",
        dir_okay=False,
        help="With --host: keep the pairing string in this file, and the same after a restart.",
    ),
]


def serve_command(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="Port on this machine. 0 takes a free one.")
    ] = 0,
    model: options.Model = None,
    device: options.Device = "auto",
    text_encoder: options.Encoder = None,
    host: _Host = None,
    secrets_file: _SecretsFile = None,
) -> None:
    """Serve takes until Ctrl+C: to this machine, or with --host to others.

    Clients need the token in BODYDOUBLE_TOKEN. If that is not set, one is made and printed.
    """

    def make_backend() -> TakeMaker:
        # Importing torch takes seconds, and the server should be answering by then.
        from ..takes import Backend

        return Backend(model=model, device=device, text_encoder=text_encoder)

    given = os.environ.pop(wire.TOKEN_VARIABLE, "")
    try:
        with suppress(KeyboardInterrupt):
            if host is not None:
                _serve_others(make_backend, given, port, host, secrets_file)
            elif secrets_file is not None:
                raise InputError("--secrets is for serving other machines. Give --host too.")
            else:
                _serve_this_machine(make_backend, given, port)
    except InputError as error:
        print(error, file=sys.stderr)
        raise typer.Exit(2) from None


def _serve_this_machine(make_backend: Callable[[], TakeMaker], given: str, port: int) -> None:
    token = given or secrets.token_urlsafe()

    def announce(bound: int) -> None:
        print(f"{wire.ANNOUNCEMENT}{bound}", flush=True)
        if not given:
            print(f"Token: {token}", flush=True)

    serve(make_backend, token, port, announce, on_ready=_say_ready)


def _serve_others(
    make_backend: Callable[[], TakeMaker], given: str, port: int, host: str, file: Path | None
) -> None:
    kept = load_secrets(file, given)

    def announce(bound: int) -> None:
        name = socket.gethostname() if host == _EVERY_INTERFACE else host
        pairing = kept.address(name, bound).pairing()
        print(f"Body Double is serving on tcp://{host}:{bound}, encrypted", flush=True)
        if file is None:
            print(f"Paste this into the add-on's preferences, and keep it secret:\n{pairing}")
        else:
            # A service's output is its log, which is no place for the string.
            save_secrets(file, kept, pairing)
            print(f'The string for the add-on\'s preferences is "pairing" in {file}')
        sys.stdout.flush()

    serve(
        make_backend,
        kept.token,
        port or kept.port,
        announce,
        host=host,
        secret_key=kept.secret_key,
        on_ready=_say_ready,
    )


def _say_ready(device: str) -> None:
    print(f"{wire.READY}{device}", flush=True)
