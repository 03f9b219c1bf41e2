"""Receipts for the server's own sessions, made by following the journal.

How far it has got is in the store, and moves in the same transaction as the receipts. So after a crash, or
with several servers on one store, no event is counted twice or missed.
"""

import asyncio
import logging
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from functools import partial
from typing import Any

import sessionwire_protocol as wire
from sessionwire_server.errors import StoreError
from sessionwire_server.journal import SessionRow
from sessionwire_server.journal.changes import EVENTS
from sessionwire_server.journal.database import Sql, clock_ms
from sessionwire_server.journal.queries import PAGE_BYTES, PAGE_EVENTS
from sessionwire_server.journal.rows import head_sequence
from sessionwire_server.platform import OWNER, TOPIC, Account, Conflict, Context, Repository, now, timestamp
from sessionwire_server.platform import store as accounts
from sessionwire_server.platform.receipts import store, writing
from sessionwire_server.platform.receipts.tally import TYPES, Tally
from sessionwire_server.text import shorten

AGENT = f"{OWNER.name}/sessionwire"
INTERVAL_SECONDS = 1.0

logger = logging.getLogger("sessionwire")


class Paused(Exception):
    """There is nowhere to report to, or nobody to report as. The journal keeps until there is."""


@asynccontextmanager
async def reporting(context: Context) -> AsyncIterator[None]:
    if context.settings.report_receipts is None:
        yield
        return
    await context.database.write(begin)
    async with asyncio.TaskGroup() as tasks:
        following = tasks.create_task(Reporter(context, context.settings.report_receipts).follow())
        yield
        following.cancel()


def begin(sql: Sql) -> None:
    if store.mark(sql) is None:
        store.set_mark(sql, store.Mark(head_sequence(sql), 0))


class Reporter:
    def __init__(self, context: Context, where: str) -> None:
        """`where` is `owner/repo#NUMBER` or `owner/repo@SHA`."""
        self._database, self._journal = context.database, context.sessions.journal
        self._root = context.settings.root.resolve()
        self._repository, _, name = where.replace("@", "#").partition("#")
        self._target = f"pull:{name}" if "#" in where else f"commit:{name.lower()}"

    async def follow(self) -> None:
        told = ""
        while True:
            changed = self._database.changes.next(EVENTS)
            try:
                settled, told = await self.report(), ""
            except (Paused, StoreError) as reason:
                settled = isinstance(reason, Paused)
                if told != str(reason):
                    logger.warning("receipts are not being reported: %s", told := str(reason))
            await asyncio.sleep(INTERVAL_SECONDS)
            if settled:
                await changed.wait()

    async def report(self) -> bool:
        """Bring each session's receipt up to date. False if it is too soon, or another server came first."""
        mark, head, session_ids = await self._database.read(self._due)
        tallies = [await self._tally(session_id, head) for session_id in session_ids]
        if not tallies:
            return True
        passed_over = await self._database.write(partial(self._write, mark, head, tallies), EVENTS, TOPIC)
        for session in passed_over or ():
            logger.warning("no receipt was reported for the session %s", session)
        return passed_over is not None

    def _due(self, sql: Sql) -> tuple[store.Mark, int, list[str]]:
        self._place(sql)
        mark, head = store.mark(sql), head_sequence(sql)
        assert mark is not None
        return mark, head, store.sessions_between(sql, mark.sequence, head)

    def _place(self, sql: Sql) -> tuple[Repository, Account | None]:
        repository, agent = accounts.repository(sql, self._repository), accounts.account(sql, AGENT)
        kind, _, name = self._target.partition(":")
        if repository is None:
            raise Paused(f"there is no repository {self._repository}")
        if kind == "pull" and not accounts.has_pull(sql, repository.id, int(name)):
            raise Paused(f"{self._repository} has no pull request {name}")
        if agent and (agent.suspended_at or agent.revoked_at):
            raise Paused(f"{AGENT} is {'revoked' if agent.revoked_at else 'suspended'}")
        return repository, agent

    async def _tally(self, session_id: str, head: int) -> tuple[SessionRow, Tally]:
        """A session that is met for the first time is counted from its start."""
        row = await self._journal.session(session_id)
        assert row is not None
        tally = await self._database.read(lambda sql: store.tally(sql, session_id))
        read = partial(self._journal.read, session_id, types=TYPES, limit=PAGE_EVENTS, max_bytes=PAGE_BYTES)
        while entries := [each for each in await read(after=tally.through) if each.sequence <= head]:
            for sequence, event in entries:
                tally.add(sequence, event, row.cwd, self._root)
        return row, tally

    def _write(
        self, mark: store.Mark, head: int, tallies: list[tuple[SessionRow, Tally]], sql: Sql
    ) -> list[str] | None:
        """The sessions that could not be reported, and why. None if it wrote nothing."""
        at, at_ms = now(), clock_ms(sql)
        if store.mark(sql) != mark or 0 <= at_ms - mark.reported_at < INTERVAL_SECONDS * 1000:
            return None
        repository, agent = self._place(sql)
        agent = agent or accounts.add_account(sql, AGENT, "agent", at, OWNER.id)
        passed_over = []
        for row, tally in tallies:
            store.set_tally(sql, row.id, tally)
            receipt_id = uuid.uuid5(uuid.NAMESPACE_URL, f"{repository.id}/{self._target}/{row.id}")
            try:
                writing.write(sql, agent, repository, self._target, _input(receipt_id, row, tally), at)
            except (
                Conflict,
                ValueError,
                OverflowError,
            ) as reason:  # closed, or beyond what a receipt can hold
                passed_over.append(f"{row.id}: {shorten(str(reason))}")
        store.set_mark(sql, store.Mark(head, clock_ms(sql)))
        return passed_over


def _input(receipt_id: uuid.UUID, row: SessionRow, tally: Tally) -> dict[str, Any]:
    given = {
        "id": str(receipt_id),
        "started_at": _time(row.created_at),
        "ended_at": None,
        "state": tally.state() | {"last_activity": _time(tally.last_activity)},
        "model": row.model[:120] or "unknown",
        "tokens_in": tally.tokens_in,
        "tokens_out": tally.tokens_out,
        "cost": tally.cost,
        "currency": "USD",
        "commands": tally.commands,
        "files": {"read": [], "written": tally.written},
        "notes": f"Session {row.id}" + (f", a subagent of {row.parent_id}" if row.parent_id else ""),
    }
    wire.ReceiptInput.model_validate(given)
    return given


def _time(ms: int) -> str:
    return timestamp(datetime.fromtimestamp(ms / 1000, UTC))
