"""The state of every model. The plans of a run share one, since they share the server."""

import itertools
from collections import OrderedDict, defaultdict, deque
from collections.abc import Hashable
from dataclasses import dataclass, field

from sessionwire.spec.state_model import Verb
from sessionwire_conformance.monitor.models.operations import Cell, Unanswered


@dataclass(eq=False)
class Table:
    """One model's keys."""

    cells: OrderedDict[Hashable, Cell] = field(default_factory=OrderedDict)
    unplaced: Unanswered = field(default_factory=Unanswered)
    """The commands whose key only the answer will give."""
    blocked: deque[tuple[float, Cell]] = field(default_factory=deque)
    """When each observation that is waiting for those arrived, and its cell."""
    strays: set[Verb] = field(default_factory=set)
    """What such commands may have done, if their answers were lost."""
    complete: bool = True
    """False once a key that is not in `cells` may have been written."""
    has_outsider: bool = False
    """Whether any plan has sent a command that the model does not describe."""


class ModelStore:
    def __init__(self) -> None:
        self.tick = itertools.count(1).__next__
        self.tables: dict[str, Table] = defaultdict(Table)
        """By rule."""
