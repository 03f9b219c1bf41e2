"""Undoes what a plan made, on connections of its own. Nothing that happens here is judged."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

from sessionwire.spec.shapes import Record
from sessionwire_conformance.drive.client import Client
from sessionwire_conformance.drive.fill import Filler, Unfillable
from sessionwire_conformance.drive.http import Caller
from sessionwire_conformance.drive.request import Ask, Unsendable
from sessionwire_conformance.drive.resources import PERMANENT, Leftovers, Thing, TrackingMonitors
from sessionwire_conformance.drive.stage import Over, Stage
from sessionwire_conformance.drive.venue import Venues
from sessionwire_conformance.monitor import Monitor
from sessionwire_conformance.monitor.endpoints import Monitors

_OVERTIME = 0.75
"""Seconds past a plan's deadline. A run keeps more than that back from its time limit."""
_LATE_ANSWERS = 2.0
_EACH_UNDO = 5.0
_RETRY = 0.1
_TIME_UP = "the run's time was up"


class _NoAnswer(Exception):
    pass


class Cleanup:
    def __init__(
        self,
        venues: Venues,
        endpoint: str | None,
        monitor_of: Callable[[str | None], Monitor],
        deadline: float,
    ) -> None:
        """`deadline` is the plan's, on the event loop's clock."""
        self.monitors = TrackingMonitors(endpoint, monitor_of, venues)
        """For the plan to be played with."""
        self.leftovers = Leftovers()
        self._venues = venues
        self._endpoint = endpoint
        self._monitor_of = monitor_of
        self._deadline = deadline
        self._clock = asyncio.get_running_loop().time

    @asynccontextmanager
    async def time_limit(self) -> AsyncIterator[asyncio.Timeout]:
        """The plan's deadline. It comes sooner with each thing made, to leave time for undoing them."""

        def shorten(seconds: float) -> None:
            if not timeout.expired():
                timeout.reschedule(self._deadline - seconds)

        async with asyncio.timeout_at(self._deadline) as timeout:
            self.monitors.on_made = shorten
            try:
                yield timeout
            finally:
                self.monitors.on_made = lambda _: None

    async def close(self, stage: Stage, finished: bool) -> None:
        """Close a plan's connections, and then undo what it made, the newest first."""
        monitors = self.monitors
        until = min(self._clock() + _LATE_ANSWERS, self._deadline + _OVERTIME / 2)
        try:
            # A plan that has finished has waited for its replies, or has stopped reading them.
            await monitors.await_answers(until, of_commands=not finished)
            await stage.close(abruptly=not finished or bool(monitors.ledger.violations))
        finally:
            self.leftovers = monitors.leftovers()
            if monitors.things:
                await self._undo_all(monitors[self._endpoint].disrupted)

    def _unjudged_monitor(self, endpoint: str | None) -> Monitor:
        """Models still follow the undoing. To them, removing the suite's own things is no disruption."""
        monitor = self._monitor_of(endpoint)
        monitor.disrupted = True
        return monitor

    async def _undo_all(self, disrupted: bool) -> None:
        things = self.monitors.things
        stage = Stage(
            self._venues[self._endpoint], Monitors(self._endpoint, self._unjudged_monitor), lambda _: False
        )
        label = secrets.token_hex(3)
        clients = {one.endpoint: Client(stage, self._venues, one.endpoint, label) for one in things}
        callers = {endpoint: Caller(stage, client.scope) for endpoint, client in clients.items()}
        silent: dict[str, str] = {}  # Waiting again for each request of these would use up the run.
        end = self._deadline + _OVERTIME
        try:
            for thing in reversed(things):
                name, client = thing.undo.name, clients[thing.endpoint]
                reason = _TIME_UP if self._clock() >= end else silent.get(name)
                try:
                    async with asyncio.timeout_at(min(self._clock() + _EACH_UNDO, end)):
                        reason = reason or await _undo(client, callers[thing.endpoint], thing, disrupted)
                except (TimeoutError, _NoAnswer):
                    reason = silent[name] = _TIME_UP if self._clock() >= end else f"`{name}` got no answer"
                if reason:
                    self.leftovers[thing.resource.name, reason] += 1
        finally:
            await stage.close(abruptly=bool(silent))


async def _undo(client: Client, caller: Caller, thing: Thing, disrupted: bool) -> str | None:
    """Why the thing is still there, if it is. A server that was `disrupted` may take a while to return."""
    undo = thing.undo
    while True:
        with suppress(_NoAnswer, Over):
            try:
                reply = await (
                    _send(client, thing, undo.command) if undo.command else _call(client, caller, thing)
                )
            except (Unfillable, Unsendable):
                return f"`{undo.name}` could not be sent"
            break
        if not (disrupted or client.stage.rota.failover):
            raise _NoAnswer
        await asyncio.sleep(_RETRY)
    scope = client.variables(None) | {"reply": reply}
    if undo.done is None or undo.done.holds(scope) or (undo.gone and undo.gone.holds(scope)):
        return None
    return f"`{undo.name}` " + ("was refused" if undo.command else f"got {reply['status']}")


async def _call(client: Client, caller: Caller, thing: Thing) -> dict[str, Any]:
    survey = client.survey
    contract = survey.spec.contracts[thing.undo.name]
    if client.stage.venue.target.http_base is None:
        raise Unsendable
    filler = Filler(survey, contract.name, client.variables(None), improvise=False)
    values = filler.record(survey.inputs(contract), thing.values)
    if (answer := await caller.call(Ask(contract=contract, values=values, token=thing.token))) is None:
        raise _NoAnswer
    return answer


async def _send(client: Client, thing: Thing, form: Record) -> dict[str, Any]:
    survey, command = client.survey, thing.undo.name
    line = await client.line(0)
    # The nearest state will do: the way to a further one may make more things.
    states = (
        each for each in survey.states if survey.welcomes(each, command) and not survey.is_passing(each)
    )
    await client.reach(line, next(states, None))
    frame = client.frame(command, form, thing.values, client.variables(line), improvise=False)
    seen = await client.send(line, frame, wait=True)
    if seen is None and line.usable:  # One of the client's own rules forbids it.
        raise Unsendable
    if seen and thing.undo.done is None:
        await client.barrier(line)
        return {}
    if not (seen and seen.reply):
        raise _NoAnswer
    return seen.reply.frame


def notes_on(leftovers: Leftovers) -> list[str]:
    """For a report: what a run has left on the server, and why."""
    by_reason: dict[str, list[str]] = defaultdict(list)
    for (kind, reason), count in sorted(leftovers.items()):
        by_reason[reason].append(f"{kind} ({count})")
    return [
        f"left on the server, since the protocol cannot remove them: {', '.join(kinds)}"
        if reason == PERMANENT
        else f"could not undo {', '.join(kinds)}: {reason}"
        for reason, kinds in by_reason.items()
    ]
