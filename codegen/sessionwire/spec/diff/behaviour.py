"""Changes to behaviour.

Demanding more of a side breaks that side. Demanding less breaks the other, which may rely on it. Where a
MUST has changed in a way that cannot be ordered, it is taken to break both.
"""

import math
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import fields, is_dataclass, replace

from sessionwire.spec.behaviour import (
    Flow,
    Invariant,
    Log,
    Refusal,
    Reply,
    Rule,
    Scenario,
    Seconds,
    State,
    Timeout,
)
from sessionwire.spec.cel_shapes import tree_of
from sessionwire.spec.cleanup import Undo
from sessionwire.spec.diff.changes import BOTH, SAFE, Change, listed, paired
from sessionwire.spec.diff.models import Models
from sessionwire.spec.expressions import Expr, Template, seconds
from sessionwire.spec.model import Spec
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.problems import Location
from sessionwire.spec.state_model import COMPARISONS, Clause, StateModel
from sessionwire.spec.steps import Call, Send, Via
from sessionwire.spec.terms import SIDES, Side, other
from sessionwire.spec.uses import in_full, within

_NOT_MEANING = {"description", "at", "capability", "suite_answers", "after_every_plan", "given", "rules"}


class Behaviour:
    def __init__(self, old: Spec, new: Spec) -> None:
        self._old, self._new = old, new
        self._shared = {side: old.messages(side).keys() & new.messages(side).keys() for side in SIDES}
        """Messages that came or went are reported once, not again by each pattern that covers them."""

    def changes(self) -> Iterator[Change]:
        old, new = self._old.behaviour, self._new.behaviour
        asked: tuple[Side, ...] = tuple(sorted({"server", *(reply.by.sender for reply in new.replies)}))
        yield from self._deadline("the spec's `patience`", asked, old.patience, new.patience)
        yield from self._connection()
        yield from self._cleanup()
        for _, was, now in paired(old.rules, new.rules):
            if was and now:
                yield from self._rule(was, now)
            elif rule := was or now:
                yield self._came_or_went(rule, added=was is None)

    def _cleanup(self) -> Iterator[Change]:
        """It binds neither side, but changes what a check leaves on a server."""
        old, new = ({one.name: one for one in spec.behaviour.cleanup} for spec in (self._old, self._new))
        for name, was, now in paired(old, new):
            if self._differ(was, now) and (resource := now or was):
                state = "has changed" if was and now else "is new" if now else "is gone"
                yield Change(SAFE, resource.at, "cleanup-changed", f"the cleanup of `{name}` {state}")

    def _meaning(self, part: object, elsewhere: bool = False) -> Hashable:
        """What a part says, without its wording, its place or its layout."""
        elsewhere |= isinstance(part, Via)
        match part:
            case Pattern(kind="http"):
                names = part.names.intersection(self._old.contracts, self._new.contracts)
                return part.kind, names, part.statuses, self._meaning(part.where)
            case Pattern() if elsewhere:
                return part.sender, part.kind, part.names, part.answers, self._meaning(part.where)
            case Pattern():
                names = part.names & self._shared[part.sender] if part.kind == "message" else part.names
                answers = part.answers & self._shared[other(part.sender)]
                return part.sender, part.kind, frozenset(names), frozenset(answers), self._meaning(part.where)
            case Via() if self._old.parent and self._new.parent:
                return part.conn, Behaviour(self._old.parent, self._new.parent)._meaning(part.steps)
            case Undo():  # The command's shape is compared with the other shapes.
                return part.name, self._meaning((part.values, part.token, part.done, part.gone))
            case Expr():
                return repr(tree_of(part.source) or part.source)
            case Template(source=str(text), holes=(hole,)) if text[2:-1].strip() == hole.source:
                return "hole", self._meaning(hole)
            case Template():
                return repr(part.source)
            case Mapping():
                return tuple((key, self._meaning(value)) for key, value in part.items())
            case tuple() | list():
                return tuple(self._meaning(each, elsewhere) for each in part)
        if is_dataclass(part):
            return type(part).__name__, *(
                self._meaning(getattr(part, f.name), elsewhere)
                for f in fields(part)
                if f.name not in _NOT_MEANING
            )
        return part

    def _differ(self, was: object, now: object) -> bool:
        return self._meaning(was) != self._meaning(now)

    def _deadline(
        self, what: str, binds: tuple[Side, ...], was: Seconds | None, now: Seconds | None
    ) -> Iterator[Change]:
        before, after = (seconds(d, _defaults(spec)) for d, spec in ((was, self._old), (now, self._new)))
        if before != after and (place := now or was):
            shorter = after < before
            breaks = binds if shorter else tuple(sorted(map(other, binds)))
            message = f"{what} was {_time(before)}, and is {_time(after)}"
            yield Change(breaks, place.at, "deadline-shorter" if shorter else "deadline-longer", message)

    def _came_or_went(self, rule: Rule, added: bool) -> Change:
        breaks: tuple[Side, ...] = (rule.binds if added else other(rule.binds),)
        if isinstance(rule.definition, Timeout) or (
            isinstance(rule.definition, Refusal) and rule.definition.when.kind == "message"
        ):
            breaks = BOTH
        if rule.level == "SHOULD" or self._is_about_what_came_or_went(
            rule, self._new if added else self._old
        ):
            breaks = SAFE
        message = f"the {rule.level} rule `{rule.id}` is {'new' if added else 'gone'}"
        return Change(breaks, rule.at, "rule-added" if added else "rule-removed", message)

    def _is_about_what_came_or_went(self, rule: Rule, spec: Spec) -> bool:
        contracts = self._old.contracts.keys() & self._new.contracts.keys()
        capability = spec.capabilities.get(rule.capability or "")
        if capability and not capability.required and capability.name not in self._old.capabilities:
            return True
        if any(
            name not in contracts for name, each in spec.behaviour.contract_rules.items() if each == rule.id
        ):
            return True
        if rule.id in (*spec.behaviour.security_rules.values(), *spec.behaviour.webhook_rules.values()):
            return True  # It only repeats the shapes, whose changes are reported.
        match definition := in_full(spec, rule.definition):
            case Invariant(on=pattern) | Reply(to=pattern) | Refusal(when=pattern) | Log(entries=pattern):
                return self._is_foreign(pattern)
            case Flow():
                return all(map(self._is_foreign, within(definition.states, Pattern)))
            case StateModel(clauses=clauses):
                return all(self._is_foreign(clause.on) for clause in clauses if clause.verb in COMPARISONS)
            case Scenario():
                sends = (step.command not in self._shared["client"] for step in within(definition, Send))
                return any(sends) or any(step.contract not in contracts for step in within(definition, Call))
        return False

    def _is_foreign(self, pattern: Pattern) -> bool:
        """Whether a pattern is only about messages that one of the two specs lacks."""
        if pattern.kind == "http":
            return not pattern.names.intersection(self._old.contracts, self._new.contracts)
        answers_none = bool(pattern.answers) and not pattern.answers & self._shared[other(pattern.sender)]
        return pattern.kind == "message" and (
            answers_none or not pattern.names & self._shared[pattern.sender]
        )

    def _rule(self, was: Rule, now: Rule) -> Iterator[Change]:
        if was.level != now.level:
            breaks = (now.binds if now.level == "MUST" else other(was.binds),)
            yield Change(
                breaks, now.at, "level-changed", f"`{now.id}` was a {was.level}, and is a {now.level}"
            )
        for change in self._definition(was, now):
            yield change if was.level == now.level == "MUST" else replace(change, breaks=SAFE)

    def _definition(self, was: Rule, now: Rule) -> Iterator[Change]:
        before, after = in_full(self._old, was.definition), in_full(self._new, now.definition)
        changed = was.binds != now.binds
        if isinstance(before, Flow) and isinstance(after, Flow):
            yield from self._machine(f"`{now.id}`", now.binds, before.states, after.states)
            changed |= self._differ((before.per, before.reset), (after.per, after.reset))
        elif isinstance(before, StateModel) and isinstance(after, StateModel):
            yield from Models(now.id, self._meaning, self._is_foreign, self._due).changes(
                before, after, now.at
            )
        elif isinstance(before, Reply) and isinstance(after, Reply):
            yield from self._reply(now, before, after) if now.id == after.arrives_rule else ()
        elif isinstance(before, Refusal | Timeout) and isinstance(after, Refusal | Timeout):
            if self._differ(before.gets, after.gets):
                message = f"`{now.id}` demanded {listed(before.gets)}, and demands {listed(after.gets)}"
                yield Change(BOTH, now.at, "outcome-changed", message)
            changed |= self._differ(replace(before, gets=()), replace(after, gets=()))
        else:
            changed |= self._differ(before, after)
        if changed:
            yield Change(BOTH, now.at, "rule-changed", f"`{now.id}` demands something else")
        elif inputs := self._changed_inputs(after):
            yield Change(BOTH, now.at, "rule-changed", f"`{now.id}` reads {listed(inputs)}, which changed")

    def _due(self, what: str, was: Clause, now: Clause) -> Iterator[Change]:
        before, after = was.within or self._old.behaviour.patience, now.within or self._new.behaviour.patience
        return self._deadline(what, ("server",), before, after)

    def _changed_inputs(self, definition: object) -> set[str]:
        """The remembered values and limits that a rule reads, and that are not what they were."""
        old, new = (
            {value.name: value for value in spec.behaviour.remember} for spec in (self._old, self._new)
        )
        conditions = [pattern.where for pattern in within(definition, Pattern)]
        conditions += [
            getattr(part, key, None)
            for part in (definition, *getattr(definition, "steps", ()))
            for key in ("condition", "where")
        ]
        clauses = [replace(clause, within=None) for clause in within(definition, Clause)]
        timeout = definition.after if isinstance(definition, Timeout) else None
        expressions = list(within((conditions, clauses, timeout), Expr))
        read: set[str] = set()
        for expr in expressions:
            for name in (expr.variables & new.keys()) - read:
                read.add(name)
                expressions += within(new[name], Expr)
        limits = {name for expr in expressions for name in expr.members("params")}
        before, after = _defaults(self._old), _defaults(self._new)
        changed = {name for name in read if self._differ(old.get(name), new[name])}
        return changed | {f"params.{name}" for name in limits if before.get(name) != after.get(name)}

    def _reply(self, rule: Rule, was: Reply, now: Reply) -> Iterator[Change]:
        if self._differ((was.by, was.match, was.to.where), (now.by, now.match, now.to.where)):
            yield Change(BOTH, rule.at, "rule-changed", f"`{rule.id}` asks for another reply")
        shared = self._shared[now.to.sender]
        if gained := (now.to.names - was.to.names) & shared:
            yield Change((rule.binds,), rule.at, "reply-added", f"{listed(gained)} must now be answered")
        if lost := (was.to.names - now.to.names) & shared:
            yield Change(
                (now.to.sender,), rule.at, "reply-removed", f"{listed(lost)} need no longer be answered"
            )
        groups: dict[tuple[str, str], tuple[list[str], Seconds | None, Seconds | None]] = {}
        for name in sorted(was.to.names & now.to.names):
            before, after = (
                next((s for p, s in reply.within if name in p.names), None) for reply in (was, now)
            )
            if before or after:
                before, after = before or self._old.behaviour.patience, after or self._new.behaviour.patience
                groups.setdefault((str(before), str(after)), ([], before, after))[0].append(name)
        for names, before, after in groups.values():
            yield from self._deadline(f"the time to answer {listed(names)}", (rule.binds,), before, after)

    def _moves(self, state: State) -> dict[tuple[Side, str, Hashable], tuple[Pattern, str]]:
        """A state's transitions, one for each name, so that regrouping them changes nothing."""
        moves: dict[tuple[Side, str, Hashable], tuple[Pattern, str]] = {}
        for pattern, target in state.transitions:
            for name in pattern.names or [""]:
                one = replace(pattern, names=frozenset({name}))
                if not self._is_foreign(one):
                    moves.setdefault((pattern.sender, name, self._meaning(one)), (pattern, target))
        return moves

    def _machine(
        self, what: str, binds: Side, old: Mapping[str, State], new: Mapping[str, State]
    ) -> Iterator[Change]:
        start = next(iter(new.values()))
        if next(iter(old)) != start.name:
            yield Change(BOTH, start.at, "start-changed", f"{what} now starts in `{start.name}`")
        named = {key[:2] for state in old.values() for key in self._moves(state)}
        for name in old.keys() & new.keys():
            state, where = new[name], f"in state `{name}` of {what}"
            yield from self._deadline(f"the time {where}", (binds,), old[name].within, state.within)
            for (sender, message, _), was, now in paired(self._moves(old[name]), self._moves(state)):
                if was and not now:
                    yield Change(
                        (sender,),
                        state.at,
                        "transition-removed",
                        f"{where}, `{_one(was[0], message)}` no longer leads on",
                    )
                elif now and not was:
                    # A flow forbids, in its other states, a frame that it names for the first time.
                    breaks = (other(sender),) if (sender, message) in named else BOTH
                    yield Change(
                        breaks,
                        state.at,
                        "transition-added",
                        f"{where}, `{_one(now[0], message)}` now leads to `{now[1]}`",
                    )
                elif was and now and was[1] != now[1]:
                    yield Change(
                        BOTH,
                        state.at,
                        "transition-changed",
                        f"{where}, `{_one(now[0], message)}` now leads to `{now[1]}`",
                    )

    def _connection(self) -> Iterator[Change]:
        old, new = self._old.behaviour.connection, self._new.behaviour.connection
        yield from self._machine("the connection", "server", old.states, new.states)
        for name in old.states.keys() & new.states.keys():
            for side, key in zip(SIDES, ("commands", "events"), strict=True):
                lists = (getattr(each.states[name], key) for each in (old, new))
                was, now = (
                    self._shared[side] if each is None else self._shared[side] & each for each in lists
                )
                at = new.states[name].at
                if was - now:
                    yield Change(
                        (side,), at, "state-narrowed", f"state `{name}` no longer allows {listed(was - now)}"
                    )
                if now - was:
                    yield Change(
                        (other(side),), at, "state-widened", f"state `{name}` now allows {listed(now - was)}"
                    )
        optional = ({r.name: r for r in each.refusals if not r.rule} for each in (old, new))
        for name, before, after in paired(*optional):
            if self._differ(before, after):
                breaks: tuple[Side, ...] = BOTH if before and after else ("client",) if after else ("server",)
                state = "has changed" if before and after else "is new" if after else "is gone"
                yield Change(breaks, Location(), "refusal-changed", f"the optional refusal `{name}` {state}")
        due = [[r.name for r in each.refusals if r.rule] for each in (old, new)]
        if [name for name in due[0] if name in due[1]] != [name for name in due[1] if name in due[0]]:
            yield Change(BOTH, Location(), "refusal-changed", "the refusals are in another order")
        if old.other_closes != new.other_closes:
            message = (
                f"a server may {'now' if new.other_closes else 'no longer'} close with an undeclared code"
            )
            yield Change(
                ("client",) if new.other_closes else ("server",), Location(), "closes-changed", message
            )
        if old.extensions != new.extensions:
            yield Change(
                BOTH if old.extensions else SAFE, Location(), "extensions-changed", "`extensions` has changed"
            )


def _defaults(spec: Spec) -> dict[str, object]:
    return {name: parameter.default for name, parameter in spec.behaviour.parameters.items()}


def _time(value: float) -> str:
    return "unlimited" if math.isinf(value) else f"{value:g} s"


def _one(pattern: Pattern, name: str) -> str:
    return name if len(pattern.names) > 1 else str(pattern)
