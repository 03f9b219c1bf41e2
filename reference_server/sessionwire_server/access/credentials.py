"""The three ways to show the token: a header, a WebSocket subprotocol, and a cookie made from it."""

import hashlib
import hmac
import time
from base64 import urlsafe_b64decode

from starlette.requests import HTTPConnection

SUBPROTOCOL = "sessionwire"
COOKIE_SECONDS = 30 * 24 * 60 * 60
_BEARER_SUBPROTOCOL = f"{SUBPROTOCOL}.bearer."


def bearer_token(request: HTTPConnection) -> bytes | None:
    """The token that a request presents, right or wrong."""
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return given.strip().encode()
    if offered := _bearer_subprotocol(request):
        try:
            return urlsafe_b64decode(offered.removeprefix(_BEARER_SUBPROTOCOL) + "==")
        except ValueError:
            return b""
    return None


def chosen_subprotocol(request: HTTPConnection) -> str | None:
    """A browser that offers subprotocols drops the socket unless the server picks one."""
    return SUBPROTOCOL if SUBPROTOCOL in request.scope.get("subprotocols", ()) else None


def _bearer_subprotocol(request: HTTPConnection) -> str | None:
    offered = request.scope.get("subprotocols", ())
    return next((name for name in offered if name.startswith(_BEARER_SUBPROTOCOL)), None)


class Credentials:
    """A cookie is its expiry, signed. Nothing is stored, so it outlives a restart but not the token."""

    def __init__(self, token: str, server: bytes) -> None:
        self._token = token.encode()
        # Slow on purpose: someone who sees a cookie could otherwise try tokens against it at speed.
        self._key = hashlib.pbkdf2_hmac("sha256", self._token, b"sessionwire cookie " + server, 100_000)
        # A browser keeps one jar for all of a host's ports.
        self.cookie_name = f"sessionwire_{self._sign('name')[:12]}"

    def is_token(self, given: bytes) -> bool:
        return hmac.compare_digest(given, self._token)

    def new_cookie(self) -> str:
        expiry = str(int(time.time()) + COOKIE_SECONDS)
        return f"{expiry}.{self._sign(expiry)}"

    def has_cookie(self, request: HTTPConnection) -> bool:
        expiry, _, signature = request.cookies.get(self.cookie_name, "").partition(".")
        genuine = hmac.compare_digest(signature.encode(), self._sign(expiry).encode())
        return genuine and expiry.isdecimal() and time.time() < int(expiry)

    def _sign(self, text: str) -> str:
        return hmac.new(self._key, text.encode(), "sha256").hexdigest()
