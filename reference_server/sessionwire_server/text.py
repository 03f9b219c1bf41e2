"""Making text from outside safe to store and to send."""

import re
from typing import Any

MAX_STORED_DEPTH = 64
"""Clients refuse a frame of more than 100 levels, and a replay wraps what was stored in several more."""

_SURROGATE = re.compile("[\ud800-\udfff]")
# What JavaScript's `trim` removes. Python's `strip` takes some control characters too, and leaves the BOM.
_BLANKS = "\t\n\v\f\r \xa0\u1680\u2028\u2029\u202f\u205f\u3000\ufeff" + "".join(
    map(chr, range(0x2000, 0x200B))
)


def is_clean(text: str) -> bool:
    """Whether UTF-8 can hold it. JSON escapes and file names can both smuggle in half a surrogate pair."""
    return text.isascii() or not _SURROGATE.search(text)


def clean(text: str) -> str:
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def clean_json(value: Any, depth: int = 1) -> Any:
    """The same JSON value, with every string cleaned. Raises `ValueError` if it is too deep to be stored."""
    match value:
        case str():
            return clean(value)
        case list() | tuple() | dict() if depth > MAX_STORED_DEPTH:
            raise ValueError(f"the data nests more than {MAX_STORED_DEPTH} levels deep")
        case list() | tuple():
            return [clean_json(item, depth + 1) for item in value]
        case dict():
            return {clean(str(key)): clean_json(item, depth + 1) for key, item in value.items()}
    return value


def trim(text: str) -> str:
    return text.strip(_BLANKS)


def shorten(text: str, limit: int = 200) -> str:
    return text if len(text) <= limit else text[:limit] + "…"


def describe(error: BaseException) -> str:
    return clean(str(error)) or type(error).__name__
