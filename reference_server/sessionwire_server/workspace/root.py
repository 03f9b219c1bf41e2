"""Every path that a client names passes through here, and none gets out of the root."""

import asyncio
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from sessionwire_protocol import MISSING, DirectoryEntry, DirectoryListing
from sessionwire_server.errors import Refusal, StartupError
from sessionwire_server.text import is_clean, shorten
from sessionwire_server.workspace import git
from sessionwire_server.workspace.cache import DirectoryCache
from sessionwire_server.workspace.ranking import rank

MAX_PICKER_FILES = 50_000
_MAX_PATH_LENGTH = 4096
_STORE_SUFFIXES = ("", "-wal", "-shm", "-journal", ".lock", ".files")
_NOT_WALKED = {".git", ".hg", ".svn", ".venv", "__pycache__", "node_modules"}


class Workspace:
    def __init__(self, root: Path, hidden: Path | None = None) -> None:
        """`hidden` is the store, which is not shown even if it lies under the root."""
        if not os.path.isdir(root) or not os.access(root, os.R_OK | os.X_OK):
            raise StartupError(f"the root {root} is not a readable directory; choose another with --root")
        if not is_clean(str(root)):
            raise StartupError(f"the root {str(root)!a} is not valid UTF-8; choose another with --root")
        self.root = str(root)
        self._real_root = root.resolve()
        self._hidden = _parts_of_store(hidden) if hidden else set()
        self._files = DirectoryCache(_list_files)
        self._git = DirectoryCache(lambda cwd: git.status(cwd, self._real_root))

    def directory(self, path: str, base: str | None = None) -> str:
        """The absolute form of a path that names a directory in the root. A relative one starts at `base`."""
        absolute = os.path.normpath(os.path.join(base or self.root, self._expand_home(path)))
        # The same answer whether or not it exists, so that nothing is learned about the outside.
        if not self.contains(absolute):
            raise Refusal(f"path does not exist: {shorten(path)} (this server shows only {self.root})")
        if not os.path.exists(absolute):
            raise Refusal(f"path does not exist: {path}")
        if not os.path.isdir(absolute):
            raise Refusal(f"not a directory: {path}")
        return absolute

    async def list_directories(self, path: str) -> DirectoryListing:
        if not os.path.isabs(self._expand_home(path)):
            raise Refusal(f"not an absolute path: {shorten(path)}")
        return await asyncio.to_thread(self._list_directories, self.directory(path))

    async def pick_files(self, cwd: str, query: str, limit: int) -> list[str]:
        names = await self._files.get(self.directory(cwd))

        def offered(name: str) -> bool:
            path = os.path.join(cwd, name)
            return is_clean(name) and self.contains(path) and os.path.exists(path)

        return await asyncio.to_thread(lambda: list(islice(filter(offered, rank(query, names)), limit)))

    async def git_status(self, cwd: str) -> git.GitStatus | None:
        return await self._git.get(cwd) if self.contains(cwd) else None

    def files_changed(self, cwd: str) -> None:
        self._files.forget(cwd)
        self._git.forget(cwd)

    def contains(self, path: str) -> bool:
        """Whether an absolute path, which need not exist, leads to a place that clients may see."""
        real = None if "\0" in path or len(path) > _MAX_PATH_LENGTH else _resolved(path)
        if real is None or not real.is_relative_to(self._real_root):
            return False
        return self._hidden.isdisjoint([real, *real.parents])

    def _expand_home(self, path: str) -> str:
        """`~` is the home directory, or the root when that is out of reach."""
        if path != "~" and not path.startswith("~/"):
            return path
        home = os.path.expanduser("~")
        return (home if self.contains(home) else self.root) + path[1:]

    def _list_directories(self, directory: str) -> DirectoryListing:
        try:
            names = sorted(filter(is_clean, os.listdir(directory)))
        except OSError as error:
            raise Refusal(f"cannot read {directory}: {error.strerror}") from None
        entries = [
            DirectoryEntry(name=name, path=path)
            for name in names
            if os.path.isdir(path := os.path.join(directory, name)) and self.contains(path)
        ]
        parent = os.path.dirname(directory)
        has_parent = parent != directory and self.contains(parent)
        return DirectoryListing(path=directory, parent=parent if has_parent else MISSING, entries=entries)


def _resolved(path: str) -> Path | None:
    """None where the links cannot be followed to their end. Left to itself, `realpath` would guess."""
    try:
        return Path(os.path.realpath(path, strict=True))
    except (FileNotFoundError, NotADirectoryError):
        return Path(os.path.realpath(path))
    except (OSError, RecursionError):
        return None


def _parts_of_store(store: Path) -> set[Path]:
    names = (store, os.path.realpath(store))
    return {Path(os.path.realpath(f"{name}{suffix}")) for name in names for suffix in _STORE_SUFFIXES}


def _list_files(cwd: str) -> list[str]:
    return list(islice(git.files(cwd) or _walk(cwd), MAX_PICKER_FILES))


def _walk(cwd: str) -> Iterator[str]:
    for folder, folders, names in os.walk(cwd):
        folders[:] = sorted(set(folders) - _NOT_WALKED)
        inside = Path(folder).relative_to(cwd)
        yield from ((inside / name).as_posix() for name in names)
