"""Letting go of a WebSocket whose peer has stopped reading.

uvicorn closes a socket only once it has written all that it holds for it, which for such a peer is never.
"""

import asyncio

from sessionwire_server.surfaces.direct import DirectProtocol

LINGER_SECONDS = 15.0
"""A socket that is being closed has between one and two of these to take its last bytes."""
MAX_UNREAD_PONGS = 1000


class DroppingProtocol(DirectProtocol):
    """For uvicorn's `ws` option."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        self._unread_pongs = 0
        self._look(was_closing=False)

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_look.cancel()
        super().connection_lost(exc)

    def handle_ping(self) -> None:
        """Pongs do not pass through the outbox, so they need a bound of their own."""
        self._unread_pongs = 0 if self.writable.is_set() else self._unread_pongs + 1
        if self._unread_pongs > MAX_UNREAD_PONGS:
            self.transport.abort()
        else:
            super().handle_ping()

    def _look(self, was_closing: bool) -> None:
        if was_closing:
            self.transport.abort()
        else:
            self._next_look = self.loop.call_later(LINGER_SECONDS, self._look, self.transport.is_closing())
