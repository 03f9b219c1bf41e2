"""The surface `core`, whose WebSocket also carries `permissions`, `journal`, `review` and `channel`."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from sessionwire_server.channel import Channels
from sessionwire_server.surfaces.base import Host, Surface
from sessionwire_server.surfaces.core import routes


def build(host: Host) -> Surface:
    channels = Channels(host.sessions)

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        await channels.recover()
        yield

    return Surface(
        routes=routes(host.sessions, host.reviews, channels, host.restart),
        endpoints={"core": "/", "permissions": "/", "journal": "/", "review": "/", "channel": "/"},
        lifespan=lifespan,
        needs_lifespan=False,
    )
