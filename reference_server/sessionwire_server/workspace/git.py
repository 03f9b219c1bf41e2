"""Asking git about a directory. Without git, or outside a repository, there is simply no answer.

A repository's configuration can name programs, and looking at a folder must not run them.
"""

import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from sessionwire_server.text import clean

_TIMEOUT_SECONDS = 5
_USERS_SCOPES = ("system", "global")
_NOT_INHERITED = ("GIT_", "SESSIONWIRE_")


@dataclass(frozen=True)
class GitStatus:
    branch: str
    dirty_count: int
    ahead: int
    behind: int


def status(cwd: str, root: Path) -> GitStatus | None:
    """In a repository that reaches beyond the root, only changes under the root are counted."""
    top = _git(cwd, "rev-parse", "--show-toplevel").removesuffix("\n")
    if not top:
        return None
    within = [] if Path(top).is_relative_to(root) else ["--", str(root)]
    # Looking into a submodule's files would run git under that submodule's own configuration.
    arguments = ["status", "--porcelain=v2", "--branch", "--ignore-submodules=dirty", *within]
    lines = _git(cwd, *arguments, settings=_without_own_filters(cwd)).split("\n")[:-1]
    headers = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# "))
    if "branch.head" not in headers:
        return None
    ahead, behind = (abs(int(count)) for count in headers.get("branch.ab", "0 0").split())
    return GitStatus(clean(headers["branch.head"]), len(lines) - len(headers), ahead, behind)


def files(cwd: str) -> list[str]:
    """The files under `cwd` that git does not ignore, relative to it."""
    listing = _git(cwd, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return list(dict.fromkeys(listing.split("\0")[:-1]))


def _without_own_filters(cwd: str) -> dict[str, str]:
    """Settings that turn off the filter programs that the repository names. The user's, such as LFS, stay."""
    found = _git(cwd, "config", "-z", "--show-scope", "--name-only", "--get-regexp", r"^filter\.").split("\0")
    own = (key for scope, key in zip(found[::2], found[1::2], strict=False) if scope not in _USERS_SCOPES)
    return {
        f"{key.rpartition('.')[0]}.{part}": "" for key in own for part in ("clean", "process", "required")
    }


def _git(cwd: str, *arguments: str, settings: Mapping[str, str] | None = None) -> str:
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "--literal-pathspecs", "-c", "core.fsmonitor=false", *arguments],
            cwd=cwd,
            env=_environment(settings or {}),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return os.fsdecode(done.stdout)


def _environment(settings: Mapping[str, str]) -> dict[str, str]:
    """No `GIT_DIR` or token is inherited, and no transport is allowed, since a partial clone would fetch."""
    variables = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
    for number, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables | {"GIT_CONFIG_COUNT": str(len(settings)), "GIT_ALLOW_PROTOCOL": "none"}
