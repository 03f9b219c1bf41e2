"""A model: state that all connections share, which frames change and later frames are compared with."""

from dataclasses import dataclass, field
from typing import Any, Literal

from sessionwire.spec.expressions import Expr, Template
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.problems import Location

Verb = Literal["set", "remove", "report", "list", "put", "take", "start", "forget", "due"]

VALUE_VERBS: frozenset[Verb] = frozenset({"set", "remove", "report", "list"})
QUEUE_VERBS: frozenset[Verb] = frozenset({"put", "take", "start"})
WRITES: frozenset[Verb] = frozenset({"set", "remove", "put"})
COMPARISONS: frozenset[Verb] = frozenset({"report", "list", "take"})


@dataclass(frozen=True, kw_only=True)
class Clause:
    """What the frames that match `on` do to the model, or say about it."""

    verb: Verb
    on: Pattern
    per: Template | None = None
    """The key: the clause's own, or else the rule's. None if there is one state for the whole server."""
    each: Template | None = None
    """A list. The clause applies once to each `item`."""
    value: Template | None = None
    fresh: Expr | None = None
    """Whether an event is as recent as the command that its connection is waiting on, as a reply is."""
    filter: Expr | None = None
    """Which `key` and `value` belong in a listing."""
    complete: Expr | None = None
    """Whether a listing holds all that belongs in it, and is not one page."""
    ordered: Expr | None = None
    """Whether what is put must come out before anything that is put later."""
    id: Template | None = None
    """Tells apart what comes out, where several readers are each shown all of it."""
    joined: str | None = None
    """The text between several items that come out as one."""
    until: Pattern | None = None
    within: Template | None = None
    at: Location = field(default=Location(), compare=False)


@dataclass(frozen=True, kw_only=True)
class StateModel:
    """Each key holds a value or, if the clauses put and take, a queue."""

    clauses: tuple[Clause, ...]
    starts_known: bool = False
    initially: Any = None
    """If it `starts_known`, the value of a key that nothing has set. Null means that it does not exist."""

    @property
    def is_queue(self) -> bool:
        return any(clause.verb in QUEUE_VERBS for clause in self.clauses)
