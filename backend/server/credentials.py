"""The token and CURVE keys of a server that other machines reach."""

import json
import secrets
from dataclasses import dataclass, field
from pathlib import Path

import zmq
from zmq.utils import z85

from ...bridge.address import Address
from ...rigs.errors import InputError
from ...rigs.formats.files import replacing


@dataclass(frozen=True)
class Secrets:
    """``port`` is the one that clients were last given, or 0."""

    token: str = field(repr=False)
    secret_key: bytes = field(repr=False)
    port: int = 0

    def address(self, host: str, port: int) -> Address:
        return Address(port, self.token, host, z85.decode(zmq.curve_public(self.secret_key)))


def load_secrets(file: Path | None, token: str) -> Secrets:
    """The file's secrets, or new ones if there is none yet. A given token comes first."""
    if file is None or not file.exists():
        return Secrets(token or secrets.token_urlsafe(), zmq.curve_keypair()[1])
    try:
        stored = json.loads(file.read_bytes())
        paired = Address.from_pairing(str(stored["pairing"]))
        kept = Secrets(token or paired.token, str(stored["secret_key"]).encode(), paired.port)
        zmq.curve_public(kept.secret_key)
    except (OSError, ValueError, KeyError, TypeError, InputError, zmq.ZMQError):
        raise InputError(
            f"{file} cannot be read as a file that --secrets wrote. Name one, or a new file."
        ) from None
    return kept


def save_secrets(file: Path, kept: Secrets, pairing: str) -> None:
    stored = {"pairing": pairing, "secret_key": kept.secret_key.decode()}
    text = json.dumps(stored, indent=2)
    # Secrets are often kept read-only, and a restart seldom changes them.
    if file.is_file() and file.read_bytes().split() == text.encode().split():
        return
    with replacing(file) as partial:
        partial.touch(mode=0o600)
        partial.write_text(text, encoding="utf-8")
