"""One plan played once, from opening its connections to closing them."""

import asyncio
import math
import secrets
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from sessionwire.spec.behaviour import Rule
from sessionwire_conformance.drive.cleanup import Cleanup
from sessionwire_conformance.drive.client import Client
from sessionwire_conformance.drive.player import Player
from sessionwire_conformance.drive.resources import Leftovers
from sessionwire_conformance.drive.stage import WAIT_WITHOUT_DEADLINE, Stage
from sessionwire_conformance.drive.venue import Venues
from sessionwire_conformance.errors import CannotRun, describe
from sessionwire_conformance.known import Fault, KnownFailures
from sessionwire_conformance.monitor import Monitor
from sessionwire_conformance.monitor.endpoints import Monitors
from sessionwire_conformance.monitor.ledger import Duty, Ledger, Violation
from sessionwire_conformance.monitor.models import ModelStore
from sessionwire_conformance.plan.steps import Plan, Play
from sessionwire_conformance.python_rules import Functions, apply_python_rules
from sessionwire_conformance.secrets import Redactor
from sessionwire_conformance.trace import Entry
from sessionwire_conformance.transport.process import uninterrupted

_HELD_SECONDS = 1


@dataclass(frozen=True)
class Outcome:
    plan: Plan
    """As far as it was played."""
    ledger: Ledger
    covered: set[tuple[str, str]]
    failures: dict[Fault, tuple[Violation, list[Entry]]]
    """Violations after the one that ended the plan are left out: they may be its consequences."""
    gaps: dict[str, str]
    flooded: bool
    server_closed: str | None
    losses: Counter[str]
    finished: bool
    """False if the deadline or an error cut it short."""
    unanswered: dict[str, str]
    """By rule, what the plan waited for in vain, where the spec sets no deadline."""
    error: str | None
    """What went wrong in the suite itself."""
    leftovers: Leftovers
    """What the plan made, and is still on the server."""


async def attempt(
    plan: Plan,
    venues: Venues,
    endpoint: str | None,
    rules: Mapping[str, Rule],
    functions: Functions,
    deadline: float,
    tolerated: KnownFailures,
    hurried: Collection[str],
    store: ModelStore | None = None,
) -> Outcome:
    """`deadline` is on the event loop's clock. A plan goes on past `tolerated` faults."""
    spec = venues[endpoint].scope.survey.spec

    def ends_plan(violation: Violation) -> bool:
        rule = rules[violation.rule]
        is_new = Fault(rule.id, violation.cause) not in tolerated
        serious = rule.level == "MUST" and is_new
        # What a dead node left undone must not keep the plan from reading its logs back.
        late = violation.timed and (stage.rota.failover is None or is_new)
        return rule.binds == "server" and (serious or late)

    def monitor_of(name: str | None) -> Monitor:
        survey, params = venues[name].scope.survey, venues[name].scope.circumstances.params
        return Monitor(
            survey.spec, survey.judge, params, tolerated=tolerated.rules, hurried=hurried, store=store
        )

    cleanup = Cleanup(venues, endpoint, monitor_of, deadline)
    monitor = cleanup.monitors
    stage = Stage(venues[endpoint], monitor, ends_plan)
    player = Player(Client(stage, venues, endpoint, secrets.token_hex(3)))
    gaps = player.gave_up
    unanswered: dict[str, str] = {}
    finished, error = False, None
    try:
        try:
            async with cleanup.time_limit() as timeout:
                await player.play(plan)
                finished = True
                gaps |= {d.rule: _why_open(d, monitor.ledger) for d in monitor.ledger.duties if not d.lazy}
                unanswered = _unanswered(stage, rules)
        except TimeoutError:
            if not timeout.expired():
                raise
            gaps |= {d.rule: f"{d.what} before the run's time was up" for d in monitor.ledger.duties}
        finally:
            await uninterrupted(cleanup.close(stage, finished))
        await _await_other_plans(monitor, deadline)
        if finished and not stage.flooded:
            apply_python_rules(spec, functions, stage.trace(), monitor.ledger)
    except CannotRun:
        raise
    except Exception as unexpected:
        finished, error = False, describe(unexpected)

    redact = Redactor(stage.secrets)
    failures: dict[Fault, tuple[Violation, list[Entry]]] = {}
    for violation in monitor.ledger.violations:
        fault = Fault(violation.rule, violation.cause)
        if fault not in failures and rules[violation.rule].binds == "server":
            related = tuple(redact.trace(violation.related))
            masked = replace(violation, message=redact(violation.message), related=related)
            failures[fault] = masked, redact.trace(_evidence(stage, violation))
        if ends_plan(violation):
            # That rule may be one that is not reported, such as another capability's.
            for step in plan[: player.position]:
                if isinstance(step, Play) and not monitor.ledger.checks[step.rule]:
                    gaps.setdefault(step.rule, f"`{violation.rule}` failed first, and ended the plan")
            break
    return Outcome(
        plan[: player.position],
        monitor.ledger,
        set(monitor.covered()),
        failures,
        {rule: redact(reason) for rule, reason in (monitor.ledger.gaps | gaps).items()},
        stage.flooded,
        stage.server_closed,
        stage.rota.losses,
        finished,
        {rule: redact(what) for rule, what in unanswered.items()},
        redact(error),
        cleanup.leftovers,
    )


async def _await_other_plans(monitors: Monitors, deadline: float) -> None:
    """A model compares a frame only once the commands that may explain it are answered, in any plan."""
    clock = asyncio.get_running_loop().time
    until = min(clock() + _HELD_SECONDS, deadline)
    while monitors.held() and clock() < until:  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    for rule in monitors.held():
        monitors.ledger.unjudged[
            rule, "a command of another plan was still unanswered when this one ended"
        ] += 1


def _unanswered(stage: Stage, rules: Mapping[str, Rule]) -> dict[str, str]:
    return {
        duty.rule: f"{duty.what} in {WAIT_WITHOUT_DEADLINE:g} s"
        for duty in stage.monitor.ledger.duties
        if math.isinf(duty.due)
        and not duty.lazy
        and rules[duty.rule].binds == "server"
        and stage.now - duty.since >= WAIT_WITHOUT_DEADLINE
    }


def _why_open(duty: Duty, ledger: Ledger) -> str:
    if ledger.violations and not math.isinf(duty.due):
        return f"{duty.what} before `{ledger.violations[-1].rule}` failed and ended the plan"
    return f"{duty.what}, but the spec sets no deadline"


def _evidence(stage: Stage, violation: Violation) -> list[Entry]:
    """The trace up to a violation. When connections opened matters only to one about a clock."""
    trace = stage.trace(upto=violation.index)
    trace = [entry for entry in trace if (entry.kind, entry.data) != ("note", "end")]
    timeouts = violation.rule.endswith(".timeout")
    trace = [entry for entry in trace if timeouts or (entry.kind, entry.data) != ("note", "open")]
    return [*trace, Entry(violation.t, violation.conn, "send", "note", "end")] if violation.timed else trace
