"""Draws single steps and short plans. Hypothesis draws the values; a seeded generator picks among them."""

import random
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from sessionwire.spec.behaviour import Flow, Invariant, Link, Refusal, Reply, Rule
from sessionwire.spec.examples import NoExampleError
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.shapes import Record
from sessionwire.spec.state_model import StateModel
from sessionwire.spec.uses import within
from sessionwire_conformance.plan import steps
from sessionwire_conformance.plan.scope import Scope, contracts_in
from sessionwire_conformance.plan.steps import LINK, Plan
from sessionwire_conformance.plan.survey import Path
from sessionwire_conformance.plan.value_pool import ValuePool
from sessionwire_conformance.plan.values import UNKNOWN_FIELD, Values

_VARIATIONS = 8
_ITEMS = 60


class Planner:
    def __init__(self, scope: Scope, seed: int) -> None:
        self.random = random.Random(seed)
        self._scope = scope
        self._survey = scope.survey
        self._values = Values(scope.survey)
        self._undealt: dict[int, list[int]] = {}
        self._pool = ValuePool(self._values, self.random)

    def scenarios(self, rules: Collection[str]) -> list[Plan]:
        """Each scenario once with the simplest values in its holes, and then with those at their limits."""
        plays = [self._simplest_play(rule) for rule in rules]
        at_limits = [
            replace(play, given=play.given | {name: value})
            for play in plays
            for name, shape in self._scope.scenarios[play.rule].given.items()
            for value in self._values.edges(shape)
            if value != play.given[name]
        ]
        return [(play,) for play in plays + at_limits]

    def _simplest_play(self, rule: str) -> steps.Play:
        """Without Hypothesis where possible, since its first draw takes a second or more."""
        shapes = self._scope.scenarios[rule].given
        try:
            return steps.Play(
                rule=rule, given={name: self._survey.examples.of(shapes[name]) for name in shapes}
            )
        except NoExampleError:
            return self.play(rule)

    def play(self, rule: str) -> steps.Play:
        given = {name: self._pool.draw(shape) for name, shape in self._scope.scenarios[rule].given.items()}
        return steps.Play(rule=rule, given=given, awkward=self.awkward(0.7))

    def awkward(self, variety: float) -> str:
        texts = self._values.awkward
        if self.random.random() >= variety:
            return ""
        # The long ones come last, and least often.
        return texts[min(self.random.randrange(len(texts)), self.random.randrange(2 * len(texts)))]

    def send(self, command: str, variety: float, **others: Any) -> steps.Send:
        """With no `variety` it is the simplest form of the command; with 1, every field is drawn."""
        survey, chance = self._survey, self.random.random
        variant = self.random.randrange(len(survey.variants(command)))
        cautious = survey.spec.commands[command].effect is not None
        skip = {survey.id_field(command) or ""}
        drawn = steps.Send(
            command=command,
            variant=variant,
            state=survey.home(command),
            fields=self._fields(command, survey.variants(command)[variant], variety, cautious, skip),
            awkward=self.awkward(variety),
            reuse_id=chance() < variety / 4,
            odd_id=self.random.randint(1, 6) if chance() < variety / 8 else 0,
        )
        return replace(drawn, **others)

    def request(self, name: str) -> steps.Request:
        contract = self._survey.spec.contracts[name]
        fields = self._fields(name, self._survey.inputs(contract), 0.8, bool(contract.effect))
        return steps.Request(contract=name, fields=fields)

    def _fields(
        self,
        owner: str,
        record: Record,
        variety: float,
        cautious: bool,
        skip: Collection[str] = (),
        path: Path = (),
    ) -> dict[str, Any]:
        """Values for some fields of a command or request. A `cautious` one varies only its linked fields."""
        fields: dict[str, Any] = {}
        for item in record.fields:
            shape, here = self._survey.spec.resolve(item.shape), (*path, item.name)
            if item.name in skip or "const" in shape.keywords or "const" in item.shape.keywords:
                continue
            link = self._survey.link(owner, here)
            nested = isinstance(shape, Record) and not link
            if not (nested and item.required) and self.random.random() >= variety / (2 - item.required):
                continue
            if link:
                fields[item.name] = {LINK: self._pick(link)}
            elif isinstance(shape, Record):
                fields[item.name] = self._fields(owner, shape, variety, cautious, (), here)
            elif not cautious:
                fields[item.name] = self._pool.draw(item.shape)
        if not record.strict and self.random.random() < variety / 10:
            fields[UNKNOWN_FIELD] = {"nested": [None]}
        return fields

    def _pick(self, link: Link) -> int:
        """Every choice comes up before any comes up again."""
        count = len(link.choices) + bool(link.one_of) or 1
        if not (left := self._undealt.setdefault(id(link), [])):
            left += self.random.sample(range(count), count)
        return left.pop() + count * self.random.randrange(_ITEMS)

    def vary(self) -> Iterator[Plan]:
        """The scenarios and requests in scope, each by itself, with drawn values."""
        rules = [r for r in self._scope.scenarios if r in self._scope.rules and not self.disturbs(r)]
        for _ in range(_VARIATIONS):
            yield from ((self.play(rule),) for rule in rules)
            yield from ((self.request(name),) for name in self.requestable)

    def chain(self) -> Plan:
        """Requests alone, in any order. Links make each work on what an earlier one made."""
        chance, survey = self.random.random, self._survey
        offered = self.random.choice(self._modelled) if self._modelled and chance() < 0.8 else self.chained
        # Some records can only be made by a scenario.
        openings = [
            rule
            for rule in self._scope.scenarios
            if not (self.disturbs(rule) or survey.spec.behaviour.rules[rule].receives)
            and not survey.successes(rule).isdisjoint(offered)
        ]
        opening = [self.play(self.random.choice(openings))] if openings and chance() < 0.5 else []
        names = self.random.choices(offered, k=self.random.choice((4, 8, 16, 30)))
        return (*opening, *map(self.request, names))

    @cached_property
    def _modelled(self) -> list[list[str]]:
        """The contracts of each model."""
        models = (rule for rule in self._scope.rules.values() if isinstance(rule.definition, StateModel))
        return [own for rule in models if (own := [n for n in contracts_in(rule) if n in self.chained])]

    @cached_property
    def requestable(self) -> list[str]:
        scope = self._scope
        return [
            each.name for each in scope.contracts if each.effect != "disrupts" and scope.may_request(each)
        ]

    @cached_property
    def chained(self) -> list[str]:
        return [name for name in self.requestable if name in self._survey.chained]

    def aim_at(self, rule: Rule, count: int) -> list[Plan]:
        """Short plans made of only the commands that a rule is about."""
        if rule.id in self._scope.scenarios:
            return [(self.play(rule.id),) for _ in range(4)]
        commands = [name for name in commands_in(rule) if name in self._scope.commands]
        states = sorted(rule.definition.states) if isinstance(rule.definition, Refusal) else []

        def send() -> steps.Send:
            drawn = self.send(self.random.choice(commands), 0.8, wait=self.random.random() < 0.7)
            return replace(drawn, state=self.random.choice(states)) if states else drawn

        return [
            tuple(send() for _ in range(self.random.randint(2, 5))) for _ in range(count if commands else 0)
        ]

    def disturbs(self, rule_id: str) -> bool:
        rule = self._survey.spec.behaviour.rules[rule_id]
        return rule.restarts or "disrupts" in rule.effects


def commands_in(rule: Rule) -> Iterator[str]:
    """The commands that a rule's patterns name."""
    match rule.definition:
        case Refusal(when=pattern) | Invariant(on=pattern) | Reply(to=pattern):
            yield from commands_behind(pattern)
        case Flow() | StateModel():
            patterns = within(rule.definition, Pattern)
            yield from dict.fromkeys(name for pattern in patterns for name in commands_behind(pattern))


def commands_behind(pattern: Pattern) -> list[str]:
    if pattern.kind != "message":
        return []
    return sorted(pattern.names if pattern.sender == "client" else pattern.answers)
