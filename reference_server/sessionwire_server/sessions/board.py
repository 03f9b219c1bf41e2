"""The requests for permission that are pending, on any node, and who on this node is watching them."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from sessionwire_protocol import PermissionRequestEvent, PermissionResolvedEvent, encode
from sessionwire_server.errors import StoreError
from sessionwire_server.journal import Event
from sessionwire_server.journal.changes import EVENTS, any_of
from sessionwire_server.sessions import board_store

if TYPE_CHECKING:
    from sessionwire_server.sessions.registry import Sessions

_PACE_SECONDS = 0.02
"""While another node's request is pending, every append is a reason to look whether it has ended."""
_RETRY_SECONDS = 1.0

logger = logging.getLogger("sessionwire")


@dataclass(frozen=True)
class Notice:
    event: PermissionRequestEvent | PermissionResolvedEvent
    text: str
    """The event as JSON, encoded once for all watchers."""


Watcher = Callable[[Notice], None]
"""It is called at once, and must neither wait nor raise."""


class Board:
    """Other nodes' requests are read from the store, and their endings from the journal.

    So a request ends for every watcher even if the node that made it has died.
    """

    def __init__(self, host: "Sessions") -> None:
        self._host = host
        self._database = host.journal.database
        self._shown: dict[str, PermissionRequestEvent] = {}
        self._watchers: dict[str | None, dict[Watcher, None]] = {}
        self._foreign: set[str] = set()
        self._read_through = 0
        self._reading = asyncio.Lock()
        self._stirred = asyncio.Event()
        self._following: asyncio.Task[None] | None = None

    def pending(self, session_id: str | None) -> list[PermissionRequestEvent]:
        return [event for event in self._shown.values() if session_id in (None, event.session_id)]

    def watch(self, watcher: Watcher, session_id: str | None) -> Callable[[], None]:
        for event in self.pending(session_id):
            watcher(Notice(event, encode(event)))
        if session_id not in self._watchers:
            self._host.presence.enter(_key(session_id))
        self._watchers.setdefault(session_id, {})[watcher] = None
        if self._database.shared and self._following is None:
            self._following = self._host.spawn(self._follow())

        def end() -> None:
            if watcher in (others := self._watchers.get(session_id, {})):
                del others[watcher]
                if not others:
                    del self._watchers[session_id]
                    self._host.presence.leave(_key(session_id))

        return end

    def is_watched(self, session_id: str) -> bool:
        elsewhere = self._host.presence.elsewhere
        return any(each in self._watchers or elsewhere(_key(each)) for each in (None, session_id))

    async def post(self, shown: PermissionRequestEvent, intent: Event, run_id: str) -> None:
        """Show a request of this node's, whose intent is in the journal."""
        if self._database.shared:
            post = partial(board_store.post, self._database.node, shown, str(intent.thread_id), run_id)
            await self._database.write(post, board_store.TOPIC)
        self._show(shown)

    def resolve(self, request_id: str, **how: Any) -> None:
        if shown := self._shown.pop(request_id, None):
            self._tell(PermissionResolvedEvent(session_id=shown.session_id, request_id=request_id, **how))

    async def catch_up(self) -> None:
        if not self._database.shared:
            return
        async with self._reading:
            read = partial(board_store.news, self._database.node, self._read_through, set(self._foreign))
            self._read_through, posted, endings = await self._database.read(read)
            for shown in posted:
                self._foreign.add(shown.permission.id)
                self._show(shown)
                self._stirred.set()
            for request_id, ending in endings.items():
                self._foreign.remove(request_id)
                if (reason := ending.get("reason")) == "answered":
                    self.resolve(request_id, outcome=reason, option_id=ending["option_id"])
                else:
                    self.resolve(request_id, outcome=reason if reason == "expired" else "withdrawn")

    async def _follow(self) -> None:
        changes = self._database.changes
        while self._watchers:
            posted, appended = changes.next(board_store.TOPIC), changes.next(EVENTS)
            try:
                await self.catch_up()
            except StoreError as error:
                logger.warning("other nodes' requests for permission cannot be read: %s", error)
                await asyncio.sleep(_RETRY_SECONDS)
                continue
            self._stirred.clear()
            await asyncio.sleep(_PACE_SECONDS)
            await any_of([posted, appended if self._foreign else self._stirred])
        self._following = None

    def _show(self, shown: PermissionRequestEvent) -> None:
        self._shown[shown.permission.id] = shown
        self._tell(shown)

    def _tell(self, event: PermissionRequestEvent | PermissionResolvedEvent) -> None:
        notice = Notice(event, encode(event))
        for watcher in [*self._watchers.get(None, ()), *self._watchers.get(event.session_id, ())]:
            watcher(notice)


def _key(session_id: str | None) -> str:
    return f"permissions:{session_id or '*'}"
