"""The patterns that `syntax` and `trimmed` stand for, and the way back from a pattern to words."""

import re
from collections.abc import Mapping
from typing import Any

_HEX = "[0-9a-fA-F]"
_LEAP_YEAR = "(?:[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:0[48]|[2468][048]|[13579][26])00)"
_DAY = "(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)"
_YEAR = "(?:[1-9][0-9]{3}|0[1-9][0-9]{2}|00[1-9][0-9]|000[1-9])"
_TIME = r"(?:[01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9](?:\.[0-9]{1,9})?"
_ATOM = "[A-Za-z0-9_'+-]+"
_EDGE, _INNER = "[A-Za-z0-9]", "[A-Za-z0-9-]"
# At most 63 characters. Two hyphens after the first two are kept for `xn--` (RFC 5890).
_LONG_LABEL = f"(?:{_EDGE}{_INNER}(?:{_EDGE}{_INNER}|-{_EDGE})|xn--){_INNER}{{0,58}}{_EDGE}"
_LABEL = f"(?:{_EDGE}(?:{_INNER}{{0,2}}{_EDGE})?|{_LONG_LABEL})"


def _in_url(also: str) -> str:
    return f"(?:[A-Za-z0-9._~!$&'()*+,;={also}-]|%{_HEX}{{2}})"


_AUTHORITY = rf"(?:{_in_url(':')}*@)?(?:{_in_url('')}+|\[[0-9a-fA-F:.]+\])(?::[0-9]{{0,5}})?"
_AFTER_HOST = f"(?:[/?]{_in_url(':@/?')}*)?(?:#{_in_url(':@/?')}*)?"

SYNTAXES = {
    # name: (its `format`, its `pattern`)
    "uuid": ("uuid", f"^{_HEX}{{8}}-{_HEX}{{4}}-{_HEX}{{4}}-{_HEX}{{4}}-{_HEX}{{12}}$"),
    "email": ("email", rf"^(?=[^@]{{1,64}}@){_ATOM}(?:\.{_ATOM})*@(?:{_LABEL}\.)+[A-Za-z]{{2,63}}$"),
    "url": ("uri", f"^[A-Za-z][A-Za-z0-9+.-]*://{_AUTHORITY}{_AFTER_HOST}$"),
    "utc-time": ("date-time", f"^(?:{_YEAR}-{_DAY}|{_LEAP_YEAR}-02-29)T{_TIME}Z$"),
}


_IN_WORDS = {
    "uuid": "a UUID",
    "email": "an email address",
    "url": "a URL",
    "utc-time": "a time in UTC, with `Z`",
}


def trimmed_pattern(least: int, most: int | None) -> str:
    if most == 0:
        return r"^\s*$"
    rest = "" if most == 1 else rf"(?:[\s\S]{{{max(least - 2, 0)},{'' if most is None else most - 2}}}\S)"
    text = rf"\S{rest}{'?' * bool(rest and least < 2)}\s*"
    return rf"^\s*{text}$" if least else rf"^\s*(?:{text})?$"


def trimmed_lengths(keywords: Mapping[str, Any]) -> tuple[int, int | None] | None:
    """The bounds that a shape's pattern was made from, if `trimmed` made it."""
    pattern, least = keywords.get("pattern", ""), keywords.get("minLength", 0)
    stated = [int(digits) + 2 for digits in re.findall(r",([0-9]{1,3})\}", pattern)]
    return next(
        ((least, most) for most in (None, 0, 1, *stated) if trimmed_pattern(least, most) == pattern), None
    )


def in_words(keywords: Mapping[str, Any]) -> dict[str, str]:
    """For each keyword that `syntax` or `trimmed` accounts for, what to say in its place."""
    for name, (usual, pattern) in SYNTAXES.items():
        if keywords.get("pattern") == pattern:
            return {"pattern": _IN_WORDS[name]} | ({"format": ""} if keywords.get("format") == usual else {})
    if lengths := trimmed_lengths(keywords):
        span = f"{lengths[0]} or more" if lengths[1] is None else f"{lengths[0]} to {lengths[1]}"
        return {"minLength": "", "pattern": f"{span} characters once trimmed"}
    return {}


def pattern_demand(keywords: Mapping[str, Any]) -> str | None:
    """What follows "must" in an error, if `syntax` or `trimmed` made the shape's pattern."""
    words = in_words(keywords).get("pattern")
    return words and f"{'be' if words in _IN_WORDS.values() else 'have'} {words}"
