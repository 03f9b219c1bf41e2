"""JSON Schema keywords as TypeScript conditions, with the words for breaking each."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sessionwire.emit.typescript.patterns import PatternError, from_ecma
from sessionwire.emit.typescript.source import literal
from sessionwire.spec.problems import mistake
from sessionwire.spec.shapes import Shape
from sessionwire.spec.syntaxes import pattern_demand


class Limit(NamedTuple):
    kind: str
    """The kind of JSON value that it applies to. Other kinds pass."""
    broken: str
    demand: str
    """Follows "must"."""


_LIMITS = {
    "minimum": Limit("number", "{value} < {n}", "be at least {n}"),
    "maximum": Limit("number", "{value} > {n}", "be at most {n}"),
    "exclusiveMinimum": Limit("number", "{value} <= {n}", "be more than {n}"),
    "exclusiveMaximum": Limit("number", "{value} >= {n}", "be less than {n}"),
    "multipleOf": Limit("number", "!isMultiple({value}, {n})", "be a multiple of {n}"),
    "minLength": Limit("string", "codePoints({value}) < {n}", "have at least {n} character{s}"),
    "maxLength": Limit(
        "string", "{value}.length > {n} && codePoints({value}) > {n}", "have at most {n} character{s}"
    ),
    "minBytes": Limit("string", "byteLength({value}) < {n}", "have at least {n} byte{s}"),
    "maxBytes": Limit("string", "byteLength({value}) > {n}", "have at most {n} byte{s}"),
    "pattern": Limit("string", "!{n}.test({value})", "match {n}"),
    "minItems": Limit("array", "{value}.length < {n}", "have at least {n} item{s}"),
    "maxItems": Limit("array", "{value}.length > {n}", "have at most {n} item{s}"),
    "uniqueItems": Limit("array", "hasRepeats({value})", "not repeat an item"),
    "minProperties": Limit("object", "fieldCount({value}) < {n}", "have at least {n} field{s}"),
    "maxProperties": Limit("object", "fieldCount({value}) > {n}", "have at most {n} field{s}"),
}
_NOT_EMPTY = Limit("string", '{value} === ""', "not be empty")
_ANNOTATIONS = {
    "default",
    "$comment",
    "format",
    "title",
    "readOnly",
    "writeOnly",
    "contentEncoding",
    "contentMediaType",
}


def limits(shape: Shape, value: str) -> Iterator[Limit]:
    """The shape's own limits on the expression `value`, apart from `enum` and `const`."""
    for keyword in sorted(shape.keywords.keys() - _LIMITS.keys() - _ANNOTATIONS - {"enum", "const"}):
        raise mistake(shape.at, "untranslatable-keyword", f"`{keyword}` cannot be checked in TypeScript")
    for keyword, limit in _LIMITS.items():
        bound = shape.keywords.get(keyword, False)
        if bound is False:
            continue
        kind, broken, demand = _NOT_EMPTY if (keyword, bound) == ("minLength", 1) else limit
        n = _pattern(shape) if keyword == "pattern" else literal(bound)
        if keyword == "pattern":
            demand = pattern_demand(shape.keywords) or demand
        yield Limit(kind, broken.format(value=value, n=n), demand.format(n=n, s="" if bound == 1 else "s"))


def stated_limits(shape: Shape) -> list[str]:
    return [limit.demand for limit in limits(shape, "value")]


def _pattern(shape: Shape) -> str:
    try:
        return from_ecma(shape.keywords["pattern"])
    except PatternError as error:
        raise mistake(shape.at, "untranslatable-pattern", f"{error}; write it in ECMA-262 syntax") from None


def choices(shape: Shape) -> Sequence[Any] | None:
    """The only values that the shape's own `enum` and `const` allow, if it has either."""
    listed: Sequence[Any] | None = shape.keywords.get("enum")
    if "const" not in shape.keywords:
        return listed
    const = shape.keywords["const"]
    return [const] if listed is None else [value for value in listed if _same(value, const)]


def kind_of(value: Any) -> str:
    if isinstance(value, Mapping):
        return "object"
    return {type(None): "null", bool: "boolean", str: "string", int: "number", float: "number"}.get(
        type(value), "array"
    )


def _same(a: Any, b: Any) -> bool:
    """JSON's equality, under which `true` is not 1."""
    if kind_of(a) != kind_of(b):
        return False
    if kind_of(a) == "object":
        return a.keys() == b.keys() and all(_same(a[name], b[name]) for name in a)
    if kind_of(a) == "array":
        return len(a) == len(b) and all(map(_same, a, b))
    return bool(a == b)
