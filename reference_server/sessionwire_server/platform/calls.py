"""What an operation is given and gives back, and how an area declares its operations."""

from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

from starlette.requests import Request

from sessionwire_server.journal.database import Database, Sql
from sessionwire_server.platform.errors import Forbidden
from sessionwire_server.platform.model import Account, Caller, Repository
from sessionwire_server.sessions import Sessions
from sessionwire_server.settings import Settings

TOPIC = "platform"
"""Announced, as the journal's own topic is, after every write through the API."""

T = TypeVar("T")
Body = TypeVar("Body")


def timestamp(moment: datetime) -> str:
    """In UTC to the millisecond, so that times sort as text."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def now() -> str:
    return timestamp(datetime.now(UTC))


@dataclass
class Page:
    """The part of a list that was asked for. The reply gets a `link` header once `cut` has been used."""

    size: int = 30
    offset: int = 0
    more: bool | None = None

    @property
    def window(self) -> tuple[int, int]:
        """For `LIMIT ? OFFSET ?`. It takes one row too many, which tells `cut` that there are more."""
        return self.size + 1, self.offset

    def cut(self, rows: Sequence[T]) -> list[T]:
        """The page, from the rows in `window`."""
        self.more = len(rows) > self.size
        return list(rows[: self.size])

    def of(self, everything: Sequence[T]) -> list[T]:
        """The page, from a whole list."""
        return self.cut(everything[self.offset : self.offset + self.size + 1])


@dataclass(frozen=True, kw_only=True)
class Call(Generic[Body]):
    """A request that has passed every check but the operation's own."""

    contract: str
    sql: Sql
    """For any method but GET, one transaction. It may be run twice, so do nothing outside the store."""
    caller: Caller
    params: Mapping[str, Any]
    """From the path and the query, valid and typed."""
    body: Body
    account: Account
    """Whose the path is: the repository's owner, the organisation, the user, or else the caller."""
    repository: Repository | None
    """The one in the path."""
    page: Page
    now: str
    base_url: str
    """Up to and with `/api/v1`."""
    settings: Settings

    @property
    def repo(self) -> Repository:
        """`repository`, for a contract whose path always has one."""
        assert self.repository is not None, f"{self.contract} has no repository in its path"
        return self.repository

    def require_admin(self) -> None:
        if not self.caller.administers(self.account):
            raise Forbidden(f"only a person who administers {self.account.name} may do this")


@dataclass(frozen=True)
class Context:
    """What an area's background work is given."""

    settings: Settings
    sessions: Sessions

    @property
    def database(self) -> Database:
        return self.sessions.journal.database


@dataclass(frozen=True)
class Waiting:
    """A GET that has passed every check, and takes its time: a long poll or a stream."""

    context: Context
    request: Request
    params: Mapping[str, Any]
    read: Callable[[Callable[[Call[None]], Any]], Awaitable[Any]]
    """Runs a function on the store as it is now. Raises `ApiError` if the caller has since lost access."""


Work = TypeVar("Work", bound=Callable[[Call[Any]], object])
Wait = TypeVar("Wait", bound=Callable[[Waiting], Awaitable[object]])


@dataclass(frozen=True)
class Operation:
    work: Callable[[Call[Any]], object]
    secret: bool = False
    prepare: Callable[[Context, Any], Awaitable[None]] | None = None


@dataclass
class Area:
    """The functions behind some contracts. Each returns the body of its contract's one 2xx response."""

    lifespan: Callable[[Context], AbstractAsyncContextManager[object]] = nullcontext
    parameters: Callable[[Context], Mapping[str, Any]] = lambda _: {}
    """For discovery."""
    operations: dict[str, Operation] = field(default_factory=dict)
    waits: dict[str, Callable[[Waiting], Awaitable[object]]] = field(default_factory=dict)

    def operation(
        self,
        *contracts: str,
        secret: bool = False,
        prepare: Callable[[Context, Any], Awaitable[None]] | None = None,
    ) -> Callable[[Work], Work]:
        """A reply with a `secret` is never stored, so a repeat under an `Idempotency-Key` is refused.

        `prepare` is given the valid body before the transaction, for a check that has to wait.
        """

        def register(work: Work) -> Work:
            self.operations |= dict.fromkeys(contracts, Operation(work, secret, prepare))
            return work

        return register

    def waiting(self, contract: str) -> Callable[[Wait], Wait]:
        """The function may also return a Starlette `Response`, which is sent as it is."""

        def register(wait: Wait) -> Wait:
            self.waits[contract] = wait
            return wait

        return register
