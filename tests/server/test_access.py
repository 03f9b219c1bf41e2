import re
import time
from base64 import urlsafe_b64encode
from contextlib import contextmanager

import pytest
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.responses import Response
from starlette.routing import Mount, WebSocketRoute
from starlette.testclient import TestClient, WebSocketDenialResponse

from sessionwire_server import Settings, create_app
from sessionwire_server.access import AccessControl
from sessionwire_server.access.credentials import COOKIE_SECONDS
from sessionwire_server.surfaces.platform.routing import ApiRoute
from tests.browser import chromium, open_page

TOKEN = "s3cret/+%?~"
BEARER = {"authorization": f"Bearer {TOKEN}"}
OWN = {"origin": "http://testserver"}
DISCOVERY = "/.well-known/sessionwire"


@pytest.fixture
def serve(settings):
    @contextmanager
    def serve(**changes):
        given = {"root": settings.root, "store": settings.store, "token": TOKEN, **changes}
        with TestClient(create_app(Settings(**given))) as client:
            yield client

    return serve


def handshake(client, path="/", **headers):
    try:
        with client.websocket_connect(path, headers=headers):
            return 101
    except WebSocketDenialResponse as refusal:
        return refusal.status_code


def test_every_route_but_health_needs_the_token(serve):
    with serve() as client:
        routes = [getattr(route, "_route", route) for route in client.app.routes]
        routes = [route for route in routes if not isinstance(route, ApiRoute)]  # see platform/test_scopes.py
        paths = {re.sub(r"\{.*?\}", "x", route.path) for route in routes} | {"/sign-in", "/sign-out"}
        assert handshake(client, "/api/v1/token") == 401
        assert paths > {"/", "/upload", "/metrics", "/status", "/health", DISCOVERY}
        assert any(isinstance(route, WebSocketRoute) for route in routes)
        for path in paths:
            assert handshake(client, path) == 401, path
            for method in ("GET", "HEAD", "POST", "OPTIONS"):
                wrong = {"authorization": "Bearer wrong"} if method == "GET" else {}
                status = client.request(method, path, params={"token": TOKEN}, headers=wrong).status_code
                assert (status == 401) == (path not in ("/health", "/healthz")), (method, path)


def test_the_cookie_outlives_a_restart_but_not_the_token_or_its_time(serve, tmp_path, monkeypatch):
    with serve() as client:
        given = client.post("/sign-in", headers=BEARER).headers["set-cookie"]
        secure = client.post("/sign-in", headers={**BEARER, "origin": "https://testserver"})
    pair, *attributes = given.split("; ")
    assert set(attributes) == {"HttpOnly", f"Max-Age={COOKIE_SECONDS}", "Path=/", "SameSite=strict"}
    assert "Secure" in secure.headers["set-cookie"]
    assert "s3cret" not in given
    with serve(token="another") as client:
        assert client.get(DISCOVERY, headers={"cookie": pair}).status_code == 401
    with serve(store=tmp_path / "other.db") as client:
        assert pair.split("=")[0] not in client.post("/sign-in", headers=BEARER).headers["set-cookie"]
    with serve() as client:
        assert client.get(DISCOVERY, headers={"cookie": pair}).status_code == 200
        assert client.get(DISCOVERY, headers={"cookie": pair.replace("=", "=9")}).status_code == 401
        later = time.time() + COOKIE_SECONDS + 1
        monkeypatch.setattr(time, "time", lambda: later)
        assert client.get(DISCOVERY, headers={"cookie": pair}).status_code == 401


def test_the_cookie_changes_things_only_from_an_own_page(serve):
    with serve(allow_origin="http://app.test") as client:
        client.post("/sign-in", headers=BEARER)
        for headers in ({}, {"origin": "http://app.test"}, {"origin": "http://testserver:81"}):
            assert handshake(client, **headers) == client.post("/upload", headers=headers).status_code == 403
        assert handshake(client, **OWN) == 101
        stored = client.post("/upload?session=s", files={"file": b"x"}, headers=OWN).json()
        assert client.get(stored["url"]).headers["cache-control"].startswith("private")
        assert client.post("/sign-in", headers=OWN).status_code == 401
        assert client.post("/sign-out", headers=OWN).status_code == 204
        assert client.get(DISCOVERY).status_code == 401


