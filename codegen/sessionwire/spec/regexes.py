"""Runs the few patterns that jsonschema-rs reads differently from ECMA-262."""

import re
from collections.abc import Callable

_ESCAPE = re.compile(r"\\(.)", re.DOTALL)


def is_misread(pattern: str) -> bool:
    """Its word boundaries are Unicode's, and its backreferences outlive a repetition."""
    return any(char in "bB<>k123456789" for char in _ESCAPE.findall(pattern))


def searcher(pattern: str) -> Callable[[str], bool]:
    """Whether a string, free of lone surrogates, has a match. Raises `ValueError` for a bad pattern."""
    import regress

    # Unicode mode refuses a needless escape, such as `\#`, which validators let pass.
    strict = _ESCAPE.sub(
        lambda found: found[0] if found[1].isalnum() else f"\\u{{{ord(found[1]):x}}}", pattern
    )
    try:
        regex = regress.Regex(strict, "u")
    except regress.RegressError as error:
        raise ValueError(str(error)) from None
    return lambda text: regex.find(text) is not None
