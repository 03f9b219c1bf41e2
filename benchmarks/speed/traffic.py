"""A long trace of real traffic: one recording of the reference server, repeated with fresh ids."""

import asyncio
import json
import re
import sys
import time
from collections.abc import Iterator
from contextlib import asynccontextmanager
from itertools import count
from pathlib import Path
from random import Random

from websockets.asyncio.client import connect

from benchmarks.speed.processes import Program

AT_ONCE = 2
"""With more, most frames would be `session_activity` about other sessions, which is the cheapest to judge."""
PROMPTS = ("Hello", "/long", "/tools", "/long", "/image", "/subagent", "/tools", "/fail")
_UUID_HEAD = re.compile(r"[0-9a-f]{8}(?=(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})")


class _Client:
    def __init__(self, socket, conn: int, lines: list[dict]) -> None:
        self._socket, self._conn, self._lines = socket, conn, lines
        self._ids = count(1)
        self.session, self.seq, self.status = None, 0, None

    def note(self, direction: str, **what) -> None:
        self._lines.append({"t": time.monotonic(), "conn": self._conn, "dir": direction, **what})

    async def receive(self) -> dict:
        frame = json.loads(await self._socket.recv())
        self.note("recv", frame=frame)
        for event in frame["events"] if frame["type"] == "replay" else [frame]:
            self.seq = event.get("seq", self.seq)
            if event["type"] == "session_state":
                self.status = event["status"]
            elif event["type"] == "attached":
                self.session = event["sessionId"]
        return frame

    async def ask(self, type: str, **fields) -> None:
        frame = {"type": type, "id": f"c{next(self._ids)}", **fields}
        self.note("send", frame=frame)
        await self._socket.send(json.dumps(frame))
        while (await self.receive())["type"] != "response":
            pass

    async def follow(self) -> None:
        while True:
            await self.receive()

    async def turn(self, prompt: str) -> None:
        before = self.seq
        await self.ask("user_message", sessionId=self.session, text=prompt)
        while self.seq == before or self.status != "idle":
            await self.receive()


async def _record(url: str, sessions: int) -> list[dict]:
    lines, conns = [], count(1)

    @asynccontextmanager
    async def attached(**fields):
        async with connect(url, proxy=None) as socket:
            client = _Client(socket, next(conns), lines)
            await client.ask("attach", protocolVersion=1, **fields)
            yield client
            client.note("send", close={"code": 1000, "reason": ""})

    async def session(random: Random) -> None:
        """One client talks, and reconnects every other turn. Another watches the whole of each visit."""
        prompts, resume = random.sample(PROMPTS, len(PROMPTS)), {"fromSeq": 0}
        while prompts:
            async with attached(**resume) as talker, attached(sessionId=talker.session, fromSeq=0) as viewer:
                watching = asyncio.create_task(viewer.follow())
                await talker.ask("list_sessions", limit=5)
                await talker.ask("pick_commands", sessionId=talker.session, query="to")
                await talker.turn(prompts.pop())
                resume = {"sessionId": talker.session, "fromSeq": talker.seq}
                await talker.turn(prompts.pop())
                watching.cancel()

    async def lane(first: int) -> None:
        for seed in range(first, sessions, AT_ONCE):
            await session(Random(seed))

    await asyncio.wait_for(asyncio.gather(*map(lane, range(AT_ONCE))), 120)
    return lines


def record(folder: Path, sessions: int) -> list[dict]:
    """The lines of a trace in which every connection is opened and closed."""
    where = ("--root", folder, "--store", folder / "journal.db", "--rpc-socket", "off")
    with Program(folder, sys.executable, "-m", "sessionwire", "serve", "--port", 0, *where) as server:
        return asyncio.run(_record(re.findall(r"ws://\S+", server.line())[0], sessions))


def _repeated(lines: list[dict]) -> Iterator[tuple[str, bool]]:
    start, conns = lines[0]["t"], max(line["conn"] for line in lines)
    span = lines[-1]["t"] - start + 1
    rests = [{key: line[key] for key in line if key not in ("t", "conn")} for line in lines]
    pieces = [_UUID_HEAD.split(json.dumps(rest, separators=(",", ":"))[1:]) for rest in rests]
    for lap in count():
        head = f"{lap:08x}"
        for line, parts in zip(lines, pieces, strict=True):
            t, conn = line["t"] - start + lap * span, line["conn"] + lap * conns
            yield f'{{"t":{t:.4f},"conn":{conn},{head.join(parts)}\n', "frame" in line


def write(path: Path, lines: list[dict], frames: int) -> None:
    """Repeat a recording until it has so many frames, each time with new sessions and connections."""
    with path.open("w") as file:
        for text, is_frame in _repeated(lines):
            file.write(text)
            if not (frames := frames - is_frame):
                return
