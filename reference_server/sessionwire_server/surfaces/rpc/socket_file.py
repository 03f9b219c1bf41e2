"""The unix socket's place in the file system. Its mode is all that guards it."""

import hashlib
import os
import socket
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sessionwire_server.errors import StartupError
from sessionwire_server.settings import Settings

MAX_PATH_BYTES = 103
"""What every system allows. Linux allows 4 more."""
_ADVICE = "choose another with --rpc-socket, or give `off`"


def socket_path(settings: Settings) -> Path | None:
    """Raises `StartupError`."""
    if settings.rpc_socket == "off" or sys.platform == "win32":
        return None
    # Nodes on one machine share the store's folder, but not a port.
    node = "" if isinstance(settings.store, Path) else f"-{settings.port or os.getpid()}"
    if settings.rpc_socket:
        path = Path(settings.rpc_socket)
    elif not _fits(path := Path(f"{settings.local_store}.files", f"rpc{node}.sock")):
        path = (
            _private_folder() / f"{hashlib.sha256(bytes(settings.local_store)).hexdigest()[:16]}{node}.sock"
        )
    if not _fits(path):
        raise StartupError(f"a socket's path has at most {MAX_PATH_BYTES} bytes, unlike {path}; {_ADVICE}")
    return path


@contextmanager
def listening(path: Path) -> Iterator[socket.socket]:
    """Raises `StartupError`. The file is removed afterwards, unless another has taken its place."""
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            _remove_stale(path)
            listener.bind(str(path))
            path.chmod(0o600)  # nobody can connect before `listen`
            made = path.lstat()
            listener.listen(socket.SOMAXCONN)
        except OSError as error:
            raise StartupError(f"cannot listen at {path}: {error.strerror or error}; {_ADVICE}") from None
        try:
            yield listener
        finally:
            with suppress(OSError):
                if os.path.samestat(made, path.lstat()):
                    path.unlink()


def _fits(path: Path) -> bool:
    return len(bytes(path)) <= MAX_PATH_BYTES


def _private_folder() -> Path:
    folder = Path(tempfile.gettempdir(), f"sessionwire-{os.getuid()}")
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise StartupError(f"{folder} is not this user's alone, so it cannot hold the socket; {_ADVICE}")
    return folder


def _remove_stale(path: Path) -> None:
    """A server that was killed leaves its socket behind, with nothing listening."""
    if not os.path.lexists(path):
        return
    if not stat.S_ISSOCK(path.lstat().st_mode):
        raise StartupError(f"{path} is not a socket, and was left alone; {_ADVICE}")
    with socket.socket(socket.AF_UNIX) as probe:
        probe.settimeout(1)
        try:
            probe.connect(str(path))
        except ConnectionRefusedError:
            path.unlink()
        else:
            raise StartupError(f"another program is listening at {path}; {_ADVICE}")
