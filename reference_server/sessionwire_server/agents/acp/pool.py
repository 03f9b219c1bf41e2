"""Which sessions have a process: at most so many, and none for long without work."""

import asyncio

from sessionwire_server.agents.acp.child import AgentError, Child, parse_command
from sessionwire_server.agents.acp.link import Link
from sessionwire_server.agents.acp.offer import Offer
from sessionwire_server.settings import Settings

ROOM_SECONDS = 30
"""How long a turn waits when every process is busy."""


class Pool:
    def __init__(self, settings: Settings, offer: Offer) -> None:
        self._command = parse_command(settings.agent or "")
        self._settings = settings
        self._offer = offer
        self._links: dict[str, Link] = {}
        self._idle: dict[str, asyncio.TimerHandle] = {}  # the longest idle first
        self._stopping: dict[str, asyncio.Task[None]] = {}
        self._room = asyncio.Semaphore(settings.max_agents)
        self._waiting = 0

    def __len__(self) -> int:
        return len(self._links) + len(self._stopping)

    async def take(self, key: str, cwd: str, session_id: str | None = None, told: int | None = None) -> Link:
        """This session's process if it is fit for a prompt, or else a new one, not yet initialized.

        `session_id` is the agent's session to go on with. A process that was prompted in another is unfit,
        and so is one that lacks what the agent was `told` on another node.
        """
        if link := self._links.get(key):
            await link.turn_ended()
        if link := self._links.get(key):
            is_current = link.told == told and (link.is_new or link.session_id == session_id)
            if link.peer.is_well and link.cwd == cwd and is_current:
                self._wake(key)
                return link
            self._stop(key)
        if key in self._stopping:  # two processes must not hold one of the agent's sessions
            await asyncio.wait([self._stopping[key]])
        await self._make_room()
        try:
            child = await Child.start(self._command)
        except BaseException:
            self._room.release()
            raise
        link = self._links[key] = Link(child, self._offer, self._settings.agent_timeout)
        return link

    def give_back(self, key: str, *, keep: bool = True) -> None:
        link = self._links.get(key)
        if link is None or key in self._idle:
            return
        if link.turn and not link.turn.task.done():
            link.turn.cancel()
            # This is called before any `take` that waits for the same turn goes on.
            link.turn.task.add_done_callback(lambda _: self.give_back(key))
        elif (
            keep
            and link.peer.is_well
            and link.session_id is not None
            and self._waiting <= len(self._stopping)
        ):
            self._idle[key] = asyncio.get_running_loop().call_later(
                self._settings.agent_idle, self._stop, key
            )
        else:
            self._stop(key)

    async def close(self) -> None:
        for key in list(self._links):
            self._stop(key)
        await asyncio.gather(*self._stopping.values(), return_exceptions=True)

    async def _make_room(self) -> None:
        self._waiting += 1
        try:
            if self._room.locked() and self._idle and self._waiting > len(self._stopping):
                self._stop(next(iter(self._idle)))
            async with asyncio.timeout(min(ROOM_SECONDS, self._settings.agent_timeout)):
                await self._room.acquire()
        except TimeoutError:
            limit = self._settings.max_agents
            raise AgentError(f"every agent is busy (--max-agents is {limit}): try again later") from None
        finally:
            self._waiting -= 1

    def _wake(self, key: str) -> None:
        if timer := self._idle.pop(key, None):
            timer.cancel()

    def _stop(self, key: str) -> None:
        async def stop(link: Link) -> None:
            try:
                await link.peer.stop()
                await link.turn_ended()
            finally:
                del self._stopping[key]
                self._room.release()

        self._wake(key)
        self._stopping[key] = asyncio.create_task(stop(self._links.pop(key)))
