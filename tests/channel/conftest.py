import pytest

from sessionwire_server.agents import ScriptedAgent
from tests.channel.room import Room
from tests.review.obedient import serving


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("channel"), ScriptedAgent()) as running:
        yield running


@pytest.fixture
def room(server):
    opened = Room(server)
    yield opened
    opened.client.close()
