"""Channels in the store. These functions run inside `Database.write` or `Database.read`.

A message is an event of the journal. The tables say which events are a channel's, so a client of the journal
cannot add one.
"""

import json
from typing import NamedTuple

from pydantic import BaseModel

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING
from sessionwire_server.journal.base import Event
from sessionwire_server.journal.changes import EVENTS
from sessionwire_server.journal.database import Sql
from sessionwire_server.journal.rows import insert_events

_ACTOR = "channel"
_PAGE = 32
"""Few enough to hold in memory, however long they are."""
_AT_SEAT = "WHERE channel_id = ? AND place = ?"
_MESSAGES = (
    "SELECT m.seq, m.withheld, e.payload_json FROM channel_messages m"
    " JOIN events e ON e.sequence = m.sequence WHERE m.channel_id = ?"
)


class Channel(NamedTuple):
    id: str
    members: list[wire.ChannelMember]
    opened: str
    max_bytes: int
    kept_bytes: int = 0
    head: int = 0
    streak: int = 0
    """How many automatic messages have come since a person's."""

    def place_of(self, name: str) -> int | None:
        return next((place for place, member in enumerate(self.members) if member.name == name), None)


class Kept(NamedTuple):
    seq: int
    message: wire.ChannelMessage
    withheld: bool


class Seat(NamedTuple):
    """A member who is a session's agent, by its place among the members."""

    channel_id: str
    place: int

    @property
    def name(self) -> str:
        return f"{self.channel_id}/{self.place}"

    @classmethod
    def named(cls, name: str) -> "Seat":
        channel_id, _, place = name.rpartition("/")
        return cls(channel_id, int(place))


def topic(channel_id: str) -> str:
    return f"channel:{channel_id}"


def topics(channel_id: str) -> tuple[str, str]:
    """What a write names if it may add a message."""
    return topic(channel_id), EVENTS


def seats(channel: Channel) -> list[Seat]:
    return [
        Seat(channel.id, at) for at, member in enumerate(channel.members) if member.session is not MISSING
    ]


def plain(model: BaseModel) -> dict[str, object]:
    return model.model_dump(mode="json", by_alias=True)


def create(sql: Sql, channel: Channel) -> None:
    members = list(map(plain, channel.members))
    about = {"channel": channel.id, "members": members, "opened": channel.opened}
    insert_events(sql, [Event(type="CHANNEL_OPENED", payload=about, actor_id=_ACTOR, thread_id=channel.id)])
    sql.execute(
        "INSERT INTO channels (id, members_json, opened, max_bytes) VALUES (?, ?, ?, ?)",
        (channel.id, json.dumps(members), channel.opened, channel.max_bytes),
    )
    sql.executemany("INSERT INTO channel_seats (channel_id, place) VALUES (?, ?)", seats(channel))


def find(sql: Sql, channel_id: str) -> Channel | None:
    query = "SELECT members_json, opened, max_bytes, kept_bytes, head, streak FROM channels WHERE id = ?"
    for members, *rest in sql.execute(query, (channel_id,)).fetchall():
        return Channel(channel_id, list(map(wire.ChannelMember.model_validate, json.loads(members))), *rest)
    return None


def append(sql: Sql, channel: Channel, kept: Kept, place: int, key: str | None) -> None:
    """`channel` is as it stands with this message in it."""
    message = kept.message
    event = Event(
        type="CHANNEL_MESSAGE",
        payload=plain(message),
        actor_id=_ACTOR,
        thread_id=channel.id,
        event_id=message.id,
    )
    [(sequence, _)] = insert_events(sql, [event])
    sql.execute(
        "INSERT INTO channel_messages (channel_id, seq, sequence, place, note, withheld, post_key)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        (channel.id, kept.seq, sequence, place, int(message.note is True), int(kept.withheld), key),
    )
    sql.execute(
        "UPDATE channels SET kept_bytes = ?, head = ?, streak = ? WHERE id = ?",
        (channel.kept_bytes, channel.head, channel.streak, channel.id),
    )


def page(sql: Sql, channel_id: str, after: int) -> list[Kept]:
    return _select(sql, f"AND m.seq > ? ORDER BY m.seq LIMIT {_PAGE}", channel_id, after)


def under_key(sql: Sql, channel_id: str, key: str) -> Kept | None:
    return next(iter(_select(sql, "AND m.post_key = ?", channel_id, key)), None)


def take_next(sql: Sql, seat: Seat, attempt: str) -> tuple[Kept, str] | None:
    """The oldest message that the agent owes an answer, and its prompt's id: `attempt`, if it had none."""
    [(done, begun)] = sql.execute(f"SELECT done, attempt FROM channel_seats {_AT_SEAT}", seat).fetchall()
    owed = "AND m.seq > ? AND m.place <> ? AND m.note = 0 AND m.withheld = 0 ORDER BY m.seq LIMIT 1"
    for kept in _select(sql, owed, seat.channel_id, done, seat.place):
        sql.execute(f"UPDATE channel_seats SET attempt = ? {_AT_SEAT}", (begun or attempt, *seat))
        return kept, begun or attempt
    head = "(SELECT head FROM channels WHERE id = channel_id)"
    sql.execute(f"UPDATE channel_seats SET done = {head} {_AT_SEAT}", seat)
    return None


def finish(sql: Sql, seat: Seat, attempt: str, seq: int) -> bool:
    """False if that has been done, as by another server."""
    query = f"UPDATE channel_seats SET done = ?, attempt = NULL {_AT_SEAT} AND attempt = ?"
    return sql.execute(query, (seq, *seat, attempt)).rowcount == 1


def seats_behind(sql: Sql) -> list[str]:
    query = (
        "SELECT s.channel_id, s.place FROM channel_seats s"
        " JOIN channels c ON c.id = s.channel_id WHERE s.done < c.head"
    )
    return [Seat(*found).name for found in sql.execute(query).fetchall()]


def _select(sql: Sql, rest: str, *values: object) -> list[Kept]:
    return [
        Kept(seq, wire.ChannelMessage.model_validate(json.loads(payload)), bool(withheld))
        for seq, withheld, payload in sql.execute(f"{_MESSAGES} {rest}", values).fetchall()
    ]
