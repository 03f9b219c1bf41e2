"""The plans of a run, for all its endpoints, which take turns."""

import itertools
import math
import random
from collections.abc import Callable, Collection, Iterable
from typing import NamedTuple

from sessionwire_conformance.drive.venue import Venue, Venues
from sessionwire_conformance.plan import agenda, steps
from sessionwire_conformance.plan.explorer import Explorer
from sessionwire_conformance.plan.focus import Focus
from sessionwire_conformance.plan.planner import Planner

_BATCH = 20
_VARIED = 100


class Job(NamedTuple):
    venue: Venue
    plan: steps.Plan

    @property
    def needs_the_server_alone(self) -> bool:
        spec = self.venue.scope.survey.spec
        played = [spec.behaviour.rules[step.rule] for step in self.plan if isinstance(step, steps.Play)]
        return any(rule.restarts or "disrupts" in rule.effects for rule in played) or any(
            isinstance(step, steps.Restart)
            or (isinstance(step, steps.Send) and spec.commands[step.command].effect == "disrupts")
            or (isinstance(step, steps.Request) and spec.contracts[step.contract].effect == "disrupts")
            for step in self.plan
        )


class Programme:
    def __init__(self, venues: Venues, seed: int) -> None:
        self._parts = [
            (venue, Focus(venue.scope), Planner(venue.scope, seed))
            for venue in venues.values()
            if venue.scope.rules
        ]
        # When these are drawn depends on how the server behaves, so each kind has a sequence of its own.
        self._aimers = {venue: Planner(venue.scope, seed + 1) for venue, _, _ in self._parts}
        self._explorers = {venue: Explorer(venue.scope, planner) for venue, _, planner in self._parts}
        self._builders = {
            venue: Explorer(venue.scope, Planner(venue.scope, seed + 2))
            for venue, focus, _ in self._parts
            if focus.roams
        }
        self._further = {venue: iter(agenda.further(venue.scope, focus)) for venue, focus, _ in self._parts}
        self._random = random.Random(seed)
        self._first = True

    def fixed(self) -> list[Job]:
        """One plan for each thing that the spec says can happen."""
        return agenda.in_turn(
            *(
                _at(venue, agenda.agenda(venue.scope, focus, planner.scenarios(focus.scenarios)))
                for venue, focus, planner in self._parts
            )
        )

    def disruptive(self) -> list[Job]:
        jobs = []
        for venue, focus, _ in self._parts:
            sends = [
                (steps.Send(command=name, state=venue.scope.survey.home(name)),) for name in focus.disruptive
            ]
            jobs += _at(venue, [*agenda.restarts(venue.scope), *sends])
        return jobs

    def aimed(self, unexercised: Collection[str]) -> list[Job]:
        return [
            job
            for venue, planner in self._aimers.items()
            for rule in venue.scope.rules.values()
            if rule.id in unexercised
            for job in _at(venue, planner.aim_at(rule, _BATCH))
        ]

    def drawn(self, is_wanted: Callable[[], bool]) -> list[Job]:
        """A batch of random plans, shared out by how many rules each endpoint has, or none.

        Drawing can be slow, so it stops early once the batch `is_wanted` no longer.
        """
        rules = sum(len(venue.scope.rules) for venue, _, _ in self._parts)
        batches = []
        for venue, focus, planner in self._parts:
            share = math.ceil(_BATCH * len(venue.scope.rules) / rules)
            kinds: list[Iterable[steps.Plan]] = []
            if focus.roams:
                kinds.append(self._explorers[venue].plan() for _ in range(share))
            elif self._first:
                kinds.append(itertools.islice(planner.vary(), _VARIED))
            if planner.chained and (focus.roams or focus.chains or self._first):
                kinds.append(planner.chain() for _ in range(math.ceil(share / (3 if focus.roams else 1))))
            kinds.append(itertools.islice(self._further[venue], 2 * share))
            batches += [_at(venue, itertools.takewhile(lambda _: is_wanted(), each)) for each in kinds]
        self._first = False
        return agenda.in_turn(*batches)

    def building(self, seconds: float) -> Job | None:
        """A random plan that spends up to this long on building up state."""
        if not self._builders:
            return None
        venue = self._random.choices(list(self._builders), [len(v.scope.rules) for v in self._builders])[0]
        return Job(venue, self._builders[venue].plan(seconds))


def _at(venue: Venue, plans: Iterable[steps.Plan]) -> list[Job]:
    """The plans begin at each node in turn."""
    return [
        Job(venue, (steps.Begin(node=node), *plan) if node else plan)
        for node, plan in zip(itertools.cycle(range(len(venue.nodes))), plans)
    ]
