"""An event as it is in a file, and what it must be to go into a store."""

import json
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from sessionwire_server.journal import Event
from sessionwire_server.text import clean, shorten

MAX_DEPTH = 80
"""Room for what the server stores, and short of the 100 levels at which clients refuse a frame."""
MAX_NUMBER = 2**52
"""It leaves the store as many sequences again that JavaScript holds exactly."""

_Text = Annotated[str, Field(max_length=1024, pattern=r"^[^\x00]*$")]
_Name = Annotated[_Text, Field(min_length=1)]
_Number = Annotated[
    int,
    Field(ge=0, le=MAX_NUMBER),
    BeforeValidator(lambda value: int(value) if isinstance(value, float) and value.is_integer() else value),
]


class TransferError(Exception):
    """Nothing was moved. The message says why, and where."""


class Record(NamedTuple):
    place: str
    """Such as `events.jsonl, line 7`."""
    sequence: int | None
    event: Event
    extra: dict[str, Any]
    """The fields of its envelope that we do not know."""


class _Envelope(BaseModel):
    model_config = ConfigDict(strict=True)

    sequence: Annotated[_Number, Field(ge=1)] | None = None
    event_id: _Name
    workspace_id: _Text | None = None
    runtime_id: _Text | None = None
    actor_id: _Text
    timestamp: _Number
    type: _Name
    payload: Any
    caused_by: _Text | None = None
    correlation_id: _Text | None = None
    thread_id: _Text | None = None
    schema_version: _Number | None = None
    idempotency_key: _Text | None = None


FIELDS = tuple(_Envelope.model_fields)
"""In the order that pizza writes them."""


def parse_json(place: str, text: str | bytes) -> Any:
    try:
        return json.loads(text if isinstance(text, str) else text.decode("utf-8-sig"))
    except json.JSONDecodeError as error:
        raise TransferError(f"{place}: not JSON: {error.msg} (column {error.pos + 1})") from None
    except UnicodeDecodeError:
        raise TransferError(f"{place}: not UTF-8; save the file in that encoding") from None
    except (ValueError, RecursionError):
        raise TransferError(f"{place}: a number is too long, or the data nests too deeply") from None


def record_of(place: str, fields: Any) -> Record:
    if not isinstance(fields, dict):
        raise TransferError(f"{place}: not a JSON object; each line is one event")
    if "session_hint" in fields and "thread_id" not in fields:  # its name in early versions of pizza
        fields["thread_id"] = fields.pop("session_hint")
    try:
        envelope = _Envelope.model_validate({name: fields[name] for name in FIELDS if name in fields})
        _check_values(fields, 0)
    except ValidationError as error:
        problem = error.errors()[0]
        raise TransferError(f"{place}: {problem['loc'][0]}: {problem['msg']}") from None
    except ValueError as error:
        raise TransferError(f"{place}: {error}") from None
    given = {name: value for name, value in envelope if value is not None or name == "payload"}
    extra = {name: value for name, value in fields.items() if name not in FIELDS}
    return Record(place, given.pop("sequence", None), Event(**given), extra)


def quoted(name: str) -> str:
    """Text from a file, fit for a terminal."""
    return repr(clean(shorten(name)))


def _check_values(value: Any, depth: int) -> None:
    if isinstance(value, dict | list):
        if depth > MAX_DEPTH:
            raise ValueError(f"the data nests more than {MAX_DEPTH} levels deep")
        for item in value.values() if isinstance(value, dict) else value:
            _check_values(item, depth + 1)
    elif isinstance(value, float) and value - value != 0:
        raise ValueError("a number is infinite or NaN, which JSON cannot hold")
