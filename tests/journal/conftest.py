import pytest

from sessionwire_server import Settings, create_app
from tests.journal.user import User
from tests.postgres import store_in
from tests.server.running import run_app


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("journal")
    settings = Settings(root=folder, store=store_in(folder), token=None)
    with run_app(create_app(settings), settings) as running:
        yield running


@pytest.fixture
def user(server):
    client = User(server.url)
    yield client
    client.close()
