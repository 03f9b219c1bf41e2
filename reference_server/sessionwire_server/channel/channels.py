"""All of a server's channels."""

from collections import Counter
from collections.abc import AsyncIterator, Sequence

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING
from sessionwire_server.channel import posting, store
from sessionwire_server.channel.answering import Answering
from sessionwire_server.channel.posting import ChannelRefusal, Draft
from sessionwire_server.channel.store import Channel, Kept
from sessionwire_server.errors import Refusal, StoreError
from sessionwire_server.journal.changes import EVENTS
from sessionwire_server.journal.database import Sql
from sessionwire_server.sessions import Sessions
from sessionwire_server.text import shorten


class Channels:
    def __init__(self, sessions: Sessions) -> None:
        self._sessions = sessions
        self._database = sessions.journal.database
        self._answering = Answering(sessions)

    async def recover(self) -> None:
        """Take up the messages that agents had not answered when a server died."""
        await self._answering.recover()

    async def open(self, org: str, members: Sequence[wire.ChannelMember], max_bytes: int | None) -> Channel:
        [(name, count)] = Counter(member.name for member in members).most_common(1)
        if count > 1:
            raise ChannelRefusal("duplicate_member", f"{shorten(name)} is listed more than once")
        for member in members:
            if member.session is not MISSING:
                await self._check_session(member.session)
        declared = [  # Unknown fields would be stored outside every limit.
            wire.ChannelMember(name=m.name, can=m.can, unverified=m.unverified, session=m.session)
            for m in members
        ]
        ulid, at = posting.stamp()
        channel = Channel(
            f"{org}.channel.ch-{ulid.lower()}", declared, at, max_bytes or posting.MAX_CHANNEL_BYTES
        )
        await self._database.write(lambda sql: store.create(sql, channel), EVENTS)
        return channel

    async def get(self, channel_id: str) -> Channel:
        return await self._database.read(lambda sql: posting.load(sql, channel_id))

    async def post(self, channel_id: str, draft: Draft) -> Kept:
        def write(sql: Sql) -> tuple[Channel, Kept]:
            channel = posting.load(sql, channel_id)
            return channel, posting.post_for_client(sql, channel, draft)

        channel, kept = await self._database.write(write, *store.topics(channel_id))
        self._answering.wake(store.seats(channel))
        return kept

    async def pages(self, channel_id: str, after: int) -> AsyncIterator[list[Kept]]:
        """The messages past `after`, for ever. Replaying and following are one read, with no seam."""
        while True:
            changed = self._database.changes.next(store.topic(channel_id))
            if page := await self._page(channel_id, after):
                after = page[-1].seq
                yield page
            else:
                await changed.wait()

    async def _page(self, channel_id: str, after: int) -> list[Kept]:
        return await self._database.read(lambda sql: store.page(sql, channel_id, after))

    async def _check_session(self, session_id: str) -> None:
        try:
            await self._sessions.get(session_id)
        except StoreError:
            raise
        except Refusal as refusal:
            raise ChannelRefusal("unknown_session", str(refusal)) from None
