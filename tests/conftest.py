"""Fixtures that start the reference server. `tests.server.running` has the helper behind them."""

from contextlib import ExitStack

import pytest

from tests.postgres import reserve_shared, shared_postgres
from tests.server.running import start_server as start


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        config.add_cleanup(reserve_shared())


@pytest.fixture(scope="session")
def postgres():
    return shared_postgres()


@pytest.fixture
def database_url(postgres):
    """A new and empty PostgreSQL database."""
    return postgres.database()


@pytest.fixture
def start_server(tmp_path):
    """Start servers that end with the test. They share a store and a root, so a second call is a restart."""
    with ExitStack() as servers:
        yield lambda *flags, **options: servers.enter_context(start(tmp_path, *flags, **options))


@pytest.fixture
def server(start_server):
    """`sessionwire serve` on a free port, with an empty store and root."""
    return start_server()
