"""From whatever arrives on the socket to a command, as forgivingly as pim reads it."""

import json
import re
import sys
from dataclasses import dataclass
from typing import Any, Final, NoReturn

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from sessionwire_protocol import Command, parse_command
from sessionwire_server.access import MAX_FRAME_BYTES
from sessionwire_server.errors import Refusal
from sessionwire_server.text import clean, shorten

PROTOCOL_VERSION: Final = 1
DEFAULT_LIMIT = 50
MAX_DEPTH = 100
MAX_VALUES = 100_000
NOT_ATTACHED = "not attached: send `attach` first"

_TOO_DEEP = f"the command nests more than {MAX_DEPTH} levels deep"
_HUGE = 10**18  # beyond any `seq` or limit, and within what a database can bind
_REMARKS = ("annotation", "comment")  # kept as they were sent, and stored as JSON
_LARGEST_DOUBLE = int(sys.float_info.max)
_MAX_DIGITS = 310  # as many as a double can have; reading a longer integer is slow
_STRING = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)


class NotACommand(Exception):
    """There is no id to answer to."""


class TooBig(Exception):
    """Reading the frame would hold up every other connection."""


class VersionMismatch(Refusal):
    pass


@dataclass(slots=True)
class Envelope:
    """A frame with an `id` and a `type`, which is owed a response whatever else is wrong with it."""

    id: str
    type: str
    fields: dict[str, Any]

    def command(self, *, attached: bool) -> Command:
        if self.type == "attach":
            _check_version(self.fields.get("protocolVersion"))
        try:
            return parse_command(self._tolerated())
        except RecursionError:
            raise Refusal(_TOO_DEEP) from None
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["loc"] == ("type",):
                raise Refusal(
                    f"unknown command: {shorten(self.type)}" if attached else NOT_ATTACHED
                ) from None
            place = ".".join(map(str, problem["loc"]))
            raise Refusal(f"invalid {self.type}: {place}: {problem['msg']}") from None

    def _tolerated(self) -> str | bytes:
        """The frame again, with null as absent, and a value for each field that pim can do without.

        A command with a dot in its name gets neither. It has an answer of its own, and one that does not fit
        its shape is owed a failed `response` instead.
        """
        strict = "." in self.type
        fields: dict[str, Any] = {} if strict else {"fromSeq": 0, "limit": DEFAULT_LIMIT}
        spare = "payload" if self.type.startswith("journal.") else None
        for key, value in self.fields.items():
            if type(value) is str and value.isascii() and key.isascii():  # as most are
                fields[key] = value
            elif strict or value is not None:
                fields[clean(key)] = value if key == spare else _tamed(value, 2, spare)
        fields["id"] = self.id
        if not strict and self.type not in ("attach", "watch_subagent", "watch_permissions"):
            fields["sessionId"] = ""  # the command acts on the attached session, whatever it says
        # `to_json` is the quicker by far, but cannot write half a surrogate pair.
        return to_json(fields) if self.id.isascii() and not spare else json.dumps(fields)


def open_envelope(data: str | bytes) -> Envelope:
    text = data if isinstance(data, str) else data.decode("utf-8", "replace")
    if len(data) > MAX_VALUES:
        _check_size(data, text)
    try:
        frame = _parse(text)
    except (ValueError, RecursionError):
        raise NotACommand("malformed frame") from None
    if isinstance(frame, dict) and isinstance(frame.get("id"), str) and isinstance(frame.get("type"), str):
        return Envelope(frame["id"], clean(frame["type"]), frame)
    raise NotACommand("frame is not a command")


def _parse(text: str) -> Any:
    """pydantic's parser is the quicker, and Python's takes all that pim does."""
    if len(text) <= _MAX_DIGITS:
        try:
            return from_json(text, allow_inf_nan=False)
        except (ValueError, TypeError):
            pass
    return _DECODER.decode(text)


def _check_size(data: str | bytes, text: str) -> None:
    """The ASGI server should have checked the bytes, but one that mounts this application may not."""
    if len(data) > MAX_FRAME_BYTES:
        raise TooBig(f"a frame has at most {MAX_FRAME_BYTES} bytes")
    if _values_in(text) > MAX_VALUES:  # a high guess, since it counts the commas in strings too
        bare, strings = _STRING.subn("", text, 2 * MAX_VALUES + 1)
        if strings > 2 * MAX_VALUES or _values_in(bare) > MAX_VALUES:
            raise TooBig(f"a frame has at most {MAX_VALUES} values")


def _values_in(text: str) -> int:
    """Each item of an array or an object follows one of these."""
    return sum(map(text.count, ",[{"))


def _check_version(version: object) -> None:
    if version != PROTOCOL_VERSION or version is True:
        shown = "undefined" if version is None else shorten(json.dumps(_tamed(version)))
        raise VersionMismatch(f"unsupported protocol version {shown}; this server speaks {PROTOCOL_VERSION}")


def _tamed(value: Any, depth: int = 1, spare: str | None = None, most: int = _HUGE) -> Any:
    """The value without what could trip the layers below: half surrogates and vast numbers.

    A field named `spare` is a user's own data, and is left as it is.
    """
    match value:
        case str():
            return clean(value)
        case int() | float() if abs(value) >= most:
            return most if value > 0 else -most
        case float() if value.is_integer():
            return int(value)
        case list() | dict() if depth > MAX_DEPTH:
            raise Refusal(_TOO_DEEP)
        case list():
            return [_tamed(item, depth + 1, spare, most) for item in value]
        case dict():
            return {
                clean(key): item
                if key == spare
                else _tamed(item, depth + 1, spare, _LARGEST_DOUBLE if key in _REMARKS else most)
                for key, item in value.items()
            }
    return value


def _integer(digits: str) -> int | float:
    return int(digits) if len(digits) <= _MAX_DIGITS else float(digits)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


_DECODER = json.JSONDecoder(parse_int=_integer, parse_constant=_refuse)
