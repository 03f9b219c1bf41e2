"""Reading events, one at a time, from JSON Lines or from pizza's SQLite file."""

import shutil
import sqlite3
import tempfile
from collections.abc import Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from io import BufferedReader
from itertools import count
from pathlib import Path

from sessionwire_server.journal.formats import APPLICATION_ID
from sessionwire_server.journal.transfer.envelope import Record, TransferError, parse_json, quoted, record_of

MAX_LINE_BYTES = 128 * 1024 * 1024
_SQLITE = b"SQLite format 3\0"
_PIZZA_COLUMNS = ("sequence", "event_id", "workspace_id", "actor_id", "timestamp", "type", "payload_json")


def records(source: Path) -> Generator[Record]:
    """The kind of file is told by its first bytes, not by its name."""
    try:
        with source.open("rb") as file:
            yield from _rows(source) if file.peek().startswith(_SQLITE) else _lines(source, file)
    except OSError as error:
        raise TransferError(f"cannot read {source}: {error.strerror}") from None
    except sqlite3.Error as error:
        raise TransferError(f"cannot read {source}: {error}") from None


@contextmanager
def read_only(path: Path) -> Iterator[sqlite3.Connection]:
    """A database with what its log holds. Even to read one, SQLite would make the files that it lacks."""
    path = path.resolve()
    with ExitStack() as opened:
        if Path(f"{path}-wal").exists() and not Path(f"{path}-shm").exists():  # a copy, which nobody has open
            scratch = Path(opened.enter_context(tempfile.TemporaryDirectory()), "copy")
            for suffix in ("", "-wal"):
                shutil.copyfile(f"{path}{suffix}", f"{scratch}{suffix}")
            path = scratch
        in_use = any(Path(f"{path}{suffix}").exists() for suffix in ("-wal", "-journal"))
        before = path.stat().st_mtime_ns
        address = f"{path.as_uri()}?{'mode=ro' if in_use else 'immutable=1'}"
        yield opened.enter_context(closing(sqlite3.connect(address, uri=True)))
        if not in_use and path.stat().st_mtime_ns != before:
            raise TransferError(f"{path} was opened and changed while it was being read; try again")


def _lines(source: Path, file: BufferedReader) -> Iterator[Record]:
    for number in count(1):
        place = f"{source}, line {number}"
        if not (line := file.readline(MAX_LINE_BYTES + 1)):
            return
        if len(line) > MAX_LINE_BYTES:
            raise TransferError(f"{place}: longer than {MAX_LINE_BYTES // 2**20} MiB")
        if line.strip():
            yield record_of(place, parse_json(place, line))


def _rows(source: Path) -> Iterator[Record]:
    with read_only(source) as database:
        if database.execute("PRAGMA application_id").fetchone()[0] == APPLICATION_ID:
            raise TransferError(f"{source} is a sessionwire store; export it, and import that")
        columns = [column[1] for column in database.execute("PRAGMA table_info(events)")]
        if missing := [name for name in _PIZZA_COLUMNS if name not in columns]:
            lack = (
                f"its table `events` has no column `{missing[0]}`" if columns else "it has no table `events`"
            )
            raise TransferError(f"{source} is not pizza's events.sqlite: {lack}")
        rows = database.execute("SELECT * FROM events ORDER BY workspace_id, sequence")
        names = [column[0] for column in rows.description]
        for row in rows:
            fields = {name: value for name, value in zip(names, row, strict=True) if value is not None}
            place = f"{source}, sequence {fields.get('sequence')!r}"
            if odd := [name for name, value in fields.items() if isinstance(value, bytes)]:
                raise TransferError(f"{place}: the column {quoted(odd[0])} holds bytes, not text")
            fields["payload"] = parse_json(f"{place}: payload_json", str(fields.pop("payload_json", "")))
            yield record_of(place, fields)
