"""Runs plans side by side: as many as the server answers promptly, unless the user gave a number."""

import asyncio
import statistics
from collections.abc import Coroutine
from typing import Any

from sessionwire_conformance.drive.venue import Venues

_ON_STDIO = 4
_FEWEST = 6
_AT_FIRST = 12
_MOST = 32
_MOST_IF_PAID = 12
_PROMPT_SECONDS = 0.05
_SLOW_SECONDS = 0.15
_REVIEW_SECONDS = 0.25


class Workers:
    def __init__(self, venues: Venues, jobs: int | None) -> None:
        self.running: set[asyncio.Task[None]] = set()
        self._venues = venues
        self._clock = asyncio.get_running_loop().time
        self._reviewed = self._clock()
        first = next(iter(venues.values()))
        given = first.scope.circumstances
        # On stdio every connection is a process.
        fixed = jobs or (None if first.target.url else _ON_STDIO)
        most = _MOST_IF_PAID if "spends" in given.allowed and not given.free_turns else _MOST
        self._fewest, self.limit, self._most = (fixed,) * 3 if fixed else (_FEWEST, _AT_FIRST, most)

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self.running.add(task)
        return task

    async def wait(self) -> None:
        """Until one has ended, or it is time to reconsider how many there should be."""
        done, _ = await asyncio.wait(
            self.running, timeout=_REVIEW_SECONDS, return_when=asyncio.FIRST_COMPLETED
        )
        self.running -= done
        for task in done:
            task.result()
        if self._clock() - self._reviewed >= _REVIEW_SECONDS:
            self._review()

    def _review(self) -> None:
        """Replies slow down when the server is busy and when the suite is, so one measure serves for both."""
        self._reviewed = self._clock()
        times = [each for venue in self._venues.values() for each in venue.reply_times]
        for venue in self._venues.values():
            venue.reply_times.clear()
        typical = statistics.median(times) if times else 0
        if typical > _SLOW_SECONDS:
            self.limit = max(self.limit - 1, self._fewest)
        elif typical < _PROMPT_SECONDS and len(self.running) + 2 >= self.limit:
            self.limit = min(self.limit + 2, self._most)

    async def stop(self) -> None:
        for task in self.running:
            task.cancel()
        if self.running:
            await asyncio.wait(self.running)
        self.running.clear()
