"""A client that knows the spec: it makes up valid commands, keeps its own rules, and answers the server."""

import itertools
from contextlib import suppress
from functools import cached_property
from typing import Any

from sessionwire.spec.behaviour import Link
from sessionwire.spec.expressions import EvaluationError
from sessionwire.spec.model import JSONRPC_RESPONSE
from sessionwire.spec.shapes import Record
from sessionwire_conformance.drive.fill import Filler, Unfillable, templates
from sessionwire_conformance.drive.stage import Line, Stage
from sessionwire_conformance.drive.venue import Venues
from sessionwire_conformance.monitor.observed import Observed

_METHOD_NOT_FOUND = {"code": -32601, "message": "Method not found"}
_LULL = 0.1
"""`Listen` stops after this long without a frame. It only picks a moment, and decides no verdict."""
_PATIENT_LISTEN = 3


class Client:
    def __init__(self, stage: Stage, venues: Venues, endpoint: str | None, label: str) -> None:
        self.stage = stage
        self.scope = scope = venues[endpoint].scope
        self.monitor = stage.monitors[endpoint]
        self.survey = scope.survey
        self.loose_ends = False
        """Whether a connection was dropped with a command unanswered, which may yet take effect."""
        self._spec = scope.survey.spec
        self._label = label
        self._slots: dict[int, Line] = {}
        self._ids = itertools.count(1)
        self._tags = itertools.count(1)
        self._venues = venues
        self._venue = venues[endpoint]

    @cached_property
    def guest(self) -> "Client":
        """For the client of an endpoint: one for the spec's own transport."""
        return Client(self.stage, self._venues, None, f"{self._label}g")

    async def connect(self, node: int | None = None) -> Line:
        return await self.stage.connect(self._venue, self._answer, node)

    async def replace(self, lost: Line) -> Line:
        """A connection at the next node, which takes over the slot of one that was lost."""
        line = await self.connect((lost.node + 1) % self.stage.rota.nodes)
        self._slots = {slot: line if each is lost else each for slot, each in self._slots.items()}
        return line

    def tag(self) -> str:
        """Text that has not been used before, in this run or any other."""
        return f"sw{self._label}n{next(self._tags)}x"

    def current(self, slot: int) -> Line | None:
        return self._slots.get(slot)

    async def line(self, slot: int) -> Line:
        """The slot's connection, or a new one if that cannot be sent on."""
        line = self._slots.get(slot)
        if line is None or not line.usable:
            line = self._slots[slot] = await self.connect()
        return line

    def variables(self, line: Line | None, awkward: str = "") -> dict[str, Any]:
        return self.monitor.scope(line.conn if line else None) | {"tag": self.tag(), "awkward": awkward}

    def may_send(self, command: str) -> bool:
        effect = self._spec.commands[command].effect
        return effect is None or effect in self.scope.circumstances.allowed

    def frame(
        self,
        command: str,
        record: Record,
        given: dict[str, Any],
        variables: dict[str, Any],
        improvise: bool = True,
    ) -> dict[str, Any]:
        if self._spec.transport.envelope:  # JSON-RPC leaves room for unknown fields only inside `params`.
            given = {key: value for key, value in given.items() if record.field(key)}
        name = self.survey.id_field(command)
        if name and name not in given and (item := record.field(name)):
            number = next(self._ids)
            text = f"{number}{variables['awkward'][:2]}"
            if self._spec.transport.envelope:  # A parser that refuses half a pair could not name the id.
                text = text.encode(errors="ignore").decode()
            candidates = (
                [number, text] if self._spec.transport.envelope and text == str(number) else [text, number]
            )
            candidates.append(f"00000000-0000-4000-8000-{number:012}")
            fitting = (each for each in candidates if self.survey.judge.value(item.shape, each) is None)
            given = given if (fresh := next(fitting, None)) is None else {name: fresh} | given
        return Filler(self.survey, command, variables, improvise).record(record, given)

    async def send(self, line: Line, frame: dict[str, Any], wait: bool) -> Observed | None:
        """Send a frame, unless that would break one of the client's own rules."""
        stage = self.stage
        valid = self.survey.judge.frame("client", frame) is None

        def lawful() -> bool:
            return not (valid and self.monitor.objects_to(line.conn, frame))

        if not lawful():
            await stage.while_owed(lambda: lawful() or not line.conn.pending, line.conn.id)
            if not lawful():
                return None
        seen = await stage.send(line, frame) if line.usable else None
        if seen and (wait or line.conn.closing):
            await self.outcome(line, seen)
        return seen

    async def outcome(self, line: Line, seen: Observed) -> None:
        """Wait for whatever the server owes for this frame."""
        duties = self.monitor.ledger.duties
        await self.stage.while_owed(lambda: not any(duty in duties for duty in seen.duties), line.conn.id)
        name = self.survey.id_field(seen.name) if seen.kind == "message" else None
        if name and seen.reply and name in seen.frame:
            line.finished_ids.append(seen.frame[name])

    async def simply(
        self, line: Line, command: str, given: dict[str, Any], wait: bool = True
    ) -> Observed | None:
        """Send the simplest valid form of a command."""
        if not self.may_send(command):
            return None
        try:
            frame = self.frame(command, self.survey.variants(command)[0], given, self.variables(line))
        except Unfillable:
            return None
        return await self.send(line, frame, wait)

    async def reach(self, line: Line, state: str | None) -> None:
        """Bring a connection to a state, if there is a way from where it is."""
        conn = line.conn
        route = self.survey.route(conn.state, state) if state else None
        for pattern, target in route or ():
            if pattern.sender == "client":
                settles = not self.survey.is_passing(state or "")
                if not await self.simply(line, min(pattern.names), {}, wait=settles):
                    return  # It needs a parameter or an effect that this run does not have.
            elif conn.state != target:
                before = conn.state
                moved = lambda before=before: conn.state != before or not line.open  # noqa: E731
                if not await self.stage.while_owed(moved, conn.id) and not line.received:
                    await self.stage.until(moved, self.monitor.ledger.patience)

    async def fetch_value_for(self, line: Line, link: Link) -> None:
        """Send the command whose reply gives a link its value."""
        wanted = {name for each in templates(link) for hole in each.holes for name in hole.variables}
        for value in self._spec.behaviour.remember:
            sources = [name for pattern, _ in value.updates for name in sorted(pattern.answers)]
            if value.name in wanted and sources and sources[0] in self._spec.commands:
                await self.simply(line, sources[0], {})

    async def barrier(self, line: Line) -> None:
        """Once this returns, whatever the server sent before it has arrived."""
        command = self._spec.behaviour.connection.barrier
        if not line.usable or line.conn.excused:
            return
        if command and self.survey.welcomes(line.conn.state, command):
            await self.simply(line, command, {})
        else:
            await self.stage.until(lambda: not line.open, 0.05)

    async def listen(self, line: Line, frames: int, patiently: bool = False) -> None:
        goal = len(line.received) + frames
        if patiently:
            await self.stage.until(lambda: len(line.received) >= goal or not line.open, _PATIENT_LISTEN)
            return
        while line.open and (count := len(line.received)) < goal:
            if not await self.stage.until(lambda: len(line.received) > count, _LULL):
                return

    async def drop(self, line: Line, abruptly: bool) -> None:
        self.loose_ends |= bool(line.conn.pending)
        await self.stage.drop(line, abruptly)

    def _answer(self, line: Line, seen: Observed) -> dict[str, Any] | None:
        """The frame with which to answer a request from the server. A null answer leaves it to a scenario."""
        reply = self.monitor.replies.expected_by(seen) if seen.kind == "message" else None
        given = {reply.match: seen.frame.get(reply.match)} if reply and reply.match else {}
        template = (
            next((t for pattern, t in reply.suite_answers if seen.matches(pattern)), None) if reply else None
        )
        if template and template.source is None:
            return None
        if self._spec.transport.envelope and "id" in seen.frame and seen.name != JSONRPC_RESPONSE:
            answer = {"error": _METHOD_NOT_FOUND}
            with suppress(EvaluationError):
                answer = template.fill(seen.scope) if template else answer
            return {"jsonrpc": "2.0", "id": seen.frame["id"], **answer}
        if reply and self.may_send(command := min(reply.by.names)):
            with suppress(EvaluationError, Unfillable):
                given |= template.fill(seen.scope) if template else {}
                return self.frame(command, self.survey.variants(command)[0], given, self.variables(line))
        return None
