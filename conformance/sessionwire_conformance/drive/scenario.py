"""Plays one scenario."""

import math
from typing import Any

from sessionwire.spec import Spec, steps
from sessionwire.spec.behaviour import Scenario
from sessionwire.spec.expressions import EvaluationError
from sessionwire_conformance.drive.client import Client
from sessionwire_conformance.drive.fill import Unfillable
from sessionwire_conformance.drive.http_steps import HttpSteps
from sessionwire_conformance.drive.request import Unsendable
from sessionwire_conformance.drive.requester import Requester
from sessionwire_conformance.drive.stage import Line
from sessionwire_conformance.drive.verdicts import Failed, GaveUp, Probed
from sessionwire_conformance.monitor.closes import how_closed, lacks_status, satisfies
from sessionwire_conformance.monitor.conditions import explain
from sessionwire_conformance.monitor.http import HTTP_CONN
from sessionwire_conformance.monitor.ledger import Ledger
from sessionwire_conformance.monitor.observed import Observed, brief, concerns
from sessionwire_conformance.plan.steps import Play

_IN_DOUBT = "after an earlier step, the spec does not say which state the connection is in"


class ScenarioRun:
    def __init__(self, client: Client, requester: Requester, play: Play) -> None:
        self._http = HttpSteps(client, requester, play.rule)
        self._probing = bool(requester.probes)
        """Requests that the scenario does not know of go in between, so it reaches no verdict of its own."""
        self._stage = client.stage
        self._client = client
        """That of the endpoint that the step at hand is on."""
        self._play = play
        self._bound: dict[str, Any] = {
            **play.given,
            "tag": client.tag(),
            "awkward": play.awkward,
            "reply": None,
        }
        self._lines: dict[str, Line] = {}
        self._ended: dict[str, Line] = {}
        self._slots = {steps.FIRST_CONNECTION: play.conn}
        self._opened: set[Line] = set()
        """The connections that only this scenario has used."""
        self._place: list[str] = []
        """The step at hand, after those that it is inside."""
        self._cursors: dict[Line, int] = {}
        self._marks: dict[str, dict[Line, int]] = {}

    @property
    def _ledger(self) -> Ledger:
        return self._client.monitor.ledger

    @property
    def _spec(self) -> Spec:
        return self._client.survey.spec

    async def run(self) -> None:
        """Records the verdict with the monitor, or raises `GaveUp`."""
        rule = self._play.rule
        scenario = self._spec.behaviour.rules[rule].definition
        assert isinstance(scenario, Scenario)
        try:
            await self._steps(scenario.steps, steps.FIRST_CONNECTION)
        except (EvaluationError, Unfillable, Unsendable) as error:
            raise GaveUp(f"a step had no value to use{f': {error}' if str(error) else ''}") from None
        except Probed:
            return
        except Failed as failure:
            if self._probing:
                return
            if not all(map(self._is_sure, self._lines.values())) or self._client.loose_ends:
                self._ledger.unjudged[rule, _IN_DOUBT] += 1
                raise GaveUp(_IN_DOUBT) from None
            cause = " ".join(self._place) + (f": {failure.cause}" if failure.cause else "")
            self._stage.fail(rule, failure.conn, failure.message, failure.timed, cause)
        else:
            if not self._probing:
                self._ledger.passed(rule)

    def _is_sure(self, line: Line) -> bool:
        """A refusal that the scenario's own steps called for leaves nothing in doubt."""
        return line.conn.trusted or (line.conn.refused and not line.open and line in self._opened)

    async def _steps(self, script: tuple[steps.Step, ...], default: str, routine: str = "") -> None:
        depth = len(self._place)
        for number, step in enumerate(script, 1):
            self._place[depth:] = [f"{routine} step {number}".strip()]
            name = step.conn or default
            match step:
                case steps.Send():
                    await self._send(step, name)
                case steps.Call():
                    self._cursors = self._here()
                    self._bound.update(await self._http.call(step, self._variables(name)))
                case steps.Next():
                    self._bound.update(await self._http.next(step, self._variables(name)))
                case steps.Receiver():
                    self._bound.update(await self._http.receiver(step))
                case steps.Expect(mode="never"):
                    await self._never(step, name)
                case steps.Expect():
                    await self._expect(step, name)
                case steps.Condition():
                    self._condition(step, name)
                case steps.Let():
                    self._bound.update(step.values.fill(self._variables(name)))
                case steps.Do():
                    self._bound.update(step.values.fill(self._variables(name)))
                    await self._steps(self._spec.behaviour.routines[step.routine], name, step.routine)
                case steps.Drop():
                    await self._client.drop(await self._line(name), step.abruptly)
                case steps.Pause():
                    await self._stage.until(lambda: False, self._ledger.seconds(step.seconds))
                case steps.Restart():
                    await self._restart(step.abruptly)
                case steps.Via():
                    await self._via(step, name)

    async def _via(self, step: steps.Via, name: str) -> None:
        home, self._client = self._client, self._client.guest
        try:
            await self._steps(step.steps, name, step.capability)
        finally:
            home.loose_ends |= self._client.loose_ends
            self._client = home

    async def _restart(self, abruptly: bool) -> None:
        """What the connections remembered can still be read, until their names are used again."""
        self._client.loose_ends |= not all(line.conn.trusted for line in self._lines.values())
        self._ended |= self._lines
        self._lines.clear()
        await self._stage.restart(abruptly)

    async def _line(self, name: str, to_send: bool = False) -> Line:
        """Sending on a connection that the scenario dropped opens it again."""
        line = self._lines.get(name)
        if line and to_send and not line.open and line.received and line.received[-1].kind == "close":
            raise GaveUp("the server closed the connection")
        if line is None or (to_send and not line.open):
            slot = self._slots.setdefault(name, self._play.conn + len(self._slots))
            earlier = self._client.current(slot)
            line = self._lines[name] = await self._client.line(slot)
            if line is not earlier:
                self._opened.add(line)
            self._cursors[line] = len(line.received)
        return line

    def _variables(self, name: str) -> dict[str, Any]:
        monitor = self._client.monitor
        own = {
            each: line.conn.memory | {"received": line.frames.copy()}
            for each, line in (self._ended | self._lines).items()
        }
        line = self._lines.get(name) or self._ended.get(name)
        received = own[name]["received"] if line else []
        return monitor.scope(line.conn if line else None) | own | {"received": received} | self._bound

    def _here(self) -> dict[Line, int]:
        return {line: len(line.received) for line in self._lines.values()}

    async def _send(self, step: steps.Send, name: str) -> None:
        line = await self._line(name, to_send=True)
        variables = self._variables(name)
        given = step.values.fill(variables)
        survey = self._client.survey
        frames = [
            self._client.frame(step.command, each, given, variables) for each in survey.variants(step.command)
        ]
        frame = next((each for each in frames if survey.judge.frame("client", each) is None), frames[0])
        self._cursors = self._here()
        if step.bind:
            self._bound[step.bind], self._marks[step.bind] = frame, self._here()
        seen = await self._client.send(line, frame, step.wait)
        if seen is None:
            raise GaveUp(f"`{step.command}` could not be sent")
        if step.wait and seen.reply is None and self._client.monitor.replies.expected_by(seen):
            raise GaveUp(f"`{step.command}` was not answered")
        self._bound["reply"] = seen.reply.frame if seen.reply else None

    def _start(self, step: steps.Expect, line: Line) -> int:
        return (self._marks[step.since] if step.since else self._cursors).get(line, 0)

    def _scope_of(self, seen: Observed, variables: dict[str, Any]) -> dict[str, Any]:
        return variables | seen.scope | self._bound

    async def _expect(self, step: steps.Expect, name: str) -> None:
        line = await self._line(name)
        variables, position = self._variables(name), self._start(step, line)
        found: Observed | None = None

        def decided() -> bool:
            nonlocal position, found
            while found is None and position < len(line.received):
                seen = line.received[position]
                position += 1
                if concerns(step.pattern, seen.topic) and satisfies(
                    seen, step.pattern, self._scope_of(seen, variables)
                ):
                    found = seen
                elif step.unless and seen.matches(step.unless, self._scope_of(seen, variables)):
                    raise GaveUp(f"`{step.unless}` came before `{step.pattern}`")
            return found is not None or not line.open or self._stage.flooded

        rule = self._play.rule
        missing = f"`{step.pattern}` did not come"
        seconds = self._ledger.allowance(rule, step.within)
        if step.mode == "await":
            seconds = min(seconds, self._ledger.allowance(missing, step.within))
        await self._stage.until(decided, seconds)
        if found is not None:
            self._cursors[line] = position
            if step.bind:
                self._bound[step.bind], self._marks[step.bind] = found.frame, self._here() | {line: position}
            return
        # What the monitor is still waiting for may be the cause, and a rule of its own names it better.
        overdue = [duty for duty in self._ledger.duties if not duty.lazy and duty.due < self._stage.now + 1.5]
        await self._stage.while_owed(lambda: not any(duty in self._ledger.duties for duty in overdue))
        if not line.open:
            self._judge_close(step, line, variables)
            raise GaveUp(f"the connection closed before `{step.pattern}` came")
        if step.mode == "await" or math.isinf(seconds) or self._stage.flooded or line.conn.excused:
            raise GaveUp(missing)
        self._stage.note(0, "note", "end")
        raise Failed(line.conn.id, f"{missing} within {seconds:.3g} s", timed=True, cause="nothing came")

    def _judge_close(self, step: steps.Expect, line: Line, variables: dict[str, Any]) -> None:
        """Raises `Failed` if the step demands a close, and the server closed in another way."""
        if step.mode != "expect" or step.pattern.kind != "close" or line.conn.excused or line.conn.doomed:
            return
        for seen in line.received[self._start(step, line) :][-1:]:
            wrong = seen.kind == "close" and not satisfies(
                seen, step.pattern, self._scope_of(seen, variables)
            )
            if wrong and not lacks_status(seen, step.pattern):
                how = how_closed(seen)
                raise Failed(line.conn.id, f"`{step.pattern}` was due, but {how.message}", cause=how.cause)

    async def _never(self, step: steps.Expect, name: str) -> None:
        line = await self._line(name)
        start = self._start(step, line)
        if step.within:
            await self._stage.until(lambda: False, self._ledger.seconds(step.within))
        await self._client.barrier(line)
        variables = self._variables(name)
        for seen in line.received[start:]:
            if seen.matches(step.pattern, self._scope_of(seen, variables)):
                raise Failed(
                    line.conn.id,
                    f"`{step.pattern}` must not come here, but {brief(seen.frame)} did",
                    cause=f"{seen.label} came",
                )
        if not line.open or self._stage.flooded:
            raise GaveUp("could not confirm that no more frames were coming")

    def _condition(self, step: steps.Condition, name: str) -> None:
        if fault := explain(step.condition, self._variables(name)):
            if step.mode == "assume" or self._stage.flooded:
                raise GaveUp(f"`{step.condition}` did not hold")
            raise Failed(
                self._lines[name].conn.id if name in self._lines else HTTP_CONN,
                fault.message,
                cause=fault.cause,
            )
