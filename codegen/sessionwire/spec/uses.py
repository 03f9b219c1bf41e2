"""Where behaviour uses patterns, expressions and shapes, and what their variables hold there."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from functools import cache
from typing import Any, TypeVar

from sessionwire.spec.behaviour import Scenario
from sessionwire.spec.cel_shapes import Known, shapes_of, tree_of
from sessionwire.spec.expressions import Expr, Template
from sessionwire.spec.model import JSONRPC_RESPONSE, Spec
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.problems import Location
from sessionwire.spec.shapes import Array, Field, Record, Scalar, Shape, Union
from sessionwire.spec.state_model import Clause
from sessionwire.spec.steps import Routines, Step, Via, unfold
from sessionwire.spec.terms import other
from sessionwire.spec.traverse import alternatives

T = TypeVar("T")


def within(part: object, kind: type[T]) -> Iterator[T]:
    """Every value of one class in a part of the behaviour, however deep. A `Via` is another endpoint's."""
    pending = [part]
    while pending:
        holder: type = type(part := pending.pop())
        if isinstance(part, kind):
            yield part
        elif inside := _opener(holder):
            pending += reversed(inside(part))


@cache
def _opener(holder: type) -> Callable[[Any], Sequence[object]] | None:
    """How to list what a value of this class holds. None if there is nothing to find in it."""
    if issubclass(holder, Template):
        return lambda part: part.holes
    if issubclass(holder, Mapping):
        return lambda part: [*part.values()]
    if issubclass(holder, tuple | list):
        return lambda part: part
    if is_dataclass(holder) and not issubclass(holder, Shape | Expr | Location | Via):
        names = [field.name for field in fields(holder)]
        return lambda part: [getattr(part, name) for name in names]
    return None


def in_full(spec: Spec, definition: object) -> object:
    """A rule's definition, with the steps of the routines that it calls."""
    if isinstance(definition, Scenario):
        theirs = spec.parent.behaviour.routines if spec.parent else {}
        steps = (
            replace(step, steps=tuple(unfold(step.steps, theirs))) if isinstance(step, Via) else step
            for step in unfold(definition.steps, spec.behaviour.routines)
        )
        return replace(definition, steps=tuple(steps))
    return definition


def across(spec: Spec, steps: tuple[Step, ...], routines: Routines) -> Iterator[tuple[Spec, Step]]:
    """Every step in the order in which it runs, with the spec of the endpoint that it runs on."""
    for step in unfold(steps, routines):
        yield spec, step
        if isinstance(step, Via) and spec.parent:
            yield from across(spec.parent, step.steps, spec.parent.behaviour.routines)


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
    patterns = list(patterns)
    if patterns and all(pattern.kind == "http" for pattern in patterns):
        return {"reply": [answer_to(spec, name, each.statuses) for each in patterns for name in each.names]}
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


def known_in(spec: Spec, clause: Clause) -> Known:
    """The shapes of what a clause of a model reads, `item` among them."""
    known = known_on(spec, [clause.on])
    trees = (tree_of(hole.source) for hole in (clause.each.holes[:1] if clause.each else ()))
    lists = (shape for tree in trees if tree for shape in shapes_of(spec, tree, known))
    options = (option for shape in lists for option in alternatives(spec, shape))
    return {**known, "item": [option.items for option in options if isinstance(option, Array)]}


def answer_to(spec: Spec, contract: str, statuses: Collection[int]) -> Shape:
    """The shape of `reply` after a call that got one of these statuses, or any if there are none."""
    responses = spec.contracts[contract].responses
    bodies = [body for status, body in responses.items() if not statuses or status in statuses]
    anything = Scalar(kind="any")
    shapes = tuple(body.shape if body.media == "json" else anything for body in bodies if body.shape)
    others = (Field(name, anything, True) for name in ("status", "headers", "text", "size", "sha256", "sent"))
    if bodies and all(body.stream and not body.shape for body in bodies):
        return Record(fields=tuple(others))
    return Record(fields=(Field("body", Union(members=shapes) if shapes else anything, True), *others))


def _with_result(spec: Spec, response: Shape, result: Shape) -> Iterator[Shape]:
    for option in alternatives(spec, response):
        if isinstance(option, Record):
            typed = (Field(f.name, result, f.required) if f.name == "result" else f for f in option.fields)
            yield replace(option, fields=tuple(typed))
