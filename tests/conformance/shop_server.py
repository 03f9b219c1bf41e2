"""A small protocol, and a server for it whose answers a test chooses."""

import json
import threading
from contextlib import contextmanager, suppress

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

SHOP = """
commands:
  price: {fields: {id: string}}
  stock: {fields: {id: string}}
events:
  answer: {fields: {id: string, cents?: integer, count?: integer}}
replies:
  answer: {to: price | stock, by: answer, match: id}
"""


@contextmanager
def shop_server(**answers):
    """By command, the fields to answer it with, a function that gives them, or None for no answer."""

    def handle(socket):
        with suppress(ConnectionClosed):
            for text in socket:
                with suppress(ValueError, KeyError, TypeError):
                    frame = json.loads(text)
                    fields = answers.get(frame["type"], {})
                    if (fields := fields(frame) if callable(fields) else fields) is not None:
                        socket.send(json.dumps({"type": "answer", "id": frame["id"], **fields}))

    with serve(handle, "127.0.0.1", 0) as server:
        thread = threading.Thread(target=server.serve_forever)
        thread.start()
        try:
            yield f"ws://127.0.0.1:{server.socket.getsockname()[1]}/"
        finally:
            server.shutdown()
            thread.join()
