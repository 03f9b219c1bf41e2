"""A `pattern` as a literal for JavaScript's Unicode mode, which is strict about syntax."""

import re

from sessionwire.spec import regexes

_QUANTIFIER = re.compile(r"(?:\{\d+(?:,\d*)?\}|[*+?])[?+]?")
_TOKEN = re.compile(
    r"\\[pPux]\{[^}]*\}|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}|\\c[A-Za-z]|\\k<\w+>|\\."
    rf"|\(\?(?:[:=!]|<[=!]|P?<\w+>)?|{_QUANTIFIER.pattern}|\[\^?|.",
    re.DOTALL,
)
_ECMA_ESCAPE = re.compile(r"\\(?:[dDwWsSbBfnrtv0-9]|[pPu]\{.+|u\w{4}|x\w\w|c\w|k<.+)")
_CLASS_ESCAPE = re.compile(r"\\[dDwWsSpP]")
_READ_TWO_WAYS = re.compile(r"\[\^?\]|\{,\d*\}")


class PatternError(ValueError):
    def __init__(self, token: str) -> None:
        super().__init__(f"`{token}` in a regular expression has no exact equivalent in JavaScript")


def from_ecma(pattern: str) -> str:
    return f"/{_translate(pattern)}/u"


def _translate(pattern: str) -> str:
    parts: list[str] = []
    in_class, previous = False, ""
    for found in _TOKEN.finditer(pattern):
        token = found[0]
        if in_class and token == "-" and _is_false_range(pattern, found, previous):
            raise PatternError(previous + token)
        if not in_class and token.startswith("(?<") and token.endswith(">") and token in parts:
            raise PatternError(token)  # Only recent engines let two groups share a name.
        if not in_class and (unclear := _unclear(pattern, found, previous)):
            raise PatternError(unclear)
        parts.append(_piece(token, in_class))
        in_class = token != "]" if in_class else token.startswith("[")
        previous = token
    return "".join(parts) or "(?:)"


def _is_false_range(pattern: str, hyphen: re.Match[str], previous: str) -> bool:
    """As in `[\\w-.]`: a hyphen inside a class, beside something that is not one character."""
    at_an_edge = previous in ("[", "[^") or pattern.startswith("]", hyphen.end())
    return not at_an_edge and bool(
        _CLASS_ESCAPE.match(previous) or _CLASS_ESCAPE.match(pattern, hyphen.end())
    )


def _unclear(pattern: str, found: re.Match[str], previous: str) -> str | None:
    """Syntax that JavaScript refuses, or reads differently from the validators of other languages."""
    unrepeatable = previous in ("^", "$", r"\b", r"\B") or _QUANTIFIER.fullmatch(previous)
    if unrepeatable and _QUANTIFIER.fullmatch(found[0]):
        return previous + found[0]
    odd = _READ_TWO_WAYS.match(pattern, found.start())
    return odd[0] if odd else None


def _piece(token: str, in_class: bool) -> str:
    if token.startswith("\\") and len(token) > 1:
        return _escape(token, in_class)
    if not token.isprintable():
        return f"\\u{{{ord(token):x}}}"
    if in_class:
        return token
    if token == "(?" or (len(token) > 1 and token.endswith("+")):
        raise PatternError(token)
    return "\\" + token if token in "{}]/" else token.replace("(?P<", "(?<")


def _is_property(token: str) -> bool:
    try:
        regexes.searcher(token)
    except ValueError:
        return False
    return True


def _escape(token: str, in_class: bool) -> str:
    char = token[1]
    if not (char.isascii() and char.isalnum()):
        allowed = char in "^$\\.*+?()[]{}|/" or (char == "-" and in_class)
        return token if allowed else f"\\u{{{ord(char):x}}}"
    if token.startswith("\\x{"):
        return "\\u" + token[2:]
    if not _ECMA_ESCAPE.fullmatch(token) or (char in "pP" and not _is_property(token)):
        raise PatternError(token)
    return token
