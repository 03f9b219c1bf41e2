"""Where behaviour uses patterns, expressions and shapes, and what their variables hold there."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace
from typing import TypeVar

from sessionwire.spec.behaviour import Scenario
from sessionwire.spec.cel_shapes import Known
from sessionwire.spec.expressions import Expr, Template
from sessionwire.spec.model import JSONRPC_RESPONSE, Spec
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.shapes import Field, Record, Shape
from sessionwire.spec.steps import Step, unfold
from sessionwire.spec.terms import other
from sessionwire.spec.traverse import alternatives

T = TypeVar("T")


def within(part: object, kind: type[T]) -> Iterator[T]:
    """Every value of one class in a part of the behaviour, however deep."""
    if isinstance(part, kind):
        yield part
    elif isinstance(part, Template):
        yield from within(part.holes, kind)
    elif isinstance(part, Mapping | tuple | list):
        for item in part.values() if isinstance(part, Mapping) else part:
            yield from within(item, kind)
    elif is_dataclass(part) and not isinstance(part, Shape | Expr):
        for field in fields(part):
            yield from within(getattr(part, field.name), kind)


def in_full(spec: Spec, definition: object) -> object:
    """A rule's definition, with the steps of the routines that it calls."""
    if isinstance(definition, Scenario):
        steps: tuple[Step, ...] = tuple(unfold(definition.steps, spec.behaviour.routines))
        return replace(definition, steps=steps)
    return definition


def requests_for(spec: Spec, pattern: Pattern) -> frozenset[str]:
    """The messages that a frame of this pattern may be the reply to."""
    kinds = (
        r for r in spec.behaviour.replies if r.by.sender == pattern.sender and r.by.names & pattern.names
    )
    possible = frozenset().union(*(reply.to.names for reply in kinds))
    return possible & pattern.answers if pattern.answers else possible


def known_on(spec: Spec, patterns: Iterable[Pattern]) -> Known:
    """The shapes of `frame` and `request` for a frame that matches one of these."""
    frames: list[Shape] = []
    requests: list[Shape] = []
    for pattern in patterns:
        if pattern.kind != "message":
            return {}
        asked = [spec.messages(other(pattern.sender))[name] for name in requests_for(spec, pattern)]
        requests += [message.shape for message in asked]
        for name in pattern.names:
            shape = spec.messages(pattern.sender)[name].shape
            results = [message.result for message in asked if message.result and name == JSONRPC_RESPONSE]
            frames += [one for result in results for one in _with_result(spec, shape, result)] or [shape]
    return {"frame": frames, "request": requests}


def _with_result(spec: Spec, response: Shape, result: Shape) -> Iterator[Shape]:
    for option in alternatives(spec, response):
        if isinstance(option, Record):
            typed = (Field(f.name, result, f.required) if f.name == "result" else f for f in option.fields)
            yield replace(option, fields=tuple(typed))
