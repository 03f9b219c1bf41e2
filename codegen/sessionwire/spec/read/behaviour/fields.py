"""Checks the fields that expressions read against the shapes of the frames that they will be given."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from sessionwire.spec.behaviour import Flow, Invariant, Remembered, Reply, Scenario
from sessionwire.spec.cel_shapes import Known, tree_of, unknown_fields
from sessionwire.spec.expressions import Expr
from sessionwire.spec.model import Spec
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.problems import Problems
from sessionwire.spec.shapes import Array, Field, Record, Scalar, Shape, Union
from sessionwire.spec.state_model import Clause
from sessionwire.spec.steps import Call, Do, Expect, Let, Next, Receiver, Send, Via, unfold
from sessionwire.spec.uses import answer_to, known_in, known_on, within


def check_fields(spec: Spec, problems: Problems) -> None:
    scenarios = [r.definition for r in spec.behaviour.rules.values() if isinstance(r.definition, Scenario)]
    _check(spec, _uses(spec), problems)
    for scenario in scenarios if spec.parent else ():
        for step in unfold(scenario.steps, spec.behaviour.routines):
            if isinstance(step, Via) and spec.parent:
                _check(spec.parent, _conditions(spec.parent, step.steps), problems)
                _check(spec.parent, _in_scenario(spec.parent, Scenario(steps=step.steps)), problems)


def _conditions(spec: Spec, part: object) -> Iterator[tuple[object, Known]]:
    return ((each.where, known_on(spec, [each])) for each in within(part, Pattern) if each.where)


def _check(spec: Spec, uses: Iterable[tuple[object, Known]], problems: Problems) -> None:
    for part, known in uses:
        for expr in part.holes if isinstance(part, Call) else within(part, Expr):
            shaped = any(known.get(name) for name in re.findall(r"(?<![\w.])\w+", expr.source))
            for message in unknown_fields(spec, tree_of(expr.source), known) if shaped else ():
                problems.add(expr.at, "unknown-field", message)


def _uses(spec: Spec) -> Iterator[tuple[object, Known]]:
    behaviour = spec.behaviour
    yield from _conditions(spec, behaviour)
    updates = [update for value in within(behaviour, Remembered) for update in value.updates]
    for pattern, template in (
        *updates,
        *(a for reply in within(behaviour, Reply) for a in reply.suite_answers),
    ):
        yield template, known_on(spec, [pattern])
    for rule in behaviour.rules.values():
        definition = rule.definition
        if isinstance(definition, Invariant):
            yield definition.condition, known_on(spec, [definition.on])
        if isinstance(definition, Invariant | Flow):
            yield definition.per, known_on(spec, within(definition, Pattern))
        if isinstance(definition, Scenario):
            yield from _in_scenario(spec, definition)
    for resource in behaviour.cleanup:
        yield from ((values, known_on(spec, [pattern])) for pattern, values in resource.moved)
        if undo := resource.undo:
            yield (undo.values, undo.token), known_on(spec, [resource.made])
            reply = _replies_to(spec, undo.name) if undo.command else [answer_to(spec, undo.name, ())]
            yield (undo.done, undo.gone), {"reply": reply}
    for clause in within(behaviour, Clause):
        parts = (
            clause.per,
            clause.each,
            clause.value,
            clause.id,
            clause.filter,
            clause.complete,
            clause.ordered,
            clause.fresh,
        )
        yield parts, known_in(spec, clause)


def _replies_to(spec: Spec, command: str) -> list[Shape]:
    replies = (r for r in spec.behaviour.replies if r.to.sender == "client" and command in r.to.names)
    answers = [replace(reply.by, answers=frozenset({command})) for reply in replies]
    return known_on(spec, answers).get("frame", [])


def _in_scenario(spec: Spec, scenario: Scenario) -> Iterator[tuple[object, Known]]:
    events = Union(members=tuple(event.shape for event in spec.events.values()))
    known: dict[str, list[Shape]] = {name: [shape] for name, shape in scenario.given.items()}
    known["received"] = [Array(items=events)]
    for step in unfold(scenario.steps, spec.behaviour.routines):
        if isinstance(step, Next):
            known["reply"] = []
        yield step, dict(known)
        if isinstance(step, Send):
            known["reply"] = _replies_to(spec, step.command)
            known[step.bind or ""] = [spec.commands[step.command].shape]
        elif isinstance(step, Expect):
            known[step.bind or ""] = known_on(spec, [step.pattern]).get("frame", [])
        elif isinstance(step, Call):
            answer = [answer_to(spec, step.contract, step.statuses)] if step.wait and not step.method else []
            known["reply"] = known[step.bind or ""] = answer
        elif isinstance(step, Next):
            known[step.bind or ""] = []
        elif isinstance(step, Receiver):
            known[step.name] = [Record(fields=(Field("url", Scalar(kind="string"), True),))]
        elif isinstance(step, Via):
            known = {name: [] for name in known} | {"received": known["received"]}  # It may bind any name.
        elif isinstance(step, Let | Do):
            known.update((name, []) for name in step.values.source)
