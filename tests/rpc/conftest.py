from contextlib import ExitStack

import pytest

from tests.rpc.serving import serving
from tests.server.agents import GatedAgent


@pytest.fixture(scope="module")
def rpc(tmp_path_factory):
    """One server with the scripted agent, for a whole file."""
    with serving(tmp_path_factory.mktemp("rpc")) as server:
        yield server


@pytest.fixture
def serve(tmp_path_factory):
    with ExitStack() as servers:
        yield lambda **options: servers.enter_context(serving(tmp_path_factory.mktemp("rpc"), **options))


@pytest.fixture
def gated(serve):
    return serve(agent=GatedAgent())
