"""Asking git about a directory. Without git, or outside a repository, there is simply no answer."""

import os
import subprocess
from dataclasses import dataclass

from sessionwire_server.text import clean

_TIMEOUT_SECONDS = 5


@dataclass(frozen=True)
class GitStatus:
    branch: str
    dirty_count: int
    ahead: int
    behind: int


def status(cwd: str) -> GitStatus | None:
    lines = _git(cwd, "status", "--porcelain=v2", "--branch").split("\n")[:-1]
    headers = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# "))
    if "branch.head" not in headers:
        return None
    ahead, behind = (abs(int(count)) for count in headers.get("branch.ab", "0 0").split())
    return GitStatus(clean(headers["branch.head"]), len(lines) - len(headers), ahead, behind)


def files(cwd: str) -> list[str]:
    """The files under `cwd` that git does not ignore, relative to it."""
    listing = _git(cwd, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return list(dict.fromkeys(listing.split("\0")[:-1]))


def _git(cwd: str, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-c", "core.fsmonitor=false", *arguments]
    try:
        done = subprocess.run(
            command,
            cwd=cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_SECONDS,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return os.fsdecode(done.stdout)
