"""Connecting to PostgreSQL, and trying again while it is away."""

import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from decimal import Decimal
from typing import Any, TypeVar

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import Loader
from psycopg.conninfo import conninfo_to_dict, make_conninfo
from psycopg.sql import SQL, Composed
from psycopg_pool import ConnectionPool
from pydantic import SecretStr

from sessionwire_server.errors import StartupError
from sessionwire_server.journal.database import Unreachable
from sessionwire_server.journal.postgres.statements import unescape

T = TypeVar("T")
Connection = psycopg.Connection[Any]

PATIENCE_SECONDS = 10.0
"""How long a read or a write waits for a database that is away."""
RETRY_SECONDS = 0.1
_SAME_OUTAGE_SECONDS = 1.0

# Without these, a peer that vanished without a word would be waited for over hours.
_DEFAULTS = {
    "application_name": "sessionwire",
    "connect_timeout": 5,
    "keepalives_idle": 5,
    "keepalives_interval": 2,
    "keepalives_count": 3,
    "tcp_user_timeout": 15_000,
}
# An index serves every query, and a table's statistics may be from when it was empty.
SESSION = """
SET default_transaction_isolation = 'read committed';
SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off;
SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_user_timeout = 15000;
SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'
"""


class _Text(Loader):
    def load(self, data: Buffer) -> str:
        return unescape(str(data, "utf-8"))


class _Number(Loader):
    """The sum of integers is an integer, as it is in SQLite."""

    def load(self, data: Buffer) -> int | float:
        number = Decimal(str(data, "ascii"))
        return int(number) if number.as_tuple().exponent == 0 else float(number)


class Address:
    """Where the database is. Its `str` has no password."""

    def __init__(self, url: SecretStr) -> None:
        try:
            given = conninfo_to_dict(url.get_secret_value())
        except (psycopg.Error, UnicodeError):  # what it says may quote the password
            raise StartupError(
                "the store's URL cannot be read; write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, "
                "with special characters percent-encoded and only libpq's parameters after a `?`"
            ) from None
        self.conninfo = make_conninfo("", **{**_DEFAULTS, **given, "client_encoding": "UTF8"})  # type: ignore[arg-type]
        self._shown = f"{given.get('dbname', '(default)')} on {given.get('host', 'this machine')}"

    def __str__(self) -> str:
        return f"the PostgreSQL database {self._shown}"

    def connect(self) -> Connection:
        connection = psycopg.connect(self.conninfo, autocommit=True, prepare_threshold=None)
        try:
            _configure(connection)
        except BaseException:
            connection.close()
            raise
        return connection

    def pool(self, size: int) -> ConnectionPool[Connection]:
        logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # it warns of every attempt; the bus, once
        return ConnectionPool(
            self.conninfo,
            kwargs={"autocommit": True, "prepare_threshold": None},
            configure=_configure,
            min_size=0,
            max_size=size,
            timeout=1,
            reconnect_timeout=0,  # its own delays double, and would outlast a restart
            num_workers=1,
            open=True,
        )


@contextmanager
def connected(address: Address) -> Iterator[Connection]:
    """For work that is done once, and whose failure is a `StartupError`."""
    try:
        with closing(address.connect()) as connection:
            yield connection
    except psycopg.Error as error:
        raise StartupError(f"cannot use {address}: {reason(error)}") from None


def streamed(connection: Connection, query: SQL | Composed, at_once: int) -> Iterator[Any]:
    """In a transaction."""
    with connection.cursor("streamed") as cursor:
        cursor.itersize = at_once
        yield from cursor.execute(query)


def _configure(connection: Connection) -> None:
    connection.adapters.register_loader("text", _Text)
    connection.adapters.register_loader("numeric", _Number)
    connection.execute(SESSION)


def reason(error: Exception) -> str:
    """One line. The others may quote a statement, with what users wrote in it."""
    return " ".join(str(error).partition("\n")[0].split())


def is_passing(error: psycopg.Error) -> bool:
    """Whether it is the connection that failed, or the wait for a lock, and not the statement."""
    if error.sqlstate is None:
        return isinstance(error, psycopg.OperationalError)
    return error.sqlstate.startswith(("08", "57P", "25P03", "55P03", "40P01"))


class Patience:
    """An outage is waited out once, and not again by each of the requests that queued behind it."""

    def __init__(self) -> None:
        self.stopping = False
        self._since = self._latest = -math.inf

    def persist(self, attempt: Callable[[], T], must: Callable[[], bool] = lambda: False) -> T:
        """Repeat an attempt that fails with its connection, for a while, and beyond that while it `must`."""
        while True:
            began = time.monotonic()
            try:
                result = attempt()
            except psycopg.Error as error:
                if not is_passing(error):
                    raise
                if self._exhausted(began) and (self.stopping or not must()):
                    raise Unreachable("the store's database does not answer; try again shortly") from error
                time.sleep(RETRY_SECONDS)
            else:
                self._latest = -math.inf
                return result

    def _exhausted(self, began: float) -> bool:
        is_new, self._latest = began - self._latest > _SAME_OUTAGE_SECONDS, time.monotonic()
        if is_new:
            self._since = self._latest
        return self._latest - self._since > PATIENCE_SECONDS
