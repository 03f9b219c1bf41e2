"""Reads logs: from where a plan says, from their start, and from where a dead node left off."""

from typing import Any

from sessionwire.spec.behaviour import Log
from sessionwire_conformance.drive.client import Client
from sessionwire_conformance.drive.stage import Line
from sessionwire_conformance.monitor.observed import brief
from sessionwire_conformance.monitor.streams import Stream
from sessionwire_conformance.plan import steps

_AUDITED = 4


class Reader:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._stage = client.stage
        self._survey = client.survey
        self._unaudited_death = False
        """Whether a node has died since the logs were last read back."""

    def _streams(self, log: Log) -> list[Stream]:
        return list(self._client.monitor.logs[log.name].streams.values())

    async def resume(self, step: steps.Resume) -> None:
        log = next(log for log in self._survey.spec.behaviour.logs if log.name == step.log)
        streams = self._streams(log)
        stream = streams[step.stream % len(streams)] if streams else None
        cursors = [log.start, *(stream.positions if stream else ())]
        line = await self._client.line(step.conn)
        await self._read(
            line, log, stream.name if stream else None, cursors[step.cursor % len(cursors)], step.wait
        )

    async def audit(self) -> None:
        if self._unaudited_death:
            self._unaudited_death = False
            self._stage.note(0, "note", "failover")
        for log in self._client.scope.logs:
            streams = self._streams(log)
            for stream in streams[:_AUDITED] + streams[_AUDITED:][-1:]:
                before = len(self._stage.lines)
                await self._audit(log, stream)
                # The first stream's reader stays, for what the rest of the plan writes.
                for line in self._stage.lines[before:] if stream is not streams[0] and log.caught_up else ():
                    if line.open and not self._client.monitor.ledger.duties.on(line.conn.id):
                        await self._client.drop(line, abruptly=False)

    async def _audit(self, log: Log, stream: Stream) -> None:
        """A stream may be gone for good, so a node's refusal is a fault only if another then has it."""
        rota, written = self._stage.rota, bool(stream.positions)
        first = await self._client.connect()
        answered = await self._read(first, log, stream.name, log.start, wait=True)
        # Without `caught_up`, nothing tells a refusal from a slow start.
        decided = answered and log.caught_up is not None and first.usable and first.conn.trusted
        if not (written and decided) or _reads(first, stream):
            return
        for step in range(1, rota.nodes):
            other = await self._client.connect((first.node + step) % rota.nodes)
            await self._read(other, log, stream.name, log.start, wait=True)
            if other.node != first.node and _reads(other, stream):
                message = (
                    f"node {rota.label(first.node)} refused to resume {brief(stream.name)}, "
                    f"which node {rota.label(other.node)} has"
                )
                self._stage.fail(log.rules["resume"], first.conn.id, message, cause="refused at one node")
                return

    async def recover(self) -> bool:
        """At the end of a plan, see what the logs have kept. False if that has been seen already."""
        await self.rejoin()
        if not self._unaudited_death:
            return False
        await self.audit()
        return True

    async def rejoin(self) -> None:
        """Do as a client does whose node has died: read on at another."""
        for line in [line for line in self._stage.lines if line.lost]:
            line.lost, self._unaudited_death = False, True
            # A connection's last reader of each stream is the one that was cut off.
            places = {
                (log.name, stream): (log, stream, log.start if read.last is None else read.last)
                for log in self._client.scope.logs
                for stream in self._streams(log)
                for read in stream.past
                if read.conn() is line.conn
            }
            for log, stream, after in places.values():
                await self._read(await self._client.replace(line), log, stream.name, after, wait=True)

    async def _read(self, line: Line, log: Log, stream: Any, after: float, wait: bool) -> bool:
        """Whether the server has answered."""
        await self._client.reach(line, self._survey.home(log.resume))
        given = {log.after: after} | ({log.stream: stream} if log.stream and stream is not None else {})
        seen = await self._client.simply(line, log.resume, given, wait)
        if wait and not self._survey.reply_to(log.resume):
            await self._client.listen(line, 3)
        return bool(seen and seen.reply)


def _reads(line: Line, stream: Stream) -> bool:
    return any(reader.conn is line.conn for reader in stream.readers)
