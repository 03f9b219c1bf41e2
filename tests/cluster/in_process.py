"""Nodes in threads of the test's own process, whose agent waits at a gate."""

import asyncio
from contextlib import ExitStack, contextmanager

import pytest
from starlette.responses import Response

from sessionwire_server import Settings, create_app
from tests.server.agents import GatedAgent
from tests.server.running import TIMEOUT, run_app, wait_until

BROADCASTS = ("response", "attached", "session_activity", "sessions_changed", "session_read")


async def note_loop(request):
    request.app.state.loop = asyncio.get_running_loop()
    return Response()


@contextmanager
def in_process(folder, url, count, given=None, **options):
    with ExitStack() as stack:
        servers = []
        for _ in range(count):
            settings = Settings(store=url, root=folder, surfaces="core", token=None, drain=0, **options)
            app = create_app(settings, agent=given)
            app.add_route("/loop", note_loop)
            server = stack.enter_context(run_app(app, settings))
            server.get("/loop")
            server.sessions, server.loop = app.state.sessions, app.state.loop
            servers.append(server)
        yield servers


@pytest.fixture(scope="module", autouse=True)
def state_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, postgres, state_home):
    agent = GatedAgent()
    with in_process(tmp_path_factory.mktemp("root"), postgres.database(), 3, agent) as servers:
        yield agent, servers


@pytest.fixture
def gate(cluster):
    cluster[0].gate.clear()
    yield cluster[0].gate
    cluster[0].gate.set()
    for server in cluster[1]:
        wait_until(lambda: not server.sessions.busy())  # noqa: B023
        while server.clients:
            server.clients.pop().close()


@pytest.fixture
def servers(cluster, gate):
    return cluster[1]


def on_loop(server, work):
    return asyncio.run_coroutine_threadsafe(work, server.loop).result(TIMEOUT)


def pair(servers):
    """Two clients of one session: on the node that holds it, and on another."""
    near = servers[0].attach()
    near.do("set_thinking", sessionId=near.session_id, value="low")
    return near, servers[1].attach(sessionId=near.session_id)


def stream(events):
    kept = [event for event in events if event["type"] not in BROADCASTS]
    return [{key: value for key, value in event.items() if key != "turnElapsedMs"} for event in kept]


def do(client, type, **fields):
    return client.do(type, sessionId=client.session_id, **fields)
