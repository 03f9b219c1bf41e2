"""One proof for each fault.

`python proofs.py NAME PORT` exits 0 if the server is sound, and 1 if the fault shows.
Any other trouble exits 2.
"""

import asyncio
import json
import sys
import traceback
import uuid

import httpx
import websockets

MIB = 1024 * 1024
OPEN = []


class Client:
    """A connection that keeps every event it has read, with `replay` frames unpacked."""

    def __init__(self, socket, parameters):
        self.socket = socket
        self.parameters = parameters
        self.events = []
        self.session = None
        self.cwd = None

    async def until(self, wanted, since=0):
        """The first event from position `since` on that is wanted."""
        async with asyncio.timeout(10):
            while True:
                for event in self.events[since:]:
                    if wanted(event):
                        return event
                since = len(self.events)
                frame = json.loads(await self.socket.recv())
                self.events.extend(frame["events"] if frame["type"] == "replay" else [frame])

    async def next(self, kind, since=0):
        return await self.until(lambda event: event["type"] == kind, since)

    async def idle(self, since):
        await self.until(lambda event: event["type"] == "session_state" and event["status"] == "idle", since)

    def seen(self, kind, since=0):
        return [event for event in self.events[since:] if event["type"] == kind]

    def said(self, role):
        return [event for event in self.seen("message") if event["role"] == role]

    async def ask(self, kind, **fields):
        key, since = uuid.uuid4().hex, len(self.events)
        if self.session and kind != "attach":
            fields.setdefault("sessionId", self.session)
        await self.socket.send(json.dumps({"type": kind, "id": key, **fields}))
        return await self.until(lambda event: event["type"] == "response" and event["id"] == key, since)

    async def do(self, kind, **fields):
        response = await self.ask(kind, **fields)
        if not response["success"]:
            raise RuntimeError(response)
        return response

    async def attach(self, **fields):
        await self.do("attach", **{"protocolVersion": 1, "fromSeq": 0, **fields})
        attached = self.seen("attached")[-1]
        self.session, self.cwd = attached["sessionId"], attached["cwd"]

    async def begin(self, prompt="prompt", **fields):
        """Send one of the server's prompts, and give the position at which its events start."""
        since = len(self.events)
        await self.do("user_message", **{"text": self.parameters[prompt], **fields})
        return since

    async def run(self, prompt="prompt", **fields):
        await self.idle(await self.begin(prompt, **fields))

    async def writing(self):
        since = await self.begin("long_prompt")
        await self.next("text_delta", since)
        return since

    async def listed(self, **fields):
        response = await self.do("list_sessions", **fields)
        return {row["sessionId"]: row for row in response["sessions"]}

    async def subdirectory(self):
        response = await self.do("list_dirs", path=self.cwd)
        return response["directory"]["entries"][-1]["path"]

    async def watching(self):
        """Start a subagent, and watch it while it works."""
        since = await self.begin("subagent_prompt")
        call = await self.next("tool_call", since)
        await self.do("watch_subagent", callId=call["callId"], fromSeq=0)
        return since

    def transcript(self):
        return [event for frame in self.seen("subagent_events") for event in frame["events"]]


async def http(port, method, path, **options):
    async with httpx.AsyncClient(trust_env=False, timeout=15) as client:
        return await client.request(method, f"http://127.0.0.1:{port}{path}", **options)


async def connect(port):
    discovery = await http(port, "GET", "/.well-known/sessionwire")
    socket = await websockets.connect(f"ws://127.0.0.1:{port}/", max_size=None, max_queue=None, proxy=None)
    OPEN.append(socket)
    return Client(socket, discovery.json()["parameters"])


async def attached(port, **fields):
    client = await connect(port)
    await client.attach(**fields)
    return client


async def upload(port, session, data, name="notes.txt", kind="text/plain"):
    return await http(
        port, "POST", "/upload", params={"session": session}, files={"file": (name, data, kind)}
    )


