"""Running the bot. Of the servers on one store, only the one that holds its lease polls and sends."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress

from sessionwire_server.errors import StoreError
from sessionwire_server.sessions import Sessions
from sessionwire_server.surfaces.telegram.api import Api, connect
from sessionwire_server.surfaces.telegram.inbound import Inbound
from sessionwire_server.surfaces.telegram.mirror import Mirror
from sessionwire_server.surfaces.telegram.store import CHATS, LeaseLost, TelegramStore

GREETING_SECONDS = 3.0
"""How long the start waits to hear whether the token is good. After that it goes on in the background."""

logger = logging.getLogger("sessionwire")


@asynccontextmanager
async def running(
    sessions: Sessions, token: str, base_url: str, users: Collection[int]
) -> AsyncIterator[None]:
    if not users:
        logger.warning(
            "--telegram-users is empty, so the bot answers nobody; write to it to see your id here"
        )
    async with connect(token, base_url) as api:
        with suppress(TimeoutError):
            await asyncio.wait_for(api.identify(), GREETING_SECONDS)
        bot = Bot(sessions, api, int(token.partition(":")[0]), users)
        async with asyncio.TaskGroup() as tasks:
            task = tasks.create_task(bot.run())
            yield
            task.cancel()


class Bot:
    def __init__(self, sessions: Sessions, api: Api, bot_id: int, users: Collection[int]) -> None:
        self._sessions = sessions
        self._api = api
        self._users = users
        self._lease_seconds = sessions.settings.lease
        self._store = TelegramStore(sessions.journal.database, bot_id, self._lease_seconds)
        self._inbound = Inbound(sessions, api, self._store, bot_id, users)

    async def run(self) -> None:
        if not self._api.username:
            await self._api.identify()
        try:
            while True:
                with suppress(StoreError):
                    if await self._store.take():
                        # In a task, since a group that fails drops a cancel that comes at the same time.
                        async with asyncio.TaskGroup() as holding:
                            holding.create_task(self._hold())
                await asyncio.sleep(self._lease_seconds / 3)
        finally:
            await self._store.release()

    async def _hold(self) -> None:
        logger.info("telegram is polling", extra={"bot": self._api.username})
        self._api.take_over()
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self._check_lease())
                tasks.create_task(self._inbound.run())
                tasks.create_task(self._mirror_chats(tasks))
        except* (LeaseLost, StoreError):
            logger.warning("telegram has stopped polling until this server has the lease again")

    async def _check_lease(self) -> None:
        """A store that does not answer in time counts as a lost lease, since another server may have it."""
        renewed = time.monotonic()
        while True:
            await asyncio.sleep(self._lease_seconds / 3)
            left, renewed = renewed + self._lease_seconds - time.monotonic(), time.monotonic()
            try:
                async with asyncio.timeout(left):  # `wait_for` can swallow a cancel before Python 3.12
                    if not await self._store.take():
                        raise LeaseLost
            except TimeoutError:
                raise LeaseLost from None

    async def _mirror_chats(self, tasks: asyncio.TaskGroup) -> None:
        mirrored: set[int] = set()
        while True:
            changed = self._sessions.journal.changes.next(CHATS)
            for chat_id in await self._store.chats() - mirrored:
                mirrored.add(chat_id)
                tasks.create_task(Mirror(self._sessions, self._api, self._store, chat_id, self._users).run())
            await changed.wait()
