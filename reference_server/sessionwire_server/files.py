"""Uploads and images, kept in a folder beside the journal. These methods block, so call them in a thread."""

import hashlib
import os
import re
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from itertools import count
from pathlib import Path
from typing import BinaryIO, NamedTuple

from sessionwire_server.disk import sync
from sessionwire_server.journal import now_ms
from sessionwire_server.unsent import UnsentRoom

MAX_UPLOAD_BYTES = 25 * 1024 * 1024
MAX_PICTURE_BYTES = 4 * 1024 * 1024
"""A larger upload goes to the agent as a plain file."""
IMAGE_EXTENSIONS = {"image/png": "png", "image/jpeg": "jpg", "image/gif": "gif", "image/webp": "webp"}

_IMAGE_NAME = re.compile(rf"[0-9a-f]{{64}}\.(?:{'|'.join(IMAGE_EXTENSIONS.values())})")
_UNSAFE = re.compile(r"[^A-Za-z0-9._-]|^\.")
_STAMPED = re.compile(r"(.*)-\d{13,}(\.[^.]*)?")


@dataclass(frozen=True, kw_only=True)
class Attachment:
    """A stored file."""

    id: str
    name: str
    path: str
    url: str
    mime_type: str
    is_image: bool


class NewFile(NamedTuple):
    """A file that came with a message, and is not stored yet."""

    name: str
    mime_type: str
    content: bytes


class FileStore:
    def __init__(self, folder: Path) -> None:
        self._attachments = folder / "attachments"
        self._images = folder / "images"
        self._unsent = folder / "unsent"  # the media type of each upload that no message has used yet
        self._scratch = folder / "scratch"
        self._clear_scratch()
        for each in (folder, self._attachments, self._images, self._unsent, self._scratch):
            _private_folder(each)
        self.room = UnsentRoom()
        for marker in self._unsent.glob("*/*"):
            with suppress(FileNotFoundError):
                self._count_unsent(self._attachments / marker.parent.name / marker.name)

    def save(self, session_id: str, name: str, mime_type: str, content: BinaryIO) -> Attachment:
        """Keep a file under an id made of its name and the time."""
        folder = self._attachments / safe(session_id)
        _private_folder(folder)
        path = _claim(folder / stamped(name, stamp) for stamp in count(now_ms()))
        try:
            self._write(path, content)
        except OSError:
            path.unlink()
            raise
        return describe(path, mime_type)

    def upload(self, session_id: str, name: str, mime_type: str, content: BinaryIO) -> Attachment:
        """Keep a file, for one message to use. Raises `Refusal` if too many are waiting for one."""
        reservation = self.room.reserve(content.seek(0, os.SEEK_END))
        try:
            content.seek(0)
            saved = self.save(session_id, name, mime_type, content)
            self._write(self._unsent / safe(session_id) / saved.id, BytesIO(mime_type.encode()))
            self._count_unsent(Path(saved.path))
        finally:
            self.room.release(reservation)
        return saved

    def unsent(self, session_id: str, ids: Iterable[str]) -> list[Attachment]:
        """Those of these uploads that the session may still use."""
        folder = self._unsent / safe(session_id)
        waiting = set(os.listdir(folder)) if folder.is_dir() else set()
        return [
            describe(path, (folder / name).read_text("utf-8"))
            for name in dict.fromkeys(ids)
            if name in waiting and (path := self.attachment(folder.name, name))
        ]

    def mark_sent(self, session_id: str, attachments: Iterable[Attachment]) -> None:
        for attachment in attachments:
            self.room.release(attachment.path)
            with suppress(OSError):  # the message is stored by now, and must not be reported as refused
                (self._unsent / safe(session_id) / attachment.id).unlink()

    def attachment(self, session_id: str, id: str) -> Path | None:
        if _UNSAFE.search(session_id) or _UNSAFE.search(id):
            return None
        return self._find(self._attachments / session_id / id)

    def save_image(self, content: bytes, mime_type: str) -> str:
        """Keep a picture under its SHA-256 digest, and return the digest."""
        digest = hashlib.sha256(content).hexdigest()
        path = self._images / f"{digest}.{IMAGE_EXTENSIONS[mime_type]}"
        if not path.exists():
            self._write(path, BytesIO(content))
        return digest

    def image(self, name: str) -> Path | None:
        return self._find(self._images / name) if _IMAGE_NAME.fullmatch(name) else None

    def _find(self, path: Path) -> Path | None:
        return path if os.path.isfile(path) and not os.path.islink(path) else None

    def _clear_scratch(self) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)

    def _count_unsent(self, path: Path) -> None:
        status = path.stat()
        self.room.note(str(path), status.st_size, status.st_mtime)

    def _write(self, path: Path, content: BinaryIO) -> None:
        """The file appears whole or not at all, and is on the disk when this returns."""
        _private_folder(path.parent)
        descriptor, draft = tempfile.mkstemp(dir=self._scratch)
        try:
            with open(descriptor, "wb") as file:
                shutil.copyfileobj(content, file)
                file.flush()
                os.fsync(descriptor)
            os.replace(draft, path)
        finally:
            Path(draft).unlink(missing_ok=True)
        sync(path.parent)


def safe(name: str) -> str:
    """One harmless part of a path. A long name keeps its end, where the extension is."""
    return _UNSAFE.sub("_", name[-120:]) or "file"


def stamped(name: str, stamp: int) -> str:
    stem, extension = os.path.splitext(safe(re.split(r"[/\\]", name)[-1]))
    return f"{stem}-{stamp}{extension}"


def _private_folder(folder: Path) -> None:
    """Whatever the umask, and whoever made it first."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.stat().st_mode & 0o777 != 0o700:
        folder.chmod(0o700)


def _claim(paths: Iterable[Path]) -> Path:
    """Create the first of these that does not exist."""
    for path in paths:
        try:
            path.touch(mode=0o600, exist_ok=False)
        except FileExistsError:
            continue
        return path
    raise FileExistsError


def describe(path: Path, mime_type: str) -> Attachment:
    return Attachment(
        id=path.name,
        name=_STAMPED.sub(r"\1\2", path.name),
        path=str(path),
        url=f"/attachment/{path.parent.name}/{path.name}",
        mime_type=mime_type,
        is_image=mime_type.startswith("image/") and path.stat().st_size <= MAX_PICTURE_BYTES,
    )
