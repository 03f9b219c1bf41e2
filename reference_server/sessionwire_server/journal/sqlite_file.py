"""The SQLite store on disk: its layout, its format version, and taking sole possession of it."""

import os
import sqlite3
from contextlib import ExitStack
from pathlib import Path

from sessionwire_server.errors import StartupError

APPLICATION_ID = int.from_bytes(b"SWIR")
FORMAT = 1

_SCHEMA = f"""
BEGIN;
CREATE TABLE events (
    sequence INTEGER PRIMARY KEY,
    event_id TEXT NOT NULL UNIQUE,
    workspace_id TEXT NOT NULL DEFAULT 'ws_default',
    runtime_id TEXT NOT NULL DEFAULT 'local_runtime',
    actor_id TEXT NOT NULL,
    timestamp INTEGER NOT NULL,
    type TEXT NOT NULL,
    payload_json TEXT NOT NULL,
    caused_by TEXT,
    correlation_id TEXT,
    thread_id TEXT,
    schema_version INTEGER NOT NULL DEFAULT 1,
    idempotency_key TEXT
);
CREATE INDEX events_by_thread ON events (thread_id, sequence);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    parent_id TEXT,
    cwd TEXT NOT NULL,
    model TEXT NOT NULL,
    thinking TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    settled_at INTEGER NOT NULL,
    title TEXT,
    unread INTEGER NOT NULL,
    cost REAL NOT NULL,
    context_tokens INTEGER,
    open_run TEXT
);
CREATE INDEX sessions_listed ON sessions (settled_at, id) WHERE title IS NOT NULL AND parent_id IS NULL;
CREATE INDEX sessions_unfinished ON sessions (id) WHERE open_run IS NOT NULL;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT};
COMMIT;
"""


def open_store(path: Path) -> tuple[sqlite3.Connection, sqlite3.Connection, ExitStack]:
    """A connection to write with, one to read with, and what closes them and releases the store."""
    try:
        with ExitStack() as opened:
            _check_header(path)
            _create_privately(path)
            _lock(path, opened)
            writer = _connect(path, opened)
            _prepare(path, writer)
            return writer, _connect(path, opened), opened.pop_all()
    except (OSError, sqlite3.Error) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise StartupError(f"cannot use the store {path}: {reason}; choose another with --store") from None


def _connect(path: Path, opened: ExitStack, timeout: float = 5) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=timeout, isolation_level=None, check_same_thread=False)
    opened.callback(connection.close)
    return connection


def _check_header(path: Path) -> None:
    """Judge an existing file by its bytes, since SQLite may write to whatever it opens."""
    if not path.exists():
        return
    if not path.is_file():
        raise StartupError(f"the store {path} is not a file; choose another with --store")
    with path.open("rb") as file:
        header = file.read(100)
    if header:
        is_sqlite = header.startswith(b"SQLite format 3\0")
        _check_format(path, is_sqlite and int.from_bytes(header[68:72]), int.from_bytes(header[60:64]))


def _check_format(path: Path, application_id: int, version: int) -> None:
    if application_id != APPLICATION_ID:
        raise StartupError(
            f"{path} is not a sessionwire store, and was left alone; choose another with --store"
        )
    if version > FORMAT:
        raise StartupError(
            f"the store {path} has format {version}, newer than this server's {FORMAT}; upgrade sessionwire"
        )


def _create_privately(path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))


def _lock(path: Path, opened: ExitStack) -> None:
    """Hold a transaction on a file beside the store. The system releases it however the process ends."""
    lock = _connect(Path(f"{path.resolve()}.lock"), opened, timeout=0)
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
            raise
        raise StartupError(
            f"the store {path} is in use by another server; stop that one, or choose another with --store"
        ) from None


def _prepare(path: Path, writer: sqlite3.Connection) -> None:
    def pragma(name: str) -> int:
        return int(writer.execute(f"PRAGMA {name}").fetchone()[0])

    if pragma("page_count") == 0:
        writer.executescript(_SCHEMA)  # before WAL is on, so that the marks reach the file's own header
    _check_format(path, pragma("application_id"), pragma("user_version"))
    writer.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
    # Not a whole integrity check, which takes as long as the store is big.
    writer.execute("SELECT max(sequence) FROM events").fetchall()
    writer.execute("SELECT * FROM sessions WHERE open_run IS NOT NULL").fetchall()
