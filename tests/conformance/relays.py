"""Stand-ins for the nodes of a deployment: ports that all lead to one server, and can be made to die."""

import asyncio
import socket
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from functools import partial


class Relays:
    def __init__(self, count):
        self.target = None
        """The port of the server."""
        self.connections = Counter()
        """How many each has taken."""
        self._loop = asyncio.new_event_loop()
        self._ports = [0] * count
        self._listeners = {}
        self._writers = [set() for _ in range(count)]

    @property
    def urls(self):
        return [f"ws://127.0.0.1:{port}/" for port in self._ports]

    def leave_dead(self, *dead):
        """These drop their connections and refuse new ones. The others come back."""
        asyncio.run_coroutine_threadsafe(self._leave_dead(dead), self._loop).result()

    async def _leave_dead(self, dead):
        for index, port in enumerate(self._ports):
            if index in dead and index in self._listeners:
                self._listeners.pop(index).close()
                for writer in self._writers[index]:
                    writer.transport.abort()
            elif index not in dead and index not in self._listeners:
                listener = socket.create_server(("127.0.0.1", port))
                self._ports[index] = listener.getsockname()[1]
                self._listeners[index] = await asyncio.start_server(
                    partial(self._relay, index), sock=listener
                )

    async def _relay(self, index, reader, writer):
        self.connections[index] += 1
        self._writers[index].add(writer)
        with suppress(OSError, asyncio.CancelledError):
            upstream = await asyncio.open_connection("127.0.0.1", self.target)
            await asyncio.gather(_copy(reader, upstream[1]), _copy(upstream[0], writer))
        self._writers[index].discard(writer)
        writer.close()

    async def _finish(self):
        await self._leave_dead(range(len(self._ports)))
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)


async def _copy(reader, writer):
    try:
        while data := await reader.read(2**16):
            writer.write(data)
            await writer.drain()
    finally:
        writer.close()


@contextmanager
def relays(count=3):
    started = Relays(count)
    thread = threading.Thread(target=started._loop.run_forever, daemon=True)
    thread.start()
    try:
        started.leave_dead()
        yield started
    finally:
        asyncio.run_coroutine_threadsafe(started._finish(), started._loop).result()
        started._loop.call_soon_threadsafe(started._loop.stop)
        thread.join()
        started._loop.close()
