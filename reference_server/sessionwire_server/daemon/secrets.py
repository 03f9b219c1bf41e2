"""Keeping secrets out of what is printed."""

import re
from collections.abc import Iterable

from pydantic import SecretStr

from sessionwire_server.settings import Settings

MASK = "********"

_ENDING = r"(?:key|token|secret|password|passwd|pwd|credentials?)"
_VALUE = r"""(?:"[^"]*"|'[^']*'|[^\s&]+)"""
_TELLTALES = [
    re.compile(r"(://[^\s:/]*:)(?:(?!://)\S)+(?=@)"),  # a URL's password
    re.compile(r"(://)[^\s:/@]+(?=@)"),  # or a token in place of its user
    re.compile(rf"(?i)({_ENDING}=){_VALUE}"),  # API_KEY=…, --token=…, ?password=…
    re.compile(rf"(?i)(?<!\S)(--[\w-]{{0,40}}{_ENDING}\s+)(?!or\s|-){_VALUE}"),
    re.compile(r"(?i)(\bBearer\s+)[\w.~+/=-]+"),
]
_TOO_LONG_FOR_CHANCE = 8


def secrets_of(settings: Settings) -> list[str]:
    return [value.get_secret_value() for _, value in settings if isinstance(value, SecretStr)]


def mask(text: str, known: Iterable[str] = ()) -> str:
    """Hide the `known` secrets, and whatever stands where secrets do in a URL or a command."""
    for secret in known:
        shape = "{}" if len(secret) >= _TOO_LONG_FOR_CHANCE else r"(?<!\w){}(?!\w)"
        text = re.sub(shape.format(re.escape(secret)), MASK, text)
    for telltale in _TELLTALES:
        text = telltale.sub(rf"\g<1>{MASK}", text)
    return text
