"""Fixtures that start several nodes on one database. `tests.cluster.nodes` has the helper behind them."""

from contextlib import ExitStack

import pytest

from tests.cluster.nodes import start_nodes as start


@pytest.fixture
def start_nodes(tmp_path, database_url):
    """`start_nodes(*flags, count=3, env=None)`, on an empty database. They end with the test."""
    with ExitStack() as stack:
        yield lambda *flags, **options: stack.enter_context(start(tmp_path, database_url, *flags, **options))


@pytest.fixture(scope="module")
def nodes(tmp_path_factory, postgres):
    """Three nodes for a whole module. A test that kills or pauses one starts its own."""
    with start(tmp_path_factory.mktemp("nodes"), postgres.database()) as started:
        yield started
