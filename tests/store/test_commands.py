"""The command line with a PostgreSQL store."""

import json
import sys
from io import BytesIO

import httpx
import psycopg
import pytest
from typer.testing import CliRunner

from sessionwire.cli import store, token
from sessionwire_server import Settings, StartupError, create_app
from sessionwire_server.daemon.config import resolve
from sessionwire_server.files import FileStore
from sessionwire_server.journal.postgres import copying
from sessionwire_server.journal.postgres.files import SharedFiles
from tests.postgres import connect
from tests.server.running import run_app
from tests.store.helpers import event, row


def run(*arguments, app=store.app, status=0):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    assert "hunter" not in result.output
    return result.output


def test_a_store_is_copied_whole_or_not_at_all(on, url, database_url, tmp_path, monkeypatch):
    source, session = tmp_path / "journal.db", row("t", title="a\0\t\\N", cost=1 / 3)
    copy = ("copy", database_url, "--store", source)
    assert "there is no store" in run(*copy, status=2)

    @on(source)
    async def _(journal):
        await journal.append([event("é\0"), event({"a": None}, actor_id="\1")], session)
        assert "in use by another server" in run(*copy, status=2)

    files = FileStore(tmp_path / "journal.db.files")
    unsent = files.upload("t", "a.txt", "text/plain", BytesIO(b"\0\xff"))
    sent = files.save("t", "b.txt", "text/plain", BytesIO(b"b"))
    digest = files.save_image(b"picture", "image/png")
    run("create", "ada", "--store", source, app=token.app)
    before = source.read_bytes()

    with monkeypatch.context() as faulty:
        faulty.setattr(copying, "escape", lambda text: text.replace("\0", ""))
        assert "the table sessions differs" in run(*copy, status=2)
    assert "there is no store" in run("export", "--store", database_url, status=2)
    assert "and 3 files" in run(*copy)
    assert "already has a store" in run(*copy, status=2)
    assert source.read_bytes() == before
    assert run("export", "--store", database_url) == run("export", "--store", source) != ""
    [listed] = json.loads(run("list", "--json", "--store", database_url, app=token.app))
    assert listed["holder"] == "ada"

    @on(url)
    async def _(journal):
        assert await journal.session("t") == session
        assert (await journal.append([event()]))[0].sequence == 3
        shared = SharedFiles(tmp_path / "cache", journal.database)
        assert [each.id for each in shared.unsent("t", [unsent.id, sent.id])] == [unsent.id]
        assert shared.attachment("t", unsent.id).read_bytes() == b"\0\xff"
        assert shared.image(f"{digest}.png").read_bytes() == b"picture"

    assert "pg_dump" in run("backup", tmp_path / "new", "--store", database_url, status=2)
    assert "store copy" in run("import", source, "--store", database_url, status=2)
    assert "must start with postgresql://" in run("copy", "other.db", "--store", source, status=2)


@pytest.mark.parametrize(
    ("start", "message"),
    [
        ("postgresql://me:hunter2@", "cannot use the PostgreSQL database db on "),
        ("postgresql://me:a@hunter2@", "write @ as %40"),
        ("postgresql://me:hunter2/a@", "write @ as %40"),
        ("postgresql://me:hunter%zz@", "URL cannot be read"),
        ("postgresql:/me:hunter2@", "starts with postgresql://"),
        ("password=hunter2 dbname=", "starts with postgresql://"),
    ],
)
def test_a_url_that_cannot_be_used_is_explained_without_its_password(tmp_path_factory, start, message):
    empty = tmp_path_factory.mktemp("s")
    assert message in run("export", "--store", f"{start}/db?host={empty}", status=2)


def test_the_settings_are_printed_without_the_password():
    config = resolve({"store": "postgresql://me:hunter2@db/x"})
    assert "hunter2" not in f"{config} {config.settings!r} {config.settings.local_store}"


def test_a_database_that_is_not_fit_is_left_alone(postgres, database_url, tmp_path):
    with psycopg.connect(database_url, autocommit=True) as connection:
        connection.execute("CREATE TABLE sessions (theirs int)")
        with pytest.raises(StartupError, match="has tables of its own"):
            create_app(Settings(root=tmp_path, store=database_url))
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
    assert tables == [("sessions",)]
    with pytest.raises(StartupError, match="the encoding LATIN1"):
        create_app(Settings(root=tmp_path, store=postgres.database("ENCODING 'LATIN1'")))


def test_without_the_extra_the_server_says_what_to_install(tmp_path, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("sessionwire_server.journal.postgres")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(StartupError, match=r"pip install '\.\[postgresql\]'"):
        create_app(Settings(root=tmp_path, store=f"postgresql:///db?host={tmp_path}"))


def test_files_are_answered_for_when_the_store_fails(database_url, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    settings = Settings(root=tmp_path, store=database_url, surfaces=["core"], token=None)
    with run_app(create_app(settings), settings) as server, connect(settings.store) as connection:
        connection.execute("DROP TABLE store_files")
        upload = httpx.post(f"{server.http}/upload?session=s", files={"file": b"a"}, trust_env=False)
        answers = [upload, server.get("/attachment/s/a"), server.get(f"/image/{'0' * 64}.png")]
        assert [answer.status_code for answer in answers] == [503] * 3
