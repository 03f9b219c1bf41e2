"""The implementation under test: how to reach it and, if it is ours to run, how to start it."""

import asyncio
import ssl
from collections.abc import Sequence
from functools import cache, cached_property, partial
from urllib.parse import urlsplit

import httpx

from sessionwire.spec.model import Transport
from sessionwire_conformance.errors import CannotRun
from sessionwire_conformance.transport.channel import Channel, Unreachable
from sessionwire_conformance.transport.process import Child
from sessionwire_conformance.transport.stream import StreamChannel, open_socket
from sessionwire_conformance.transport.websocket import Refused, WebSocketChannel, dial, is_loopback

_SCHEMES = {"ws": "ws", "wss": "wss", "http": "ws", "https": "wss"}
_FORMS = "ws://HOST:PORT/PATH, wss://..., tcp://HOST:PORT or unix:PATH"


def normalise_url(url: str, transport: Transport) -> str:
    """Accept what people type: an http URL, or a bare host and port, and no path where the spec has one."""
    if url.startswith("unix:") or (transport.kind == "unix" and "://" not in url):
        return "unix:" + url.removeprefix("unix:").removeprefix("//")
    if "://" not in url:
        url = f"{'tcp' if transport.kind == 'tcp' else 'ws'}://{url}"
    try:
        parts = urlsplit(url)
        usable = parts.hostname and (parts.scheme in _SCHEMES or (parts.scheme == "tcp" and parts.port))
        usable = usable and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise CannotRun(f"cannot read the URL `{url}`; expected {_FORMS}")
    if parts.scheme == "tcp":
        return url
    return parts._replace(scheme=_SCHEMES[parts.scheme], path=parts.path or transport.path).geturl()


def tls_context(ca: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca)
    except OSError as error:
        raise CannotRun(f"cannot read certificates from {ca}: {error.strerror or error}") from None


@cache
def _usual_tls(trust_env: bool) -> ssl.SSLContext:
    """Reading the certificates takes longer than a short check does."""
    return httpx.create_ssl_context(trust_env=trust_env)


class Target:
    def __init__(
        self,
        transport: Transport,
        url: str | None,
        command: str | None,
        headers: Sequence[tuple[str, str]] = (),
        ca: str | None = None,
    ) -> None:
        if not url and not command:
            raise CannotRun("say what to check: a URL, or `--run COMMAND` for a program that speaks on stdio")
        self.url = normalise_url(url, transport) if url else None
        self.http_base: str | None = None
        self.fellows: Sequence[Target] = ()
        """The deployment's other nodes, which this one's command starts too."""
        self._transport = transport
        self._command = command
        self._headers = headers
        self._tls = tls_context(ca) if ca or (self.url or "").startswith("wss:") else None
        self._child: Child | None = None
        self._owner = self
        """The target that starts the server, and holds its HTTP client."""

    def beside(self, transport: Transport, url: str) -> "Target":
        """Another endpoint of the same server."""
        other = Target(transport, url, self._command if self.url else None, self._headers)
        other._tls, other._owner, other.http_base = self._tls, self, self.http_base
        return other

    def __str__(self) -> str:
        return self.url or self._command or ""

    @property
    def kind(self) -> str:
        scheme = self.url.partition(":")[0] if self.url else "stdio"
        return "websocket" if scheme in _SCHEMES else scheme

    @property
    def can_restart(self) -> bool:
        return bool(self.url and self._command)

    @cached_property
    def http(self) -> httpx.AsyncClient:
        if self._owner is not self:
            return self._owner.http
        trust_env = not is_loopback(self.http_base or self.url or "")
        return httpx.AsyncClient(
            headers=list(self._headers),
            verify=self._tls or _usual_tls(trust_env),
            timeout=None,
            trust_env=trust_env,
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    async def start(self) -> None:
        """Return once a connection has been made. Raises `CannotRun`; the caller limits the time."""
        if not self.url:
            return
        if self._command:
            for node in (self, *self.fellows):
                if await node.is_up():
                    raise CannotRun(f"something is already listening at {node.url}, so --run was not started")
            await self._launch(self._command)
        else:
            await self._greet()

    async def _greet(self) -> None:
        for node in (self, *self.fellows):
            try:
                await (await node.connect()).close(abruptly=False)
            except Unreachable as error:
                raise CannotRun(f"cannot connect to {node.url}: {error}") from None

    async def is_up(self) -> bool:
        try:
            await (await self.connect()).close(abruptly=False)
        except Refused:
            return True
        except Unreachable:
            return False
        return True

    async def _launch(self, command: str) -> None:
        child = self._child = await Child.start(command, speaks_stdio=False)
        for node in (self, *self.fellows):
            while not await node.is_up():
                if child.process.returncode is not None:
                    raise CannotRun(f"`{command}` never listened at {node.url}: {await child.last_words()}")
                await asyncio.sleep(0.05)
        await self._greet()

    async def restart(self, abruptly: bool = False) -> None:
        """Raises `CannotRun` if it does not come back."""
        assert self._command is not None
        owner = self._owner
        if owner._child:
            if abruptly:
                owner._child.kill()
            await owner._child.stop(grace=5)
        await owner._launch(self._command)
        while not await self.is_up():  # noqa: ASYNC110
            await asyncio.sleep(0.05)

    async def stop(self) -> None:
        if "http" in self.__dict__:
            await self.http.aclose()
        if self._child:
            await self._child.stop(grace=0.5)

    async def connect(self) -> Channel:
        transport = self._transport
        if self.url is None:
            child = await Child.start(self._command or "", speaks_stdio=True)
            assert child.process.stdout is not None
            assert child.process.stdin is not None
            stop = partial(child.stop, grace=0.3)
            return StreamChannel(
                child.process.stdout, child.process.stdin, transport.framing, child.ending, stop
            )
        if self.kind == "websocket":
            return await self._connect_websocket(self.url)
        try:
            if self.kind == "unix":
                streams = await open_socket(self.url.removeprefix("unix:"))
            else:
                parts = urlsplit(self.url)
                streams = await open_socket((parts.hostname or "", parts.port or 0))
        except (ConnectionRefusedError, FileNotFoundError):
            raise Unreachable("nothing is listening there") from None
        except (OSError, UnicodeError) as error:
            raise Unreachable(str(error)) from None
        return StreamChannel(*streams, transport.framing)

    async def picks_from(self, subprotocols: Sequence[str]) -> str | None:
        """The one that the server answers such an offer with. Raises `Unreachable`."""
        socket = await dial(self.url or "", subprotocols, self._headers, self._tls)
        await WebSocketChannel(socket).close(abruptly=False)
        return socket.subprotocol

    async def _connect_websocket(self, url: str) -> Channel:
        wanted = self._transport.subprotocol
        socket = await dial(url, [wanted] if wanted else [], self._headers, self._tls)
        if socket.subprotocol != wanted:
            socket.transport.abort()
            raise Refused(f"it did not agree to the subprotocol `{wanted}`")
        return WebSocketChannel(socket)
