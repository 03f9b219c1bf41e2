"""Copying a store that may be in use."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from sessionwire_server.disk import sync
from sessionwire_server.journal.sqlite_file import check_marks


class BackupError(Exception):
    """No backup was made. The message says why."""


class Backup(NamedTuple):
    store: Path
    events: int
    files: int
    """Uploads and images."""


def back_up(store: Path, destination: Path) -> Backup:
    """Make the folder `destination`, holding a store of the same name. It appears whole or not at all."""
    files = Path(f"{store}.files")
    try:
        _check(store, files, destination)
        with tempfile.TemporaryDirectory(prefix=".unfinished-backup-", dir=destination.parent) as scratch:
            draft = Path(scratch, "backup")
            draft.mkdir(mode=0o700)
            # The journal first: a file is stored before any event names it, and is never changed or removed.
            events = _copy_journal(store, draft / store.name)
            copied = _copy_files(files, draft / files.name) if files.is_dir() else []
            sync(draft)
            draft.rename(destination)  # this fails on anything but an empty folder
        sync(destination.parent)
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        raise BackupError(f"cannot back up {store} to {destination}: {error.strerror}{place}") from None
    except sqlite3.Error as error:
        raise BackupError(f"cannot back up {store} to {destination}: {error}") from None
    marks = files / "unsent"
    return Backup(destination / store.name, events, sum(marks not in path.parents for path in copied))


def _check(store: Path, files: Path, destination: Path) -> None:
    if not store.exists() or store.stat().st_size == 0:
        raise BackupError(f"there is no store at {store}; name it with --store")
    check_marks(store)
    if os.path.lexists(destination):
        raise BackupError(f"{destination} already exists, and was left alone; name a new folder")
    if not destination.parent.is_dir():
        raise BackupError(f"there is no folder {destination.parent} to make {destination.name} in")
    if destination.resolve().is_relative_to(files.resolve()):
        raise BackupError(f"{destination} is inside the store; name a folder outside {files}")


def _copy_journal(store: Path, target: Path) -> int:
    target.touch(mode=0o600)
    with (
        closing(sqlite3.connect(f"{store.absolute().as_uri()}?mode=ro", uri=True)) as source,
        closing(sqlite3.connect(target)) as copy,
    ):
        source.backup(copy)  # in one read transaction, which holds up no writer
        copy.execute(
            "PRAGMA journal_mode = DELETE"
        )  # one file, that can be read where nothing can be written
        verdict = copy.execute("PRAGMA quick_check(1)").fetchone()[0]
        if verdict != "ok":
            raise BackupError(f"the store {store} is damaged: {' '.join(verdict.split())}")
        return int(copy.execute("SELECT count(*) FROM events").fetchone()[0])


def _copy_files(source: Path, target: Path) -> list[Path]:
    """Returns the files that were copied. The server serves no link, so none is followed."""
    copied = []
    target.mkdir(mode=0o700)
    for path in source.iterdir():
        if path.is_symlink() or path.is_socket() or (path.name == "scratch" and source.suffix == ".files"):
            continue
        if path.is_dir():
            copied += _copy_files(path, target / path.name)
        elif _copy_file(path, target / path.name):
            copied.append(path)
    sync(target)
    return copied


def _copy_file(source: Path, target: Path) -> bool:
    try:
        shutil.copyfile(source, target)
    except FileNotFoundError:  # the mark on an upload that a message has just used
        return False
    target.chmod(0o600)
    sync(target)
    return True
