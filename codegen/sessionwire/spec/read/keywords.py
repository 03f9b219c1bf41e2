"""The keywords that limit or annotate a value: which exist, what each takes and what it applies to."""

from collections.abc import Callable, Mapping
from typing import Any

from sessionwire.spec.cel import syntax as cel_syntax
from sessionwire.spec.checks import compile_check
from sessionwire.spec.nodes import Node
from sessionwire.spec.problems import Problems, suggest
from sessionwire.spec.read.derived import spell_out
from sessionwire.spec.shapes import Check

MAX_CHECK_LENGTH = 2000

_CEL_TYPES = {"bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"}
_CEL_FUNCTIONS = {
    *cel_syntax.MACROS,
    *("has", "size", "chars", "contains", "startsWith", "endsWith", "matches"),
    *("bool", "int", "double", "string", "dyn", "type", "duration", "timestamp"),
}


def _count(node: Node) -> int:
    if not 0 <= node.integer() < 2**53:
        raise node.error("bad-value", "expected a count: zero or more, and below 2^53")
    return node.integer()


def _positive(node: Node) -> float:
    if node.number() <= 0:
        raise node.error("bad-value", "expected a number above zero")
    return node.number()


def _choices(node: Node) -> list[Any]:
    if not node.items():
        raise node.error("bad-value", "an `enum` needs at least one value")
    return list({repr(value): value for value in node.plain()}.values())


def _pattern(node: Node) -> str:
    import jsonschema_rs

    try:
        jsonschema_rs.Draft202012Validator({"pattern": node.wording()})
    except ValueError:
        raise node.error("bad-pattern", "this is not an ECMA-262 regular expression") from None
    return node.wording()


_STRING, _SIZED, _NUMBER = ("string",), ("string", "bytes"), ("number", "integer")

KEYWORDS: Mapping[str, tuple[Callable[[Node], Any], tuple[str, ...]]] = {
    # keyword: (its reader, the types that it says something about; none listed means all)
    "const": (Node.plain, ()),
    "enum": (_choices, ()),
    "default": (Node.plain, ()),
    "title": (Node.wording, ()),
    "$comment": (Node.wording, ()),
    "format": (Node.text, ()),
    "readOnly": (Node.boolean, ()),
    "writeOnly": (Node.boolean, ()),
    "minLength": (_count, _STRING),
    "maxLength": (_count, _STRING),
    "pattern": (_pattern, _STRING),
    "contentEncoding": (Node.text, _STRING),
    "contentMediaType": (Node.text, _STRING),
    "minBytes": (_count, _SIZED),
    "maxBytes": (_count, _SIZED),
    "minimum": (Node.number, _NUMBER),
    "maximum": (Node.number, _NUMBER),
    "exclusiveMinimum": (Node.number, _NUMBER),
    "exclusiveMaximum": (Node.number, _NUMBER),
    "multipleOf": (_positive, _NUMBER),
    "minItems": (_count, ("array",)),
    "maxItems": (_count, ("array",)),
    "uniqueItems": (Node.boolean, ("array",)),
    "minProperties": (_count, ("object",)),
    "maxProperties": (_count, ("object",)),
}

RANGES = [("minimum", "maximum")] + [
    (f"min{n}", f"max{n}") for n in ("Length", "Bytes", "Items", "Properties")
]

UNSUPPORTED = {
    "optional": "end the field's name in `?`",
    "nullable": "write `T | null`",
    "unevaluatedProperties": "write `strict: true`",
    "$defs": "declare them under `types`",
    **dict.fromkeys(
        [
            *("not", "if", "then", "else", "contains", "minContains", "maxContains", "unevaluatedItems"),
            *("propertyNames", "patternProperties", "dependentRequired", "dependentSchemas"),
        ],
        "say it in CEL under `checks`",
    ),
}
"""Keywords of JSON Schema and OpenAPI that the language says in another way."""


def read_keywords(keys: Mapping[str, Node], problems: Problems) -> dict[str, Any]:
    found = {}
    for name, (read, _) in KEYWORDS.items():
        if name in keys:
            with problems.collect():
                found[name] = read(keys[name])
    for low, high in RANGES:
        if low in found and high in found and found[low] > found[high]:
            problems.add(keys[high].at, "empty-range", f"`{high}` is below `{low}`, so no value fits")
    with problems.collect():
        spell_out(keys, found)
    return found


def read_deprecated(node: Node) -> str | None:
    if isinstance(node.value, bool):
        return "" if node.value else None
    return node.wording().strip()


def read_checks(node: Node, problems: Problems) -> tuple[Check, ...]:
    checks = []
    for item in node.one_or_more():
        with problems.collect():
            keys = item.keyed(problems, ["message"], ["expr"]) if item.is_mapping else {"expr": item}
            expr = _expression(keys["expr"])
            message = keys["message"].wording().strip() if "message" in keys else f"must satisfy {expr}"
            checks.append(Check(expr, message, keys["expr"].at))
    return tuple(checks)


def _expression(node: Node) -> str:
    expr = node.text().strip()
    if len(expr) > MAX_CHECK_LENGTH:
        raise node.error("too-large", f"a check may have at most {MAX_CHECK_LENGTH:,} characters")
    try:
        tree = cel_syntax.parse(expr)
        variables = compile_check(expr).variables()
    except ValueError as error:
        raise node.error("bad-check", f"not valid CEL: {str(error).splitlines()[0]}") from None
    if "self" not in variables:
        raise node.error("bad-check", "a check must speak of `self`, the value being checked")
    _check_names(tree, {"self"}, node)
    return expr


def _check_names(tree: cel_syntax.Expr, bound: set[str], node: Node) -> None:
    """At run time an unknown name would only make the check fail, for every value."""
    if isinstance(tree, cel_syntax.Name) and tree.name not in bound | _CEL_TYPES:
        raise node.error("bad-check", f"unknown name `{tree.name}`; a field is `self.{tree.name}`")
    if isinstance(tree, cel_syntax.Call):
        if tree.function not in _CEL_FUNCTIONS:
            hint = suggest(tree.function, _CEL_FUNCTIONS)
            raise node.error("bad-check", f"unknown function `{tree.function}`{hint}")
        if tree.function in cel_syntax.MACROS and tree.args and isinstance(tree.args[0], cel_syntax.Name):
            bound = bound | {tree.args[0].name}
    for child in cel_syntax.children(tree):
        _check_names(child, bound, node)
