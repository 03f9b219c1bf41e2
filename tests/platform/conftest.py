import pytest

from tests.platform.platform_api import serving


@pytest.fixture
def api(tmp_path):
    with serving(tmp_path) as api:
        yield api
