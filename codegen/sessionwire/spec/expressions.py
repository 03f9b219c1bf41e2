"""CEL expressions in rules, and values with `${...}` holes."""

import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from sessionwire.spec.cel.extensions import EXTENSIONS
from sessionwire.spec.cel.functions import STANDARD, Functions
from sessionwire.spec.cel.program import Program
from sessionwire.spec.cel.times import time_text
from sessionwire.spec.cel.values import TYPES, Duration, Timestamp, Type, Uint, well_formed
from sessionwire.spec.cel.values import EvaluationError as EvaluationError
from sessionwire.spec.problems import Location, mistake

Scope = Mapping[str, Any]

_PATH = re.compile(r"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*")
_HOLE_TOKEN = re.compile(r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[{}]""")

FUNCTIONS: Functions = {**STANDARD, **EXTENSIONS}
"""What rules may call."""


@lru_cache(maxsize=4096)
def _program_of(source: str) -> Program:
    return Program(source, FUNCTIONS)


@dataclass(frozen=True)
class Expr:
    source: str
    at: Location = field(default=Location(), compare=False)

    def __str__(self) -> str:
        return self.source

    @cached_property
    def _program(self) -> Program:
        try:
            return _program_of(self.source)
        except ValueError as error:
            raise mistake(self.at, "bad-expression", f"`{self.source}` is not CEL: {error}") from None

    @cached_property
    def variables(self) -> frozenset[str]:
        """The names that the expression reads. Raises `SpecError` if it does not parse."""
        return self._program.variables()

    @cached_property
    def functions(self) -> frozenset[str]:
        return self._program.functions()

    def members(self, variable: str) -> frozenset[str]:
        """The `x` of each `variable.x` and `variable['x']` in the expression."""
        return self._program.members(variable) if variable in self.variables else frozenset()

    @cached_property
    def _path(self) -> list[str] | None:
        plain = _PATH.fullmatch(self.source) and self.variables - TYPES.keys()
        return self.source.split(".") if plain else None

    def evaluate(self, scope: Scope) -> Any:
        """The result may share parts with the scope. Only a bare `a.b.c` gives half a surrogate pair."""
        if (path := self._path) is not None:
            value: Any = scope
            try:
                for name in path:
                    value = value[name]
            except (KeyError, TypeError):
                raise EvaluationError(f"there is no `{name}`") from None
            return value
        value = self._program.evaluate(scope)
        if type(value) is Type:
            return value.name
        return int(value) if type(value) is Uint else well_formed(value)

    def holds(self, scope: Scope) -> bool:
        """Whether the expression is true. One that has no value is not."""
        return self._program.holds(scope)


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
    if isinstance(value, Timestamp | Duration):
        return time_text(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def seconds(duration: Template | None, params: Scope) -> float:
    """A duration's value; infinite if there is none, or its parameter is not set."""
    try:
        value = duration.fill({"params": params}) if duration else None
    except EvaluationError:
        return math.inf
    return float(value) if isinstance(value, int | float) else math.inf
