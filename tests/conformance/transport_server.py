"""A tiny server that repeats what it is told, on any transport, well or badly. It uses none of sessionwire.

python transport_server.py FOLDER MANNER ENCODING FRAMING [URL]
"""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

FOLDER, MANNER, ENCODING, FRAMING, *URL = sys.argv[1:]
HUGE = 100 * 10**6


def dumps(frame):
    if ENCODING == "cbor":
        import cbor2

        return cbor2.dumps(frame)
    return json.dumps(frame).encode()


def loads(data):
    if ENCODING == "cbor":
        import cbor2

        return cbor2.loads(data)
    return json.loads(data)


def converse(frames, send):
    """`frames` yields the bytes of each frame, and `send` takes the same."""
    if MANNER.startswith("jsonrpc"):
        return converse_in_jsonrpc(frames, send)
    for data in frames:
        try:
            frame = loads(data)
            assert frame["type"] == "say"
            answer = {"type": "said", "id": frame["id"] + "", "text": frame["text"] + ""}
            assert len(data) <= 2**20
        except Exception:
            return send(dumps({"type": "refused"}))
        misbehave(send)
        send(dumps(answer | ({"text": "something else"} if MANNER == "wrong" else {})))
    return None


def misbehave(send):
    if MANNER == "hang":
        (Path(FOLDER) / "hanging").touch()
        threading.Event().wait()
    elif MANNER == "die":
        send(dumps({"type": "noise", "text": "goodbye"}))
        os._exit(3)
    elif MANNER == "huge":
        send(b'{"type":"noise","text":"' + b"x" * HUGE + b'"}')
    while MANNER == "flood":
        send(dumps({"type": "noise", "text": "x" * 1000}))


def converse_in_jsonrpc(frames, send):
    """Before it answers a request it asks one of its own, under the very same id."""
    asked = {}
    for data in frames:
        with suppress(Exception):
            frame = loads(data)
            head = {"jsonrpc": "2.0", "id": frame["id"]}
            if frame.get("method") == "say":
                asked[frame["id"]] = frame["params"]["text"]
                send(dumps(head | {"method": "confirm", "params": {"word": "please"}}))
            elif "method" not in frame:
                result = {"text": asked.pop(frame["id"]), "confirmed": frame["result"]["word"]}
                send(dumps(head | {"result": result | ({"text": 7} if MANNER == "jsonrpc-wrong" else {})}))


def serve_stream(reader, writer):
    def frames():
        if FRAMING == "newline":
            yield from reader
        while header := reader.read(4):
            size = int.from_bytes(header)
            yield reader.read(size) if size <= 2**20 else b""  # Too long: refuse it unread.

    def send(data):
        data = data + b"\n" if FRAMING == "newline" else len(data).to_bytes(4) + data
        for piece in (data[:2], data[2:]):  # A frame may arrive in parts.
            writer.write(piece)
            writer.flush()

    with suppress(OSError), reader, writer:
        converse(frames(), send)


def serve_socket(family, address):
    with socket.create_server(address, family=family) as listener:
        while True:
            with listener.accept()[0] as client:
                if family == socket.AF_INET:
                    client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                files = client.makefile("rb"), client.makefile("wb")
            threading.Thread(target=serve_stream, args=files, daemon=True).start()


def serve_websocket(port, secure):
    import ssl

    from websockets.exceptions import ConnectionClosed
    from websockets.sync.server import serve

    def admit(connection, request):
        if MANNER == "leaky" and request.headers.get("Authorization") != "Bearer open-sesame-4711":
            return connection.respond(401, "who?")
        return None

    def handle(connection):
        def send(data):
            if MANNER == "leaky":
                data = dumps(loads(data) | {"text": connection.request.headers["Authorization"]})
            connection.send(data, text=ENCODING == "json")

        with suppress(ConnectionClosed):
            converse(connection, send)

    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH) if secure else None
    if tls:
        tls.load_cert_chain(f"{FOLDER}/cert.pem", f"{FOLDER}/key.pem")
    serve(handle, "127.0.0.1", port, ssl=tls, process_request=admit, max_size=None).serve_forever()


def leave_tracks():
    """Record this process, and start a child. Neither heeds a polite request to end."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    for pid in (os.getpid(), subprocess.Popen(["sleep", "600"], **quiet).pid):
        (Path(FOLDER) / f"{pid}.pid").touch()


if __name__ == "__main__":
    if MANNER in ("hang", "flood", "die", "huge"):
        leave_tracks()
    scheme, _, place = "".join(URL).partition(":")
    if not scheme:
        serve_stream(sys.stdin.buffer, sys.stdout.buffer)
    elif scheme == "unix":
        serve_socket(socket.AF_UNIX, place)
    elif scheme == "tcp":
        serve_socket(socket.AF_INET, ("127.0.0.1", int(place.rpartition(":")[2])))
    else:
        serve_websocket(int(place.rpartition(":")[2]), secure=scheme == "wss")
