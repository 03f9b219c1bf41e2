"""Keeps credentials out of everything that is shown or saved.

A secret is always masked where it was given: in its URL, or in the field that a link fills from it. A server
may repeat it, so it is masked anywhere else too, unless it could as well be ordinary data there.
"""

import base64
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass, replace
from functools import cached_property
from typing import Any
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from sessionwire.spec import Spec
from sessionwire_conformance.errors import CannotRun, describe
from sessionwire_conformance.trace import Entry

MASK = "***"
_SHORTEST = 4
"""Masking anything shorter wherever it appears would garble a report."""
_DISTINCTIVE = 8
"""A value of this length does not turn up by chance."""
_CREDENTIAL = re.compile(
    r"auth|bearer|code|cookie|credential|jwt|key|otp|pass|pin|pw|secret|sig|ticket|token", re.IGNORECASE
)
_USER = re.compile(r"(?P<name>[^:/?#\[]*)(?::(?P<password>[^/?#]*|(?!\d+[/?#]).*))?@")
_ENVIRONMENT = "${env:"


def minted_in(spec: Spec, data: Any) -> set[str]:
    """The values, at any depth, of the fields that the spec's `credentials` call secret."""
    names = {name for each in spec.behaviour.credentials.values() for name in each.secrets}
    leaves = _leaves(data) if names else ()
    return {value for name, value in leaves if name in names and isinstance(value, str)}


class Redactor:
    """Collects secrets, and masks them."""

    def __init__(self, secrets: Iterable[str] = (), spec: Spec | None = None) -> None:
        self._spec = spec
        self._fields = {each.endpoint: _secret_fields(each) for each in spec.endpoints} if spec else {}
        self._in_urls: dict[str, str] = {}
        """Patterns for the secret parts of URLs."""
        self._in_fields: set[str] = set()
        self._anywhere: set[str] = set()
        self._numbers: set[float] = set()
        self._forms: list[str] | None = None
        for secret in secrets:
            self.add(secret)

    def add(self, secret: str) -> None:
        if len(secret) >= _SHORTEST and secret not in self._anywhere and secret not in self._vocabulary:
            self._anywhere.add(secret)
            self._forms = None

    def add_parameter(self, value: Any) -> None:
        """The value of a `secret` parameter. An object may hold ordinary values beside its credential."""
        for name, leaf in _leaves(value):
            if (text := _text(leaf)) and self._add_named(name, text) and not isinstance(leaf, str):
                self._numbers.add(leaf)
            self._in_fields.update(filter(None, [text]))

    def add_header(self, name: str, value: str) -> None:
        if _ENVIRONMENT not in value:
            cookies = re.findall(r'=\s*"?([^;"]+)', value) if name.lower() == "cookie" else []
            for part in (value, *value.split()[-1:], *cookies):
                self._add_named(name, part)

    def add_url(self, url: str) -> None:
        """Its password and query values. It is not parsed, since a URL that is refused is shown too."""
        rest = re.sub(r"^[\w+]+://", "", url)
        if not url.startswith("unix:") and (user := _USER.match(rest)) and _ENVIRONMENT not in user[0]:
            name, password = user["name"], user["password"]
            self._add_url_part(f"{name}:" if password else "", password or name, "@", None)
            self.add(
                base64.b64encode(
                    f"{unquote(name)}:{unquote(password or '')}".encode(errors="replace")
                ).decode()
            )
        for item in rest.partition("?")[2].split("&"):
            name, _, value = item.partition("=")
            if _ENVIRONMENT in item:
                continue
            if value.strip("="):
                self._add_url_part(f"{name}=", value, "", name)
            elif item:
                self._add_url_part("", item, "", "")

    def _add_url_part(self, before: str, value: str, after: str, name: str | None) -> None:
        pattern = re.escape(f"{before}{value}{after}")
        bounded = rf"(?<![\w.-]){pattern}" if after else rf"(?<=[?&]){pattern}(?![\w=%+])"
        self._in_urls[bounded] = f"{before}{MASK}{after}".replace("\\", r"\\")
        for reading in {value, unquote(value), unquote_plus(value)}:
            self._add_named(name, reading)

    def _add_named(self, name: str | None, value: str) -> bool:
        """`role=user` must not mask every `user`. With no name, the value is known to be a credential."""
        if name is None or _CREDENTIAL.search(name) or len(value) >= _DISTINCTIVE:
            self.add(value)
        return value in self._anywhere

    def learn(self, entry: Entry) -> None:
        """Take note of the secrets in traffic that someone else made."""
        if entry.kind == "http" and self._spec:
            for secret in minted_in(self._spec, entry.data):
                self.add(secret)
        for path in self._paths_in(entry):
            value = entry.data
            for name in path:
                value = value.get(name) if isinstance(value, dict) else None
            self.add_parameter(value)

    def _paths_in(self, entry: Entry) -> list[tuple[str, ...]]:
        if not (self._spec and entry.dir == "send" and entry.kind == "frame"):
            return []
        spec = self._spec.parts[entry.endpoint] if entry.endpoint else self._spec
        return [path for owner, path in self._fields[entry.endpoint] if owner in ("*", spec.tag(entry.data))]

    @cached_property
    def _vocabulary(self) -> set[str]:
        """The protocol's own words: they are public, and a frame that lost one would not be valid."""
        parts = self._spec.endpoints if self._spec else ()
        return set(_words([(each.commands, each.events, each.types, each.contracts) for each in parts]))

    def __call__(self, value: Any) -> Any:
        """A copy of some text or JSON data with each secret masked."""
        if isinstance(value, str):
            return self._mask_text(value)
        if isinstance(value, list):
            return [self(item) for item in value]
        if isinstance(value, dict):
            return {self(key): self(item) for key, item in value.items()}
        return _masked(value) if type(value) in (int, float) and value in self._numbers else value

    def _mask_text(self, text: str) -> str:
        if self._forms is None:
            forms = {form for secret in self._anywhere for form in _forms_of(secret)}
            self._forms = sorted(forms, key=len, reverse=True)
        for pattern in sorted(self._in_urls, key=len, reverse=True) if "?" in text or "@" in text else ():
            text = re.sub(pattern, self._in_urls[pattern], text)
        for form in self._forms:
            if form[:_SHORTEST] in text:
                text = _mask_cut_short(_mask_whole(text, form), form)
        return text

    def trace(self, entries: Iterable[Entry]) -> list[Entry]:
        return [self.entry(each) for each in entries]

    def entry(self, entry: Entry) -> Entry:
        if entry.kind == "note" or not (self._anywhere or self._in_fields or self._in_urls):
            return entry
        data = entry.data
        for path in self._paths_in(entry):
            data = self._mask_field(data, path)
        return replace(entry, data=self(data))

    def _mask_field(self, value: Any, path: tuple[str, ...]) -> Any:
        """What the suite puts there on purpose in place of the secret, such as a wrong type, still shows."""
        if isinstance(value, dict):
            return {
                key: self._mask_field(item, path[1:]) if not path or key == path[0] else item
                for key, item in value.items()
            }
        if path:
            return value
        if isinstance(value, list):
            return [self._mask_field(item, ()) for item in value]
        text = _text(value)
        holds_one = text in self._in_fields or not self._in_fields.isdisjoint(text.split())
        return _masked(value) if holds_one and text not in self._vocabulary else value

    @contextmanager
    def errors(self) -> Iterator[None]:
        """Whatever goes wrong inside leaves as a `CannotRun` that holds no secret."""
        try:
            yield
        except CannotRun as error:
            raise CannotRun(self(str(error))) from None
        except Exception as error:
            raise CannotRun(self(describe(error))) from None


