"""A small server for the `core` capability of sessionwire, with a fake agent and no database.

Run it as `python server.py PORT FOLDER`. Sessions live in memory. FOLDER gets a sample project, which is
all that clients may see, and the uploaded files.

Commands are carried out without awaiting, and frames leave through one queue for each connection. So each
command is atomic, and every client sees things in the order in which they happened.
"""

import asyncio
import contextlib
import hashlib
import json
import os
import re
import struct
import sys
import time
import uuid
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocketDisconnect

VERSION = "1.0.0"
MIB = 1024 * 1024
MAX_FRAME = 16 * MIB
MAX_UPLOAD = 25 * MIB
MAX_IMAGE = 4 * MIB
MAX_BACKLOG = 50_000
FILE_HEADERS = {
    "cache-control": "private, max-age=31536000, immutable",
    "content-security-policy": "sandbox",
    "x-content-type-options": "nosniff",
}

MODELS = {
    "fake/swift": {"label": "Fake Swift", "levels": ["off", "low", "medium"]},
    "fake/thorough": {"label": "Fake Thorough", "levels": ["low", "medium", "high"]},
    "local/tiny": {"label": "Local Tiny", "levels": ["low", "medium"]},
}
SLASH_COMMANDS = {
    "/compact": "Summarise older messages",
    "/explain": "Explain a file",
    "/review": "Review the changes",
    "/test": "Run the tests",
}
SAMPLE_PROJECT = {
    "README.md": "# Bakery\n",
    "pyproject.toml": '[project]\nname = "bakery"\n',
    ".config/settings.json": "{}\n",
    "api/orders.py": "ORDERS = []\n",
    "api/routes/bread.py": "PRICE = 3\n",
    "docs/guide.md": "# Guide\n",
    "tests/test_orders.py": "def test_orders():\n    pass\n",
}
DISCOVERY = {
    "format": 1,
    "capabilities": ["core"],
    "endpoints": {"core": "/"},
    "freeTurns": True,
    "parameters": {
        "prompt": "Say ok.",
        "long_prompt": "Count from 1 to 60.",
        "long_answer_end": "That makes sixty.",
        "tool_prompt": "Please list the current directory.",
        "image_prompt": "Show the logo.",
        "subagent_prompt": "Ask a subagent to look around.",
        "subagent_tool": "subagent",
        "failing_prompt": "Simulate an outage.",
        "reply_timeout": 5,
        "turn_timeout": 15,
    },
}


class Refused(Exception):
    """A command cannot be carried out, for the reason given."""


def now():
    return int(time.time() * 1000)


def new_id():
    return uuid.uuid4().hex[:12]


def present(**fields):
    """The fields that have a value."""
    return {name: value for name, value in fields.items() if value is not None}


def need(command, name, kind, default=...):
    """A field of a command, checked. Without a default it is required."""
    if name not in command and default is not ...:
        return default
    value = command.get(name)
    if kind is int and type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is not kind or (kind is int and value < 0):
        raise Refused(f"{name} is missing or not valid")
    return value


def tidy(text):
    return re.sub("[\ud800-\udfff]", "\ufffd", text).strip()


def suggest(query, choices):
    """The choices that contain the query, the earliest match first."""
    query = query.lower()
    found = [choice for choice in choices if query in choice.lower()]
    return sorted(found, key=lambda choice: (choice.lower().index(query), choice))


def files_under(directory):
    return [
        os.path.relpath(os.path.join(parent, name), directory)
        for parent, _, names in os.walk(directory)
        for name in names
    ]


# The fake agent


def draw_logo(side):
    def chunk(body):
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)
    pixels = b"IDAT" + zlib.compress((b"\0" + b"\xd9\x8c\x3f" * side) * side)
    return b"\x89PNG\r\n\x1a\n" + chunk(header) + chunk(pixels) + chunk(b"IEND")


LOGO_SIDE = 8
LOGO = draw_logo(LOGO_SIDE)
LOGO_DIGEST = hashlib.sha256(LOGO).hexdigest()


@dataclass
class Answer:
    """What one model call yields."""

    text: str
    thinking: str = ""
    tool: str | None = None
    error: str | None = None


