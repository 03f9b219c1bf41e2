"""Decides which plan to play next, and what to do about one that fails. It prints nothing."""

import asyncio
import math
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from sessionwire_conformance.drive.attempt import Outcome, attempt
from sessionwire_conformance.drive.cleanup import notes_on
from sessionwire_conformance.drive.venue import Venue, Venues
from sessionwire_conformance.known import Fault, KnownFailures
from sessionwire_conformance.monitor.ledger import Violation
from sessionwire_conformance.monitor.models import ModelStore
from sessionwire_conformance.options import Options
from sessionwire_conformance.plan.shrink import shrink
from sessionwire_conformance.plan.steps import Plan
from sessionwire_conformance.programme import Job, Programme
from sessionwire_conformance.python_rules import Functions
from sessionwire_conformance.results import Finding, Tally
from sessionwire_conformance.saved import SavedFailures
from sessionwire_conformance.trace import Entry, frames_sent
from sessionwire_conformance.workers import Workers

_AIMED_ROUNDS = 3
_BUILD_SECONDS = 20
_MOST_BUILDING = 4
_PLANS_FOR_A_BUILD = 6
_STALLED_PLANS = 500
_STALLED_FACTOR = 3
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
        self.fixed_plans = 0
        self.fixed_finished = 0
        """How many of the fixed plans were played to their end."""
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
        self._workers = Workers(venues, options.jobs)
        self._models = ModelStore()
        self._drawn: deque[Job] = deque()
        self._builds: list[asyncio.Task[None]] = []
        self._explored = 0
        self._last_growth = 0
        """How many random plans had been begun when something was last seen for the first time."""
        self._may_build = False
        self._has_failed_fast = False
        self._leftovers: Counter[tuple[str, str]] = Counter()
        self._saved = SavedFailures(options.failures_dir, venues, self.notes)
        self._clock = asyncio.get_running_loop().time
        self._failing: dict[Fault, Job] = {}
        self._timed_out: set[str] = set()
        self._slow: set[str] = set()
        """Rules that are waited for in full, because hurrying them has made a lawful answer look late."""
        self._doubted: dict[Fault, Job] = {}
        """Timeouts that were seen only while their rule was hurried."""
        self._gave_up: Counter[str] = Counter()
        """How often scenarios have given up, by reason."""
        self._unshrunk: deque[tuple[Fault, bool]] = deque()
        self._unshrunk_later: deque[tuple[Fault, bool]] = deque()
        """A rule's further causes. There may be dozens, so they wait for the fixed plans."""
        self._activity = "starting"
        scopes = [venue.scope for venue in venues.values()]
        self._every_rule = {rule.id: rule for s in scopes for rule in s.survey.spec.behaviour.rules.values()}
        self._rules = {rule: None for scope in scopes for rule in scope.rules}
        self._judged = {rule for s in scopes for rule in s.survey.spec.behaviour.rules if s.judges(rule)}
        self._tolerated = KnownFailures(options.known_failures)
        self._tolerated.whole_rules |= self._every_rule.keys() - self._judged

    async def run(self) -> None:
        saved = self._saved.load()
        try:
            await self._play("replaying saved failures", [Job(*each) for each in saved.values()])
            await self._play_fixed()
            for _ in range(_AIMED_ROUNDS):
                self._gave_up.clear()
                if self._can_go_on and not self._has_new_finding:
                    aimed = await asyncio.to_thread(self._programme.aimed, self._unexercised())
                    await self._play("aiming at rules not yet exercised", aimed)
            self._activity = "exploring"
            await self._run([], explore=True, to_the_end=True)
        finally:
            await self._workers.stop()
            self.notes += notes_on(self._leftovers)
        if self.fixed_finished == self.fixed_plans:
            for fault in saved.keys() - self._failing.keys():
                self._saved.discard(fault)
            if self._explored < (self._options.plans or 0) and self._is_late:
                self.notes.append("the run stopped at --max-time, before it had played every plan")
        for fault, job in self._failing.items():
            self._saved.save(fault, *job)

    @property
    def _can_go_on(self) -> bool:
        return self._clock() < self._deadline and not self.down and not self._has_failed_fast

    @property
    def _has_new_finding(self) -> bool:
        return any(fault not in self._tolerated for fault in self.tally.findings)

    @property
    def _hurried(self) -> set[str]:
        """Rules that have failed by timing out, and what scenarios keep awaiting in vain."""
        in_vain = {reason for reason, times in self._gave_up.items() if times > 1}
        return (self._timed_out - self._slow) | in_vain

    def _unexercised(self) -> list[str]:
        return [rule for rule in self._rules if not self.tally.checks[rule]]

    async def _play_fixed(self) -> None:
        fixed, disruptive = await asyncio.to_thread(self._programme.fixed), self._programme.disruptive()
        self.fixed_plans = len(fixed) + len(disruptive)
        # Plans that disrupt come last, but when time is short they must still get their turn.
        until = self._clock() + (self._deadline - self._clock()) / 2
        await self._play(_TRYING, await self._play(_TRYING, [*fixed, *disruptive], until))

    async def _play(self, activity: str, jobs: Iterable[Job], until: float = math.inf) -> Iterable[Job]:
        """Play plans side by side, and then one at a time those that would disturb the others.

        If there are such plans, the others that have not begun by `until` make way, and are returned.
        """
        self._activity = activity
        shared: deque[Job] = deque()
        alone: deque[Job] = deque()
        for job in jobs:
            (alone if job.needs_the_server_alone else shared).append(job)
        fixed = activity == _TRYING
        # A plan that is waiting out a deadline must not keep the search from starting.
        explore = activity == _TRYING or self._explored > 0
        self._may_build = not alone
        left = await self._run(shared, fixed, explore, until if alone else math.inf)
        if alone:
            while self._workers.running:
                await self._workers.wait()
            self._activity = "restarting and disrupting"
        while self._can_go_on and (alone or (self._unshrunk and not self._may_build)):
            await (
                self._refine(*self._unshrunk.popleft())
                if self._unshrunk
                else self._work(alone.popleft(), fixed)
            )
        self._may_build = True
        return left

    async def _run(
        self,
        jobs: Iterable[Job],
        fixed: bool = False,
        explore: bool = False,
        until: float = math.inf,
        to_the_end: bool = False,
    ) -> deque[Job]:
        """Returns once the plans have been played, with those that had not begun by `until`.

        Workers that are free meanwhile shrink findings and `explore`, and may still be at it afterwards.
        """
        workers, queue, begun = self._workers, deque(jobs), set[asyncio.Task[None]]()
        while True:
            is_open = bool(queue) and self._clock() < until and self._can_go_on
            begun &= workers.running
            if not (is_open or begun or to_the_end) or self._has_failed_fast:
                return queue
            if len(workers.running) >= workers.limit or not self._can_go_on:
                pass
            elif self._unshrunk:
                workers.start(self._refine(*self._unshrunk.popleft()))
                continue
            elif is_open:
                begun.add(workers.start(self._work(queue.popleft(), fixed)))
                continue
            elif self._unshrunk_later and not queue:
                workers.start(self._refine(*self._unshrunk_later.popleft()))
                continue
            elif explore and not queue and await self._explore():
                continue
            if not workers.running:
                return queue
            await workers.wait()

    @property
    def _is_late(self) -> bool:
        """Whether a plan that began now might not end in time."""
        return self._deadline - self._clock() < min((self._deadline - self._began) / 20, 3)

    async def _explore(self) -> bool:
        """Begin a random plan, unless there have been as many as were asked for, or they find nothing new."""
        asked, barren = self._options.plans, self._explored - self._last_growth
        stalled = barren > max(_STALLED_PLANS, _STALLED_FACTOR * self._last_growth)
        if (stalled if asked is None else self._explored >= asked) or self._is_late:
            return False
        if job := await self._next_build():
            self._builds.append(self._workers.start(self._work(job, fixed=False)))
        else:
            if not self._drawn:
                self._drawn += await asyncio.to_thread(self._programme.drawn, lambda: not self._is_late)
            if not self._drawn:
                return False
            self._workers.start(self._work(self._drawn.popleft(), fixed=False))
        self._explored += 1
        return True

    async def _next_build(self) -> Job | None:
        """Plans that build up state take long, so they are few, and only a few are under way at a time."""
        lanes = min(max(self._workers.limit // 3, 1), _MOST_BUILDING)
        under_way = sum(not task.done() for task in self._builds)
        if (
            not self._may_build
            or under_way >= lanes
            or len(self._builds) * _PLANS_FOR_A_BUILD > self._explored
        ):
            return None
        left = self._deadline - self._clock()
        seconds = min(_BUILD_SECONDS, left / 3, (self._options.plans or math.inf) / 20)
        return await asyncio.to_thread(self._programme.building, seconds)

    async def _work(self, job: Job, fixed: bool) -> None:
        hurried = self._hurried
        outcome = await self._attempt(job, hurried, self._deadline)
        self._record(job.venue, outcome, hurried)
        self.fixed_finished += fixed and outcome.finished
        while self._doubted:
            await self._confirm(*self._doubted.popitem())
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
            self._models,
        )
        self._leftovers += outcome.leftovers
        self.tally.error = self.tally.error or outcome.error
        if job.needs_the_server_alone:
            await self._await_return()
        return outcome

    async def _await_return(self) -> None:
        """After a disruption the server may take a moment to accept connections again."""
        nodes = (node for venue in self._venues.values() for node in venue.nodes)
        for target in nodes if self._options.failover is None else ():
            while target.url and self._clock() < self._deadline and not await target.is_up():  # noqa: ASYNC110
                await asyncio.sleep(0.1)

    async def _confirm(self, fault: Fault, job: Job) -> None:
        """One cause's timeout hurries the whole rule, so another cause counts only after a wait in full."""
        hurried = self._hurried - {fault.rule}
        outcome = await self._attempt(job, hurried, self._deadline)
        self._record(job.venue, outcome, hurried)
        if not outcome.finished:
            self.tally.unjudged[fault.rule, "the run's time was up before a timeout could be confirmed"] += 1
        elif fault not in outcome.failures:
            self._slow.add(fault.rule)

    def _record(self, venue: Venue, outcome: Outcome, hurried: Collection[str]) -> None:
        tally = self.tally
        self.plans += 1
        self.losses += outcome.losses
        self.server_closed = outcome.server_closed or self.server_closed
        known = len(tally.covered), len(tally.findings), len(+tally.checks)
        tally.checks.update(outcome.ledger.checks)
        tally.checks.subtract(violation.rule for violation in outcome.ledger.violations)
        tally.covered |= outcome.covered
        tally.gaps = outcome.gaps | tally.gaps
        self._gave_up.update(set(outcome.gaps.values()))
        tally.unjudged += outcome.ledger.unjudged
        tally.unanswered = outcome.unanswered | tally.unanswered
        tally.floods += outcome.flooded
        for fault, (violation, trace) in outcome.failures.items():
            job = Job(venue, outcome.plan)
            gone = trace and (trace[-1].kind, trace[-1].data) == ("note", "unreachable")
            self.down |= bool(gone)
            if fault.rule not in self._judged or (gone and self._has_new_finding):
                continue
            if fault in tally.findings:
                if not violation.timed:
                    self._keep_if_shorter(job, violation, trace)
            elif violation.timed and fault.rule in hurried:
                self._doubted[fault] = job
                continue
            else:
                is_further = any(each.rule == fault.rule for each in tally.findings)
                is_further &= not job.needs_the_server_alone
                (self._unshrunk_later if is_further else self._unshrunk).append((fault, violation.timed))
                tally.findings[fault] = Finding.of(violation, trace, self._elapsed)
                self._failing[fault] = job
            tally.checks[fault.rule] += 1
            if violation.timed:
                self._timed_out.add(fault.rule)
        if known != (len(tally.covered), len(tally.findings), len(+tally.checks)):
            self._last_growth = self._explored

    @property
    def _elapsed(self) -> float:
        return self._clock() - self._began

    def _keep_if_shorter(self, job: Job, violation: Violation, trace: list[Entry]) -> None:
        fault = Fault(violation.rule, violation.cause)
        finding = self.tally.findings[fault]
        if (frames_sent(trace), len(trace)) < (frames_sent(finding.trace), len(finding.trace)):
            shorter = Finding.of(violation, trace, finding.seconds)
            self.tally.findings[fault] = replace(shorter, reproduced=finding.reproduced)
            self._failing[fault] = job

    async def _refine(self, fault: Fault, timed: bool) -> None:
        """Shrink a failure, and then count how often the result shows it.

        Shrinking does not wait out the rule's deadline each time, so what it finds too late counts only
        once a replay has waited in full.
        """
        rule, (venue, first) = fault.rule, self._failing[fault]
        limit = self._clock() + min(_SHRINK_SECONDS, (self._deadline - self._clock()) / 3)

        async def shows_it(plan: Plan, hurry: bool = True) -> bool:
            if hurry and self._clock() >= limit:
                return False
            others = self._timed_out - self._slow - {rule}
            hurried = others | {rule} if hurry and timed and rule not in self._slow else others
            outcome = await self._attempt(Job(venue, plan), hurried, limit if hurry else self._deadline)
            failure = outcome.failures.get(fault)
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
            self._failing[fault] = Job(venue, smallest)
        if tries:
            self.tally.findings[fault] = replace(self.tally.findings[fault], reproduced=(seen, tries))
        if self._options.fail_fast and fault not in self._tolerated:
            self._has_failed_fast |= self._every_rule[rule].level == "MUST"

    def _report_progress(self) -> None:
        rules = len(self._rules)
        exercised = rules - len(self._unexercised())
        failed = len({fault.rule for fault in self.tally.findings})
        self._on_progress(Progress(self._activity, self.plans, exercised, rules, failed))
