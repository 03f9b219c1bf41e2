"""Reads server-sent events."""

import re

from ._channel import MAX_INCOMING_BYTES
from ._errors import ClientError

_LINE_END = re.compile(rb"\r\n|\r|\n")


class EventReader:
    """Takes a stream in any pieces, and gives the data of each event that is complete."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._data = bytearray()
        self._after_cr = False
        self._is_first = True

    def feed(self, chunk: bytes) -> list[str]:
        if not chunk:
            return []
        *ended, rest = _LINE_END.split(chunk.removeprefix(b"\n") if self._after_cr else chunk)
        self._after_cr = chunk.endswith(b"\r")
        events = []
        for piece in ended:
            line, self._line = self._line + piece, bytearray()
            if self._is_first:
                line, self._is_first = line.removeprefix(b"\xef\xbb\xbf"), False
            name, _, value = line.partition(b":")
            if name == b"data":
                self._data += value.removeprefix(b" ") + b"\n"
            elif not line:
                if data := self._data[:-1]:
                    events.append(data.decode(errors="replace"))
                self._data.clear()
        self._line += rest
        if len(self._line) + len(self._data) > MAX_INCOMING_BYTES:
            raise ClientError(f"the server sent an event of over {MAX_INCOMING_BYTES} bytes")
        return events
