"""Emptying the outbox. Every server on a store runs a courier, and leases keep them apart."""

import asyncio
import json
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from typing import TYPE_CHECKING

from sessionwire_server.errors import StoreError
from sessionwire_server.journal.base import new_id, now_ms
from sessionwire_server.journal.database import Database, Sql, clock_ms
from sessionwire_server.platform import TOPIC
from sessionwire_server.platform.feed.store import TOPICS
from sessionwire_server.platform.hooks import outbox, signing, store
from sessionwire_server.settings import Settings

if TYPE_CHECKING:
    from sessionwire_server.platform.hooks.sender import Sender

MAX_AT_ONCE = 256
_LOOK_AGAIN = 30.0
"""The longest sleep, since a clock may be set and a wake-up from another server lost."""

log = logging.getLogger(__name__)


@asynccontextmanager
async def running(
    database: Database, settings: Settings, sender: "Sender | None" = None
) -> AsyncIterator[None]:
    async with asyncio.TaskGroup() as tasks:
        work = tasks.create_task(Courier(database, settings, sender).run())
        yield
        work.cancel()


def _time_until_due(sql: Sql) -> int | None:
    return next((due_at - clock_ms(sql) for _, due_at in store.next_deliveries(sql, limit=1)), None)


class Courier:
    def __init__(self, database: Database, settings: Settings, sender: "Sender | None") -> None:
        self._database, self._settings, self._sender = database, settings, sender
        self._under_way = 0

    async def run(self) -> None:
        async with asyncio.TaskGroup() as attempts:
            while True:
                changed = self._database.changes.next(TOPIC)
                try:
                    idle = await self._begin_due(attempts)
                except StoreError as error:
                    log.warning("webhooks are waiting: %s", error)
                    idle = 1.0
                with suppress(TimeoutError):
                    async with asyncio.timeout(min(idle, _LOOK_AGAIN)):
                        await changed.wait()

    async def _begin_due(self, attempts: asyncio.TaskGroup) -> float:
        """Returns the seconds until there may be more to do."""
        room = MAX_AT_ONCE - self._under_way
        early = await self._database.read(_time_until_due)
        if early is None or not room:
            return _LOOK_AGAIN
        if early > 0:
            return early / 1000
        lease, length = new_id(), round(2000 * self._settings.webhook_timeout)
        for claim in await self._database.write(
            lambda sql: outbox.claim(sql, clock_ms(sql), lease, clock_ms(sql) + length, room)
        ):
            self._under_way += 1
            attempts.create_task(self._deliver(claim))
        return 0

    async def _deliver(self, claim: outbox.Claim) -> None:
        delivery, retry = claim.delivery, self._settings.webhook_retry
        try:
            try:
                record, error = await self._attempt(claim)
            except asyncio.CancelledError:
                with suppress(StoreError):
                    await self._database.write(
                        lambda sql: outbox.release(sql, delivery, clock_ms(sql)), TOPIC
                    )
                raise
            finally:
                self._under_way -= 1
            if error:
                log.info("delivery %s of webhook %s failed: %s", delivery.id, delivery.hook_id, error)
            await self._database.write(
                lambda sql: outbox.settle(sql, delivery, record, error, clock_ms(sql), retry), *TOPICS
            )
        except StoreError as failure:
            log.warning("delivery %s will be sent again: %s", delivery.id, failure)

    async def _attempt(self, claim: outbox.Claim) -> tuple[str, str | None]:
        from sessionwire_server.platform.hooks.sender import Sender  # most servers never need its imports

        sender = self._sender or Sender(self._settings.allow_webhook, self._settings.webhook_timeout)
        (delivery, hook, happening), at = claim, now_ms()
        body = signing.body_of(happening, delivery.content_type).encode()
        headers = signing.headers_of(
            happening, delivery.content_type, delivery.guid, hook.secret.encode(), body, at // 1000
        )
        outcome = await sender.post(hook.url, headers, body)
        return json.dumps({"at": at, "sent": headers, **asdict(outcome)}), outcome.error
