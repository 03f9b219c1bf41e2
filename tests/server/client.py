"""A plain client. It checks every frame against the generated models, and remembers them all."""

import json
from itertools import count

from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from sessionwire_protocol import parse_event
from tests.server.running import TIMEOUT


class Client:
    def __init__(self, url, **options):
        options = {"max_size": None, "max_queue": None, "close_timeout": 1, "proxy": None, **options}
        self.socket = connect(url, open_timeout=TIMEOUT, **options).__enter__()
        self.frames = []
        self.events = []
        """The frames, with each `replay` unpacked."""
        self.session_id = None
        self._ids = count(1)

    def close(self):
        self.socket.close()

    def receive(self):
        text = self.socket.recv(TIMEOUT)
        parse_event(text)
        frame = json.loads(text)
        self.frames.append(frame)
        events = frame["events"] if frame["type"] == "replay" else [frame]
        self.events += events
        if frame["type"] == "attached":
            self.session_id = frame["sessionId"]
        return events

    def until(self, type, **fields):
        """Read on to the next event like this, and return it."""
        while True:
            for event in self.receive():
                if event["type"] == type and fields.items() <= event.items():
                    return event

    def until_closed(self):
        """Read to the end, and return the close frame, if there was one."""
        try:
            while True:
                self.receive()
        except ConnectionClosed as closed:
            return closed.rcvd

    def send(self, type, **fields):
        command = {"id": f"c{next(self._ids)}", "type": type, **fields}
        self.socket.send(json.dumps(command))
        return command["id"]

    def ask(self, type, **fields):
        return self.until("response", id=self.send(type, **fields))

    def do(self, type, **fields):
        response = self.ask(type, **fields)
        assert response["success"], response
        return response

    def refused(self, type, **fields):
        response = self.ask(type, **fields)
        assert response.keys() == {"type", "id", "success", "error"}
        assert response["success"] is False
        return response["error"]

    def attach(self, **fields):
        return self.do("attach", **{"protocolVersion": 1, "fromSeq": 0, **fields})

    def say(self, text, **fields):
        return self.do("user_message", sessionId=self.session_id, text=text, **fields)

    def until_idle(self):
        self.until("session_activity", sessionId=self.session_id, status="idle")
        self.until("session_state", status="idle")

    def turn(self, text, **fields):
        """Run a prompt to its end, and return the events from its response on."""
        self.say(text, **fields)
        start = len(self.events) - 1
        self.until_idle()
        return self.events[start:]

    def barrier(self):
        """Return once everything that the server has queued for this client has arrived."""
        self.do("list_models")

    def all(self, type, **fields):
        return [event for event in self.events if event["type"] == type and fields.items() <= event.items()]

    @property
    def history(self):
        return [event for event in self.events if "seq" in event]

    @property
    def said(self):
        return [message["text"] for message in self.all("message", role="user")]
