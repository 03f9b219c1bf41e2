"""The `channel` capability: what each of its commands does, for one connection."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import Any, TypeVar

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING
from sessionwire_server.channel import ChannelRefusal, Channels, Draft
from sessionwire_server.channel.store import Channel
from sessionwire_server.errors import StoreError
from sessionwire_server.surfaces.outbox import Close, Outbox

__all__ = ["ChannelCommands"]

MAX_FOLLOWED = 16

Command = TypeVar("Command", bound=wire.Command)
Answer = TypeVar("Answer")

logger = logging.getLogger("sessionwire")


def _or_error(
    method: Callable[[Any, Command], Awaitable[Answer]],
) -> Callable[[Any, Command], Coroutine[Any, Any, Answer | wire.ChannelErrorEvent]]:
    @wraps(method)
    async def answer(self: Any, command: Command) -> Answer | wire.ChannelErrorEvent:
        try:
            return await method(self, command)
        except (ChannelRefusal, StoreError) as error:
            code = error.code if isinstance(error, ChannelRefusal) else "store_failed"
            return wire.ChannelErrorEvent(id=command.id, code=code, message=str(error))

    return answer


class ChannelCommands:
    """This capability's part of one connection's `Handler`."""

    def __init__(self, channels: Channels, outbox: Outbox) -> None:
        self.__channels = channels
        self.__outbox = outbox
        self.__followed: dict[str, asyncio.Task[None]] = {}

    def stop_following_channels(self) -> None:
        for channel_id in list(self.__followed):
            self.__unfollow(channel_id)

    @_or_error
    async def channel_open(self, command: wire.ChannelOpenCommand) -> wire.ChannelInfoEvent:
        max_bytes = None if command.max_bytes is MISSING else command.max_bytes
        return _info(command.id, await self.__channels.open(command.org, command.members, max_bytes))

    @_or_error
    async def channel_get(self, command: wire.ChannelGetCommand) -> wire.ChannelInfoEvent:
        return _info(command.id, await self.__channels.get(command.channel))

    @_or_error
    async def channel_post(self, command: wire.ChannelPostCommand) -> wire.ChannelPostedEvent:
        draft = Draft(
            command.from_,
            command.text,
            note=command.note is True,
            answers=None if command.answers is MISSING else command.answers,
            reserved=command.reserved is True,
            automatic=command.automatic is True,
            key=None if command.key is MISSING else command.key,
        )
        kept = await self.__channels.post(command.channel, draft)
        return wire.ChannelPostedEvent(
            id=command.id, channel=command.channel, seq=kept.seq, message=kept.message
        )

    @_or_error
    async def channel_follow(self, command: wire.ChannelFollowCommand) -> wire.ChannelFollowingEvent:
        """Nothing is sent before the caller next waits."""
        channel = await self.__channels.get(command.channel)
        self.__unfollow(channel.id)
        if len(self.__followed) == MAX_FOLLOWED:
            raise ChannelRefusal("too_many_followed", f"a connection follows at most {MAX_FOLLOWED} channels")
        self.__followed[channel.id] = asyncio.create_task(self.__follow(channel, command.after))
        return wire.ChannelFollowingEvent(id=command.id, channel=channel.id)

    async def channel_unfollow(self, command: wire.ChannelUnfollowCommand) -> wire.ChannelUnfollowedEvent:
        self.__unfollow(command.channel)
        return wire.ChannelUnfollowedEvent(id=command.id, channel=command.channel)

    def __unfollow(self, channel_id: str) -> None:
        if following := self.__followed.pop(channel_id, None):
            following.cancel()

    async def __follow(self, channel: Channel, after: int) -> None:
        """Nothing gathers for a slow reader: a message is queued when there is room for it."""
        outbox = self.__outbox
        caught_up = wire.encode(wire.ChannelCaughtUpEvent(channel=channel.id))
        try:
            if after >= channel.head:
                outbox.put(caught_up)
            async for page in self.__channels.pages(channel.id, after):
                for seq, message, withheld in page:
                    await outbox.room()
                    event = wire.ChannelMessageEvent(
                        channel=channel.id, seq=seq, message=message, withheld=True if withheld else MISSING
                    )
                    outbox.put(wire.encode(event))
                    if seq == channel.head:
                        outbox.put(caught_up)
                if outbox.closed:
                    return
        except Exception:
            # Silence would pass for a channel in which nobody speaks.
            logger.exception("%s could not be followed", channel.id)
            outbox.close(Close(wire.CloseCode.SERVER_ERROR, "server error"))


def _info(id: str, channel: Channel) -> wire.ChannelInfoEvent:
    return wire.ChannelInfoEvent(
        id=id,
        channel=channel.id,
        members=channel.members,
        opened=channel.opened,
        max_bytes=channel.max_bytes,
        kept_bytes=channel.kept_bytes,
        head=channel.head,
    )
