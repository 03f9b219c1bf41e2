"""Draws plans with Hypothesis, leaning toward whatever a run has not yet exercised."""

import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

import hypothesis
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory

from sessionwire.spec.behaviour import Flow, Invariant, Refusal, Reply, Rule
from sessionwire.spec.examples import NoExampleError
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.steps import Send, Via
from sessionwire_conformance.plan import damage, steps
from sessionwire_conformance.plan.scope import Scope
from sessionwire_conformance.plan.steps import Plan, Step
from sessionwire_conformance.plan.values import Values

_SLOTS = st.sampled_from([0, 0, 0, 1, 1, 2])
_MOSTLY = st.sampled_from([True, True, False])
_VARIATIONS = 8
_RARELY = st.sampled_from([False] * 5 + [True])


class Planner:
    def __init__(self, scope: Scope, seed: int) -> None:
        self._scope = scope
        self._survey = scope.survey
        self._values = Values(scope.survey)
        self._seed = seed
        self._draws = 0
        self._send = cache(self._send_strategy)
        self._request = cache(self._request_strategy)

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
            play: steps.Play = self._draw(self._play(rule), 1)[0]
            return play

    def explore(
        self, count: int, unexercised: Collection[str], covered: Collection[tuple[str, str]]
    ) -> list[Plan]:
        """Free plans: an opening, then steps of every kind, then the closing checks."""
        step = self._steps(self._weights(unexercised, covered))
        body = st.lists(step, min_size=3, max_size=12)
        rules = self._scope.rules
        calm = [rule for rule in self._scope.scenarios if not self._disturbs(rule)]
        # One that only makes HTTP requests starts no work for the commands after it to meet.
        calm = [rule for rule in calm if any(isinstance(s, Send | Via) for s in self._survey.steps[rule])]
        calm += [rule for rule in calm if rule in unexercised and rule in rules] * 4
        # Most of what goes wrong does so while work is under way, so most plans begin by starting some.
        commands = self._survey.spec.commands
        work = [
            self._send(name, self._survey.home(name), True)
            for name in self._scope.commands
            if commands[name].effect
        ]
        listen = st.builds(steps.Listen, frames=st.integers(0, 12))
        openings: list[st.SearchStrategy[Plan]] = [st.tuples(st.one_of(work), listen)] * 2 if work else []
        openings += [st.tuples(st.sampled_from(calm).flatmap(self._play))] if calm else []
        opening = st.sampled_from([*openings, st.just(())]).flatmap(lambda strategy: strategy)
        closing = (steps.Audit(), *self._scope.epilogue)
        return self._draw(st.builds(lambda first, rest: (*first, *rest, *closing), opening, body), count)

    def vary(self, count: int) -> list[Plan]:
        """The scenarios and requests in scope, each by itself, with drawn values."""
        plays = [
            self._play(rule)
            for rule in self._scope.scenarios
            if rule in self._scope.rules and not self._disturbs(rule)
        ]
        choices = [*plays, *(st.just(name).flatmap(self._request) for name in self._requestable)]
        count = min(count, _VARIATIONS * len(choices))
        return self._draw(st.tuples(st.one_of(choices)), count) if count else []

    def chains(self, count: int) -> list[Plan]:
        """Requests alone, in any order. Links make each work on what an earlier one made."""
        chained = [name for name in self._requestable if name in self._survey.chained]
        if not chained:
            return []
        step = st.sampled_from(chained).flatmap(self._request)
        return self._draw(st.lists(step, min_size=3, max_size=8).map(tuple), count)

    @cached_property
    def _requestable(self) -> list[str]:
        scope = self._scope
        return [
            each.name for each in scope.contracts if each.effect != "disrupts" and scope.may_request(each)
        ]

    def _request_strategy(self, name: str) -> st.SearchStrategy[Step]:
        contract = self._survey.spec.contracts[name]
        fields = self._values.overlay(name, self._survey.inputs(contract), set(), bool(contract.effect))
        return st.builds(steps.Request, contract=st.just(name), fields=fields)

    def aim_at(self, rule: Rule, count: int) -> list[Plan]:
        """Short plans made of only the commands that a rule is about."""
        if rule.id in self._scope.scenarios:
            return self._draw(st.tuples(self._play(rule.id)), 2) * 2
        commands = [name for name in self._commands_in(rule) if name in self._scope.commands]
        if not commands:
            return []
        states = rule.definition.states if isinstance(rule.definition, Refusal) else ()
        sends = [
            self._send(command, state, True)
            for command in commands
            for state in sorted(states) or [self._survey.home(command)]
        ]
        return self._draw(st.lists(st.one_of(sends), min_size=2, max_size=5).map(tuple), count)

    def _disturbs(self, rule_id: str) -> bool:
        rule = self._survey.spec.behaviour.rules[rule_id]
        return rule.restarts or "disrupts" in rule.effects

    def _draw(self, strategy: st.SearchStrategy[Any], count: int) -> list[Any]:
        drawn: list[Any] = []
        self._draws += 1

        @hypothesis.seed(self._seed * 10_000 + self._draws)
        @hypothesis.settings(
            max_examples=count,
            database=None,
            deadline=None,
            derandomize=False,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(strategy)
        def collect(value: Any) -> None:
            drawn.append(value)

        _keep_caches_out_of_the_project()
        collect()
        return drawn

    def _play(self, rule: str) -> st.SearchStrategy[Step]:
        given = {name: self._values.of(shape) for name, shape in self._scope.scenarios[rule].given.items()}
        return st.builds(
            steps.Play, rule=st.just(rule), given=st.fixed_dictionaries(given), awkward=self._values.awkward
        )

    def _send_strategy(self, command: str, state: str | None, focused: bool) -> st.SearchStrategy[Step]:
        """`state` None means mostly the command's own state, and sometimes any."""
        survey = self._survey
        cautious = survey.spec.commands[command].effect is not None
        skip = {survey.id_field(command) or ""}
        states = [state] if state else [survey.home(command)] * 3 * len(survey.states) + survey.states
        return st.one_of(
            [
                st.builds(
                    steps.Send,
                    command=st.just(command),
                    variant=st.just(variant),
                    conn=st.just(0) if focused else _SLOTS,
                    state=st.sampled_from(states),
                    fields=self._values.overlay(command, record, skip, cautious),
                    awkward=self._values.awkward,
                    wait=_MOSTLY,
                    reuse_id=_RARELY,
                )
                for variant, record in enumerate(survey.variants(command))
            ]
        )

    def _steps(self, weights: Counter[str]) -> st.SearchStrategy[Step]:
        survey, scope = self._survey, self._scope
        total = max(weights.total(), 8)
        few = st.integers(0, 5)
        choices: list[tuple[st.SearchStrategy[Step], float]] = [
            *((self._send(command, None, False), weight) for command, weight in weights.items()),
            (st.builds(steps.Listen, conn=_SLOTS, frames=st.integers(1, 12)), total / 4),
            (st.builds(steps.Drop, conn=_SLOTS, abruptly=st.booleans()), total / 8),
            (st.builds(steps.Stall, conn=_SLOTS), total / 24),
            (st.just(steps.Settle()), total / 16),
        ]
        if any(refusal.when.kind == "malformed" for refusal in survey.spec.behaviour.connection.refusals):
            samples = st.sampled_from(["truncated", *damage.NOT_COMMANDS])
            choices.append((st.builds(steps.Garbage, conn=_SLOTS, sample=samples), total / 24))
        for log in scope.logs:
            resume = st.builds(
                steps.Resume, conn=_SLOTS, log=st.just(log.name), stream=few, cursor=few, wait=_MOSTLY
            )
            choices.append((resume, total / 4))
        if self._requestable:
            choices.append((st.sampled_from(self._requestable).flatmap(self._request), total / 12))
        lots = [strategy for strategy, weight in choices for _ in range(max(1, round(weight * 2)))]
        return st.sampled_from(lots).flatmap(lambda strategy: strategy)

    def _weights(self, unexercised: Collection[str], covered: Collection[tuple[str, str]]) -> Counter[str]:
        """Commands that do work or are much talked about come up most; then those with something to show."""
        spec = self._survey.spec
        weights = Counter({name: 6 if spec.commands[name].effect else 1 for name in self._scope.commands})
        behaviour = spec.behaviour
        played = Counter(
            step.command
            for scenario in self._scope.scenarios.values()
            for step in scenario.steps
            if isinstance(step, Send) and step.command != behaviour.connection.barrier
        )
        weights.update({name: min(played[name] // 2, 3) for name in weights})
        wanted = [name for name in weights if ("commands", name) not in covered]
        for rule in self._scope.rules.values():
            if rule.id in unexercised and len(commands := set(self._commands_in(rule))) <= 3:
                wanted += commands
            if isinstance(rule.definition, Flow):
                for state in rule.definition.states.values():
                    for pattern, target in state.transitions:
                        if ("transitions", state.label(rule.id, pattern, target)) not in covered:
                            wanted += _commands_behind(pattern)
        weights.update(dict.fromkeys(weights.keys() & set(wanted), 2))
        return weights

    def _commands_in(self, rule: Rule) -> Iterator[str]:
        match rule.definition:
            case Refusal(when=pattern) | Invariant(on=pattern) | Reply(to=pattern):
                yield from _commands_behind(pattern)
            case Flow(states=states):
                patterns = (pattern for state in states.values() for pattern, _ in state.transitions)
                yield from dict.fromkeys(name for pattern in patterns for name in _commands_behind(pattern))


def _commands_behind(pattern: Pattern) -> list[str]:
    if pattern.kind != "message":
        return []
    return sorted(pattern.names if pattern.sender == "client" else pattern.answers)


@cache
def _keep_caches_out_of_the_project() -> tempfile.TemporaryDirectory[str] | None:
    """Hypothesis would make a `.hypothesis` folder wherever the user is, unless they already have one."""
    if storage_directory(intent_to_write=False).path.exists():
        return None
    home = tempfile.TemporaryDirectory(prefix="sessionwire-")
    set_hypothesis_home_dir(home.name)
    return home
