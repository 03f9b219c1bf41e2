"""The common uses of JSON Schema's `not`, as checks: a value, or one field, is none of some texts."""

import json
from typing import Any

from sessionwire.spec.problems import Location
from sessionwire.spec.read.keywords import MAX_CHECK_LENGTH
from sessionwire.spec.shapes import Check, Field, Record, Scalar, Shape

_PROSE = {"description", "title", "$comment"}


def complement(schema: Any, at: Location, *, is_object: bool) -> Shape | None:
    """A shape for what `schema` refuses, if there is one. `is_object` says that only objects matter."""
    choices = schema["anyOf"] if _keys(schema) == {"anyOf"} else [schema]
    if not isinstance(choices, list) or not choices:
        return None
    fields = [_only_field(choice) for choice in choices]
    names = {field[0] for field in fields if field}
    if is_object and all(fields) and len(names) == 1:
        shape = _none_of([field[1] for field in fields if field], at)
        return shape and Record(fields=(Field(names.pop(), shape, required=False),), at=at)
    return _none_of(choices, at)


def _keys(schema: Any) -> set[str]:
    return schema.keys() - _PROSE if isinstance(schema, dict) else set()


def _only_field(schema: Any) -> tuple[str, Any] | None:
    if _keys(schema) - {"type"} != {"properties", "required"} or schema.get("type", "object") != "object":
        return None
    properties = schema["properties"]
    if isinstance(properties, dict) and len(properties) == 1 and schema["required"] == list(properties):
        return next(iter(properties.items()))
    return None


def _none_of(schemas: list[Any], at: Location) -> Shape | None:
    texts: list[Any] = []
    for schema in schemas:
        if _keys(schema) - {"type"} not in ({"const"}, {"enum"}) or schema.get("type", "string") != "string":
            return None
        texts += schema["enum"] if isinstance(schema.get("enum"), list) else [schema.get("const")]
    if not all(isinstance(text, str) and text.isprintable() for text in texts):
        return None
    listed = json.dumps(texts, ensure_ascii=False)
    check = Check(f"!(self in {listed})", f"must not be one of {listed}", at)
    return Scalar(kind="any", checks=(check,), at=at) if len(check.expr) <= MAX_CHECK_LENGTH else None
