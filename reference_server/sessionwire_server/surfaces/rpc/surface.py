"""The surface `rpc`: a WebSocket at `/rpc`, and a unix socket."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext, suppress
from pathlib import Path

from starlette.routing import WebSocketRoute
from starlette.websockets import WebSocket

from sessionwire_server.access import ConnectionLimit
from sessionwire_server.leases import Leases
from sessionwire_server.surfaces.base import Host, Surface
from sessionwire_server.surfaces.rpc.calls import Shared
from sessionwire_server.surfaces.rpc.channels import StreamChannel, WebSocketChannel
from sessionwire_server.surfaces.rpc.connection import LINGER_SECONDS, Connection, turn_away
from sessionwire_server.surfaces.rpc.errors import Coded
from sessionwire_server.surfaces.rpc.socket_file import listening, socket_path
from sessionwire_server.surfaces.rpc.store import RpcStore

PATH = "/rpc"

logger = logging.getLogger("sessionwire")


def build(host: Host) -> Surface:
    database = host.sessions.journal.database
    shared = Shared(host.sessions, RpcStore(database), Leases(database, "rpc", host.settings.lease))
    path = socket_path(host.settings)

    async def serve(websocket: WebSocket) -> None:
        await websocket.accept()
        await Connection(WebSocketChannel(websocket), shared).serve()

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        try:
            async with _serving(path, shared) if path else nullcontext():
                yield
        finally:
            await shared.holds.close()

    return Surface(
        routes=[WebSocketRoute(PATH, serve)],
        endpoints={"rpc": PATH},
        parameters={"hello_timeout": host.settings.rpc_handshake},
        lifespan=lifespan,
    )


@asynccontextmanager
async def _serving(path: Path, shared: Shared) -> AsyncIterator[None]:
    places = ConnectionLimit(shared.sessions.settings.max_connections)
    connections: set[asyncio.Task[None]] = set()

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        channel = StreamChannel(reader, writer)
        try:
            with places.place() as admitted:
                if admitted:
                    await Connection(channel, shared).serve()
                else:
                    reason = f"the server has {places.most} connections, which is its --max-connections"
                    await turn_away(channel, Coded("internal_error", reason))
            writer.close()
            with suppress(OSError):
                await asyncio.wait_for(writer.wait_closed(), LINGER_SECONDS)
        finally:
            writer.transport.abort()

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(serve(reader, writer))
        connections.add(task)
        task.add_done_callback(connections.discard)

    with listening(path) as listener:
        server = await asyncio.start_unix_server(accept, sock=listener)
        logger.info("rpc is listening", extra={"socket": str(path)})
        try:
            yield
        finally:
            server.close()
            for task in connections:
                task.cancel()
