"""One connection's subscriptions.

Each is only a filter whose lower bound moves. Replaying and following are the same read of the store, so
there is no seam between them, and nothing gathers for a slow reader: a page is read when there is room.
"""

import asyncio
import logging
from dataclasses import dataclass, replace

import sessionwire_protocol as wire
from sessionwire_server.journal import Journal
from sessionwire_server.journal.changes import EVENTS
from sessionwire_server.journal.queries import Filter
from sessionwire_server.journal.refusals import JournalRefusal
from sessionwire_server.journal.rows import head_sequence
from sessionwire_server.surfaces.journal.frames import to_wire
from sessionwire_server.surfaces.outbox import Close, Outbox

MAX_SUBSCRIPTIONS = 16

logger = logging.getLogger("sessionwire")


@dataclass
class _Subscription:
    wanted: Filter
    replay_to: int | None
    """None once it has caught up."""


class Subscriptions:
    def __init__(self, journal: Journal, outbox: Outbox) -> None:
        self._journal = journal
        self._outbox = outbox
        self._open: dict[str, _Subscription] = {}
        self._following: asyncio.Task[None] | None = None

    def add(self, id: str, wanted: Filter, head: int) -> None:
        """Nothing is sent before the caller next waits."""
        if id in self._open:
            raise JournalRefusal("already_subscribed", "this connection has a subscription with that id")
        if len(self._open) == MAX_SUBSCRIPTIONS:
            raise JournalRefusal("too_many_subscriptions", f"a connection has at most {MAX_SUBSCRIPTIONS}")
        self._open[id] = _Subscription(wanted, head)
        self._restart()

    def remove(self, id: str) -> None:
        if self._open.pop(id, None):
            self._restart()

    def clear(self) -> None:
        self._open.clear()
        self._restart()

    def _restart(self) -> None:
        """A page is queued and its bound moved with no wait between, so cancelling loses nothing."""
        if self._following:
            self._following.cancel()
        self._following = asyncio.create_task(self._follow()) if self._open else None

    async def _follow(self) -> None:
        try:
            while not self._outbox.closed:
                changed = self._journal.changes.next(EVENTS)
                head = await self._journal.database.read(head_sequence)
                if not any([await self._advance(*each, head) for each in self._open.items()]):
                    await changed.wait()
        except Exception:
            # Silence would pass for a journal in which nothing happens.
            logger.exception("a subscription could not follow the journal")
            self._outbox.close(Close(wire.CloseCode.SERVER_ERROR, "server error"))

    async def _advance(self, id: str, subscription: _Subscription, head: int) -> bool:
        """Send one page, and say whether there are more."""
        wanted = subscription.wanted
        if wanted.after < head:
            await self._outbox.room()
            page = await self._journal.queries.page(replace(wanted, before=head + 1))
            if page.entries:
                events = list(map(to_wire, page.entries))
                self._outbox.put(wire.encode(wire.JournalDeliveryEvent(subscription_id=id, events=events)))
            subscription.wanted = wanted = replace(
                wanted, after=page.entries[-1].sequence if page.more else head
            )
        if subscription.replay_to is not None and wanted.after >= subscription.replay_to:
            subscription.replay_to = None
            self._outbox.put(wire.encode(wire.JournalCaughtUpEvent(subscription_id=id)))
        return wanted.after < head
