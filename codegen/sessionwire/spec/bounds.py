"""The limits on any frame, and on what the judge may leave to a JSON Schema validator."""

import math
import sys
from typing import Any

from sessionwire.spec import regexes
from sessionwire.spec.model import Spec
from sessionwire.spec.shapes import Ref, Scalar, Shape, Union
from sessionwire.spec.traverse import alternatives, children, reachable

MAX_DEPTH = 100
"""How deep a frame may nest, and how far into any other value the judge follows a recursive type."""
LARGEST = sys.float_info.max

_NEEDS_PYTHON = {"minBytes", "maxBytes", "uniqueItems"}
_MOST_TRIES = 10**6


def beyond_bounds(frame: Any) -> str | None:
    """The limits on any frame, declared fields or not, within which every language reads it alike."""
    level = [frame]
    for _ in range(MAX_DEPTH):
        items = [item for one in level for item in (one.values() if isinstance(one, dict) else one)]
        if any(isinstance(item, int | float) and not abs(item) <= LARGEST for item in items):
            return "holds a number that is too large for a double"
        if not (level := [item for item in items if isinstance(item, dict | list)]):
            return None
    return f"nests more than {MAX_DEPTH} levels deep"


def is_within(value: Any, levels: int) -> bool:
    """Whether an object or array is plain JSON, within bounds, and nests no more than this."""
    for item in value.values() if isinstance(value, dict) else value:
        kind = type(item)
        if kind is str or kind is bool or item is None:
            continue
        if kind is int or kind is float:
            if not -LARGEST <= item <= LARGEST:
                return False
        elif not ((kind is dict or kind is list) and levels > 1 and is_within(item, levels - 1)):
            return False
    return True


def needs_python(spec: Spec, shape: Shape) -> bool:
    """Whether a shape says anything that the validator does not know, or reads otherwise."""
    return any(
        (isinstance(inner, Scalar) and inner.kind == "bytes")
        or inner.checks
        or not _NEEDS_PYTHON.isdisjoint(inner.keywords)
        or regexes.is_misread(inner.keywords.get("pattern", ""))
        for inner in reachable(spec, [shape])
    )


def is_shallow(spec: Spec, shape: Shape) -> bool:
    """False for a recursive shape, whose descent never ends."""
    shallow: set[int] = set()

    def ends(one: Shape, depth: int) -> bool:
        if id(one) not in shallow:
            inside = [spec.named(one.name).shape] if isinstance(one, Ref) else children(one)
            if depth > MAX_DEPTH or not all(ends(each, depth + 1) for each in inside):
                return False
            shallow.add(id(one))
        return True

    return ends(shape, 0)


def safe_depth(spec: Spec, shape: Shape) -> int:
    """How deep a value of a recursive shape may be: a validator may try each way round at every level."""
    ways = 1
    for union in (inner for inner in reachable(spec, [shape]) if isinstance(inner, Union)):
        insides = (reachable(spec, children(member)) for member in alternatives(spec, union))
        ways = max(ways, sum(any(inner is union for inner in inside) for inside in insides))
    return int(math.log(_MOST_TRIES, max(ways, 2)))
