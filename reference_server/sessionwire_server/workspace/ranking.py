"""Matching what a user has typed against names."""

from collections.abc import Iterable


def rank(query: str, names: Iterable[str]) -> list[str]:
    """The names that hold the query's characters in order, whatever their case, best match first."""
    wanted = query.casefold()
    scored = ((_distance(wanted, name.casefold()), len(name), name) for name in names)
    return [name for *_, name in sorted(score for score in scored if score[0] is not None)]


def _distance(query: str, name: str) -> int | None:
    last_part = name.rpartition("/")[2]
    if last_part.startswith(query) or name.startswith(query):
        return 0
    if query in last_part:
        return 1
    if query in name:
        return 2
    rest = iter(name)
    return 3 if all(character in rest for character in query) else None
