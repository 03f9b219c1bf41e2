"""What every transport offers, and how frames are turned into bytes and back."""

import io
import json
import math
from dataclasses import dataclass
from typing import Any, NoReturn, Protocol

import cbor2

from sessionwire.spec.model import Transport
from sessionwire_conformance.trace import Direction, Entry

MAX_FRAME_BYTES = 32 * 2**20
"""The longest frame that the suite will read."""
_KEPT_RAW = 2000
_MAX_NESTING = 200
_MAX_INTEGER_BITS = 14_000
"""Python refuses to print an integer that is much longer."""

Payload = str | bytes


@dataclass(frozen=True)
class Closed:
    code: int | None = None
    """A WebSocket's close code, or the exit status of a process."""
    reason: str = ""


@dataclass(frozen=True)
class TooLong:
    """A frame that was not read. The channel is no use after it."""

    size: int


class Unreachable(Exception):
    """No connection could be made. The message says why."""


class Channel(Protocol):
    async def send(self, *payloads: Payload) -> None:
        """In one write. Does nothing if the other side has gone: `receive` reports that."""

    async def receive(self) -> Payload | Closed | TooLong: ...

    def stop_reading(self) -> None: ...

    async def close(self, abruptly: bool) -> None: ...


def encode(transport: Transport, frame: Any) -> Payload:
    if transport.encoding == "cbor":
        return cbor2.dumps(frame)
    text = json.dumps(frame, ensure_ascii=False, separators=(",", ":"))
    # Half a surrogate pair has no UTF-8 form, but JSON can spell it as an escape.
    return text.encode("utf-8", "backslashreplace").decode()


def decode(transport: Transport, payload: Payload, t: float, conn: int, direction: Direction) -> Entry:
    """The trace entry for a payload: a frame if it can be decoded, and raw if not."""
    limit = transport.max_frame_bytes if direction == "send" else None
    if limit and len(payload) * 4 > limit and (size := len(_as_bytes(payload))) > limit:
        return Entry(t, conn, direction, "raw", _as_bytes(payload[:60]).decode(errors="replace"), size=size)
    try:
        if transport.encoding == "cbor" and isinstance(payload, bytes):
            return Entry(t, conn, direction, "frame", _from_cbor(payload))
        if transport.encoding == "json" and (isinstance(payload, str) or transport.kind != "websocket"):
            payload = payload if isinstance(payload, str) else payload.decode()
            return Entry(t, conn, direction, "frame", parse_json(payload))
    except (ValueError, RecursionError, cbor2.CBORError):
        pass
    if isinstance(payload, str):
        return Entry(t, conn, direction, "raw", payload[:_KEPT_RAW])
    return Entry(t, conn, direction, "raw", payload[: _KEPT_RAW // 2].hex(), binary=True)


def _as_bytes(payload: Payload) -> bytes:
    return payload.encode("utf-8", "replace") if isinstance(payload, str) else payload


def _no_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_DECODER = json.JSONDecoder(parse_constant=_no_constant)


def parse_json(text: str) -> Any:
    """Raises `ValueError`, or `RecursionError` if it nests too deeply."""
    value = _DECODER.decode(text)
    if text.count("[") + text.count("{") > _MAX_NESTING:
        _require_json(value, len(text))
    return value


def _from_cbor(payload: bytes) -> Any:
    stream = io.BytesIO(payload)
    value = cbor2.CBORDecoder(stream, read_size=1, allow_duplicate_keys=False).decode()
    if stream.read(1):
        raise ValueError("bytes follow the item")
    _require_json(value, len(payload))
    return value


def _require_json(value: Any, size: int) -> None:
    """Shapes describe JSON's data model, so CBOR's tags, byte strings and other keys fit none.

    Only CBOR's shared references can make more values than the `size` of the encoding.
    """
    level = [value]
    for _ in range(_MAX_NESTING + 1):
        inner: list[Any] = []
        for item in level:
            if isinstance(item, dict) and all(isinstance(key, str) for key in item):
                inner += item.values()
            elif isinstance(item, list):
                inner += item
            elif not _is_scalar(item):
                raise ValueError("not JSON data")
            if len(inner) > size:
                raise ValueError("not JSON data")
        if not inner:
            return
        level, size = inner, size - len(inner)
    raise RecursionError


def _is_scalar(value: Any) -> bool:
    if isinstance(value, int):
        return value.bit_length() <= _MAX_INTEGER_BITS
    return not math.isnan(value) if isinstance(value, float) else isinstance(value, str | None)
