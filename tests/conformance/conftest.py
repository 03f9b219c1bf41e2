import pytest

from sessionwire.spec import load
from tests.manual import blocks


@pytest.fixture(scope="session")
def jobs_folder(tmp_path_factory):
    """The spec that the examples of docs/behaviour.md make up, with its Python rule beside it."""
    folder = tmp_path_factory.mktemp("jobs")
    for number, text in enumerate(blocks("behaviour.md", "yaml")):
        (folder / f"{number}.yaml").write_text(text, encoding="utf-8")
    (folder / "rules.py").write_text(blocks("behaviour.md", "python")[0], encoding="utf-8")
    return folder


@pytest.fixture(scope="session")
def jobs(jobs_folder):
    return load(jobs_folder)
