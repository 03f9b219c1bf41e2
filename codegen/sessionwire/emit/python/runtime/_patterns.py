"""JSON Schema's regular expressions, which are ECMA-262's, on Python's engine where it can run them."""

import re
import sys
import unicodedata
from collections.abc import Callable
from functools import cache, cached_property
from importlib import import_module
from itertools import groupby
from typing import Any

from ._base import Limit, without_surrogates

_TOKEN = re.compile(
    r"\\[pPu]\{[^}]*\}|\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\c[A-Za-z]|\\.|\(\?<(?![=!])|\[\^?|.",
    re.DOTALL,
)
_OUTSIDE_CLASS = {".": r"[^\n\r\u2028\u2029]", "$": r"\Z", "(?<": "(?P<", r"\B": r"(?!\b)"}
_LONG_NAMES = {
    "Letter": "L",
    "Lowercase_Letter": "Ll",
    "Uppercase_Letter": "Lu",
    "Mark": "M",
    "Number": "N",
    "Decimal_Number": "Nd",
    "Punctuation": "P",
    "Symbol": "S",
    "Separator": "Z",
}


class Matches(Limit):
    """A string must match `pattern` somewhere. `demand` says so in words, to follow "must"."""

    def __init__(self, pattern: str, demand: str | None = None) -> None:
        self._pattern = pattern
        self._demand = demand or f"match {pattern}"

    @cached_property
    def native(self) -> re.Pattern[str] | None:
        """None if Python has no equal for some part of the pattern."""
        try:
            return re.compile(_translate(self._pattern), re.ASCII)
        except (re.error, ValueError, OverflowError):
            return None

    @cached_property
    def search(self) -> Callable[[str], object]:
        return self.native.search if self.native else _on_regress(self._pattern)

    def enforce(self, value: Any) -> None:
        if isinstance(value, str) and self.search(value) is None:
            raise ValueError(f"must {self._demand}")


def _on_regress(pattern: str) -> Callable[[str], object]:
    """An ECMA-262 engine, on which the package depends only if one of its patterns needs it."""
    strict = re.sub(r"\\([\W_])", lambda needless: f"\\u{{{ord(needless[1]):x}}}", pattern)
    regex = import_module("regress").Regex(strict, "u")
    return lambda text: regex.find(without_surrogates(text))


def _translate(pattern: str) -> str:
    parts: list[str] = []
    in_class = False
    for token in _TOKEN.findall(pattern):
        if re.fullmatch(r"\\[k1-9]", token):
            raise re.error("a backreference to a group that did not match would fail")
        if token in (r"\s", r"\S") or token.startswith((r"\p{", r"\P{")):
            parts.append(_ranges(token) if in_class else f"[{_ranges(token)}]")
        elif len(token) > 2 and token[0] == "\\":
            parts.append(_long_escape(token))
        elif not in_class:
            in_class = token.startswith("[")
            parts.append(_OUTSIDE_CLASS.get(token, token))
        elif token == "]":
            in_class = False
            parts.append({"[": r"^\s\S]", "[^": r"\x00-\U0010ffff]"}.get(parts[-1], "]"))
        else:
            doubled = token == parts[-1] == "-"
            parts.append(f"\\{token}" if token in ("[", "[^", "&", "|", "~") or doubled else token)
    return "".join(parts)


def _long_escape(token: str) -> str:
    if token[1] == "c":
        code = ord(token[2]) % 32
    elif token[2] == "{":
        code = int(token[3:-1], 16)
    else:
        code = ord(bytes.fromhex(token.replace("\\u", "")).decode("utf-16-be"))
    return f"\\U{code:08x}"


@cache
def _ranges(token: str) -> str:
    """The inside of a character class that means `\\s`, `\\p{...}` or their opposites."""
    name = token[3:-1].removeprefix("General_Category=").removeprefix("gc=")
    category = _LONG_NAMES.get(name, name)
    if token[1] in "pP" and not re.fullmatch("[LMNPSZC][a-z]?", category):
        raise re.error(f"{token} is not a general category")

    def is_member(code: int) -> bool:
        if token[1] in "pP":
            return unicodedata.category(chr(code)).startswith(category)
        return chr(code) in "\t\n\v\f\r\u2028\u2029\ufeff" or unicodedata.category(chr(code)) == "Zs"

    last = 0xFFFF if token[1] in "sS" else sys.maxunicode
    ranges = []
    for member, run in groupby(range(last + 1), is_member):
        if member == token[1].islower():
            codes = list(run)
            ranges.append(f"\\U{codes[0]:08x}-\\U{sys.maxunicode if codes[-1] == last else codes[-1]:08x}")
    return "".join(ranges)
