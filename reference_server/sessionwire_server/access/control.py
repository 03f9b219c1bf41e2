"""The gate in front of every route and WebSocket. A new route is behind it without doing anything."""

import os
from collections.abc import Mapping, Sequence

from starlette.middleware.cors import CORSMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sessionwire_protocol import HttpError
from sessionwire_server.access import sign_in
from sessionwire_server.access.credentials import Credentials, bearer_token, chosen_subprotocol
from sessionwire_server.access.limits import ConnectionLimit
from sessionwire_server.access.sites import Sites, is_from_own_page
from sessionwire_server.settings import Settings
from sessionwire_server.surfaces.responses import json_response

HEALTH_PATHS = ("/health", "/healthz")
_READING = ("GET", "HEAD")


class AccessControl:
    """Checks Host and Origin, then the token, then the number of WebSockets.

    `self_guarded` lists path prefixes, such as `/api/`, whose surface checks tokens of its own on HTTP
    requests. The other checks still apply there, and so does the token for a WebSocket, since `core`
    accepts one on every path.
    """

    def __init__(self, app: ASGIApp, settings: Settings, self_guarded: Sequence[str] = ()) -> None:
        token = settings.token.get_secret_value() if settings.token else None
        self._app = app
        self._self_guarded = tuple(self_guarded)
        self._credentials = Credentials(token, _salt(settings)) if token else None
        self._sites = Sites(settings)
        self._sockets = ConnectionLimit(settings.max_connections)
        # CORS comes before the token, since a browser's preflight carries none.
        self._admit: ASGIApp = self._authenticate
        if self._sites.origins:
            self._admit = CORSMiddleware(
                self._authenticate, self._sites.origins, ["*"], ["*"], allow_private_network=True
            )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or (scope["type"] == "http" and route_path(scope) in HEALTH_PATHS):
            await self._app(scope, receive, send)
        elif objection := self._sites.objection(HTTPConnection(scope)):
            await _refusal(403, objection)(scope, receive, send)
        else:
            await self._admit(scope, receive, send)

    async def _authenticate(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, path = HTTPConnection(scope), route_path(scope)
        handler: ASGIApp
        exempt = scope["type"] == "http" and path.startswith(self._self_guarded)
        if not exempt and (refusal := self._challenge(request)):
            handler = refusal
        elif scope["type"] == "websocket":
            handler = self._connect
        elif scope["method"] == "POST" and path in (sign_in.SIGN_IN, sign_in.SIGN_OUT):
            handler = sign_in.answer(request, self._credentials, signed_in=path == sign_in.SIGN_IN)
        else:
            handler = self._app
        await handler(scope, receive, send)

    def _challenge(self, request: HTTPConnection) -> Response | None:
        if self._credentials is None:
            return None
        path, reads = route_path(request.scope), request.scope.get("method") in _READING
        if (token := bearer_token(request)) is not None:
            if self._credentials.is_token(token):
                return None
        elif path != sign_in.SIGN_IN and self._credentials.has_cookie(request):  # it cannot renew itself
            if reads or is_from_own_page(request):
                return None
            return _refusal(403, "the cookie is good only on this server's own pages; send the token")
        if reads and path == "/":
            return sign_in.page()
        return _refusal(401, "send the server's token as `Authorization: Bearer <token>`", sign_in.CHALLENGE)

    async def _connect(self, scope: Scope, receive: Receive, send: Send) -> None:
        subprotocol = chosen_subprotocol(HTTPConnection(scope))

        async def send_choosing(message: Message) -> None:
            if message["type"] == "websocket.accept" and not message.get("subprotocol"):
                message = {**message, "subprotocol": subprotocol}
            await send(message)

        with self._sockets.place() as admitted:
            if admitted:
                await self._app(scope, receive, send_choosing if subprotocol else send)
            else:
                reason = f"the server has {self._sockets.most} connections, which is its --max-connections"
                await _refusal(503, reason, {"retry-after": "1"})(scope, receive, send)


def route_path(scope: Scope) -> str:
    """The path as the router will see it, without the prefix that the application is mounted at."""
    path: str = scope["path"]
    root = scope.get("root_path", "")
    return path.removeprefix(root) if path.startswith(f"{root}/") else path


def _refusal(status: int, reason: str, headers: Mapping[str, str] | None = None) -> Response:
    return json_response(HttpError(error=reason), status, headers)


def _salt(settings: Settings) -> bytes:
    """Servers that share a database accept each other's cookies, however each of them writes its URL."""
    return os.fsencode(settings.store) if isinstance(settings.store, os.PathLike) else b"postgresql"
