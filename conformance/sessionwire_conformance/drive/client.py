"""A client that knows the spec: it makes up valid commands, keeps its own rules, and answers the server."""

import itertools
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from sessionwire.spec.behaviour import Link
from sessionwire.spec.expressions import EvaluationError, Template
from sessionwire.spec.model import JSONRPC_RESPONSE
from sessionwire.spec.shapes import Record
from sessionwire_conformance.drive.fill import Filler, Unfillable, offered_by, templates
from sessionwire_conformance.drive.stage import Line, Stage
from sessionwire_conformance.drive.venue import Venues
from sessionwire_conformance.monitor.observed import Observed
from sessionwire_conformance.plan.steps import LINK

_METHOD_NOT_FOUND = {"code": -32601, "message": "Method not found"}
_LULL = 0.1
"""`Listen` stops after this long without a frame. It only picks a moment, and decides no verdict."""
_PATIENT_LISTEN = 3
_ODD_IDS = ("", 0, "__proto__", "0", "i" * 300, "null", "01")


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
        self._odd_ids: list[Any] = []
        self._unobtainable: set[tuple[Line, str, int]] = set()
        self._marks: dict[Line, tuple[int, str]] = {}
        """Each connection's last command, and how much it had received by then."""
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
        odd_id: int = 0,
    ) -> dict[str, Any]:
        if self._spec.transport.envelope:  # JSON-RPC leaves room for unknown fields only inside `params`.
            given = {key: value for key, value in given.items() if record.field(key)}
        name = self.survey.id_field(command)
        if name and name not in given and (item := record.field(name)):
            number = next(self._ids)
            text = f"{number}{variables['awkward'][:2]}"
            if self._spec.transport.envelope:  # A parser that refuses half a pair could not name the id.
                text = text.encode(errors="ignore").decode()
            candidates: list[Any] = (
                [number, text] if self._spec.transport.envelope and text == str(number) else [text, number]
            )
            if odd_id and (odd := _ODD_IDS[odd_id % len(_ODD_IDS)]) not in self._odd_ids:
                self._odd_ids.append(odd)
                candidates.insert(0, odd)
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
        self._note_situation(line, self._spec.tag(frame) if valid else None)
        seen = await stage.send(line, frame) if line.usable else None
        if seen and (wait or line.conn.closing):
            began = stage.now
            await self.outcome(line, seen)
            if seen.reply:
                self._venue.reply_times.append(stage.now - began)
        return seen

    def _note_situation(self, line: Line, command: str | None) -> None:
        """What a command follows. A run goes on for as long as new such pairs turn up."""
        count, last = self._marks.get(line, (0, ""))
        if len(line.received) > count and line.received[-1].request is None:
            last = line.received[-1].name
        busy = min(len(line.conn.pending), 2)
        self.monitor.ledger.covered.add(("situations", f"{line.conn.state} {busy} {last} {command}"))
        self._marks[line] = len(line.received), command or ""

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

    async def fetch_value_for(self, line: Line, link: Link, template: Template | None = None) -> None:
        """Send the command whose reply gives a link its value, or gives one of its choices a value."""
        ways = [template] if template else templates(link)
        wanted = {
            name for each in ways for hole in each.holes for name in (*hole.variables, *hole.members("seen"))
        }
        sources = (
            [name for pattern, _ in value.updates for name in sorted(pattern.answers)][:1]
            for value in self._spec.behaviour.remember
            if value.name in wanted
        )
        attempt = (line, line.conn.state, id(template or link))
        for source in dict.fromkeys(name for each in sources for name in each if name in self._spec.commands):
            # The first reply may only say what to ask for next, as the listing of a folder does.
            links = {
                each.name: self.survey.link(source, (each.name,))
                for each in self.survey.variants(source)[0].fields
            }
            further = {
                name: {LINK: len(each.choices)} for name, each in links.items() if each and each.one_of
            }
            for given in [{}, further] if further and template else [{}]:
                if attempt in self._unobtainable or self._has_value(line, link, ways):
                    return
                await self.simply(line, source, given)
        if wanted and not self._has_value(line, link, ways):
            self._unobtainable.add(attempt)

    def _has_value(self, line: Line, link: Link, ways: Sequence[Template]) -> bool:
        variables = self.monitor.scope(line.conn) | {"tag": "", "awkward": ""}
        return any(offered_by(link, each, variables) for each in ways)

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

    async def listen_for_kinds(self, line: Line, kinds: int) -> None:
        """Until this many kinds of event have come since the last command, or the server has gone quiet."""
        position, names = self._marks.get(line, (0, ""))[0], set[str]()

        def enough() -> bool:
            nonlocal position
            names.update(seen.name for seen in line.received[position:] if seen.request is None)
            names.difference_update(self._venue.broadcasts.names)
            position = len(line.received)
            return len(names) >= kinds or not line.open

        if not await self.stage.while_owed(enough, line.conn.id) and not names:
            await self.listen(line, 1)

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
