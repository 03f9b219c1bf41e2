"""Writing a store's events as JSON Lines."""

import json
import os
import sqlite3
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from pydantic import SecretStr

from sessionwire_server.journal.sqlite_file import check_marks
from sessionwire_server.journal.transfer.envelope import FIELDS, TransferError
from sessionwire_server.journal.transfer.sources import read_only

_COLUMNS = ", ".join("payload_json" if name == "payload" else name for name in FIELDS)
_EXTRA = "(SELECT fields_json FROM event_extras WHERE event_extras.sequence = events.sequence)"


def export_events(store: Path | SecretStr, out: BinaryIO) -> int:
    """The journal as it was at one moment, though a server may be writing to it. Returns how many events."""
    written = 0
    for *values, more in _rows(store):
        parts = [
            f'"{name}":{value if name == "payload" else json.dumps(value)}'
            for name, value in zip(FIELDS, values, strict=True)
            if value is not None
        ]
        out.write(f"{{{','.join([*parts, more[1:-1]] if more else parts)}}}\n".encode())
        written += 1
    return written


def _rows(store: Path | SecretStr) -> Iterator[Any]:
    query = f"SELECT {_COLUMNS}, {{}} FROM events ORDER BY sequence"
    if isinstance(store, SecretStr):
        from sessionwire_server.journal.postgres.offline import select

        yield from select(store, query.format(_EXTRA))
        return
    if not store.exists() or store.stat().st_size == 0:
        raise TransferError(f"there is no store at {store}; name it with --store")
    check_marks(store)
    try:
        with read_only(store) as database:
            extra = _EXTRA if database.execute("PRAGMA table_info(event_extras)").fetchall() else "NULL"
            yield from database.execute(query.format(extra))
    except sqlite3.Error as error:
        raise TransferError(f"cannot read the store {store}: {error}") from None


def export_to_file(store: Path | SecretStr, destination: Path) -> int:
    """The file is private, and appears whole or not at all."""
    if os.path.lexists(destination):
        raise TransferError(f"{destination} already exists, and was left alone; name a new file")
    try:
        with tempfile.TemporaryDirectory(prefix=".unfinished-export-", dir=destination.parent) as scratch:
            draft = Path(scratch, "events")
            draft.touch(mode=0o600)
            with draft.open("wb") as out:
                written = export_events(store, out)
                out.flush()
                os.fsync(out.fileno())
            draft.rename(destination)
    except OSError as error:
        raise TransferError(f"cannot export to {destination}: {error.strerror}") from None
    return written
