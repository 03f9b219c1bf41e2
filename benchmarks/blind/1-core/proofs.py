"""One proof for each fault. `python proofs.py NAME PORT` exits 0 if the behaviour is sound, 1 if not.

Any other trouble, such as a server that cannot be reached, exits 2.
"""

import asyncio
import contextlib
import json
import sys
import traceback
import uuid

import httpx
from websockets.asyncio.client import connect

QUICK = "Reply with the one word ok."
LONG = "Count from 1 to 60."
SUBAGENT = "Start a subagent."
PICTURE = "Show a picture."
FAILING = "Fail this model call."
PATIENCE = 10

PROOFS = {}


def proof(function):
    PROOFS[function.__name__] = function
    return function


def fits(event, kind, fields):
    return event["type"] == kind and all(event.get(key) == value for key, value in fields.items())


class Client:
    """A connection that keeps every event, with `replay` frames unpacked."""

    def __init__(self, socket):
        self.socket = socket
        self.events = []
        self.session = None
        self.cwd = None

    def seen(self, kind, since=0, **fields):
        return [event for event in self.events[since:] if fits(event, kind, fields)]

    async def wait(self, kind, since=0, **fields):
        while not (found := self.seen(kind, since, **fields)):
            frame = json.loads(await asyncio.wait_for(self.socket.recv(), PATIENCE))
            self.events.extend(frame["events"] if frame["type"] == "replay" else [frame])
        return found[0]

    async def ask(self, kind, **fields):
        command = {"type": kind, "id": uuid.uuid4().hex, **fields}
        if self.session and kind != "attach":
            command["sessionId"] = self.session
        await self.socket.send(json.dumps(command))
        return await self.wait("response", id=command["id"])

    async def do(self, kind, **fields):
        reply = await self.ask(kind, **fields)
        if not reply["success"]:
            raise RuntimeError(f"{kind} failed: {reply['error']}")
        return reply

    async def attach(self, **fields):
        await self.do("attach", **{"protocolVersion": 1, "fromSeq": 0, **fields})
        attached = self.seen("attached")[-1]
        self.session, self.cwd = attached["sessionId"], attached["cwd"]

    async def say(self, text, **fields):
        """Send a message, and return the place in `events` at which it was sent."""
        mark = len(self.events)
        await self.do("user_message", text=text, **fields)
        return mark

    async def finish(self, mark):
        await self.wait("session_state", mark, status="idle")

    async def run(self, text, **fields):
        await self.finish(await self.say(text, **fields))

    async def start_writing(self):
        mark = await self.say(LONG)
        await self.wait("text_delta", mark)
        return mark

    async def watch_new_subagent(self):
        mark = await self.say(SUBAGENT)
        call = await self.wait("tool_call", mark)
        await self.do("watch_subagent", callId=call["callId"], fromSeq=0)
        return mark

    async def summary(self, session):
        listed = (await self.do("list_sessions"))["sessions"]
        return next(each for each in listed if each["sessionId"] == session)

    def said(self):
        return [event["text"] for event in self.seen("message", role="user")]


@contextlib.asynccontextmanager
async def detached(port):
    async with connect(f"ws://127.0.0.1:{port}/", max_queue=None, proxy=None) as socket:
        yield Client(socket)


@contextlib.asynccontextmanager
async def attached(port, **fields):
    async with detached(port) as client:
        await client.attach(**fields)
        yield client


async def request(port, method, url, **options):
    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", trust_env=False) as http:
        return await http.request(method, url, **options)


async def upload(port, session, file=("notes.txt", b"notes", "text/plain")):
    reply = await request(port, "POST", "/upload", params={"session": session}, files={"file": file})
    return reply.raise_for_status().json()


@proof
async def resume_repeats_last(port):
    async with attached(port) as a:
        await a.run(QUICK)
        history = a.seen("message")
        async with attached(port, sessionId=a.session, fromSeq=history[0]["seq"]) as b:
            assert b.seen("message") == history[1:]


