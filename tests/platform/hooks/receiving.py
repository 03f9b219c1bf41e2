"""A receiver of webhooks, on loopback."""

import json
import queue
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Received(NamedTuple):
    path: str
    headers: dict
    body: bytes

    @property
    def payload(self):
        return json.loads(self.body)


class Receiver(ThreadingHTTPServer):
    """`answer` is a status, or a function that writes the response to a handler."""

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.requests, self.released = answer, queue.Queue(), threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}/"

    def next(self):
        return self.requests.get(timeout=30)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        answer, body = self.server.answer, self.rfile.read(int(self.headers["content-length"]))
        self.server.requests.put(Received(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        with suppress(ConnectionError):
            if callable(answer):
                answer(self)
            else:
                self.wfile.write(b"HTTP/1.1 %d X\r\ncontent-length: 6\r\n\r\nthanks" % answer)


def silence(handler):
    handler.server.released.wait()


@contextmanager
def receiving(answer=200, tls=None):
    with Receiver(answer) as receiver:
        if tls:
            receiver.socket = tls.wrap_socket(receiver.socket, server_side=True)
        threading.Thread(target=receiver.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.released.set()
            receiver.shutdown()