def answer_to(prompt):
    """The answer to a user's message, or to a tool's result if there is no message."""
    if prompt is None:
        return Answer("That is done.")
    prompt = prompt.lower()
    if "count from 1 to 60" in prompt:
        numbers = "".join(f"{number}\n" for number in range(1, 61))
        return Answer(numbers + "That makes sixty.", "I should put each number on a line of its own.")
    if "list the current directory" in prompt:
        return Answer("I will take a look.", "A listing will do.", tool="ls")
    if "show the logo" in prompt:
        return Answer("Here it comes.", tool="view_image")
    if "ask a subagent" in prompt:
        return Answer("I will hand this over.", tool="subagent")
    if "simulate an outage" in prompt:
        return Answer("", error="the model is overloaded")
    return Answer("ok", "Easy enough.")


def words(text):
    return re.findall(r"\S+\s*", text)


def tool_view(name, *body):
    return present(title=[{"kind": "text", "text": name}], icon="terminal", body=list(body) or None)


# Sessions


class History(list):
    """Durable events, numbered from 1."""

    def add(self, kind, **fields):
        self.append({"type": kind, "seq": len(self) + 1, **present(**fields)})
        return self[-1]

    def add_message(self, role, text, **fields):
        return self.add("message", messageId=new_id(), role=role, text=text, timestamp=now(), **fields)

    def after(self, seq):
        return self[seq:]


@dataclass
class Upload:
    name: str
    path: Path
    url: str
    mime_type: str
    is_image: bool
    used: bool = False


@dataclass
class Said:
    """A user's message on its way to the history."""

    text: str
    files: list


@dataclass
class Live:
    """The assistant's message that is being written."""

    id: str = field(default_factory=new_id)
    text: str = ""
    thinking: str = ""


@dataclass
class Watch:
    call_id: str
    from_seq: int


