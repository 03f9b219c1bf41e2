"""Which node of a deployment gets each connection and each HTTP request of a plan."""

import asyncio
import itertools
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from typing import TypeVar

from sessionwire_conformance.transport.channel import Closed, Unreachable
from sessionwire_conformance.transport.websocket import Refused

T = TypeVar("T")

_GONE = (None, 1001, 1006, 1012)
"""No close frame, going away, and restarting."""
_BETWEEN_ROUNDS = 0.1


class Rota:
    """The nodes take turns, so the plan alone decides who gets what. They count from 0."""

    def __init__(self, nodes: int, failover: float | None) -> None:
        self.nodes = nodes
        self.failover = failover
        """If nodes may die, how many seconds the others have to take over."""
        self.losses: Counter[str] = Counter()
        """How many connections and requests were `dropped`, and how many `refused`."""
        self.begin_at(0)

    def begin_at(self, node: int) -> None:
        """Requests begin one node on, so that the first is not where the first connection is."""
        self._connections = itertools.count(node)
        self._requests = itertools.count(node + 1)

    def for_connection(self) -> int:
        return next(self._connections) % self.nodes

    def for_request(self) -> int:
        return next(self._requests) % self.nodes

    def label(self, node: int) -> int | None:
        """As reports name it."""
        return node + 1 if self.nodes > 1 else None

    def is_a_death(self, closed: Closed) -> bool:
        return self.failover is not None and closed.code in _GONE

    async def reach(self, node: int, dial: Callable[[int], Awaitable[T]]) -> tuple[int, T]:
        """Dial a node or, if nodes may die, the first after it that is alive. Raises `Unreachable`."""
        give_up = time.monotonic() + (self.failover or 0)
        for tries in itertools.count(1):
            try:
                return node, await dial(node)
            except Unreachable as error:
                alive = isinstance(error, Refused) and (error.status or 0) < 500
                tried_all = tries % self.nodes == 0
                if self.failover is None or alive or (tried_all and time.monotonic() >= give_up):
                    raise
            self.losses["refused"] += tries == 1
            node = (node + 1) % self.nodes
            if tried_all:
                await asyncio.sleep(_BETWEEN_ROUNDS)
        raise AssertionError
