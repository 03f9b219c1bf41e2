"""Between models and the part of CBOR that the protocol allows, which is JSON's data and no more."""

import json
import math
import struct
from typing import Any

import cbor2
from pydantic import ValidationError

from sessionwire_protocol import rpc as wire
from sessionwire_server.access import MAX_FRAME_BYTES
from sessionwire_server.errors import Refusal
from sessionwire_server.surfaces.rpc.errors import Coded
from sessionwire_server.text import shorten

MAX_DEPTH = 64
MAX_VALUES = 100_000
"""In a client's frame, counting keys. Reading more would hold up every other connection."""

_SAFE = 2**53 - 1
_UNSIGNED, _NEGATIVE, _BYTES, _TEXT, _ARRAY, _MAP, _TAG, _SIMPLE = range(8)
_FALSE, _TRUE, _NULL, _DOUBLE, _INDEFINITE = 20, 21, 22, 27, 31


def read_command(payload: bytes) -> wire.Command:
    """Raises `Refusal`."""
    try:
        return wire.parse_command(json.dumps(loads(payload)))
    except ValidationError as error:
        # Of a union's members, the one that got furthest is the one that was meant.
        problem = max(error.errors(include_input=False), key=lambda each: len(each["loc"]))
        place = ".".join(str(part) for part in problem["loc"] if "[" not in str(part)) or "the frame"
        raise Refusal(f"{shorten(place)}: {shorten(problem['msg'])}") from None


def write_event(event: wire.ServerEvent) -> bytes:
    payload = cbor2.dumps(json.loads(wire.encode(event), parse_float=_whole))
    if len(payload) > MAX_FRAME_BYTES:
        raise Coded("internal_error", f"the answer is over the {MAX_FRAME_BYTES} bytes that a frame holds")
    return payload


def check_size(size: int) -> None:
    if size > MAX_FRAME_BYTES:
        raise Refusal(f"a frame has at most {MAX_FRAME_BYTES} bytes, and this one has {size}")


def loads(payload: bytes) -> Any:
    """Raises `Refusal`."""
    check_size(len(payload))
    _check_heads(payload)
    try:
        return cbor2.loads(payload, allow_duplicate_keys=False)
    except cbor2.CBORError as error:
        raise Refusal(f"invalid CBOR: {shorten(str(error))}") from None


def can_carry(value: Any, depth: int) -> bool:
    """Whether JSON data may stand this deep in a frame."""
    if depth > MAX_DEPTH:
        return False
    if isinstance(value, dict | list):
        return all(
            can_carry(item, depth + 1) for item in (value.values() if isinstance(value, dict) else value)
        )
    return not isinstance(value, int | float) or abs(value) <= _SAFE


def _whole(digits: str) -> int | float:
    number = float(digits)
    return int(number) if number.is_integer() and digits != "-0.0" else number


def _check_heads(payload: bytes) -> None:
    """Walk the items without building them, since cbor2 cannot be told to refuse tags or short floats."""
    at, values = 0, 1
    open_items = [(1, False)]  # for each level: how many items are still to come, and whether it is a map
    while open_items:
        left, in_map = open_items.pop()
        if not left:
            continue
        if len(open_items) > MAX_DEPTH:
            raise _invalid(at, f"it nests more than {MAX_DEPTH} levels deep")
        open_items.append((left - 1, in_map))
        major, argument, after = _head(payload, at)
        if in_map and left % 2 == 0 and major != _TEXT:
            raise _invalid(at, "a key must be text")
        if major in (_ARRAY, _MAP):
            items = argument * (2 if major == _MAP else 1)
            if (values := values + items) > MAX_VALUES:
                raise _invalid(at, f"a frame has at most {MAX_VALUES} values")
            open_items.append((items, major == _MAP))
        at = after
    if at < len(payload):
        raise _invalid(at, "bytes follow the item")


def _head(payload: bytes, at: int) -> tuple[int, int, int]:
    """An item's major type, its argument, and where the next item begins."""
    if at >= len(payload):
        raise _invalid(at, "the frame ends too soon")
    major, info = divmod(payload[at], 32)
    if major in (_BYTES, _TAG):
        raise _invalid(at, "byte strings and tags are not allowed")
    if info > _DOUBLE:
        raise _invalid(at, "indefinite lengths are not allowed" if info == _INDEFINITE else "it is reserved")
    if major == _SIMPLE and info not in (_FALSE, _TRUE, _NULL, _DOUBLE):
        raise _invalid(at, "the only simple values are false, true, null and 64-bit floats")
    width = 0 if info < 24 else 1 << (info - 24)
    following = payload[at + 1 : at + 1 + width]
    argument = int.from_bytes(following) if width else info
    after = at + 1 + width + (argument if major == _TEXT else 0)
    if after > len(payload):
        raise _invalid(at, "the frame ends too soon")
    if major in (_UNSIGNED, _NEGATIVE) or (major == _SIMPLE and width):
        size = abs(struct.unpack(">d", following)[0]) if major == _SIMPLE else argument + major
        if math.isnan(size) or size > _SAFE:
            raise _invalid(at, f"a number must lie within {_SAFE} of zero")
    return major, argument, after


def _invalid(at: int, reason: str) -> Refusal:
    return Refusal(f"invalid CBOR at byte {at}: {reason}")
