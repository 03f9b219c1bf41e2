"""ASGI middleware that changes what the reference server hears and says.

A hook gets a `Link` and a frame, and may be a coroutine. It changes the frame in place, or returns the
frames to pass on instead: dictionaries, text or bytes to send as they are, or a `Close`.
"""

import asyncio
import inspect
import itertools
import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass

import cbor2

from tests.detection import http_tap

DURABLE = ("message", "tool_result", "notice")
_OWN_ID = "tap-"
_CBOR_PATHS = ("/rpc",)


@dataclass(frozen=True)
class Close:
    code: int


class Tap:
    """`hooks` maps a place to functions. The places are those that `Change.on` lists."""

    def __init__(self, app, hooks, restarted=False):
        self.app = app
        self.hooks = hooks
        self.restarted = restarted
        self.links = []
        self.notes = defaultdict(dict)
        """What hooks remember across connections, by a key of their own."""

    async def __call__(self, scope, receive, send):
        if scope["type"] == "websocket":
            await Link(self, scope["path"], send).serve(scope, receive)
        elif scope["type"] == "http" and any(hooks := http_tap.hooks_for(self.hooks, scope)):
            await http_tap.serve(self, *hooks, scope, receive, send)
        else:
            await self.app(scope, receive, send)


class Link:
    """One WebSocket, and what has passed over it."""

    def __init__(self, tap, path, send):
        self.tap = tap
        self.path = path
        self.notes = {}
        """What hooks remember about this connection."""
        self.session = None
        self.state = {}
        """The last `session_state` from the real server."""
        self.attach = {}
        """The last `attach` that the real server accepted."""
        self.replaying = False
        """Whether the frame at hand is the replay that follows `attached`, or is in it."""
        self.request = {}
        """The command that the response at hand answers."""
        self.pending = {}
        self.commands = []
        """Those passed to the real server so far."""
        self._send = send
        self._inbox = asyncio.Queue()
        self._tasks = set()
        self._own_ids = itertools.count()
        self._closed = False

    @property
    def busy(self):
        return self.state.get("status", "idle") != "idle"

    @property
    def shared(self):
        """What hooks remember about this connection's session."""
        return self.tap.notes[self.session]

    def has_sent(self, kind):
        return any(command.get("type") == kind for command in self.commands)

    def tell_server(self, kind, **fields):
        """Send the real server a command whose response the client never sees."""
        self.pass_in({"type": kind, "id": f"{_OWN_ID}{next(self._own_ids)}", **fields})

    def soon(self, seconds, action, *arguments):
        async def wait_and_act():
            await asyncio.sleep(seconds)
            await _result(action(*arguments))

        self._tasks.add(task := asyncio.create_task(wait_and_act()))
        task.add_done_callback(self._tasks.discard)

    def pass_in(self, frame):
        if isinstance(frame, dict) and isinstance(frame.get("id"), str):
            self.pending[frame["id"]] = frame
            self.commands.append(frame)
        self._inbox.put_nowait({"type": "websocket.receive", **self._encoded(frame)})

    def _encoded(self, frame):
        if isinstance(frame, dict):
            frame = cbor2.dumps(frame) if self.path in _CBOR_PATHS else json.dumps(frame)
        return {"bytes" if isinstance(frame, bytes) else "text": frame}

    def _decoded(self, payload):
        try:
            return cbor2.loads(payload) if self.path in _CBOR_PATHS else json.loads(payload)
        except (ValueError, TypeError, RecursionError, cbor2.CBORError):
            return None

    async def emit(self, *frames):
        """Send frames to the client, past every hook."""
        for frame in frames:
            if self._closed:
                return
            if isinstance(frame, Close):
                self._closed, message = True, {"type": "websocket.close", "code": frame.code}
            else:
                message = {"type": "websocket.send", **self._encoded(frame)}
            with suppress(OSError, RuntimeError):  # The client has gone.
                await self._send(message)

    async def refuse(self, command, error="refused"):
        await self.emit({"type": "response", "id": command["id"], "success": False, "error": error})
        return []

    async def accept(self, command, **payload):
        await self.emit({"type": "response", "id": command["id"], "success": True, **payload})
        return []

    async def serve(self, scope, receive):
        self._inbox.put_nowait(await receive())
        reading = asyncio.create_task(self._read(receive))
        self.tap.links.append(self)
        try:
            await self.tap.app(scope, self._inbox.get, self._from_server)
        finally:
            self._closed = True
            self.tap.links.remove(self)
            reading.cancel()

    async def _read(self, receive):
        try:
            while (message := await receive())["type"] == "websocket.receive":
                await self._from_client(_payload(message))
            await self._through([("link", "dropped")], {})
        finally:
            self._inbox.put_nowait({"type": "websocket.disconnect", "code": 1006})

    async def _from_client(self, payload):
        match frame := self._decoded(payload):
            case {"type": str(kind)} if isinstance(frame.get("id"), str) or self.path != "/":
                frames = await self._through([("command", "*"), ("command", kind)], frame)
            case _:
                frames = [payload]
        for each in frames:
            self.pass_in(each)

    async def _from_server(self, message):
        if message["type"] == "websocket.accept":
            await self._send(message)
            await self.emit(*await self._through([("link", "opened")], {}) or ())
        elif message["type"] == "websocket.close":
            await self.emit(*await self._through([("link", "closing")], Close(message["code"])))
        else:
            frame = self._decoded(_payload(message))
            await self.emit(*await self._event(frame))
            self.replaying = frame["type"] == "attached" or (self.replaying and frame["type"] != "replay")

    async def _event(self, frame):
        kind = frame["type"]
        places = [("event", kind), ("event", "*")]
        if kind == "attached":
            self.session = frame["sessionId"]
            self.attach = next((c for c in self.pending.values() if c.get("type") == "attach"), {})
        elif kind == "session_state":
            self.state = dict(frame)
        elif kind == "replay":
            frame["events"] = [each for event in frame["events"] for each in await self._event(event)]
        elif isinstance(frame.get("id"), str) and (kind == "response" or frame["id"] in self.pending):
            self.request = self.pending.pop(frame["id"], {})
            if frame["id"].startswith(_OWN_ID):
                return []
            places.insert(0, ("answer", self.request.get("type")))
        return await self._through(places, frame)

    async def _through(self, places, frame):
        frames, kind = [frame], _kind(frame)
        for hook in [hook for place in places for hook in self.tap.hooks.get((self.path, *place), ())]:
            passed = []
            for each in frames:
                instead = await _result(hook(self, each)) if _kind(each) == kind else None
                passed += [each] if instead is None else instead
            frames = passed
        return [each for each in frames if each != {}]


def _payload(message):
    return message["bytes"] if message.get("text") is None else message["text"]


def _kind(frame):
    return frame.get("type") if isinstance(frame, dict) else type(frame)


async def _result(value):
    return await value if inspect.isawaitable(value) else value
