"""Where a backend listens, and the one string that tells another machine."""

import base64
import ipaddress
import re
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from ..rigs.errors import InputError, shown
from . import _checks as check
from . import wire

_KEY_BYTES = 32
_HOST = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,252}")
_PAIRING = re.compile(r"bodydouble://([^/:]+):(\d{1,5})/([\w-]{43})/([\w%.~-]+)/", re.ASCII)


@dataclass(frozen=True)
class Address:
    """Where a backend listens, and the token that it wants.

    Attributes:
        host: A name or an IPv4 address. Any but this machine's loopback needs a ``key``.
        key: The server's public CURVE key, 32 bytes. With it, traffic is encrypted and no other
            server can read the token.
    """

    port: int
    token: str = field(repr=False)
    host: str = wire.HOST
    key: bytes | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        check.integer(self.port, "The backend's port", 1, 65535)
        check_host(self.host, encrypted=self.key is not None)
        if self.key is not None and len(self.key) != _KEY_BYTES:
            raise InputError(f"The backend's key has {len(self.key)} bytes, not {_KEY_BYTES}.")

    @classmethod
    def from_pairing(cls, text: str) -> "Address":
        """Read the string that ``bodydouble serve --host`` prints."""
        # A terminal may have wrapped the line. The text is a secret, so no message shows it.
        found = _PAIRING.fullmatch("".join(text.split()))
        if found is None:
            raise InputError(
                'That is not a whole pairing string. Copy what "bodydouble serve --host" prints, '
                'from "bodydouble://" to the last "/".'
            )
        host, port, key, token = found.groups()
        return cls(int(port), unquote(token), host, base64.urlsafe_b64decode(f"{key}="))

    def pairing(self) -> str:
        """The address as one string. Whoever has it can run jobs on the backend."""
        if self.key is None:
            raise InputError("Only an address with a key has a pairing string.")
        key = base64.urlsafe_b64encode(self.key).decode().rstrip("=")
        return f"bodydouble://{self.host}:{self.port}/{key}/{quote(self.token, safe='')}/"


def check_host(host: str, encrypted: bool) -> None:
    """Refuse a host that is malformed, or that the token would reach in the clear."""
    if not _HOST.fullmatch(host):
        raise InputError(f"The host is {shown(host)}. Use a name or an IPv4 address.")
    if not encrypted and not _is_loopback(host):
        raise InputError(f'The host "{host}" needs a CURVE key. Only {wire.HOST} may go without.')


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False
