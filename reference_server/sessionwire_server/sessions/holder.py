"""Operations that must run where a session is held. With one server, that is always here."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, TypeVar, cast

if TYPE_CHECKING:
    from sessionwire_server.sessions.session import Session

P = ParamSpec("P")
T = TypeVar("T")

OPERATIONS: dict[str, Callable[..., Awaitable[Any]]] = {}
"""By the names under which nodes ask each other for them."""


def on_holder(
    operation: Callable[Concatenate["Session", P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Session", P], Coroutine[Any, Any, T]]:
    """Run it at most once, on the node that holds the session. Only there may it write, or see `run`.

    Arguments and the result travel as JSON, by their annotations, and a `Refusal` comes back as itself.
    """
    name = f"{operation.__module__}.{operation.__qualname__}"
    OPERATIONS[name] = operation

    @wraps(operation)
    async def run(session: "Session", /, *args: P.args, **kwargs: P.kwargs) -> T:
        if session.seat is None:
            return await operation(session, *args, **kwargs)
        return cast(T, await session.seat.perform(name, args, kwargs))

    return run
