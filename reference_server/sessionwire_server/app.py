"""The Starlette application: the layers, put together."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware

from sessionwire_server.access import AccessControl
from sessionwire_server.agents import Agent, ScriptedAgent
from sessionwire_server.cluster import Node
from sessionwire_server.daemon import status
from sessionwire_server.daemon.surfaces import Surfaces
from sessionwire_server.daemon.traffic import Traffic
from sessionwire_server.errors import StartupError
from sessionwire_server.files import FileStore
from sessionwire_server.journal import open_journal
from sessionwire_server.journal.database import Database
from sessionwire_server.review import Reviews
from sessionwire_server.sessions import Sessions
from sessionwire_server.settings import Settings
from sessionwire_server.surfaces.base import Host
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
    agent = agent or _chosen_agent(settings)
    workspace = Workspace(settings.root, hidden=settings.local_store)
    journal = open_journal(settings.store)
    sessions = Sessions(
        journal, _open_files(settings.local_store, journal.database), workspace, agent, settings
    )
    if journal.database.shared:
        sessions.node = Node(sessions)
    reviews = Reviews(sessions)
    surfaces = Surfaces(Host(settings, sessions, restart, reviews))

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        try:
            await journal.database.start()
            await sessions.recover()
            await reviews.recover()
            async with surfaces.started():
                yield
        finally:
            await sessions.close()

    app = Starlette(
        routes=[*status.routes(sessions, surfaces), *surfaces.routes()],
        middleware=[
            Middleware(Traffic, sessions.metrics),
            Middleware(AccessControl, settings, surfaces.self_guarded()),
        ],
        lifespan=lifespan,
    )
    app.state.sessions, app.state.surfaces = sessions, surfaces
    return app


def _chosen_agent(settings: Settings) -> Agent:
    if settings.agent is None:
        return ScriptedAgent()
    from sessionwire_server.agents.acp import AcpAgent  # the SDK is slow to import

    return AcpAgent(settings)


def _open_files(store: Path, database: Database) -> FileStore:
    folder = Path(f"{store}.files")
    try:
        if not database.shared:
            return FileStore(folder)
        from sessionwire_server.journal.postgres.files import SharedFiles

        return SharedFiles(folder, database)
    except OSError as error:
        raise StartupError(f"cannot keep uploads in {folder}: {error.strerror}") from None
