"""What the tests of imports, runners and renames share. Each module has one server."""

from datetime import UTC, datetime, timedelta

import pytest

from sessionwire_server.platform import calls
from tests.platform.platform_api import serving


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("records")) as api:
        yield api


@pytest.fixture
def later(monkeypatch):
    """Stops the server's clock, and gives a function that moves it on."""
    moment = datetime.now(UTC)
    monkeypatch.setattr(calls, "now", lambda: calls.timestamp(moment))

    def move(**span):
        nonlocal moment
        moment += timedelta(**span)

    return move


def refused(api, status, method, path, body=None, **options):
    """Returns the message, having seen that nothing changed."""
    before = api.everything()
    reply = api.request(method, path, json=body, **options)
    assert reply.status_code == status, reply.text
    assert api.everything() == before
    return reply.json()["message"]
