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
from sessionwire_server.journal.sqlite_file import check_current, existing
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
    with existing(path), closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as sql, sql:
        sql.executescript("PRAGMA synchronous = FULL; BEGIN IMMEDIATE")
        check_current(path, sql)
        return work(sql)


async def _in_postgres(url: SecretStr, work: Callable[[Sql], T]) -> T:
    from sessionwire_server.journal.postgres.database import PostgresDatabase  # an optional extra
    from sessionwire_server.journal.postgres.offline import check_ready

    check_ready(url)
    database = PostgresDatabase(url)
    try:
        await database.start()
        return await database.write(work, *TOPICS)
    except StoreError as error:
        raise StartupError(str(error)) from None
    finally:
        await database.close()
