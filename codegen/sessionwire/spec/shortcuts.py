"""Evaluates the commonest CEL without the library, which first copies every variable that it is given.

A shortcut gives CEL's own result or none. Whatever is unusual (an absent field, mixed types, a very large
number, half a surrogate pair) raises one of `UNSURE`, and the library decides.
"""

import operator
import re
from collections.abc import Callable, Mapping
from typing import Any

from sessionwire.spec import cel_syntax
from sessionwire.spec.cel_syntax import Call, Constant, ListOf, Name, Operation, Select

Shortcut = Callable[[Mapping[str, Any]], Any]

UNSURE = (LookupError, TypeError)
SURROGATE = re.compile("[\ud800-\udfff]")

_EXACT = 2**53
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_TYPE_NAMES = {"bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"}


def _distinct(items: Any) -> list[Any]:
    try:
        return list(dict.fromkeys(items[:]))
    except TypeError:  # Lists and maps cannot be keys.
        return [item for index, item in enumerate(items) if item not in items[:index]]


LIST_FUNCTIONS: Mapping[str, Callable[[Any], Any]] = {
    "distinct": _distinct,
    "reverse": lambda items: items[::-1],
    "sort": sorted,
}


class _Unsupported(Exception):
    pass


def shortcut(source: str) -> Shortcut | None:
    """None if the expression uses anything that is left to the library."""
    if "\\" in source:  # The library has its own way with some escapes.
        return None
    try:
        return _value(cel_syntax.parse(source))
    except (_Unsupported, cel_syntax.CelSyntaxError):
        return None


def _plain(value: Any) -> Any:
    """A scalar, or a list of them, that CEL would take in and give back unchanged."""
    kind = type(value)
    if kind is str:
        if value.isascii() or not SURROGATE.search(value):
            return value
    elif kind is bool or value is None or ((kind is int or kind is float) and -_EXACT < value < _EXACT):
        return value
    elif kind is list:
        return [_plain(item) for item in value]
    raise TypeError


def _value(node: cel_syntax.Expr) -> Shortcut:
    """What it gives is plain."""
    match node:
        case Constant(value) if not isinstance(value, int | float) or value < _EXACT:
            return lambda scope: value
        case Select(Name(name), field) if name not in _TYPE_NAMES:
            return lambda scope: _plain(scope[name][field])
        case Name() | Select():
            read = _place(node)
            return lambda scope: _plain(read(scope))
        case ListOf(items):
            parts = [_value(item) for item in items]
            return lambda scope: [part(scope) for part in parts]
        case Call("has", (Select(target, name),), None):
            read = _place(target)
            return lambda scope: dict.__contains__(read(scope), name)
        case Call("size", (Name() | Select() as target,), None):
            read = _place(target)
            return lambda scope: len(_of(read(scope), list, str))
        case Call("size", (operand,), None):
            inner = _value(operand)
            return lambda scope: len(_of(inner(scope), list, str))
        case Call(name) if name in LIST_FUNCTIONS and len(given := cel_syntax.children(node)) == 1:
            inner, function = _value(given[0]), LIST_FUNCTIONS[name]
            return lambda scope: function(_of(inner(scope), list))
        case Call("map", (Name(name), body), Name() | Select() as target):
            read, each = _place(target), _value(body)
            return lambda scope: [each({**scope, name: item}) for item in _of(read(scope), list)]
        case Operation("!", (operand,)):
            inner = _value(operand)
            return lambda scope: not _of(inner(scope), bool)
        case Operation("?:", operands):
            test, then, otherwise = map(_value, operands)
            return lambda scope: then(scope) if _of(test(scope), bool) else otherwise(scope)
        case Operation("==" | "!=" as sign, (Select() as left, Constant(str(text)))) if text.isascii():
            read, wanted = _place(left), sign == "=="
            return lambda scope: (read(scope) == text) is wanted
        case Operation("in", (left, Name() | Select() as right)):
            item, read = _value(left), _place(right)
            return lambda scope: _is_among(item(scope), read(scope))
        case Operation(sign, (left, right)):
            return _binary(sign, _value(left), _value(right))
    raise _Unsupported


def _place(node: cel_syntax.Expr) -> Shortcut:
    """Reads `a.b.c` as it stands."""
    match node:
        case Name(name) if name not in _TYPE_NAMES:
            return operator.itemgetter(name)
        case Select(Name(name), field) if name not in _TYPE_NAMES:
            return lambda scope: scope[name][field]
        case Select(target, field):
            read = _place(target)
            return lambda scope: read(scope)[field]
    raise _Unsupported


def _binary(sign: str, left: Shortcut, right: Shortcut) -> Shortcut:
    if sign == "&&":
        return lambda scope: _of(left(scope), bool) and _of(right(scope), bool)
    if sign == "||":
        return lambda scope: _of(left(scope), bool) or _of(right(scope), bool)
    if sign in ("==", "!="):
        wanted = sign == "=="
        return lambda scope: _equal(left(scope), right(scope)) is wanted
    if order := _ORDERS.get(sign):
        return lambda scope: order(_of(left(scope), int, float), _of(right(scope), int, float))
    if sign == "in":
        return lambda scope: _is_among(left(scope), right(scope))
    if sign == "+":
        return lambda scope: _sum(left(scope), right(scope))
    raise _Unsupported


def _of(value: Any, kind: type, other: type | None = None) -> Any:
    if type(value) is kind or type(value) is other:
        return value
    raise TypeError


def _equal(left: Any, right: Any) -> bool:
    if type(left) is list and type(right) is list:
        return len(left) == len(right) and all(map(_equal, left, right))
    return bool(left == right) and (type(left) is bool) is (type(right) is bool)


def _is_among(item: Any, items: Any) -> bool:
    if type(item) is str and item.isascii() and type(items) is list:
        return item in items
    raise TypeError


def _sum(left: Any, right: Any) -> Any:
    if type(left) is type(right) and type(left) in (str, list):
        return left + right
    return _plain(_of(left, int) + _of(right, int))
