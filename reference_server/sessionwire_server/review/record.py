"""What is stored of a thread, and the two state machines that move it. Nothing here does any I/O."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

import sessionwire_protocol as wire
from sessionwire_server.journal import new_id

Move = wire.AgentSubmissionEvent | wire.AgentTurnEvent


class _Stored(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Queued(_Stored):
    shown: wire.ReviewSubmission
    after: int
    """The last journal entry of the session when it was made, which gives its message a place."""
    revision: int
    retried: bool = False


class Work(_Stored):
    """The agent's side of a thread."""

    harness: wire.ReviewStateHarness | None = None
    comments: list[wire.ReviewComment] = Field(default_factory=list)
    submissions: list[Queued] = Field(default_factory=list)
    turn: wire.ReviewTurn = Field(default_factory=wire.ReviewTurnIdle)
    attempt: str | None = None
    """The id of the session's user message that begins the turn. The journal takes an id only once, so
    however a server dies, a turn is never begun twice."""
    error: str | None = None
    mishaps: list[wire.ReviewDiagnostic] = Field(default_factory=list)
    """The latest diagnostics that are not in the journal, such as why a turn could not begin."""


class Record:
    """A thread as it was read, for one command to change and save."""

    def __init__(self, thread: wire.ReviewThread, work: Work, version: int = 0) -> None:
        self.thread = thread
        """Without the artifact's content, which is kept by revision."""
        self.work = work
        self.version = version
        self.moves: list[Move] = []
        """Those made since it was read."""

    @property
    def id(self) -> str:
        return self.thread.id

    @property
    def revision(self) -> int:
        return self.thread.revisions[-1].revision

    @property
    def is_busy(self) -> bool:
        """A submission is queued only while another runs, so the turn says it all."""
        return self.work.turn.kind != "idle"

    @property
    def running(self) -> Queued:
        return self.having("running")[0]

    def having(self, *statuses: wire.ReviewSubmissionStatus) -> list[Queued]:
        return [each for each in self.work.submissions if each.shown.status in statuses]

    def submission(self, id: str) -> Queued | None:
        return next((each for each in self.work.submissions if each.shown.id == id), None)

    def submit(self, submission: wire.ReviewSubmission, after: int) -> None:
        self.work.submissions.append(Queued(shown=submission, after=after, revision=self.revision))
        self._move(self.work.submissions[-1], "queued")

    def retry(self, queued: Queued) -> None:
        queued.retried = True
        self._move(queued, "queued")

    def start_next(self) -> None:
        if not self.is_busy and (waiting := self.having("queued")):
            first = waiting[0]
            self._move(first, "running")
            self.work.attempt = new_id() if first.retried else first.shown.id
            self.work.error = None
            self._turn(wire.ReviewTurnStarting(cancelled=False))

    def ready(self) -> None:
        self._turn(wire.ReviewTurnRunning())

    def stop(self) -> None:
        if self.work.turn.kind == "running":
            self._turn(wire.ReviewTurnStopping())
        elif self.work.turn.kind == "starting":
            self._turn(wire.ReviewTurnStarting(cancelled=True))
            self.finish("failed")

    def finish(self, status: Literal["completed", "failed"], error: str | None = None) -> None:
        self._move(self.running, status)
        self.work.attempt, self.work.error = None, error
        self._turn(wire.ReviewTurnIdle())
        self.start_next()

    def interrupt(self, error: str) -> None:
        """The server stopped during a turn. What waited behind it waits for a person to retry it."""
        for queued in self.having("queued"):
            self._move(queued, "failed")
        self.finish("failed", error)

    def _move(self, queued: Queued, status: wire.ReviewSubmissionStatus) -> None:
        queued.shown.status = status
        self.moves.append(
            wire.AgentSubmissionEvent(thread_id=self.id, submission_id=queued.shown.id, status=status)
        )

    def _turn(self, turn: wire.ReviewTurn) -> None:
        self.work.turn = turn
        self.moves.append(wire.AgentTurnEvent(thread_id=self.id, turn=turn))
