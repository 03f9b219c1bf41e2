"""The plans that every run plays: one for each thing that the spec says can happen."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, product, zip_longest
from typing import Any, TypeVar

from sessionwire.spec.behaviour import Refusal
from sessionwire.spec.examples import NoExampleError
from sessionwire.spec.shapes import Record
from sessionwire.spec.state_model import COMPARISONS, WRITES, StateModel
from sessionwire.spec.steps import Expect, unfold
from sessionwire_conformance.plan import damage
from sessionwire_conformance.plan.focus import Focus
from sessionwire_conformance.plan.planner import commands_behind
from sessionwire_conformance.plan.requests import requests
from sessionwire_conformance.plan.scope import Scope, stands_alone
from sessionwire_conformance.plan.steps import (
    LINK,
    Audit,
    Garbage,
    Listen,
    Negotiate,
    Plan,
    Play,
    Restart,
    Resume,
    Send,
    Settle,
    Silence,
    Step,
    Together,
)
from sessionwire_conformance.plan.survey import Path
from sessionwire_conformance.plan.values import UNKNOWN_FIELD, Values

T = TypeVar("T")
_LARGEST_PADDING = 12 * 2**20
_DAMAGED = 240
_DAMAGED_ON_STDIO = 40
"""There each connection is a process."""
_ROUNDS = 50
"""Every scenario has been played after this many."""


def agenda(scope: Scope, focus: Focus, scenarios: list[Plan]) -> list[Plan]:
    """The kinds take turns, so that a run that is cut short has still tried some of each.

    Most rules have nothing but a scenario, so the more of those there are, the more turns they get.
    """
    commands = focus.commands
    plays = [_followed_up(scope, focus, plan) for plan in _slowest_to_fail_first(scope, scenarios)]
    turns = math.ceil(len(plays) / _ROUNDS)
    return in_turn(
        *(plays[turn::turns] for turn in range(turns)),
        _states(scope, commands),
        in_turn(
            _streams(scope, commands),
            _malformed(scope) if focus.garbage else (),
            _damaged(scope, focus.damaged)[0],
            _habits(scope, commands),
            _logs(scope, focus.logs),
            _edges(scope, commands),
            _models(scope),
            _large(scope, commands),
            [(Negotiate(),)]
            if scope.survey.spec.behaviour.connection.subprotocol_rule in scope.rules
            else (),
        ),
        requests(scope, scenarios),
    )


def further(scope: Scope, focus: Focus) -> list[Plan]:
    """Plans that are worth playing once, before most random ones, but that a verdict does not wait for."""
    return in_turn(_damaged(scope, focus.damaged)[1], _refused_values(scope, focus.commands))


def _refused_values(scope: Scope, commands: list[str]) -> Iterator[Plan]:
    """A command is refused in the wrong state whatever it holds."""
    survey = scope.survey
    for state, command in product(survey.states, commands):
        if not survey.welcomes(state, command):
            sends = [replace(send, state=state) for send in _at_edges(scope, command)]
            # A connection that is closed is opened again for the next.
            yield from (tuple(sends[start : start + 10]) for start in range(0, len(sends), 10))


def _slowest_to_fail_first(scope: Scope, scenarios: list[Plan]) -> list[Plan]:
    """A frame that never comes takes its whole deadline to show, so scenarios that expect one start early.

    Earliest are those that expect what others only await, since the others stall without it.
    """
    routines = scope.survey.spec.behaviour.routines
    waits = {
        rule: [step for step in unfold(scenario.steps, routines) if isinstance(step, Expect)]
        for rule, scenario in scope.scenarios.items()
    }
    awaited = Counter(str(step.pattern) for each in waits.values() for step in each if step.mode == "await")

    def urgency(plan: Plan) -> tuple[int, bool]:
        own = [wait for step in plan if isinstance(step, Play) for wait in waits[step.rule]]
        expected = [step for step in own if step.mode == "expect"]
        depended_on = max((awaited[str(step.pattern)] for step in expected), default=-1)
        return depended_on, any(step.within for step in expected)

    return sorted(scenarios, key=urgency, reverse=True)


def in_turn(*kinds: Iterable[T]) -> list[T]:
    return [plan for plan in chain.from_iterable(zip_longest(*kinds)) if plan]


def _followed_up(scope: Scope, focus: Focus, plan: Plan) -> Plan:
    """Much of the harm that a scenario does shows only when its work is read back, or carried on."""
    rules = scope.survey.spec.behaviour.rules
    played = [rules[step.rule] for step in plan if isinstance(step, Play)]
    works = all(
        rule.effects == {"spends"} and stands_alone(rule.definition) and not rule.restarts for rule in played
    )
    capabilities = {rule.capability for rule in played}
    closing = [
        step
        for step in scope.epilogue
        if step.rule in focus.scenarios and rules[step.rule].capability in capabilities
    ]
    return (*plan, *([Audit()] if focus.logs else []), *closing) if works else plan


def restarts(scope: Scope) -> Iterator[Plan]:
    """The log is read back before the restart too, so that only what the restart does is blamed on it."""
    for log in scope.logs:
        if log.rules.get("restart") in scope.rules and scope.circumstances.can_restart:
            yield from (
                (*writer, Settle(), Audit(), Restart(), Audit(), *scope.epilogue)
                for writer in _writers(scope)[:1]
            )


def _states(scope: Scope, commands: list[str]) -> Iterator[Plan]:
    """Silence wherever there is a timeout, and then every command in every state."""
    survey = scope.survey
    for state in survey.states:
        timeout = survey.spec.behaviour.connection.states[state].timeout
        if timeout and timeout.rule in scope.rules:
            yield (Silence(state=state),)
            barrier = survey.spec.behaviour.connection.barrier
            moves = survey.spec.behaviour.connection.states[state].transitions
            # Traffic that has no transition in the state does not start its time again.
            if (
                barrier
                and survey.welcomes(state, barrier)
                and all(p.sender == "client" and barrier not in p.names for p, _ in moves)
            ):
                yield (Silence(state=state, chatter=barrier),)
    pairs = [(state, command) for state in survey.states for command in commands]
    pairs.sort(key=lambda pair: (survey.home(pair[1]) != pair[0], survey.welcomes(*pair)))
    refused = [pair for pair in pairs if not survey.welcomes(*pair)]
    for state, command in dict.fromkeys([*refused[:2], *pairs]):
        for variant in range(len(survey.variants(command))):
            yield (Send(command=command, variant=variant, state=state),)


def _streams(scope: Scope, commands: list[str]) -> Iterator[Plan]:
    """Where the spec declares no replies at all, only listening brings out what commands lead to."""
    survey = scope.survey
    for command in commands if not survey.spec.behaviour.replies else ():
        yield (Send(command=command, state=survey.home(command)), Listen(frames=10, patiently=True))


def _habits(scope: Scope, commands: list[str]) -> Iterator[Plan]:
    """What lawful clients do and few tests do: add a field, send without waiting, use an id again."""
    survey = scope.survey
    for command in commands:
        if not survey.spec.commands[command].effect:
            send = Send(command=command, state=survey.home(command))
            strict = any(record.strict for record in survey.variants(command))
            yield (
                replace(send, fields={} if strict else {UNKNOWN_FIELD: {"nested": [None]}}, awkward="é"),
                replace(send, reuse_id=True, wait=False),
                replace(send, wait=False),
                Together(steps=(send, replace(send, odd_id=1 + commands.index(command)))),
            )


def _edges(scope: Scope, commands: list[str]) -> Iterator[Plan]:
    for command in commands:
        for variant in range(len(scope.survey.variants(command))):
            if plan := tuple(_at_edges(scope, command, variant)):
                yield plan


def _at_edges(scope: Scope, command: str, variant: int = 0) -> Iterator[Send]:
    """Each field at each of its limits, null if it may be, or with each value that its link offers."""
    survey, values = scope.survey, Values(scope.survey)
    fixed = [(survey.id_field(command),), (survey.spec.transport.discriminator,)]

    def overlays(record: Record, path: Path) -> Iterator[dict[str, Any]]:
        for item in record.fields:
            here, choices = (*path, item.name), list[Any]()
            if link := survey.link(command, here):
                choices += ({LINK: n} for n in range(item.required, len(link.choices) + bool(link.one_of)))
            elif isinstance(inner := survey.spec.resolve(item.shape), Record) and len(here) < 3:
                choices += overlays(inner, here)
            elif here not in fixed and not survey.spec.commands[command].effect:
                choices += values.edges(item.shape)
                with suppress(NoExampleError):
                    choices += [] if item.required or choices[1:] else [survey.examples.of(item.shape)]
            yield from ({item.name: choice} for choice in choices)

    send = Send(command=command, variant=variant, state=survey.home(command))
    return (replace(send, fields=each) for each in overlays(survey.variants(command)[variant], ()))


def _models(scope: Scope) -> Iterator[Plan]:
    """Each way to change a model's state, with every way to read it after each, on other connections too."""
    survey, done = scope.survey, set[str]()
    for rule in scope.rules.values():
        if not isinstance(rule.definition, StateModel):
            continue
        writers, readers = (
            [
                name
                for clause in rule.definition.clauses
                for name in (commands_behind(clause.on) if clause.verb in verbs else ())
                if name in scope.commands
            ]
            for verbs in (WRITES, COMPARISONS)
        )
        logs = [
            log.name for log in scope.logs if survey.spec.commands[log.resume].capability == rule.capability
        ]
        joins = [Resume(conn=1, log=log) for log in logs]
        reads = [Send(conn=1, command=name, state=survey.home(name)) for name in dict.fromkeys(readers)]
        for writer in sorted(set(writers) - done):
            done.add(writer)
            first = Send(command=writer, state=survey.home(writer))
            rounds = ((write, *joins, *reads) for write in (first, *_at_edges(scope, writer)))
            yield (*chain.from_iterable(rounds), Settle(), Audit())


