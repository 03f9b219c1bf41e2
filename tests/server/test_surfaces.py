"""Each surface starts and fails on its own, and the server counts what it does."""

import asyncio
import threading
from contextlib import ExitStack, asynccontextmanager

import pytest
from prometheus_client.parser import text_string_to_metric_families
from starlette.applications import Starlette
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Route

from sessionwire_server import Settings, StartupError, create_app, serving
from sessionwire_server.daemon import logs, surfaces
from sessionwire_server.surfaces.base import Surface
from tests.server.running import TIMEOUT, run_app, wait_until

DISCOVERY = "/.well-known/sessionwire"


@pytest.fixture
def extra(settings, monkeypatch):
    """Register a surface `extra`, and give settings that choose it."""

    def register(build, *others, **more):
        monkeypatch.setitem(surfaces.SURFACES, "extra", "extra")
        real = surfaces.resolve_name
        monkeypatch.setattr(surfaces, "resolve_name", lambda name: build if name == "extra" else real(name))
        return Settings(**{**settings.model_dump(), "surfaces": ("extra", *others), **more})

    return register


@pytest.fixture
def serve():
    with ExitStack() as servers:
        yield lambda settings: servers.enter_context(run_app(create_app(settings), settings))


def surface(**fields):
    routes = [Route("/extra", lambda request: PlainTextResponse("here"))]
    return lambda host: Surface(routes=routes, endpoints={"extra": "/extra"}, parameters={"n": 1}, **fields)


def value(server, name, **labels):
    families = text_string_to_metric_families(server.get("/metrics").text)
    samples = [each for family in families for each in family.samples]
    return sum(each.value for each in samples if (each.name, each.labels) == (f"sessionwire_{name}", labels))


def unbuildable(host):
    raise ImportError("no module for it")


@asynccontextmanager
async def refusing():
    raise StartupError("cannot reach postgres://me:hunter2@db")
    yield


@asynccontextmanager
async def hanging():
    await asyncio.Future()
    yield


def test_only_the_chosen_surfaces_are_served(settings, serve):
    server = serve(settings.model_copy(update={"surfaces": ("metrics", "console")}))
    assert server.get(DISCOVERY).json()["capabilities"] == []
    assert [server.get(path).status_code for path in ("/health", "/metrics", "/")] == [200, 200, 404]
    assert "add core" in server.get("/status").json()["surfaces"]["console"]["error"]
    with pytest.raises(Exception, match="403"):
        server.connect()


@pytest.mark.parametrize(
    ("build", "reason"),
    [
        (unbuildable, "no module for it"),
        (surface(lifespan=refusing), "cannot reach postgres://me:********@db"),
        (surface(lifespan=hanging), "it did not start in 0.05 seconds"),
    ],
)
def test_one_that_does_not_start_is_shown_and_the_rest_run(extra, serve, build, reason, monkeypatch, caplog):
    monkeypatch.setattr(surfaces, "START_SECONDS", 0.05)
    server = serve(extra(build, "core", "metrics"))
    server.attach().turn("unharmed")
    assert server.get("/status").json()["surfaces"]["extra"] == {"state": "failed", "error": reason}
    assert "extra" not in server.get(DISCOVERY).json()["capabilities"]
    assert (value(server, "surface_up", surface="extra"), value(server, "surface_up", surface="core")) == (
        0,
        1,
    )
    assert [record.error for record in caplog.records if record.msg == "surface failed"] == [reason]


@pytest.mark.parametrize(("others", "health"), [(["core"], 200), ([], 503)])
def test_one_that_fails_later_leaves_discovery(extra, serve, others, health):
    breaking = threading.Event()

    async def work():
        await asyncio.to_thread(breaking.wait, TIMEOUT)
        raise ConnectionError("the line went dead")

    @asynccontextmanager
    async def lifespan():
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(work())
            yield

    server = serve(extra(surface(lifespan=lifespan), *others))
    found = server.get(DISCOVERY).json()
    assert (found["endpoints"]["extra"], found["parameters"]["n"]) == ("/extra", 1)
    assert server.get("/extra").text == "here"
    breaking.set()
    wait_until(lambda: server.get("/status").json()["surfaces"]["extra"]["error"] == "the line went dead")
    assert (server.get("/extra").status_code, server.get("/health").status_code) == (503, health)
    found = server.get(DISCOVERY).json()
    assert "extra" not in found["capabilities"]
    assert "n" not in found["parameters"]


def test_the_server_stops_if_none_starts_and_lets_go_of_the_store(extra, serve, settings, monkeypatch):
    monkeypatch.setattr(logs, "configure", lambda settings: None)
    with pytest.raises(StartupError, match=r"no surface could start \(extra: cannot reach"):
        serving.serve(extra(surface(lifespan=refusing), port=0))
    serve(settings).attach()


def test_discovery_is_whole_in_an_application_whose_lifespan_is_not_run(settings):
    app = create_app(settings)
    with run_app(Starlette(routes=[Mount("/in", app)]), settings) as server:
        assert server.get(f"/in{DISCOVERY}").json()["endpoints"]["core"] == "/in/"
    asyncio.run(app.state.sessions.close())


def test_a_surface_is_stopped_with_the_server(extra):
    seen = []

    @asynccontextmanager
    async def lifespan():
        try:
            yield
        finally:
            await asyncio.sleep(0)
            seen.append("stopped")

    settings = extra(surface(lifespan=lifespan))
    with run_app(create_app(settings), settings) as server:
        assert (server.get("/extra").text, seen) == ("here", [])
    assert seen == ["stopped"]


def test_metrics_and_status_need_the_token_and_a_self_guarded_path_does_not(extra, serve):
    server = serve(extra(surface(self_guarded=["/extra"]), "metrics", token="sesame"))
    assert [server.get(path).status_code for path in ("/metrics", "/status", "/extra")] == [401, 401, 200]
    counted = server.get("/metrics", headers={"authorization": "Bearer sesame"}).text
    assert 'sessionwire_http_requests_total{status="401"} 2.0' in counted


def test_connections_turns_and_appends_are_counted(scripted):
    client, other = scripted.attach(), scripted.connect()
    client.turn("hi")
    client.turn("/subagent")
    client.turn("/fail")
    client.say("/permission")
    assert (value(scripted, "connections"), value(scripted, "turns_running")) == (2, 1)
    client.do("cancel", sessionId=client.session_id)
    other.socket.close(4567)
    wait_until(lambda: value(scripted, "connections") == 1)
    outcomes = ("completed", "failed", "cancelled", "interrupted")
    assert [value(scripted, "turns_total", outcome=each) for each in outcomes] == [2, 1, 1, 0]
    assert value(scripted, "connections_closed_total", code="other") == 1
    assert value(scripted, "append_seconds_count") >= 8