class Session:
    def __init__(self, hub, cwd, model, thinking):
        self.hub = hub
        self.id = str(uuid.uuid4())
        self.cwd = cwd
        self.model = model
        self.thinking = thinking
        self.created_at = self.settled_at = now()
        self.title = None
        self.unread = False
        self.cost = 0.0
        self.status = "idle"
        self.history = History()
        self.subagents = {}
        self.clients = set()
        self.queue = []
        self.held = []  # The set_cwd commands that wait for the run to end.
        self.task = None
        self.began = 0.0
        self.live = None
        self.call = None  # The tool_call event of the tool that is running.

    @property
    def busy(self):
        return self.status != "idle"

    def elapsed(self):
        return round((time.monotonic() - self.began) * 1000)

    def state(self):
        return present(
            type="session_state",
            cwd=self.cwd,
            model=self.model,
            modelLabel=MODELS[self.model]["label"],
            thinking=self.thinking,
            cost=self.cost,
            status=self.status,
            writable=True,
            turnElapsedMs=self.elapsed() if self.busy else None,
        )

    def summary(self):
        return present(
            sessionId=self.id,
            cwd=self.cwd,
            createdAt=self.created_at,
            settledAt=self.settled_at,
            title=self.title or None,
            unread=self.unread or None,
            status=self.status if self.busy else None,
        )

    def in_flight(self):
        """The events that bring a newcomer up to date with the run."""
        events = []
        if live := self.live:
            events.append({"type": "message_start", "role": "assistant", "messageId": live.id})
            if live.thinking:
                events.append({"type": "thinking_delta", "messageId": live.id, "delta": live.thinking})
            if live.text:
                events.append({"type": "text_delta", "messageId": live.id, "delta": live.text})
        if call := self.call:
            events += [{"type": "message_start", "role": "assistant", "messageId": call["messageId"]}, call]
        return events

    def tell(self, event):
        for client in self.clients:
            client.send(event)

    def publish(self, durable, *more):
        for client in self.clients:
            events = [durable, *more] if durable["seq"] > client.from_seq else list(more)
            if events:
                client.send({"type": "replay", "events": events})

    def set_status(self, status):
        if status != self.status:
            self.status = status
            self.tell(self.state())
            self.hub.tell({"type": "session_activity", "sessionId": self.id, "status": status})

    def move(self, cwd):
        self.cwd = cwd
        self.tell(self.state())
        self.tell({"type": "picker_invalidate", "scope": "all", "cwd": cwd})
        self.hub.tell({"type": "sessions_changed"})

    def release_held(self):
        held, self.held = self.held, []
        for client, command_id, cwd in held:
            self.move(cwd)
            client.respond(command_id)

    def say(self, said):
        if self.busy:
            self.queue.append(said)
            return
        self.began = time.monotonic()
        self.set_status("thinking")
        self.task = asyncio.create_task(self.run(self.record([said])))

    def take_queue(self):
        taken, self.queue = self.queue, []
        return taken

    def record(self, parts):
        """Store what the user said as one message, and return its text."""
        text = "\n\n".join(part.text for part in parts if part.text)
        files = [file for part in parts for file in part.files]
        views = [{"name": file.name, "url": file.url, "isImage": file.is_image} for file in files]
        if self.title is None:
            self.title = text[:120] or ", ".join(file.name for file in files)
        self.publish(self.history.add_message("user", text, attachments=views or None))
        self.hub.tell({"type": "sessions_changed"})
        return text

    async def run(self, prompt):
        while True:
            answer = answer_to(prompt)
            await self.step(answer)
            if self.queue:
                prompt = self.record(self.take_queue())
            elif answer.tool:
                prompt = None
            else:
                break
        self.settle()

    async def step(self, answer):
        self.set_status("thinking")
        live = self.live = Live()
        self.tell({"type": "message_start", "role": "assistant", "messageId": live.id})
        await asyncio.sleep(0.02)
        for word in words(answer.thinking if self.thinking != "off" else ""):
            live.thinking += word
            self.tell({"type": "thinking_delta", "messageId": live.id, "delta": word})
            await asyncio.sleep(0.01)
        for word in words(answer.text):
            self.set_status("streaming")
            live.text += word
            self.tell({"type": "text_delta", "messageId": live.id, "delta": word})
            await asyncio.sleep(0.012)
        if answer.tool:
            call = {"callId": f"call_{new_id()}", "name": answer.tool, "view": tool_view(answer.tool)}
            self.retire(toolCalls=[call])
            self.call = {"type": "tool_call", "messageId": live.id, **call}
            self.set_status("tool")
            self.tell(self.call)
            self.end_call(await self.use_tool(answer.tool, call["callId"]), is_error=False)
        else:
            self.retire(error=answer.error)
        self.end_step(len(words(live.thinking)) + len(words(live.text)))

    def retire(self, **fields):
        live, self.live = self.live, None
        message = self.history.add_message("assistant", live.text, thinking=live.thinking or None, **fields)
        self.publish(message, {"type": "message_retire", "messageId": live.id})

    def end_call(self, block, is_error):
        call, self.call = self.call, None
        outcome = {"callId": call["callId"], "view": tool_view(call["name"], block), "isError": is_error}
        self.tell({"type": "tool_end", **outcome})
        self.publish(self.history.add("tool_result", name=call["name"], **outcome))

    def end_step(self, written):
        read = 20 * len(self.history)
        price = (read + 5 * written) / 1_000_000
        self.cost += price
        stats = {"inputTokens": read, "outputTokens": written, "costUsd": price, "durationMs": self.elapsed()}
        self.tell({"type": "turn_end", "stats": stats})

    async def use_tool(self, name, call_id):
        """Run a tool, and return the block that shows its result."""
        if name == "subagent":
            return await self.delegate(call_id)
        await asyncio.sleep(0.05)
        view = tool_view(name, {"kind": "text", "text": "Reading", "tone": "muted"})
        self.call = {**self.call, "view": view}
        self.tell({"type": "tool_update", "callId": call_id, "view": view})
        await asyncio.sleep(0.08)
        if name == "ls":
            return {"kind": "code", "lang": "text", "text": "\n".join(sorted(files_under(self.cwd)))}
        return {
            "kind": "image",
            "sha256": LOGO_DIGEST,
            "mimeType": "image/png",
            "width": LOGO_SIDE,
            "height": LOGO_SIDE,
            "bytes": len(LOGO),
            "alt": "The logo",
        }

    async def delegate(self, call_id):
        transcript = self.subagents[call_id] = History()
        transcript.add_message("user", "Look around the project.")
        for line in ("I will start with the code.", "Now for the tests.", "It is a small bakery."):
            await asyncio.sleep(0.12)
            event = transcript.add_message("assistant", line)
            for client in self.clients:
                watch = client.watch
                if watch and watch.call_id == call_id and event["seq"] > watch.from_seq:
                    client.send({"type": "subagent_events", "callId": call_id, "events": [event]})
        return {"kind": "markdown", "text": transcript[-1]["text"]}

    def stop(self):
        """End the run now, and keep what it has written."""
        self.task.cancel()
        if self.live:
            self.retire()
            self.end_step(0)
        elif self.call:
            self.end_call({"kind": "notice", "severity": "warn", "text": "Cancelled"}, is_error=True)
            self.end_step(0)
        self.settle()

    def settle(self):
        self.task = None
        self.settled_at = now()
        self.unread = not self.clients
        self.set_status("idle")
        self.release_held()
        self.hub.tell({"type": "sessions_changed"})


