"""A server for the `jobs` protocol of docs/behaviour.md, with faults that a test can switch on."""

import asyncio
import itertools
import json
from contextlib import suppress

from websockets.asyncio.server import broadcast
from websockets.exceptions import ConnectionClosed

from tests.conformance.threaded import serving

FIELDS = {
    "login": {"token": str},
    "ping": {},
    "start": {"script": str},
    "stop": {"job": str},
    "follow": {"job": str, "after": int},
}


def command_in(text):
    with suppress(ValueError, KeyError, TypeError):
        frame = json.loads(text)
        if all(type(frame[name]) is kind for name, kind in {"id": str, **FIELDS[frame["type"]]}.items()):
            return frame
    return None


class Job:
    def __init__(self, name, owner):
        self.name, self.owner, self.lines, self.followers, self.over = name, owner, [], set(), False
        self.task = asyncio.create_task(self.run())

    def tell(self, sockets, type, **fields):
        broadcast(sockets, json.dumps({"type": type, "job": self.name, **fields}))

    async def run(self):
        for n in range(1, 4):
            self.lines.append({"n": n, "text": f"line {n}"})
            self.tell(self.followers, "line", **self.lines[-1])
            self.tell([self.owner], "progress", percent=n * 30)
            await asyncio.sleep(0.02)
        self.end()

    def end(self):
        if not self.over:
            self.over = True
            self.task.cancel()
            self.tell([self.owner], "done")


class Jobs:
    def __init__(self, faults):
        self.faults, self.jobs, self.names = faults, {}, itertools.count()

    async def serve(self, socket):
        ready = False
        with suppress(ConnectionClosed):
            async for text in socket:
                if not (frame := command_in(text)):
                    return await socket.close(1011 if "wrong code" in self.faults else 4400)
                early = not ready and frame["type"] not in ("login", "ping")
                ready |= frame["type"] == "login"
                result = {"ok": False} if early else self.carry_out(frame, socket)
                broadcast([socket], json.dumps({"type": "result", "id": frame["id"], **result}))
                if early:
                    return await socket.close(4401)
        return None

    def carry_out(self, frame, socket):
        job = self.jobs.get(frame.get("job"))
        if frame["type"] == "start":
            name = f"<b>job</b>\x1b{next(self.names)}"
            self.jobs[name] = Job(name, socket)
            return {"ok": True} if "nameless" in self.faults else {"ok": True, "job": name}
        if frame["type"] == "stop" and job:
            job.end()
        if frame["type"] == "follow" and job and frame["after"] <= len(job.lines):
            job.followers.add(socket)
            for line in job.lines[max(frame["after"], 0) :]:
                job.tell([socket], "line", **line)
            return {"ok": True}
        return {"ok": frame["type"] in ("login", "ping") or (frame["type"] == "stop" and job is not None)}


def jobs_server(faults):
    """Gives the URL on entry. `faults` is a set, and may be changed while the server runs."""
    return serving(Jobs(faults).serve)