@pytest.mark.parametrize(
    ("changes", "passing", "refused"),
    [
        ({}, ["LOCALHOST:80", "127.0.0.1", "[::1]:9"], ["a.test", "localhost.a.test", "192.0.2.7", "[", ""]),
        ({"host": "0.0.0.0"}, ["192.0.2.7:1", "[2001:db8::1]"], ["a.test"]),
        ({"allow_host": "A.test:8443,*.b.test"}, ["a.test", "x.b.test:1"], ["x.a.test", "xb.test"]),
    ],
)
def test_hosts(serve, changes, passing, refused):
    with serve(token=None, **changes) as client:
        for host in passing:
            assert client.get(DISCOVERY, headers={"host": host}).status_code == 200, host
        for host in refused:
            assert "--allow-host" in client.get(DISCOVERY, headers={"host": host}).json()["error"]
            assert handshake(client, host=host) == 403
            assert client.get("/healthz", headers={"host": host}).status_code == 200


def test_an_allowed_origin_gets_cors_and_a_way_to_send_the_token(serve):
    with serve(allow_origin="HTTPS://app.test:443/,null") as client:
        for origin in ("https://app.test", "null"):
            asking = {
                "access-control-request-method": "POST",
                "access-control-request-headers": "authorization",
            }
            preflight = client.options("/upload", headers={"origin": origin, **asking})
            sent = client.post(
                "/upload?session=s", files={"file": b"x"}, headers={"origin": origin, **BEARER}
            )
            for response in (preflight, sent):
                assert (response.status_code, response.headers["access-control-allow-origin"]) == (
                    200,
                    origin,
                )
        assert "--allow-origin" in client.get("/", headers={"origin": "http://app.test", **BEARER}).text
        offered = [
            "sessionwire",
            "sessionwire.bearer." + urlsafe_b64encode(TOKEN.encode()).decode().rstrip("="),
        ]
        with client.websocket_connect("/", offered, headers={"origin": "https://app.test"}) as socket:
            assert socket.accepted_subprotocol == "sessionwire"
        for wrong in ("d3Jvbmc", "x", ""):
            assert handshake(client, **{"sec-websocket-protocol": f"sessionwire.bearer.{wrong}"}) == 401


def test_names_that_could_never_match_are_refused_at_the_start():
    for origin in ("*", "app.test", "https://app.test/page", "ws://app.test", "http://a.test:99999"):
        with pytest.raises(ValidationError, match="not the origin of a page"):
            Settings(allow_origin=origin)
    for host in ("*", "https://a.test", ".a.test", "a b"):
        with pytest.raises(ValidationError, match="not a host"):
            Settings(allow_host=host)


def test_a_surface_may_check_tokens_itself_under_a_mount():
    guarded = AccessControl(Response("mine"), Settings(token=TOKEN), self_guarded=["/api/"])
    client = TestClient(Starlette(routes=[Mount("/agent", guarded)]))
    assert client.get("/agent/api/x").text == "mine"
    assert client.get("/agent/api/x", headers={"origin": "null"}).status_code == 403
    assert handshake(client, "/agent/api/x") == 401
    assert client.get("/agent/apix").status_code == 401
    assert "Path=/agent/;" in client.post("/agent/sign-in", headers=BEARER).headers["set-cookie"]


def test_a_browser_signs_in_and_the_token_is_in_no_url_or_log(start_server):
    server, urls = start_server("--token", TOKEN, "--log-level", "debug"), []

    def is_console(response):
        return response.url == f"{server.http}/" and response.ok

    with chromium() as browser, open_page(browser) as typed, open_page(browser) as linked:
        for page in (typed, linked):
            page.on("request", lambda request: urls.append(request.url.partition("#")[0]))
        assert typed.goto(f"{server.http}/#token=wrong").status == 401
        typed.get_by_text("not this server's token").wait_for()
        assert typed.url == f"{server.http}/"
        with typed.expect_response(is_console):
            typed.get_by_label("Token").fill(TOKEN)
            typed.keyboard.press("Enter")
        with linked.expect_response(is_console):
            linked.goto(f"{server.http}/#token={TOKEN}", wait_until="commit")
        urls.append(linked.url)
    server.connect(additional_headers=BEARER).attach()
    assert "s3cret" not in "".join(urls) + server.log.read_text()