class Hub:
    """All that the connections share."""

    def __init__(self, folder):
        self.home = str(folder / "project")
        self.store = folder / "uploads"
        self.sessions = {}
        self.uploads = {}
        self.clients = set()
        self.store.mkdir(parents=True, exist_ok=True)
        for name, text in SAMPLE_PROJECT.items():
            path = Path(self.home, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():
                path.write_text(text)

    def tell(self, event):
        for client in self.clients:
            client.send(event)

    def directory(self, path):
        """The tidy form of a path, which must be that of a directory in the project."""
        if path == "~" or path.startswith("~/"):
            path = self.home + path[1:]
        if not os.path.isabs(path) or not os.path.isdir(path):
            raise Refused("that is not the absolute path of a directory")
        real = os.path.realpath(path)
        if not Path(real).is_relative_to(self.home):
            raise Refused("that directory is outside the project")
        return real

    def claim(self, session_id, upload_ids):
        """Use up those of the uploads that are still to be had."""
        claimed = []
        for upload_id in upload_ids:
            upload = self.uploads.get((session_id, upload_id))
            if upload and not upload.used:
                upload.used = True
                claimed.append(upload)
        return claimed


# The WebSocket

HELD = object()  # What a command returns when its response will be sent later.


class Client:
    """One connection. The method `on_x` carries out the command `x`, and returns its payload."""

    def __init__(self, hub):
        self.hub = hub
        self.outbox = asyncio.Queue()  # Frames, and at last a close code.
        self.closing = False
        self.session = None
        self.from_seq = 0
        self.watch = None

    def send(self, event):
        if self.outbox.qsize() >= MAX_BACKLOG:
            self.close(4002)
        if not self.closing:
            self.outbox.put_nowait(json.dumps(event))

    def close(self, code):
        if not self.closing:
            self.closing = True
            self.outbox.put_nowait(code)

    def respond(self, command_id, success=True, **payload):
        self.send({"type": "response", "id": command_id, "success": success, **payload})

    def receive(self, text):
        try:
            command = json.loads(text)
            command_id, kind = need(command, "id", str), need(command, "type", str)
        except (ValueError, TypeError, AttributeError, RecursionError, Refused):
            self.send({"type": "error", "message": "that frame is not a command"})
            return
        version = command.get("protocolVersion")
        if kind == "attach" and (version != 1 or version is True):
            self.respond(command_id, False, error="this server speaks protocol version 1")
            self.close(4001)
            return
        try:
            handler = getattr(self, f"on_{kind}", None)
            if handler is None:
                raise Refused("unknown command")
            payload = handler(command)
        except (Refused, OSError) as problem:
            self.respond(command_id, False, error=str(problem))
            return
        if payload is not HELD:
            self.respond(command_id, **(payload or {}))

    def attached(self):
        if self.session is None:
            raise Refused("attach to a session first")
        return self.session

    def leave(self):
        if session := self.session:
            if any(client is self for client, _, _ in session.held):
                session.release_held()
            session.clients.discard(self)
        self.session = self.watch = None

    def find_or_start(self, command):
        session_id = need(command, "sessionId", str, None)
        if session_id is not None:
            if session_id not in self.hub.sessions:
                raise Refused("no such session")
            return self.hub.sessions[session_id]
        like = self.hub.sessions.get(need(command, "like", str, None))
        cwd = self.hub.directory(need(command, "cwd", str, like.cwd if like else self.hub.home))
        model, thinking = (like.model, like.thinking) if like else ("fake/swift", "medium")
        session = Session(self.hub, cwd, model, thinking)
        self.hub.sessions[session.id] = session
        return session

    def on_attach(self, command):
        from_seq = need(command, "fromSeq", int)
        session = self.find_or_start(command)
        self.leave()
        self.session, self.from_seq = session, from_seq
        session.clients.add(self)
        self.send(
            {
                "type": "attached",
                "protocolVersion": 1,
                "sessionId": session.id,
                "cwd": session.cwd,
                "head": len(session.history),
                "pimVersion": VERSION,
                "piVersion": VERSION,
            }
        )
        for event in session.history.after(from_seq):
            self.send({"type": "replay", "events": [event]})
        self.send({"type": "replay", "events": [*session.in_flight(), session.state()]})
        if session.unread:
            session.unread = False
            self.hub.tell({"type": "session_read", "sessionId": session.id})

    def on_user_message(self, command):
        session = self.attached()
        text = tidy(need(command, "text", str))
        refs = need(command, "attachments", list, [])
        ids = [need(ref, "id", str) for ref in refs if isinstance(ref, dict)]
        session.say(Said(text, self.hub.claim(session.id, ids)))

    def on_cancel(self, command):
        session = self.attached()
        if not session.busy:
            raise Refused("nothing to cancel")
        restored = [said.text for said in session.take_queue()]
        session.stop()
        return {"restored": restored}

    def on_dequeue(self, command):
        return {"restored": [said.text for said in self.attached().take_queue()]}

    def on_pick_files(self, command):
        session = self.attached()
        paths = suggest(need(command, "query", str), files_under(session.cwd))
        return {"items": [{"value": path, "label": path} for path in paths[: need(command, "limit", int)]]}

    def on_pick_commands(self, command):
        self.attached()
        names = suggest(need(command, "query", str), SLASH_COMMANDS)
        items = [{"value": name, "label": name, "description": SLASH_COMMANDS[name]} for name in names]
        return {"items": items[: need(command, "limit", int, 50)]}

    def on_set_cwd(self, command):
        session = self.attached()
        cwd = self.hub.directory(need(command, "value", str))
        if session.busy:
            session.held.append((self, command["id"], cwd))
            return HELD
        session.move(cwd)
        return None

    def on_set_model(self, command):
        session = self.attached()
        value = need(command, "value", str)
        matches = [value] if value in MODELS else [model for model in MODELS if value in model]
        if len(matches) != 1:
            raise Refused(f"that matches {len(matches)} models")
        session.model = matches[0]
        if session.thinking not in MODELS[session.model]["levels"]:
            session.thinking = "medium"
        session.tell(session.state())

    def on_set_thinking(self, command):
        session = self.attached()
        session.thinking = need(command, "value", str)
        session.tell(session.state())

    def on_list_sessions(self, command):
        cwd, limit = need(command, "cwd", str, None), need(command, "limit", int, 50)
        sessions = [session for session in self.hub.sessions.values() if session.history]
        sessions.sort(key=lambda session: session.settled_at, reverse=True)
        if cwd is not None:
            sessions = [session for session in sessions if session.cwd == cwd]
        return {"sessions": [session.summary() for session in sessions[:limit]]}

    def on_list_models(self, command):
        models = [{"id": key, "label": MODELS[key]["label"], "provider": key.split("/")[0]} for key in MODELS]
        levels = MODELS[self.session.model]["levels"] if self.session else []
        return {"models": models, "thinkingLevels": levels}

    def on_list_dirs(self, command):
        path = self.hub.directory(need(command, "path", str))
        inside = sorted(entry for entry in Path(path).iterdir() if entry.is_dir())
        entries = [{"name": entry.name, "path": str(entry)} for entry in inside]
        parent = None if path == self.hub.home else os.path.dirname(path)
        return {"directory": present(path=path, parent=parent, entries=entries)}

    def on_watch_subagent(self, command):
        session = self.attached()
        watch = Watch(need(command, "callId", str), need(command, "fromSeq", int))
        if need(command, "sessionId", str) != session.id:
            raise Refused("that is not the attached session")
        if watch.call_id not in session.subagents:
            raise Refused("that call started no subagent")
        self.watch = watch
        events = session.subagents[watch.call_id].after(watch.from_seq)
        self.send({"type": "subagent_events", "callId": watch.call_id, "events": events})

    def on_unwatch_subagent(self, command):
        if self.watch and self.watch.call_id == command.get("callId"):
            self.watch = None

    def on_reload(self, command):
        force = need(command, "force", bool, False)
        if not force and any(session.busy for session in self.hub.sessions.values()):
            raise Refused("a run is in flight")
        outcome = {"type": "update_state", "phase": "failed", "error": "this server cannot update itself"}
        asyncio.get_running_loop().call_soon(self.hub.tell, outcome)


async def write_frames(socket, outbox):
    with contextlib.suppress(WebSocketDisconnect, RuntimeError):
        while isinstance(item := await outbox.get(), str):
            await socket.send_text(item)
        await socket.close(item)


async def connection(socket):
    await socket.accept()
    hub = socket.app.state.hub
    client = Client(hub)
    hub.clients.add(client)
    writer = asyncio.create_task(write_frames(socket, client.outbox))
    try:
        while (message := await socket.receive())["type"] == "websocket.receive":
            if not client.closing:
                client.receive(message.get("text") or "")
    finally:
        client.leave()
        hub.clients.discard(client)
        writer.cancel()


# HTTP


def refuse(status, reason):
    return JSONResponse({"error": reason}, status)


async def upload(request):
    if request.method == "OPTIONS":
        return Response(status_code=204, headers={"allow": "POST, OPTIONS"})
    session_id = request.query_params.get("session", "")
    if session_id in ("", ".", ".."):
        return refuse(400, "name the session that the file is for")
    try:
        async with request.form() as form:
            file = form.get("file")
            if not isinstance(file, UploadFile):
                return refuse(400, "the form has no file")
            data = await file.read(MAX_UPLOAD + 1)
    except (HTTPException, ValueError):
        return refuse(400, "the form cannot be read")
    if len(data) > MAX_UPLOAD:
        return refuse(413, "the file is over 25 MiB")

    hub = request.app.state.hub
    name = re.split(r"[/\\]", file.filename or "")[-1] or "file"
    upload_id = new_id() + "-" + re.sub(r"[^A-Za-z0-9._-]", "_", name)[-80:]
    mime_type = file.content_type or "application/octet-stream"
    is_image = mime_type.startswith("image/") and len(data) <= MAX_IMAGE
    path = hub.store / upload_id
    url = f"/attachment/{quote(session_id, safe='')}/{upload_id}"
    await asyncio.to_thread(path.write_bytes, data)
    hub.uploads[session_id, upload_id] = Upload(name, path, url, mime_type, is_image)
    return JSONResponse(
        {"id": upload_id, "path": str(path), "url": url, "mimeType": mime_type, "isImage": is_image}
    )


async def attachment(request):
    stored = request.app.state.hub.uploads.get((request.path_params["session"], request.path_params["id"]))
    if stored is None:
        return PlainTextResponse("no such file", 404)
    return FileResponse(stored.path, media_type=stored.mime_type, headers=FILE_HEADERS)


async def image(request):
    if request.path_params["name"] != f"{LOGO_DIGEST}.png":
        return PlainTextResponse("no such picture", 404)
    return Response(LOGO, media_type="image/png", headers=FILE_HEADERS)


async def health(request):
    return JSONResponse({"ok": True, "protocolVersion": 1})


async def discovery(request):
    return JSONResponse(DISCOVERY)


def main():
    port, folder = sys.argv[1:]
    app = Starlette(
        routes=[
            WebSocketRoute("/", connection),
            Route("/upload", upload, methods=["POST", "OPTIONS"]),
            Route("/attachment/{session:path}/{id}", attachment),
            Route("/image/{name}", image),
            Route("/health", health),
            Route("/.well-known/sessionwire", discovery),
        ]
    )
    app.state.hub = Hub(Path(folder).resolve())
    uvicorn.run(app, host="127.0.0.1", port=int(port), ws_max_size=MAX_FRAME, log_level="warning")


if __name__ == "__main__":
    main()
