"""Finds what a spec may say, but its author is unlikely to mean."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from sessionwire.spec.behaviour import Flow, Invariant, Log, Parameter, Refusal, Reply, Rule, Scenario, State
from sessionwire.spec.cel_shapes import cannot_hold, tree_of, truth
from sessionwire.spec.expressions import Expr
from sessionwire.spec.lint_models import lint_model, why_refusable
from sessionwire.spec.model import JSONRPC_RESPONSE, Spec
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.problems import Problem
from sessionwire.spec.shapes import Ref, Shape
from sessionwire.spec.state_model import StateModel
from sessionwire.spec.steps import Do, Expect, Via
from sessionwire.spec.traverse import alternatives, reachable
from sessionwire.spec.uses import in_full, known_on, requests_for, within

CODES = (
    "unused-type",
    "unused-name",
    "unreachable-state",
    "no-reply",
    "unmatched-name",
    "rule-never-fires",
    "rule-never-fails",
    "dead-clause",
    "clause-never-holds",
    "ignores-refusal",
    "dead-cleanup",
)
WARNINGS = frozenset({"no-reply", "unmatched-name", "ignores-refusal"})
"""Often meant, so they fail a run only with `--strict`."""


def lint(spec: Spec) -> list[Problem]:
    checks = (
        _unused_types,
        _unused_names,
        _unused_by_contracts,
        _unreachable_states,
        _unanswered_commands,
        _unmatched_names,
        _idle_rules,
        _models,
        _cleanup,
    )
    return sorted({problem for one in spec.endpoints for check in checks for problem in check(one)})


def _unused_types(spec: Spec) -> Iterator[Problem]:
    wanted = spec.extended | {name for name, item in spec.types.items() if item.standalone}
    bases = [item.shape for name, item in spec.types.items() if name in wanted]
    behaviour = replace(spec.behaviour, parameters=_own_parameters(spec))
    parts = (spec.commands, spec.events, spec.contracts, spec.webhooks, behaviour, bases)
    used = {shape.name for shape in reachable(spec, within(parts, Shape)) if isinstance(shape, Ref)}
    used |= wanted
    messages = (*spec.commands.values(), *spec.events.values())
    frames = {id(option) for message in messages for option in alternatives(spec, message.shape)}
    for name, item in spec.types.items():
        # A union of whole messages is there to name a group of them in generated code.
        if name not in used and not all(id(option) in frames for option in alternatives(spec, item.shape)):
            yield Problem(item.at, "unused-type", f"no command, event or contract uses the type `{name}`")


def _unused_by_contracts(spec: Spec) -> Iterator[Problem]:
    contracts = spec.contracts.values()
    for name in spec.traits.keys() - {trait for one in contracts for trait in one.traits}:
        yield Problem(spec.traits[name].at, "unused-name", f"no contract uses the trait `{name}`")
    for name in spec.security.keys() - {one.security.name for one in contracts if one.security}:
        yield Problem(spec.security[name].at, "unused-name", f"no contract has `security: {name}`")


def _own_parameters(spec: Spec) -> dict[str, Parameter]:
    inherited = spec.parent.behaviour.parameters if spec.parent else {}
    return {name: one for name, one in spec.behaviour.parameters.items() if name not in inherited}


def _unused_names(spec: Spec) -> Iterator[Problem]:
    behaviour = spec.behaviour
    users = [endpoint.behaviour for endpoint in spec.endpoints]
    visits = [step.steps for step in within(users[1:], Via)]
    expressions = list(within((users, visits), Expr))
    needed = {name for user in users for rule in user.rules.values() for name in rule.parameters}
    for name, parameter in _own_parameters(spec).items():
        if name not in needed and not any(name in expr.members("params") for expr in expressions):
            yield Problem(parameter.at, "unused-name", f"nothing reads the parameter `{name}`")
    for value in behaviour.remember:
        holders = ((expr, holder) for expr in expressions for holder in expr.variables - {"frame", "request"})
        if not any(value.name == holder or value.name in expr.members(holder) for expr, holder in holders):
            yield Problem(value.at, "unused-name", f"nothing reads the remembered value `{value.name}`")
    called = {step.routine for step in within((behaviour, visits), Do)}
    for name, steps in behaviour.routines.items():
        if steps and name not in called:
            yield Problem(steps[0].at, "unused-name", f"no scenario calls the routine `{name}`")


def _reachable(spec: Spec, states: Mapping[str, State]) -> set[str]:
    found = [next(iter(states))]
    for name in found:
        moves = states[name].transitions
        found += {target for pattern, target in moves if not _why_never(spec, pattern)}.difference(found)
    return set(found)


def _unreachable_states(spec: Spec) -> Iterator[Problem]:
    for states in (spec.behaviour.connection.states, *(flow.states for flow in within(spec.behaviour, Flow))):
        for name in states.keys() - _reachable(spec, states):
            message = f"no transition that can happen leads from `{next(iter(states))}` to `{name}`"
            yield Problem(states[name].at, "unreachable-state", message)


def _unanswered_commands(spec: Spec) -> Iterator[Problem]:
    if spec.transport.envelope:
        return  # JSON-RPC itself says which commands are answered.
    behaviour = spec.behaviour
    paired = [side for reply in behaviour.replies for side in (reply.to, reply.by)]
    patterns = (*paired, *within([*within(behaviour, Flow), *within(behaviour, StateModel)], Pattern))
    answered = {name for pattern in patterns if pattern.sender == "client" for name in pattern.names}
    answered |= {log.resume for log in behaviour.logs}
    for name in spec.commands.keys() - answered - {JSONRPC_RESPONSE}:
        message = f"nothing under `replies` or `logs`, and no flow or model, says what `{name}` leads to"
        yield Problem(spec.commands[name].at, "no-reply", message)


def _unmatched_names(spec: Spec) -> Iterator[Problem]:
    """`a | b where c` is easily read as if the condition were on `b` alone."""
    for pattern in within(spec.behaviour, Pattern):
        if pattern.kind != "message" or not pattern.where or "any" in pattern.source.split()[:2]:
            continue
        tree = tree_of(pattern.where.source)
        alone = {name: known_on(spec, [replace(pattern, names=frozenset({name}))]) for name in pattern.names}
        unmatched = [name for name, known in alone.items() if cannot_hold(spec, tree, known)]
        for name in unmatched if len(unmatched) < len(alone) else ():
            message = f"`where` applies to every name before it, and no `{name}` can meet `{pattern.where}`"
            yield Problem(pattern.where.at, "unmatched-name", message)


def _why_never(spec: Spec, pattern: Pattern) -> str | None:
    """Why no valid frame can match a pattern, if none can."""
    transport = spec.transport
    if pattern.kind == "malformed":
        impossible = {"oversized"} if transport.max_frame_bytes is None else set()
        impossible |= set() if (transport.kind, transport.encoding) == ("websocket", "json") else {"binary"}
        return f"this transport has no `{pattern}`" if pattern.names <= impossible else None
    if pattern.kind == "message" and not pattern.names:
        return f"`{pattern}` leaves no message"
    if pattern.answers and not requests_for(spec, pattern):
        return f"nothing under `replies` pairs `{pattern}`"
    if pattern.where and truth(spec, tree_of(pattern.where.source), known_on(spec, [pattern])) is False:
        return f"`{pattern.where}` is false for every valid frame"
    return None


def _why_forbidden(spec: Spec, pattern: Pattern) -> str | None:
    states = spec.behaviour.connection.states
    lists = [
        states[n].events if pattern.sender == "server" else states[n].commands
        for n in _reachable(spec, states)
    ]
    if pattern.kind == "message" and all(
        allowed is not None and not allowed & pattern.names for allowed in lists
    ):
        return f"no state of the connection allows `{pattern}`"
    return None


def _why_unseen(spec: Spec, pattern: Pattern) -> str | None:
    return _why_never(spec, pattern) or _why_forbidden(spec, pattern)


def _models(spec: Spec) -> Iterator[Problem]:
    for model in within(spec.behaviour, StateModel):
        yield from lint_model(spec, model, partial(_why_unseen, spec))


def _cleanup(spec: Spec) -> Iterator[Problem]:
    for resource in spec.behaviour.cleanup:
        name, undo = f"`{resource.name}`", resource.undo
        for pattern in (resource.made, *(pattern for pattern, _ in resource.moved)):
            if reason := _why_unseen(spec, pattern):
                yield Problem(resource.at, "dead-cleanup", f"in the cleanup of {name}, {reason}")
            elif advice := why_refusable(spec, pattern):
                message = f"in the cleanup of {name}, `{pattern}` matches a refusal too; {advice}"
                yield Problem(resource.at, "ignores-refusal", message)
        sent = (
            undo and undo.command and Pattern(source=undo.name, sender="client", names=frozenset({undo.name}))
        )
        if sent and (reason := _why_forbidden(spec, sent)):
            yield Problem(resource.at, "dead-cleanup", f"{name} cannot be undone: {reason}")


def _why_idle(spec: Spec, rule: Rule) -> str | None:
    def why(*patterns: Pattern) -> list[str | None]:
        return [_why_unseen(spec, pattern) for pattern in patterns]

    match definition := in_full(spec, rule.definition):
        case Invariant(on=pattern) | Reply(to=pattern) | Log(entries=pattern):
            return why(pattern)[0]
        case Refusal():
            return _why_never(spec, definition.when) or _why_shadowed(spec, definition)
        case Flow():
            bound = [
                pattern for pattern in within(definition.states, Pattern) if pattern.sender == rule.binds
            ]
            if not bound and not any(state.within for state in definition.states.values()):
                return f"it binds the {rule.binds}, but names nothing that the {rule.binds} sends"
            return why(*bound)[0] if bound and all(why(*bound)) else None
        case Scenario():
            awaited = [s.pattern for s in definition.steps if isinstance(s, Expect) and s.mode == "await"]
            return next(filter(None, why(*awaited)), None)
    return None


def _why_shadowed(spec: Spec, refusal: Refusal) -> str | None:
    connection = spec.behaviour.connection
    states = _reachable(spec, connection.states).intersection(refusal.states or connection.states)
    if not states:
        return "it applies only in states that cannot be reached"
    left = {(state, name) for state in states for name in refusal.when.names}
    for earlier in connection.refusals[: connection.refusals.index(refusal)]:
        if earlier.rule and earlier.when.kind == refusal.when.kind and not earlier.when.where:
            left -= {(state, name) for state in earlier.states or states for name in earlier.when.names}
            if not left:
                return f"the refusal `{earlier.name}` comes first, and takes every such frame"
    return None


def _idle_rules(spec: Spec) -> Iterator[Problem]:
    for rule in spec.behaviour.rules.values():
        definition = rule.definition
        if reason := _why_idle(spec, rule):
            yield Problem(rule.at, "rule-never-fires", f"`{rule.id}` can never fire: {reason}")
        elif isinstance(definition, Invariant):
            condition = definition.condition
            if truth(spec, tree_of(condition.source), known_on(spec, [definition.on])):
                yield Problem(rule.at, "rule-never-fails", f"`{condition}` is true for every valid frame")