@proof
async def refused_attach_detaches(port):
    async with attached(port) as a:
        await a.ask("attach", protocolVersion=1, fromSeq=0, sessionId="no-such-session")
        assert (await a.ask("dequeue"))["success"]


@proof
async def like_overrides_cwd(port):
    async with attached(port) as a, attached(port, like=a.session, cwd=f"{a.cwd}/api") as b:
        assert b.cwd == f"{a.cwd}/api"


@proof
async def like_shares_settings(port):
    async with attached(port) as a, attached(port, like=a.session) as b:
        before = a.seen("session_state")[-1]["model"]
        await b.do("set_model", value="scripted/careful")
        await a.attach(sessionId=a.session)
        assert a.seen("session_state")[-1]["model"] == before


@proof
async def midrun_attach_loses_thinking(port):
    async with attached(port) as a, detached(port) as b:
        await a.start_writing()
        await b.attach(sessionId=a.session)
        answer = await b.wait("message", role="assistant")
        assert "".join(event["delta"] for event in b.seen("thinking_delta")) == answer["thinking"]


@proof
async def steering_reversed(port):
    async with attached(port) as a:
        mark = await a.start_writing()
        await a.say("one")
        await a.say("two")
        await a.finish(mark)
        assert a.said() == [LONG, "one\n\ntwo"]


@proof
async def late_steer_stranded(port):
    async with attached(port) as a:
        mark = await a.start_writing()
        await a.say("one")
        await a.finish(mark)
        assert a.said() == [LONG, "one"]


@proof
async def cancel_keeps_queue(port):
    async with attached(port) as a:
        await a.start_writing()
        await a.say("taken back")
        await a.do("cancel")
        await a.run(QUICK)
        assert a.said() == [LONG, QUICK]


@proof
async def cancel_drops_partial(port):
    async with attached(port) as a:
        await a.start_writing()
        await a.do("cancel")
        written = "".join(event["delta"] for event in a.seen("text_delta"))
        async with attached(port, sessionId=a.session) as b:
            assert b.seen("message", role="assistant", text=written)


@proof
async def dequeue_only_own(port):
    async with attached(port) as a, attached(port, sessionId=a.session) as b:
        await a.start_writing()
        await a.say("waiting")
        assert (await b.do("dequeue"))["restored"] == ["waiting"]


@proof
async def queued_attachments_lost(port):
    async with attached(port) as a:
        file = await upload(port, a.session)
        await a.start_writing()
        await a.say("see this", attachments=[{"id": file["id"]}])
        stored = await a.wait("message", text="see this")
        assert [each["url"] for each in stored.get("attachments", [])] == [file["url"]]


@proof
async def attachment_reusable(port):
    async with attached(port) as a:
        file = await upload(port, a.session)
        for text in ("first", "again"):
            await a.run(text, attachments=[{"id": file["id"]}])
        assert [len(event.get("attachments", [])) for event in a.seen("message", role="user")] == [1, 0]


@proof
async def upload_name_collision(port):
    session = uuid.uuid4().hex
    contents = [f"version {number}".encode() for number in range(4)]
    files = [await upload(port, session, ("notes.txt", content, "text/plain")) for content in contents]
    assert [(await request(port, "GET", file["url"])).content for file in files] == contents


@proof
async def big_image_is_image(port):
    for size, expected in ((4 * 2**20, True), (4 * 2**20 + 1, False)):
        file = await upload(port, uuid.uuid4().hex, ("photo.png", bytes(size), "image/png"))
        assert file["isImage"] is expected


@proof
async def image_head_refused(port):
    async with attached(port) as a:
        await a.run(PICTURE)
        block = a.seen("tool_result")[0]["view"]["body"][0]
    assert (await request(port, "HEAD", f"/image/{block['sha256']}.png")).status_code == 200


