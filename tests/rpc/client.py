"""A plain client of `rpc`, which checks each frame that it gets against the spec's schema."""

import json
import socket
from functools import cache
from itertools import count

import cbor2
import jsonschema_rs
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.manual import ROOT
from tests.server.running import TIMEOUT

HELLO = {"type": "hello", "version": 1}
ELSEWHERE = "00000000-0000-4000-8000-000000000000"


@cache
def _schema():
    return jsonschema_rs.validator_for(json.loads((ROOT / "generated/schema/rpc/events.json").read_bytes()))


def framed(payload):
    return len(payload).to_bytes(4) + payload


class Client:
    server_id = None

    def __init__(self):
        self._ids = count()

    def send(self, frame):
        self.write(cbor2.dumps(frame))

    def receive(self):
        """None once the server has closed the connection."""
        if (payload := self.read()) is None:
            return None
        _schema().validate(frame := cbor2.loads(payload))
        return frame

    def hello(self):
        self.send(HELLO)
        self.server_id = self.receive()["serverId"]
        return self

    def request(self, method, *args, **fields):
        call = {"method": method, "args": args}
        return {
            "type": "request",
            "id": str(next(self._ids)),
            "serverId": self.server_id,
            "call": call,
        } | fields

    def start(self, method, *args, **fields):
        self.send(request := self.request(method, *args, **fields))
        return request["id"]

    def ask(self, method, *args, **fields):
        sent = self.start(method, *args, **fields)
        response = self.receive()
        assert response["id"] == sent, response
        return response

    def do(self, method, *args):
        response = self.ask(method, *args)
        assert response["ok"], response
        return response["result"]

    def refused(self, method, *args, **fields):
        return self.ask(method, *args, **fields)["error"]["code"]

    def create(self, **options):
        return self.do("create", {"cwd": ".", **options})["id"]

    def hold_new(self):
        return self.do("attach", self.create())["sessionId"]

    def last_words(self):
        frame = self.receive()
        assert frame["type"] == "hello_error"
        assert self.receive() is None
        return frame["error"]


class UnixClient(Client):
    def __init__(self, path):
        super().__init__()
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(TIMEOUT)
        self.socket.connect(str(path))
        self._file = self.socket.makefile("rb")

    def write(self, payload):
        self.socket.sendall(framed(payload))

    def read(self):
        prefix = self._file.read(4)
        return self._file.read(int.from_bytes(prefix)) if prefix else None

    def close(self):
        self._file.close()
        self.socket.close()


class WebClient(Client):
    def __init__(self, url, **options):
        super().__init__()
        self._opening = connect(url, proxy=None, max_size=None, open_timeout=TIMEOUT, **options)
        self.socket = self._opening.__enter__()

    def write(self, payload):
        self.socket.send(payload)

    def read(self):
        try:
            return self.socket.recv(TIMEOUT)
        except ConnectionClosed:
            return None

    def close(self):
        self.socket.close()
