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
    values: Template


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
