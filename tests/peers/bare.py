"""Bare clients, which use none of sessionwire, to confirm its findings with."""

import json
import os
import queue
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress
from itertools import groupby

from websockets.exceptions import ConnectionClosed
from websockets.frames import TEXT, Frame
from websockets.sync.client import connect

LONG = 60
QUIET = 2
"""Seconds for which a client listens before it says that nothing else happened."""
WAIT = object()
"""Among the frames to send: wait for one from the server."""


def _serialised(frame):
    text = frame if isinstance(frame, str) else json.dumps(frame)
    return Frame(TEXT, text.encode()).serialize(mask=True)


def _summary(frame):
    if frame["type"] == "next":
        return " ".join(["next", *(frame["payload"].get("data") or ())])
    if frame["type"] == "error" and frame.get("id") is None:
        return "error with a null id" if "id" in frame else "error with no id"
    return frame["type"]


def graphql(url, frames, initialise, at_least):
    """Sends the frames in one write, or one for each side of a `WAIT`. Returns what is heard, once each."""
    heard = []
    with connect(url, subprotocols=["graphql-transport-ws"], proxy=None) as socket:
        if initialise:
            socket.send('{"type": "connection_init"}')
            assert json.loads(socket.recv(LONG))["type"] == "connection_ack"
        try:
            for waits, batch in groupby(frames, lambda frame: frame is WAIT):
                if waits:
                    heard.append(_summary(json.loads(socket.recv(LONG))))
                else:
                    socket.socket.sendall(b"".join(map(_serialised, batch)))
            while len(heard) < 60:
                heard.append(_summary(json.loads(socket.recv(LONG if len(set(heard)) < at_least else QUIET))))
        except TimeoutError:
            pass
        except ConnectionClosed as closed:
            how = f"{closed.rcvd.code} {closed.rcvd.reason}" if closed.rcvd else "1006"
            heard.append(f"close {how}".strip())
    return list(dict.fromkeys(heard))


def picked(url, subprotocols):
    with connect(url, subprotocols=subprotocols, proxy=None) as socket:
        return socket.subprotocol


class Agent:
    """An ACP agent's process. A request for permission is refused, unless the caller is waiting for it."""

    def __init__(self, process, cwd):
        self.heard = []
        self.workplace = {"cwd": cwd, "mcpServers": []}
        self._process = process
        self._lines = queue.SimpleQueue()
        self._ids = 0
        threading.Thread(
            target=lambda: [self._lines.put(line) for line in process.stdout], daemon=True
        ).start()

    def write(self, text):
        self._process.stdin.write(text + "\n")
        self._process.stdin.flush()

    def send(self, **frame):
        self.write(json.dumps({"jsonrpc": "2.0", **frame}))

    def ask(self, method, **params):
        self._ids += 1
        self.send(id=self._ids, method=method, params=params)
        return self._ids

    def until(self, wanted, seconds=LONG):
        """The first frame that is wanted, or None if the agent falls silent."""
        with suppress(queue.Empty):
            while True:
                self.heard.append(frame := json.loads(self._lines.get(timeout=seconds)))
                if wanted(frame):
                    return frame
                if frame.get("method") == "session/request_permission":
                    [refusal] = [o for o in frame["params"]["options"] if o["kind"] == "reject_once"]
                    outcome = {"outcome": "selected", "optionId": refusal["optionId"]}
                    self.send(id=frame["id"], result={"outcome": outcome})
        return None

    def answer(self, id):
        return self.until(lambda frame: "method" not in frame and frame["id"] == id)

    def call(self, method, **params):
        return self.answer(self.ask(method, **params))

    def begin(self):
        self.call("initialize", protocolVersion=1)
        return self.call("session/new", **self.workplace)["result"]["sessionId"]

    def prompt(self, session):
        return self.ask("session/prompt", sessionId=session, prompt=[{"type": "text", "text": "Hello"}])

    def updates(self, kind):
        updates = (
            frame["params"]["update"] for frame in self.heard if frame.get("method") == "session/update"
        )
        return [update for update in updates if update["sessionUpdate"] == kind]


@contextmanager
def agent(reach):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(reach["run"], shell=True, text=True, start_new_session=True, **pipes) as process:
        try:
            yield Agent(process, reach["params"]["cwd"])
        finally:
            os.killpg(process.pid, signal.SIGKILL)
