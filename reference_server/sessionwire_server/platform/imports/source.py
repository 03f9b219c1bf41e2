"""What can be told from a source's address alone. Nothing here, or anywhere in the server, opens it."""

import re
from typing import Literal

Forge = Literal["github", "gitlab", "git"]

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,62}")
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff]")
# A URL's authority, or that of git's short form `user@host:path`.
_AUTHORITY = re.compile(r"(?:(?P<scheme>[A-Za-z][\w+.-]*)://)?(?:(?P<user>[^/]*)@)?(?P<host>[^/:]*)")
_FORGES: dict[str, Forge] = {"github.com": "github", "gitlab.com": "gitlab"}


def fault(url: str) -> str | None:
    """Why this cannot be shown to every reader and handed to a worker, if it cannot."""
    if _UNPRINTABLE.search(url):
        return "the address holds a control character"
    if url != url.strip():
        return "the address starts or ends with a space"
    if url.startswith("-"):
        return "the address starts with `-`, which a program would take for an option"
    scheme, user, _ = _authority(url)
    if ":" in user or (user and scheme in ("http", "https")):  # over HTTP, a lone user name is often a token
        return "the address holds credentials, which every reader would see; send them as `source_token`"
    return None


def forge_of(url: str) -> Forge:
    return _FORGES.get(_authority(url)[2], "git")


def name_of(url: str) -> str | None:
    last = re.split(r"[/:\\]", url.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    return last if _NAME.fullmatch(last) else None


def _authority(url: str) -> tuple[str, str, str]:
    found = _AUTHORITY.match(url)
    assert found  # every part of the pattern may be empty
    return (found["scheme"] or "").lower(), found["user"] or "", found["host"].lower()
