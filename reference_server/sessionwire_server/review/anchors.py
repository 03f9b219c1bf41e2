"""Whether a quote is in a text. Positions only say which occurrence is meant, so they play no part."""

from itertools import accumulate

from sessionwire_server.review import markdown

SIMILARITY = 0.75
MAX_LOOSE_CHARACTERS = 4096
"""A longer quote must be in the source, white space aside."""
_RENDERED_CHARACTERS = 4 * MAX_LOOSE_CHARACTERS
"""Markdown is slow to read, so of a long text only the likeliest part is."""
_GRAM = 3


def resolves(quote: str, text: str) -> bool:
    """The quote may be from the source or from the rendered page, span blocks, or be slightly off."""
    wanted = _squeezed(quote)
    if not wanted:
        return False
    if wanted in _squeezed(text):
        return True
    if len(quote) > MAX_LOOSE_CHARACTERS:
        return False
    start = max(_likeliest(wanted, text) - (_RENDERED_CHARACTERS - len(wanted)) // 2, 0)
    part = text[start : start + _RENDERED_CHARACTERS]
    shown, bare = _squeezed(markdown.rendered(part)), _squeezed(markdown.rendered(quote))
    if wanted in shown or (bare and bare in shown):
        return True
    return _is_near(wanted, shown) or _is_near(wanted, _squeezed(part))


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _likeliest(quote: str, text: str) -> int:
    """The start of the quote-long stretch that shares the most runs of three characters with the quote."""
    grams = {quote[at : at + _GRAM] for at in range(len(quote))}
    hits = [0, *accumulate(text[at : at + _GRAM] in grams for at in range(len(text)))]
    size = min(len(quote), len(text))
    inner = max(size - _GRAM + 1, 0)
    return max(range(len(text) - size + 1), key=lambda at: hits[at + inner] - hits[at])


def _is_near(quote: str, text: str) -> bool:
    start = _likeliest(quote, text)
    return common_length(quote, text[start : start + len(quote)]) >= SIMILARITY * len(quote)


def common_length(a: str, b: str) -> int:
    """That of the longest common subsequence, a row of the table at a time, as the bits of one integer.

    `difflib` takes seconds over a few hundred characters that repeat.
    """
    places: dict[str, int] = {}
    for at, character in enumerate(a):
        places[character] = places.get(character, 0) | 1 << at
    row = full = (1 << len(a)) - 1
    for character in b:
        matched = row & places.get(character, 0)
        row = ((row + matched) | (row - matched)) & full
    return len(a) - row.bit_count()
