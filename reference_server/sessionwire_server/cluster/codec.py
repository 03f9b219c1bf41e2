"""An operation's arguments, result and refusals, as they travel between nodes."""

import inspect
import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter

from sessionwire_server.errors import Refusal
from sessionwire_server.sessions.holder import OPERATIONS

_CONFIG = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Codec:
    def __init__(self, name: str) -> None:
        hints = get_type_hints(OPERATIONS[name], localns={"Session": object})
        _, *parameters = inspect.signature(OPERATIONS[name]).parameters.values()
        types = [
            _of(dict, str, hints[each.name]) if each.kind is each.VAR_KEYWORD else hints[each.name]
            for each in parameters
        ]
        self.has_result = hints["return"] is not type(None)
        self._signature = inspect.Signature(parameters)
        self._arguments = TypeAdapter[Any](_of(tuple, *types), config=_CONFIG)
        self._result = TypeAdapter[Any](_of(tuple, hints["return"]), config=_CONFIG)

    def write_arguments(self, args: Sequence[Any], kwargs: Mapping[str, Any]) -> str:
        bound = self._signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return self._arguments.dump_json(tuple(bound.arguments.values())).decode()

    def read_arguments(self, text: str) -> tuple[Sequence[Any], Mapping[str, Any]]:
        bound = self._signature.bind_partial()
        bound.arguments.update(
            zip(self._signature.parameters, self._arguments.validate_json(text), strict=True)
        )
        return bound.args, bound.kwargs

    def write_result(self, result: object) -> str:
        return self._result.dump_json((result,)).decode()

    def read_result(self, text: str) -> Any:
        return self._result.validate_json(text)[0]


codec_of = cache(Codec)


def write_refusal(refusal: Refusal) -> str:
    return json.dumps([_name(type(refusal)), str(refusal), vars(refusal)], default=str)


def read_refusal(text: str) -> Refusal:
    name, message, attributes = json.loads(text)
    kind = next((each for each in _family(Refusal) if _name(each) == name), Refusal)
    refusal = kind.__new__(kind, message)
    vars(refusal).update(attributes)
    return refusal


def _of(container: Any, *types: Any) -> Any:
    return container[types]


def _name(kind: type) -> str:
    return f"{kind.__module__}.{kind.__qualname__}"


def _family(kind: type[Refusal]) -> Iterator[type[Refusal]]:
    yield kind
    for child in kind.__subclasses__():
        yield from _family(child)
