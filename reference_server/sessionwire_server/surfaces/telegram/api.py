"""The Bot API, at the pace that it allows. A call is tried until Telegram has taken or refused it."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from datetime import timedelta
from typing import Any, TypeVar
from urllib.parse import urlsplit

import telegram
from telegram import error as errors
from telegram.constants import FileSizeLimit
from telegram.request import HTTPXRequest

from sessionwire_server.addresses import is_loopback
from sessionwire_server.daemon.secrets import MASK
from sessionwire_server.errors import Refusal, StartupError
from sessionwire_server.surfaces.telegram.pieces import Piece
from sessionwire_server.surfaces.telegram.views import Upload
from sessionwire_server.text import shorten

CHAT_SECONDS = 1.0
"""Between two messages or edits in a chat. A group's limit is 20 a minute, and the bot's 30 a second."""
RETRY_SECONDS = 0.5
MAX_RETRY_SECONDS = 30.0
POLL_SECONDS = 30
_DOWNLOAD_ATTEMPTS = 5
_NO_PREVIEW = telegram.LinkPreviewOptions(is_disabled=True)  # Telegram would fetch what an agent wrote

T = TypeVar("T")
logger = logging.getLogger("sessionwire")


class Refused(Refusal):
    """Telegram will not do this, however often it is asked."""


class BadToken(StartupError):
    def __init__(self) -> None:
        super().__init__("Telegram refused the bot's token; BotFather can give you a new one")


class Api:
    def __init__(self, bot: telegram.Bot, secret: str) -> None:
        self.username = ""
        self._bot = bot
        self._secret = secret
        self._free_at: dict[int | None, float] = {}
        self._taken_over_at = 0.0
        self._failing = False

    def take_over(self) -> None:
        """The server that had the bot before may have sent to any chat a moment ago."""
        self._taken_over_at = time.monotonic()

    async def identify(self) -> None:
        try:
            self.username = (await self._call(self._bot.get_me)).username or ""
        except Refused as error:
            raise StartupError(f"Telegram refused the bot: {error}") from None

    async def updates(self, offset: int | None) -> list[telegram.Update]:
        """Asking confirms every update before `offset`. One that cannot be read comes back empty."""
        wanted = {"offset": offset, "timeout": POLL_SECONDS, "allowed_updates": ["message", "callback_query"]}
        try:
            # Not `get_updates`, with which one update that the library cannot read would block all others.
            found = await self._call(
                lambda: self._bot.do_api_request("getupdates", wanted, read_timeout=POLL_SECONDS + 10)
            )
        except Refused as error:
            raise StartupError(f"Telegram gives no updates: {error}") from None
        return [self._update(each) for each in found]

    async def download(self, file_id: str) -> bytes:
        """Raises `Refused`. It gives up, since later updates wait for it."""
        file = await self._call(lambda: self._bot.get_file(file_id), attempts=_DOWNLOAD_ATTEMPTS)
        if not (file.file_path or "").startswith(self._bot.base_file_url):  # the library would read the disk
            raise Refused("it has no address to download it from")
        try:
            return bytes(await self._call(file.download_as_bytearray, attempts=_DOWNLOAD_ATTEMPTS))
        except BadToken:  # the library's reading of any 404
            raise Refused("the file is no longer there") from None

    async def ready(self, chat_id: int) -> None:
        """Wait until the chat may be sent to."""
        await asyncio.sleep(self._taken_over_at + _interval(chat_id) - time.monotonic())
        while (wait := self._free_at.get(chat_id, 0) - time.monotonic()) > 0:  # noqa: ASYNC110 - a time
            await asyncio.sleep(wait)

    async def send(self, chat_id: int, piece: Piece, buttons: Sequence[tuple[str, str]] = ()) -> int:
        """The new message's id, or 0 if the chat cannot be sent it. A button is its label and its data."""
        rows = [[telegram.InlineKeyboardButton(label, callback_data=data)] for label, data in buttons]
        markup = telegram.InlineKeyboardMarkup(rows) if rows else None
        try:
            return await self._text(self._bot.send_message, chat_id, piece, reply_markup=markup)
        except Refused as error:
            logger.warning("telegram refused a message", extra={"chat": chat_id, "error": str(error)})
            return 0

    async def edit(self, chat_id: int, message_id: int, piece: Piece) -> bool:
        """It takes any buttons away. False if the message is gone."""
        try:
            await self._text(self._bot.edit_message_text, chat_id, piece, message_id=message_id)
        except Refused as error:
            return "not modified" in str(error)
        return True

    async def delete(self, chat_id: int, message_id: int) -> None:
        with suppress(Refused):
            await self._call(lambda: self._bot.delete_message(chat_id, message_id), chat_id)

    async def upload(self, chat_id: int, file: Upload) -> None:
        """A picture that Telegram will not take as a photo goes as a file."""
        try:
            size = file.path.stat().st_size
            if size > FileSizeLimit.FILESIZE_UPLOAD:
                raise Refused("a bot may send at most 50 MB")
            content, name = await asyncio.to_thread(file.path.read_bytes), file.name
            if file.is_image and size <= FileSizeLimit.PHOTOSIZE_UPLOAD:
                with suppress(Refused):
                    await self._call(lambda: self._bot.send_photo(chat_id, content, filename=name), chat_id)
                    return
            await self._call(lambda: self._bot.send_document(chat_id, content, filename=name), chat_id)
        except (Refused, OSError) as error:
            reason = error.strerror if isinstance(error, OSError) else error
            await self.send(chat_id, Piece(f"{shorten(file.name)} could not be sent: {reason}."))

    async def typing(self, chat_id: int) -> None:
        with suppress(Refused):
            await self._call(lambda: self._bot.send_chat_action(chat_id, "typing"), attempts=1)

    async def acknowledge(self, query_id: str, text: str | None) -> None:
        """Stop a button's spinner. That is soon too late to matter, so it is tried once."""
        with suppress(Refused):
            await self._call(lambda: self._bot.answer_callback_query(query_id, text), attempts=1)

    def _update(self, data: dict[str, Any]) -> telegram.Update:
        try:
            return telegram.Update.de_json(data, self._bot)
        except Exception:
            logger.warning("telegram sent an update that cannot be read", extra={"update": data["update_id"]})
            return telegram.Update(data["update_id"])

    async def _text(
        self, method: Callable[..., Awaitable[Any]], chat_id: int, piece: Piece, **more: Any
    ) -> int:
        more |= {"chat_id": chat_id, "text": piece.text, "link_preview_options": _NO_PREVIEW}
        entities = [
            telegram.MessageEntity(
                style.type,
                style.start,
                style.end - style.start,
                url=style.detail if style.type == "text_link" else None,
                language=style.detail if style.type == "pre" else None,
            )
            for style in piece.styles
        ]
        try:
            message = await self._call(lambda: method(entities=entities, **more), chat_id)
        except Refused as error:
            if not entities or "not modified" in str(error):
                raise
            message = await self._call(lambda: method(**more), chat_id)  # a link that it dislikes, say
        return int(message.message_id)

    async def _call(
        self,
        request: Callable[[], Awaitable[T]],
        chat_id: int | None = None,
        *,
        attempts: float = float("inf"),
    ) -> T:
        """The library's errors may quote the token, so none of them leaves here."""
        delay = RETRY_SECONDS
        while True:
            if chat_id is not None:
                await self._take_turn(chat_id)
            try:
                result = await request()
            except (errors.InvalidToken, errors.EndPointNotFound):
                raise BadToken from None
            except errors.RetryAfter as error:
                asked = error.retry_after
                wait = asked.total_seconds() if isinstance(asked, timedelta) else asked
                reason = "too many requests"
            except errors.TelegramError as error:
                reason = shorten(error.message.replace(self._secret, MASK))
                if _is_final(error):
                    raise Refused(reason) from None
                if not self._failing:
                    logger.warning("telegram cannot be reached; trying again", extra={"error": reason})
                self._failing, wait, delay = True, delay, min(2 * delay, MAX_RETRY_SECONDS)
            else:
                if self._failing:
                    logger.info("telegram is back")
                self._failing = False
                return result
            finally:
                if chat_id is not None:
                    self._free_at[chat_id] = time.monotonic() + _interval(chat_id)
            if (attempts := attempts - 1) <= 0:
                raise Refused(reason)
            await asyncio.sleep(wait)

    async def _take_turn(self, chat_id: int) -> None:
        await self.ready(chat_id)
        now = time.monotonic()
        turn = max(now, self._free_at.get(None, 0))
        self._free_at[None] = turn + CHAT_SECONDS / 25
        await asyncio.sleep(turn - now)


