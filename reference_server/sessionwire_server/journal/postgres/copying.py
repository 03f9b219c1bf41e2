"""Copying a SQLite store, with its files, to PostgreSQL."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import psycopg
from psycopg.sql import SQL, Composed, Identifier
from pydantic import SecretStr

from sessionwire_server.errors import StartupError
from sessionwire_server.journal.postgres import layout
from sessionwire_server.journal.postgres.connections import Address, Connection, connected, reason, streamed
from sessionwire_server.journal.postgres.statements import escape
from sessionwire_server.journal.sqlite_file import sole_reader

Row = tuple[Any, ...]
_FILE_COLUMNS = ("folder", "name", "content", "stored_at", "unsent_type")


class Copied(NamedTuple):
    tables: int
    rows: int
    files: int
    place: str


def copy_store(source: Path, url: SecretStr) -> Copied:
    """All of it or none, in one transaction. Raises `StartupError`."""
    address = Address(url)
    with sole_reader(source) as sqlite, connected(address) as target, target.transaction():
        target.execute(layout.LOCK)
        if layout.marks(target, address):
            raise StartupError(f"{address} already has a store; name one that no server has been started on")
        layout.migrate(target, address)
        listed = "SELECT name FROM sqlite_master WHERE type = 'table' AND name NOT GLOB 'sqlite_*'"
        tables = [name for (name,) in sqlite.execute(listed).fetchall()]
        rows = sum(_copy_table(sqlite, target, table) for table in tables)
        files = _copy(target, "store_files", _FILE_COLUMNS, _files(Path(f"{source}.files")), at_once=4)
        for table in tables:
            target.execute(SQL("ANALYZE {}").format(Identifier(table)))
    return Copied(len(tables), rows, files, str(address))


def _copy_table(sqlite: sqlite3.Connection, target: Connection, table: str) -> int:
    with closing(sqlite.execute(f"SELECT * FROM {Identifier(table).as_string()}")) as rows:
        return _copy(target, table, [column[0] for column in rows.description], rows)


def _copy(
    target: Connection, table: str, columns: Iterable[str], rows: Iterable[Row], at_once: int = 100
) -> int:
    """Then read it back, and compare."""
    names, sent, found = SQL(", ").join(map(Identifier, columns)), _Tally(), _Tally()

    def statement(text: str) -> Composed:
        return SQL(text).format(table=Identifier(table), names=names)

    try:
        target.execute(statement("DELETE FROM {table}"))  # a new store has a few rows
        with target.cursor() as cursor, cursor.copy(statement("COPY {table} ({names}) FROM STDIN")) as copy:
            for row in rows:
                sent.add(row)
                copy.write_row([escape(value) if isinstance(value, str) else value for value in row])
        for row in streamed(target, statement("SELECT {names} FROM {table}"), at_once):
            found.add(row)
    except psycopg.Error as error:
        raise StartupError(f"cannot copy the table {table}: {reason(error)}") from None
    if vars(sent) != vars(found):
        raise StartupError(f"the copy of the table {table} differs from the original")
    return sent.rows


class _Tally:
    """The same for the same rows, in whatever order."""

    def __init__(self) -> None:
        self.rows = self.digest = 0

    def add(self, row: Row) -> None:
        values = [hashlib.sha256(value).digest() if isinstance(value, bytes) else value for value in row]
        self.rows += 1
        self.digest += int.from_bytes(hashlib.sha256(repr(values).encode()).digest())


def _files(folder: Path) -> Iterator[Row]:
    for path in (*folder.glob("attachments/*/*"), *folder.glob("images/*")):
        if path.is_file() and not path.is_symlink():
            mark = folder / "unsent" / path.parent.name / path.name
            unsent = mark.read_text("utf-8") if path.parent != folder / "images" and mark.is_file() else None
            place = path.parent.relative_to(folder).as_posix()
            yield place, path.name, path.read_bytes(), path.stat().st_mtime_ns // 1_000_000, unsent
