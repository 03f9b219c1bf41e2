"""The bridge's line protocol, and text that is safe to show. There is no I/O here."""

import codecs
import json
import re
from typing import TypeVar

from pydantic import BaseModel

import sessionwire_protocol as wire

PREFIX = "mirab-say "
MAX_LINE = 7 * 64 * 1024
"""The longest message with every byte escaped, and room to spare."""

_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")

Line = TypeVar("Line", bound=BaseModel)


def printable(text: str) -> str:
    """Of the control characters, only tab and line feed stay."""
    return _UNSAFE.sub("\ufffd", text)


def one_line(text: str) -> str:
    return printable(text).replace("\n", "\ufffd")


def to_agent(message: wire.ChannelMessage) -> bytes:
    """In printable ASCII, so that a terminal takes none of it for a signal or an edit."""
    line = wire.ChannelLineToAgent(id=message.id, from_=message.from_, text=message.text)
    return json.dumps(line.model_dump(by_alias=True), separators=(",", ":")).encode() + b"\n"


def from_agent(line: str) -> wire.ChannelLineFromAgent | None:
    return _parse(wire.ChannelLineFromAgent, line.removeprefix(PREFIX)) if line.startswith(PREFIX) else None


def is_echo(line: str) -> bool:
    return _parse(wire.ChannelLineToAgent, line) is not None


def _parse(model: type[Line], text: str) -> Line | None:
    try:
        return model.model_validate(json.loads(text), by_name=False)
    except (ValueError, RecursionError):
        return None


class Splitter:
    """Bytes to lines. A character that is split between two chunks stays whole."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unfinished = ""

    def feed(self, chunk: bytes) -> list[str]:
        """An empty chunk is the end, and finishes the last line."""
        text = self._unfinished + self._decoder.decode(chunk, final=not chunk)
        *lines, rest = (text if chunk or not text else text + "\n").split("\n")
        self._unfinished = rest if len(rest) <= MAX_LINE else ""
        return [line.removesuffix("\r") for line in lines]
