"""Compiles a syntax tree to a Python function of the variables.

Text from the expression reaches the Python source only through `repr`. `&&`, `||` and each macro become a
function of their own, because they need statements.
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from . import operators
from .functions import Functions
from .syntax import (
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
from .values import TYPES, EvaluationError, Uint, as_bool, elements, well_formed

FAILURES = (EvaluationError, KeyError, TypeError, ValueError, ArithmeticError, RecursionError)
"""What compiled code raises when there is no value. Reading a field is Python's own subscript."""

_BOOL_OPERATORS = {"!", "&&", "||", "==", "!=", "<", "<=", ">", ">=", "in"}
_BOOL_CALLS = {"has", "all", "exists", "exists_one", "existsOne", "contains", "startsWith", "endsWith"}

_Locals = Mapping[str, str]
"""The Python name of each variable that a macro has bound."""


def compile_tree(tree: Expr, functions: Functions) -> Callable[[Mapping[str, Any]], Any]:
    """The tree's calls must be well formed."""
    compiler = _Compiler(functions)
    result = compiler.value(tree, {})
    exec("\n".join([*compiler.definitions, f"def run(scope): return {result}"]), compiler.namespace)
    run: Callable[[Mapping[str, Any]], Any] = compiler.namespace["run"]
    return run


def _unknown_function(name: str) -> None:
    raise EvaluationError(f"there is no `{name}()`")


def _is_ascii(node: Expr) -> bool:
    """Whether it is a string to which Python's `==` gives CEL's meaning, whatever the other operand."""
    return isinstance(node, Constant) and isinstance(node.value, str) and node.value.isascii()


def _chain(sign: str, node: Expr) -> Iterator[Expr]:
    if isinstance(node, Operation) and node.operator == sign:
        for operand in node.operands:
            yield from _chain(sign, operand)
    else:
        yield node


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _attempt(condition: str, decisive: bool) -> list[str]:
    """An error counts only if no other operand decides the result."""
    return [
        "try:",
        f"    if {'' if decisive else 'not '}{condition}: return {decisive}",
        "except FAILURES as error:",
        "    failure = failure or error",
    ]


def _undecided(attempts: list[str], decisive: bool) -> list[str]:
    return ["failure = None", *attempts, "if failure: raise failure", f"return {not decisive}"]


class _Compiler:
    def __init__(self, functions: Functions) -> None:
        self.functions = functions
        self.namespace: dict[str, Any] = {"FAILURES": FAILURES}
        self.definitions: list[str] = []

    def constant(self, value: Any) -> str:
        name = f"constant{len(self.namespace)}"
        self.namespace[name] = value
        return name

    def apply(self, function: Callable[..., Any], *arguments: str) -> str:
        return f"{self.constant(function)}({', '.join(arguments)})"

    def define(self, body: list[str], bound: _Locals) -> str:
        call = f"part{len(self.definitions)}({', '.join(['scope', *bound.values()])})"
        self.definitions.append("\n".join([f"def {call}:", *_indented(body)]))
        return call

    def condition(self, node: Expr, bound: _Locals) -> str:
        match node:
            case Operation(name) | Call(name) if name in _BOOL_OPERATORS or name in _BOOL_CALLS:
                return self.value(node, bound)
        return self.apply(as_bool, self.value(node, bound))

    def value(self, node: Expr, bound: _Locals) -> str:
        match node:
            case Constant(value) | Bytes(value):
                return self.constant(value)
            case Unsigned(number):
                return self.constant(Uint(number))
            case Name(name) if name in bound:
                return bound[name]
            case Name(name) if name in TYPES:
                return f"scope.get({name!r}, {self.constant(TYPES[name])})"
            case Name(name):
                return f"scope[{name!r}]"
            case Select(target, field):
                return f"{self.value(target, bound)}[{field!r}]"
            case ListOf(items):
                return f"[{', '.join(self.apply(well_formed, self.value(item, bound)) for item in items)}]"
            case MapOf(entries):
                pairs = (f"({self.value(key, bound)}, {self.value(item, bound)})" for key, item in entries)
                return self.apply(operators.map_of, *pairs)
            case Operation():
                return self.operation(node, bound)
            case Call():
                return self.call(node, bound)

    def operation(self, node: Operation, bound: _Locals) -> str:
        match node.operator, node.operands:
            case "&&" | "||", _:
                decisive = node.operator == "||"
                tests = [self.condition(operand, bound) for operand in _chain(node.operator, node)]
                attempts = [line for test in tests for line in _attempt(test, decisive)]
                return self.define(_undecided(attempts, decisive), bound)
            case "?:", (test, then, otherwise):
                chosen, other = self.value(then, bound), self.value(otherwise, bound)
                return f"({chosen} if {self.condition(test, bound)} else {other})"
            case "!", (operand,):
                return f"(not {self.condition(operand, bound)})"
            case "-", (operand,):
                return self.apply(operators.negate, self.value(operand, bound))
            case "!=", operands:
                return f"(not {self.operation(Operation('==', operands), bound)})"
            case "==", (left, Constant(None | bool() as singleton)):
                return f"({self.value(left, bound)} is {self.constant(singleton)})"
            case "==", (left, right) if _is_ascii(left) or _is_ascii(right):
                return f"({self.value(left, bound)} == {self.value(right, bound)})"
            case "in", (left, ListOf(items)) if all(map(_is_ascii, items)):
                return f"({self.value(left, bound)} in [{', '.join(self.value(item, {}) for item in items)}])"
        return self.apply(operators.BINARY[node.operator], *(self.value(x, bound) for x in node.operands))

    def call(self, node: Call, bound: _Locals) -> str:
        match node:
            case Call("has", (Select(holder, field),)):
                return self.apply(operators.has, self.value(holder, bound), repr(field))
            case Call(macro, (Name(variable), *body), target) if target and macro in MACROS:
                item = f"item{len(self.namespace)}"
                items = self.apply(elements, self.value(target, bound))
                lines = self.macro(macro, item, items, body, {**bound, variable: item})
                return self.define(lines, bound)
        if function := self.functions.get(node.function):
            return self.apply(function, *(self.value(operand, bound) for operand in children(node)))
        return self.apply(_unknown_function, repr(node.function))

    def macro(self, name: str, item: str, items: str, body: list[Expr], bound: _Locals) -> list[str]:
        loop = f"for {item} in {items}"
        if name == "map":
            only = f" if {self.condition(body[0], bound)}" if len(body) == 2 else ""
            return [f"return [{self.value(body[-1], bound)} {loop}{only}]"]
        test = self.condition(body[0], bound)
        if name in ("all", "exists"):
            return _undecided([f"{loop}:", *_indented(_attempt(test, name == "exists"))], name == "exists")
        kept = f"[{item} {loop} if {test}]"
        return [f"return {kept}" if name == "filter" else f"return len({kept}) == 1"]