def _large(scope: Scope, commands: list[str]) -> Iterator[Plan]:
    """A frame that is nearly as long as one may be."""
    survey, limit = scope.survey, scope.survey.spec.transport.max_frame_bytes
    barrier = survey.spec.behaviour.connection.barrier
    if limit and barrier in commands and not survey.variants(barrier)[0].strict:
        yield (
            Send(command=barrier, state=survey.home(barrier), padding=min(limit * 3 // 4, _LARGEST_PADDING)),
        )


def _malformed(scope: Scope) -> Iterator[Plan]:
    survey, transport = scope.survey, scope.survey.spec.transport
    if not scope.is_about(survey.spec.behaviour.connection.open_rule):
        return
    samples = [s for s in chain.from_iterable(zip_longest(damage.UNDECODABLE, damage.NOT_COMMANDS)) if s]
    if transport.kind != "websocket" and transport.framing == "newline":
        samples.remove("empty")  # A blank line is no frame at all.
    refusals = (rule.definition for rule in scope.rules.values() if isinstance(rule.definition, Refusal))
    limited = transport.max_frame_bytes and scope.commands
    oversized: list[Plan] = [(Garbage(sample=damage.OVERSIZED),)] if limited else []
    if any(each.when.kind == "malformed" and "oversized" in each.when.names for each in refusals):
        yield from oversized  # It is slow, so it comes first only for a rule that nothing else exercises.
        oversized = []
    tag = (transport.discriminator,)
    for state in dict.fromkeys([survey.states[0], survey.working_state]):
        harmless = [name for name in scope.commands if not survey.spec.commands[name].effect]
        for command in sorted(harmless, key=lambda name: not survey.id_field(name))[:1]:
            yield (Send(command=command, state=state, damage="unknown_tag", damaged=tag),)
            yield (Send(command=command, state=state, damage="missing", damaged=tag),)
            yield (Send(command=command, state=state, damage="mistyped", damaged=tag),)
            if transport.kind == "websocket" and transport.encoding == "json":
                yield (Send(command=command, state=state, damage="binary"),)
        yield from ((Garbage(sample=sample, state=state),) for sample in samples)
    yield from oversized


def _damaged(scope: Scope, commands: list[str]) -> tuple[list[Plan], list[Plan]]:
    """Each needs a connection of its own. If that makes too many, only a command's first few are fixed."""
    survey, fixed, later = scope.survey, list[Plan](), list[Plan]()
    most = _DAMAGED_ON_STDIO if survey.spec.transport.kind == "stdio" else _DAMAGED
    few = max(most // max(len(commands), 1), 2)
    for command in commands:
        send = Send(command=command, state=survey.home(command))
        plans: list[Plan] = [
            (replace(send, variant=variant, damage=how, damaged=path),)
            for variant, record in enumerate(survey.variants(command))
            for how, path in sorted(
                damage.damages(survey, command, record), key=lambda way: way[0] != "missing"
            )
            if path != (survey.spec.transport.discriminator,)
        ]
        fixed += plans[:few]
        later += plans[few:]
    return fixed, later


def _writers(scope: Scope) -> list[Plan]:
    """Plans likely to put entries in a log, the likeliest first."""
    survey = scope.survey
    resumes = [log.resume for log in scope.logs]
    ranked = sorted(scope.commands, key=lambda name: (not survey.spec.commands[name].effect, name in resumes))
    writers: list[Plan] = [(step,) for step in scope.epilogue]
    for command in ranked[: 0 if writers else 3]:
        readers = (Resume(log=log.name) for log in scope.logs)
        writers.append((*readers, *[Send(command=command, state=survey.home(command))] * 2))
    return writers


def _logs(scope: Scope, names: set[str]) -> Iterator[Plan]:
    awkward = Values(scope.survey).all_awkward
    for log in (log for log in scope.logs if log.name in names):
        second = Resume(conn=1, log=log.name)
        for writer in _writers(scope):
            for cursor in range(3):
                yield (*writer, Settle(), replace(second, cursor=cursor), *writer[-1:], Audit())
            yield (*writer[:-1], _with_text(writer[-1], awkward), Settle(), Audit())
            # A connection that is already reading one stream turns to another, and then skips ahead in it.
            other = Send(conn=1, command=log.resume, state=scope.survey.home(log.resume))
            yield (*writer, Settle(), other, second, replace(second, cursor=1))


def _with_text(step: Step, awkward: str) -> Step:
    return replace(step, awkward=awkward) if isinstance(step, Play | Send) else step