def _interval(chat_id: int) -> float:
    return CHAT_SECONDS * (3 if chat_id < 0 else 1)


def _is_final(error: errors.TelegramError) -> bool:
    if isinstance(error, errors.Conflict):  # any other is a second poller, which may go away
        return "webhook" in error.message.lower()
    refused = isinstance(error, errors.BadRequest | errors.Forbidden | errors.ChatMigrated)
    return refused or "too large" in error.message.lower()  # the library takes a 413 for a network's fault


@asynccontextmanager
async def connect(token: str, base_url: str) -> AsyncIterator[Api]:
    secret, base_url = token.partition(":")[2], base_url.rstrip("/")

    def hide(record: logging.LogRecord) -> bool:
        """The token is in every address, and both libraries log those to whoever mounts the server."""
        record.msg, record.args = record.getMessage().replace(secret, MASK), ()
        return True

    loggers = [logging.getLogger(name) for name in ("httpx", "telegram.Bot", "telegram.request.BaseRequest")]
    for each in loggers:
        each.addFilter(hide)
    try:
        options = {"trust_env": not is_loopback(urlsplit(base_url).hostname or "")}
        request = HTTPXRequest(
            read_timeout=30, media_write_timeout=120, pool_timeout=30, httpx_kwargs=options
        )
        async with request:
            yield Api(
                telegram.Bot(token, f"{base_url}/bot", f"{base_url}/file/bot", request, request), secret
            )
    finally:
        for each in loggers:
            each.removeFilter(hide)
