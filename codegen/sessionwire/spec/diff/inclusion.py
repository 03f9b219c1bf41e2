"""Whether every value of one shape fits another, and if not, what stands in the way.

The answer errs only toward "no". It takes a value of the first shape to use no field that the shape does
not declare: otherwise no optional field could ever be added.
"""

import json
import operator
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any, Literal

from sessionwire.spec.judge import Judge
from sessionwire.spec.model import Spec
from sessionwire.spec.problems import Location
from sessionwire.spec.shapes import Array, Map, Record, Ref, Scalar, Shape, Tuple, Union
from sessionwire.spec.traverse import JSON_KINDS, kinds

_FLOORS = ("minLength", "minBytes", "minItems", "minProperties")
_CEILINGS = ("maxLength", "maxBytes", "maxItems", "maxProperties")
_APPLIES_TO = {
    **dict.fromkeys(
        ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"), ("integer",)
    ),
    **dict.fromkeys(("minLength", "maxLength", "pattern"), ("string",)),
    **dict.fromkeys(("minBytes", "maxBytes"), ("string", "bytes")),
    **dict.fromkeys(("minItems", "maxItems", "uniqueItems"), ("array",)),
    **dict.fromkeys(("minProperties", "maxProperties"), ("object",)),
    **dict.fromkeys(("enum", "const"), (*JSON_KINDS,)),
}
_FEW: dict[str, list[Any]] = {"boolean": [True, False], "null": [None]}
_ANYTHING = Scalar(kind="any")


@dataclass(frozen=True)
class Gap:
    kind: Literal["must", "must not", "undeclared"]
    """What the second shape demands or forbids; or a field of the first that it lets by without declaring."""
    what: str
    places: tuple[Location, Location]
    path: str = ""


@dataclass(frozen=True)
class _Option:
    """One thing that a value may be, with the limits of every name and union that led to it."""

    shape: Shape
    layers: tuple[Mapping[str, Any], ...]
    checks: frozenset[str]

    def limits(self, keyword: str) -> list[Any]:
        return [layer[keyword] for layer in self.layers if keyword in layer]


def _options(spec: Spec, shape: Shape, outer: _Option | None = None) -> Iterator[_Option]:
    checks = frozenset(check.expr for check in shape.checks)
    here = _Option(
        shape, (*(outer.layers if outer else ()), shape.keywords), checks | (outer.checks if outer else set())
    )
    if isinstance(shape, Ref | Union):
        for inner in [spec.named(shape.name).shape] if isinstance(shape, Ref) else shape.members:
            yield from _options(spec, inner, here)
    else:
        yield here


def _blocks(gaps: list[Gap]) -> int:
    return sum(gap.kind != "undeclared" for gap in gaps)


class Inclusion:
    def __init__(self, first: Spec, second: Spec) -> None:
        self._first, self._second = first, second
        self._judges = Judge(first), Judge(second)
        self._settled: dict[tuple[int, int, bool], tuple[Shape, Shape, list[Gap]]] = {}
        """A pair that is being compared counts as fitting, which is what ends a recursion."""

    def gaps(self, a: Shape, b: Shape, checked: bool = False) -> list[Gap]:
        """`checked` means that a CEL check reads the value, and so tells an integer from a number."""
        key = id(a), id(b), checked
        if key not in self._settled:
            assumed_from = len(self._settled)
            self._settled[key] = a, b, []
            found = [
                gap for option in _options(self._first, a) for gap in self._option(a, option, b, checked)
            ]
            if _blocks(found):  # What seemed to fit may have rested on this pair.
                for later in list(self._settled)[assumed_from:]:
                    if not _blocks(self._settled[later][2]):
                        del self._settled[later]
            self._settled[key] = a, b, list({replace(gap, path=""): gap for gap in reversed(found)}.values())
        return self._settled[key][2]

    def _option(self, whole: Shape, a: _Option, b: Shape, checked: bool) -> list[Gap]:
        places = a.shape.at, self._second.resolve(b).at
        if (values := _few_values(a)) is not None and not checked:
            valid = (value for value in values if self._judges[0].value(whole, value) is None)
            refused = (value for value in valid if self._judges[1].value(b, value) is not None)
            return [Gap("must not", f"be {json.dumps(value)}", places) for value in refused]
        candidates = [one for one in _options(self._second, b) if self._same_kind(a, one)]
        if not candidates:
            return [Gap("must not", f"be {_describe(a.shape)}", places)]
        if len(candidates) > 1:
            candidates = [one for one in candidates if not self._other_variant(a, one)]
            if not candidates:
                return [Gap("must not", f"have {self._tags(a, self._first)}", places)]
        return min((self._against(a, one, checked) for one in candidates), key=lambda g: (_blocks(g), len(g)))

    def _same_kind(self, a: _Option, b: _Option) -> bool:
        return bool(kinds(self._first, a.shape) & kinds(self._second, b.shape))

    def _tags(self, option: _Option, spec: Spec) -> str:
        return " and ".join(f"`{name}` {tag}" for name, tag in _constants(spec, option.shape).items())

    def _other_variant(self, a: _Option, b: _Option) -> bool:
        ours, theirs = _constants(self._first, a.shape), _constants(self._second, b.shape)
        return any(ours[name] != theirs[name] for name in ours.keys() & theirs.keys())

    def _against(self, a: _Option, b: _Option, checked: bool) -> list[Gap]:
        places = a.shape.at, b.shape.at
        demands = [f"meet `{check}`" for check in sorted(b.checks - a.checks)]
        ours = kinds(self._first, a.shape)
        for keyword, applies_to in _APPLIES_TO.items():
            for limit in b.limits(keyword) if ours.intersection(applies_to) else ():
                if not _implied(a, keyword, limit):
                    demands.append(f"meet `{keyword}: {json.dumps(limit)}`")
        checked |= bool(b.checks)
        theirs = kinds(self._second, b.shape)
        if not ours <= theirs or (checked and ours != theirs):
            return [Gap("must", f"be {_describe(b.shape)}", places)]
        return [*(Gap("must", demand, places) for demand in demands), *self._parts(a.shape, b.shape, checked)]

    def _parts(self, a: Shape, b: Shape, checked: bool) -> Iterator[Gap]:
        def inside(step: str, first: Shape, second: Shape) -> Iterator[Gap]:
            return (replace(gap, path=step + gap.path) for gap in self.gaps(first, second, checked))

        match a, b:
            case _, Scalar():
                return
            case Array(), Array():
                yield from inside("[]", a.items, b.items)
            case Tuple(), Array():
                for index, item in enumerate(a.items):
                    yield from inside(f"[{index}]", item, b.items)
            case Tuple(), Tuple() if len(a.items) == len(b.items):
                for index, pair in enumerate(zip(a.items, b.items, strict=True)):
                    yield from inside(f"[{index}]", *pair)
            case Map(), Map():
                yield from inside(".*", a.values, b.values)
            case Record(), Map():
                for field in a.fields:
                    yield from inside(f".{field.name}", field.shape, b.values)
                yield from () if a.strict else inside(".*", _ANYTHING, b.values)
            case Record(), Record():
                yield from _outline(a, b)
                for field in a.fields:
                    if other := b.field(field.name):
                        yield from inside(f".{field.name}", field.shape, other.shape)
                    elif checked:
                        yield Gap("must", "be declared", (field.shape.at, b.at), f".{field.name}")
            case _:
                yield Gap("must", f"be {_describe(b)}", (a.at, b.at))


