"""Every server here is given the mock's address as its Bot API."""

from contextlib import ExitStack, contextmanager

import pytest

from sessionwire_server import Settings, create_app
from sessionwire_server.surfaces.telegram import api, mirror
from tests.postgres import store_in
from tests.server.agents import GatedAgent
from tests.server.running import run_app
from tests.telegram.bot_api import ALLOWED, ALSO_ALLOWED, TOKEN, BotApi

SECOND = 0.02


@pytest.fixture
def telegram(monkeypatch):
    """The mock, with its clock and the surface's both running fast."""
    monkeypatch.setattr(api, "CHAT_SECONDS", SECOND)
    monkeypatch.setattr(api, "RETRY_SECONDS", SECOND)
    monkeypatch.setattr(api, "MAX_RETRY_SECONDS", 2 * SECOND)
    monkeypatch.setattr(mirror, "REST_SECONDS", SECOND / 4)
    with BotApi(SECOND) as mock:
        yield mock
    assert mock.breaches == []


@pytest.fixture
def settings(telegram, tmp_path):
    (tmp_path / "root").mkdir()
    usual = {
        "root": tmp_path / "root",
        "store": store_in(tmp_path),
        "token": None,
        "surfaces": ("core", "telegram"),
        "telegram_token": TOKEN,
        "telegram_users": (ALLOWED, ALSO_ALLOWED),
        "telegram_api": telegram.url,
    }
    return lambda **changes: Settings(**usual | changes)


@pytest.fixture
def serving(settings):
    """A server for the length of a `with`. They share a store, so a second one is a restart."""

    @contextmanager
    def serving(agent=None, **changes):
        chosen = settings(**changes)
        with run_app(create_app(chosen, agent=agent), chosen) as server:
            yield server

    return serving


@pytest.fixture
def serve(serving):
    with ExitStack() as servers:
        yield lambda *given, **changes: servers.enter_context(serving(*given, **changes))


@pytest.fixture
def agent():
    return GatedAgent()
