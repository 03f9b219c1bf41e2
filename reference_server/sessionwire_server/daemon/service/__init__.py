"""Installing the server as a service of the current user's."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sessionwire_server.access import is_loopback
from sessionwire_server.daemon import env_file
from sessionwire_server.daemon.config import OPTIONS, resolve
from sessionwire_server.daemon.secrets import MASK
from sessionwire_server.daemon.service.base import Manager, Service, config_home
from sessionwire_server.daemon.service.freezing import freeze, thaw
from sessionwire_server.daemon.service.launchd import Launchd
from sessionwire_server.daemon.service.systemd import Systemd
from sessionwire_server.errors import StartupError
from sessionwire_server.settings import ENV_PREFIX, Settings
from sessionwire_server.workspace import Workspace

__all__ = ["Installer"]

_EARLIER = "the earlier install"
_MANAGERS: dict[str, Callable[[], Manager]] = {"systemd": Systemd, "launchd": Launchd}


class Installer:
    """Its methods raise `StartupError`."""

    def __init__(self, manager: str | None, *, dry_run: bool, say: Callable[[str], None]) -> None:
        if sys.platform == "win32":
            raise StartupError(
                "there is no service for Windows; run `sessionwire serve --supervised` under one"
            )
        name = manager or ("launchd" if sys.platform == "darwin" else "systemd")
        if name not in _MANAGERS:
            raise StartupError(f"--manager: choose from {', '.join(_MANAGERS)}")
        self._manager = _MANAGERS[name]()
        self._env_file = config_home() / "sessionwire" / "service.env"
        self._dry_run = dry_run
        self._say = say

    def install(self, flags: Mapping[str, Any], *, copy: Sequence[str], unset: Sequence[str]) -> None:
        """What is installed is the base, which the environment and `flags` override one by one."""
        with _file_errors():
            earlier, frozen = self._installed()
            for name in unset:
                _unset(frozen, name)
            config = resolve(flags, frozen, _EARLIER)
            _require_startable(config.settings)
            same_agent = config.sources.get("agent", "").endswith(_EARLIER)
            service, private = freeze(config, earlier, self._env_file, same_agent=same_agent)
            others = {name: value for name, value in frozen.items() if not name.startswith(ENV_PREFIX)}
            variables = {**others, **{name: _variable(name) for name in copy}, **private}

            for name, source in config.sources.items():
                if name not in flags and name != "supervised":
                    taken = "kept from an earlier install" if source.endswith(_EARLIER) else f"from {source}"
                    self._say(f"{OPTIONS[name].flag}: {taken}")
            unit = self._manager.render(service)
            if self._dry_run:
                masked = env_file.render(dict.fromkeys(variables, MASK))
                self._say(f"Would write {self._manager.file}:\n\n{unit}")
                self._say(f"Would write {self._env_file}:\n\n{masked or '(nothing)'}")
                return
            self._require_manager()
            _write_privately(self._env_file, env_file.render(variables))
            _write_privately(self._manager.file, unit)
            self._say(f"Wrote {self._manager.file}")
            self._manager.start()
            self._say(f"Started the service, on port {config.settings.port}.\n{self._manager.advice}")

    def uninstall(self) -> None:
        with _file_errors():
            files = [path for path in (self._manager.file, self._env_file) if path.exists()]
            if self._manager.file not in files:
                self._say(f"Nothing is installed: there is no {self._manager.file}")
                return
            names = " and ".join(map(str, files))
            if self._dry_run:
                self._say(f"Would stop the service, and remove {names}")
                return
            try:
                self._require_manager()
                self._manager.stop()
            except StartupError as error:
                raise StartupError(f"{error}. If the server is not running, remove {names} by hand") from None
            for path in files:
                path.unlink()
                self._say(f"Removed {path}")
            self._manager.forget()
            self._say("The store has been kept.")

    def _installed(self) -> tuple[Service | None, dict[str, str]]:
        saved = env_file.read(self._env_file) if self._env_file.exists() else {}
        if not self._manager.file.exists():
            return None, saved
        try:
            service = self._manager.parse(self._manager.file.read_bytes())
            return service, saved | thaw(service.command)
        except ValueError as error:
            raise StartupError(
                f"cannot keep the flags in {self._manager.file}: {error}. Correct it, or uninstall first"
            ) from None

    def _require_manager(self) -> None:
        if not shutil.which(self._manager.program):
            raise StartupError(
                f"there is no {self._manager.program} here; --dry-run shows what would be done"
            )


def _unset(frozen: dict[str, str], name: str) -> None:
    option = OPTIONS.get(name.lstrip("-").replace("-", "_"))
    if frozen.pop(option.variable if option else name, None) is None and not option:
        raise StartupError(f"--unset: {name} is neither a setting nor a variable that was installed")


def _variable(name: str) -> str:
    """Nothing that was typed is repeated unless it is a name, since it may be a secret."""
    if not name.isidentifier():
        raise StartupError("--env takes only a variable's name; its value is read from the environment")
    if name not in os.environ:
        raise StartupError(f"--env: {name} is not set")
    if name == "PATH" or name.startswith(ENV_PREFIX):
        raise StartupError(f"--env: {name} is kept without being named")
    return os.environ[name]


def _require_startable(settings: Settings) -> None:
    """A service that cannot start would only say so in its log, over and over."""
    Workspace(settings.root)
    if settings.port == 0:
        raise StartupError("--port: a service needs a fixed port, or its clients could not find it again")
    if settings.token is None and not is_loopback(settings.host.strip("[]")):
        raise StartupError(f"{settings.host} can be reached from other machines, so set SESSIONWIRE_TOKEN")


def _write_privately(path: Path, text: str) -> None:
    """The file is whole, and closed to others, at every moment."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        draft.touch(0o600)
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)


@contextmanager
def _file_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StartupError(f"cannot use {error.filename or 'a file'}: {error.strerror}") from None
    except UnicodeEncodeError:
        raise StartupError("a variable's value is not UTF-8") from None
