"""What a finding says: values in full, and a cause that is the same in every run."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from sessionwire.spec import Spec
from sessionwire.spec.shapes import Array, Map, Record, Shape, Tuple
from sessionwire.spec.traverse import alternatives

_LONGEST_VALUE = 10_000
_LONG = 40
"""In a value of this length, a difference is hard to see."""
_STEP = re.compile(r'\.?([^\W\d]\w*+)|\[(\d+)\]|\[("(?:\\.|[^"\\])*")\]')
_PLACED = re.compile(rf"(?P<path>(?:{_STEP.pattern})+): (?P<why>.*)", re.DOTALL)
_MISTYPED = re.compile(r"must be (?:an? |null|bytes|absent)[a-z ]*, not (.*)", re.DOTALL)
_ALTERNATIVES = re.compile(r"fits no alternative \((.*)\)", re.DOTALL)
_FOUND = re.compile(r"; found |, not ")
_PLAIN_NAME = re.compile(r"[A-Za-z_$./:-]{1,60}")


class Fault(NamedTuple):
    message: str
    cause: str


def printable(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


def undeclared(name: str) -> str:
    """A name that the spec does not know, for a cause. Only a plain word is sure to be no id or secret."""
    return name if _PLAIN_NAME.fullmatch(name) else "*"


def brief(value: Any, limit: int = _LONGEST_VALUE) -> str:
    """A value as JSON on one line. Only an absurdly long one is cut."""
    text = json.dumps(value, default=repr, ensure_ascii=False)
    return printable(text if len(text) <= limit else f"{text[: limit - 1]}…")


def difference(left: Any, right: Any) -> str:
    """Where two long strings or lists first differ, as a clause to append. Empty for other values."""
    if type(left) is not type(right) or not isinstance(left, str | list) or left == right:
        return ""
    if max(len(brief(left)), len(brief(right))) < _LONG:
        return ""
    unequal = (index for index, pair in enumerate(zip(left, right, strict=False)) if pair[0] != pair[1])
    unit, place = "character" if isinstance(left, str) else "item", next(unequal, min(len(left), len(right)))
    first, second = (brief(each[place]) if place < len(each) else "the end" for each in (left, right))
    return f"; they first differ at {unit} {place + 1}: {first} against {second}"


def misfit(spec: Spec, shape: Shape, value: Any, reason: str) -> Fault:
    """The judge's reason why a value does not fit a shape, with the part at fault in full."""
    cause = _cause(reason, spec, [shape])
    if "…" not in reason:
        return Fault(reason, cause)
    try:
        for step in _split(reason)[0]:
            value = value[step]
    except (LookupError, TypeError):  # A check's own message may look as if it began with a path.
        return Fault(reason, cause)
    return Fault(f"{reason}; in full it is {brief(value)}", cause)


def cause_of(reason: str) -> str:
    """For a reason of the judge's about a value that the suite made, whose keys are never ids."""
    return _cause(reason, None, [])


def _split(reason: str) -> tuple[list[str | int], str]:
    if not (placed := _PLACED.fullmatch(reason)):
        return [], reason
    steps = _STEP.findall(placed["path"])
    return [name or (int(index) if index else json.loads(key)) for name, index, key in steps], placed["why"]


def _cause(reason: str, spec: Spec | None, shapes: list[Shape]) -> str:
    steps, why = _split(reason)
    path = ""
    for step in steps:
        options = [option for shape in shapes for option in alternatives(spec, shape)] if spec else []
        declared = not spec or any(isinstance(each, Record) and each.field(str(step)) for each in options)
        path += "[]" if isinstance(step, int) else f".{step if declared else '*'}"
        shapes = list(_inside(options, step))
    if several := _ALTERNATIVES.fullmatch(why):
        problem = " or ".join(dict.fromkeys(_cause(each, spec, shapes) for each in several[1].split("; or ")))
    elif mistyped := _MISTYPED.fullmatch(why):
        problem = "null" if mistyped[1] == "null" else "mistyped"
    elif why.startswith("must be one of "):
        problem = "not a listed value"
    else:
        demand = _FOUND.split(why)[0]
        problem = {"is required": "missing", "is not a known field": "unknown"}.get(why, demand)
    return f"{path.removeprefix('.')} {problem}".strip()


def _inside(options: list[Shape], step: str | int) -> Iterator[Shape]:
    for option in options:
        if isinstance(option, Record) and (item := option.field(str(step))):
            yield item.shape
        elif isinstance(option, Map):
            yield option.values
        elif isinstance(option, Array):
            yield option.items
        elif isinstance(option, Tuple) and isinstance(step, int):
            yield from option.items[step : step + 1]
