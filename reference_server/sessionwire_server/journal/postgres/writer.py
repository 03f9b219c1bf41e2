"""One server's transactions: each applied once or not at all, whenever its connection is lost."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar, cast

import psycopg

from sessionwire_server.journal.database import Unreachable
from sessionwire_server.journal.formats import APPLICATION_ID, STEPS
from sessionwire_server.journal.postgres.connections import Address, Connection, Patience
from sessionwire_server.journal.postgres.layout import LOCK, STALL_SECONDS
from sessionwire_server.journal.postgres.statements import CLOCK, Statements

T = TypeVar("T")

_TIMEOUTS = f"SET lock_timeout = '1s'; SET idle_in_transaction_session_timeout = '{STALL_SECONDS}s'"
_STATE = f"SELECT {CLOCK}, format, (SELECT serial FROM store_commits WHERE node = ?) FROM store_format"
_RECORD = """INSERT INTO store_commits VALUES (?, ?, ?)
ON CONFLICT (node) DO UPDATE SET serial = excluded.serial, made_at = excluded.made_at"""
_KEPT_MS = 30 * 24 * 60 * 60 * 1000
# The timeout ends a holder that stopped between statements. This ends one that stopped in the middle of one.
_EVICT = f"""
SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND classid = 0 AND objid = {APPLICATION_ID} AND granted
AND datname = current_database() AND usename = current_user AND wait_event_type = 'Client'
AND state_change < clock_timestamp() - interval '{STALL_SECONDS} seconds'
"""


class _Doubt(NamedTuple):
    """A commit that was sent and not answered."""

    serial: int
    result: Any


class Writer:
    """For one thread.

    Each transaction stores a serial number. After a commit that got no answer, the next holder of the lock
    knows that the transaction has ended, and sees from the number how.
    """

    def __init__(self, address: Address, node: str) -> None:
        self.patience = Patience()
        self._address = address
        self._node = node
        self._connection: Connection | None = None
        self._serial = 0
        self._doubt: _Doubt | None = None

    def transact(self, work: Callable[[Statements], T]) -> T:
        try:
            return self.patience.persist(lambda: self._attempt(work), lambda: bool(self._doubt))
        except (Unreachable, psycopg.Error):
            if self._doubt:
                raise Unreachable("the store's database went away, and may or may not have this") from None
            raise
        finally:
            self._doubt = None

    def close(self) -> None:
        if self._connection:
            with suppress(psycopg.Error), self._connection as connection:
                forget = f"DELETE FROM store_commits WHERE node = %s OR made_at < {CLOCK} - {_KEPT_MS}"
                connection.execute(forget, (self._node,))

    def _attempt(self, work: Callable[[Statements], T]) -> T:
        if self._connection is None or self._connection.closed:
            self._connection = self._address.connect()
            self._connection.execute(_TIMEOUTS)
        try:
            return self._run(Statements(self._connection), work)
        except BaseException as error:
            try:
                self._connection.rollback()
                if isinstance(error, psycopg.errors.LockNotAvailable):
                    self._connection.execute(_EVICT)
            except psycopg.Error:
                self._connection.close()
            raise

    def _run(self, sql: Statements, work: Callable[[Statements], T]) -> T:
        sql.hold("BEGIN")
        sql.hold(LOCK)
        sql.began_ms, current, committed = sql.execute(_STATE, (self._node,)).fetchone()
        if self._doubt and self._doubt.serial == committed:
            sql.execute("ROLLBACK")
            return cast(T, self._doubt.result)
        self._doubt = None
        if current != len(STEPS):
            raise Unreachable(f"another server has brought the store to format {current}; upgrade this one")
        sql.memo = {}
        result = work(sql)
        self._serial += 1
        sql.hold(_RECORD, (self._node, self._serial, sql.began_ms))
        self._doubt = _Doubt(self._serial, result)
        try:
            sql.execute("COMMIT")
        except psycopg.Error as error:
            if error.diag.severity_nonlocalized == "ERROR":  # an answer, and it is no
                self._doubt = None
            raise
        return result
