"""A connection's unanswered commands."""

import re
from collections import Counter
from collections.abc import Collection, Iterator

from sessionwire.spec.behaviour import Behaviour
from sessionwire.spec.expressions import Expr
from sessionwire.spec.uses import within

_TESTED = re.compile(r"\bin\s+pending\b(?!\s*[.\[])")


class Pending(Collection[str]):
    """Their names, oldest first."""

    def __init__(self) -> None:
        self.distinct: list[str] = []
        """Each name once. It is replaced and never changed, so any number of frames can share it."""
        self._names: dict[object, str] = {}
        self._counts: Counter[str] = Counter()

    def __len__(self) -> int:
        return len(self._names)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names.values())

    def __contains__(self, name: object) -> bool:
        return name in self._counts

    def add(self, request: object, name: str) -> None:
        self._names[request] = name
        if name not in self._counts:
            self.distinct = [*self.distinct, name]
        self._counts[name] += 1

    def remove(self, request: object) -> None:
        name = self._names.pop(request)
        self._counts[name] -= 1
        if not self._counts[name]:
            del self._counts[name]
            self.distinct = list(self._counts)


def counts_pending(behaviour: Behaviour) -> bool:
    """Whether any expression asks more of `pending` than if a name is in it."""
    return any(
        "pending" in expr.variables and re.search(r"\bpending\b", _TESTED.sub("", expr.source))
        for expr in within(behaviour, Expr)
        if "pending" in expr.source
    )
