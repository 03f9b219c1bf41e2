"""Between the journal's events and those on the wire."""

from dataclasses import fields
from functools import cache
from typing import Any, get_args

from pydantic import BaseModel, ValidationError

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING
from sessionwire_server.journal import Entry, Event
from sessionwire_server.journal.refusals import JournalRefusal
from sessionwire_server.text import clean_json, shorten

_FIELDS = tuple(field.name for field in fields(Event))


def to_wire(entry: Entry) -> wire.JournalEvent:
    given = {name: value for name in _FIELDS if (value := getattr(entry.event, name)) is not None}
    return wire.JournalEvent.model_validate(
        {"sequence": entry.sequence, **given, "payload": entry.event.payload}
    )


def from_wire(given: wire.JournalInput, index: int) -> Event:
    """Raises `JournalRefusal` for a payload that cannot be stored, or does not fit its type."""
    try:
        clean_json(given.payload)  # for its limit on depth
    except ValueError as error:
        raise JournalRefusal("invalid_payload", f"payload: {error}", index) from None
    if model := _known_types().get(given.type):
        try:
            model.model_validate({"type": given.type, "payload": given.payload})
        except ValidationError as error:
            problem = error.errors()[0]
            place = shorten(".".join(map(str, problem["loc"])))
            raise JournalRefusal(
                "invalid_payload", f"{given.type}: {place}: {problem['msg']}", index
            ) from None
    envelope: dict[str, Any] = {name: value for name, value in given if value is not MISSING}
    return Event(**envelope)


@cache
def _known_types() -> dict[str, type[BaseModel]]:
    union, _tag = get_args(wire.JournalTypedEvent)
    return {model.__constants__["type"]: model for model in get_args(union)}
