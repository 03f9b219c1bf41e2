import os
import sqlite3
import subprocess
import threading
from contextlib import closing

import httpx
import pytest
from typer.testing import CliRunner

from sessionwire.cli import app
from sessionwire_server import create_app
from sessionwire_server.journal.sqlite_file import open_store
from tests.manual import blocks
from tests.server.running import TIMEOUT, run_app


def back_up(destination, store):
    return CliRunner().invoke(app, ["store", "backup", str(destination), "--store", str(store)])


@pytest.fixture
def store(settings):
    open_store(settings.store)[2].close()
    return settings.store


def test_a_busy_store_is_backed_up_and_restored_as_the_manual_says(start_server, settings, tmp_path):
    server = start_server()
    client, busy = server.attach(), server.attach()
    uploads = [
        httpx.post(f"{server.http}/upload?session={client.session_id}", files={"file": content}).json()
        for content in (b"sent", b"not sent yet")
    ]
    client.turn("/image", attachments=[{"id": uploads[0]["id"]}])
    (image,) = (server.store.parent / "journal.db.files" / "images").iterdir()
    picture = image.read_bytes()
    busy.turn("before")
    done = threading.Event()

    def keep_writing():
        while not done.is_set():
            busy.turn("/tools")

    writing = threading.Thread(target=keep_writing)
    writing.start()
    home = tmp_path / "my home #1?"
    state = home / ".local/state/sessionwire"
    state.mkdir(parents=True)
    (state / "journal.db-wal").write_text("left by the store that is being replaced")
    try:
        result = back_up(home / "monday", server.store)
    finally:
        done.set()
        writing.join(TIMEOUT)
    server.kill()
    assert result.exit_code == 0, result.output
    files = [path for path in (home / "monday").glob("*/[ai]*/**/*") if path.is_file()]
    assert result.output.endswith(f"events and {len(files)} files to {home / 'monday/journal.db'}\n")
    assert sorted(path.name for path in (home / "monday").iterdir()) == ["journal.db", "journal.db.files"]
    assert not any(path.stat().st_mode & 0o077 for path in [home / "monday", *(home / "monday").rglob("*")])

    (restore,) = blocks("store.md", "sh")
    subprocess.run(["sh", "-ec", restore], env={"HOME": home, "PATH": os.environ["PATH"]}, check=True)
    settings = settings.model_copy(update={"store": state / "journal.db", "root": server.root})
    with run_app(create_app(settings), settings) as restored:
        again = restored.attach(sessionId=client.session_id)
        assert again.history == client.history
        assert httpx.get(restored.http + uploads[0]["url"]).content == b"sent"
        assert httpx.get(f"{restored.http}/image/{image.name}").content == picture
        again.turn("more", attachments=[{"id": uploads[1]["id"]}])
        assert again.all("message", text="more")[0]["attachments"][0]["url"] == uploads[1]["url"]
        copied = restored.attach(sessionId=busy.session_id).history
        kept = [event for event in copied if event in busy.history]
        assert kept == busy.history[: len(kept)]
        assert len(kept) >= 2
        assert kept == copied or "interrupted" in copied[-1]["text"]
    assert back_up(home / "tuesday", state / "journal.db").exit_code == 0


def test_nothing_is_overwritten(store, tmp_path):
    (tmp_path / "file").write_text("mine")
    (tmp_path / "folder").mkdir()
    (tmp_path / "link").symlink_to("nowhere")
    for name in ("file", "folder", "link", "journal.db"):
        result = back_up(tmp_path / name, store)
        assert (result.exit_code, "already exists" in result.output) == (2, True)
    assert (tmp_path / "file").read_text() == "mine"


def test_what_cannot_be_backed_up_gets_one_message_and_leaves_nothing(store, tmp_path):
    out = tmp_path / "out"
    out.mkdir()
    (tmp_path / "journal.db.files").mkdir()
    (tmp_path / "notes").write_text("my notes")
    content = store.read_bytes()
    (tmp_path / "damaged").write_bytes(content[:4096] + b"\xff" * (len(content) - 4096))
    (tmp_path / "newer").write_bytes(content)
    with closing(sqlite3.connect(tmp_path / "newer")) as database:
        database.execute("PRAGMA user_version = 999")
    for destination, source, message in [
        (out / "b", tmp_path / "absent", "there is no store at"),
        (out / "b", tmp_path / "notes", "not a sessionwire store"),
        (out / "b", tmp_path / "newer", "has format 999"),
        (out / "b", tmp_path / "damaged", "damaged"),
        (out / "b", out, "is not a file"),
        (out / "a/b", store, "there is no folder"),
        (tmp_path / "journal.db.files/b", store, "is inside the store"),
    ]:
        result = back_up(destination, source)
        assert (result.exit_code, result.output.count("\n")) == (2, 1), result.output
        assert message in result.output
        assert not any(out.iterdir())
    assert not (tmp_path / "absent").exists()
