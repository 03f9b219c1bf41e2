"""Between the text of a frame and its model."""

import json
import sys
from collections.abc import Mapping
from typing import Any, Generic, NoReturn, TypeVar

from pydantic import TypeAdapter, ValidationError
from pydantic_core import InitErrorDetails, PydanticSerializationError, from_json

from ._base import SURROGATE, WireModel, plain, without_surrogates

Frame = TypeVar("Frame")

MAX_DEPTH = 100
_LARGEST = sys.float_info.max


def encode(model: WireModel) -> str:
    """A model as compact JSON. Absent fields stay absent, and unknown ones are written back."""
    try:
        text = model.__pydantic_serializer__.to_json(model).decode()
    except (PydanticSerializationError, UnicodeError):
        text = None
    # pydantic refuses a lone surrogate in a value, and replaces one in a key.
    if text is None or "\ufffd" in text:
        text = json.dumps(plain(model), ensure_ascii=False, separators=(",", ":"), allow_nan=False)
        text = SURROGATE.sub(lambda half: f"\\u{ord(half[0]):04x}", text)
    return text


class FrameParser(Generic[Frame]):
    """Parses the frames of one side. A message's validator is built when it first arrives."""

    def __init__(self, title: str, key: str, by_tag: Mapping[str, Any], untagged: Any = None) -> None:
        self._title = title
        self._key = key
        self._types: dict[str | None, Any] = dict(by_tag.items())
        self._untagged = untagged
        self._adapters: dict[str | None, TypeAdapter[Frame]] = {}

    def parse(self, text: str | bytes) -> Frame:
        try:
            try:
                data = from_json(text, allow_inf_nan=False)
            except (ValueError, TypeError):
                return self._parse_unusual(text)
            return self._adapter(data).validate_python(data)
        except RecursionError:
            self._refuse({"type": "json_invalid", "input": text, "ctx": {"error": "it nests too deeply"}})

    def _parse_unusual(self, text: str | bytes) -> Frame:
        """JSON allows half a surrogate pair, which pydantic's parser and its field names do not."""
        keys: set[str] = set()

        def note_keys(found: dict[str, Any]) -> dict[str, Any]:
            keys.update(found)
            return found

        try:
            source = text if isinstance(text, str) else text.decode()
            data = json.loads(source, object_hook=note_keys, parse_constant=_refuse_constant)
        except ValueError as error:
            self._refuse({"type": "json_invalid", "input": text, "ctx": {"error": str(error)}})
        adapter = self._adapter(data)
        if not (stand_ins := _stand_ins(keys)):
            return adapter.validate_python(data)
        _rename_keys(data, stand_ins)
        frame = adapter.validate_python(data)
        _rename_keys(frame, {stand_in: key for key, stand_in in stand_ins.items()})
        return frame

    def _adapter(self, data: Any) -> TypeAdapter[Frame]:
        if not isinstance(data, dict):
            self._refuse({"type": "dict_type", "input": data})
        tag = data.get(self._key)
        if self._key not in data and self._untagged is None:
            self._refuse({"type": "missing", "loc": (self._key,), "input": data})
        if self._key in data and not (isinstance(tag, str) and tag in self._types):
            expected = {"expected": " or ".join(map(repr, self._types)) or "absent"}
            self._refuse({"type": "literal_error", "loc": (self._key,), "input": tag, "ctx": expected})
        if reason := _beyond_bounds(data):
            self._refuse({"type": "json_invalid", "input": data, "ctx": {"error": reason}})
        if tag not in self._adapters:
            self._adapters[tag] = TypeAdapter(self._types.get(tag, self._untagged))
        return self._adapters[tag]

    def _refuse(self, error: InitErrorDetails) -> NoReturn:
        raise ValidationError.from_exception_data(self._title, [error]) from None


def _beyond_bounds(frame: dict[str, Any]) -> str | None:
    """The limits on any frame, declared fields or not, within which every language reads it alike."""
    level: list[Any] = [frame]
    for _ in range(MAX_DEPTH):
        inner = []
        for container in level:
            for item in container.values() if type(container) is dict else container:
                if (kind := type(item)) is dict or kind is list:
                    inner.append(item)
                elif (kind is int or kind is float) and abs(item) > _LARGEST:
                    return "a number is too large for a double"
        if not (level := inner):
            return None
    return f"it nests more than {MAX_DEPTH} levels deep"


def _refuse_constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is not JSON")


def _stand_ins(keys: set[str]) -> dict[str, str]:
    """For each key with a lone surrogate, one without that the frame does not use."""
    found = {}
    for number, key in enumerate(sorted(filter(SURROGATE.search, keys))):
        stand_in = without_surrogates(key)
        while stand_in in keys:
            stand_in += f"#{number}"
        keys.add(stand_in)
        found[key] = stand_in
    return found


def _rename_keys(value: Any, names: dict[str, str]) -> None:
    if isinstance(value, WireModel):
        value = [*vars(value).values(), value.model_extra]
    if isinstance(value, dict):
        for key in list(value):
            value[names.get(key, key)] = value.pop(key)
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            _rename_keys(item, names)
