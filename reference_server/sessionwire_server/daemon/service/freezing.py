"""A manager starts the server with nothing of the user's shell, so all that it needs is frozen here."""

import math
import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from pydantic import SecretStr

from sessionwire_server.daemon.config import OPTIONS, Config, as_text
from sessionwire_server.daemon.secrets import mask, secrets_of
from sessionwire_server.daemon.service.base import STOP_MARGIN, Service
from sessionwire_server.errors import StartupError

_ALWAYS = ("root", "store")  # their defaults depend on where, and how, the server is started
_UNWRITABLE = re.compile("[\0-\x1f\x7f\ud800-\udfff]")


def thaw(command: Sequence[str]) -> dict[str, str]:
    """The flags of an installed command, as variables. Raises `ValueError`."""
    if "serve" not in command:
        raise ValueError("it does not run `sessionwire serve`")
    options = {option.flag: option for option in OPTIONS.values()}
    variables: dict[str, str] = {}
    words = iter(command[command.index("serve") + 1 :])
    for word in words:
        flag, has_value, value = word.partition("=")
        option = options.get(flag) or options.get(flag.replace("--no-", "--", 1))
        if option and option.is_switch:
            value = as_text(flag == option.flag)
        elif not has_value:
            value = next(words, "")
        if option:
            earlier = variables.get(option.variable) if option.is_list else None
            variables[option.variable] = f"{earlier},{value}" if earlier else value
        elif flag != "--env-file":
            raise ValueError(f"this version has no flag {mask(flag)}")
    return variables


def freeze(
    config: Config, earlier: Service | None, env_file: Path, *, same_agent: bool
) -> tuple[Service, dict[str, str]]:
    """The service, and the variables that are too private for it and go in `env_file`."""
    settings, flags, private = config.settings, [], {}
    for name, value in settings:
        option, text = OPTIONS[name], as_text(value)
        if name == "supervised" or not text or (name not in config.sources and name not in _ALWAYS):
            continue
        if isinstance(value, SecretStr) or mask(text, secrets_of(settings)) != text:
            private[option.variable] = text
        elif option.is_switch:
            flags.append(option.flag if value else option.flag.replace("--", "--no-", 1))
        else:
            flags.append(f"{option.flag}={_writable(text, option.flag)}")

    # An agent's command may name files, which are relative to where it was typed.
    kept = earlier.directory if earlier and same_agent else ""
    directory = kept or (os.getcwd() if settings.agent else str(settings.root))
    folders = [*os.get_exec_path(), *(earlier.path.split(os.pathsep) if earlier else ())]
    path = os.pathsep.join(dict.fromkeys(filter(os.path.isabs, folders)))
    if settings.agent:
        _require_program(settings.agent, directory, path)

    serve = [_writable(sys.executable, "Python's path"), "-P", "-m", "sessionwire", "serve", "--supervised"]
    service = Service(
        command=[*serve, f"--env-file={_writable(str(env_file), 'the configuration folder')}", *flags],
        directory=_writable(directory, "the current directory"),
        path=_writable(path, "PATH"),
        stop_seconds=math.ceil(settings.drain) + STOP_MARGIN,
    )
    return service, private


def _writable(text: str, source: str) -> str:
    if _UNWRITABLE.search(text):
        raise StartupError(f"{source}: a service cannot hold a control character, or text that is not UTF-8")
    return text


def _require_program(command: str, directory: str, path: str) -> None:
    try:
        program = os.path.expanduser(shlex.split(command)[0])
    except (ValueError, IndexError) as error:
        raise StartupError(f"--agent: cannot split the command into words: {error}") from None
    if not shutil.which(os.path.join(directory, program) if os.sep in program else program, path=path):
        raise StartupError(f"--agent: cannot find the program {mask(program)}")
