"""What describes an HTTP contract, to a client and to a server. Validators are built on first use."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, NotRequired, TypeAlias
from urllib.parse import parse_qsl

from pydantic import MISSING, TypeAdapter
from typing_extensions import TypedDict

from ._base import WireModel, by_wire_name, plain

Defaults: TypeAlias = Mapping[type[WireModel], Mapping[str, Any]]

_ROUNDS_OF_DEFAULTS = 8
"""A default may be an object with defaults of its own, and in a recursive type that never ends."""


@dataclass(frozen=True, eq=False)
class Content:
    """A body. Its methods raise `pydantic.ValidationError` for a value that does not fit."""

    media: str
    kind: Any = Any
    defaults: Defaults = field(default_factory=dict, repr=False)

    @cached_property
    def adapter(self) -> TypeAdapter[Any]:
        return TypeAdapter(self.kind)

    def read(self, data: Any) -> Any:
        """The model of some JSON data, with the default of each absent field filled in."""
        value = self.adapter.validate_python(data)
        for _ in range(_ROUNDS_OF_DEFAULTS if self.defaults else 0):
            added: list[str] = []
            data = plain(_filled(value, self.defaults, added))
            if not added:
                break
            value = self.adapter.validate_python(data)
        return value

    def dump(self, value: Any) -> Any:
        """A model, or data that holds models, as JSON data that fits."""
        self.adapter.validate_python(data := plain(value))
        return data


def _filled(value: Any, defaults: Defaults, added: list[str]) -> Any:
    if isinstance(value, WireModel):
        given = {name: item for name, item in by_wire_name(value).items() if item is not MISSING}
        absent = {name: item for name, item in defaults.get(type(value), {}).items() if name not in given}
        added += absent
        value = given | absent
    if isinstance(value, dict):
        return {name: _filled(item, defaults, added) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [_filled(item, defaults, added) for item in value]
    return value


@dataclass(frozen=True)
class Stream:
    """Server-sent events. `id` and `event` name the fields that are repeated in those lines."""

    content: Content
    id: str | None = None
    event: str | None = None

    def encode(self, value: Any) -> bytes:
        """One event, with the blank line that ends it."""
        data, lines = self.content.dump(value), []
        for line, name in ("id", self.id), ("event", self.event):
            if name is not None:
                if set(text := as_text(data[name])) & set("\r\n\0"):
                    raise ValueError(f"`{name}` is the event's `{line}`, so it must be one line")
                lines.append(f"{line}: {text}\n")
        return "".join([*lines, f"data: {json.dumps(data, separators=(',', ':'))}\n\n"]).encode()


@dataclass(frozen=True, eq=False)
class Param:
    """A value that travels as text: in the path, the query or a header."""

    name: str
    kind: Any
    required: bool = True
    default: Any = MISSING
    is_json: bool = False
    """Whether it can be something other than a string. For a list, this is said of the items."""
    is_list: bool = False

    def parse(self, texts: Sequence[str]) -> Any:
        """What the texts stand for. Whatever is wrong with them is left for validation to report."""
        values = [_parsed(text) if self.is_json else text for text in texts]
        chosen = values if self.is_list or len(values) > 1 else values[0]
        if self.is_json and not self._fits(chosen):
            as_written = list(texts) if self.is_list or len(texts) > 1 else texts[0]
            return as_written if self._fits(as_written) else chosen
        return chosen

    def _fits(self, value: Any) -> bool:
        try:
            validator((self,)).validate_python({self.name: value})
        except ValueError:
            return False
        return True


def _parsed(text: str) -> Any:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return text
    return text if isinstance(value, str) or text != text.strip() else value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)


@cache
def validator(params: tuple[Param, ...]) -> TypeAdapter[dict[str, Any]]:
    build: Any = TypedDict
    optional: Any = NotRequired
    return TypeAdapter(build("Params", {p.name: p.kind if p.required else optional[p.kind] for p in params}))


def _read(params: tuple[Param, ...], texts: Mapping[str, Sequence[str]]) -> dict[str, Any]:
    values = {one.name: one.parse(texts[one.name]) if one.name in texts else one.default for one in params}
    return validator(params).validate_python(plain(values)) if params else {}


def _read_headers(params: tuple[Param, ...], headers: Mapping[str, str]) -> dict[str, Any]:
    lists = {one.name for one in params if one.is_list}
    texts = {
        name.lower(): [item.strip() for item in text.split(",")] if name.lower() in lists else [text]
        for name, text in headers.items()
    }
    return _read(params, texts)


@dataclass(frozen=True)
class Security:
    """A kind of bearer token, and the statuses that refuse a request for lack of one or of a scope."""

    name: str
    scopes: tuple[str, ...] = ()
    unauthenticated: int = 401
    forbidden: int = 403
    optional: bool = False


@dataclass(frozen=True, kw_only=True, eq=False)
class Contract:
    """One route. Its methods raise `pydantic.ValidationError`, which names each value at fault."""

    name: str
    family: str
    """The name in the spec, which the contracts made by one `under` share."""
    capability: str | None = None
    method: str
    path: str
    traits: tuple[str, ...] = ()
    security: Security | None = None
    scope: str | None = None
    params: tuple[Param, ...] = ()
    headers: tuple[Param, ...] = ()
    body: Content | None = None
    responses: Mapping[int, Content | None]
    streams: Mapping[int, Stream] = field(default_factory=dict)

    def read_params(self, path: Mapping[str, str], query: Iterable[tuple[str, str]] = ()) -> dict[str, Any]:
        """Values by name, with defaults filled in. Names that the contract does not have are ignored."""
        texts: dict[str, list[str]] = {}
        for name, text in query:
            if f"{{{name}}}" not in self.path:
                texts.setdefault(name, []).append(text)
        return _read(self.params, texts | {name: [text] for name, text in path.items()})

    def read_headers(self, headers: Mapping[str, str]) -> dict[str, Any]:
        """Values by lower-case name."""
        return _read_headers(self.headers, headers)


@dataclass(frozen=True, kw_only=True, eq=False)
class Webhook:
    """A request that the server sends, for its receiver to read. Its methods raise `ValueError`."""

    name: str
    headers: tuple[Param, ...] = ()
    body: Content
    form_field: str | None = None

    def read_headers(self, headers: Mapping[str, str]) -> dict[str, Any]:
        """Values by lower-case name."""
        return _read_headers(self.headers, headers)

    def read_body(self, content: bytes, content_type: str = "application/json") -> Any:
        """The model of a body as it arrived."""
        text = content.decode()
        if self.form_field and content_type.lower().startswith("application/x-www-form-urlencoded"):
            if self.form_field not in (form := dict(parse_qsl(text))):
                raise ValueError(f"the form has no field `{self.form_field}`")
            text = form[self.form_field]
        try:
            return self.body.read(json.loads(text))
        except RecursionError:
            raise ValueError("the body nests too deeply") from None
