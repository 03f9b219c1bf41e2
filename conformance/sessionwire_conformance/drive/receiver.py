"""A URL of the suite's own, at which a scenario receives webhooks."""

import asyncio
import secrets
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import h11

from sessionwire_conformance.drive.inbox import Inbox
from sessionwire_conformance.transport.channel import MAX_FRAME_BYTES


class Receiver:
    """Its path cannot be guessed, so what was meant for an earlier one on the same port is turned away."""

    def __init__(self, on_delivery: Callable[[dict[str, Any]], None]) -> None:
        """`on_delivery` may add to a delivery, before the inbox gets it."""
        self.inbox = Inbox()
        self.url = ""
        self.answers: Sequence[int] = (200,)
        self._on_delivery = on_delivery
        self._path = f"/{secrets.token_hex(8)}"
        self._server: asyncio.Server | None = None
        self._writers: set[asyncio.StreamWriter] = set()

    async def start(self, address: str) -> None:
        self._server = await asyncio.start_server(self._serve, address, 0)
        host = f"[{address}]" if ":" in address else address
        self.url = f"http://{host}:{self._server.sockets[0].getsockname()[1]}{self._path}"

    def close(self) -> None:
        self.inbox.ended = True
        if self._server:
            self._server.close()
        for writer in self._writers:
            writer.close()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._writers.add(writer)
        connection, request, content = h11.Connection(h11.SERVER), None, bytearray()
        try:
            with suppress(h11.ProtocolError, OSError, asyncio.CancelledError):
                while len(content) <= MAX_FRAME_BYTES:
                    event = connection.next_event()
                    if event is h11.NEED_DATA:
                        if connection.they_are_waiting_for_100_continue:
                            writer.write(
                                connection.send(h11.InformationalResponse(status_code=100, headers=[]))
                            )
                        connection.receive_data(await reader.read(2**16))
                    elif isinstance(event, h11.Request):
                        request = event
                    elif isinstance(event, h11.Data):
                        content += event.data
                    else:
                        if request and isinstance(event, h11.EndOfMessage):
                            headers = [("content-length", "0"), ("connection", "close")]
                            status = self._take(request, content)
                            writer.write(connection.send(h11.Response(status_code=status, headers=headers)))
                        return
        finally:
            self._writers.discard(writer)
            writer.close()

    def _take(self, request: h11.Request, content: bytearray) -> int:
        if self.inbox.ended or not request.target.startswith(self._path.encode()):
            return 404
        status, self.answers = self.answers[0], self.answers[1:] or self.answers
        delivery = {
            "method": request.method.decode(),
            "headers": {name.decode(): value.decode("latin-1") for name, value in request.headers},
            "text": content.decode(errors="replace"),
            "status": status,
        }
        self._on_delivery(delivery)
        self.inbox.put(delivery)
        return status
