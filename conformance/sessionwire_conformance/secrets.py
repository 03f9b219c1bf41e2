"""Keeps credentials out of everything that is shown or saved."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl, quote, urlsplit

from sessionwire.spec import Spec
from sessionwire_conformance.trace import Entry

MASK = "***"
_SHORTEST = 4
"""Masking anything shorter would garble a report, and protect nothing."""


def secrets_in(url: str | None, headers: Mapping[str, str]) -> set[str]:
    """Every header's value, and a URL's password and query values."""
    found = {*headers.values(), *(value.split()[-1] for value in headers.values() if value.split())}
    try:
        parts = urlsplit(url or "")
    except ValueError:
        return found
    return found | {parts.password or "", *(value for _, value in parse_qsl(parts.query))}


def secret_fields(spec: Spec) -> list[tuple[str, tuple[str, ...]]]:
    """The commands and paths that a link fills from a secret parameter."""
    hidden = {name for name, parameter in spec.behaviour.parameters.items() if parameter.secret}
    return [
        (link.owner, link.path)
        for link in spec.behaviour.links
        if any(hole.members("params") & hidden for choice in link.choices for hole in choice.holes)
    ]


def minted_in(spec: Spec, data: Any) -> set[str]:
    """The values, at any depth, of the fields that the spec's `credentials` call secret."""
    names = {name for each in spec.behaviour.credentials.values() for name in each.secrets}
    found, pending = set[str](), [data] if names else []
    while pending:
        if isinstance(value := pending.pop(), dict):
            found.update(item for name in names if isinstance(item := value.get(name), str))
            pending += value.values()
        elif isinstance(value, list):
            pending += value
    return found


def texts_in(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return [
            text for item in (value.values() if isinstance(value, dict) else value) for text in texts_in(item)
        ]
    return [value] if isinstance(value, str) else []


class Redactor:
    def __init__(self, secrets: Iterable[str]) -> None:
        usable = [secret for secret in secrets if len(secret) >= _SHORTEST]
        forms = {
            form for s in usable for form in (s, json.dumps(s)[1:-1], quote(s, safe="", errors="replace"))
        }
        self._forms = sorted(forms, key=len, reverse=True)

    def __call__(self, value: Any) -> Any:
        """A copy of some text or JSON data with each secret masked."""
        if isinstance(value, str):
            for form in self._forms:
                value = _mask_cut_short(value.replace(form, MASK), form)
            return value
        if isinstance(value, list):
            return [self(item) for item in value]
        if isinstance(value, dict):
            return {self(key): self(item) for key, item in value.items()}
        return value

    def trace(self, entries: Iterable[Entry]) -> list[Entry]:
        return [replace(entry, data=self(entry.data)) for entry in entries]


def _mask_cut_short(text: str, secret: str) -> str:
    """Messages shorten long values with an ellipsis, which may leave the start of a secret."""
    if "…" in text and secret[:_SHORTEST] in text:
        for length in range(len(secret) - 1, _SHORTEST - 1, -1):
            text = text.replace(f"{secret[:length]}…", MASK)
    return text
