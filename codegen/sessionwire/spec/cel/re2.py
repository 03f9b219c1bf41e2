"""Translates RE2, the syntax of `matches`, to ECMA-262 in Unicode mode, which every target then runs."""

import re
from functools import cache, lru_cache
from importlib import import_module
from typing import Any

_WORD = "0-9A-Za-z_"
_PERL_CLASSES = {"d": "0-9", "s": r"\t\n\f\r ", "w": _WORD}
_POSIX_CLASSES = {
    "alnum": "0-9A-Za-z",
    "alpha": "A-Za-z",
    "ascii": r"\x00-\x7f",
    "blank": r"\t ",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-\/:-@\[-`\{-~",
    "space": r"\t-\r ",
    "upper": "A-Z",
    "word": _WORD,
    "xdigit": "0-9A-Fa-f",
}
_CONTROLS = dict(zip("afnrtv", "\a\f\n\r\t\v", strict=True))
_ANCHORS = {"A": "^", "z": "$", "b": r"\b", "B": r"\B"}
_MAX_REPEAT = 1000
_MAX_DEPTH = 64

_Class = tuple[str, bool]
"""What stands between the brackets of a character class, and whether its complement is meant."""


class PatternError(ValueError):
    pass


@lru_cache(maxsize=512)
def compiled(pattern: str) -> Any:
    return _regex(to_ecma(pattern))


def to_ecma(pattern: str) -> str:
    """A pattern that needs no flag but `u`. Raises `PatternError`."""
    reader = _Reader(pattern)
    translated = reader.alternatives(frozenset(), 0)
    if reader.offset < len(pattern):
        raise reader.error("`)` closes nothing")
    return translated or "(?:)"


def _regex(ecma: str, flags: str = "u") -> Any:
    regress = import_module("regress")
    try:
        return regress.Regex(ecma, flags)
    except regress.RegressError as error:
        raise PatternError(f"the regular expression cannot be compiled: {error}") from None


def _escaped(char: str) -> str:
    if char in "^$\\.*+?()[]{}|/":
        return "\\" + char
    return char if " " <= char <= "~" and char != "-" else f"\\u{{{ord(char):x}}}"


@cache
def _cased() -> list[str]:
    return [char for char in map(chr, range(0x20000)) if char.lower() != char or char.upper() != char]


@lru_cache(maxsize=512)
def _in_any_case(members: str) -> str:
    """ECMA-262 engines may have no way to ignore case in only a part of a pattern."""
    exact, loose = _regex(f"[{members}]"), _regex(f"[{members}]", "iu")
    return members + "".join(_escaped(char) for char in _cased() if loose.find(char) and not exact.find(char))


def _one_of(classes: list[_Class], flags: frozenset[str], negated: bool = False) -> str:
    included = "".join(members for members, complement in classes if not complement)
    parts = [(included, False)] * bool(included) + [each for each in classes if each[1]]
    if "i" in flags:
        parts = [(_in_any_case(members), complement) for members, complement in parts]
    if len(parts) == 1:
        return f"[{'^' * (parts[0][1] != negated)}{parts[0][0]}]"
    options = "|".join(f"[{'^' * complement}{members}]" for members, complement in parts)
    return rf"(?:(?{'!' if negated else '='}{options})[\s\S])"


class _Reader:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.offset = 0

    def take(self, form: str) -> re.Match[str] | None:
        if found := re.compile(form, re.ASCII | re.DOTALL).match(self.pattern, self.offset):
            self.offset = found.end()
        return found

    def error(self, cause: str) -> PatternError:
        return PatternError(f"`{self.pattern:.80}` is not an RE2 regular expression: {cause}")

    def alternatives(self, flags: frozenset[str], depth: int) -> str:
        if depth > _MAX_DEPTH:
            raise self.error(f"it has more than {_MAX_DEPTH} levels of groups")
        parts: list[str] = []
        repeatable = False
        while self.offset < len(self.pattern) and self.pattern[self.offset] != ")":
            if repeat := self.take(r"([*+?]|\{(\d+)(?:,(\d*))?\})\??"):
                counts = [int(count) for count in repeat.groups()[1:] if count]
                if not repeatable or counts != sorted(counts) or max(counts, default=0) > _MAX_REPEAT:
                    raise self.error(f"`{repeat[0]}` is a bad repetition")
                is_anchor = parts[-1].startswith(("^", "$", r"\b", r"\B", "(?<!", "(?!"))
                parts[-1] = (f"(?:{parts[-1]})" if is_anchor else parts[-1]) + repeat[1]
                repeatable = False
            elif self.take(r"\|"):
                parts.append("|")
                repeatable = False
            elif change := self.take(r"\(\?(?!\))([imsU]*)(?:-([imsU]+))?\)"):
                flags = flags.union(change[1]).difference(change[2] or "")
            elif quoted := self.take(r"\\Q(.*?)(?:\\E|\Z)"):
                parts += (self.literal(char, flags) for char in quoted[1])
                repeatable = repeatable or bool(quoted[1])
            else:
                parts.append(self.atom(flags, depth))
                repeatable = True
        return "".join(parts)

    def atom(self, flags: frozenset[str], depth: int) -> str:
        if group := self.take(r"\((?:\?P?<\w+>|\?([imsU]*)(?:-([imsU]+))?:|(?!\?))"):
            inside = self.alternatives(flags.union(group[1] or "").difference(group[2] or ""), depth + 1)
            if not self.take(r"\)"):
                raise self.error("`(` is never closed")
            return f"(?:{inside})"
        if other := self.take(r"\(\?<?.?"):
            raise self.error(f"there is no `{other[0]}`")
        if opening := self.take(r"\[\^?"):
            return _one_of(self.members(), flags, negated=opening[0] == "[^")
        if self.take(r"\."):
            return r"[\s\S]" if "s" in flags else r"[^\n]"
        if edge := self.take(r"[$^]"):
            return {"^": r"(?<![^\n])", "$": r"(?![^\n])"}[edge[0]] if "m" in flags else edge[0]
        if anchor := self.take(r"\\([AzbB])"):
            return _ANCHORS[anchor[1]]
        if named := self.named_class():
            return _one_of([named], flags)
        return self.literal(self.character(), flags)

    def literal(self, char: str, flags: frozenset[str]) -> str:
        return _one_of([(_escaped(char), False)], flags) if "i" in flags else _escaped(char)

    def members(self) -> list[_Class]:
        classes: list[_Class] = []
        while not (classes and self.take(r"\]")):
            if posix := self.take(r"\[:(\^?)(\w*):\]"):
                if posix[2] not in _POSIX_CLASSES:
                    raise self.error(f"there is no `{posix[0]}`")
                classes.append((_POSIX_CLASSES[posix[2]], bool(posix[1])))
            elif named := self.named_class():
                classes.append(named)
            else:
                low = self.character()
                high = self.character() if self.take(r"-(?!\])") else low
                if high < low:
                    raise self.error(f"`{low}-{high}` is a bad range")
                classes.append((_escaped(low) + (f"-{_escaped(high)}" if high > low else ""), False))
        return classes

    def named_class(self) -> _Class | None:
        if perl := self.take(r"\\([dswDSW])"):
            return _PERL_CLASSES[perl[1].lower()], perl[1].isupper()
        if not (found := self.take(r"\\([pP])(?:(\w)|\{(\^?)([\w=]+)\})")):
            return None
        name = found[2] or found[4]
        for members in (rf"\p{{{name}}}", rf"\p{{Script={name}}}"):
            try:
                _regex(members)
            except PatternError:
                continue
            return members, (found[1] == "P") != bool(found[3])
        raise self.error(f"there is no `{found[0]}`")

    def character(self) -> str:
        if plain := self.take(r"([^\\])|\\([^0-9A-Za-z\x80-\U0010ffff])"):
            return plain[1] or plain[2]
        if control := self.take(r"\\([afnrtv])"):
            return _CONTROLS[control[1]]
        if octal := self.take(r"\\(0[0-7]{0,2}|[1-7][0-7]{1,2})"):
            return chr(int(octal[1], 8))
        code = self.take(r"\\(?:[xu]\{([\da-fA-F]+)\}|x([\da-fA-F]{2})|u([\da-fA-F]{4}))")
        if code and (point := int(code[1] or code[2] or code[3], 16)) <= 0x10FFFF:
            return chr(point)
        rest = code[0] if code else self.pattern[self.offset : self.offset + 2]
        raise self.error(f"there is no `{rest}`" if rest else "`[` is never closed")
