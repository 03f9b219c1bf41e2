"""Compiles a CEL check to a TypeScript expression over the helpers in `cel.ts`."""

import math

from sessionwire.emit.typescript.source import literal
from sessionwire.spec.cel import re2
from sessionwire.spec.cel.syntax import (
    MACROS,
    Bytes,
    Call,
    Constant,
    Expr,
    ListOf,
    MapOf,
    Name,
    Operation,
    Select,
    Unsigned,
    children,
)
from sessionwire.spec.cel.values import TYPES
from sessionwire.spec.checks import compile_check as program_of
from sessionwire.spec.problems import mistake, suggest
from sessionwire.spec.shapes import Check

_OPERATORS = {
    "==": "equals",
    "!=": "differs",
    "<": "less",
    "<=": "atMost",
    ">": "greater",
    ">=": "atLeast",
    "in": "isIn",
    "+": "add",
    "-": "subtract",
    "*": "multiply",
    "/": "divide",
    "%": "remainder",
    "[]": "index",
    "!": "not",
}
_FUNCTIONS = {
    **{name: name for name in ("size", "chars", "contains", "startsWith", "endsWith")},
    **{name: name for name in ("int", "double", "string", "dyn", "type")},
    "bool": "toBool",
}
_MACROS = {**{name: name for name in MACROS}, "exists_one": "existsOne"}
_KNOWN = {*_FUNCTIONS, *_MACROS, "has", "matches"}

Scope = dict[str, str]
"""The TypeScript name of each variable that a macro has bound."""


class _Unsupported(ValueError):
    pass


def compile_check(check: Check, *, converted: bool) -> str:
    """An expression in `self`, which is plain JSON unless already `converted` to a CEL value.

    Raises `SpecError` for CEL that TypeScript cannot run.
    """
    try:
        return _compile(program_of(check.expr).tree, {"self": "self"} if converted else {})
    except ValueError as error:
        message = f"this check cannot be compiled to TypeScript: {error}"
        raise mistake(check.at, "untranslatable-check", message) from None


def _compile(node: Expr, scope: Scope) -> str:
    if (path := _path_from_self(node, scope)) is not None:
        return _helper("read", "self", *map(literal, path))
    match node:
        case Constant():
            return _constant(node)
        case Bytes() | Unsigned():
            raise _Unsupported("bytes and unsigned literals are not supported")
        case Name(name) if name in scope:
            return scope[name]
        case Name(name) if name in TYPES:
            return _helper("typeNamed", literal(name))
        case Name(name):
            raise _Unsupported(f"`{name}` is not defined{suggest(name, ['self', *scope])}")
        case Select(target, field):
            return _helper("index", _compile(target, scope), literal(field))
        case ListOf(items):
            return "[" + ", ".join(_compile(item, scope) for item in items) + "]"
        case MapOf(entries):
            return _helper("mapOf", *(_compile(ListOf(entry), scope) for entry in entries))
        case Operation():
            return _operation(node, scope)
        case Call():
            return _call(node, scope)


def _helper(name: str, *args: str) -> str:
    return f"cel.{name}({', '.join(args)})"


def _path_from_self(node: Expr, scope: Scope) -> list[str] | None:
    """`self.a.b` is read straight from the JSON, so that the rest of `self` is never converted."""
    if isinstance(node, Select):
        path = _path_from_self(node.target, scope)
        return None if path is None else [*path, node.field]
    return [] if node == Name("self") and "self" not in scope else None


def _constant(node: Constant) -> str:
    if type(node.value) is int:
        return f"{node.value}n"
    return "Infinity" if node.value == math.inf else literal(node.value)


def _operation(node: Operation, scope: Scope) -> str:
    match node.operator, node.operands:
        case "<" | "<=" | ">" | ">=" | "==" | "!=", (
            Call("timestamp", (left,), None),
            Call("timestamp", (right,), None),
        ):
            instants = (_helper("instant", _compile(side, scope)) for side in (left, right))
            return _helper(_OPERATORS[node.operator], *instants)
    operands = [_compile(operand, scope) for operand in node.operands]
    match node.operator, operands:
        case "?:", [condition, then, otherwise]:
            return f"({_helper('bool', condition)} ? {then} : {otherwise})"
        case "&&" | "||", _:
            return _helper("and" if node.operator == "&&" else "or", *(f"() => {x}" for x in operands))
        case "-", [operand]:
            is_number = isinstance(node.operands[0], Constant) and operand[0].isdigit()
            return f"-{operand}" if is_number else _helper("negate", operand)
    return _helper(_OPERATORS[node.operator], *operands)


def _call(node: Call, scope: Scope) -> str:
    name = node.function
    match node:
        case Call("has", (Select(target, field),), None):
            return _helper("has", _compile(target, scope), literal(field))
        case Call() if name in _FUNCTIONS:
            return _helper(_FUNCTIONS[name], *(_compile(operand, scope) for operand in children(node)))
        case Call("matches"):
            text, pattern = children(node)
            if not (isinstance(pattern, Constant) and isinstance(pattern.value, str)):
                raise _Unsupported("the pattern of `matches` must be a string literal")
            return _helper("matches", _compile(text, scope), f"/{re2.to_ecma(pattern.value)}/u")
        case Call("map", (Name() as variable, condition, result), target):
            return _call(
                Call("map", (variable, result), Call("filter", (variable, condition), target)), scope
            )
        case Call(_, (Name(variable), body), target) if target and name in _MACROS:
            inner = {**scope, variable: f"_{variable}"}
            function = f"(_{variable}) => {_compile(body, inner)}"
            return _helper(_MACROS[name], _compile(target, scope), function)
    if name == "timestamp":
        raise _Unsupported("a `timestamp` can only be compared with another")
    raise _Unsupported(f"`{name}` is not a supported function{suggest(name, _KNOWN)}")
