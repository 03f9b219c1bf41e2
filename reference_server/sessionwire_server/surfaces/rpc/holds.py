"""One holder for each session. A hold is a lease in the store, so it binds every server and outlives none."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from sessionwire_server.errors import StoreError
from sessionwire_server.surfaces.rpc.store import RpcStore

LEASE_SECONDS = 15.0
"""How long a hold lasts once its server has stopped renewing it."""


class Holds:
    def __init__(self, store: RpcStore, lease_seconds: float = LEASE_SECONDS) -> None:
        self._store = store
        self._lease_ms = round(lease_seconds * 1000)
        self._held: set[tuple[str, str]] = set()
        self._renewing: asyncio.Task[None] | None = None

    async def take(self, session_id: str, holder: str) -> bool:
        """Whether the holder has the session now, be that anew or still."""
        if not await self._store.take(session_id, holder, self._lease_ms):
            self._held.discard((session_id, holder))
            return False
        self._held.add((session_id, holder))
        if self._renewing is None or self._renewing.done():
            self._renewing = asyncio.create_task(self._renew())
        return True

    async def release(self, session_id: str, holder: str) -> None:
        await self._release([(session_id, holder)])

    async def close(self) -> None:
        if self._renewing:
            self._renewing.cancel()
        if self._held:
            await self._release(list(self._held))

    async def _release(self, holds: Collection[tuple[str, str]]) -> None:
        self._held.difference_update(holds)
        with suppress(StoreError):  # the leases run out instead
            await self._store.release(holds)

    async def _renew(self) -> None:
        while True:
            await asyncio.sleep(self._lease_ms / 3000)
            if not self._held:
                return
            with suppress(StoreError):  # a prompt checks its hold, so losing one is safe
                await self._store.renew(list(self._held), self._lease_ms)