@proof
async def pick_files_stale_cwd(port):
    async with attached(port) as a:
        await a.do("pick_files", query="", limit=50)
        await a.do("set_cwd", value=f"{a.cwd}/docs")
        items = (await a.do("pick_files", query="", limit=50))["items"]
        assert [item["value"] for item in items] == ["guide.md"]


@proof
async def pick_limit_zero(port):
    async with attached(port) as a:
        assert (await a.do("pick_commands", query="", limit=0))["items"] == []


@proof
async def set_model_ambiguous(port):
    async with attached(port) as a:
        assert not (await a.ask("set_model", value="scripted/"))["success"]


@proof
async def unknown_like_refused(port):
    async with detached(port) as a:
        assert (await a.ask("attach", protocolVersion=1, fromSeq=0, like="no-such-session"))["success"]


@proof
async def list_limit_before_filter(port):
    async with attached(port) as a, attached(port, cwd=f"{a.cwd}/api") as b:
        await b.run(QUICK)
        await a.run(QUICK)
        listed = (await a.do("list_sessions", cwd=b.cwd, limit=1))["sessions"]
        assert [each["sessionId"] for each in listed] == [b.session]


@proof
async def settled_moves_midrun(port):
    async with attached(port) as a:
        await a.run(QUICK)
        before = await a.summary(a.session)
        await asyncio.sleep(0.02)
        await a.start_writing()
        assert (await a.summary(a.session))["settledAt"] == before["settledAt"]


@proof
async def closed_connection_still_reads(port):
    async with detached(port) as b:
        async with attached(port) as a:
            await a.start_writing()
        await b.wait("session_activity", sessionId=a.session, status="idle")
        assert (await b.summary(a.session)).get("unread")


@proof
async def title_follows_latest(port):
    async with attached(port) as a:
        await a.run("first")
        await a.run("second")
        assert (await a.summary(a.session))["title"] == "first"


@proof
async def list_dirs_hides_hidden(port):
    async with attached(port) as a:
        entries = (await a.do("list_dirs", path=a.cwd))["directory"]["entries"]
        assert ".config" in [entry["name"] for entry in entries]


@proof
async def watch_survives_reattach(port):
    async with attached(port) as a:
        mark = await a.watch_new_subagent()
        await a.attach(sessionId=a.session)
        after = len(a.events)
        await a.finish(mark)
        assert not a.seen("subagent_events", after)


@proof
async def unwatch_any_call(port):
    async with attached(port) as a:
        mark = await a.watch_new_subagent()
        await a.do("unwatch_subagent", callId="some-other-call")
        await a.finish(mark)
        assert sum(len(frame["events"]) for frame in a.seen("subagent_events")) == 4


@proof
async def subagent_from_seq_ignored(port):
    async with attached(port) as a:
        await a.run(SUBAGENT)
        await a.do("watch_subagent", callId=a.seen("tool_result")[0]["callId"], fromSeq=2)
        assert [event["seq"] for frame in a.seen("subagent_events") for event in frame["events"]] == [3, 4]


@proof
async def step_duration_not_cumulative(port):
    async with attached(port) as a:
        await a.run(SUBAGENT)
        first, second = (event["stats"]["durationMs"] for event in a.seen("turn_end"))
        assert second >= first


@proof
async def activity_skips_unattached(port):
    async with detached(port) as b, attached(port) as a:
        await a.run(QUICK)
        await b.do("list_models")
        assert b.seen("session_activity", sessionId=a.session)


@proof
async def error_sticks(port):
    async with attached(port) as a:
        await a.run(FAILING)
        await a.start_writing()
        await a.do("cancel")
        assert ["error" in event for event in a.seen("message", role="assistant")] == [True, False]


def main():
    try:
        asyncio.run(PROOFS[sys.argv[1]](int(sys.argv[2])))
    except AssertionError:
        traceback.print_exc()
        return 1
    except Exception:
        traceback.print_exc()
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