async def tool_result_names_label(port):
    a = await attached(port)
    await a.run("tool_prompt")
    assert a.seen("tool_result")[0]["name"] == a.seen("tool_call")[0]["name"]


async def step_duration_per_step(port):
    a = await attached(port)
    since = await a.writing()
    await a.begin()
    await a.idle(since)
    first, second = (event["stats"]["durationMs"] for event in a.seen("turn_end"))
    assert second >= first


async def cancel_marked_as_error(port):
    a = await attached(port)
    await a.writing()
    await a.do("cancel")
    assert "error" not in a.said("assistant")[0]


async def like_drops_thinking(port):
    a = await attached(port)
    levels = (await a.do("list_models"))["thinkingLevels"]
    level = next(level for level in levels if level != a.seen("session_state")[-1]["thinking"])
    await a.do("set_thinking", value=level)
    b = await attached(port, like=a.session)
    assert b.seen("session_state")[-1]["thinking"] == level


async def list_dirs_parent_trailing_slash(port):
    a = await attached(port)
    response = await a.do("list_dirs", path=await a.subdirectory() + "/")
    assert response["directory"]["parent"] == a.cwd


async def set_cwd_accepts_file(port):
    a = await attached(port)
    file = (await a.do("pick_files", query="README", limit=1))["items"][0]["value"]
    assert not (await a.ask("set_cwd", value=f"{a.cwd}/{file}"))["success"]


async def image_head_refused(port):
    a = await attached(port)
    await a.run("image_prompt")
    block = a.seen("tool_result")[0]["view"]["body"][0]
    assert (await http(port, "HEAD", f"/image/{block['sha256']}.png")).status_code == 200


async def file_only_message_untitled(port):
    a = await attached(port)
    stored = (await upload(port, a.session, b"hello")).json()
    await a.run(text="", attachments=[{"id": stored["id"]}])
    assert "notes" in (await a.listed())[a.session].get("title", "")


async def subagent_resume_inclusive(port):
    a = await attached(port)
    await a.idle(await a.watching())
    whole = a.transcript()
    b = await attached(port, sessionId=a.session)
    await b.do("watch_subagent", callId=a.seen("tool_call")[0]["callId"], fromSeq=whole[0]["seq"])
    assert b.transcript() == whole[1:]


async def failed_run_not_settled(port):
    a = await attached(port)
    await a.run()
    before = (await a.listed())[a.session]["settledAt"]
    await a.run("failing_prompt")
    assert (await a.listed())[a.session]["settledAt"] > before


async def replay_page_drops_event(port):
    a = await attached(port)
    for _ in range(60):
        await a.run()
    b = await attached(port, sessionId=a.session)
    assert b.seen("message") == a.seen("message")


async def limit_before_cwd_filter(port):
    a = await attached(port)
    b = await attached(port, cwd=await a.subdirectory())
    await b.run()
    await a.run()
    assert list(await a.listed(cwd=b.cwd, limit=1)) == [b.session]


async def cwd_filter_prefix(port):
    a = await attached(port)
    b = await attached(port, cwd=await a.subdirectory())
    await b.run()
    assert b.session not in await a.listed(cwd=a.cwd)


async def text_normalised_nfc(port):
    a = await attached(port)
    text = "Open cafe\u0301.txt"
    await a.run(text=text)
    assert a.said("user")[0]["text"] == text


async def queue_dedupes_text(port):
    a = await attached(port)
    since = await a.writing()
    await a.begin(text="go on")
    await a.begin(text="go on")
    await a.idle(since)
    assert a.said("user")[1]["text"] == "go on\n\ngo on"


async def upload_limit_counts_envelope(port):
    assert (await upload(port, "proof", bytes(25 * MIB))).status_code == 200


async def image_limit_decimal(port):
    assert (await upload(port, "proof", bytes(4 * MIB), "big.png", "image/png")).json()["isImage"]


