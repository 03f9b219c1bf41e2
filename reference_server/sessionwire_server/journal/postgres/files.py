"""Uploads and images in the database. A server's folder is only a cache, from which they are served."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import Any, BinaryIO

from sessionwire_server.errors import StoreError
from sessionwire_server.files import IMAGE_EXTENSIONS, Attachment, FileStore, describe, safe, stamped
from sessionwire_server.journal import now_ms
from sessionwire_server.journal.database import Database
from sessionwire_server.journal.postgres.database import PostgresDatabase
from sessionwire_server.journal.postgres.statements import CLOCK, escape
from sessionwire_server.unsent import COUNTED_SECONDS, check_room

INSERT = f"INSERT INTO store_files VALUES (%s, %s, %b, {CLOCK}, %s) ON CONFLICT DO NOTHING RETURNING 1"
_UNSENT = f"""SELECT count(*), coalesce(sum(octet_length(content)), 0) FROM store_files
WHERE unsent_type IS NOT NULL AND stored_at > (SELECT {CLOCK}) - {COUNTED_SECONDS * 1000}"""


class SharedFiles(FileStore):
    """A file's `folder` in the table is the one that it has in the cache."""

    def __init__(self, folder: Path, database: Database) -> None:
        assert isinstance(database, PostgresDatabase)
        super().__init__(folder)
        self._folder = folder
        self._database = database

    def save(self, session_id: str, name: str, mime_type: str, content: BinaryIO) -> Attachment:
        return self._keep(session_id, name, mime_type, content.read(), None)

    def upload(self, session_id: str, name: str, mime_type: str, content: BinaryIO) -> Attachment:
        content.seek(0)
        whole = content.read()
        [(files, size)] = self._run(_UNSENT)
        check_room(files + 1, size + len(whole))
        return self._keep(session_id, name, mime_type, whole, escape(mime_type))

    def unsent(self, session_id: str, ids: Iterable[str]) -> list[Attachment]:
        names = [name for name in dict.fromkeys(ids) if name.isascii() and name.isprintable()]
        query = "SELECT name, unsent_type FROM store_files WHERE folder = %s AND name = ANY(%s)"
        types = dict(self._run(query, (_folder(session_id), names))) if names else {}
        return [
            describe(path, types[name])
            for name in names
            if types.get(name) is not None and (path := self.attachment(safe(session_id), name))
        ]

    def mark_sent(self, session_id: str, attachments: Iterable[Attachment]) -> None:
        if names := [attachment.id for attachment in attachments]:
            query = "UPDATE store_files SET unsent_type = NULL WHERE folder = %s AND name = ANY(%s)"
            with suppress(StoreError):  # the message is stored by now, and must not be reported as refused
                self._run(f"{query} RETURNING 1", (_folder(session_id), names), "written")

    def save_image(self, content: bytes, mime_type: str) -> str:
        digest = hashlib.sha256(content).hexdigest()
        self._run(INSERT, ("images", f"{digest}.{IMAGE_EXTENSIONS[mime_type]}", content, None), "written")
        return digest

    def _clear_scratch(self) -> None:
        """Another server on this machine may be writing there."""
        for draft in self._scratch.glob("*"):
            with suppress(OSError):
                if draft.stat().st_mtime < now_ms() / 1000 - COUNTED_SECONDS:
                    draft.unlink()

    def _find(self, path: Path) -> Path | None:
        if found := super()._find(path):
            return found
        key = (path.parent.relative_to(self._folder).as_posix(), path.name)
        for (content,) in self._run("SELECT content FROM store_files WHERE folder = %s AND name = %s", key):
            self._write(path, BytesIO(content))
            return path
        return None

    def _keep(
        self, session_id: str, name: str, mime_type: str, content: bytes, mark: str | None
    ) -> Attachment:
        folder = _folder(session_id)
        ids = (stamped(name, stamp) for stamp in count(now_ms()))
        taken = next(each for each in ids if self._run(INSERT, (folder, each, content, mark), "written"))
        self._write(path := self._folder / folder / taken, BytesIO(content))
        return describe(path, mime_type)

    def _run(self, query: str, values: Sequence[object] = (), doing: str = "read") -> list[Any]:
        return self._database.borrow(lambda connection: connection.execute(query, values).fetchall(), doing)


def _folder(session_id: str) -> str:
    return f"attachments/{safe(session_id)}"
