"""An open PostgreSQL store."""

from collections.abc import Callable
from typing import Any

import psycopg
from pydantic import SecretStr

from sessionwire_server.errors import StoreError
from sessionwire_server.journal.database import Database, Sql, T, Write
from sessionwire_server.journal.postgres import layout
from sessionwire_server.journal.postgres.bus import PostgresBus
from sessionwire_server.journal.postgres.connections import Address, Connection, Patience, connected, reason
from sessionwire_server.journal.postgres.statements import Statements
from sessionwire_server.journal.postgres.writer import Writer

_READERS = 4


class PostgresDatabase(Database):
    shared = True
    bus: PostgresBus

    def __init__(self, url: SecretStr) -> None:
        address = Address(url)
        with connected(address) as connection:
            store_id = layout.prepare(connection, address)
        super().__init__(_READERS)
        self.bus = PostgresBus(address, store_id, self.node, self.changes)
        self._writer = Writer(address, self.node)
        self._patience = Patience()
        self._pool = address.pool(_READERS + 1)

    async def start(self) -> None:
        await super().start()
        await self.bus.start()

    async def close(self) -> None:
        self._writer.patience.stopping = True
        await super().close()
        await self.bus.close()

    def borrow(self, work: Callable[[Connection], T], doing: str = "read") -> T:
        """Run `work` in this thread, on a connection of the pool. It is run again if that is lost."""

        def attempt() -> T:
            with self._pool.connection() as connection:
                return work(connection)

        if self._pool.closed:
            self._check_open()
        try:
            return self._patience.persist(attempt)
        except psycopg.Error as error:
            raise StoreError(f"the store cannot be {doing}: {reason(error)}") from error

    def _read(self, work: Callable[[Sql], T]) -> T:
        return self.borrow(lambda connection: work(Statements(connection)))

    def _transact(self, group: list[Write]) -> list[Any]:
        def work(sql: Statements) -> list[Any]:
            results = [write.work(sql) for write in group]
            if topics := {topic for write in group for topic in write.topics}:
                sql.hold("SELECT pg_notify(?, ?)", self.bus.announcement(topics))
            return results

        try:
            return self._writer.transact(work)
        except (psycopg.Error, UnicodeError) as error:
            raise StoreError(f"the store cannot be written: {reason(error)}") from error

    def _release(self) -> None:
        self._writer.close()
        self._pool.close()
