"""The `Agent` that `--agent COMMAND` stands for."""

import asyncio
import logging
from collections.abc import AsyncIterator
from typing import Self

from sessionwire_server.agents.acp.child import AgentError
from sessionwire_server.agents.acp.exchange import Exchange
from sessionwire_server.agents.acp.offer import Offer
from sessionwire_server.agents.acp.pool import Pool
from sessionwire_server.agents.base import AgentInfo, Output, Step
from sessionwire_server.settings import Settings

TRIAL_SECONDS = 15
"""How long the server's start waits to learn the agent's models."""
_TRIAL = "trial"

logger = logging.getLogger("sessionwire")


class AcpAgent:
    """Runs `settings.agent` once for each session. Raises `StartupError` if there is no such program."""

    def __init__(self, settings: Settings) -> None:
        self._root = str(settings.root.resolve())
        self._offer = Offer()
        self._pool = Pool(settings, self._offer)
        self._exchanges: dict[str, Exchange] = {}
        self._trial: asyncio.Task[None]

    @property
    def info(self) -> AgentInfo:
        return self._offer.info

    @property
    def processes(self) -> int:
        return len(self._pool)

    def step(self, step: Step, /) -> AsyncIterator[Output]:
        def end() -> None:
            del self._exchanges[step.session_id]
            self._pool.give_back(step.session_id)

        if step.session_id not in self._exchanges:
            self._exchanges[step.session_id] = Exchange(self._pool)
            step.on_end(end)
        return self._exchanges[step.session_id].step(step)

    async def __aenter__(self) -> Self:
        self._trial = asyncio.create_task(self._try_out())
        try:
            await asyncio.wait([self._trial], timeout=TRIAL_SECONDS)
        except asyncio.CancelledError:
            await self.__aexit__()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        self._trial.cancel()
        await asyncio.wait([self._trial])
        await self._pool.close()

    async def _try_out(self) -> None:
        """An agent names its models and commands only in a session, so open one that is never prompted."""
        try:
            link = await self._pool.take(_TRIAL, self._root)
            await link.initialize()
            await link.create(self._root)
            await link.peer.quiet(at_most=2)
        except AgentError as error:
            logger.warning("%s; each turn will try again", " ".join(str(error).split()))
        finally:
            self._pool.give_back(_TRIAL, keep=False)
