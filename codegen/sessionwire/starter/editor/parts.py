"""Short ways to write the JSON Schemas that the language is made of."""

from collections.abc import Iterable, Mapping
from typing import Any

Schema = dict[str, Any]


def about(description: str, schema: Schema) -> Schema:
    return {"description": description, **schema}


def ref(name: str) -> Schema:
    """In `allOf`, since draft 7 ignores a description beside `$ref`."""
    return {"allOf": [{"$ref": f"#/definitions/{name}"}]}


def of(types: str, description: str, **keywords: Any) -> Schema:
    """`types` are JSON types, joined by spaces."""
    names = types.split()
    return about(description, {"type": names if len(names) > 1 else types, **keywords})


def text(description: str, **keywords: Any) -> Schema:
    return of("string", description, **keywords)


def wording(description: str) -> Schema:
    """Text that YAML may take for something else, such as the version `1.10`."""
    return of("string number boolean", description)


def flag(description: str) -> Schema:
    return of("boolean", description)


def choice(description: str, values: Iterable[str]) -> Schema:
    return text(description, enum=list(values))


def keys(properties: Mapping[str, Schema], required: Iterable[str] = ()) -> Schema:
    """A mapping with fixed keys. With none required, it may be left blank."""
    needed = list(required)
    return {
        **({"type": "object", "required": needed} if needed else {"type": ["object", "null"]}),
        "properties": dict(properties),
        "patternProperties": {"^x-": {}},
        "additionalProperties": False,
    }


def table(description: str, values: Schema, **keywords: Any) -> Schema:
    """A mapping whose keys the author chooses."""
    return of("object null", description, additionalProperties=values, **keywords)


def one_or_more(description: str, item: Schema) -> Schema:
    return about(description, {"anyOf": [item, {"type": "array", "items": item}]})
