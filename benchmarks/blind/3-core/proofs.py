"""One proof for each fault. `python proofs.py NAME PORT` exits 0 if the server is sound, 1 if not."""

import asyncio
import contextlib
import json
import sys
import traceback
import uuid

import httpx
import websockets

PROOFS = {}
OPEN = []


def proof(function):
    PROOFS[function.__name__] = function
    return function


async def http(port, method, path, **options):
    async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{port}", trust_env=False) as client:
        return await client.request(method, path, **options)


async def upload(port, session, name, data=b"hello", kind="text/plain"):
    files = {"file": (name, data, kind)}
    return (await http(port, "POST", "/upload", params={"session": session}, files=files)).json()


class Peer:
    """A connection that remembers every event, with replays unpacked."""

    def __init__(self, socket, params):
        self.socket, self.params = socket, params
        self.events = []
        self.session = self.cwd = None

    def all(self, kind, since=0, **fields):
        wanted = {"type": kind, **fields}.items()
        return [event for event in self.events[since:] if all(event.get(k) == v for k, v in wanted)]

    def state(self):
        return self.all("session_state")[-1]

    async def wait(self, kind, since=0, **fields):
        async with asyncio.timeout(15):
            while not (found := self.all(kind, since, **fields)):
                frame = json.loads(await self.socket.recv())
                self.events += frame["events"] if frame["type"] == "replay" else [frame]
        return found[0]

    async def send(self, kind, **fields):
        command_id = uuid.uuid4().hex
        if self.session and kind != "attach":
            fields = {"sessionId": self.session, **fields}
        await self.socket.send(json.dumps({"type": kind, "id": command_id, **fields}))
        return command_id

    async def ask(self, kind, **fields):
        return await self.wait("response", id=await self.send(kind, **fields))

    async def attach(self, **fields):
        reply = await self.ask("attach", **{"protocolVersion": 1, "fromSeq": 0, **fields})
        if reply["success"]:
            joined = self.all("attached")[-1]
            self.session, self.cwd = joined["sessionId"], joined["cwd"]
        return reply

    async def start(self, prompt="long_prompt", **fields):
        mark = len(self.events)
        await self.ask("user_message", **{"text": self.params[prompt], **fields})
        return mark

    async def finish(self, mark):
        await self.wait("session_state", mark, status="idle")

    async def run(self, prompt="prompt", **fields):
        await self.finish(await self.start(prompt, **fields))

    async def subdirectory(self):
        listing = (await self.ask("list_dirs", path=self.cwd))["directory"]
        return next(entry["path"] for entry in listing["entries"] if not entry["name"].startswith("."))

    async def row(self, session):
        rows = (await self.ask("list_sessions", limit=200))["sessions"]
        return next(row for row in rows if row["sessionId"] == session)

    async def watch_running_subagent(self):
        mark = await self.start("subagent_prompt")
        call = (await self.wait("tool_call", mark))["callId"]
        await self.ask("watch_subagent", callId=call, fromSeq=0)
        return call


async def connect(port):
    params = (await http(port, "GET", "/.well-known/sessionwire")).json()["parameters"]
    OPEN.append(await websockets.connect(f"ws://127.0.0.1:{port}/", proxy=None, max_queue=None))
    return Peer(OPEN[-1], params)


async def join(port, **fields):
    peer = await connect(port)
    await peer.attach(**fields)
    return peer


@proof
async def resume_past_head_gets_live(port):
    a = await join(port, fromSeq=1000)
    await a.run()
    assert not a.all("message")


@proof
async def refused_attach_detaches(port):
    a = await join(port)
    await a.attach(sessionId="missing")
    assert (await a.ask("dequeue"))["success"]


@proof
async def like_overrides_cwd(port):
    a = await join(port)
    inner = await a.subdirectory()
    b = await join(port, like=a.session, cwd=inner)
    assert b.cwd == inner


