"""From updates to calls on sessions.

Telegram is told that an update has arrived only once it has had its effect, so a kill loses none. The one
that was in hand comes again, and its message has the same id in the journal, so it is not run twice.
"""

import asyncio
import logging
import re
from collections.abc import Collection
from contextlib import suppress
from io import BytesIO
from uuid import UUID, uuid5

import telegram
from telegram.constants import FileSizeLimit

from sessionwire_server.errors import Draining, Refusal, StoreError
from sessionwire_server.sessions import NotPending, Session, Sessions
from sessionwire_server.surfaces.telegram.api import Api, Refused
from sessionwire_server.surfaces.telegram.store import Link, TelegramStore
from sessionwire_server.surfaces.telegram.views import ORIGIN
from sessionwire_server.text import clean, trim

HELP = (
    "Send text, a photo or a file to the agent. What you send during a turn steers it.\n"
    "/cancel stops the turn.\n/new begins a new session."
)
_PAUSE_SECONDS = 1.0
_COMMAND = re.compile(r"(/[\w-]+)(?:@(\w+))?(?!\S)")
_MESSAGES = UUID("0c5b7e0e-8a53-4d0b-b7a6-52f3d1c9e684")

logger = logging.getLogger("sessionwire")


class Inbound:
    def __init__(
        self, sessions: Sessions, api: Api, store: TelegramStore, bot_id: int, users: Collection[int]
    ) -> None:
        self._sessions = sessions
        self._api = api
        self._store = store
        self._bot_id = bot_id
        self._users = users

    async def run(self) -> None:
        while True:
            try:
                for update in await self._api.updates(await self._store.offset()):
                    await self._handle(update)
            except (Draining, StoreError):  # the update stays with Telegram, and comes again
                await asyncio.sleep(_PAUSE_SECONDS)

    async def _handle(self, update: telegram.Update) -> None:
        user = update.effective_user
        if query := update.callback_query:
            allowed = query.from_user.id in self._users
            await self._api.acknowledge(
                query.id, await self._press(query) if allowed else "You are not allowed."
            )
        elif update.message and user and user.id in self._users:
            chat_id = update.message.chat_id
            try:
                reply, ended = await self._message(update.message, user.id)
            except (Draining, StoreError):
                raise
            except Refusal as refusal:
                reply, ended = f"That was not sent to the agent: {refusal}.", None
            return await self._store.handled(update.update_id, chat_id, reply, unlink=ended)
        elif user:
            logger.info("telegram user is not in --telegram-users", extra={"user": user.id})
        return await self._store.handled(update.update_id)

    async def _message(self, message: telegram.Message, user_id: int) -> tuple[str, str | None]:
        """The reply, if there is one, and the session that the chat leaves."""
        text, name = trim(clean(message.text or message.caption or "")), None
        if command := _COMMAND.match(text):
            if command[2] and command[2].lower() != self._api.username.lower():
                return "", None
            name, text = command[1] if message.text else None, command[1] + text[command.end() :]
        link = await self._current(message.chat_id)
        if link and link.user_id not in self._users:
            await self._store.link(message.chat_id, link.session_id, user_id)
        match name:
            case "/start" | "/help":
                return HELP + (f"\n\nThis chat's session is {link.session_id}." if link else ""), None
            case "/cancel":
                return await self._cancel(link, "Nothing is running."), None
            case "/new":
                lost = await self._cancel(link, "")
                return f"{lost}\n\nYour next message begins a new session.", link.session_id if link else None
        if text or message.effective_attachment:
            await self._prompt(message, text, link, user_id)
        return "", None

    async def _prompt(self, message: telegram.Message, text: str, link: Link | None, user_id: int) -> None:
        event_id = str(uuid5(_MESSAGES, f"{self._bot_id}/{message.chat_id}/{message.message_id}"))
        if await self._sessions.journal.get(event_id):
            return
        if self._sessions.draining:
            raise Draining
        file = await self._download(message) if message.effective_attachment else None
        session = await (self._sessions.get(link.session_id) if link else self._sessions.create())
        if link is None:
            await self._store.link(message.chat_id, session.id, user_id)
        uploads = [await self._keep(session, *file)] if file else []
        await session.send(text, uploads, event_id=event_id, origin=ORIGIN)

    async def _download(self, message: telegram.Message) -> tuple[str, str, bytes]:
        largest = max(message.photo, key=lambda size: size.width * size.height, default=None)
        file = largest or message.document or message.audio or message.video or message.voice
        if file is None:
            raise Refusal("send text, a photo or a file")
        if (file.file_size or 0) > FileSizeLimit.FILESIZE_DOWNLOAD:
            raise Refusal("Telegram gives a bot no file over 20 MB")
        try:
            content = await self._api.download(file.file_id)
        except Refused as error:
            raise Refusal(f"the file could not be fetched ({error})") from None
        if largest:
            return "photo.jpg", "image/jpeg", content
        name = getattr(file, "file_name", None) or ("voice.ogg" if message.voice else "file")
        return name, clean(getattr(file, "mime_type", None) or "application/octet-stream"), content

    async def _keep(self, session: Session, name: str, mime_type: str, content: bytes) -> str:
        try:
            upload = self._sessions.files.upload
            return (await asyncio.to_thread(upload, session.id, name, mime_type, BytesIO(content))).id
        except OSError as error:
            raise Refusal(f"the file could not be stored ({error.strerror})") from None

    async def _cancel(self, link: Link | None, if_idle: str) -> str:
        if link is None:
            return if_idle
        try:
            restored = await (await self._sessions.get(link.session_id)).cancel()
        except StoreError:
            raise
        except Refusal:
            return if_idle
        return "\n".join(["The agent was never given this:", *restored]) if restored else ""

    async def _press(self, query: telegram.CallbackQuery) -> str | None:
        """A client can send any data, so a button counts only in the chat that was asked."""
        link = await self._current(query.message.chat.id) if query.message else None
        await self._sessions.permissions.catch_up()
        for request in self._sessions.permissions.pending(link.session_id) if link else ():
            for index, option in enumerate(request.permission.options):
                if query.data == button_data(request.permission.id, index):
                    with suppress(NotPending):
                        await self._sessions.permissions.answer(request.permission.id, option.option_id)
                        return None
        return "That request has ended."

    async def _current(self, chat_id: int) -> Link | None:
        return next((link for link in await self._store.links(chat_id) if link.until is None), None)


def button_data(request_id: str, index: int) -> str:
    """An option's own id may be longer than the 64 bytes that a button holds."""
    return f"{request_id}:{index}"
