"""Stands between clients and a server until it is told to stop, and judges both."""

import asyncio
import os
import signal
import socket
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import TextIO

import uvicorn

from sessionwire.spec import Spec
from sessionwire_conformance.errors import CannotRun
from sessionwire_conformance.observe.observer import Observer
from sessionwire_conformance.observe.tap import Tap
from sessionwire_conformance.observe.web_proxy import WebProxy
from sessionwire_conformance.options import Options, expand_url
from sessionwire_conformance.private import open_private
from sessionwire_conformance.results import Report
from sessionwire_conformance.transport.channel import MAX_FRAME_BYTES, Unreachable
from sessionwire_conformance.transport.stream import StreamChannel
from sessionwire_conformance.transport.target import Target, tls_context

_HOST = "127.0.0.1"
_TICK = 0.25


def watch(
    spec: Spec,
    options: Options,
    port: int,
    record: Path | None,
    on_listening: Callable[[str], None],
    on_finding: Callable[[str, str], None],
) -> Report:
    """Returns on SIGINT or SIGTERM."""
    observer = Observer(spec, options, on_finding)
    with observer.redact.errors():
        return _watch(spec, options, observer, port, record, on_listening)


def _watch(
    spec: Spec,
    options: Options,
    observer: Observer,
    port: int,
    record: Path | None,
    on_listening: Callable[[str], None],
) -> Report:
    if len(options.urls) > 1:
        raise CannotRun("`watch` stands in front of one URL, not several")
    url = expand_url("".join(options.urls), observer.redact)
    target = Target(_part(spec, options).transport, url, None, ca=options.ca)
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        raise CannotRun(f"cannot listen on {_HOST}:{port}: {os.strerror(error.errno or 0)}") from None

    async def run() -> Tap:
        if not await target.is_up():
            raise CannotRun(f"cannot connect to {target}")
        stop = asyncio.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        with _recording(record) as file:
            tap = Tap(spec, target.kind, observer, file)
            serve = _serve_web if target.kind == "websocket" else _serve_stream
            async with serve(spec, options, target, tap, listener) as scheme:
                on_listening(f"{scheme}://{_HOST}:{listener.getsockname()[1]}")
                while not stop.is_set():
                    tap.tick()
                    with suppress(TimeoutError):
                        await asyncio.wait_for(stop.wait(), _TICK)
        return tap

    with listener:
        failure = asyncio.run(run()).record_error
    report = observer.report(str(target))
    if failure:
        return replace(report, incomplete=f"the recording in {record} stops short: {failure.strerror}")
    return report


def _part(spec: Spec, options: Options) -> Spec:
    return spec.parts[options.endpoint] if options.endpoint else spec


@contextmanager
def _recording(path: Path | None) -> Iterator[TextIO | None]:
    """Only its owner may read a recording: it holds whatever people said."""
    if path is None:
        yield None
        return
    try:
        file = open_private(path)
    except OSError as error:
        raise CannotRun(f"cannot record to {path}: {error.strerror}") from None
    try:
        yield file
    finally:
        with suppress(OSError):  # Every line was flushed, and a failure to do so has been noted.
            file.close()


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield


@asynccontextmanager
async def _serve_web(
    spec: Spec, options: Options, target: Target, tap: Tap, listener: socket.socket
) -> AsyncIterator[str]:
    proxy = WebProxy(spec, options.endpoint, str(target), tap, tls_context(options.ca))
    config = uvicorn.Config(
        proxy,
        lifespan="off",
        log_config=None,
        log_level="critical",
        server_header=False,
        date_header=False,
        ws_max_size=MAX_FRAME_BYTES,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=1,
    )
    server = _Server(config)
    serving = asyncio.create_task(server.serve([listener]))
    try:
        yield "ws"
    finally:
        server.should_exit = True
        await serving
        await proxy.http.aclose()


@asynccontextmanager
async def _serve_stream(
    spec: Spec, options: Options, target: Target, tap: Tap, listener: socket.socket
) -> AsyncIterator[str]:
    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        client = StreamChannel(reader, writer, _part(spec, options).transport.framing)
        with suppress(Unreachable, asyncio.CancelledError):
            server = await target.connect()
            try:
                await tap.join(options.endpoint, client, server)
            finally:
                await server.close(abruptly=False)
        writer.close()

    server = await asyncio.start_server(relay, sock=listener, limit=MAX_FRAME_BYTES)
    try:
        yield "tcp"
    finally:
        server.close()
