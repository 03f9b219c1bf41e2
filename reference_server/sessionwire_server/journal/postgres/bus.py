"""The bus, over LISTEN and NOTIFY.

A batch is a JSON array of messages, cut into notifications that are sent in one transaction. Each reads
`NODE SERIAL MORE TEXT`. A serial that comes again is passed over, and one that is missed is a gap.
"""

import asyncio
import json
import logging
from collections.abc import Callable
from typing import Any

import psycopg

from sessionwire_server.journal.bus import Bus, OnGap, OnMessage
from sessionwire_server.journal.changes import Changes
from sessionwire_server.journal.postgres.connections import RETRY_SECONDS, SESSION, Address, reason

log = logging.getLogger("sessionwire")

PIECE = 7900
"""A notification has less than 8,000 bytes."""
MAX_WAITING = 32 * 1024 * 1024
"""In characters. With more than this unsent, it is dropped."""
_MAX_SENDERS = 1000


class PostgresBus(Bus):
    def __init__(self, address: Address, store_id: str, node: str, changes: Changes) -> None:
        self._address = address
        self._node = node
        self._changes = changes
        self._messages, self._topics = f"sessionwire_{store_id}", f"sessionwire_{store_id}_changes"
        self._listeners: dict[str, list[tuple[OnMessage, OnGap]]] = {}
        self._listening: asyncio.Task[None] | None = None
        self._heard = asyncio.Event()
        self._serials: dict[str, int] = {}
        self._pieces: list[str] = []
        self._waiting: list[tuple[str, str | None, str]] = []
        self._waiting_size = 0
        self._serial = 0
        self._flushes: list[asyncio.Event] = []
        self._sending: asyncio.Task[None] | None = None
        self._sender: psycopg.AsyncConnection[Any] | None = None
        self._closed = False

    async def start(self) -> None:
        self._listening = self._listening or asyncio.create_task(self._listen())
        await self._heard.wait()

    async def close(self) -> None:
        await self.flush()
        self._closed = True
        if tasks := [task for task in (self._listening, self._sending) if task and task.cancel()]:
            await asyncio.wait(tasks)
        if self._sender:
            await self._sender.close()

    def send(self, channel: str, message: str, to: str | None = None) -> None:
        if self._closed:
            return
        if self._waiting_size > MAX_WAITING:
            self._waiting, self._waiting_size = [], 0
            self._serial += 1
        self._waiting.append((channel, to, message))
        self._waiting_size += len(message) + len(channel)
        self._sending = self._sending or asyncio.create_task(self._send_waiting())

    def listen(self, channel: str, on_message: OnMessage, on_gap: OnGap) -> Callable[[], None]:
        listener = (on_message, on_gap)
        self._listeners.setdefault(channel, []).append(listener)

        def stop() -> None:
            left = [each for each in self._listeners.pop(channel, ()) if each is not listener]
            if left:
                self._listeners[channel] = left

        return stop

    async def flush(self) -> None:
        if self._sending and not self._closed:
            self._flushes.append(done := asyncio.Event())
            await done.wait()

    def announcement(self, topics: set[str]) -> tuple[str, str]:
        """The channel and text of a notification. If the topics do not fit, everyone is woken."""
        text = json.dumps(list(topics))
        return self._topics, f"{self._node} {text if len(text) <= PIECE else 'null'}"

    async def _connect(self) -> psycopg.AsyncConnection[Any]:
        return await psycopg.AsyncConnection.connect(self._address.conninfo, autocommit=True)

    async def _send_waiting(self) -> None:
        while self._waiting or self._flushes:
            batch, self._waiting, self._waiting_size = self._waiting, [], 0
            flushes, self._flushes = self._flushes, []
            pieces = self._cut(batch) if batch else []
            while pieces and not await self._notify(pieces):
                self._release(flushes)
                self._release(self._flushes)
                await asyncio.sleep(RETRY_SECONDS)
            self._release(flushes)
        self._sending = None

    @staticmethod
    def _release(flushes: list[asyncio.Event]) -> None:
        while flushes:
            flushes.pop().set()

    def _cut(self, batch: list[tuple[str, str | None, str]]) -> list[str]:
        text, pieces = json.dumps(batch, separators=(",", ":")), []
        for at in range(0, len(text), PIECE):
            self._serial += 1
            pieces.append(f"{self._node} {self._serial} {at + PIECE < len(text):d} {text[at : at + PIECE]}")
        return pieces

    async def _notify(self, pieces: list[str]) -> bool:
        try:
            if self._sender is None or self._sender.closed:
                self._sender = await self._connect()
                await self._sender.execute("SET synchronous_commit = off")
            # With one row for an answer, a sender that has stopped reading cannot hold up the commit.
            notify = "SELECT count(pg_notify(%s, piece)) FROM unnest(%b::text[]) AS piece"
            await self._sender.execute(notify, (self._messages, pieces))
        except psycopg.Error:
            return False
        return True

    async def _listen(self) -> None:
        lost = False
        while True:
            try:
                async with await self._connect() as connection:
                    await connection.execute(f"{SESSION}; LISTEN {self._messages}; LISTEN {self._topics}")
                    if lost:
                        log.warning("%s is back", self._address)
                    lost = False
                    if self._heard.is_set():
                        self._gap(None)
                    self._heard.set()
                    self._changes.announce_all()
                    async for notice in connection.notifies():
                        _guarded(self._receive, notice)
            except psycopg.Error as error:
                if not lost:
                    log.warning("lost %s: %s", self._address, reason(error))
                lost = True
            await asyncio.sleep(RETRY_SECONDS)

    def _receive(self, notice: psycopg.Notify) -> None:
        sender, _, text = notice.payload.partition(" ")
        if sender == self._node:
            return
        if notice.channel == self._messages:
            serial, more, piece = text.split(" ", 2)
            self._receive_piece(sender, int(serial), more == "1", piece)
        elif (topics := json.loads(text)) is None:
            self._changes.announce_all()
        else:
            for topic in topics:
                self._changes.announce(topic)

    def _receive_piece(self, sender: str, serial: int, more: bool, piece: str) -> None:
        last = self._serials.pop(sender, 0)
        self._serials[sender] = max(serial, last)
        if len(self._serials) > _MAX_SENDERS:
            del self._serials[next(iter(self._serials))]
        if serial <= last:
            return
        if serial > last + 1:
            self._gap(sender)
        self._pieces.append(piece)
        if more:
            return
        pieces, self._pieces = self._pieces, []
        for channel, to, message in json.loads("".join(pieces)):
            if to is None or to == self._node:
                for on_message, _ in tuple(self._listeners.get(channel, ())):
                    _guarded(on_message, sender, message)

    def _gap(self, sender: str | None) -> None:
        if sender is None and self._pieces:
            self._pieces = []
            self._serials.popitem()  # if that batch is sent again, it is taken from its start
        for _, on_gap in [each for listeners in self._listeners.values() for each in listeners]:
            _guarded(on_gap, sender)


def _guarded(callback: Callable[..., None], *arguments: object) -> None:
    try:
        callback(*arguments)
    except Exception:
        log.exception("a message from another server could not be handled")
