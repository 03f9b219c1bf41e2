"""The one shape that means what two do together, which is how JSON Schema's `allOf` is carried over."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any

from sessionwire.spec.problems import Location, mistake
from sessionwire.spec.read.keywords import KEYWORDS
from sessionwire.spec.shapes import Array, Field, Map, Record, Ref, Scalar, Shape, Tuple, Union

ANY = Scalar(kind="any")
NOTHING = Union(members=())
MAX_STEPS = 20_000


def intersect(left: Shape, right: Shape, lookup: Callable[[str], Shape], at: Location) -> Shape:
    return _Intersection(lookup, at).both(left, right)


class _Intersection:
    def __init__(self, lookup: Callable[[str], Shape], at: Location) -> None:
        self._lookup = lookup
        self._at = at
        self._steps = 0

    def both(self, left: Shape, right: Shape) -> Shape:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise mistake(self._at, "too-large", "these schemas combine in too many ways")
        if left == right:
            return left
        bare = [replace(shape, keywords={}, description="", deprecated=None) for shape in (left, right)]
        shape = self._structure(*bare)
        if shape == NOTHING:
            return shape
        keywords = self._keywords(self._keywords(shape.keywords, left.keywords), right.keywords)
        description = right.description or left.description or shape.description
        return replace(shape, keywords=MappingProxyType(keywords), description=description)

    def _structure(self, left: Shape, right: Shape) -> Shape:
        if ANY in (left, right) or left == right:
            return right if left == ANY else left
        if isinstance(left, Ref):
            return self.both(self._lookup(left.name), right)
        if isinstance(right, Ref):
            return self.both(left, self._lookup(right.name))
        if isinstance(left, Union):
            return self._either([self.both(member, right) for member in left.members])
        if isinstance(right, Union):
            return self._either([self.both(left, member) for member in right.members])
        match left, right:
            case Scalar(kind="integer" | "number"), Scalar(kind="integer" | "number"):
                return replace(left, kind="integer")
            case Array(), Array():
                return replace(left, items=self.both(left.items, right.items))
            case Map(), Map():
                return replace(left, values=self.both(left.values, right.values))
            case Record(), Record():
                return self._records(left, right)
            case Record() | Tuple(), Map(values=inner) | Array(items=inner) if inner == ANY:
                return left if isinstance(left, Record) == isinstance(right, Map) else NOTHING
            case Map() | Array(), Record() | Tuple():
                return self._structure(right, left)
            case (Record(), Map()) | (Tuple(), Array() | Tuple()):
                raise mistake(
                    self._at, "unsupported-keyword", "these schemas cannot be combined into one type"
                )
        return NOTHING

    def _either(self, members: list[Shape]) -> Shape:
        possible = tuple(member for member in members if member != NOTHING)
        return possible[0] if len(possible) == 1 else Union(members=possible, at=self._at)

    def _records(self, left: Record, right: Record) -> Shape:
        fields = []
        for name in dict.fromkeys(field.name for field in (*left.fields, *right.fields)):
            one, two = (
                side.field(name) or Field(name, NOTHING if side.strict else ANY, required=False)
                for side in (left, right)
            )
            fields.append(Field(name, self.both(one.shape, two.shape), one.required or two.required))
        if any(field.required and field.shape == NOTHING for field in fields):
            return NOTHING
        return replace(left, fields=tuple(fields), strict=left.strict or right.strict)

    def _keywords(self, left: Mapping[str, Any], right: Mapping[str, Any]) -> dict[str, Any]:
        merged = {**left, **right}
        for name in left.keys() & right.keys():
            one, two = left[name], right[name]
            if name.startswith(("min", "exclusiveMin", "unique")):
                merged[name] = max(one, two)
            elif name.startswith(("max", "exclusiveMax")):
                merged[name] = min(one, two)
            elif name == "enum":
                merged[name] = [value for value in one if repr(value) in map(repr, two)]
            elif one != two and (KEYWORDS[name][1] or name == "const"):
                raise mistake(self._at, "unsupported-keyword", f"a type cannot have two values of `{name}`")
        return merged
