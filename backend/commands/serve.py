"""The ``bodydouble serve`` command."""

import os
import secrets
import sys
from contextlib import suppress
from typing import Annotated

import typer

from ...bridge import wire
from ...rigs.errors import InputError
from ..server import Engine, serve
from . import options


def serve_command(
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="Port on this machine. 0 takes a free one.")
    ] = 0,
    model: options.Model = None,
    device: options.Device = "auto",
    text_encoder: options.Encoder = None,
) -> None:
    """Serve takes to clients on this machine, until Ctrl+C.

    Clients need the token in BODYDOUBLE_TOKEN. If that is not set, one is made and printed.
    """

    def make_backend() -> Engine:
        # Importing torch takes seconds, and the server should be answering by then.
        from ..takes import Backend

        return Backend(model=model, device=device, text_encoder=text_encoder)

    given = os.environ.pop(wire.TOKEN_VARIABLE, "")
    token = given or secrets.token_urlsafe()

    def announce(bound: int) -> None:
        print(f"{wire.ANNOUNCEMENT}{bound}", flush=True)
        if not given:
            print(f"Token: {token}", flush=True)

    try:
        with suppress(KeyboardInterrupt):
            serve(make_backend, token, port, announce)
    except InputError as error:
        print(error, file=sys.stderr)
        raise typer.Exit(2) from None
