"""Talking to the server, with each way of failing as one clear message."""

import asyncio
import json
import os
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, TypeVar
from uuid import uuid4

import typer
from pydantic import ValidationError

import sessionwire_protocol as wire
from sessionwire.cli.channel.lines import one_line, printable
from sessionwire.cli.common import fail
from sessionwire_protocol import MISSING
from sessionwire_protocol.client import Client, ClientError, ConnectionLost, StatusError, backoff

TOKEN_VARIABLE = "SESSIONWIRE_TOKEN"
_RECONNECTS = 14  # about a minute
_RESENDS = 10

T = TypeVar("T")


class Refused(Exception):
    """What was asked cannot be done. The message is for a person."""


def run(url: str, work: Callable[[Client], Awaitable[T]]) -> T:
    token = os.environ.get(TOKEN_VARIABLE)
    if token and not (token.isascii() and token.isprintable()):
        fail(f"{TOKEN_VARIABLE} must be printable ASCII")

    async def connected() -> T:
        async with Client(
            url,
            headers={"Authorization": f"Bearer {token}"} if token else None,
            reconnect=lambda attempt: backoff(attempt) if attempt < _RECONNECTS else None,
        ) as client:
            return await work(client)

    try:
        return asyncio.run(connected())
    except Refused as error:
        fail(one_line(str(error)))
    except ValidationError as error:
        problem = error.errors()[0]
        fail(one_line(f"invalid {'.'.join(map(str, problem['loc']))}: {problem['msg']}"))
    except (ClientError, TimeoutError, ValueError) as error:
        wants_token = isinstance(error, StatusError) and error.status == 401
        fail(one_line(f"{error}; set {TOKEN_VARIABLE}" if wants_token else f"{error}; check --url"))


def expect(kind: type[T], reply: object) -> T:
    if isinstance(reply, kind):
        return reply
    if isinstance(reply, wire.ChannelErrorEvent):
        raise Refused(f"{reply.message} [{reply.code}]")
    raise Refused(f"the server may not offer `channel`; it said: {getattr(reply, 'error', reply)}")


async def open_channel(client: Client, org: str, members: list[dict[str, Any]], max_bytes: int | None) -> str:
    """A member whose `session` is None gets a new one, once the rest is known to have a valid shape."""
    asked = {"org": org, **({} if max_bytes is None else {"maxBytes": max_bytes})}
    given = [{name: value for name, value in member.items() if value is not None} for member in members]
    command = wire.ChannelOpenCommand.model_validate(
        {"type": "channel.open", "id": "", "members": given, **asked}
    )
    for member, checked in zip(members, command.members, strict=True):
        if member.get("session", "") is None:
            checked.session = await _new_session(client)
    reply = await client.channel_open(org=org, members=command.members, max_bytes=command.max_bytes)
    return expect(wire.ChannelInfoEvent, reply).channel


async def _new_session(client: Client) -> str:
    if not (reply := await client.attach(from_seq=0)).success:
        raise Refused(f"no session could be started: {reply.error}")
    return await anext(event.session_id async for event in client if isinstance(event, wire.AttachedEvent))


async def post(
    client: Client,
    channel: str,
    member: str,
    text: str,
    *,
    note: bool = False,
    answers: str | None = None,
    reserved: bool = False,
    automatic: bool = False,
) -> wire.ChannelMessage:
    """If the connection drops it is sent again, under the same key, and so is stored once."""
    key, resends = uuid4().hex, 0
    while True:
        try:
            reply = await client.channel_post(
                channel=channel,
                from_=member,
                text=text,
                note=True if note else MISSING,
                answers=MISSING if answers is None else answers,
                reserved=True if reserved else MISSING,
                automatic=True if automatic else MISSING,
                key=key,
            )
        except (ConnectionLost, TimeoutError):
            if (resends := resends + 1) > _RESENDS:
                raise
        else:
            return expect(wire.ChannelPostedEvent, reply).message


async def messages(
    client: Client, channel: str, after: int, *, follow: bool
) -> AsyncIterator[wire.ChannelMessageEvent]:
    expect(wire.ChannelFollowingEvent, await client.channel_follow(channel=channel, after=after))
    async for event in client:
        if isinstance(event, wire.ChannelMessageEvent):
            yield event
        elif isinstance(event, wire.ChannelCaughtUpEvent) and not follow:
            return
    raise Refused("the server closed the connection")


async def read(client: Client, channel: str, after: int, *, follow: bool, as_json: bool) -> None:
    info = expect(wire.ChannelInfoEvent, await client.channel_get(channel=channel))
    unverified = {member.name for member in info.members if member.unverified is True}
    async for event in messages(client, channel, after, follow=follow):
        show(json.dumps(json.loads(wire.encode(event))) if as_json else _described(event, unverified))


def show(text: str, *, err: bool = False) -> None:
    encoding = (sys.stderr if err else sys.stdout).encoding
    typer.echo(text.encode(encoding, "replace").decode(encoding), err=err)


def _described(event: wire.ChannelMessageEvent, unverified: set[str]) -> str:
    """The text is indented, so that none of it can pass for another member's message."""
    message = event.message
    marks = {
        "unverified": message.from_ in unverified,
        "note": message.note is True,
        f"answers {message.answers}": message.answers is not MISSING,
        "withheld from agents": event.withheld is True,
    }
    about = "".join(f" ({mark})" for mark, applies in marks.items() if applies)
    heading = one_line(f"{event.seq} {message.at} {message.id} {message.from_}{about}")
    return "\n    ".join([heading, *printable(message.text).removesuffix("\n").split("\n")])
