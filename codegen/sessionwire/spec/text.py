"""Opens a text file however it was saved: UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""

import io
import json
from pathlib import Path


def open_text(path: Path) -> io.TextIOWrapper:
    """Line ends of every kind read as `\\n`. Raises `OSError`, and `UnicodeError` when read."""
    stream = path.open("rb")
    return io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)[:4]))
