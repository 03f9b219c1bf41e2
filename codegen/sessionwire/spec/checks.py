"""Runs the CEL `checks` of a shape. CEL is imported only once a spec has one."""

import re
import sys
from functools import cache
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec
from typing import Any

_STRING_OR_SIZE = re.compile(
    r"""(?P<string>[rR](?:"[^"]*"|'[^']*')|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\bsize(?=\s*\()"""
)


def portable(expr: str) -> str:
    """Call `chars` in place of `size`: CEL counts a string's code points, but this library its bytes."""
    return _STRING_OR_SIZE.sub(lambda match: match["string"] or "chars", expr)


def plain_numbers(value: Any) -> Any:
    """JSON as a check sees it where no type is declared: a whole number is an int, if one can hold it."""
    if isinstance(value, dict):
        return {key: plain_numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [plain_numbers(item) for item in value]
    if isinstance(value, bool) or not isinstance(value, int | float) or not abs(value) <= sys.float_info.max:
        return value
    return int(value) if value % 1 == 0 and -(2**63) <= value < 2**63 else float(value)


@cache
def _engine() -> Any:
    """The library's compiled module alone. `import cel` also loads its REPL, which is slow to import."""
    package = find_spec("cel")
    found = package and PathFinder.find_spec("cel.cel", package.submodule_search_locations)
    if not (found and found.loader) or found.name in sys.modules:
        return import_module("cel.cel")
    sys.modules[found.name] = module = module_from_spec(found)
    found.loader.exec_module(module)
    return module


@cache
def compile_check(expr: str) -> Any:
    """Raises `ValueError` if `expr` is not CEL."""
    return _engine().compile(portable(expr))


def holds(expr: str, value: Any) -> bool:
    """Whether a check is true of `value`. One that cannot be evaluated does not hold."""
    try:
        return compile_check(expr).execute(_engine().Context({"self": value}, {"chars": len})) is True
    except Exception:  # The library raises a different builtin type for each kind of failure.
        return False
