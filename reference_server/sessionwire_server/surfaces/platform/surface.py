"""Putting the areas behind their contracts."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

from sessionwire_server.platform import Context, areas
from sessionwire_server.surfaces.base import Host, Surface
from sessionwire_server.surfaces.platform.pipeline import Pipeline
from sessionwire_server.surfaces.platform.routing import BASE, PREFIX, ApiRoute


def build(host: Host) -> Surface:
    context, loaded = Context(host.settings, host.sessions), areas.load()

    @asynccontextmanager
    async def lifespan() -> AsyncIterator[None]:
        async with AsyncExitStack() as running:
            for area in loaded:
                await running.enter_async_context(area.lifespan(context))
            yield

    return Surface(
        routes=[ApiRoute(Pipeline(context, loaded).answer)],
        endpoints={"platform": BASE},
        parameters={name: value for area in loaded for name, value in area.parameters(context).items()},
        self_guarded=[PREFIX],
        lifespan=lifespan,
    )
