"""One attempt at a delivery.

It is made with httpcore, which by itself follows no redirect, reads no proxy from the environment and unpacks
no body. The host is looked up once, and the connection is made to the very address that was judged.
"""

import asyncio
import socket
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from ipaddress import ip_address

import anyio.to_thread
import httpcore
import httpx

from sessionwire_server.addresses import as_ip
from sessionwire_server.platform.hooks.destinations import NOT_ALLOWED, permitted
from sessionwire_server.text import describe, shorten

MAX_RESPONSE = 16 * 1024
"""How many bytes of a response's body are kept, and as many of its headers."""
_MAX_ADDRESSES = 4

Resolver = Callable[[str], Awaitable[Sequence[str]]]
_trusted = cache(httpcore.default_ssl_context)


@dataclass
class Outcome:
    status_code: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    body: str = ""
    truncated: bool = False
    error: str | None = None
    """None exactly if the delivery succeeded."""
    duration: float = 0.0


async def look_up(host: str) -> list[str]:
    """In a thread of its own: the event loop's few would let one slow name hold up the others."""
    ask = partial(socket.getaddrinfo, host, None, type=socket.SOCK_STREAM)
    found = await anyio.to_thread.run_sync(ask, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1))
    return list(dict.fromkeys(str(each[4][0]) for each in found))


@dataclass
class Sender(httpcore.AsyncNetworkBackend):
    allowed: Sequence[str]
    timeout: float
    """For the whole attempt, from looking the name up to the last byte."""
    resolve: Resolver = look_up
    network: httpcore.AsyncNetworkBackend = field(default_factory=httpcore.AnyIOBackend)

    async def post(self, url: str, headers: Mapping[str, str], body: bytes) -> Outcome:
        outcome, kept, began = Outcome(), bytearray(), time.monotonic()
        try:
            async with asyncio.timeout(self.timeout):
                await self._exchange(httpx.URL(url), headers, body, outcome, kept)
        except TimeoutError:
            outcome.error = f"no answer within {self.timeout:g} seconds"
        except Exception as error:  # whatever a receiver provokes is a failure of this attempt alone
            outcome.error = shorten(describe(error))
        if (status := outcome.status_code) is not None:  # it decides, even if the body never ended
            note = ", and redirects are not followed" if 300 <= status < 400 else ""
            outcome.error = None if 200 <= status < 300 else f"the receiver answered {status}{note}"
        outcome.body = kept[:MAX_RESPONSE].decode(errors="replace")
        outcome.duration = round(time.monotonic() - began, 3)
        return outcome

    async def _exchange(
        self, url: httpx.URL, headers: Mapping[str, str], body: bytes, outcome: Outcome, kept: bytearray
    ) -> None:
        target = httpcore.URL(scheme=url.raw_scheme, host=url.raw_host, port=url.port, target=url.raw_path)
        trusted = await asyncio.to_thread(_trusted) if url.scheme == "https" else None
        sent = [("host", url.netloc.decode()), ("connection", "close"), *headers.items()]
        async with (
            httpcore.AsyncHTTPConnection(target.origin, trusted, network_backend=self) as connection,
            connection.stream("POST", target, headers=[*sent], content=body) as response,
        ):
            outcome.status_code, outcome.truncated = response.status, True
            outcome.headers = _first_headers(response.headers)
            async for chunk in response.aiter_stream():
                kept += chunk
                if len(kept) > MAX_RESPONSE:
                    return
            outcome.truncated = False

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore.SOCKET_OPTION] | None = None,
    ) -> httpcore.AsyncNetworkStream:
        try:
            found = [host] if as_ip(host) else await self.resolve(host)
        except (OSError, UnicodeError) as error:
            raise httpcore.ConnectError(f"cannot look up {host}: {describe(error)}") from None
        addresses = [each for each in found if permitted(ip_address(each), self.allowed)][:_MAX_ADDRESSES]
        reason = f"its address {NOT_ALLOWED}"
        for address in addresses:
            try:
                return await self.network.connect_tcp(address, port, self.timeout / len(addresses))
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                reason = f"nothing took the connection on port {port}"
        raise httpcore.ConnectError(f"cannot connect to {shorten(host, 60)}: {reason}")


def _first_headers(headers: Sequence[tuple[bytes, bytes]]) -> dict[str, str]:
    kept, size = {}, 0
    for name, value in headers:
        size += len(name) + len(value)
        if size <= MAX_RESPONSE:
            kept[name.decode("latin-1").lower()] = value.decode("latin-1")
    return kept
