"""The steps of a scenario."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal

from sessionwire.spec.expressions import Expr, Template
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.problems import Location, mistake

FIRST_CONNECTION = "a"


@dataclass(frozen=True, kw_only=True)
class Step:
    conn: str | None = None
    """None means `a`, or in a routine the connection that the routine was called on."""
    at: Location = field(default=Location(), compare=False)


@dataclass(frozen=True, kw_only=True)
class Send(Step):
    """Send a command and, unless `wait` is off, wait for its reply, which becomes `reply`."""

    command: str
    values: Template
    wait: bool = True
    bind: str | None = None


@dataclass(frozen=True, kw_only=True)
class Call(Step):
    """Make an HTTP request. Its answer becomes `reply`."""

    contract: str
    method: str | None = None
    """Another than the contract's, sent with no body. The contract does not judge the answer."""
    values: Template
    token: Template | None = None
    """None for the spec's default. One that gives null sends no token."""
    headers: Template | None = None
    raw: Template | None = None
    """The body's exact text."""
    statuses: tuple[int, ...] = ()
    """With any, another status fails the scenario if the step `demands`, and otherwise gives it up."""
    demands: bool = False
    wait: bool = True
    stream: bool = False
    """Whether to ask for server-sent events."""
    bind: str | None = None

    @property
    def holes(self) -> list[Expr]:
        return [
            hole for each in (self.values, self.token, self.headers, self.raw) if each for hole in each.holes
        ]


@dataclass(frozen=True, kw_only=True)
class Receiver(Step):
    """Listen for webhooks at a fresh URL, or change how a receiver answers."""

    name: str
    answers: tuple[int, ...] = ()
    """Statuses for the coming deliveries. The last one repeats."""


@dataclass(frozen=True, kw_only=True)
class Next(Step):
    """`next` demands an answer, an event or a delivery, which becomes `reply`; `none` forbids it."""

    mode: Literal["next", "none"]
    source: str
    """A receiver, a stream, or a call that was not waited for."""
    where: Expr | None = None
    within: Template | None = None
    bind: str | None = None


@dataclass(frozen=True, kw_only=True)
class Expect(Step):
    """`expect` demands a frame; `await` gives the scenario up without it; `never` forbids it."""

    mode: Literal["expect", "await", "never"]
    pattern: Pattern
    within: Template | None = None
    """The deadline; for `never`, how long to listen before the barrier."""
    since: str | None = None
    """Look at frames since the step of this name, not since the last `send` or match."""
    unless: Pattern | None = None
    """Give the scenario up if this comes first."""
    bind: str | None = None


@dataclass(frozen=True, kw_only=True)
class Condition(Step):
    """`assert` demands a condition; `assume` gives the scenario up without it."""

    mode: Literal["assert", "assume"]
    condition: Expr


@dataclass(frozen=True, kw_only=True)
class Let(Step):
    values: Template


@dataclass(frozen=True, kw_only=True)
class Do(Step):
    routine: str
    values: Template


@dataclass(frozen=True, kw_only=True)
class Drop(Step):
    abruptly: bool = False


@dataclass(frozen=True, kw_only=True)
class Pause(Step):
    seconds: Template


@dataclass(frozen=True, kw_only=True)
class Restart(Step):
    """Stop the implementation and start it again, which ends every connection."""

    abruptly: bool = False


@dataclass(frozen=True, kw_only=True)
class Via(Step):
    """In an endpoint's scenario: steps on the spec's own socket, with its messages and routines."""

    capability: str
    steps: tuple[Step, ...]


Routines = Mapping[str, tuple[Step, ...]]


def unfold(steps: tuple[Step, ...], routines: Routines, calling: tuple[str, ...] = ()) -> Iterator[Step]:
    """Every step in the order in which it runs, those of routines included, but not those in a `Via`."""
    for step in steps:
        yield step
        if isinstance(step, Do):
            if step.routine in calling:
                raise mistake(step.at, "cycle", f"routine `{step.routine}` calls itself")
            yield from unfold(routines.get(step.routine, ()), routines, (*calling, step.routine))
