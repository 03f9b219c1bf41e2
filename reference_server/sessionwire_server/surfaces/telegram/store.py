"""The SQL of the Telegram surface: who polls, how far it has read, and what each chat has been sent."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sessionwire_server.journal import new_id
from sessionwire_server.journal.database import Database, Sql, clock_ms
from sessionwire_server.leases import Leases
from sessionwire_server.sessions import board_store

CHATS = "telegram"
"""The topic of every write that may give a chat something to send."""
OFFSET_MS = 2 * 24 * 3600 * 1000
"""How long an offset is used. Telegram keeps an update for a day, and after a quiet week it numbers them
from a random id, which an old offset would confirm unread."""


class LeaseLost(Exception):
    """Another server has the bot now."""


@dataclass
class Link:
    """A chat's session, and how much of it the chat has."""

    session_id: str
    user_id: int
    """Who speaks for the chat. It is sent nothing once they are no longer allowed."""
    until: int | None = None
    """Set by /new: the last event that the chat is still owed."""
    delivered: int = 0
    """The last event that has been sent whole."""
    pieces: int = 0
    """How many messages of the next event have been sent."""
    draft: list[tuple[int, str]] = field(default_factory=list)
    """The messages of the answer that is being written: each one's id, and a digest of what it shows."""


class Reply(NamedTuple):
    update_id: int
    text: str


class Question(NamedTuple):
    """A message with buttons on it."""

    request_id: str
    message_id: int


class TelegramStore:
    """One server's view of one bot. Every write raises `LeaseLost` unless this server holds the lease."""

    def __init__(self, database: Database, bot_id: int, lease_seconds: float) -> None:
        self._database = database
        self._bot = bot_id
        self._leases = Leases(database, "telegram", lease_seconds)
        self._lease = (str(bot_id), new_id())

    # The lease.

    async def take(self) -> bool:
        """Whether this server has the lease now, be that anew or still."""
        return await self._leases.take(*self._lease)

    async def release(self) -> None:
        await self._leases.close()

    async def check(self) -> None:
        """Raise now what noting a message would raise after it was sent, when it would be sent again."""
        if not await self.take():
            raise LeaseLost

    # Updates.

    async def offset(self) -> int | None:
        query = "SELECT next_update FROM telegram_bots WHERE bot_id = ? AND handled_at > ?"
        found = await self._database.read(
            lambda sql: sql.execute(query, (self._bot, clock_ms(sql) - OFFSET_MS)).fetchall()
        )
        return int(found[0][0]) if found else None

    async def handled(
        self, update_id: int, chat_id: int = 0, reply: str = "", *, unlink: str | None = None
    ) -> None:
        """Pass an update, and at once note its reply and let go of the session that it ended."""

        def write(sql: Sql) -> None:
            statement = (
                "INSERT INTO telegram_bots (bot_id, next_update, handled_at) VALUES (?, ?, ?) "
                "ON CONFLICT (bot_id) DO UPDATE "
                "SET next_update = excluded.next_update, handled_at = excluded.handled_at"
            )
            sql.execute(statement, (self._bot, update_id + 1, clock_ms(sql)))
            if reply:
                statement = "INSERT INTO telegram_replies VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING"
                sql.execute(statement, (self._bot, update_id, chat_id, json.dumps(reply)))
            if unlink:
                last = "SELECT max(sequence) FROM events WHERE thread_id = ?"
                statement = f"UPDATE telegram_links SET until_sequence = ({last}) WHERE session_id = ?"
                sql.execute(statement, (unlink, unlink))

        await self._write(write, CHATS)

    # Chats.

    async def chats(self) -> set[int]:
        query = (
            "SELECT chat_id FROM telegram_links WHERE bot_id = ? "
            "UNION SELECT chat_id FROM telegram_replies WHERE bot_id = ?"
        )
        return {chat_id for (chat_id,) in await self._select(query, self._bot)}

    async def links(self, chat_id: int) -> list[Link]:
        """Those that /new has ended, oldest first, and then the current one."""
        query = (
            "SELECT session_id, user_id, until_sequence, delivered, pieces, draft_json FROM telegram_links "
            "WHERE bot_id = ? AND chat_id = ? ORDER BY until_sequence IS NULL, until_sequence"
        )
        return [
            Link(session_id, user_id, until, delivered, pieces, [tuple(each) for each in json.loads(draft)])
            for session_id, user_id, until, delivered, pieces, draft in await self._select(query, chat_id)
        ]

    async def link(self, chat_id: int, session_id: str, user_id: int) -> None:
        statement = (
            "INSERT INTO telegram_links (bot_id, chat_id, session_id, user_id) VALUES (?, ?, ?, ?) "
            "ON CONFLICT (session_id) DO UPDATE SET user_id = excluded.user_id"
        )
        await self._execute(statement, chat_id, session_id, user_id, topics=(CHATS,))

    async def save(self, link: Link) -> None:
        statement = "UPDATE telegram_links SET delivered = ?, pieces = ?, draft_json = ? WHERE session_id = ?"
        values = (link.delivered, link.pieces, json.dumps(link.draft), link.session_id)
        await self._write(lambda sql: sql.execute(statement, values).fetchall())

    async def forget(self, link: Link) -> None:
        await self._execute("DELETE FROM telegram_links WHERE bot_id = ? AND session_id = ?", link.session_id)

    async def replies(self, chat_id: int) -> list[Reply]:
        query = (
            "SELECT update_id, text_json FROM telegram_replies WHERE bot_id = ? AND chat_id = ? ORDER BY 1"
        )
        return [Reply(update_id, json.loads(text)) for update_id, text in await self._select(query, chat_id)]

    async def replied(self, reply: Reply) -> None:
        await self._execute(
            "DELETE FROM telegram_replies WHERE bot_id = ? AND update_id = ?", reply.update_id
        )

    # Requests for permission.

    async def questions(self, chat_id: int) -> list[Question]:
        query = "SELECT request_id, message_id FROM telegram_questions WHERE bot_id = ? AND chat_id = ?"
        return [Question(*row) for row in await self._select(query, chat_id)]

    async def asked(self, chat_id: int, question: Question) -> None:
        await self._execute("INSERT INTO telegram_questions VALUES (?, ?, ?, ?)", chat_id, *question)

    async def closed(self, question: Question) -> None:
        statement = "DELETE FROM telegram_questions WHERE bot_id = ? AND request_id = ?"
        await self._execute(statement, question.request_id)

    async def ending(self, request_id: str) -> dict[str, Any]:
        """The payload of the event that ended a request, or nothing."""
        return await self._database.read(lambda sql: board_store.ending(sql, request_id))

    # The bot's id is the first parameter of what these two are given.

    async def _select(self, query: str, *values: object) -> list[Any]:
        return await self._database.read(lambda sql: sql.execute(query, (self._bot, *values)).fetchall())

    async def _execute(self, statement: str, *values: object, topics: tuple[str, ...] = ()) -> None:
        await self._write(lambda sql: sql.execute(statement, (self._bot, *values)).fetchall(), *topics)

    async def _write(self, work: Callable[[Sql], object], *topics: str) -> None:
        def fenced(sql: Sql) -> None:
            if not self._leases.is_held(sql, *self._lease):
                raise LeaseLost
            work(sql)

        await self._database.write(fenced, *topics)
