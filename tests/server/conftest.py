from contextlib import ExitStack

import pytest

from sessionwire_server import Settings, create_app
from tests.postgres import store_in
from tests.server.agents import GatedAgent
from tests.server.running import run_app


@pytest.fixture
def settings(tmp_path):
    (tmp_path / "root").mkdir(exist_ok=True)
    return Settings(root=tmp_path / "root", store=store_in(tmp_path), token=None)


@pytest.fixture
def host(settings):
    """Serve an agent in this process, which starts sooner than `sessionwire serve`."""
    with ExitStack() as servers:
        yield lambda agent=None: servers.enter_context(run_app(create_app(settings, agent=agent), settings))


@pytest.fixture
def scripted(host):
    return host()


@pytest.fixture
def agent():
    return GatedAgent()


@pytest.fixture
def gated(host, agent):
    return host(agent)
