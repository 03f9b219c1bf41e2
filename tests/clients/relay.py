"""A server of relay.yaml on any transport, built on the generated handler interface."""

import asyncio
import json
import tempfile
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace

import cbor2
from websockets.asyncio.server import serve
from websockets.exceptions import ConnectionClosed

from sessionwire.spec import load
from sessionwire.spec.model import Transport
from tests.clients.building import HERE

TRANSPORTS = {
    "websocket": None,
    "tcp": Transport(kind="tcp"),
    "unix": Transport(kind="unix", encoding="cbor", framing="length_prefix"),
}


def spec_for(kind):
    spec = load(HERE / "relay.yaml")
    return replace(spec, name=f"relay-{kind}", transport=TRANSPORTS[kind] or spec.transport)


class Peer:
    def __init__(self, wire, jobs, commands, send, close):
        self.wire, self.jobs, self.commands, self.send, self.close = wire, jobs, commands, send, close
        self.following, self.held = set(), []

    async def receive(self, text):
        self.commands.append(json.loads(text))
        if reply := await self.wire.handler.dispatch(self, self.wire.parse_command(text)):
            await self.send(json.loads(self.wire.encode(reply)))

    def _result(self, command, ok=True, **fields):
        return self.wire.ResultEvent(id=command.id, ok=ok, **fields)

    def _append(self, job, text):
        lines = self.jobs.setdefault(job, [])
        lines.append({"type": "line", "job": job, "n": 10 * len(lines) + 10, "text": text})
        return lines[-1]

    async def login(self, command):
        return self._result(command)

    async def follow(self, command):
        """It repeats the entry at `after`, as a careless server would."""
        if command.job in self.jobs:
            self.following.add(command.job)
            items = [line for line in self.jobs[command.job] if line["n"] >= command.after]
            await self.send({"type": "lines", "items": items})
        return self._result(command, command.job in self.jobs)

    async def print(self, command):
        line = self._append(command.job, command.text)
        if command.job in self.following:
            await self.send(line)
        return self._result(command)

    async def drop(self, command):
        for job in self.jobs:
            self._append(job, "missed")
        await self.close(command.code)

    async def erase(self, command):
        del self.jobs[command.job]
        return self._result(command)

    async def echo(self, command):
        for frame in command.frames:
            await self.send(frame)
        return self._result(command)

    async def history(self, command):
        commands, self.commands[:] = self.commands[:-1], []
        return self._result(command, commands=commands)

    async def take(self, command):
        self.held += [command.value] * (command.silent is not True)
        for _ in range(2 * (len(self.held) == 2)):
            await self.send({"type": "taken", "value": self.held.pop(0)})

    async def answer(self, command):
        await self.send({"type": "taken", "value": f"{command.question}: {command.text}"})

    async def pong(self, command):
        await self.send({"type": "taken", "value": "pong"})


async def _listen(kind, new_peer, folder):
    async def on_websocket(socket):
        assert (socket.request.path, socket.subprotocol) == ("/relay", "relay-1")
        peer = new_peer(lambda frame: socket.send(json.dumps(frame)), socket.close)
        with suppress(ConnectionClosed):
            async for text in socket:
                await peer.receive(text)

    async def on_stream(reader, writer):
        async def send(frame):
            data = cbor2.dumps(frame, canonical=True)  # which shortens floats
            writer.write(
                len(data).to_bytes(4) + data if kind == "unix" else f"{json.dumps(frame)}\r\n\n".encode()
            )

        async def close(code):
            writer.close()

        peer = new_peer(send, close)
        with suppress(asyncio.IncompleteReadError, ConnectionError):
            while kind == "unix":
                data = await reader.readexactly(int.from_bytes(await reader.readexactly(4)))
                await peer.receive(json.dumps(cbor2.loads(data)))
            while True:
                await peer.receive(await reader.readuntil())
        writer.close()

    if kind == "unix":
        return await asyncio.start_unix_server(on_stream, f"{folder}/s"), f"{folder}/s"
    if kind == "tcp":
        server = await asyncio.start_server(on_stream, "127.0.0.1", 0, limit=2**24)
        return server, server.sockets[0].getsockname()
    server = await serve(on_websocket, "127.0.0.1", 0, subprotocols=["relay-1"])
    return server, f"ws://127.0.0.1:{server.sockets[0].getsockname()[1]}"


@contextmanager
def serving(kind, wire):
    """Yields the address."""
    jobs, commands, loop = {}, [], asyncio.new_event_loop()

    async def stop():
        server.close()
        await server.wait_closed()
        for task in (tasks := asyncio.all_tasks() - {asyncio.current_task()}):
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    with tempfile.TemporaryDirectory() as folder:
        listening = _listen(kind, lambda *ends: Peer(wire, jobs, commands, *ends), folder)
        server, address = loop.run_until_complete(listening)
        thread = threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        try:
            yield address
        finally:
            asyncio.run_coroutine_threadsafe(stop(), loop).result(60)
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
            loop.close()
