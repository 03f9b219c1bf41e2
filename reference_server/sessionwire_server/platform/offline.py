"""Running an operation on the store as the server's owner, whether or not a server has it open."""

import asyncio
import sqlite3
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from pydantic import SecretStr

from sessionwire_server.errors import StartupError, StoreError
from sessionwire_server.journal.database import Sql
from sessionwire_server.journal.formats import STEPS
from sessionwire_server.journal.sqlite_file import check_marks
from sessionwire_server.platform.calls import Call, Page, now
from sessionwire_server.platform.feed.store import TOPICS
from sessionwire_server.platform.model import OWNER, SERVER_TOKEN, Caller
from sessionwire_server.settings import Settings

T = TypeVar("T")
_EVERYTHING = 2**31


def as_owner(
    settings: Settings,
    operation: Callable[[Call[Any]], T],
    *,
    params: Mapping[str, Any] | None = None,
    body: Any = None,
) -> T:
    """Raises `StartupError` for a store that cannot be used. It neither makes a store nor upgrades one."""

    def work(sql: Sql) -> T:
        call = Call(
            contract=operation.__name__,
            sql=sql,
            caller=Caller(SERVER_TOKEN, {}),
            params=params or {},
            body=body,
            account=OWNER,
            repository=None,
            page=Page(_EVERYTHING),
            now=now(),
            base_url="",
            settings=settings,
        )
        return operation(call)

    store = settings.store
    return _in_file(store, work) if isinstance(store, Path) else asyncio.run(_in_postgres(store, work))


def _in_file(path: Path, work: Callable[[Sql], T]) -> T:
    try:
        if not path.exists() or path.stat().st_size == 0:
            raise _no_store(path)
        check_marks(path)
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as sql, sql:
            sql.executescript("PRAGMA synchronous = FULL; BEGIN IMMEDIATE")
            _check_format(path, sql.execute("PRAGMA user_version").fetchone()[0])
            return work(sql)
    except (OSError, sqlite3.Error) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise StartupError(f"cannot use the store {path}: {reason}") from None


async def _in_postgres(url: SecretStr, work: Callable[[Sql], T]) -> T:
    from sessionwire_server.journal.postgres import layout  # an optional extra
    from sessionwire_server.journal.postgres.connections import Address
    from sessionwire_server.journal.postgres.database import PostgresDatabase, connected

    with connected(address := Address(url)) as connection:
        if (marks := layout.marks(connection, address)) is None:
            raise _no_store(address)
    _check_format(address, marks[1])
    database = PostgresDatabase(url)
    try:
        await database.start()
        return await database.write(work, *TOPICS)
    except StoreError as error:
        raise StartupError(str(error)) from None
    finally:
        await database.close()


def _no_store(place: object) -> StartupError:
    return StartupError(f"there is no store at {place}; start the server once, or name it with --store")


def _check_format(place: object, found: int) -> None:
    if found != len(STEPS):
        raise StartupError(f"the store {place} has an older format; start this version's server once")
