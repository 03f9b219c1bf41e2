"""One chat, kept up with its session.

It follows the journal from a place kept in the store, so what happened while Telegram or this server was
away is sent afterwards. Only the answer that is being written comes from memory.
"""

import asyncio
import time
from collections.abc import Collection
from contextlib import ExitStack

from sessionwire_protocol import MessageEvent, TextDeltaEvent
from sessionwire_server.errors import StoreError
from sessionwire_server.journal import Entry
from sessionwire_server.journal.changes import EVENTS, any_of
from sessionwire_server.sessions import Session, Sessions, projection
from sessionwire_server.surfaces.telegram import views
from sessionwire_server.surfaces.telegram.api import Api
from sessionwire_server.surfaces.telegram.inbound import button_data
from sessionwire_server.surfaces.telegram.pieces import Piece, Styled
from sessionwire_server.surfaces.telegram.store import CHATS, Link, Question, TelegramStore

REST_SECONDS = 0.1
"""Between two looks at the store, which every session's writes would otherwise cause."""
_TYPING_SECONDS = 4.5  # Telegram shows it for five
_PAUSE_SECONDS = 1.0


class Mirror:
    def __init__(
        self, sessions: Sessions, api: Api, store: TelegramStore, chat_id: int, users: Collection[int]
    ) -> None:
        self._sessions = sessions
        self._api = api
        self._store = store
        self._chat = chat_id
        self._users = users
        self._session: Session | None = None
        self._listening = ExitStack()
        self._stirred = asyncio.Event()
        self._link: Link | None = None
        self._answered = 0
        self._typed_at = -_TYPING_SECONDS

    async def run(self) -> None:
        changes = self._sessions.journal.changes
        try:
            while True:
                self._stirred.clear()
                signs = [self._stirred, changes.next(EVENTS), changes.next(CHATS)]
                try:
                    await self._catch_up()
                except StoreError:
                    await asyncio.sleep(_PAUSE_SECONDS)
                    continue
                await any_of(signs, _TYPING_SECONDS if self._is_working() else None)
                await asyncio.sleep(REST_SECONDS)
        finally:
            self._listening.close()

    async def _catch_up(self) -> None:
        replies = await self._store.replies(self._chat)  # first, so that each follows what led to it
        for stored in await self._store.links(self._chat):
            if stored.user_id not in self._users:
                continue
            link = await self._follow(stored)
            await self._close_questions()
            async for entry in projection.entries(
                self._sessions.journal, link.session_id, link.delivered, views.TYPES
            ):
                if link.until is not None and entry.sequence > link.until:
                    break
                await self._deliver(link, entry)
            if link.until is not None:
                await self._store.forget(link)
                self._listening.close()
                self._link = self._session = None
        for reply in replies:
            await self._store.check()
            for piece in Styled().add(reply.text).pieces():
                await self._api.send(self._chat, piece)
            await self._store.replied(reply)
        if self._link and self._session:
            await self._ask_questions(self._link)
            await self._stream(self._link, self._session)

    async def _follow(self, stored: Link) -> Link:
        """The link in memory is ahead of a store that is full, and keeps that from repeating messages."""
        if self._link is None or self._link.session_id != stored.session_id:
            self._listening.close()
            session = await self._sessions.get(stored.session_id)
            session.feed.subscribe(self._stir)
            self._listening.callback(session.feed.unsubscribe, self._stir)
            self._listening.callback(self._sessions.permissions.watch(self._stir, session.id))
            self._link, self._session = stored, session
        self._link.until = stored.until
        return self._link

    def _stir(self, news: object) -> None:
        self._stirred.set()

    def _is_working(self) -> bool:
        session = self._session
        return bool(
            session and session.status != "idle" and not self._sessions.permissions.pending(session.id)
        )

    async def _deliver(self, link: Link, entry: Entry) -> None:
        message = projection.project(entry)
        if isinstance(message, MessageEvent) and message.role == "assistant":
            pieces = await asyncio.to_thread(views.answer, message)
            while await self._revise(link, pieces):
                pass
            link.draft, self._answered = [], entry.sequence
        else:
            items = await asyncio.to_thread(views.others, entry, self._sessions.files)  # it may fetch files
            for item in items[link.pieces :]:
                if isinstance(item, Piece):
                    await self._api.send(self._chat, item)
                else:
                    await self._api.upload(self._chat, item)
                link.pieces += 1
                await self._store.save(link)
            if entry.event.type == "AGENT_TURN_COMPLETED":
                link.draft = []  # of an answer that a kill cut short, which stays as far as it got
        link.delivered, link.pieces = entry.sequence, 0
        await self._store.save(link)

    async def _stream(self, link: Link, session: Session) -> None:
        if self._is_working() and time.monotonic() - self._typed_at >= _TYPING_SECONDS:
            self._typed_at = time.monotonic()
            await self._api.typing(self._chat)
        await self._api.ready(self._chat)
        if self._answered <= session.head <= link.delivered:  # so the draft is of this very answer
            text = "".join(event.delta for event in session.snapshot() if isinstance(event, TextDeltaEvent))
            pieces = await asyncio.to_thread(lambda: Styled.markdown(text).pieces()) if text else []
            if pieces and await self._revise(link, pieces):
                self._stirred.set()

    async def _revise(self, link: Link, pieces: list[Piece]) -> bool:
        """Bring the draft one message nearer to these pieces. False if it shows them already."""
        draft = link.draft
        stale = (at for at, piece in enumerate(pieces) if at >= len(draft) or draft[at][1] != piece.digest)
        if (index := next(stale, None)) is not None:
            piece, message_id = pieces[index], draft[index][0] if index < len(draft) else 0
            if not message_id or not await self._api.edit(self._chat, message_id, piece):
                message_id = await self._api.send(self._chat, piece)
            draft[index : index + 1] = [(message_id, piece.digest)]
        elif len(draft) > len(pieces):  # markup that closed late made the text shorter
            await self._api.delete(self._chat, draft.pop()[0])
        else:
            return False
        await self._store.save(link)
        return True

    async def _ask_questions(self, link: Link) -> None:
        await self._sessions.permissions.catch_up()
        asked = {question.request_id for question in await self._store.questions(self._chat)}
        for request in self._sessions.permissions.pending(link.session_id):
            permission = request.permission
            if permission.id not in asked and self._session and self._session.head <= link.delivered:
                await self._store.check()
                buttons = [
                    (option.name.strip() or option.kind, button_data(permission.id, index))
                    for index, option in enumerate(permission.options)
                ]
                message_id = await self._api.send(self._chat, views.question(request), buttons)
                await self._store.asked(self._chat, Question(permission.id, message_id))

    async def _close_questions(self) -> None:
        await self._sessions.permissions.catch_up()
        for question in await self._store.questions(self._chat):
            if all(
                each.permission.id != question.request_id for each in self._sessions.permissions.pending()
            ):
                intent = await self._sessions.journal.get(question.request_id)
                ended = views.outcome(intent, await self._store.ending(question.request_id))
                await self._api.edit(self._chat, question.message_id, ended)
                await self._store.closed(question)
