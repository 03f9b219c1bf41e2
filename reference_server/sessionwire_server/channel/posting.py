"""What a channel takes. The checks and the write are one transaction."""

import json
import secrets
from dataclasses import dataclass
from datetime import UTC, datetime
from hashlib import sha256

import sessionwire_protocol as wire
from sessionwire_protocol import MISSING
from sessionwire_server.channel import store
from sessionwire_server.channel.store import Channel, Kept
from sessionwire_server.errors import Refusal
from sessionwire_server.journal import now_ms
from sessionwire_server.journal.database import Sql
from sessionwire_server.text import shorten

MAX_MESSAGE_BYTES = 64 * 1024
MAX_CHANNEL_BYTES = 64 * 1024 * 1024
MAX_RESERVE_BYTES = 1024 * 1024
MAX_STREAK = 8

_CROCKFORD = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"


class ChannelRefusal(Refusal):
    def __init__(self, code: wire.ChannelErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code


@dataclass(frozen=True)
class Draft:
    sender: str
    text: str
    note: bool = False
    answers: str | None = None
    reserved: bool = False
    automatic: bool = False
    key: str | None = None


def stamp() -> tuple[str, str]:
    """A new ULID, and the time that is in it."""
    now = now_ms()
    bits = now << 80 | secrets.randbits(80)
    at = datetime.fromtimestamp(now // 1000, UTC)
    ulid = "".join(_CROCKFORD[bits >> shift & 31] for shift in range(125, -1, -5))
    return ulid, f"{at:%Y-%m-%dT%H:%M:%S}.{now % 1000:03}Z"


def load(sql: Sql, channel_id: str) -> Channel:
    if channel := store.find(sql, channel_id):
        return channel
    raise ChannelRefusal("unknown_channel", f"there is no channel {channel_id}")


def post_for_client(sql: Sql, channel: Channel, draft: Draft) -> Kept:
    place, name = channel.place_of(draft.sender), shorten(draft.sender)
    if place is None:
        raise ChannelRefusal("not_member", f"{name} is not a member of {channel.id}")
    if channel.members[place].can != "speak":
        raise ChannelRefusal("listen_only", f"{name} only listens in {channel.id}")
    if channel.members[place].session is not MISSING:
        raise ChannelRefusal("session_owned", f"{name} is a session's agent, for which only the server posts")
    return post(sql, channel, place, draft)


def post(sql: Sql, channel: Channel, place: int, draft: Draft) -> Kept:
    """A refusal comes before anything is written."""
    if (size := len(draft.text.encode())) > MAX_MESSAGE_BYTES:
        reason = f"a message has at most {MAX_MESSAGE_BYTES} bytes, and this has {size}"
        raise ChannelRefusal("message_too_large", reason)
    key = draft.key and sha256(f"{place} {draft.key}".encode()).hexdigest()
    if key and (known := store.under_key(sql, channel.id, key)):
        return known

    message = _message(draft)
    line = json.dumps(store.plain(message), ensure_ascii=False, separators=(",", ":")) + "\n"
    kept_bytes = channel.kept_bytes + len(line.encode())
    reserve = 0 if draft.reserved else min(channel.max_bytes / 8, MAX_RESERVE_BYTES)
    if kept_bytes > channel.max_bytes - reserve:
        raise ChannelRefusal("channel_full", f"{channel.id} has no room for this; open another channel")

    streak = channel.streak if draft.note else channel.streak + 1 if draft.automatic else 0
    kept = Kept(channel.head + 1, message, withheld=streak > MAX_STREAK and not draft.note)
    store.append(sql, channel._replace(kept_bytes=kept_bytes, head=kept.seq, streak=streak), kept, place, key)
    return kept


def _message(draft: Draft) -> wire.ChannelMessage:
    ulid, at = stamp()
    return wire.ChannelMessage(
        id=ulid,
        from_=draft.sender,
        at=at,
        text=draft.text,
        note=True if draft.note else MISSING,
        answers=draft.answers or MISSING,
    )
