"""Telling other nodes that somebody here cares about something."""


class Presence:
    """A server that is alone has nobody to tell. A node of a cluster has `cluster.presence` instead."""

    def enter(self, key: str) -> None:
        """The key is present here until it has been left as often as it was entered."""

    def leave(self, key: str) -> None:
        """Undo one `enter`."""

    def elsewhere(self, key: str) -> bool:
        return False

    async def settled(self) -> None:
        """Wait until the other nodes have been sent what was entered so far."""
