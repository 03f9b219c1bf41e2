"""Converts JSON Schema, draft-04 to 2020-12, into shapes and named types.

A limit that cannot be carried is reported and left out, so the shape then accepts more than the schema.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from types import MappingProxyType
from typing import Any, cast

from sessionwire.spec.model import NamedType
from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.problems import Location, Problem, Problems, mistake
from sessionwire.spec.read.intersection import ANY, NOTHING, bare, exclusive, intersect, is_anything
from sessionwire.spec.read.keywords import KEYWORDS, read_checks, read_keywords
from sessionwire.spec.read.negation import complement
from sessionwire.spec.read.schema_documents import Documents, Steps, Target, keys_of
from sessionwire.spec.read.type_expressions import RESERVED, kind_for
from sessionwire.spec.shapes import Array, Field, Map, Record, Ref, Scalar, ScalarKind, Shape, Tuple, Union
from sessionwire.spec.traverse import kind_of

REF_PROPERTY = r"^\$ref$"
"""How the exports declare a field called `$ref`, which tools would take for a reference."""

_TYPES = ("string", "integer", "number", "boolean", "null", "array", "object")
_IMPLIED_TYPE = {
    **dict.fromkeys(["properties", "required", "additionalProperties"], "object"),
    **dict.fromkeys(["items", "prefixItems"], "array"),
}
_UNSUPPORTED = (
    *("if", "contains", "propertyNames", "patternProperties", "dependentRequired", "dependentSchemas"),
    *("dependencies", "unevaluatedItems", "$dynamicRef", "$recursiveRef"),
)
_ANNOTATIONS = ("description", "title", "default", "deprecated", "examples")
_JSON_FORMAT = re.compile(r"asyncapi|openapi|schema\+(json|yaml)")


class SchemaImporter:
    """Each schema that a `$ref` reaches becomes a named type, called after the last step of its pointer."""

    def __init__(self, problems: Problems, taken: Collection[str] = (), *, examples: bool = False) -> None:
        """Nothing here checks examples, so only a caller that will do so should ask for them."""
        self.types: dict[str, NamedType] = {}
        """Each comes after those that it is built on."""
        self.bases: set[str] = set()
        """The types that were merged into others."""
        self.documents = Documents(problems)
        self._problems = problems
        self._examples = examples
        self._taken = {*taken, *RESERVED}
        self._names: dict[tuple[str, Steps], str] = {}
        self._pending: dict[str, Node] = {}
        self._converting: set[str] = set()
        self._one_ofs: list[tuple[Location, tuple[Shape, ...]]] = []
        self._untyped: list[Location] = []

    def follow(self, ref: Node) -> Shape:
        """The type that a `$ref` stands for, with every type that it needs added to `types`."""
        shape = self.declare(self.documents.locate(ref))
        self.finish()
        return replace(shape, at=ref.at)

    def reserve(self, ref: Node, name: str) -> bool:
        """Have the schema that `ref` points at be called `name`, unless it already has a name."""
        target = self.documents.locate(ref)
        if (target.file, target.steps) in self._names:
            return False
        self._names[target.file, target.steps] = name
        self._pending[name] = target.node
        return True

    def declare(self, target: Target, wanted: str = "") -> Ref:
        """Give a schema a name. It is in `types` after `finish`."""
        key = (target.file, target.steps)
        if key not in self._names:
            wanted = wanted or (target.steps[-1] if target.steps else Path(target.file).name.split(".")[0])
            self._names[key] = self.fresh_name(wanted)
            self._pending[self._names[key]] = target.node
        return Ref(name=self._names[key], at=target.node.at)

    def finish(self) -> None:
        while self._pending:
            self._named(next(iter(self._pending)), Location())

    def fresh_name(self, wanted: str) -> str:
        name = stem = re.sub(r"^(?=[^A-Za-z_]|$)", "Type", re.sub(r"[^A-Za-z0-9_-]+", "_", wanted[:100]))
        count = 1
        while name in self._taken:
            name = f"{stem}{(count := count + 1)}"
        self._taken.add(name)
        return name

    def liberties(self) -> Iterator[Problem]:
        """Where the shapes read a schema otherwise than a validator would."""
        for at, members in self._one_ofs:
            if not exclusive(members, lambda name: self.types[name].shape):
                message = "`oneOf` is read as `anyOf`, so a value that fits two choices is accepted"
                yield Problem(at, "loose-one-of", message)
        for at in self._untyped:
            yield Problem(at, "implied-type", "there is no `type`; it is taken from the other keywords")

    def convert(self, node: Node, *, typed: bool = False) -> Shape:
        """`typed` says that a schema which applies to the same value gives its type."""
        with self._problems.collect():
            if isinstance(node.value, bool):
                return ANY if node.value else NOTHING
            keys = {entry.name: entry.value for entry in node.entries()}
            if "schemaFormat" in keys and "schema" in keys:
                require_json_format(keys["schemaFormat"])
                return self.convert(keys["schema"])
            if "$ref" in keys and self.documents.ignores_siblings(keys["$ref"]):
                keys = {name: keys[name] for name in ("$ref", *_ANNOTATIONS) if name in keys}
            return self._annotated(self._schema(keys, node.at, typed), keys, node.at)
        return ANY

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

    def _unsupported(self, node: Node, message: str) -> None:
        self._problems.add(node.at, "unsupported-keyword", message)

    def _schema(self, keys: Mapping[str, Node], at: Location, typed: bool) -> Shape:
        def base(name: str) -> Shape:
            self.bases.add(name)
            return self._named(name, at)

        keys = _with_ref_property(keys)
        for name in _UNSUPPORTED:
            if name in keys and keys[name].plain() not in _harmless(name):
                self._unsupported(keys[name], f"`{name}` has no equal in a spec")
        conjuncts = [keys, *map(keys_of, keys["allOf"].items() if "allOf" in keys else ())]
        typed = typed or any("type" in one or "$ref" in one for one in conjuncts)
        if not typed and keys.keys() & _IMPLIED_TYPE.keys():
            self._untyped.append(at)
        shape = self._typed(keys, at)
        for part in self._parts(keys, at, typed):
            with self._problems.collect():
                shape = intersect(shape, part, base, at)
        if "unevaluatedProperties" in keys and keys["unevaluatedProperties"].value is not True:
            shape = self._closed(shape, keys)
        if "nullable" in keys and keys["nullable"].value is True:
            shape = Union(members=(shape, Scalar(kind="null")), at=at)
        return shape

    def _parts(self, keys: Mapping[str, Node], at: Location, typed: bool) -> Iterator[Shape]:
        if "$ref" in keys:
            with self._problems.collect():
                yield replace(self.declare(self.documents.locate(keys["$ref"])), at=keys["$ref"].at)
        for node in keys["allOf"].items() if "allOf" in keys else ():
            yield self.convert(node, typed=typed)
        if "not" in keys:
            yield self._negated(keys["not"], is_object="type" in keys and keys["type"].value == "object")
        for choice in ("anyOf", "oneOf"):
            if choice in keys:
                members = tuple(self.convert(node, typed=typed) for node in keys[choice].items())
                if choice == "oneOf":
                    self._one_ofs.append((keys[choice].at, members))
                yield Union(members=members, at=at)

    def _negated(self, node: Node, *, is_object: bool) -> Shape:
        if node.plain() in ({}, True):
            return NOTHING
        if (shape := complement(node.plain(), node.at, is_object=is_object)) is None:
            self._unsupported(node, "this `not` has no equal in a spec")
        return shape or ANY

    def _closed(self, shape: Shape, keys: Mapping[str, Node]) -> Shape:
        node = keys["unevaluatedProperties"]
        others = keys.keys() & {"additionalProperties", "anyOf", *_UNSUPPORTED}
        if node.value is False and isinstance(shape, Record) and not others:
            return replace(shape, strict=True)
        self._unsupported(
            node, "`unevaluatedProperties` has no equal in a spec, except `false` on one object"
        )
        return shape

    def _annotated(self, shape: Shape, keys: Mapping[str, Node], at: Location) -> Shape:
        with self._problems.collect():
            if "description" in keys and keys["description"].value is not None:
                shape = replace(shape, description=keys["description"].wording().strip())
        if "deprecated" in keys and keys["deprecated"].value is True:
            shape = replace(shape, deprecated="")
        if "x-checks" in keys:
            shape = replace(shape, checks=shape.checks + read_checks(keys["x-checks"], self._problems))
        if self._examples and "examples" in keys and keys["examples"].is_list:
            shape = replace(shape, examples=tuple(keys["examples"].plain()))
        elif self._examples and "example" in keys:
            shape = replace(shape, examples=(keys["example"].plain(),))
        return replace(shape, at=at)

    def _typed(self, keys: Mapping[str, Node], at: Location) -> Shape:
        keywords = read_keywords(_modern(keys), self._problems)
        names = list(dict.fromkeys(kind for name, kind in _IMPLIED_TYPE.items() if name in keys))
        with self._problems.collect():
            if "type" in keys:
                listed = keys["type"].one_or_more()
                names = ["null" if one.value is None else one.choice(_TYPES) for one in listed]
        members = tuple(self._of_type(name, keys, at) for name in names)
        if not members:
            values = [keywords["const"]] if "const" in keywords else keywords.get("enum", [])
            members = (Scalar(kind=kind_for(values), at=at),)
        shape = members[0] if len(members) == 1 else Union(members=members, at=at)
        if isinstance(shape, Tuple):
            keywords = {k: v for k, v in keywords.items() if k not in ("minItems", "maxItems")}
        return replace(shape, keywords=MappingProxyType(_effective(keywords, names)))

    def _of_type(self, name: str, keys: Mapping[str, Node], at: Location) -> Shape:
        if name == "object":
            return self._object(keys, at)
        if name == "array":
            return self._array(keys, at)
        return Scalar(kind=cast(ScalarKind, name), at=at)

    def _object(self, keys: Mapping[str, Node], at: Location) -> Shape:
        required = []
        with self._problems.collect():
            required = [item.wording() for item in keys["required"].items()] if "required" in keys else []
        entries = keys["properties"].entries() if "properties" in keys else ()
        shapes = {entry.name: self.convert(entry.value) for entry in entries}
        rest: Shape = ANY
        if "additionalProperties" in keys and not keys_of(keys.get("patternProperties")):
            rest = self.convert(keys["additionalProperties"])
        shapes |= {name: rest for name in required if name not in shapes}
        strict = bare(rest) == NOTHING
        if not shapes and not strict:
            return Map(values=rest, at=at)
        if not strict and not is_anything(rest):
            message = "a type has either fields or values of one type, so this cannot go with `properties`"
            self._unsupported(keys["additionalProperties"], message)
        fields = tuple(Field(name, shape, name in required) for name, shape in shapes.items())
        return Record(fields=fields, strict=strict, at=at)

    def _array(self, keys: Mapping[str, Node], at: Location) -> Shape:
        is_draft_7 = "items" in keys and keys["items"].is_list
        prefix, more = ("items", "additionalItems") if is_draft_7 else ("prefixItems", "items")
        rest = self.convert(keys[more]) if more in keys else ANY
        if prefix not in keys:
            return Array(items=rest, at=at)
        items = tuple(map(self.convert, keys[prefix].items()))
        least, most = (keys[name].value if name in keys else None for name in ("minItems", "maxItems"))
        if least == len(items) and (most == least or rest == NOTHING):
            return Tuple(items=items, at=at)
        message = f"a tuple has one length; this needs `minItems` and `maxItems` of {len(items)}"
        self._unsupported(keys[prefix], message)
        return Array(items=ANY if rest == ANY else Union(members=(*items, rest), at=at), at=at)


def require_json_format(node: Node) -> None:
    """AsyncAPI lets a schema be in another language."""
    if not _JSON_FORMAT.search(node.text()):
        raise node.error("unsupported-format", f"`{node.text()}` is not JSON Schema, so it is not read")


def _with_ref_property(keys: Mapping[str, Node]) -> Mapping[str, Node]:
    """A pattern that matches only `$ref` is that property."""
    patterns = keys_of(keys.get("patternProperties"))
    if patterns.keys() != {REF_PROPERTY}:
        return keys
    node = patterns[REF_PROPERTY]
    entries = {entry.name: entry for entry in keys["properties"].entries()} if "properties" in keys else {}
    properties = Node({**entries, "$ref": Entry("$ref", node, node)}, node.at)
    return {name: keys[name] for name in keys if name != "patternProperties"} | {"properties": properties}


def _harmless(keyword: str) -> tuple[Any, ...]:
    """The values with which a keyword limits nothing."""
    if keyword == "propertyNames":
        return ({}, True, {"type": "string"})
    return () if keyword in ("if", "contains") else ({}, True)


def _modern(keys: Mapping[str, Node]) -> dict[str, Node]:
    """The keywords as 2020-12 and the spec language spell them."""
    found = {name: keys[name] for name in KEYWORDS if name in keys and not name.endswith("Bytes")}
    found |= {name: keys[f"x-{name}"] for name in ("minBytes", "maxBytes") if f"x-{name}" in keys}
    for exclusive_name, name in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        is_flag = exclusive_name in found and isinstance(found[exclusive_name].value, bool)
        if is_flag and found.pop(exclusive_name).value and name in found:
            found[exclusive_name] = found.pop(name)
    return found


def _effective(keywords: dict[str, Any], types: list[str]) -> dict[str, Any]:
    """Without what these types make idle, and with an `enum` of one value as a `const`."""
    if types:
        allowed = {*types, *(["integer"] if "number" in types else [])}
        idle = [name for name in keywords if KEYWORDS[name][1] and allowed.isdisjoint(KEYWORDS[name][1])]
        keywords = {name: value for name, value in keywords.items() if name not in idle}
        if possible := [value for value in keywords.get("enum", ()) if kind_of(value) in allowed]:
            keywords["enum"] = possible
    if len(keywords.get("enum", ())) == 1 and "const" not in keywords:
        keywords["const"] = keywords.pop("enum")[0]
    if "maxBytes" in keywords and keywords.get("maxLength") == keywords["maxBytes"]:
        del keywords["maxLength"]
    return keywords
