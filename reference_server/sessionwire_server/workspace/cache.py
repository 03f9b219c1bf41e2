"""Answers about a directory that are slow to get and good for a few seconds."""

import asyncio
from collections.abc import Callable
from typing import Generic, TypeVar

_KEEP_SECONDS = 5

T = TypeVar("T")


class DirectoryCache(Generic[T]):
    """Runs `look` in a thread, once for everyone who asks about a directory at about the same time."""

    def __init__(self, look: Callable[[str], T]) -> None:
        self._look = look
        self._answers: dict[str, asyncio.Future[T]] = {}

    async def get(self, directory: str) -> T:
        answer = self._answers.get(directory)
        if answer is None:
            loop = asyncio.get_running_loop()
            answer = self._answers[directory] = loop.run_in_executor(None, self._look, directory)
            answer.add_done_callback(lambda _: loop.call_later(_KEEP_SECONDS, self.forget, directory))
        return await asyncio.shield(answer)

    def forget(self, directory: str) -> None:
        self._answers.pop(directory, None)
