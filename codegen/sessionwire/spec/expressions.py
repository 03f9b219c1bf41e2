"""CEL expressions in rules, and values with `${...}` holes."""

import hashlib
import hmac
import math
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sessionwire.spec.checks import compile_check
from sessionwire.spec.problems import Location, mistake
from sessionwire.spec.shortcuts import LIST_FUNCTIONS, SURROGATE, UNSURE, Shortcut, shortcut

Scope = Mapping[str, Any]

_PATH = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*")
_LITERALS = {"true", "false", "null"}
_TYPE_NAMES = {"bool", "bytes", "double", "int", "list", "map", "null_type", "string", "uint"}
_MACRO_VARIABLE = re.compile(r"\.\s*(?:all|exists|exists_one|filter|map)\(\s*(\w+)\s*,")
_HOLE_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[{}]""")

FUNCTIONS: Mapping[str, Callable[..., Any]] = {
    "chars": len,
    **LIST_FUNCTIONS,
    "hmac_sha256": lambda key, text: hmac.new(key.encode(), text.encode(), "sha256").hexdigest(),
    "join": lambda items, separator="": separator.join(items),
    "sha256": lambda text: hashlib.sha256(text.encode()).hexdigest(),
    "split": lambda text, separator: text.split(separator),
    "trim": lambda text: text.strip(),
}
"""What rules may call besides CEL's own functions."""


class EvaluationError(Exception):
    """An expression has no value here, most often because it reads a field that is absent."""


@dataclass(frozen=True)
class Expr:
    source: str
    at: Location = field(default=Location(), compare=False)

    def __str__(self) -> str:
        return self.source

    @cached_property
    def _program(self) -> Any:
        try:
            return compile_check(self.source)
        except ValueError as error:
            cause = re.search(r"<input>:\d+:\d+: (.*?)(?: expecting |$)", str(error), re.MULTILINE)
            detail = cause[1] if cause else "it does not parse"
            raise mistake(self.at, "bad-expression", f"`{self.source}` is not CEL: {detail}") from None

    @cached_property
    def variables(self) -> frozenset[str]:
        """The names that the expression reads. Raises `SpecError` if it does not parse."""
        local = {*_MACRO_VARIABLE.findall(self.source), *_TYPE_NAMES}
        return frozenset(name for name in self._program.variables() if name[0] != "@") - local

    @cached_property
    def functions(self) -> frozenset[str]:
        return frozenset(name for name in self._program.functions() if name[0].isalpha())

    def members(self, variable: str) -> frozenset[str]:
        """The `x` of each `variable.x` in the expression."""
        return frozenset(re.findall(rf"(?<![\w.'\"]){variable}\.(\w+)", self.source))

    @cached_property
    def _path(self) -> list[str] | None:
        plain = _PATH.fullmatch(self.source) and self.source not in _LITERALS
        return self.source.split(".") if plain else None

    @cached_property
    def _shortcut(self) -> Shortcut | None:
        return shortcut(self.source)

    def evaluate(self, scope: Scope) -> Any:
        if (path := self._path) is not None:
            value: Any = scope
            try:
                for name in path:
                    value = value[name]
            except (KeyError, TypeError):
                raise EvaluationError(f"there is no `{name}`") from None
            return value
        if quick := self._shortcut:
            try:
                return quick(scope)
            except UNSURE:
                pass
        return self.evaluate_in_full(scope)

    def evaluate_in_full(self, scope: Scope) -> Any:
        """By the CEL library, which copies all of each variable that the expression names."""
        values = {name: scope[name] for name in self.variables if name in scope}
        values.update((name, FUNCTIONS[name]) for name in self.functions if name in FUNCTIONS)
        try:
            try:
                return self._program.execute(values)
            except ValueError:
                return self._program.execute(_without_surrogates(values))
        except KeyError as error:
            raise EvaluationError(f"there is no `{error.args[0]}`") from None
        except (ArithmeticError, AttributeError, IndexError, RuntimeError, TypeError, ValueError) as error:
            raise EvaluationError(str(error).splitlines()[0]) from None

    def holds(self, scope: Scope) -> bool:
        """Whether the expression is true. One that has no value is not."""
        try:
            return self.evaluate(scope) is True
        except EvaluationError:
            return False


def _without_surrogates(value: Any) -> Any:
    """JSON strings may hold half a surrogate pair; CEL strings may not."""
    if isinstance(value, str):
        return SURROGATE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_without_surrogates(key): _without_surrogates(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_surrogates(item) for item in value]
    return value


@dataclass(frozen=True)
class Template:
    """A JSON value in whose strings each `${...}` stands for a CEL expression.

    A string that is one hole takes the expression's value, of whatever type. In a mapping, a key whose
    hole is null is left out.
    """

    source: Any
    """The value as written."""
    at: Location = field(default=Location(), compare=False)

    def __str__(self) -> str:
        return self.source if isinstance(self.source, str) else repr(self.source)

    @cached_property
    def _compiled(self) -> Any:
        return self._compile(self.source)

    def _compile(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._compile(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._compile(item) for item in value]
        if isinstance(value, str) and "${" in value:
            parts = tuple(part for part in self._split(value) if part != "")
            return parts[0] if len(parts) == 1 else parts
        return value

    def _split(self, text: str) -> Iterator[str | Expr]:
        while (start := text.find("${")) >= 0:
            if text[:start].endswith("$"):
                yield text[:start] + "{"
                text = text[start + 2 :]
                continue
            depth = 0
            for token in _HOLE_TOKEN.finditer(text, start):
                depth += {"{": 1, "}": -1}.get(token[0], 0)
                if depth == 0:
                    break
            else:
                raise mistake(self.at, "bad-expression", "`${` is never closed; write `$${` for the text")
            yield text[:start]
            yield Expr(text[start + 2 : token.start()].strip(), self.at)
            text = text[token.end() :]
        yield text

    @cached_property
    def holes(self) -> tuple[Expr, ...]:
        def walk(value: Any) -> Iterator[Expr]:
            if isinstance(value, Expr):
                yield value
            elif isinstance(value, dict | list | tuple):
                for item in value.values() if isinstance(value, dict) else value:
                    yield from walk(item)

        return tuple(walk(self._compiled))

    def fill(self, scope: Scope) -> Any:
        compiled = self._compiled
        return compiled.evaluate(scope) if type(compiled) is Expr else _fill(compiled, scope)


def _fill(value: Any, scope: Scope) -> Any:
    if isinstance(value, Expr):
        return value.evaluate(scope)
    if isinstance(value, tuple):
        return "".join(_as_text(part, scope) for part in value)
    if isinstance(value, list):
        return [_fill(item, scope) for item in value]
    if isinstance(value, dict):
        filled = ((key, item, _fill(item, scope)) for key, item in value.items())
        return {key: got for key, item, got in filled if got is not None or item is None}
    return value


def _as_text(part: str | Expr, scope: Scope) -> str:
    value = _fill(part, scope)
    if value is None:
        raise EvaluationError(f"`{part}` is null")
    return str(value).lower() if isinstance(value, bool) else str(value)


def seconds(duration: Template | None, params: Scope) -> float:
    """A duration's value; infinite if there is none, or its parameter is not set."""
    try:
        value = duration.fill({"params": params}) if duration else None
    except EvaluationError:
        return math.inf
    return float(value) if isinstance(value, int | float) else math.inf
