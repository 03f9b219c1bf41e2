"""The SQLite store on disk: telling its format, bringing it up to date, and taking sole possession of it."""

import sqlite3
import struct
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from sessionwire_server.errors import StartupError
from sessionwire_server.journal.formats import APPLICATION_ID, STEPS, migrate

_HEADER_BYTES = 100
_LOG_HEADER = struct.Struct(">8xI4x8s8x")  # page size, salt
_FRAME_HEADER = struct.Struct(">II8s8x")  # page number, pages after a commit (else 0), salt
_LOG_BYTES_KEPT = 16 * 1024 * 1024


def open_store(path: Path) -> tuple[sqlite3.Connection, sqlite3.Connection, ExitStack]:
    """A connection to write with, one to read with, and what closes them and releases the store."""
    try:
        with ExitStack() as opened:
            check_marks(path)
            _make_private(path)
            _lock(path, opened)
            writer = _connect(path, opened)
            _prepare(path, writer)
            return writer, _connect(path, opened), opened.pop_all()
    except (OSError, sqlite3.Error) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise StartupError(f"cannot use the store {path}: {reason}; choose another with --store") from None


@contextmanager
def existing(path: Path) -> Iterator[None]:
    """Around the use of a store that must be there. Raises `StartupError` if that fails."""
    try:
        if not path.exists() or path.stat().st_size == 0:
            raise StartupError(f"there is no store at {path}; start the server once, or name it with --store")
        check_marks(path)
        yield
    except (OSError, sqlite3.Error) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        raise StartupError(f"cannot use the store {path}: {reason}") from None


def check_current(path: Path, connection: sqlite3.Connection) -> None:
    if connection.execute("PRAGMA user_version").fetchone()[0] != len(STEPS):
        raise StartupError(f"the store {path} has an older format; start this version's server once")


@contextmanager
def sole_reader(path: Path) -> Iterator[sqlite3.Connection]:
    """The store at one moment, which no server can have meanwhile."""
    with existing(path), ExitStack() as opened:
        _lock(path, opened)
        reader = _connect(path, opened)
        reader.executescript("PRAGMA query_only = ON; BEGIN")
        check_current(path, reader)
        yield reader


def _connect(path: Path, opened: ExitStack, timeout: float = 5) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=timeout, isolation_level=None, check_same_thread=False)
    opened.callback(connection.close)
    return connection


def check_marks(path: Path) -> None:
    """Judge an existing file by its bytes, since SQLite may write to whatever it opens."""
    if not path.exists():
        return
    if not path.is_file():
        raise StartupError(f"the store {path} is not a file; choose another with --store")
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
    if header:
        is_sqlite = header.startswith(b"SQLite format 3\0")
        _check_format(path, is_sqlite and int.from_bytes(header[68:72]), int.from_bytes(header[60:64]))
        if logged := _logged_header(Path(f"{path.resolve()}-wal")):
            _check_format(path, APPLICATION_ID, int.from_bytes(logged[60:64]))


def _logged_header(log: Path) -> bytes | None:
    """The header as last committed to the write-ahead log, where a killed process may have left it.

    The layout is in https://www.sqlite.org/fileformat2.html#the_write_ahead_log.
    """
    written = committed = None
    with suppress(FileNotFoundError, struct.error), log.open("rb") as file:  # struct.error: the log's end
        page_size, salt = _LOG_HEADER.unpack(file.read(_LOG_HEADER.size))
        for offset in count(_LOG_HEADER.size, _FRAME_HEADER.size + page_size):
            file.seek(offset)
            page, commits, frame_salt = _FRAME_HEADER.unpack(file.read(_FRAME_HEADER.size))
            if frame_salt != salt:  # left from before the log was last begun again
                break
            if page == 1 and len(header := file.read(_HEADER_BYTES)) == _HEADER_BYTES:
                written = header
            if commits:
                committed = written
    return committed


def _check_format(path: Path, application_id: int, version: int) -> None:
    if application_id != APPLICATION_ID:
        raise StartupError(
            f"{path} is not a sessionwire store, and was left alone; choose another with --store"
        )
    if version > len(STEPS):
        raise StartupError(
            f"the store {path} has format {version}, newer than this server's {len(STEPS)}, "
            "and was left alone; upgrade sessionwire"
        )


def _make_private(path: Path) -> None:
    """Create the store and its lock if need be. The files that SQLite adds take the store's mode."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    for suffix in ("", ".lock", "-wal", "-shm"):
        file = Path(f"{path.resolve()}{suffix}")
        if suffix in ("", ".lock"):
            with suppress(FileExistsError):
                file.touch(mode=0o600, exist_ok=False)
        with suppress(FileNotFoundError, PermissionError):  # a file that another user owns is theirs to set
            file.chmod(0o600)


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
        migrate(writer, 0)  # before WAL is on, so that the marks reach the file's own header
    _check_format(path, pragma("application_id"), pragma("user_version"))
    writer.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
    writer.execute(f"PRAGMA journal_size_limit = {_LOG_BYTES_KEPT}")
    if (current := pragma("user_version")) < len(STEPS):
        _upgrade(path, writer, current)
    # Not a whole integrity check, which takes as long as the store is big.
    writer.execute("SELECT max(sequence) FROM events").fetchall()
    writer.execute("SELECT * FROM sessions WHERE open_run IS NOT NULL").fetchall()


def _upgrade(path: Path, writer: sqlite3.Connection, current: int) -> None:
    try:
        migrate(writer, current)
    except sqlite3.Error as error:
        raise StartupError(
            f"cannot bring the store {path} from format {current} to {len(STEPS)}: {error}; nothing was lost"
        ) from None
    writer.execute("PRAGMA wal_checkpoint(TRUNCATE)")  # so that the file's own header has the new mark
