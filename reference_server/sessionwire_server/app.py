"""The Starlette application: the layers, put together."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from sessionwire_protocol import Discovery, Health
from sessionwire_server.access import HEALTH_PATHS, AccessControl
from sessionwire_server.agents import Agent, AgentInfo, ScriptedAgent
from sessionwire_server.errors import StartupError
from sessionwire_server.files import FileStore
from sessionwire_server.journal import SqliteJournal
from sessionwire_server.sessions import Sessions
from sessionwire_server.settings import Settings
from sessionwire_server.surfaces import core
from sessionwire_server.surfaces.responses import json_response
from sessionwire_server.workspace import Workspace


def create_app(
    settings: Settings | None = None,
    *,
    agent: Agent | None = None,
    restart: Callable[[], None] | None = None,
) -> Starlette:
    """Open the store and build the application, or raise `StartupError`.

    `restart` is called at the end of a `reload`, to stop a process that a supervisor will start again.
    """
    settings = settings or Settings()
    agent = agent or ScriptedAgent()
    workspace = Workspace(settings.root)
    journal = SqliteJournal(settings.store)
    sessions = Sessions(journal, _open_files(settings.store), workspace, agent)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        try:
            await sessions.recover()
            yield
        finally:
            await sessions.close()

    async def health(request: Request) -> Response:
        return json_response(Health(ok=True, protocol_version=core.PROTOCOL_VERSION))

    async def discovery(request: Request) -> Response:
        return json_response(_discovery(agent.info, request.scope.get("root_path", "")))

    return Starlette(
        routes=[
            *(Route(path, health) for path in HEALTH_PATHS),
            Route("/.well-known/sessionwire", discovery),
            *core.routes(sessions, restart),
        ],
        middleware=[Middleware(AccessControl, settings)],
        lifespan=lifespan,
    )


def _open_files(store: Path) -> FileStore:
    folder = Path(f"{store}.files")
    try:
        return FileStore(folder)
    except OSError as error:
        raise StartupError(f"cannot keep uploads in {folder}: {error.strerror}") from None


def _discovery(info: AgentInfo, mounted_at: str) -> Discovery:
    return Discovery(
        format=1,
        capabilities=["core"],
        endpoints={"core": f"{mounted_at}/"},
        free_turns=info.free_turns,
        parameters=dict(info.parameters),
    )
