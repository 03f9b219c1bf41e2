"""A plan is a list of steps that never names anything a server made up.

A step says "the second connection" or "the third choice for this link", and the driver works out what
that means when it gets there. Any step can therefore be removed, and a plan can be played again.
"""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

LINK = "$link"
"""`{"$link": n}` stands for the n-th value that the field's link offers at the time."""

Damage = Literal[
    "missing",
    "mistyped",
    "out_of_range",
    "too_high",
    "too_long",
    "too_few",
    "too_many",
    "bad_item",
    "extra",
    "unknown_tag",
    "binary",
]


@dataclass(frozen=True, kw_only=True)
class Step:
    conn: int = 0
    """A slot. The driver opens a connection for it on first use, and again after that one closes."""


@dataclass(frozen=True, kw_only=True)
class Begin(Step):
    """Open the next connection at this node of a deployment, and not at the first."""

    node: int


@dataclass(frozen=True, kw_only=True)
class Filled(Step):
    fields: dict[str, Any] = field(default_factory=dict)
    """Laid over the simplest valid frame or request."""
    awkward: str = ""
    damage: Damage | None = None
    damaged: tuple[str, ...] = ()
    """The path of the field to damage."""


@dataclass(frozen=True, kw_only=True)
class Send(Filled):
    command: str
    variant: int = 0
    state: str | None = None
    """The state to bring the connection to first."""
    wait: bool = True
    reuse_id: bool = False


@dataclass(frozen=True, kw_only=True)
class Request(Filled):
    contract: str


@dataclass(frozen=True, kw_only=True)
class Probe(Step):
    """Before the plan's next right request to this contract, send a copy with one thing wrong.

    With neither `lacks` nor `damage`, the copy's body is not JSON.
    """

    contract: str
    lacks: Literal["token", "known token", "scope"] | None = None
    damage: Damage | None = None
    damaged: tuple[str, ...] = ()
    header: bool = False
    """Whether what is damaged is a header."""


@dataclass(frozen=True, kw_only=True)
class Garbage(Step):
    """Send something that is no command at all."""

    sample: str
    state: str | None = None


@dataclass(frozen=True, kw_only=True)
class Resume(Step):
    """Read one of the streams seen so far, from after its n-th entry."""

    log: str
    stream: int = 0
    cursor: int = 0
    wait: bool = True


@dataclass(frozen=True, kw_only=True)
class Listen(Step):
    """Let this many more frames arrive, if they are coming."""

    frames: int = 1
    patiently: bool = False
    """Whether to wait seconds for them, not just while they keep coming."""


@dataclass(frozen=True, kw_only=True)
class Drop(Step):
    abruptly: bool = False


@dataclass(frozen=True, kw_only=True)
class Stall(Step):
    """Stop reading for the rest of the plan."""


@dataclass(frozen=True, kw_only=True)
class Silence(Step):
    """Send nothing until the state's timeout has struck."""

    state: str


@dataclass(frozen=True, kw_only=True)
class Settle(Step):
    """Wait until the server has done all that it owes."""


@dataclass(frozen=True, kw_only=True)
class Restart(Step):
    pass


@dataclass(frozen=True, kw_only=True)
class Audit(Step):
    """Read every stream again from its start, on new connections."""


@dataclass(frozen=True, kw_only=True)
class Play(Step):
    """Run a rule's scenario. Its connections take the slots from `conn` up."""

    rule: str
    given: dict[str, Any] = field(default_factory=dict)
    awkward: str = ""


Plan = tuple[Step, ...]

_KINDS = {
    kind.__name__.lower(): kind
    for kind in (
        Begin,
        Send,
        Request,
        Probe,
        Garbage,
        Resume,
        Listen,
        Drop,
        Stall,
        Silence,
        Settle,
        Restart,
        Audit,
        Play,
    )
}


def plan_to_json(plan: Plan) -> list[dict[str, Any]]:
    return [{"step": type(step).__name__.lower(), **asdict(step)} for step in plan]


def plan_from_json(steps: list[dict[str, Any]]) -> Plan:
    """Raises `KeyError` or `TypeError` if the data is not a plan."""
    plan = []
    for data in steps:
        values: dict[str, Any] = {
            key: tuple(value) if key == "damaged" else value for key, value in data.items()
        }
        plan.append(_KINDS[values.pop("step")](**values))
    return tuple(plan)