@proof
async def join_checks_cwd(port):
    a, b = await join(port), await connect(port)
    assert (await b.attach(sessionId=a.session, cwd=a.cwd + "/missing"))["success"]


@proof
async def midrun_attach_loses_thinking(port):
    a, b = await join(port), await connect(port)
    await a.wait("text_delta", await a.start())
    await b.attach(sessionId=a.session)
    message = await b.wait("message", role="assistant")
    assert "".join(event["delta"] for event in b.all("thinking_delta")) == message["thinking"]


@proof
async def queue_drops_repeats(port):
    a = await join(port)
    await a.start()
    for _ in range(2):
        await a.ask("user_message", text="go on")
    assert (await a.ask("dequeue"))["restored"] == ["go on", "go on"]


@proof
async def steer_loses_attachments(port):
    a = await join(port)
    files = [await upload(port, a.session, name) for name in ("a.txt", "b.txt")]
    mark = await a.start()
    for file in files:
        await a.ask("user_message", text="see this", attachments=[{"id": file["id"]}])
    await a.finish(mark)
    listed = [view["url"] for message in a.all("message") for view in message.get("attachments", [])]
    assert listed == [file["url"] for file in files]


@proof
async def text_normalised(port):
    a = await join(port)
    await a.run(text="one\r\ntwo")
    assert a.all("message", role="user")[0]["text"] == "one\r\ntwo"


@proof
async def cancel_in_thinking_marks_error(port):
    a = await join(port)
    await a.wait("message_start", await a.start())
    await a.ask("cancel")
    assert not any("error" in message for message in a.all("message"))


@proof
async def dequeue_only_own(port):
    a = await join(port)
    b = await join(port, sessionId=a.session)
    await a.start()
    await a.ask("user_message", text="later")
    assert (await b.ask("dequeue"))["restored"] == ["later"]


@proof
async def cancel_flag_stale(port):
    a = await join(port)
    await a.ask("cancel")
    await a.run("long_prompt")
    assert a.params["long_answer_end"] in a.all("message")[-1]["text"]


@proof
async def file_picker_stale_after_cwd(port):
    a = await join(port)
    inner = await a.subdirectory()
    await a.ask("pick_files", query="", limit=50)
    await a.ask("set_cwd", value=inner)
    b = await join(port, cwd=inner)
    moved, fresh = [await peer.ask("pick_files", query="", limit=50) for peer in (a, b)]
    assert moved["items"] == fresh["items"]


@proof
async def commands_limit_zero(port):
    a = await join(port)
    assert (await a.ask("pick_commands", query="", limit=0))["items"] == []


@proof
async def ambiguous_model_picks_first(port):
    a = await join(port)
    providers = [model["provider"] for model in (await a.ask("list_models"))["models"]]
    shared = next(provider for provider in providers if providers.count(provider) > 1)
    assert not (await a.ask("set_model", value=shared))["success"]


@proof
async def thinking_reset_by_run(port):
    a = await join(port)
    levels = (await a.ask("list_models"))["thinkingLevels"]
    level = next(level for level in levels if level != a.state()["thinking"])
    mark = await a.start()
    await a.ask("set_thinking", value=level)
    await a.finish(mark)
    assert a.state()["thinking"] == level


@proof
async def sessions_limit_before_filter(port):
    a = await join(port)
    b = await join(port, cwd=await a.subdirectory())
    await b.run()
    await a.run()
    rows = (await a.ask("list_sessions", cwd=b.cwd, limit=1))["sessions"]
    assert [row["sessionId"] for row in rows] == [b.session]


@proof
async def sessions_cwd_prefix(port):
    a = await join(port)
    b = await join(port, cwd=await a.subdirectory())
    await b.run()
    assert all(row["cwd"] == a.cwd for row in (await a.ask("list_sessions", cwd=a.cwd))["sessions"])


