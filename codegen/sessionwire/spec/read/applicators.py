"""JSON Schema's keywords that hold further schemas, such as `items`, written on a field of a spec."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Protocol

from sessionwire.spec.nodes import Node
from sessionwire.spec.problems import Location, mistake
from sessionwire.spec.read.intersection import ANY, NOTHING, bare, exclusive, intersect, is_anything, options
from sessionwire.spec.shapes import Array, Field, Map, Record, Scalar, Shape, Tuple, Union

_OBJECT_KEYS = ("properties", "required", "additionalProperties")
_ARRAY_KEYS = ("items", "prefixItems")
APPLICATORS = (*_OBJECT_KEYS, *_ARRAY_KEYS, "allOf", "anyOf", "oneOf")

_SCALARS = (Scalar(kind="string"), Scalar(kind="number"), Scalar(kind="boolean"), Scalar(kind="null"))


class Reader(Protocol):
    def subschema(self, node: Node) -> Shape: ...

    def named(self, name: str, at: Location) -> Shape: ...

    def once_read(self, check: Callable[[], None]) -> None: ...


class Applicators:
    def __init__(self, reader: Reader, keys: Mapping[str, Node], at: Location) -> None:
        self._reader = reader
        self._keys = keys
        self._at = at

    def narrow(self, shape: Shape) -> Shape:
        """`shape` is what the other keys say, or `ANY` if they name no type."""
        keys = self._keys
        if names := [name for name in _OBJECT_KEYS if name in keys]:
            shape = self._for_kind(shape, self._object(shape), Array(items=ANY), names[0])
        if names := [name for name in _ARRAY_KEYS if name in keys]:
            shape = self._for_kind(shape, self._array(), Map(values=ANY), names[0])
        for part in self._combined():
            shape = intersect(shape, part, self._lookup, self._at)
        if shape == NOTHING:
            raise mistake(self._at, "conflicting-keys", "no value fits all of these keys")
        return replace(shape, at=self._at)

    def _lookup(self, name: str) -> Shape:
        return self._reader.named(name, self._at)

    def _for_kind(self, shape: Shape, part: Shape, other: Shape, keyword: str) -> Shape:
        """A keyword about objects lets every other kind of value pass, and likewise one about arrays."""
        if shape == ANY:
            return part
        kind = Record | Map if isinstance(other, Array) else Array | Tuple
        if not any(isinstance(one, kind) or bare(one) == ANY for one in options(shape, self._lookup)):
            what = "objects" if isinstance(other, Array) else "arrays"
            message = f"`{keyword}` limits {what}, so it would have no effect here"
            raise self._keys[keyword].error("misplaced-keyword", message)
        return intersect(shape, Union(members=(part, other, *_SCALARS)), self._lookup, self._at)

    def _object(self, base: Shape) -> Shape:
        keys, read = self._keys, self._reader.subschema
        if "required" in keys and not keys["required"].is_list:
            hint = "`required` lists names; a field is required unless its name ends in `?`"
            raise keys["required"].error("unsupported-keyword", hint)
        required = [item.wording() for item in keys["required"].items()] if "required" in keys else []
        shapes: dict[str, Shape] = {}
        if "fields" in keys or "extends" in keys:
            records = [one for one in options(base, self._lookup) if isinstance(one, Record)]
            shapes = {field.name: ANY for record in records for field in record.fields}
        for entry in keys["properties"].entries() if "properties" in keys else ():
            if entry.name.endswith("?"):
                raise entry.key.error("misplaced-key", "`?` marks an optional field only under `fields`")
            shapes[entry.name] = read(entry.value)
        rest = read(keys["additionalProperties"]) if "additionalProperties" in keys else ANY
        shapes |= {name: rest for name in required if name not in shapes}
        if not shapes and rest != NOTHING:
            return Map(values=rest, at=self._at)
        if rest != NOTHING and not is_anything(rest):
            message = "a type has either fields or values of one type; say the rest in CEL under `checks`"
            raise keys["additionalProperties"].error("unsupported-keyword", message)
        fields = tuple(Field(name, shape, name in required) for name, shape in shapes.items())
        return Record(fields=fields, strict=rest == NOTHING, at=self._at)

    def _array(self) -> Shape:
        keys, read = self._keys, self._reader.subschema
        if "items" in keys and keys["items"].is_list:
            raise keys["items"].error("ambiguous-type", 'write `prefixItems`, or "[A, B]" in quotes')
        rest = read(keys["items"]) if "items" in keys else ANY
        if "prefixItems" not in keys:
            return Array(items=rest, at=self._at)
        items = tuple(map(read, keys["prefixItems"].items()))
        least, most = (keys[name].value if name in keys else None for name in ("minItems", "maxItems"))
        if least != len(items) or not (most == least or rest == NOTHING):
            message = f"a tuple has one length; this needs `minItems: {len(items)}` and `items: false`"
            raise keys["prefixItems"].error("unsupported-keyword", message)
        return Tuple(items=items, at=self._at)

    def _combined(self) -> Iterator[Shape]:
        for name in ("allOf", "anyOf", "oneOf"):
            if name in self._keys:
                members = tuple(map(self._reader.subschema, self._keys[name].items()))
                if not members:
                    raise self._keys[name].error("bad-value", f"`{name}` needs at least one entry")
                if name == "oneOf":
                    self._require_exclusive(members)
                yield from members if name == "allOf" else [Union(members=members, at=self._at)]

    def _require_exclusive(self, members: tuple[Shape, ...]) -> None:
        def check() -> None:
            if not exclusive(members, self._lookup):
                message = "a value might fit two of these; give each a constant field, or write `anyOf`"
                raise self._keys["oneOf"].error("unsupported-keyword", message)

        self._reader.once_read(check)
