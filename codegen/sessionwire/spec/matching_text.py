"""Guesses at text that matches a regular expression. Lookarounds are ignored, so test what comes out."""

import re
import string
from collections.abc import Iterator
from functools import lru_cache

_ATOM = re.compile(
    r"\[(?:\\.|[^\]\\])*\]|\\[pPu]\{[^}]*\}|\\u\w{4}|\\x\w\w|\\k<\w+>|\\.|\(\?<?[=!]|\((?:\?:|\?P?<\w+>)?|.",
    re.DOTALL,
)
_QUANTIFIER = re.compile(r"(?:([*+?])|\{(\d+)(,?)(\d*)\})\??")
_ALPHABET = string.ascii_letters + string.digits + string.punctuation + string.whitespace
_PROPERTIES = {"Lu": "A-Z", "L": "a-z", "N": "0-9", "P": "!", "S": "+", "Z": " "}
_LONGEST = 5000


def matching_text(pattern: str, repeats: int) -> Iterator[str]:
    """One guess for each of the first few alternatives, taking open quantifiers `repeats` times."""
    for choice in range(3):
        yield _Sampler(pattern, repeats, choice).alternatives()


class _Sampler:
    def __init__(self, pattern: str, repeats: int, choice: int) -> None:
        self.pattern = pattern
        self.repeats = repeats
        self.choice = choice
        self.offset = 0

    def alternatives(self) -> str:
        options = [""]
        while found := _ATOM.match(self.pattern, self.offset):
            self.offset = found.end()
            if found[0] == ")":
                break
            if found[0] == "|":
                options.append("")
            else:
                options[-1] += (self.atom(found[0]) * self.count())[:_LONGEST]
        return options[self.choice % len(options)]

    def atom(self, token: str) -> str:
        if token.startswith("("):
            inner = self.alternatives()
            return "" if token.endswith(("=", "!")) else inner
        if token in ("^", "$", r"\b", r"\B"):
            return ""
        return token if len(token) == 1 and token != "." else _character(token, self.choice)

    def count(self) -> int:
        found = _QUANTIFIER.match(self.pattern, self.offset)
        if not found:
            return 1
        self.offset = found.end()
        sign, least, comma, most = found.groups()
        if sign:
            return min(max(self.repeats, sign == "+"), 1 if sign == "?" else _LONGEST)
        return min(max(self.repeats, int(least)), int((most if comma else least) or _LONGEST), _LONGEST)


@lru_cache(maxsize=1024)
def _character(token: str, choice: int) -> str:
    """A character in the class or escape."""
    token = re.sub(r"\\u\{(\w+)\}", lambda found: rf"\U{found[1]:0>8}", token)
    ranges = re.sub(r"\\p\{(Lu|.)[^}]*\}", lambda found: _PROPERTIES.get(found[1], "a-z"), token)
    escaped = [chr(int(code, 16)) for code in re.findall(r"\\(?:[ux]|U00)([0-9a-fA-F]{2,6})", token)]
    try:
        test = re.compile(f"[{ranges}]" if token.startswith(r"\p") else ranges, re.ASCII)
    except re.error:
        return "a"
    fitting = [char for char in [*_ALPHABET, *token, *escaped] if test.fullmatch(char)]
    return fitting[min(choice, len(fitting) - 1)] if fitting else "a"
