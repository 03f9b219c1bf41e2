"""A plan is a list of steps that never names anything a server made up.

A step says "the second connection" or "the third choice for this link", and the driver works out what
that means when it gets there. Any step can therefore be removed, and a plan can be played again.
"""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

LINK = "$link"
"""`{"$link": n}` stands for the n-th choice of the field's link, counting round. Where that is a list of
values, the number of rounds picks among them."""

Damage = Literal[
    "missing",
    "mistyped",
    "lookalike",
    "null",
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
    odd_id: int = 0
    """Which of some unusual ids to use, such as the empty one. 0 for none."""
    stay_open: bool = False
    """Whether to pick other values, or else send nothing, if the server might close the connection for it."""
    padding: int = 0
    """The length of an unknown field that makes the frame large."""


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
    """Read one of the streams seen so far, from after its n-th entry. Below 0, both count from the end."""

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
    kinds: bool = False
    """Whether to count only the first of each kind of event since the connection's last command."""


@dataclass(frozen=True, kw_only=True)
class Drop(Step):
    abruptly: bool = False


@dataclass(frozen=True, kw_only=True)
class Stall(Step):
    """Stop reading for the rest of the plan."""


@dataclass(frozen=True, kw_only=True)
class Silence(Step):
    """Stay in a state until its timeout has struck."""

    state: str
    chatter: str | None = None
    """A command to keep sending meanwhile."""


@dataclass(frozen=True, kw_only=True)
class Settle(Step):
    """Wait until the server has done all that it owes."""


@dataclass(frozen=True, kw_only=True)
class Pause(Step):
    seconds: float


@dataclass(frozen=True, kw_only=True)
class Negotiate(Step):
    """Connect with an offer of several subprotocols."""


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


@dataclass(frozen=True, kw_only=True)
class Group(Step):
    steps: tuple[Step, ...]


@dataclass(frozen=True, kw_only=True)
class Together(Group):
    """Send these in one write on each connection, and only then wait for their answers."""


@dataclass(frozen=True, kw_only=True)
class Repeat(Group):
    times: int
    seconds: float = 10
    """No round begins after this long."""
    spread: bool = False
    """Whether each round has connections of its own, which stay open."""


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
        Pause,
        Negotiate,
        Restart,
        Audit,
        Play,
        Together,
        Repeat,
    )
}


def flattened(plan: Plan) -> Iterator[Step]:
    for step in plan:
        yield step
        if isinstance(step, Group):
            yield from flattened(step.steps)


def plan_to_json(plan: Plan) -> list[dict[str, Any]]:
    return [
        {"step": type(step).__name__.lower(), **asdict(step)}
        | ({"steps": plan_to_json(step.steps)} if isinstance(step, Group) else {})
        for step in plan
    ]


def plan_from_json(steps: list[dict[str, Any]]) -> Plan:
    """Raises `KeyError` or `TypeError` if the data is not a plan."""
    readers: dict[str, Callable[[Any], Any]] = {"damaged": tuple, "steps": plan_from_json}
    plan = []
    for data in steps:
        values = {key: readers[key](value) if key in readers else value for key, value in data.items()}
        plan.append(_KINDS[values.pop("step")](**values))
    return tuple(plan)
