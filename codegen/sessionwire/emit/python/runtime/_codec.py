"""Makes the frames that a client sends, and reads those that it gets."""

import json
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from pydantic import TypeAdapter, ValidationError

from ._base import SURROGATE, plain
from ._errors import ClientError
from ._plan import Command, Data, Plan

RESPONSE = "response"
"""The name of a JSON-RPC response, which has no tag."""


class Encoding(Protocol):
    def encode(self, text: str) -> bytes: ...

    def decode(self, frame: str | bytes) -> str: ...


class Incoming(NamedTuple):
    name: str
    frame: Data
    value: Any
    """The model, or the error that says why there is none."""
    size: int


@dataclass(frozen=True)
class Codec:
    plan: Plan
    parse_command: Callable[[str], Any]
    parse_event: Callable[[str | bytes], Any]
    results: Mapping[str, Any] = field(default_factory=dict)
    """The type of each JSON-RPC result, by `commands.NAME` or `events.NAME`."""
    encoding: Encoding | None = None
    _adapters: dict[str, TypeAdapter[Any]] = field(default_factory=dict)

    def command(self, name: str) -> Command:
        return self.plan.commands.get(name) or Command()

    def frame(self, name: str, fields: Any) -> Data:
        """All but the correlation id."""
        constants = self.command(name).constants
        fields = {**constants, **plain(fields)} if constants else plain(fields)
        if self.plan.jsonrpc:
            return {"jsonrpc": "2.0", "method": name, "params": fields}
        return {self.plan.tag: name, **fields}

    def write(self, frame: Data) -> str | bytes:
        """Raises `ValueError`, most often as `pydantic.ValidationError`, if the spec does not allow it."""
        text = _dumps(frame)
        self.parse_command(text)
        data = self.encoding.encode(text) if self.encoding else text
        limit = self.plan.max_frame_bytes
        if limit and (size := len(data.encode() if isinstance(data, str) else data)) > limit:
            raise ValueError(f"the frame has {size} bytes, and the protocol allows {limit}")
        return data

    def result(self, key: str, value: Any) -> Any:
        if key not in self._adapters:
            self._adapters[key] = TypeAdapter(self.results[key])
        return self._adapters[key].validate_python(value)

    def read(self, data: str | bytes) -> list[Incoming]:
        """The events in a frame, with batches unpacked."""
        try:
            text = self.encoding.decode(data) if self.encoding else data
            return list(self._unpack(json.loads(text), text))
        except (ValueError, RecursionError) as error:
            return [Incoming("", {}, ClientError(f"the server sent an unreadable frame: {error}"), len(data))]

    def _unpack(self, frame: Any, text: str | bytes | None = None) -> Iterator[Incoming]:
        fields = frame if isinstance(frame, dict) else {}
        name = fields.get(self.plan.tag, RESPONSE if self.plan.jsonrpc else None)
        name = name if isinstance(name, str) else ""
        if name in self.plan.batches and isinstance(items := fields.get(self.plan.batches[name]), list):
            for item in items:
                yield from self._unpack(item)
            return
        text = text or _dumps(frame)
        try:
            value = self.parse_event(text)
        except ValidationError as error:
            value = error
        yield Incoming(name, fields, value, len(text))


def _dumps(frame: Any) -> str:
    text = json.dumps(frame, ensure_ascii=False, separators=(",", ":"), allow_nan=False)
    return SURROGATE.sub(lambda half: f"\\u{ord(half[0]):04x}", text)
