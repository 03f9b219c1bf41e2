"""A server for the `rooms` protocol of docs/models.md, with faults that only a search can find."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, field

from websockets.asyncio.server import broadcast
from websockets.exceptions import ConnectionClosed


@dataclass
class Room:
    public: bool
    topic: str = ""
    said: int = 0
    members: set = field(default_factory=set)


class Rooms:
    def __init__(self, fault=None):
        self.fault = fault
        self.rooms = {}
        self.commands = 0

    async def serve(self, socket):
        with suppress(ConnectionClosed):
            async for text in socket:
                self.commands += 1
                try:
                    command = json.loads(text)
                    answer = {"id": command["id"] + "", "ok": False}
                except (ValueError, TypeError, KeyError):
                    await socket.close()
                    return
                with suppress(AttributeError, KeyError, TypeError):
                    answer |= getattr(self, f"do_{command['type']}")(socket, command) or {"ok": True}
                await socket.send(json.dumps({"type": "result", **answer}))
                await asyncio.sleep(0)

    def tell(self, members, type, **fields):
        broadcast(members, json.dumps({"type": type, **fields}))

    def do_open(self, socket, command):
        if command["room"] in self.rooms or not isinstance(command["public"], bool):
            raise KeyError
        self.rooms[command["room"] + ""] = Room(command["public"], members={socket})

    def do_shut(self, socket, command):
        if self.fault != "stays_listed":
            del self.rooms[command["room"]]

    def do_find(self, socket, command):
        wanted = command.get("public")
        any_kind = not wanted if self.fault == "false_is_no_filter" else wanted is None
        listed = [(name, room) for name, room in self.rooms.items() if any_kind or room.public == wanted]
        return {"ok": True, "rooms": [{"name": name, "public": room.public} for name, room in listed]}

    def do_join(self, socket, command):
        room = self.rooms[command["room"]]
        room.members.add(socket)
        self.tell([socket], "topic", room=command["room"], topic=room.topic)

    def do_set_topic(self, socket, command):
        room, topic = self.rooms[command["room"]], command["topic"] + ""
        room.topic = topic.encode("ascii", "replace").decode() if self.fault == "ascii_topics" else topic
        self.tell(room.members, "topic", room=command["room"], topic=room.topic)

    def do_say(self, socket, command):
        room, text = self.rooms[command["room"]], command["text"] + ""
        for _ in range(2 if self.fault == "tenth_said_twice" and room.said == 9 else 1):
            room.said += 1
            self.tell(room.members, "said", room=command["room"], n=room.said, text=text)
