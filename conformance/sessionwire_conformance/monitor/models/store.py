"""The state of every model. The plans of a run share one, since they share the server."""

import itertools
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field

from sessionwire_conformance.monitor.models.operations import Cell


@dataclass(eq=False)
class Table:
    """One model's keys."""

    cells: dict[Hashable, Cell] = field(default_factory=dict)
    unplaced: dict[object, float] = field(default_factory=dict)
    """Unanswered commands whose key only the answer will give, each with the time at which it was sent."""
    blocked: set[Cell] = field(default_factory=set)
    """The cells with observations waiting."""
    complete: bool = True
    """False once a key that is not in `cells` may have been written."""


class ModelStore:
    def __init__(self) -> None:
        self.tick = itertools.count(1).__next__
        self.tables: dict[str, Table] = defaultdict(Table)
        """By rule."""
