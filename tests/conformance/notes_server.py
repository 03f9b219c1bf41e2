"""A server for the `notes` protocol of docs/http-rules.md, with faults that a test can switch on."""

import asyncio
import hmac
import json
import secrets
import threading
from contextlib import contextmanager

import httpx
import uvicorn
from starlette.applications import Starlette
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Route, WebSocketRoute

OWNER = "the-owners-key"
THEIRS = range(-3, 4)
"""The notes that are there before a run."""


class Refusal(Exception):
    pass


class Notes:
    def __init__(self):
        self.fault = None
        self.keys = {OWNER: ["read", "write"]}
        self.notes = {number: {"text": "theirs", "gone": asyncio.Event()} for number in THEIRS}
        routes = [
            Route("/keys", self.make_key, methods=["POST"]),
            Route("/notes", self.add, methods=["POST"]),
            Route("/notes/{id}", self.read),
            Route("/notes/{id}", self.erase, methods=["DELETE"]),
            Route("/notes/{id}/changes", self.changes),
            WebSocketRoute("/", self.socket),
        ]
        refuse = lambda _, refusal: JSONResponse({"error": "no"}, refusal.args[0])  # noqa: E731
        self.app = Starlette(routes=routes, exception_handlers={Refusal: refuse})
        self.http = httpx.AsyncClient(trust_env=False, verify=False)

    async def socket(self, socket):
        await socket.accept()
        await socket.receive()

    def admit(self, request, scope=None):
        key = request.headers.get("authorization", "").removeprefix("Bearer ")
        if key not in self.keys:
            if self.fault == ("any_key" if key else "no_key"):
                return
            raise Refusal(401)
        if scope and scope not in self.keys[key] and (self.fault, request.method) != ("any_scope", "DELETE"):
            raise Refusal(403)

    async def body(self, request):
        try:
            body = await request.json()
        except ValueError:
            raise Refusal(500 if self.fault == "chokes" else 422) from None
        if not isinstance(body, dict):
            raise Refusal(422)
        return body

    def find(self, request):
        try:
            number = int(request.path_params["id"])
            return {"id": number, "text": self.notes[number]["text"]}, self.notes[number]
        except (KeyError, ValueError):
            raise Refusal(404) from None

    async def make_key(self, request):
        self.admit(request)
        scopes = (await self.body(request)).get("scopes")
        if not (isinstance(scopes, list) and all(isinstance(each, str) for each in scopes)):
            raise Refusal(422)
        self.keys[key := secrets.token_hex(8)] = scopes
        return JSONResponse({"key": key}, 201)

    async def add(self, request):
        self.admit(request, "write")
        body = await self.body(request)
        if not all(
            isinstance(each, str)
            for each in (body.get("text"), body.get("notify", ""), body.get("secret", ""))
        ):
            raise Refusal(422)
        if len(body["text"]) > 20 and self.fault != "any_length":
            raise Refusal(422)
        body["text"] = body["text"].encode(errors="replace").decode()
        self.notes[number := len(self.notes) + 100] = body | {"gone": asyncio.Event()}
        return JSONResponse({"id": number, "text": body["text"]}, 201)

    async def read(self, request):
        self.admit(request, "read")
        shown, _ = self.find(request)
        if self.fault == "never_found":
            raise Refusal(404)
        return JSONResponse(shown | ({"id": 0} if self.fault == "wrong_note" else {}))

    async def erase(self, request):
        self.admit(request, "write")
        shown, note = self.find(request)
        note["gone"].set()
        if note.get("notify", "").startswith("http://127.0.0.1:"):
            text = json.dumps({"id": shown["id"]} if self.fault == "bare_delivery" else shown)
            key = "other" if self.fault == "wrong_signature" else note.get("secret", "")
            headers = {"x-signature": hmac.new(key.encode(), text.encode(), "sha256").hexdigest()}
            for _ in range(2):
                await self.http.post(note["notify"], content=text, headers=headers)
        return JSONResponse(shown)

    async def changes(self, request):
        self.admit(request)
        shown, note = self.find(request)

        async def events():
            yield ": open\r\n\r"
            await note["gone"].wait()
            number = 0 if self.fault == "wrong_event_id" else shown["id"]
            yield f"\nid: {number}\r\ndata: {{\ndata:{json.dumps(shown)[1:]}\n\n"

        if request.headers["accept"] == "text/event-stream":
            return StreamingResponse(events(), media_type="text/event-stream")
        if request.query_params.get("wait") == "true" and self.fault != "empty_poll":
            await note["gone"].wait()
        return JSONResponse([shown] if note["gone"].is_set() else [])


@contextmanager
def serving(notes):
    ready = threading.Event()

    class Server(uvicorn.Server):
        async def startup(self, sockets=None):
            await super().startup(sockets)
            ready.set()

    server = Server(
        uvicorn.Config(
            notes.app, port=0, ws="websockets-sansio", log_level="critical", timeout_graceful_shutdown=1
        )
    )
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    try:
        assert ready.wait(30)
        yield f"ws://127.0.0.1:{server.servers[0].sockets[0].getsockname()[1]}/"
    finally:
        server.should_exit = True
        thread.join()
