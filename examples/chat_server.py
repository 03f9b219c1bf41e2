"""A server for the chat protocol that `sessionwire init chat.yaml` writes.

It has one bug, left in for docs/tutorial.md to catch. Run it with the generated models on the path:

    PYTHONPATH=generated/python python chat_server.py 8765
"""

import asyncio
import sys
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

import chat_protocol as chat
from pydantic import ValidationError
from websockets.asyncio.server import ServerConnection, broadcast, serve
from websockets.exceptions import ConnectionClosed


@dataclass
class Room:
    messages: list[chat.MessageEvent] = field(default_factory=list)
    readers: dict[ServerConnection, int] = field(default_factory=dict)
    """Each with the `after` that it joined with."""


rooms: defaultdict[str, Room] = defaultdict(Room)


def deliver(message: chat.MessageEvent, socket: ServerConnection, after: int) -> None:
    if message.seq >= after:
        broadcast([socket], chat.encode(message))  # Unlike `socket.send`, this never waits.


def post(command: chat.PostCommand) -> None:
    room = rooms[command.room]
    message = chat.MessageEvent(room=command.room, seq=len(room.messages) + 1, text=command.text)
    room.messages.append(message)
    for socket, after in room.readers.items():
        deliver(message, socket, after)


def join(command: chat.JoinCommand, socket: ServerConnection) -> None:
    # Nothing here awaits, so no post can slip in between the history and the live messages.
    room = rooms[command.room]
    for message in room.messages:
        deliver(message, socket, command.after)
    room.readers[socket] = command.after


async def handle(socket: ServerConnection) -> None:
    try:
        async for frame in socket:
            command = chat.parse_command(frame)
            if isinstance(command, chat.PostCommand):
                post(command)
            else:
                join(command, socket)
            await socket.send(chat.encode(chat.OkEvent(id=command.id)))
    except ValidationError:
        await socket.close(chat.CloseCode.BAD_FRAME)
    except ConnectionClosed:
        pass
    finally:
        for room in rooms.values():
            room.readers.pop(socket, None)


async def main(port: int) -> None:
    async with serve(handle, "127.0.0.1", port) as server:
        await server.serve_forever()


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        asyncio.run(main(int(sys.argv[1])))
