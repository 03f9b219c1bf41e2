"""Running an operation on the store's file as the server's owner, whether or not a server has it open."""

import sqlite3
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any, TypeVar

from sessionwire_server.errors import StartupError
from sessionwire_server.journal.formats import STEPS
from sessionwire_server.journal.sqlite_file import check_marks
from sessionwire_server.platform.calls import Call, Page, now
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
    """Raises `StartupError` for a store that cannot be used."""
    path = settings.store
    try:
        if not path.exists() or path.stat().st_size == 0:
            raise StartupError(f"there is no store at {path}; start the server once, or name it with --store")
        check_marks(path)
        with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as sql, sql:
            sql.executescript("PRAGMA synchronous = FULL; BEGIN IMMEDIATE")
            if sql.execute("PRAGMA user_version").fetchone()[0] != len(STEPS):
                raise StartupError(f"the store {path} has an older format; start this version's server once")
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
    except (OSError, sqlite3.Error) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise StartupError(f"cannot use the store {path}: {reason}") from None
