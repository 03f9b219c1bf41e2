"""What a spec says about when frames may and must be sent."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from sessionwire.spec.cleanup import Resource
from sessionwire.spec.expressions import Expr, Template
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.problems import Location
from sessionwire.spec.shapes import Shape
from sessionwire.spec.state_model import StateModel
from sessionwire.spec.steps import Call, Step
from sessionwire.spec.terms import Effect, Level, Side

Seconds = Template
"""A duration: a number of seconds, or a hole that gives one."""


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """A value that only the owner of an implementation knows."""

    name: str
    description: str
    shape: Shape
    default: Any = None
    """None when there is none."""
    secret: bool = False
    check_only: bool = False
    """Whether it has no value when a recording is judged, as suits a deadline that the protocol lacks."""
    capability: str | None = None
    at: Location = field(default=Location(), compare=False)


@dataclass(frozen=True, kw_only=True)
class Remembered:
    """A value kept for each connection. The first update whose pattern matches a frame applies."""

    name: str
    initially: Any = None
    updates: tuple[tuple[Pattern, Template], ...]
    capability: str | None = None
    at: Location = field(default=Location(), compare=False)


@dataclass(frozen=True, kw_only=True)
class Link:
    """Where a valid value for a field comes from. With no choices, the field is left out."""

    owner: str
    """A command, a contract, its family or trait, or `*` for every one that has the field."""
    path: tuple[str, ...]
    choices: tuple[Template, ...] = ()
    one_of: Template | None = None
    """A hole that gives a list of further choices."""
    always: bool = False
    """Whether the suite sends the field even though it is optional."""
    capability: str | None = None


@dataclass(frozen=True, kw_only=True)
class Credentials:
    """How the suite comes by the tokens of one `security`."""

    default: Template | None = None
    secrets: frozenset[str] = frozenset()
    """The names of body fields whose values are masked in reports."""
    mint: Call | None = None
    """The request that makes a token with the `scopes`."""
    minted: Template | None = None
    """Where the token is in its `reply`."""
    implies: Mapping[str, frozenset[str]] = field(default_factory=dict)
    """The other scopes that each scope includes."""


@dataclass(frozen=True, kw_only=True)
class Reply:
    """Each frame that matches `to` gets one frame that matches `by`."""

    name: str
    to: Pattern
    by: Pattern
    match: str | None = None
    """The field that both carry. Without one, replies come in the order of their requests."""
    within: tuple[tuple[Pattern, Seconds], ...] = ()
    """Deadlines by request, first match first; the others get the spec's patience."""
    suite_answers: tuple[tuple[Pattern, Template], ...] = ()
    """What the suite puts in its reply, when the request is the server's."""
    arrives_rule: str
    once_rule: str | None
    """None if the reply may also be sent unasked."""


@dataclass(frozen=True, kw_only=True)
class Refusal:
    """What a wrong or malformed frame gets.

    The first refusal with a rule that matches is due. Any without one that match may happen instead.
    """

    name: str
    when: Pattern
    states: frozenset[str] = frozenset()
    """The connection states in which it applies; none means all."""
    gets: tuple[Pattern, ...]
    """In order."""
    rule: str | None
    """None if the server may, but need not, refuse the frame."""


@dataclass(frozen=True, kw_only=True)
class Timeout:
    after: Seconds
    gets: tuple[Pattern, ...]
    rule: str


@dataclass(frozen=True, kw_only=True)
class State:
    name: str
    description: str = ""
    transitions: tuple[tuple[Pattern, str], ...] = ()
    within: Seconds | None = None
    """In a flow: some transition must happen this soon."""
    commands: frozenset[str] | None = None
    """In a connection: what the client may send. None means anything."""
    events: frozenset[str] | None = None
    timeout: Timeout | None = None
    at: Location = field(default=Location(), compare=False)

    def label(self, machine: str, pattern: Pattern, target: str) -> str:
        """A name for one of this state's transitions."""
        return f"{machine}: {self.name} --{pattern}--> {target}"


