"""The SDK's connection to one child, with every way that it can fail turned into an `AgentError`."""

import asyncio
import json
import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from acp import RequestError
from acp.connection import Connection, MethodHandler
from pydantic import BaseModel, ValidationError

from sessionwire_server.agents.acp.child import MAX_LINE_BYTES, AgentError, Child
from sessionwire_server.text import clean_json, shorten

_AUTH_REQUIRED = -32000
_LOOK_SECONDS = 0.25
_QUIET_SECONDS = 0.3

logger = logging.getLogger("sessionwire")

M = TypeVar("M", bound=BaseModel)


class AgentRefusal(AgentError):
    """It answered with an error, and is otherwise well."""


class Peer:
    """It is also the connection's transport, because the SDK's own passes over garbage in silence."""

    def __init__(self, child: Child, handler: MethodHandler) -> None:
        self.failure: str | None = None
        """Why the process is of no more use."""
        self.in_turn = False
        """Outside a turn, a line that is no message is only logged: launchers print banners."""
        self._child = child
        self._stray = ""
        self._heard = time.monotonic()
        self._connection = Connection(handler, self)

    @property
    def is_well(self) -> bool:
        return self.failure is None and not self._child.has_exited

    def fail(self, reason: str) -> None:
        self.failure = self.failure or reason

    async def request(
        self,
        method: str,
        params: BaseModel,
        answer: type[M],
        patience: float,
        excused: Callable[[], bool] = bool,
    ) -> M:
        """It fails after `patience` seconds of silence, not counting those while the agent is `excused`."""
        self._heard = time.monotonic()
        asking = asyncio.create_task(self._connection.send_request(method, _json(params)))
        try:
            while not (await asyncio.wait([asking], timeout=_LOOK_SECONDS))[0]:
                if excused():
                    self._heard = time.monotonic()
                if not self.is_well:
                    raise ConnectionError
                if time.monotonic() - self._heard > patience:
                    stray = f"; it had printed: {self._stray}" if self._stray and not self.in_turn else ""
                    self.fail(f"the agent did not answer {method} for {patience:g} s, and was stopped{stray}")
            return answer.model_validate(asking.result() or {})
        except RequestError as error:
            raise AgentRefusal(_refusal(method, error)) from None
        except ValidationError as error:
            self.fail(malformed(f"answer to {method}", error))
        except OSError:
            self.fail(self.failure or await self._child.last_words())
        finally:
            asking.cancel()
        raise AgentError(self.failure)

    async def notify(self, method: str, params: BaseModel) -> None:
        with suppress(OSError):  # whichever request is waiting reports it
            await self._connection.send_notification(method, _json(params))

    async def quiet(self, at_most: float) -> None:
        """Wait for a lull. Agents go on describing a session after they have answered that it is open."""
        deadline = time.monotonic() + at_most
        while (wait := min(self._heard + _QUIET_SECONDS, deadline) - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(wait)

    async def stop(self) -> None:
        self.fail("the agent was shut down")
        try:
            await self._child.stop()
        finally:
            await self._connection.close()

    # The transport.

    async def send(self, message: dict[str, Any]) -> None:
        if self._child.input.is_closing():
            return  # the end of its output says the same, once all of that has been read
        with suppress(OSError):
            self._child.input.write(json.dumps(message).encode() + b"\n")
            await self._child.input.drain()

    async def receive(self) -> dict[str, Any] | None:
        while self.failure is None:
            await asyncio.sleep(0)  # the last message is handled first, and a flood holds up no socket
            try:
                line = await self._child.output.readline()
            except ValueError:
                self.fail(f"the agent printed a line of more than {MAX_LINE_BYTES // 2**20} MiB")
                break
            if not line:
                break
            if message := _decode(line):
                self._heard = time.monotonic()
                return message
            if text := shorten(line[:1000].decode(errors="replace").strip()):
                if self.in_turn:
                    self.fail(f"the agent printed something that is not ACP: {text}")
                logger.debug("the agent printed: %s", text)
                self._stray = text
        return None

    async def close(self) -> None:
        """`stop` has closed the pipes."""


def malformed(what: str, error: ValidationError) -> str:
    first = error.errors()[0]
    return f"the agent sent a malformed {what}: {'.'.join(map(str, first['loc']))}: {shorten(first['msg'])}"


def _json(model: BaseModel) -> Any:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


def _decode(line: bytes) -> dict[str, Any] | None:
    try:
        message = clean_json(json.loads(line.decode("utf-8-sig", "replace"), parse_constant=lambda _: None))
    except (ValueError, RecursionError):
        return None
    match message:
        case {"method": str()} | {"id": _, "result": _} | {"id": _, "error": dict()}:
            return dict(message)
    return None


def _refusal(method: str, error: RequestError) -> str:
    details = error.data.get("details") if isinstance(error.data, dict) else error.data
    said = shorten(" ".join(f"{error}: {details}".split() if details else str(error).split()), 1000)
    if error.code == _AUTH_REQUIRED:
        return f"the agent needs authentication: sign in with its own command, or give it its key ({said})"
    return f"the agent failed at {method}: {said}"
