"""uvicorn waits for ever for a request that is never sent, or never finished. This does not."""

import asyncio

import h11
from uvicorn.protocols.http.h11_impl import H11Protocol

WINDOW_SECONDS = 10.0
MIN_WINDOW_BYTES = 10 * 1024


class ImpatientHttp(H11Protocol):
    """For `uvicorn.Config(http=...)`. A request that is not complete must keep coming, in each window."""

    _window: asyncio.TimerHandle | None = None
    _received = 0

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._open_window()

    def data_received(self, data: bytes) -> None:
        self._received += len(data)
        super().data_received(data)

    def on_response_complete(self) -> None:
        self._open_window()
        super().on_response_complete()

    def handle_websocket_upgrade(self, event: h11.Request) -> None:
        self._stop_watching()
        super().handle_websocket_upgrade(event)

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_watching()
        super().connection_lost(exc)

    def _open_window(self) -> None:
        self._stop_watching()
        # While the server is not reading, a wait is not the client's fault.
        self._received = MIN_WINDOW_BYTES if self.flow.read_paused else 0
        if not self.transport.is_closing():
            self._window = self.loop.call_later(WINDOW_SECONDS, self._end_window)

    def _end_window(self) -> None:
        if self.conn.their_state in (h11.IDLE, h11.SEND_BODY) and self._received < MIN_WINDOW_BYTES:
            self.transport.close()
        else:
            self._open_window()

    def _stop_watching(self) -> None:
        if self._window:
            self._window.cancel()