@proof
async def settled_not_on_failure(port):
    a = await join(port)
    await a.run()
    before = await a.row(a.session)
    await a.run("failing_prompt")
    assert (await a.row(a.session))["settledAt"] > before["settledAt"]


@proof
async def unread_after_switch(port):
    a = await join(port)
    first = a.session
    await a.start()
    await a.attach()
    await a.wait("session_activity", sessionId=first, status="idle")
    assert (await a.row(first)).get("unread")


@proof
async def title_follows_files_late(port):
    a = await join(port)
    file = await upload(port, a.session, "notes.txt")
    await a.run(text="", attachments=[{"id": file["id"]}])
    before = await a.row(a.session)
    await a.run()
    assert (await a.row(a.session))["title"] == before["title"]


@proof
async def dirs_parent_trailing_slash(port):
    a = await join(port)
    inner = await a.subdirectory()
    assert (await a.ask("list_dirs", path=inner + "/"))["directory"]["parent"] == a.cwd


@proof
async def unwatch_any_call(port):
    a = await join(port)
    call = await a.watch_running_subagent()
    await a.ask("unwatch_subagent", callId=call + "-other")
    mark = len(a.events)
    await a.finish(mark)
    assert a.all("subagent_events", mark)


@proof
async def watch_survives_reattach(port):
    a = await join(port)
    await a.watch_running_subagent()
    await a.attach(sessionId=a.session)
    mark = len(a.events)
    await a.finish(mark)
    assert not a.all("subagent_events", mark)


@proof
async def watch_from_seq_inclusive(port):
    a = await join(port)
    call = await a.watch_running_subagent()
    seq = a.all("subagent_events")[0]["events"][0]["seq"]
    mark = len(a.events)
    await a.ask("watch_subagent", callId=call, fromSeq=seq)
    assert all(event["seq"] > seq for frame in a.all("subagent_events", mark) for event in frame["events"])


@proof
async def upload_crosses_sessions(port):
    a, b = await join(port), await join(port)
    file = await upload(port, a.session, "notes.txt")
    await b.run(attachments=[{"id": file["id"]}])
    assert not b.all("message", role="user")[0].get("attachments")


@proof
async def same_name_upload_overwrites(port):
    a = await join(port)
    contents = [b"first", b"second", b"third", b"fourth"]
    files = [await upload(port, a.session, "notes.txt", data) for data in contents]
    assert [(await http(port, "GET", file["url"])).content for file in files] == contents


@proof
async def big_image_is_image(port):
    file = await upload(port, "any", "big.png", bytes(4 * 1024 * 1024 + 1), "image/png")
    assert not file["isImage"]


@proof
async def step_duration_resets(port):
    a = await join(port)
    await a.run("subagent_prompt")
    first, second = [event["stats"]["durationMs"] for event in a.all("turn_end")]
    assert second >= first


@proof
async def activity_skips_unattached(port):
    a, b = await join(port), await connect(port)
    await a.run()
    await b.ask("list_models")
    assert b.all("session_activity", sessionId=a.session)


@proof
async def held_command_follows_connection(port):
    a = await join(port)
    first, home, inner = a.session, a.cwd, await a.subdirectory()
    await a.start()
    moving = await a.send("set_cwd", value=inner)
    await a.ask("list_models")
    await a.attach()
    await a.wait("response", id=moving)
    await a.wait("session_activity", sessionId=first, status="idle")
    await a.ask("list_models")
    assert a.state()["cwd"] == home
    assert (await a.row(first))["cwd"] == inner


async def main(name, port):
    try:
        await PROOFS[name](port)
    except AssertionError:
        traceback.print_exc()
        return 1
    except Exception:
        traceback.print_exc()
        return 2
    finally:
        for socket in OPEN:
            with contextlib.suppress(Exception):
                await socket.close()
    return 0


if __name__ == "__main__":
    sys.exit(asyncio.run(main(sys.argv[1], int(sys.argv[2]))))
