"""The way to the MotionMCP server that the user named. Nothing else is ever contacted."""

import json
import os
import subprocess
import sys
import time
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any
from urllib.parse import urlsplit

from ...bridge.wire import MOTIONMCP_VARIABLE
from ...rigs.errors import InputError

# The longest wait for a motion, which may include loading the model, and for anything else.
WAIT_SECONDS, _BRIEF_SECONDS = 600.0, 30.0
_TOKEN_VARIABLE = f"{MOTIONMCP_VARIABLE}_TOKEN"
_POLL_SECONDS, _MOST_TOLD = 0.02, 300


@dataclass(frozen=True)
class Link:
    """Attributes:
    model: The one that the address names after a ``#``, if any.
    """

    url: str
    model: str
    token: str | None = field(repr=False)

    @staticmethod
    def named() -> "Link":
        if not (address := os.environ.get(MOTIONMCP_VARIABLE, "").strip()):
            raise InputError(
                "No MotionMCP server is named, so nothing was sent. Give its address in the "
                f"add-on's preferences, with --motionmcp, or in {MOTIONMCP_VARIABLE}."
            )
        url, _, model = address.partition("#")
        try:
            parts = urlsplit(url)
            is_plain = parts.hostname and parts.port != 0 and not (parts.username or parts.query)
        except ValueError:
            is_plain = False
        if not (is_plain and parts.scheme in ("http", "https")):
            raise InputError(
                "The MotionMCP server's address cannot be used. Write it like "
                f"http://127.0.0.1:8000, and put any token in {_TOKEN_VARIABLE}."
            )
        if find_spec("motionmcp") is None:
            raise InputError(
                "The MotionMCP client is not installed. Run: pip install 'bodydouble[motionmcp]'"
            )
        return Link(url, model, os.environ.get(_TOKEN_VARIABLE))

    def call(self, request: dict[str, Any] | None = None) -> Any:
        """The motion that a request gives, or with none, the server's capabilities."""
        seconds = WAIT_SECONDS if request else _BRIEF_SECONDS
        job = {"url": self.url, "token": self.token, "seconds": seconds, "request": request}
        command = [sys.executable, "-P", str(Path(__file__).with_name("call.py"))]
        with TemporaryFile() as given, TemporaryFile() as answered:
            given.write(json.dumps(job).encode())
            given.seek(0)
            process, begun = (
                subprocess.Popen(command, stdin=given, stdout=answered),
                time.monotonic(),
            )
            try:
                # Short sleeps let a cancel break in.
                while process.poll() is None:
                    if time.monotonic() - begun > seconds:
                        raise self.fault(f"it gave no answer in {seconds:g} seconds")
                    time.sleep(_POLL_SECONDS)
            finally:
                process.kill()
                process.wait()
            if process.returncode:
                raise self.fault(f"its client ended with the status {process.returncode}")
            answered.seek(0)
            reply = json.load(answered)
        if "error" in reply:
            raise self.fault(reply["error"])
        return reply["answer"]

    def fault(self, cause: str) -> InputError:
        told = "".join(c if c.isprintable() else " " for c in cause[:_MOST_TOLD]).rstrip(". ")
        return InputError(f"The MotionMCP server at {self.url} gave no motion: {told}.")
