"""What a row is made of.

A row is a module with `ROUNDS`, a list `MEASURES`, and a generator `rounds(run)`. That sets up, and then
yields the figures of one round after another, by name, until it is closed.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
Figures = dict[str, float]
LINEAR = 1.5
"""The most that each item may cost at ten times the number, as a ratio. Quadratic work would give 10."""


class Unsound(Exception):
    """The work was not done as asked, so its time means nothing."""


def require(holds: object, otherwise: str) -> None:
    if not holds:
        raise Unsound(otherwise)


@dataclass(frozen=True)
class Measure:
    """A line of the table: the figure named `ours`, or its ratio to the one named `against`."""

    label: str
    unit: str
    ours: str
    against: str | None = None
    at_most: float | None = None
    at_least: float | None = None


@dataclass
class Run:
    """One row, at one size, on one kind of store."""

    folder: Path
    """An empty folder, which is removed afterwards."""
    scale: float = 1
    nodes: int = 0
    """How many servers share PostgreSQL. With 0, there is one on SQLite."""
    node: str = "node"
    """The Node.js program."""
    notes: list[str] = field(default_factory=list)
    """Printed under the table: the sizes that were used, and whatever capped them."""
    _turn: int = 0

    def size(self, stated: int, least: int = 1) -> int:
        return max(least, round(stated * self.scale))

    def in_turn(self, contenders: Sequence[T]) -> list[T]:
        """Another goes first each time."""
        first, self._turn = self._turn % len(contenders), self._turn + 1
        return [*contenders[first:], *contenders[:first]]
