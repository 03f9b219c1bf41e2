"""The one shape that means what two do together (`allOf`), and whether two share a value (`oneOf`)."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, product
from types import MappingProxyType
from typing import Any

from sessionwire.spec.problems import Location, mistake
from sessionwire.spec.read.keywords import KEYWORDS
from sessionwire.spec.shapes import Array, Field, Map, Record, Ref, Scalar, Shape, Tuple, Union
from sessionwire.spec.traverse import kind_of

ANY = Scalar(kind="any")
NOTHING = Union(members=())
MAX_STEPS = 20_000

Lookup = Callable[[str], Shape]


def bare(shape: Shape) -> Shape:
    """The structure alone, without limits or prose."""
    return replace(shape, keywords={}, checks=(), description="", examples=(), deprecated=None)


def is_anything(shape: Shape) -> bool:
    return bare(shape) == ANY and not shape.checks and not any(map(is_limit, shape.keywords))


def is_limit(keyword: str) -> bool:
    return keyword in ("const", "enum") or (bool(KEYWORDS[keyword][1]) and not keyword.startswith("content"))


def intersect(left: Shape, right: Shape, lookup: Lookup, at: Location) -> Shape:
    try:
        return _Intersection(lookup, at).both(left, right)
    except RecursionError:
        raise mistake(at, "too-deep", "these recursive schemas cannot be combined into one type") from None


def options(shape: Shape, lookup: Lookup) -> list[Shape]:
    """What a value can be, with names followed and unions flattened. Bears types that contain themselves."""
    found, pending, seen = [], [shape], set()
    while pending:
        current = pending.pop()
        if isinstance(current, Union):
            pending += current.members[::-1]
        elif not isinstance(current, Ref):
            found.append(current)
        elif current.name not in seen:
            seen.add(current.name)
            pending.append(lookup(current.name))
    return found


def constants(shape: Shape, lookup: Lookup) -> list[Any] | None:
    """Every value that a shape allows, if it lists them."""
    listed = [_listed(one.keywords) for one in options(shape, lookup)]
    if (own := _listed(shape.keywords)) is not None or None in listed:
        return own
    return [value for values in listed for value in values or ()]


def exclusive(members: Sequence[Shape], lookup: Lookup) -> bool:
    """Whether it is certain that no value fits two of these, so that `oneOf` means `anyOf`."""
    tags = [_tag(member, lookup) for member in members]
    if all(tags) and len({tag[0] for tag in tags if tag}) == 1 and len(set(tags)) == len(tags):
        return True
    return all(_disjoint(one, two, lookup, depth=2) for one, two in combinations(members, 2))


def _tag(shape: Shape, lookup: Lookup) -> tuple[str | None, str] | None:
    """A constant text that marks a shape, and its field if any. It spares comparing every pair."""
    if len(choices := options(shape, lookup)) != 1:
        return None
    [only] = choices
    marks: list[tuple[str | None, Shape]] = [(None, only)]
    if isinstance(only, Record):
        marks += [(field.name, field.shape) for field in only.fields if field.required]
    texts = ((name, one.keywords.get("const")) for name, one in marks)
    return next(((name, text) for name, text in texts if isinstance(text, str)), None)


def _disjoint(left: Shape, right: Shape, lookup: Lookup, depth: int) -> bool:
    ours, theirs = constants(left, lookup), constants(right, lookup)
    if ours is not None and theirs is not None:
        return not _common(ours, theirs)
    pairs = product(options(left, lookup), options(right, lookup))
    return all(_apart(one, two, lookup, depth) for one, two in pairs)


def _apart(left: Shape, right: Shape, lookup: Lookup, depth: int) -> bool:
    if isinstance(left, Record) and isinstance(right, Record):
        return depth > 0 and any(
            _disjoint(field.shape, _field(other, field.name).shape, lookup, depth - 1)
            for record, other in ((left, right), (right, left))
            for field in record.fields
            if field.required
        )
    kinds = {_kind(left), _kind(right)}
    return len(kinds) == 2 and "any" not in kinds


def _kind(shape: Shape) -> str:
    if isinstance(shape, Scalar):
        return "number" if shape.kind == "integer" else shape.kind
    return "array" if isinstance(shape, Array | Tuple) else "object"


def _field(record: Record, name: str) -> Field:
    return record.field(name) or Field(name, NOTHING if record.strict else ANY, required=False)


def _listed(keywords: Mapping[str, Any]) -> list[Any] | None:
    return [keywords["const"]] if "const" in keywords else keywords.get("enum")


def _common(ours: list[Any], theirs: list[Any]) -> list[Any]:
    return [one for one in ours if any(one == two and kind_of(one) == kind_of(two) for two in theirs)]


class _Intersection:
    def __init__(self, lookup: Lookup, at: Location) -> None:
        self._lookup = lookup
        self._at = at
        self._steps = 0

    def both(self, left: Shape, right: Shape) -> Shape:
        self._steps += 1
        if self._steps > MAX_STEPS:
            raise mistake(self._at, "too-large", "these schemas combine in too many ways")
        if left == ANY or right in (left, ANY):
            return right if left == ANY else left
        shape = self._structure(bare(left), bare(right))
        keywords = self._keywords(self._keywords(shape.keywords, left.keywords), right.keywords)
        if shape == NOTHING or keywords.get("enum") == []:
            return NOTHING
        return replace(
            shape,
            keywords=MappingProxyType(keywords),
            checks=tuple(dict.fromkeys(shape.checks + left.checks + right.checks)),
            description=left.description or right.description or shape.description,
            deprecated=right.deprecated if left.deprecated is None else left.deprecated,
            examples=(),
        )

    def _structure(self, left: Shape, right: Shape) -> Shape:
        if ANY in (left, right) or left == right:
            return right if left == ANY else left
        if isinstance(left, Ref):
            named = self._lookup(left.name)
            return self._by_name(left, named, self.both(named, right))
        if isinstance(right, Ref):
            named = self._lookup(right.name)
            return self._by_name(right, named, self.both(left, named))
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
            case Tuple(), Array():
                return replace(left, items=tuple(self.both(item, right.items) for item in left.items))
            case Tuple(), Tuple() if len(left.items) == len(right.items):
                return replace(left, items=tuple(map(self.both, left.items, right.items)))
            case Record(), Map() if left.strict or is_anything(right.values):
                values = ANY if is_anything(right.values) else right.values
                fields = (replace(field, shape=self.both(field.shape, values)) for field in left.fields)
                return replace(left, fields=tuple(fields))
            case Record(), Map():
                message = "a type has either fields or values of one type, so these cannot be combined"
                raise mistake(self._at, "unsupported-keyword", message)
            case (Map(), Record()) | (Array(), Tuple()):
                return self._structure(right, left)
        return NOTHING

    @staticmethod
    def _by_name(ref: Ref, named: Shape, narrowed: Shape) -> Shape:
        """A type keeps its name when the other side adds nothing to it."""
        return ref if narrowed == replace(named, examples=narrowed.examples) else narrowed

    def _either(self, members: list[Shape]) -> Shape:
        possible = tuple(member for member in members if member != NOTHING)
        return possible[0] if len(possible) == 1 else Union(members=possible, at=self._at)

    def _records(self, left: Record, right: Record) -> Shape:
        fields = []
        for name in dict.fromkeys(field.name for field in (*left.fields, *right.fields)):
            one, two = _field(left, name), _field(right, name)
            fields.append(Field(name, self.both(one.shape, two.shape), one.required or two.required))
        if any(field.required and field.shape == NOTHING for field in fields):
            return NOTHING
        strict = left.strict or right.strict
        kept = tuple(field for field in fields if not strict or field.shape != NOTHING)
        return replace(left, fields=kept, strict=strict)

    def _keywords(self, left: Mapping[str, Any], right: Mapping[str, Any]) -> dict[str, Any]:
        merged = {**left, **right}
        for name in left.keys() & right.keys() - {"const", "enum"}:
            one, two = left[name], right[name]
            if name.startswith(("min", "exclusiveMin", "unique")):
                merged[name] = max(one, two)
            elif name.startswith(("max", "exclusiveMax")):
                merged[name] = min(one, two)
            elif one != two and is_limit(name):
                raise mistake(self._at, "unsupported-keyword", f"a type cannot have two values of `{name}`")
        ours, theirs = _listed(left), _listed(right)
        if ours is not None and theirs is not None:
            merged = {name: value for name, value in merged.items() if name not in ("const", "enum")}
            common = _common(ours, theirs)
            merged |= {"const": common[0]} if len(common) == 1 else {"enum": common}
        return merged
