"""An expression that has been parsed and checked: what it reads and calls, and its value."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property
from typing import Any

from . import re2
from .compiler import FAILURES, compile_tree
from .functions import GLOBALS, METHODS, STANDARD, Functions
from .syntax import MACROS, Call, Constant, Expr, Name, Operation, Select, children, parse
from .values import TYPES, EvaluationError

_signature = cache(inspect.signature)


class Program:
    """Raises `ValueError` for bad syntax, a call in the wrong form or a bad regular expression.

    A variable or function that does not exist is an error only when it is evaluated. The caller knows which
    there will be, and can refuse the others beforehand.
    """

    def __init__(self, source: str, functions: Functions = STANDARD) -> None:
        self.tree = parse(source)
        self._functions = functions
        self._nodes = list(_walk(self.tree, frozenset()))
        for node, _ in self._nodes:
            if isinstance(node, Call):
                _check_call(node, functions)

    def variables(self) -> frozenset[str]:
        """The names that it reads, other than those of types. `type` is too good a name to reserve."""
        names = (node.name for node, bound in self._nodes if type(node) is Name and node.name not in bound)
        return frozenset(name for name in names if name == "type" or name not in TYPES)

    def functions(self) -> frozenset[str]:
        return frozenset(node.function for node, _ in self._nodes if type(node) is Call) - {*MACROS, "has"}

    def members(self, variable: str) -> frozenset[str]:
        """The `x` of each `variable.x` and `variable['x']`."""
        found = set()
        for node, bound in self._nodes:
            match node:
                case Select(Name(name), member) | Operation("[]", (Name(name), Constant(str(member)))):
                    if name == variable and name not in bound:
                        found.add(member)
        return frozenset(found)

    @cached_property
    def _run(self) -> Callable[[Mapping[str, Any]], Any]:
        return compile_tree(self.tree, self._functions)

    def evaluate(self, scope: Mapping[str, Any]) -> Any:
        """Raises `EvaluationError`."""
        try:
            return self._run(scope)
        except KeyError as error:
            raise EvaluationError(f"there is no `{error.args[0]}`") from None
        except TypeError:
            raise EvaluationError("it reads a field of something that is not a map") from None
        except FAILURES as error:
            raise EvaluationError(str(error)) from None

    def holds(self, scope: Mapping[str, Any]) -> bool:
        """Whether the expression is true. One that has no value is not."""
        try:
            return self._run(scope) is True
        except FAILURES:
            return False


def _walk(node: Expr, bound: frozenset[str]) -> Iterator[tuple[Expr, frozenset[str]]]:
    """Each node, with the variables that the macros around it bind."""
    yield node, bound
    match node:
        case Call(macro, (Name(variable), *body), target) if target and macro in MACROS:
            yield from _walk(target, bound)
            for part in body:
                yield from _walk(part, bound | {variable})
        case _:
            for child in children(node):
                yield from _walk(child, bound)


def _check_call(call: Call, functions: Functions) -> None:
    name, operands = call.function, children(call)
    if name == "has":
        if call.target or [type(operand) for operand in operands] != [Select]:
            raise ValueError("`has` takes one field, as in `has(a.b)`")
    elif name in MACROS:
        if not (call.target and len(call.args) in MACROS[name] and type(call.args[0]) is Name):
            raise ValueError(f"`{name}` takes one variable and an expression, as in `a.{name}(x, x > 0)`")
    elif name in (GLOBALS if call.target else METHODS):
        raise ValueError(f"`{name}` is called as `{f'{name}(a)' if call.target else f'a.{name}(...)'}`")
    elif name in functions:
        try:
            _signature(functions[name]).bind(*operands)
        except TypeError:
            raise ValueError(f"`{name}` does not take these arguments") from None
    match name, operands:
        case "matches", (_, Constant(str(pattern))):
            re2.compiled(pattern)
