"""Who may connect. This wraps every route and the WebSocket, which CORS does not protect."""

import hmac
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from sessionwire_protocol import HttpError
from sessionwire_server.surfaces.responses import json_response

HEALTH_PATHS = ("/health", "/healthz")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class AccessControl:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app = app
        self._token = token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if _is_open(scope) else self._refusal(Headers(scope=scope))
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> Response | None:
        if "origin" in headers and not self._is_own_origin(headers["origin"], headers.get("host", "")):
            return json_response(HttpError(error="requests from another origin are refused"), 403)
        if self._token is not None and not _bears(headers.get("authorization", ""), self._token):
            message = "send the server's token as `Authorization: Bearer <token>`"
            return json_response(HttpError(error=message), 401, {"www-authenticate": "Bearer"})
        return None

    def _is_own_origin(self, origin: str, host: str) -> bool:
        try:
            parts = urlsplit(origin.lower())
        except ValueError:
            return False
        # Anyone can point a name of theirs at 127.0.0.1, so with no token a matching Host proves nothing.
        trusted = self._token is not None or is_loopback(parts.hostname or "")
        return trusted and parts.scheme in ("http", "https") and parts.netloc == host.lower()


def _is_open(scope: Scope) -> bool:
    if scope["type"] == "http":
        return scope["path"].removeprefix(scope.get("root_path", "")) in HEALTH_PATHS
    return bool(scope["type"] == "lifespan")


def _bears(authorization: str, token: str) -> bool:
    scheme, _, given = authorization.partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.strip().encode(), token.encode())
