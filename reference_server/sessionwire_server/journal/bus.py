"""Messages between the servers that share a store, for what is never stored."""

from collections.abc import Callable

OnMessage = Callable[[str, str], None]
"""Called with the sender's node id and the message."""
OnGap = Callable[[str | None], None]
"""Called with a node whose messages may have been lost, or with None for any node."""


class Bus:
    """This one is for a store that only one server can have, so nobody hears it."""

    def send(self, channel: str, message: str, to: str | None = None) -> None:
        """To every other node, or to one. Messages arrive in the order sent, and at most once."""

    def listen(self, channel: str, on_message: OnMessage, on_gap: OnGap) -> Callable[[], None]:
        """Both are called on the event loop, until the returned function is."""
        return lambda: None

    async def flush(self) -> None:
        """Wait until what was sent has reached the database, or an attempt at that has failed."""