@dataclass(frozen=True, kw_only=True)
class Connection:
    states: Mapping[str, State] = field(default_factory=lambda: {"open": State(name="open")})
    """The first is where a connection starts."""
    refusals: tuple[Refusal, ...] = ()
    barrier: str | None = None
    """A harmless command whose reply shows that nothing else is on its way."""
    other_closes: bool = False
    """Whether the server may close, unprovoked, with a code that the spec does not declare."""
    extensions: str | None = None
    """A regular expression for the tags of undeclared messages that either side may send."""
    events_rule: str | None = None
    commands_rule: str = ""
    open_rule: str = ""
    subprotocol_rule: str | None = None

    @property
    def start(self) -> str:
        return next(iter(self.states))


@dataclass(frozen=True, kw_only=True)
class Log:
    """A numbered stream of events that can be resumed, and is the same for every reader."""

    name: str
    description: str = ""
    entries: Pattern
    position: str
    stream: str | None = None
    """The field that names the stream, in whichever of the resume command, `opened` and entries has it."""
    resume: str
    after: str
    """The resume command's field for the last position that the reader has."""
    start: int = 0
    """The value of `after` that asks for everything."""
    opened: Pattern | None = None
    caught_up: Pattern | None = None
    leave: Pattern | None = None
    """The frame after which a reader is owed nothing more."""
    rules: Mapping[str, str]
    """Rule ids, by aspect: `order`, `resume`, `live`, `same`, and `restart` if the log is durable."""


@dataclass(frozen=True, kw_only=True)
class Invariant:
    on: Pattern
    condition: Expr
    per: Template | None = None
    remember: tuple[Remembered, ...] = ()
    """Values for this rule alone, kept for each value of `per`."""


@dataclass(frozen=True, kw_only=True)
class Flow:
    """A state machine for each value of `per`. A frame that some state names is wrong in the others."""

    per: Template | None = None
    reset: Pattern | None = None
    states: Mapping[str, State]
    """The first is where each key starts."""

    @property
    def start(self) -> str:
        return next(iter(self.states))


@dataclass(frozen=True, kw_only=True)
class Scenario:
    steps: tuple[Step, ...]
    given: Mapping[str, Shape] = field(default_factory=dict)
    after_every_plan: bool = False


@dataclass(frozen=True, kw_only=True)
class PythonRule:
    function: str


@dataclass(frozen=True, kw_only=True)
class Rule:
    id: str
    level: Level = "MUST"
    text: str
    binds: Side = "server"
    capability: str | None = None
    definition: (
        Invariant | Flow | StateModel | Scenario | PythonRule | Reply | Refusal | Timeout | Log | None
    ) = None
    """None for a rule that comes from shapes, contracts or connection states."""
    effects: frozenset[Effect] = frozenset()
    """Effects without which the rule cannot be exercised."""
    parameters: frozenset[str] = frozenset()
    """Parameters without which it cannot be."""
    capabilities: frozenset[str] = frozenset()
    """Other capabilities, optional or on another endpoint, without which it cannot be."""
    restarts: bool = False
    """Whether exercising it means restarting the implementation."""
    receives: bool = False
    """Whether it means having the implementation deliver webhooks to the suite."""
    at: Location = field(default=Location(), compare=False)


@dataclass(frozen=True, kw_only=True)
class Behaviour:
    rules: Mapping[str, Rule] = field(default_factory=dict)
    """Every rule: those under `rules`, and those that the other sections yield."""
    parameters: Mapping[str, Parameter] = field(default_factory=dict)
    patience: Seconds | None = None
    """The deadline for whatever a rule demands without naming one. None means that there is none."""
    remember: tuple[Remembered, ...] = ()
    links: tuple[Link, ...] = ()
    replies: tuple[Reply, ...] = ()
    connection: Connection = field(default_factory=Connection)
    logs: tuple[Log, ...] = ()
    routines: Mapping[str, tuple[Step, ...]] = field(default_factory=dict)
    shape_rules: Mapping[tuple[Side, str | None], str] = field(default_factory=dict)
    """By sender and message. None stands for every frame that has no entry of its own."""
    contract_rules: Mapping[str, str] = field(default_factory=dict)
    security_rules: Mapping[tuple[str, str], str] = field(default_factory=dict)
    """By contract, and `unauthenticated` or `forbidden`."""
    webhook_rules: Mapping[str, str] = field(default_factory=dict)
    credentials: Mapping[str, Credentials] = field(default_factory=dict)
    cleanup: tuple[Resource, ...] = ()

    def shape_rule(self, sender: Side, name: str | None) -> str:
        return self.shape_rules.get((sender, name)) or self.shape_rules[sender, None]
