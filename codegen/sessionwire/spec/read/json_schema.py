"""Converts JSON Schema into shapes and named types. A limit that cannot be carried is reported."""

import json
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any, cast
from urllib.parse import unquote

from sessionwire.spec.model import NamedType
from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.problems import Location, Problems, SpecError, mistake, suggest
from sessionwire.spec.read.documents import parse_document, read_text
from sessionwire.spec.read.intersection import ANY, NOTHING, intersect
from sessionwire.spec.read.keywords import KEYWORDS, read_keywords
from sessionwire.spec.read.type_expressions import RESERVED, kind_for
from sessionwire.spec.shapes import Array, Field, Map, Record, Ref, Scalar, ScalarKind, Shape, Tuple, Union

_TYPES = ("string", "integer", "number", "boolean", "null", "array", "object")
_IMPLIED_TYPE = {
    **dict.fromkeys(["properties", "required", "additionalProperties"], "object"),
    **dict.fromkeys(["items", "prefixItems"], "array"),
}
_UNSUPPORTED = (
    *("not", "if", "contains", "propertyNames", "patternProperties", "dependentRequired", "dependentSchemas"),
    *("dependencies", "unevaluatedItems", "unevaluatedProperties", "$dynamicRef", "$recursiveRef"),
)


class SchemaImporter:
    """Each schema that a `$ref` reaches becomes a named type, called after the last step of its pointer."""

    def __init__(self, problems: Problems, taken: Collection[str] = ()) -> None:
        self.types: dict[str, NamedType] = {}
        self._problems = problems
        self._taken = {*taken, *RESERVED}
        self._documents: dict[str, Node] = {}
        self._names: dict[tuple[str, tuple[str, ...]], str] = {}
        self._pending: dict[str, Node] = {}
        self._converting: set[str] = set()

    def follow(self, ref: Node) -> Shape:
        """The type that a `$ref` stands for, with every type that it needs added to `types`."""
        shape = self._reference(ref)
        while self._pending:
            self._named(next(iter(self._pending)), ref.at)
        return shape

    def convert(self, node: Node) -> Shape:
        with self._problems.collect():
            if isinstance(node.value, bool):
                return ANY if node.value else NOTHING
            return self._schema({entry.name: entry.value for entry in node.entries()}, node.at)
        return ANY

    def reserve(self, ref: Node, name: str) -> bool:
        """Have the schema that `ref` points at be called `name`, unless it already has a name."""
        key, target = self._locate(ref)
        if key in self._names:
            return False
        self._names[key] = name
        self._pending[name] = target
        return True

    def _reference(self, ref: Node) -> Ref:
        key, _ = self._locate(ref)
        if key not in self._names:
            self.reserve(ref, self._fresh_name(key[1][-1] if key[1] else Path(key[0]).name.split(".")[0]))
        return Ref(name=self._names[key], at=ref.at)

    def _fresh_name(self, wanted: str) -> str:
        name = stem = re.sub(r"^(?=[^A-Za-z_]|$)", "Type", re.sub(r"[^A-Za-z0-9_-]+", "_", wanted))
        count = 1
        while name in self._taken:
            name = f"{stem}{(count := count + 1)}"
        self._taken.add(name)
        return name

    def _named(self, name: str, at: Location) -> Shape:
        if name in self._converting:
            raise mistake(at, "type-cycle", f"`{name}` is built from itself")
        if name in self._pending:
            self._converting.add(name)
            node = self._pending.pop(name)
            shape = self.convert(node)
            self.types[name] = NamedType(name=name, description=shape.description, at=node.at, shape=shape)
            self._converting.remove(name)
        return self.types[name].shape

    def _locate(self, ref: Node) -> tuple[tuple[str, tuple[str, ...]], Node]:
        file, _, pointer = ref.text().partition("#")
        if re.match(r"[A-Za-z][\w+.-]+:|//", file):
            raise ref.error("bad-ref", "`$ref` reads local files only; save the schema beside the spec")
        if pointer and not pointer.startswith("/"):
            raise ref.error("bad-ref", "after `#` comes a JSON pointer, such as `#/$defs/Name`")
        path = os.path.normpath(Path(ref.at.file).parent / unquote(file) if file else ref.at.file)
        if path not in self._documents:
            if not os.path.isfile(path):
                raise ref.error("bad-ref", f"there is no file {path}")
            self._documents[path] = _read_schema(Path(path), self._problems)
        node = self._documents[path]
        steps = tuple(step.replace("~1", "/").replace("~0", "~") for step in unquote(pointer).split("/")[1:])
        for step in steps:
            inside = {str(index): item for index, item in enumerate(node.items())} if node.is_list else {}
            inside |= {entry.name: entry.value for entry in node.entries()} if node.is_mapping else {}
            if step not in inside:
                raise ref.error("bad-ref", f"{path} has no `{step}` there{suggest(step, inside)}")
            node = inside[step]
        return (path, steps), node

    def _schema(self, keys: Mapping[str, Node], at: Location) -> Shape:
        for name in _UNSUPPORTED:
            if name in keys and not (name.startswith("unevaluated") and keys[name].value is True):
                self._problems.add(keys[name].at, "unsupported-keyword", f"`{name}` has no equal in a spec")
        parts = [self._typed(keys, at)]
        if "$ref" in keys:
            parts.append(self._reference(keys["$ref"]))
        parts += map(self.convert, keys["allOf"].items() if "allOf" in keys else ())
        for choice in ("anyOf", "oneOf"):
            if choice in keys:
                parts.append(Union(members=tuple(map(self.convert, keys[choice].items())), at=at))
        shape = parts[0]
        for part in parts[1:]:
            shape = intersect(shape, part, lambda name: self._named(name, at), at)
        if keys.get("nullable", Node(None, at)).value is True:
            shape = Union(members=(shape, Scalar(kind="null")), at=at)
        return replace(
            shape,
            description=keys["description"].wording().strip() if "description" in keys else shape.description,
            deprecated="" if "deprecated" in keys and keys["deprecated"].value is True else None,
            at=at,
        )

    def _typed(self, keys: Mapping[str, Node], at: Location) -> Shape:
        keywords = read_keywords({name: keys[name] for name in keys.keys() & KEYWORDS.keys()}, self._problems)
        if "type" in keys:
            names = [
                "null" if one.value is None else one.choice(_TYPES) for one in keys["type"].one_or_more()
            ]
        else:
            names = list(dict.fromkeys(kind for name, kind in _IMPLIED_TYPE.items() if name in keys))
        members = tuple(self._of_type(name, keys, at) for name in names)
        if not members:
            values = [keywords["const"]] if "const" in keywords else keywords.get("enum", [])
            members = (Scalar(kind=kind_for(values), at=at),)
        shape = members[0] if len(members) == 1 else Union(members=members, at=at)
        if isinstance(shape, Tuple):
            keywords = {k: v for k, v in keywords.items() if k not in ("minItems", "maxItems")}
        return replace(shape, keywords=MappingProxyType(keywords))

    def _of_type(self, name: str, keys: Mapping[str, Node], at: Location) -> Shape:
        if name == "object":
            return self._object(keys, at)
        if name == "array":
            return self._array(keys, at)
        return Scalar(kind=cast(ScalarKind, name), at=at)

    def _object(self, keys: Mapping[str, Node], at: Location) -> Shape:
        required = [item.text() for item in keys["required"].items()] if "required" in keys else []
        entries = keys["properties"].entries() if "properties" in keys else ()
        shapes = {entry.name: self.convert(entry.value) for entry in entries}
        rest = self.convert(keys["additionalProperties"]) if "additionalProperties" in keys else ANY
        shapes |= {name: rest for name in required if name not in shapes}
        if not shapes and rest != NOTHING:
            return Map(values=rest, at=at)
        if replace(rest, description="") not in (ANY, NOTHING):
            message = "a type has either fields or values of one type, so this cannot go with `properties`"
            raise keys["additionalProperties"].error("unsupported-keyword", message)
        fields = tuple(Field(name, shape, name in required) for name, shape in shapes.items())
        return Record(fields=fields, strict=rest == NOTHING, at=at)

    def _array(self, keys: Mapping[str, Node], at: Location) -> Shape:
        is_draft_7 = "items" in keys and keys["items"].is_list
        prefix, rest = ("items", "additionalItems") if is_draft_7 else ("prefixItems", "items")
        if prefix not in keys:
            return Array(items=self.convert(keys[rest]) if rest in keys else ANY, at=at)
        items = tuple(map(self.convert, keys[prefix].items()))
        least, most = (keys[name].value if name in keys else None for name in ("minItems", "maxItems"))
        if least != len(items) or not (most == least or (rest in keys and keys[rest].value is False)):
            message = f"a tuple has one length; this needs `minItems` and `maxItems` of {len(items)}"
            raise keys[prefix].error("unsupported-keyword", message)
        return Tuple(items=items, at=at)


def _read_schema(path: Path, problems: Problems) -> Node:
    """YAML's parser gives positions, but refuses a little valid JSON, such as escaped surrogate pairs."""
    text = read_text(path)
    try:
        return parse_document(text, str(path), problems)
    except SpecError as error:
        if error.problems[0].code != "yaml-syntax" or path.suffix != ".json":
            raise
    try:
        return _as_node(json.loads(text), Location(str(path)))
    except json.JSONDecodeError as error:
        at = Location(str(path), error.lineno, error.colno)
        raise mistake(at, "json-syntax", f"not valid JSON: {error.msg}") from None


def _as_node(value: Any, at: Location) -> Node:
    if isinstance(value, dict):
        return Node(
            {key: Entry(key, Node(key, at, key), _as_node(item, at)) for key, item in value.items()}, at
        )
    if isinstance(value, list):
        return Node([_as_node(item, at) for item in value], at)
    return Node(value, at, value if isinstance(value, str) else json.dumps(value))
