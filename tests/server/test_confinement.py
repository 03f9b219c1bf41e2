import os
import shutil
import subprocess

import pytest
from starlette.testclient import TestClient

from sessionwire_server import create_app
from sessionwire_server.workspace import git
from tests.server.running import run_app


def test_no_path_reaches_the_outside_or_a_store_under_the_root(settings, tmp_path):
    root, outside = settings.root, tmp_path / "root-next-door"
    settings = settings.model_copy(update={"store": root / "journal.db"})
    outside.mkdir()
    for file in (outside / "secret", root / "notes"):
        file.touch()
    links = {"out": outside, "leak": outside / "secret", "files": "journal.db.files", "loop": "loop"}
    for name, target in links.items():
        (root / name).symlink_to(target)
    with run_app(create_app(settings), settings) as server:
        client = server.attach()
        for path in (outside, "..", "out", "loop", "loop/../out", "files", "journal.db.files/images"):
            for error in (
                client.refused("attach", protocolVersion=1, cwd=str(path)),
                client.refused("set_cwd", value=str(path)),
                client.refused("list_dirs", path=str(root / path)),
            ):
                assert error.startswith("path does not exist"), path
        assert client.do("list_dirs", path=str(root))["directory"] == {"path": str(root), "entries": []}
        assert [item["value"] for item in client.do("pick_files", query="")["items"]] == ["notes"]

        (root / "moved").mkdir()
        client.do("set_cwd", value="moved")
        (root / "moved").rmdir()
        (root / "moved").symlink_to(outside)
        assert client.refused("pick_files", query="").startswith("path does not exist")
        assert client.refused("user_message", text="hi").startswith("path does not exist")
        assert client.refused("attach", protocolVersion=1, like=client.session_id).startswith("path does not")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_runs_none_of_a_repositorys_programs_and_counts_only_the_root(tmp_path):
    repository, ran = tmp_path.resolve() / "repository", tmp_path / "ran"
    root = repository / "root"
    root.mkdir(parents=True)

    def run(*arguments):
        subprocess.run(["git", *arguments], cwd=repository, check=True, capture_output=True)

    (root / "file").write_text("text")
    run("init", "-b", "main")
    run("add", ".")
    (repository / ".gitattributes").write_text("* filter=own")
    run("config", "filter.own.required", "true")
    for key in ("filter.own.clean", "core.fsmonitor"):
        run("config", key, f"touch '{ran}'; cat")
    os.utime(root / "file", (1, 1))  # so that git has to read it again

    assert git.status(str(root), root) == git.GitStatus("main", 1, 0, 0)
    assert git.status(str(root), repository).dirty_count == 2
    assert git.files(str(root)) == ["file"]
    assert not ran.exists()
    run("-c", "core.fsmonitor=false", "status")
    assert ran.exists()


@pytest.mark.skipif(os.name != "posix", reason="needs file modes")
def test_the_store_is_private_whatever_the_umask(settings, tmp_path):
    usual = os.umask(0)
    try:
        (tmp_path / "journal.db.files").mkdir()
        with TestClient(create_app(settings)) as client:
            client.post("/upload?session=s", files={"file": b"x"}).raise_for_status()
            paths = [*tmp_path.glob("journal.db*"), *tmp_path.glob("journal.db.files/**/*")]
            assert {path.name for path in paths} > {"journal.db", "journal.db-wal", "journal.db.lock", "s"}
            assert [path for path in paths if path.stat().st_mode & 0o077] == []
    finally:
        os.umask(usual)