def _outline(a: Record, b: Record) -> Iterator[Gap]:
    if b.strict and not a.strict:
        yield Gap("must not", "have unknown fields", (a.at, b.at))
    for field in b.fields:
        ours = a.field(field.name)
        if field.required and not (ours and ours.required):
            yield Gap(
                "must", "be present", (ours.shape.at if ours else a.at, field.shape.at), f".{field.name}"
            )
    for field in a.fields:
        if not b.field(field.name) and (b.strict or not field.required):
            yield Gap(
                "must not" if b.strict else "undeclared",
                "be present",
                (field.shape.at, b.at),
                f".{field.name}",
            )


def _few_values(option: _Option) -> list[Any] | None:
    listed = [*([value] for value in option.limits("const")), *option.limits("enum")]
    if listed:
        return list(listed[0])
    return _FEW.get(option.shape.kind) if isinstance(option.shape, Scalar) else None


def _constants(spec: Spec, shape: Shape) -> dict[str, str]:
    required = [field for field in shape.fields if field.required] if isinstance(shape, Record) else []
    keywords = {
        field.name: {**spec.resolve(field.shape).keywords, **field.shape.keywords} for field in required
    }
    return {name: json.dumps(each["const"]) for name, each in keywords.items() if "const" in each}


def _implied(a: _Option, keyword: str, limit: Any) -> bool:
    """Whether the limits of `a` already keep its values within this one."""
    own = a.limits(keyword)
    if keyword in _FLOORS:
        return bool(max(own, default=0) >= limit)
    if keyword in _CEILINGS:
        return any(each <= limit for each in own)
    if keyword.lower().endswith(("minimum", "maximum")):
        lower = keyword.lower().endswith("minimum")
        beyond = operator.gt if lower else operator.lt
        inclusive = a.limits("minimum" if lower else "maximum")
        exclusive = a.limits("exclusiveMinimum" if lower else "exclusiveMaximum")
        enough = exclusive if keyword.startswith("exclusive") else [*inclusive, *exclusive]
        return limit in enough or any(beyond(each, limit) for each in (*inclusive, *exclusive))
    if keyword == "multipleOf":
        return any(Fraction(str(each)) % Fraction(str(limit)) == 0 for each in own)
    return (keyword == "uniqueItems" and not limit) or json.dumps(limit) in map(json.dumps, own)


def _describe(shape: Shape) -> str:
    if isinstance(shape, Scalar):
        return {"any": "anything", "null": "null", "bytes": "bytes", "integer": "an integer"}.get(
            shape.kind, f"a {shape.kind}"
        )
    if isinstance(shape, Tuple):
        return f"an array of {len(shape.items)}"
    return {Array: "an array", Map: "a map"}.get(type(shape), "an object with declared fields")
