"""A process as a member. It is not trusted: it speaks as itself alone, and answers only what it was given."""

import asyncio
import os
import signal
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

import sessionwire_protocol as wire
from sessionwire.cli.channel import calls, lines
from sessionwire.cli.channel.calls import Refused
from sessionwire.cli.channel.terminal import Terminal
from sessionwire_protocol.client import Client

SHOWN_LINES = 200
SHOWN_CHARACTERS = 500
LAST_NOTES = 16
"""How many unanswered messages, the newest, are told that the process has ended."""

_STOPS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


async def bridge(
    client: Client, channel: str, member: str, command: Sequence[str], after: int | None
) -> bool:
    """Run the command to its end. False if it failed, and was not asked to stop."""
    info = calls.expect(wire.ChannelInfoEvent, await client.channel_get(channel=channel))
    if not any(m.name == member and m.can == "speak" and m.session is wire.MISSING for m in info.members):
        raise Refused(f"{member} is not a member for whom a client may speak in {channel}")
    environment = {name: value for name, value in os.environ.items() if name != calls.TOKEN_VARIABLE}
    try:
        terminal = await Terminal.start(command, environment)
    except OSError as error:
        raise Refused(f"cannot run {command[0]}: {error.strerror}") from None
    try:
        return await Bridge(client, channel, member, terminal).run(info.head if after is None else after)
    finally:
        await terminal.close()


class Bridge:
    def __init__(self, client: Client, channel: str, member: str, terminal: Terminal) -> None:
        self._client = client
        self._channel = channel
        self._member = member
        self._terminal = terminal
        self._post = partial(calls.post, client, channel, member, automatic=True)
        self._ready = asyncio.Event()
        self._queue: asyncio.Queue[bytes] = asyncio.Queue()  # The channel's capacity bounds it.
        self._given: dict[str, None] = {}
        self._shown = 0
        self._was_refused = False
        self._stopping = False

    async def run(self, after: int) -> bool:
        loop = asyncio.get_running_loop()
        hearing = asyncio.create_task(self._hear())
        tasks = [hearing, asyncio.create_task(self._follow(after)), asyncio.create_task(self._feed())]
        for number in _STOPS:
            if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
                loop.add_signal_handler(number, self._stop, hearing)
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            if hearing.cancelled():
                raise Refused("stopped before all that the process said was posted")
            for task in done:
                task.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        return self._stopping or await self._terminal.status == 0

    def _stop(self, hearing: asyncio.Task[None]) -> None:
        """The second time, it does not wait for the server."""
        if self._stopping:
            hearing.cancel()
        self._stopping = True
        self._terminal.hang_up()

    async def _follow(self, after: int) -> None:
        async for event in calls.messages(self._client, self._channel, after, follow=True):
            message = event.message
            if message.from_ != self._member and message.note is not True and event.withheld is not True:
                self._given[message.id] = None
                self._queue.put_nowait(lines.to_agent(message))

    async def _feed(self) -> None:
        await self._ready.wait()
        while True:
            await self._terminal.write(await self._queue.get())

    async def _hear(self) -> None:
        """Nothing is read while a post is on its way, so a process that floods is slowed down."""
        splitter = lines.Splitter()
        while True:
            chunk = await self._terminal.read()
            for line in splitter.feed(chunk):
                if said := lines.from_agent(line):
                    await self._say(said)
                elif self._shown <= SHOWN_LINES and line.strip() and not lines.is_echo(line):
                    self._show(line)
            if not chunk:
                return await self._say_ended(await asyncio.shield(self._terminal.status))

    async def _say(self, said: wire.ChannelLineFromAgent) -> None:
        answers = said.answers if isinstance(said.answers, str) and said.answers in self._given else None
        try:
            await self._post(said.text, note=said.note is True, answers=answers)
            self._given.pop(answers or "", None)
        except Refused as refusal:
            if not self._was_refused:
                calls.show(lines.one_line(f"the agent's messages are not taken: {refusal}"), err=True)
            self._was_refused = True
            if answers:
                await self._note("the agent's answer could not be kept", answers)
        if said.note is True:
            self._ready.set()

    async def _say_ended(self, status: int) -> None:
        how = f"by signal {-status}" if status < 0 else f"with status {status}"
        text = "the agent's bridge was stopped" if self._stopping else f"the agent's process ended {how}"
        calls.show(text, err=True)
        if not self._given:
            await self._note(text, None)
        for answers in list(self._given)[-LAST_NOTES:]:
            await self._note(text, answers)

    async def _note(self, text: str, answers: str | None) -> None:
        with suppress(Refused):  # Once the reserve is spent too, there is nowhere left to say so.
            await self._post(text, note=True, answers=answers, reserved=True)
            self._given.pop(answers or "", None)

    def _show(self, line: str) -> None:
        self._shown += 1
        shown = line[:SHOWN_CHARACTERS] if self._shown <= SHOWN_LINES else "… the rest is not shown"
        calls.show(f"(process) {lines.printable(shown)}", err=True)
