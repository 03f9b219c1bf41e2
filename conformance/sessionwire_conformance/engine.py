"""Decides which plan to play next, and what to do about one that fails. It prints nothing."""

import asyncio
import math
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace

from sessionwire_conformance.drive.attempt import Outcome, attempt
from sessionwire_conformance.monitor.ledger import Violation
from sessionwire_conformance.options import Options
from sessionwire_conformance.plan import agenda, steps
from sessionwire_conformance.plan.focus import Focus
from sessionwire_conformance.plan.planner import Planner
from sessionwire_conformance.plan.scope import Scope
from sessionwire_conformance.plan.shrink import shrink
from sessionwire_conformance.plan.steps import Plan
from sessionwire_conformance.python_rules import Functions
from sessionwire_conformance.results import Finding, Tally
from sessionwire_conformance.saved import SavedFailures
from sessionwire_conformance.trace import Entry, frames_sent
from sessionwire_conformance.transport.target import Target

_BATCH = 20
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
        scope: Scope,
        target: Target,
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
        self._scope = scope
        self._target = target
        self._options = options
        self._functions = functions
        self._began = began
        self._deadline = deadline
        self._on_progress = on_progress
        self._planner = Planner(scope, seed)
        self._saved = SavedFailures(options.failures_dir, scope, self.notes)
        self._clock = asyncio.get_running_loop().time
        self._failing: dict[str, Plan] = {}
        self._timed_out: set[str] = set()
        self._gave_up: Counter[str] = Counter()
        """How often scenarios have given up, by reason."""
        self._unshrunk: deque[tuple[str, bool]] = deque()
        self._activity = "starting"
        self._down = False
        rules = scope.survey.spec.behaviour.rules
        self._tolerated = {*options.known_failures, *(rule for rule in rules if not scope.judges(rule))}

    async def run(self) -> None:
        scope, planner = self._scope, self._planner
        focus = Focus(scope)
        saved = self._saved.load()
        await self._play("replaying saved failures", saved.values())
        scenarios = await asyncio.to_thread(planner.scenarios, focus.scenarios)
        disruptive = [(steps.Send(command=name, state=scope.survey.home(name)),) for name in focus.disruptive]
        # Plans that disrupt come last, but when time is short they must still get their turn.
        now, third = self._clock(), (self._deadline - self._clock()) / 3
        left = await self._play(_TRYING, agenda.agenda(scope, focus, scenarios), until=now + third)
        left = await self._play(_TRYING, [*left, *agenda.restarts(scope), *disruptive], until=now + 2 * third)
        await self._play(_TRYING, left)
        for _ in range(_AIMED_ROUNDS):
            self._gave_up.clear()
            if self._has_more_to_learn and not self.tally.findings.keys() - self._tolerated:
                await self._play("aiming at rules not yet exercised", await asyncio.to_thread(self._aim))
        if self._has_more_to_learn and not focus.roams:
            await self._play("exploring", await asyncio.to_thread(planner.vary, self._options.plans))
        for done in range(0, self._options.plans if focus.roams else 0, _BATCH):
            if self._has_more_to_learn:
                count = min(_BATCH, self._options.plans - done)
                plans = await asyncio.to_thread(
                    planner.explore, count, self._unexercised(), self.tally.covered
                )
                await self._play("exploring", plans)
        if self._clock() >= self._deadline:
            self.notes.append("the run stopped at --max-time, before it had played every plan")
        else:
            for rule in saved.keys() - self._failing.keys():
                self._saved.discard(rule)
        for rule, plan in self._failing.items():
            self._saved.save(rule, plan)

    @property
    def _can_go_on(self) -> bool:
        return self._clock() < self._deadline and not self._down

    @property
    def _has_more_to_learn(self) -> bool:
        """A run for a few rules is over once they have all failed."""
        return self._can_go_on and not self._scope.rules.keys() <= self.tally.findings.keys()

    @property
    def _hurried(self) -> set[str]:
        """Rules that have failed by timing out, and what scenarios keep awaiting in vain."""
        return self._timed_out | {reason for reason, times in self._gave_up.items() if times > 1}

    def _unexercised(self) -> list[str]:
        return [rule for rule in self._scope.rules if not self.tally.checks[rule]]

    def _aim(self) -> list[Plan]:
        return [
            plan
            for rule in self._unexercised()
            for plan in self._planner.aim_at(self._scope.rules[rule], _BATCH)
        ]

    def _needs_the_server_alone(self, plan: Plan) -> bool:
        spec = self._scope.survey.spec
        return any(
            isinstance(step, steps.Restart)
            or (isinstance(step, steps.Play) and "disrupts" in spec.behaviour.rules[step.rule].effects)
            or (isinstance(step, steps.Send) and spec.commands[step.command].effect == "disrupts")
            or (isinstance(step, steps.Request) and spec.contracts[step.contract].effect == "disrupts")
            for step in plan
        )

    async def _play(self, activity: str, plans: Iterable[Plan], until: float = math.inf) -> Iterable[Plan]:
        """Play plans side by side, and then one at a time those that would disturb the others.

        If there are such plans, the others that have not begun by `until` make way, and are returned.
        """
        self._activity = activity
        shared: deque[Plan] = deque()
        alone: deque[Plan] = deque()
        for plan in plans:
            (alone if self._needs_the_server_alone(plan) else shared).append(plan)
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

    async def _work(self, queue: deque[Plan], until: float = math.inf) -> None:
        while self._can_go_on:
            if self._unshrunk:
                await self._refine(*self._unshrunk.popleft())
            elif queue and self._has_more_to_learn and self._clock() < until:
                self._record(await self._attempt(queue.popleft(), self._hurried, self._deadline))
            else:
                return
            self._report_progress()

    async def _attempt(self, plan: Plan, hurried: Collection[str], deadline: float) -> Outcome:
        scope, target = self._scope, self._target
        outcome = await attempt(
            plan, scope, target, self._functions, deadline, self._tolerated, frozenset(hurried)
        )
        if self._needs_the_server_alone(plan):
            await self._await_return()
        return outcome

    async def _await_return(self) -> None:
        """After a disruption the server may take a moment to accept connections again."""
        while self._target.url and self._clock() < self._deadline and not await self._target.is_up():  # noqa: ASYNC110
            await asyncio.sleep(0.1)

    def _record(self, outcome: Outcome) -> None:
        tally = self.tally
        self.plans += 1
        self.server_closed = outcome.server_closed or self.server_closed
        tally.checks.update(outcome.ledger.checks)
        tally.checks.subtract(violation.rule for violation in outcome.ledger.violations)
        tally.covered |= outcome.ledger.covered
        tally.gaps = outcome.gaps | tally.gaps
        self._gave_up.update(set(outcome.gaps.values()))
        if outcome.flooded and not any("more frames" in note for note in self.notes):
            self.notes.append(
                "the server sent more frames than a trace keeps; all were judged, few are shown"
            )
        for rule, (violation, trace) in outcome.failures.items():
            gone = trace and (trace[-1].kind, trace[-1].data) == ("note", "unreachable")
            if gone and not self._down:
                self._down = True
                self.notes.append("the run stopped early, because the server no longer accepts connections")
            if not self._scope.judges(rule) or (gone and self.tally.findings.keys() - self._tolerated):
                continue
            tally.checks[rule] += 1
            if rule not in tally.findings:
                tally.findings[rule] = Finding(message=violation.message, trace=trace, seconds=self._elapsed)
                self._failing[rule] = outcome.plan
                self._unshrunk.append((rule, violation.timed))
            elif not violation.timed:
                self._keep_if_shorter(outcome.plan, violation, trace)
            if violation.timed:
                self._timed_out.add(rule)

    @property
    def _elapsed(self) -> float:
        return self._clock() - self._began

    def _keep_if_shorter(self, plan: Plan, violation: Violation, trace: list[Entry]) -> None:
        finding = self.tally.findings[violation.rule]
        if (frames_sent(trace), len(trace)) < (frames_sent(finding.trace), len(finding.trace)):
            self.tally.findings[violation.rule] = replace(finding, message=violation.message, trace=trace)
            self._failing[violation.rule] = plan

    async def _refine(self, rule: str, timed: bool) -> None:
        """Shrink a failure, and then count how often the result shows it.

        Shrinking does not wait out the rule's deadline each time, so what it finds too late counts only
        once a replay has waited in full.
        """
        limit = self._clock() + min(_SHRINK_SECONDS, (self._deadline - self._clock()) / 3)

        async def shows_it(plan: Plan, hurry: bool = True) -> bool:
            if hurry and self._clock() >= limit:
                return False
            hurried = self._timed_out | {rule} if hurry else self._timed_out - {rule}
            outcome = await self._attempt(plan, hurried, limit if hurry else self._deadline)
            failure = outcome.failures.get(rule)
            if failure and not (hurry and failure[0].timed):
                self._keep_if_shorter(outcome.plan, *failure)
            return failure is not None

        smallest = await shrink(self._failing[rule], shows_it)
        seen = tries = 0
        while tries < (1 if timed else _REPLAYS) and self._can_go_on:
            again = await shows_it(smallest, hurry=False)
            if again or self._can_go_on:
                seen, tries = seen + again, tries + 1
        if seen:
            self._failing[rule] = smallest
        if tries:
            self.tally.findings[rule] = replace(self.tally.findings[rule], reproduced=(seen, tries))

    def _report_progress(self) -> None:
        rules = len(self._scope.rules)
        exercised = rules - len(self._unexercised())
        self._on_progress(Progress(self._activity, self.plans, exercised, rules, len(self.tally.findings)))
