"""Decides which plan to play next, and what to do about one that fails. It prints nothing."""

import asyncio
import math
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from sessionwire_conformance.drive.attempt import Outcome, attempt
from sessionwire_conformance.drive.venue import Venue, Venues
from sessionwire_conformance.monitor.ledger import Violation
from sessionwire_conformance.options import Options
from sessionwire_conformance.plan.shrink import shrink
from sessionwire_conformance.plan.steps import Plan
from sessionwire_conformance.programme import BATCH, Job, Programme
from sessionwire_conformance.python_rules import Functions
from sessionwire_conformance.results import Finding, Tally
from sessionwire_conformance.saved import SavedFailures
from sessionwire_conformance.trace import Entry, frames_sent

_AIMED_ROUNDS = 3
_REPLAYS = 3
_SHRINK_SECONDS = 8
_TRYING = "trying everything once"


@dataclass(frozen=True)
class Progress:
    activity: str
    plans: int
    exercised: int
    rules: int
    failed: int


class Engine:
    def __init__(
        self,
        venues: Venues,
        options: Options,
        functions: Functions,
        seed: int,
        began: float,
        deadline: float,
        on_progress: Callable[[Progress], None],
    ) -> None:
        self.tally = Tally()
        self.notes: list[str] = []
        self.plans = 0
        self.server_closed: str | None = None
        self.losses: Counter[str] = Counter()
        self.down = False
        """Whether the server has stopped taking connections."""
        self._venues = venues
        self._options = options
        self._functions = functions
        self._began = began
        self._deadline = deadline
        self._on_progress = on_progress
        self._programme = Programme(venues, seed)
        self._saved = SavedFailures(options.failures_dir, venues, self.notes)
        self._clock = asyncio.get_running_loop().time
        self._failing: dict[str, Job] = {}
        self._timed_out: set[str] = set()
        self._gave_up: Counter[str] = Counter()
        """How often scenarios have given up, by reason."""
        self._unshrunk: deque[tuple[str, bool]] = deque()
        self._activity = "starting"
        scopes = [venue.scope for venue in venues.values()]
        self._every_rule = {rule.id: rule for s in scopes for rule in s.survey.spec.behaviour.rules.values()}
        self._rules = {rule: None for scope in scopes for rule in scope.rules}
        self._judged = {rule for s in scopes for rule in s.survey.spec.behaviour.rules if s.judges(rule)}
        self._tolerated = {*options.known_failures, *(self._every_rule.keys() - self._judged)}

    async def run(self) -> None:
        programme = self._programme
        saved = self._saved.load()
        await self._play("replaying saved failures", [Job(*each) for each in saved.values()])
        fixed = await asyncio.to_thread(programme.fixed)
        # Plans that disrupt come last, but when time is short they must still get their turn.
        now, third = self._clock(), (self._deadline - self._clock()) / 3
        left = await self._play(_TRYING, fixed, until=now + third)
        left = await self._play(_TRYING, [*left, *programme.disruptive()], until=now + 2 * third)
        await self._play(_TRYING, left)
        for _ in range(_AIMED_ROUNDS):
            self._gave_up.clear()
            if self._has_more_to_learn and not self.tally.findings.keys() - self._tolerated:
                aimed = await asyncio.to_thread(programme.aimed, self._unexercised())
                await self._play("aiming at rules not yet exercised", aimed)
        for done in range(0, self._options.plans, BATCH):
            if self._has_more_to_learn:
                count = min(BATCH, self._options.plans - done)
                drawn = await asyncio.to_thread(
                    programme.drawn, count, not done, self._unexercised(), self.tally.covered
                )
                await self._play("exploring", drawn)
        if self._clock() >= self._deadline:
            self.notes.append("the run stopped at --max-time, before it had played every plan")
        else:
            for rule in saved.keys() - self._failing.keys():
                self._saved.discard(rule)
        for rule, job in self._failing.items():
            self._saved.save(rule, *job)

    @property
    def _can_go_on(self) -> bool:
        return self._clock() < self._deadline and not self.down

    @property
    def _has_more_to_learn(self) -> bool:
        """A run for a few rules is over once they have all failed."""
        return self._can_go_on and not self._rules.keys() <= self.tally.findings.keys()

    @property
    def _hurried(self) -> set[str]:
        """Rules that have failed by timing out, and what scenarios keep awaiting in vain."""
        return self._timed_out | {reason for reason, times in self._gave_up.items() if times > 1}

    def _unexercised(self) -> list[str]:
        return [rule for rule in self._rules if not self.tally.checks[rule]]

    async def _play(self, activity: str, jobs: Iterable[Job], until: float = math.inf) -> Iterable[Job]:
        """Play plans side by side, and then one at a time those that would disturb the others.

        If there are such plans, the others that have not begun by `until` make way, and are returned.
        """
        self._activity = activity
        shared: deque[Job] = deque()
        alone: deque[Job] = deque()
        for job in jobs:
            (alone if job.needs_the_server_alone else shared).append(job)
        until = until if alone else math.inf
        workers = [asyncio.create_task(self._work(shared, until)) for _ in range(self._options.jobs)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
            await asyncio.wait(workers)
        self._activity = "restarting and disrupting"
        await self._work(alone)
        return shared

    async def _work(self, queue: deque[Job], until: float = math.inf) -> None:
        while self._can_go_on:
            if self._unshrunk:
                await self._refine(*self._unshrunk.popleft())
            elif queue and self._has_more_to_learn and self._clock() < until:
                job = queue.popleft()
                self._record(job.venue, await self._attempt(job, self._hurried, self._deadline))
            else:
                return
            self._report_progress()

    async def _attempt(self, job: Job, hurried: Collection[str], deadline: float) -> Outcome:
        outcome = await attempt(
            job.plan,
            self._venues,
            job.venue.endpoint,
            self._every_rule,
            self._functions,
            deadline,
            self._tolerated,
            frozenset(hurried),
        )
        if job.needs_the_server_alone:
            await self._await_return()
        return outcome

    async def _await_return(self) -> None:
        """After a disruption the server may take a moment to accept connections again."""
        nodes = (node for venue in self._venues.values() for node in venue.nodes)
        for target in nodes if self._options.failover is None else ():
            while target.url and self._clock() < self._deadline and not await target.is_up():  # noqa: ASYNC110
                await asyncio.sleep(0.1)

    def _record(self, venue: Venue, outcome: Outcome) -> None:
        tally = self.tally
        self.plans += 1
        self.losses += outcome.losses
        self.server_closed = outcome.server_closed or self.server_closed
        tally.checks.update(outcome.ledger.checks)
        tally.checks.subtract(violation.rule for violation in outcome.ledger.violations)
        tally.covered |= outcome.covered
        tally.gaps = outcome.gaps | tally.gaps
        self._gave_up.update(set(outcome.gaps.values()))
        if outcome.flooded and not any("more frames" in note for note in self.notes):
            self.notes.append(
                "the server sent more frames than a trace keeps; all were judged, few are shown"
            )
        for rule, (violation, trace) in outcome.failures.items():
            gone = trace and (trace[-1].kind, trace[-1].data) == ("note", "unreachable")
            self.down |= bool(gone)
            if rule not in self._judged or (gone and self.tally.findings.keys() - self._tolerated):
                continue
            tally.checks[rule] += 1
            if rule not in tally.findings:
                tally.findings[rule] = Finding(message=violation.message, trace=trace, seconds=self._elapsed)
                self._failing[rule] = Job(venue, outcome.plan)
                self._unshrunk.append((rule, violation.timed))
            elif not violation.timed:
                self._keep_if_shorter(Job(venue, outcome.plan), violation, trace)
            if violation.timed:
                self._timed_out.add(rule)

    @property
    def _elapsed(self) -> float:
        return self._clock() - self._began

    def _keep_if_shorter(self, job: Job, violation: Violation, trace: list[Entry]) -> None:
        finding = self.tally.findings[violation.rule]
        if (frames_sent(trace), len(trace)) < (frames_sent(finding.trace), len(finding.trace)):
            self.tally.findings[violation.rule] = replace(finding, message=violation.message, trace=trace)
            self._failing[violation.rule] = job

    async def _refine(self, rule: str, timed: bool) -> None:
        """Shrink a failure, and then count how often the result shows it.

        Shrinking does not wait out the rule's deadline each time, so what it finds too late counts only
        once a replay has waited in full.
        """
        venue, first = self._failing[rule]
        limit = self._clock() + min(_SHRINK_SECONDS, (self._deadline - self._clock()) / 3)

        async def shows_it(plan: Plan, hurry: bool = True) -> bool:
            if hurry and self._clock() >= limit:
                return False
            hurried = self._timed_out | {rule} if hurry else self._timed_out - {rule}
            outcome = await self._attempt(Job(venue, plan), hurried, limit if hurry else self._deadline)
            failure = outcome.failures.get(rule)
            if failure and not (hurry and failure[0].timed):
                self._keep_if_shorter(Job(venue, outcome.plan), *failure)
            return failure is not None

        smallest = await shrink(first, shows_it)
        seen = tries = 0
        while tries < (1 if timed else _REPLAYS) and self._can_go_on:
            again = await shows_it(smallest, hurry=False)
            if again or self._can_go_on:
                seen, tries = seen + again, tries + 1
        if seen:
            self._failing[rule] = Job(venue, smallest)
        if tries:
            self.tally.findings[rule] = replace(self.tally.findings[rule], reproduced=(seen, tries))

    def _report_progress(self) -> None:
        rules = len(self._rules)
        exercised = rules - len(self._unexercised())
        self._on_progress(Progress(self._activity, self.plans, exercised, rules, len(self.tally.findings)))
