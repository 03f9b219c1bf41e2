"""Reading what a request carries, by its contract. A fault is a 400, or a 422 that names the place."""

import json
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar

from pydantic import ValidationError

from sessionwire_protocol import WireModel
from sessionwire_protocol.contracts import Contract
from sessionwire_server.platform.errors import ApiError, Invalid, Problem
from sessionwire_server.text import MAX_STORED_DEPTH, clean, is_clean, shorten

MAX_NUMBER = 2**53 - 1
MAX_PROBLEMS = 20

T = TypeVar("T")
Place = tuple[str | int, ...]


def parse(body: bytes) -> Any:
    def no_constant(name: str) -> NoReturn:
        raise ValueError(f"{name} is not a JSON value")

    try:
        return json.loads(body.decode(), parse_constant=no_constant)
    except ValueError as error:
        raise ApiError(400, f"the body is not JSON: {error if body else 'it is empty'}") from None
    except RecursionError:
        raise Invalid("body", f"must not nest more than {MAX_STORED_DEPTH} levels deep") from None


def read_body(contract: Contract, data: Any) -> Any:
    """The contract's model, with its defaults and without the fields that it does not declare."""
    if (content := contract.body) is None:
        return None
    storable(data)
    body = valid(lambda: content.read(data), data)
    _strip(body)
    return body


def valid(read: Callable[[], T], sent: Any = None) -> T:
    """`sent` is the data that is being read, if it has parts."""
    try:
        return read()
    except ValidationError as error:
        found = error.errors(include_url=False, include_input=False)[:MAX_PROBLEMS]
    problems = [
        Problem(
            clean(shorten(each["msg"].removeprefix("Value error, "))),
            _name(each["loc"][:1] if sent is None else _within(sent, each["loc"], each["type"])),
            "missing_field" if each["type"] == "missing" else "invalid",
        )
        for each in found
    ]
    raise ApiError(422, f"{problems[0].field}: {problems[0].message}", problems)


def _within(data: Any, location: Place, kind: str) -> Place:
    """Pydantic's location, less the steps that name a member of a union."""
    place = []
    for step in location[:-1] if kind == "missing" else location:
        if step in (range(len(data)) if isinstance(data, list) else data if isinstance(data, dict) else ()):
            place.append(step)
            data = data[step]
    return (*place, location[-1]) if kind == "missing" else tuple(place)


def storable(value: T, place: Place = ()) -> T:
    """Refuse what JSON can write, and a database or a client could not give back unchanged."""
    if isinstance(value, str):
        if "\0" in value or not is_clean(value):
            raise Invalid(_name(place), "must not hold U+0000 or half a surrogate pair")
    elif isinstance(value, int | float):
        if abs(value) > MAX_NUMBER:
            raise Invalid(_name(place), f"must be between -{MAX_NUMBER} and {MAX_NUMBER}")
    elif isinstance(value, dict | list):
        if len(place) >= MAX_STORED_DEPTH:
            raise Invalid(_name(place[:1]), f"must not nest more than {MAX_STORED_DEPTH} levels deep")
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            storable(key, place)
            storable(item, (*place, key))
    return value


def _name(place: Place) -> str:
    return clean(shorten(".".join(map(str, place)))) or "body"


def _strip(value: object) -> None:
    if isinstance(value, WireModel):
        if value.model_extra:
            value.model_extra.clear()
        value = vars(value)
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            _strip(item)
