"""The agent interface. An agent makes one model call at a time; the server runs the loop around it."""

from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from sessionwire_protocol import DurableEvent, ImageType, ToolView, ViewBlock
from sessionwire_server.files import Attachment


@dataclass(frozen=True, kw_only=True)
class Model:
    id: str
    """`<provider>/<model>`."""
    label: str
    thinking_levels: Sequence[str] = ("off",)
    context_window: int | None = None
    default_thinking: str | None = None
    """What new sessions use. Without it, `medium` if there is such a level, or else the first."""


@dataclass(frozen=True, kw_only=True)
class AgentInfo:
    version: str
    models: Sequence[Model]
    """New sessions use the first."""
    commands: Mapping[str, str] = field(default_factory=dict)
    """Slash commands to suggest, each with its description."""
    free_turns: bool = False
    """Whether a run costs nothing and changes nothing, so that the conformance suite may start runs."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """Values for the spec's parameters, which the suite reads from the discovery document."""
    follows_history: bool = False
    """Whether its context comes from a step's history and memory alone. Forks, going back to a checkpoint
    and compaction change those, so they are refused unless it does."""
    summary_prompt: str | None = None
    """What to say to have it summarise its context. Without it, whoever compacts must bring a summary."""

    def __post_init__(self) -> None:
        if not self.models or not all("/" in model.id and model.thinking_levels for model in self.models):
            raise ValueError("an agent needs models, each with an id like provider/name and a thinking level")

    def model(self, id: str) -> Model | None:
        return next((model for model in self.models if model.id == id), None)


@dataclass(frozen=True)
class Prompt:
    text: str
    attachments: Sequence[Attachment] = ()
    context: str = ""
    """More for the model to read, which is not shown as said: in a review, the artifact and discussion."""
    comment_id: str | None = None
    """The review comment that this is. A fenced block marked `reply` in the answer is shown beside it."""


@dataclass(frozen=True)
class Text:
    delta: str


@dataclass(frozen=True)
class Thinking:
    delta: str


@dataclass(frozen=True)
class Notice:
    """A warning for the user, which is stored ahead of the step's message."""

    text: str


@dataclass(frozen=True, kw_only=True)
class Usage:
    """What the whole step used."""

    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float = 0.0
    context_tokens: int | None = None
    """How much of the context window is filled, if that is not the input and the output together."""


@dataclass(frozen=True)
class ToolResult:
    view: ToolView
    """All that clients see of it."""
    output: str = field(default="", kw_only=True)
    """For the model, in the next step."""
    is_error: bool = field(default=False, kw_only=True)
    changes: Mapping[str, Literal["create", "modify", "delete"]] = field(default_factory=dict, kw_only=True)
    """The files that it changed, by path."""


@dataclass(frozen=True)
class Choice:
    """One answer that a person may give to a request for permission."""

    id: str
    name: str
    kind: Literal["allow_once", "allow_always", "reject_once", "reject_always"]

    @property
    def allows(self) -> bool:
        return self.kind in ("allow_once", "allow_always")


ALLOW_OR_REJECT = (Choice("allow", "Allow", "allow_once"), Choice("reject", "Reject", "reject_once"))


class ToolContext(Protocol):
    """What a running tool can ask of the server."""

    def update(self, view: ToolView) -> None:
        """Show progress."""

    async def image(
        self, content: bytes, mime_type: ImageType, *, width: int, height: int, alt: str
    ) -> ViewBlock:
        """Serve a picture, and return the block that shows it."""

    async def attachment(self, name: str, content: bytes, mime_type: str) -> ViewBlock:
        """Serve a file, and return the block that links to it."""

    async def ask(self, title: str, options: Sequence[Choice] = ALLOW_OR_REJECT) -> Choice | None:
        """Wait for a person's permission. None means withdrawn or unanswered, and so not granted."""

    async def subagent(self, prompt: str) -> str:
        """Run the agent in a transcript of its own, which clients can watch, and return its last words."""


@dataclass(frozen=True, kw_only=True)
class ToolCall:
    """A tool that the model asks for. A step's tools run together, once its message is stored."""

    name: str
    view: ToolView
    run: Callable[[ToolContext], Awaitable[ToolResult]]
    """An exception from it becomes a failed result."""
    arguments: Mapping[str, Any] = field(default_factory=dict)
    """JSON, kept in the journal and not shown in `core`."""
    read_only: bool = False
    """Unless it is, clients are told that their file suggestions are stale."""


Output = Text | Thinking | ToolCall | Usage | Notice


class Events(Protocol):
    def __call__(self, after: int = 0, /) -> AsyncIterator[DurableEvent]: ...


class Memory(Protocol):
    """A small JSON object of the agent's own for one session. Readers of the journal can see it."""

    async def read(self) -> Mapping[str, Any]: ...

    async def update(self, **values: Any) -> None:
        """Set these keys, and return once they are on disk."""


class _UnsavedMemory:
    def __init__(self) -> None:
        self._values: dict[str, Any] = {}

    async def read(self) -> Mapping[str, Any]:
        return dict(self._values)

    async def update(self, **values: Any) -> None:
        self._values |= values


async def _no_source() -> None:
    return None


async def _no_events(after: int = 0, /) -> AsyncIterator[DurableEvent]:
    events: Sequence[DurableEvent] = ()
    for event in events:
        yield event


@dataclass(frozen=True, kw_only=True)
class Step:
    """What one model call has to go on. The defaults are for making one by hand, to test an agent."""

    session_id: str
    cwd: str
    model: str
    thinking: str
    prompt: Prompt | None
    """What the user has said since the last step: the message that began the run, or steering."""
    results: Sequence[tuple[ToolCall, ToolResult]]
    """The last step's tools, in the order that they were asked for."""
    history: Callable[[], Awaitable[list[DurableEvent]]]
    """Reads the session so far, `prompt` included. What a restore undid is left out, and what was compacted
    is one user message that holds the summary."""
    events: Events = field(default=_no_events)
    """The same with one page in memory at a time: all of it, or what follows a `seq`."""
    memory: Memory = field(default_factory=_UnsavedMemory)
    """It is empty in a new fork, and after a restore or a compaction."""
    source_memory: Callable[[], Awaitable[Mapping[str, Any] | None]] = field(default=_no_source)
    """In a new fork, reads the memory of its source. None once the source has gone past the fork's point."""
    on_end: Callable[[Callable[[], None]], None] = field(default=lambda _: None)
    """Has a function called once, as soon as this run is cancelled or over, even between steps."""


class Agent(Protocol):
    @property
    def info(self) -> AgentInfo: ...

    def step(self, step: Step, /) -> AsyncIterator[Output]:
        """Stream one assistant message. Another step follows if it calls tools, or if the user steers.

        An exception fails the message, visibly. A cancel arrives as `asyncio.CancelledError`.
        """
