"""Whether a quote is in a text. Positions only say which occurrence is meant, so they play no part."""

from difflib import SequenceMatcher
from itertools import accumulate

from sessionwire_server.review import markdown

SIMILARITY = 0.75
MAX_FUZZY_CHARACTERS = 512
"""A longer quote must be there as it is: comparing takes at least the square of the length."""
_GRAM = 3


def resolves(quote: str, text: str) -> bool:
    """The quote may be from the source or from the rendered page, span blocks, or be slightly off."""
    wanted = _squeezed(quote)
    if not wanted:
        return False
    source = _squeezed(text)
    if wanted in source:
        return True
    shown = _squeezed(markdown.rendered(text))
    if wanted in shown or ((bare := _squeezed(markdown.rendered(quote))) and bare in shown):
        return True
    return len(wanted) <= MAX_FUZZY_CHARACTERS and any(_is_near(wanted, each) for each in {source, shown})


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _is_near(quote: str, text: str) -> bool:
    """Compares it with the one stretch of the text that has the most runs of three characters in common."""
    grams = {quote[at : at + _GRAM] for at in range(len(quote))}
    hits = [0, *accumulate(text[at : at + _GRAM] in grams for at in range(len(text)))]
    size = min(len(quote), len(text))
    inner = max(size - _GRAM + 1, 0)
    start = max(range(len(text) - size + 1), key=lambda at: hits[at + inner] - hits[at])
    return SequenceMatcher(None, quote, text[start : start + size], autojunk=False).ratio() >= SIMILARITY
