"""The `core` capability: live sessions over WebSocket, and uploads and images over HTTP."""

from collections.abc import Callable

from starlette.routing import BaseRoute, WebSocketRoute
from starlette.websockets import WebSocket

from sessionwire_server.channel import Channels
from sessionwire_server.review import Reviews
from sessionwire_server.sessions import Sessions
from sessionwire_server.surfaces.core.connection import Connection
from sessionwire_server.surfaces.core.decoding import PROTOCOL_VERSION
from sessionwire_server.surfaces.core.http import FileRoutes
from sessionwire_server.surfaces.core.reload import Reloader

__all__ = ["PROTOCOL_VERSION", "routes"]


def routes(
    sessions: Sessions, reviews: Reviews, channels: Channels, restart: Callable[[], None] | None
) -> list[BaseRoute]:
    """The WebSocket is on every path, so these come after any other capability's routes."""
    reloader = Reloader(sessions, restart)

    async def socket(websocket: WebSocket) -> None:
        await Connection(websocket, sessions, reviews, channels, reloader).serve()

    return [*FileRoutes(sessions.files).routes(), WebSocketRoute("/{path:path}", socket)]
