"""Plays one plan."""

import asyncio
import math
from collections.abc import Iterable, Iterator
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from typing import Any

from sessionwire_conformance.drive.client import Client
from sessionwire_conformance.drive.fill import Unfillable, picks
from sessionwire_conformance.drive.reader import Reader
from sessionwire_conformance.drive.request import Unsendable
from sessionwire_conformance.drive.requester import Requester
from sessionwire_conformance.drive.scenario import ScenarioRun
from sessionwire_conformance.drive.stage import Line, Over
from sessionwire_conformance.drive.verdicts import GaveUp
from sessionwire_conformance.plan import damage, steps
from sessionwire_conformance.plan.values import UNKNOWN_FIELD
from sessionwire_conformance.transport.channel import Payload, Unreachable, encode
from sessionwire_conformance.transport.websocket import Refused

_LARGEST_GARBAGE = 64 * 2**20
_SPREAD_SLOTS = 1000
_OTHER_PICKS = 8
_UNKNOWN_SUBPROTOCOL = "sessionwire-no-such-subprotocol"
_CHATTER_SECONDS = 0.3


class Player:
    def __init__(self, client: Client) -> None:
        self.gave_up: dict[str, str] = {}
        """Why each scenario that reached no verdict did not."""
        self.position = 0
        """How many steps have been begun."""
        self._client = client
        self._requester = Requester(client)
        self._reader = Reader(client)
        self._stage = client.stage
        self._survey = client.survey
        self._spec = client.survey.spec

    async def play(self, plan: steps.Plan) -> None:
        with suppress(Over):
            for step in plan:
                self.position += 1
                await self._steps([step])
            await self._settle()
            while await self._reader.recover():
                await self._settle()
            for line in self._stage.lines:
                own = line.conn in self._client.monitor.conns.values() or not line.usable
                await (self._client if own else self._client.guest).barrier(line)
            await self._settle()
            if self._stage.server_closed is not None and self._stage.venue.target.url:
                for node in range(self._stage.rota.nodes):  # A close may have been a whole server going down.
                    await self._client.connect(node)

    async def _steps(self, some: Iterable[steps.Step]) -> None:
        for step in some:
            with suppress(Unfillable, Unsendable):
                await self._step(step)
            await self._reader.rejoin()

    async def _step(self, step: steps.Step) -> None:
        client, line = self._client, self._client.current(step.conn)
        match step:
            case steps.Begin():
                self._stage.rota.begin_at(step.node)
            case steps.Send():
                await self._send(step)
            case steps.Request():
                await self._requester.request(step)
            case steps.Probe():
                self._requester.probes.append(step)
            case steps.Garbage():
                await self._garbage(step)
            case steps.Resume():
                await self._reader.resume(step)
            case steps.Together():
                await self._together(step)
            case steps.Repeat():
                await self._repeat(step)
            case steps.Listen(kinds=True) if line:
                await client.listen_for_kinds(line, step.frames)
            case steps.Listen() if line:
                await client.listen(line, step.frames, step.patiently)
            case steps.Drop() if line and line.open:
                await client.drop(line, step.abruptly)
            case steps.Stall() if line and line.usable:
                client.loose_ends |= bool(line.conn.pending)
                self._stage.stall(line)
            case steps.Silence():
                await self._silence(step)
            case steps.Pause():
                await self._stage.until(lambda: False, step.seconds)
            case steps.Negotiate():
                await self._negotiate()
            case steps.Settle():
                await self._settle()
            case steps.Restart() if self._stage.venue.target.can_restart:
                await self._stage.restart(abruptly=False)
            case steps.Audit():
                await self._reader.audit()
            case steps.Play():
                await self._scenario(step)

    async def _settle(self) -> None:
        await self._stage.while_owed(lambda: False)

    async def _repeat(self, step: steps.Repeat) -> None:
        """It stops early enough for the trace to keep what follows."""
        end = self._stage.now + step.seconds
        for number in range(1, step.times + 1):
            offset = _SPREAD_SLOTS * number if step.spread else 0
            await self._steps(replace(each, conn=each.conn + offset) for each in step.steps)
            await asyncio.sleep(0)
            if self._stage.now >= end or self._stage.nearly_full:
                return

    async def _together(self, step: steps.Together) -> None:
        lines: dict[Line, None] = {}
        for each in step.steps:
            if isinstance(each, steps.Send):
                lines[await self._prepare(each)] = None
            else:
                lines[await self._client.line(each.conn)] = None
        async with AsyncExitStack() as stack:
            for line in reversed(lines):  # They are written in the order in which the stack unwinds.
                await stack.enter_async_context(self._stage.corked(line))
            for each in step.steps:
                with suppress(Unfillable):
                    await self._step(
                        replace(each, wait=False) if isinstance(each, steps.Send | steps.Resume) else each
                    )
        await self._stage.while_owed(lambda: not any(line.conn.pending and line.usable for line in lines))

    async def _prepare(self, step: steps.Send) -> Line:
        """A connection in the step's state, with values for the choices that it picks."""
        client = self._client
        line = await client.line(step.conn)
        await client.reach(line, step.state)
        required = (
            item.name for item in self._survey.variants(step.command)[step.variant].fields if item.required
        )
        firsts = {name: {steps.LINK: 0} for name in required}
        for link, template in picks(
            self._survey, step.command, step.fields if step.damage else firsts | step.fields
        ):
            if step.state == self._survey.home(step.command):
                await client.fetch_value_for(line, link, template)
        return line

    def _alternatives(self, step: steps.Send, given: dict[str, Any]) -> Iterator[dict[str, Any]]:
        """The step's fields, and then those with one link at a later choice."""
        yield given
        for item in self._survey.variants(step.command)[step.variant].fields:
            if item.required and self._survey.link(step.command, (item.name,)):
                pick = given[item.name].get(steps.LINK, 0) if isinstance(given.get(item.name), dict) else 0
                yield from (given | {item.name: {steps.LINK: pick + more}} for more in range(1, _OTHER_PICKS))

    async def _send(self, step: steps.Send) -> None:
        client, command = self._client, step.command
        if not client.may_send(command):
            return
        line = await self._prepare(step)
        record, given = self._survey.variants(command)[step.variant], step.fields
        if step.reuse_id and line.finished_ids and (name := self._survey.id_field(command)):
            given = given | {name: line.finished_ids.pop()}
        if step.padding:
            given = given | {UNKNOWN_FIELD: "." * step.padding}
        for fields in self._alternatives(step, given):
            try:
                variables = client.variables(line, step.awkward)
                frame = client.frame(command, record, fields, variables, improvise=False, odd_id=step.odd_id)
            except Unfillable as lack:
                if lack.link and step.state == self._survey.home(command):
                    await client.fetch_value_for(line, lack.link)
                frame = client.frame(command, record, fields, client.variables(line, step.awkward))
            if self._survey.judge.frame("client", frame) is not None:
                return
            if not (step.stay_open and client.monitor.may_close(line.conn, frame)):
                break
        else:
            return
        if step.damage == "binary":
            payload = encode(self._spec.transport, frame)
            await self._send_payload(line, payload.encode() if isinstance(payload, str) else payload)
        elif step.damage:
            await client.send(
                line, damage.damaged(self._spec, record, frame, step.damage, step.damaged), True
            )
        else:
            await client.send(line, frame, step.wait)
        if line.conn.excused:
            await self._client.listen(line, 1)

    async def _send_payload(self, line: Line, payload: Payload) -> None:
        if line.usable and (seen := await self._stage.send_payload(line, payload)):
            await self._client.outcome(line, seen)

    async def _garbage(self, step: steps.Garbage) -> None:
        transport = self._spec.transport
        line = await self._client.line(step.conn)
        await self._client.reach(line, step.state)
        # Garbage has no id, so only on a quiet connection is it clear what the server is reacting to.
        await self._stage.while_owed(lambda: not line.conn.pending, line.conn.id)
        if step.sample == damage.OVERSIZED:
            size = (transport.max_frame_bytes or math.inf) + 1
            if size <= _LARGEST_GARBAGE:
                await self._send_payload(line, encode(transport, "x" * int(size)))
        elif step.sample in damage.UNDECODABLE:
            text = damage.UNDECODABLE[step.sample]
            await self._send_payload(line, text.encode() if transport.encoding == "cbor" else text)
        else:
            await self._send_payload(line, encode(transport, damage.NOT_COMMANDS[step.sample]))
        if line.conn.excused:
            await self._client.listen(line, 1)

    async def _silence(self, step: steps.Silence) -> None:
        line = await self._client.line(step.conn)
        await self._client.reach(line, step.state)
        duties = self._stage.monitor.ledger.duties
        for duty in [duty for duty in duties if duty.lazy and duty.conn == line.conn.id]:
            while duty in duties and (left := duty.due + 1 - self._stage.now) > 0:
                await self._stage.until(lambda: duty not in duties, min(left, _CHATTER_SECONDS))  # noqa: B023
                if step.chatter and line.usable and duty in duties:
                    await self._client.simply(line, step.chatter, {}, wait=False)

    async def _negotiate(self) -> None:
        rule, wanted = self._spec.behaviour.connection.subprotocol_rule, self._spec.transport.subprotocol
        if not (rule and wanted and self._stage.venue.target.kind == "websocket"):
            return
        offer = [_UNKNOWN_SUBPROTOCOL, wanted]
        try:
            picked = await self._stage.venue.target.picks_from(offer)
            outcome = f"picked `{picked}`" if picked else "picked neither"
        except Refused as refusal:
            picked, outcome = None, f"refused: {refusal}"
        except Unreachable as error:
            self.gave_up[rule] = str(error)
            return
        if picked == wanted:
            self._client.monitor.ledger.passed(rule)
        else:
            self._stage.fail(rule, 0, f"offered `{offer[0]}` and then `{wanted}`, the server {outcome}")

    async def _scenario(self, step: steps.Play) -> None:
        if step.rule not in self._client.scope.scenarios:
            return
        lines = self._stage.lines
        await self._stage.while_owed(lambda: not any(line.conn.pending and line.usable for line in lines))
        # A command that was refused or damaged may still have had an effect that nobody can foresee.
        self._client.loose_ends |= any(line.conn.pending for line in lines)
        self._stage.keeps_everything = self._survey.may_read(step.rule, self._stage.venue.broadcasts.names)
        try:
            await ScenarioRun(self._client, self._requester, step).run()
        except GaveUp as reason:
            self.gave_up[step.rule] = str(reason)
        finally:
            self._stage.keeps_everything = False
