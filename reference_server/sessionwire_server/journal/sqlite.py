"""The store as a SQLite file, which one server has to itself."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sessionwire_server.errors import StoreError
from sessionwire_server.journal.database import Database, Sql, T, Write
from sessionwire_server.journal.sqlite_file import open_store


class SqliteDatabase(Database):
    def __init__(self, path: Path) -> None:
        self._writer, self._reader, self._opened = open_store(path)
        super().__init__(readers=1)

    def _transact(self, group: list[Write]) -> list[Any]:
        try:
            with self._writer as connection:
                connection.execute("BEGIN IMMEDIATE")
                return [write.work(connection) for write in group]
        except (sqlite3.Error, OverflowError, UnicodeError) as error:  # the last two: a value it cannot hold
            raise StoreError(f"the store cannot be written: {error}") from error

    def _read(self, work: Callable[[Sql], T]) -> T:
        try:
            return work(self._reader)
        except sqlite3.Error as error:
            raise StoreError(f"the store cannot be read: {error}") from error

    def _release(self) -> None:
        self._opened.close()
