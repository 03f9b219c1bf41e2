"""The parts of a type annotation that need no names: literals, scalars and limits."""

import ast
import json
import re
from collections.abc import Mapping
from typing import Any

from sessionwire.emit.python.names import snake
from sessionwire.emit.python.runtime._patterns import Matches
from sessionwire.spec import regexes
from sessionwire.spec.problems import mistake
from sessionwire.spec.shapes import Scalar, Shape
from sessionwire.spec.syntaxes import pattern_demand
from sessionwire.spec.traverse import kind_of

_SCALARS = {
    "string": "StrictStr",
    "integer": "Integer",
    "number": "Number",
    "boolean": "StrictBool",
    "null": "None",
    "any": "Any",
    "bytes": "StrictBytes",
}
_WHERE = re.compile(r"const|enum|min.+|max.+|exclusive.+|multipleOf|uniqueItems")


def source(value: Any) -> str:
    """A JSON value as a Python expression."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{source(key)}: {source(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(source, value)) + "]"
    if isinstance(value, str) and not set(value) & set("'\""):
        return f'"{repr(value)[1:-1]}"'
    return repr(value)


def annotated(base: str, metadata: list[str]) -> str:
    return f"Annotated[{', '.join([base, *metadata])}]" if metadata else base


def literal_choices(shape: Shape) -> list[Any]:
    """The values of a shape that a `Literal` can stand for; otherwise none."""
    if not isinstance(shape, Scalar):
        return []
    values = [shape.keywords["const"]] if "const" in shape.keywords else shape.keywords.get("enum", [])
    fits = all(
        isinstance(value, str | int | None) and shape.kind in ("any", kind_of(value)) for value in values
    )
    return list(values) if fits else []


def scalar(shape: Scalar) -> tuple[str, list[str]]:
    """A scalar's type, and what goes beside it in `Annotated`."""
    choices = literal_choices(shape)
    if not choices:
        return _SCALARS[shape.kind], limits(shape)
    rest = dict(shape.keywords)
    del rest["const" if "const" in rest else "enum"]
    exact = ["Exact()"] if any(isinstance(choice, int) for choice in choices) else []
    return f"Literal[{', '.join(map(source, choices))}]", exact + limits(shape, rest)


def limits(shape: Shape, keywords: Mapping[str, Any] | None = None) -> list[str]:
    keywords = shape.keywords if keywords is None else keywords
    arguments = [
        f"{snake(name)}={source(value)}" for name, value in keywords.items() if _WHERE.fullmatch(name)
    ]
    found = [f"Where({', '.join(arguments)})"] if arguments else []
    if "pattern" in keywords:
        demand = pattern_demand(keywords)
        texts = [_portable_pattern(keywords["pattern"], shape), *([demand] if demand else [])]
        found.append(f"Matches({', '.join(map(source, texts))})")
    return found + [f"Check({source(one.expr)}, {source(one.message)})" for one in shape.checks]


def needs_regress(models: str) -> bool:
    """Whether this models module has a pattern that Python's own engine cannot run, or calls `matches`."""
    foreign = any(Matches(pattern).native is None for pattern in _first_arguments("Matches", models))
    return foreign or any("matches" in expr for expr in _first_arguments("Check", models))


def _first_arguments(name: str, code: str) -> set[str]:
    literals = re.findall(rf"""\b{name}\(\s*("(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')""", code)
    return set(map(ast.literal_eval, literals))


def _portable_pattern(pattern: str, shape: Shape) -> str:
    try:
        if Matches(pattern).native is None:
            regexes.searcher(pattern)
    except ValueError as error:
        message = f"Python cannot run the pattern {json.dumps(pattern)}: {error}"
        raise mistake(shape.at, "unportable-pattern", message) from None
    return pattern
