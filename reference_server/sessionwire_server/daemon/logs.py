"""The log: a record to a line, as text or JSON. A record's fields are what it was given as `extra`."""

import json
import logging
import re
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

from sessionwire_server.daemon.secrets import mask, secrets_of
from sessionwire_server.errors import StoreError
from sessionwire_server.settings import Settings

_NOT_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
_BARE = re.compile(r"[\w./:@+,-]+", re.ASCII)


def configure(settings: Settings) -> None:
    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(settings))
    # Below warnings, libraries log headers, addresses with their queries, and frames.
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
    logging.captureWarnings(True)
    logging.getLogger("sessionwire").setLevel(level)
    logging.getLogger("uvicorn.error").setLevel(max(level, logging.WARNING))
    logging.getLogger("uvicorn.error").addFilter(_is_news)


class Formatter(logging.Formatter):
    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._as_json = settings.log_format == "json"
        self._debugging = settings.log_level == "debug"
        self._secrets = secrets_of(settings)

    def format(self, record: logging.LogRecord) -> str:
        time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")[:-6] + "Z"
        message = self._safe(record.getMessage().strip())
        fields = {
            name: self._safe(value)
            for name, value in vars(record).items()
            if name not in _NOT_FIELDS and value is not None
        }
        error = record.exc_info[1] if record.exc_info else None
        trace = [self._safe(line) for line in self._trace(error, set())]
        if self._as_json:
            head = {
                "time": time,
                "level": record.levelname.lower(),
                "logger": record.name,
                "message": message,
            }
            return json.dumps(head | fields | head | ({"traceback": "\n".join(trace)} if trace else {}))
        pairs = (f"{name}={_quoted(value)}" for name, value in fields.items())
        first = " ".join([time, record.levelname, message, *pairs])
        return "\n    ".join(map(printable, [first, *trace]))

    def _safe(self, value: object) -> Any:
        return value if isinstance(value, int | float) else mask(str(value), self._secrets)

    def _trace(self, error: BaseException | None, seen: set[int]) -> Iterator[str]:
        """An exception's own words may quote a prompt, so most are given only when debugging."""
        if error is None or id(error) in seen:
            return
        seen.add(id(error))
        members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
        for earlier in (error.__cause__ or error.__context__, *members):
            yield from self._trace(earlier, seen)
        yield "Traceback (most recent call last):"
        yield from "".join(traceback.format_tb(error.__traceback__)).splitlines()
        quotable = self._debugging or isinstance(error, OSError | ImportError | StoreError)
        yield type(error).__name__ + (f": {error}" if quotable else "")


def printable(text: str) -> str:
    """With control characters escaped, text can neither forge a line nor drive a terminal."""
    if text.isprintable():
        return text
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def _quoted(value: object) -> str:
    return (
        value if isinstance(value, str) and _BARE.fullmatch(value) else json.dumps(value, ensure_ascii=False)
    )


def _is_news(record: logging.LogRecord) -> bool:
    """uvicorn logs a traceback for a text frame that is not UTF-8, though it has dealt with it."""
    return not str(record.msg).startswith("Invalid UTF-8 sequence")
