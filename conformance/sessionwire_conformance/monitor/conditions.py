"""Says which part of a CEL condition does not hold, and with which values."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import Any

from sessionwire.spec.expressions import EvaluationError, Expr, Scope
from sessionwire_conformance.monitor.wording import Fault, brief, difference

_TOKEN = re.compile(
    r"""(?<!\w)[rR](?:"{3}.*?"{3}|'{3}.*?'{3}|"[^"]*"|'[^']*')"""
    r"""|("{3}|'{3}|"|')(?:\\.|[^\\])*?\1|//[^\n]*|&&|\|\||[=!<>]=|\bin\b|[<>?()\[\]{}]""",
    re.DOTALL,
)
_PATH = re.compile(r"\w+(\.\w+)*")
_LOOSER = {"&&", "||", "?"}
_RELATIONS = {"==", "!=", "<", "<=", ">", ">=", "in"}
_NOT_SHOWN = {"params", "received"}
_LONGEST_CAUSE = 60


def explain(condition: Expr, scope: Scope) -> Fault | None:
    """Why a condition does not hold. The cause is empty unless it has several parts joined by `&&`."""
    if condition.holds(scope):
        return None
    parts = _conjuncts(condition)
    failing = ((number, part) for number, part in enumerate(parts, 1) if not part.holds(scope))
    number, part = next(failing, (1, parts[0]))
    text = " ".join(part.source.split())
    cause = "" if len(parts) == 1 else text if len(text) <= _LONGEST_CAUSE else f"condition {number}"
    try:
        part.evaluate(scope)
    except EvaluationError as error:
        verdict = f"cannot hold, as {error}"
    else:
        verdict = "is false"
    shown = _values(part, scope)
    return Fault(f"`{text}` {verdict}" + (f": {shown}" if shown else ""), cause)


def _operators(source: str) -> list[re.Match[str]]:
    """Those outside all brackets."""
    found, depth = [], 0
    for token in _TOKEN.finditer(source):
        depth += (token[0] in "([{") - (token[0] in ")]}")
        if depth == 0 and (token[0] in _LOOSER or token[0] in _RELATIONS):
            found.append(token)
    return found


def _cut(expr: Expr, operators: list[re.Match[str]]) -> list[Expr]:
    starts, ends = [0, *(each.end() for each in operators)], [*(each.start() for each in operators), None]
    return [Expr(expr.source[start:end].strip(), expr.at) for start, end in zip(starts, ends, strict=True)]


@lru_cache(maxsize=1024)
def _conjuncts(condition: Expr) -> list[Expr]:
    joints = [each for each in _operators(condition.source) if each[0] in _LOOSER]
    return _cut(condition, joints) if all(each[0] == "&&" for each in joints) else [condition]


@lru_cache(maxsize=1024)
def _sides(condition: Expr) -> tuple[str, list[Expr]]:
    """The operator and the two sides of a comparison. Anything else has no operator, and one side."""
    operators = _operators(condition.source)
    if len(operators) == 1 and operators[0][0] in _RELATIONS:
        return operators[0][0], _cut(condition, operators)
    return "", [condition]


def _values(condition: Expr, scope: Scope) -> str:
    operator, sides = _sides(condition)
    shown: dict[str, str] = {}
    compared: list[Any] = []
    for side in sides:
        if operator and "params" not in side.variables:  # What is worked out from a secret cannot be masked.
            with suppress(EvaluationError):
                compared.append(value := side.evaluate(scope))
                if side.variables:
                    shown[" ".join(side.source.split())] = brief(value)
                if _PATH.fullmatch(side.source):
                    continue
        for name in sorted(side.variables - _NOT_SHOWN):
            if isinstance(value := scope.get(name), dict):
                for member in sorted(side.members(name) - _NOT_SHOWN):
                    shown[f"{name}.{member}"] = brief(value[member]) if member in value else "absent"
            else:
                shown[name] = brief(value)
    listed = ", ".join(f"{name} is {text}" for name, text in shown.items())
    return listed + (difference(*compared) if operator == "==" and len(compared) == 2 else "")