async def upload_same_name_overwrites(port):
    contents = [f"version {number}".encode() for number in range(5)]
    urls = [(await upload(port, "proof", content)).json()["url"] for content in contents]
    assert [(await http(port, "GET", url)).content for url in urls] == contents


async def upload_trailing_newline_stripped(port):
    stored = (await upload(port, "proof", b"one line\n")).json()
    assert (await http(port, "GET", stored["url"])).content == b"one line\n"


async def default_limit_is_cap(port):
    a = await connect(port)
    made = set()
    for _ in range(55):
        await a.attach()
        await a.run()
        made.add(a.session)
    assert made <= set(await a.listed(limit=200))


async def refused_attach_detaches(port):
    a = await attached(port)
    b = await attached(port, sessionId=a.session)
    await a.ask("attach", protocolVersion=1, fromSeq=0, sessionId="unknown")
    await b.run()
    await a.do("list_models")
    assert a.seen("message") == b.seen("message")


async def watch_survives_same_session_attach(port):
    a = await attached(port)
    began = await a.watching()
    await a.attach(sessionId=a.session)
    since = len(a.events)
    await a.idle(began)
    assert not a.seen("subagent_events", since)


async def midrun_attach_loses_thinking(port):
    a, b = await attached(port), await connect(port)
    await a.writing()
    await b.attach(sessionId=a.session)
    await b.next("text_delta")
    thought = "".join(event["delta"] for event in a.seen("thinking_delta"))
    assert [event["delta"] for event in b.seen("thinking_delta")] == [thought]


async def dequeue_only_own(port):
    a = await attached(port)
    b = await attached(port, sessionId=a.session)
    await a.writing()
    await a.begin(text="one more thing")
    assert (await b.do("dequeue"))["restored"] == ["one more thing"]


async def queue_lost_on_disconnect(port):
    a = await attached(port)
    b = await attached(port, sessionId=a.session)
    since = await a.writing()
    await b.begin(text="one more thing")
    await b.socket.close()
    await a.idle(since)
    assert a.said("user")[-1]["text"] == "one more thing"


async def unread_stale_after_switch(port):
    a = await attached(port)
    first = a.session
    since = await a.writing()
    await a.attach()
    await a.until(
        lambda event: event == {"type": "session_activity", "sessionId": first, "status": "idle"}, since
    )
    assert (await a.listed())[first].get("unread")


async def steered_attachments_first_only(port):
    a = await attached(port)
    files = [(await upload(port, a.session, b"hello", name)).json() for name in ("a.txt", "b.txt")]
    since = await a.writing()
    for file in files:
        await a.begin(attachments=[{"id": file["id"]}])
    await a.idle(since)
    assert [file["url"] for file in a.said("user")[1]["attachments"]] == [file["url"] for file in files]


async def future_fromseq_live_leak(port):
    a = await attached(port, fromSeq=1000)
    await a.run()
    assert all(event["seq"] > 1000 for event in a.seen("message"))


async def unwatch_ignores_call(port):
    a = await attached(port)
    since = await a.watching()
    await a.do("unwatch_subagent", callId="another")
    await a.idle(since)
    b = await attached(port, sessionId=a.session)
    await b.do("watch_subagent", callId=a.seen("tool_call")[0]["callId"], fromSeq=0)
    assert a.transcript() == b.transcript()


async def cancel_in_tool_responds_early(port):
    a = await attached(port)
    began = await a.begin("subagent_prompt")
    await a.next("tool_call", began)
    await a.do("cancel")
    since = len(a.events)
    await a.idle(began)
    assert not a.seen("tool_update", since)


async def main(name, port):
    try:
        await globals()[name](port)
    except AssertionError:
        print(f"{name}: the fault shows")
        return 1
    except Exception:
        traceback.print_exc()
        return 2
    finally:
        for socket in OPEN:
            await socket.close()
    return 0


if __name__ == "__main__":
    sys.exit(asyncio.run(main(sys.argv[1], int(sys.argv[2]))))