def _secret_fields(spec: Spec) -> list[tuple[str, tuple[str, ...]]]:
    """The commands and paths that a link fills from a secret parameter."""
    hidden = {name for name, parameter in spec.behaviour.parameters.items() if parameter.secret}
    return [
        (link.owner, link.path)
        for link in spec.behaviour.links
        if any(
            hole.members("params") & hidden
            for choice in (*link.choices, *filter(None, [link.one_of]))
            for hole in choice.holes
        )
    ]


def _leaves(data: Any) -> Iterator[tuple[str | None, Any]]:
    """Each scalar, with the key that it is under."""
    pending: list[tuple[str | None, Any]] = [(None, data)]
    while pending:
        name, value = pending.pop()
        if isinstance(value, dict):
            pending += ((str(key), item) for key, item in value.items())
        elif isinstance(value, list):
            pending += ((name, item) for item in value)
        else:
            yield name, value


def _words(part: object) -> Iterator[str]:
    if is_dataclass(part) and not isinstance(part, type):
        part = {field.name: getattr(part, field.name) for field in fields(part)}
    elif isinstance(part, Mapping):
        yield from (key for key in part if isinstance(key, str))
    if isinstance(part, str):
        yield part
    elif isinstance(part, Mapping):
        for key, item in part.items():
            yield from _words(item) if key not in ("default", "examples", "location") else ()
    elif isinstance(part, list | tuple):
        for item in part:
            yield from _words(item)


def _text(leaf: Any) -> str:
    return str(leaf) if type(leaf) in (str, int, float) else ""


def _masked(value: str | float) -> str | int:
    """A number stays a number, with as many digits, so that a masked trace still has its shapes."""
    return MASK if isinstance(value, str) else int("1" * len(f"{value}".lstrip("-").partition(".")[0]))


def _forms_of(secret: str) -> set[str]:
    """How it may be written inside a message, a URL or a binary frame."""
    quoted = {each(secret, safe=safe, errors="replace") for each in (quote, quote_plus) for safe in ("", "/")}
    escaped = {json.dumps(secret, ensure_ascii=only_ascii)[1:-1] for only_ascii in (True, False)}
    return {
        secret,
        repr(secret)[1:-1],
        *escaped,
        *quoted,
        *(re.sub("%..", lambda match: match[0].lower(), each) for each in quoted),
        *(each.encode(errors="replace").hex() for each in (secret, *escaped)),
    }


def _mask_whole(text: str, form: str) -> str:
    """A short word or number is also part of many longer ones, which are no secret."""
    if len(form) < _DISTINCTIVE and (form.isalpha() or form.isdigit()):
        same = r"\d" if form.isdigit() else r"[^\W\d]"
        return re.sub(rf"(?<!{same}){form}(?!{same})", MASK, text)
    return text.replace(form, MASK)


def _mask_cut_short(text: str, form: str) -> str:
    """Messages shorten long values with an ellipsis, which may leave the start of a secret."""
    for length in range(len(form) - 1, _SHORTEST - 1, -1) if "…" in text else ():
        text = text.replace(f"{form[:length]}…", MASK)
    return text
