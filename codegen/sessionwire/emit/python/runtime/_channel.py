"""What a client needs of a transport."""

from collections.abc import Awaitable, Callable
from typing import Protocol, TypeAlias

MAX_INCOMING_BYTES = 256 * 2**20


class Channel(Protocol):
    """One connection, which carries whole frames: `str` for JSON, and `bytes` for CBOR."""

    async def send(self, frame: str | bytes, /) -> None:
        """Raises `ConnectionLost` or `OSError` if the connection has ended."""

    async def receive(self) -> str | bytes:
        """Raises `ConnectionLost` or `OSError` once the connection has ended."""

    async def close(self) -> None: ...


Opener: TypeAlias = Callable[[], Awaitable[Channel]]
