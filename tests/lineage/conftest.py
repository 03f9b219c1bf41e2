import pytest

from tests.lineage.serving import serve


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with serve(tmp_path_factory.mktemp("lineage")) as server:
        yield server


@pytest.fixture
def client(server):
    client = server.attach()
    yield client
    client.close()
