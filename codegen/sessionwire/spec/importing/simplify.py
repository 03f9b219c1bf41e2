"""Plainer shapes that mean the same."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sessionwire.spec.read.intersection import NOTHING, bare, is_limit
from sessionwire.spec.read.type_expressions import kind_for
from sessionwire.spec.shapes import Record, Scalar, Shape, Union


def listed(shape: Shape) -> list[Any]:
    return [shape.keywords["const"]] if "const" in shape.keywords else shape.keywords.get("enum", [])


def simplified(shape: Shape) -> Shape:
    """Without needless nesting, and with a choice among constants as an `enum`."""
    if not isinstance(shape, Union) or not shape.members:
        return shape
    members = [one for member in shape.members for one in _spread(member) if one != NOTHING]
    if len(members) == 1:
        only = simplified(members[0])
        if shape.keywords.keys() & only.keywords.keys():
            return shape
        return replace(
            only,
            description=shape.description or only.description,
            keywords={**only.keywords, **shape.keywords},
            checks=only.checks + shape.checks,
            deprecated=only.deprecated if shape.deprecated is None else shape.deprecated,
            examples=shape.examples or only.examples,
        )
    if members and not listed(shape) and all(map(_is_constant, members)):
        values = [member.keywords["const"] for member in members]
        lines = [_meaning(member) for member in members if member.description or "title" in member.keywords]
        return Scalar(
            kind=kind_for(values),
            description="\n\n".join(filter(None, [shape.description, "\n".join(lines)])),
            keywords={"enum": values, **shape.keywords},
            checks=shape.checks,
            deprecated=shape.deprecated,
            examples=shape.examples,
            at=shape.at,
        )
    return replace(shape, members=tuple(members))


def _spread(member: Shape) -> Sequence[Shape]:
    """A bare union inside another is only more choices, unless it may have variants of its own."""
    if not isinstance(member, Union) or member != bare(member):
        return [member]
    return [member] if all(isinstance(one, Record) for one in member.members) else member.members


def _is_constant(shape: Shape) -> bool:
    limits = [keyword for keyword in shape.keywords if is_limit(keyword)]
    return isinstance(shape, Scalar) and limits == ["const"] and not shape.checks


def _meaning(member: Shape) -> str:
    value = member.keywords["const"]
    text = " ".join((member.description or member.keywords["title"]).split())
    return f"- `{value if isinstance(value, str) else json.dumps(value)}`: {text}"
