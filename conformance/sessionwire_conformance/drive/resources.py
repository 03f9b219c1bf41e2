"""What one plan has made on the server, as the answers to its own requests show."""

import asyncio
from collections import Counter
from collections.abc import Callable, Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sessionwire.spec.cleanup import Resource, Undo
from sessionwire.spec.expressions import EvaluationError, Scope, Template
from sessionwire_conformance.drive.venue import Venues
from sessionwire_conformance.monitor import Monitor
from sessionwire_conformance.monitor.endpoints import Monitors
from sessionwire_conformance.monitor.observed import Conn, Observed
from sessionwire_conformance.trace import Entry

Leftovers = Counter[tuple[str, str]]
"""How many things are still on the server, by their kind and the reason."""

PERMANENT = ""
"""The reason for those that the protocol has no way to remove."""
_UNANSWERED = "the request that may have made them got no answer"
_UNNAMED = "the answer did not say what was made"
_MOST_RESERVED = 1.0
"""Seconds kept back for one thing, however long it took to make."""


@dataclass(eq=False)
class Thing:
    resource: Resource
    undo: Undo
    endpoint: str | None
    values: dict[str, Any]
    token: str | None


@dataclass(frozen=True)
class _Request:
    t: float
    conn: int | None
    """None for HTTP."""
    may_make: list[Resource]


class TrackingMonitors(Monitors):
    """Also notes each answer that the spec's `cleanup` names, whether or not it breaks a rule."""

    def __init__(self, first: str | None, make: Callable[[str | None], Monitor], venues: Venues) -> None:
        super().__init__(first, make)
        self.things: list[Thing] = []
        """Those that can be undone, the oldest first."""
        self.on_made: Callable[[float], None] = lambda _: None
        """Given the seconds that undoing all of them is expected to take."""
        self._resources = {name: each.scope.survey.spec.behaviour.cleanup for name, each in venues.items()}
        self._names = {
            name
            for resources in self._resources.values()
            for resource in resources
            for name in _requests_about(resource)
        }
        self._left = Leftovers()
        self._reserved = 0.0
        self._open: dict[Hashable, _Request] = {}
        self._calls: dict[Any, list[dict[str, Any]]] = {}
        self._muddled: set[Any] = set()
        """Numbers that two HTTP requests had at once, so that an answer may be to either."""
        self._answered = asyncio.Event()

    def feed(self, entry: Entry) -> list[Observed]:
        frames = super().feed(entry)
        if entry.kind == "http" and self._names:
            self._exchange(entry)
        elif entry.kind == "close":
            for key in [key for key, request in self._open.items() if request.conn == entry.conn]:
                self._give_up(key)
        for seen in frames:
            if seen.request and seen.request.name in self._names and seen.sender == "server":
                self._answer(seen.request, entry, seen, seen.request.name, seen.frame)
            elif seen.name in self._names and (seen.sender, seen.kind) == ("client", "message"):
                self._ask(seen, entry, seen.name)
        return frames

    def _exchange(self, entry: Entry) -> None:
        data, call = entry.data, entry.data.get("call")
        if entry.dir == "send":
            self._calls.setdefault(call, []).append(data)
            if len(self._calls[call]) > 1:
                self._muddled.add(call)
            self._give_up(call)
            if not ("invalid" in data or "lacks" in data):
                self._ask(call, entry, data["contract"])
        elif "delivery" not in data and "event" not in data and self._calls.get(call):
            request = self._calls[call].pop()
            if "error" in data or call in self._muddled:
                self._give_up(call)
                self._muddled -= set() if self._calls[call] else {call}
                return
            asked = request["params"] | ({"body": request["body"]} if "body" in request else {})
            scope = self[entry.endpoint].scope(None) | {"request": asked, "reply": data}
            seen = Observed(
                Conn(entry.conn, "", {}), "server", "http", request["contract"], data, scope=scope
            )
            self._answer(call, entry, seen, seen.name, data)

    def _ask(self, key: Hashable, entry: Entry, name: str) -> None:
        resources = self._resources.get(entry.endpoint, ())
        if may_make := [
            one for one in resources if one.undo and name in (one.made.answers or one.made.names)
        ]:
            self._open[key] = _Request(entry.t, None if entry.kind == "http" else entry.conn, may_make)

    def _give_up(self, key: Hashable) -> None:
        if request := self._open.pop(key, None):
            self._left.update((resource.name, _UNANSWERED) for resource in request.may_make)
            self._answered.set()

    def _answer(self, key: Hashable, entry: Entry, seen: Observed, asked: str, reply: Any) -> None:
        request = self._open.pop(key, None)
        self._answered.set()
        for thing in [thing for thing in self.things if thing.endpoint == entry.endpoint]:
            scope, undo = seen.scope | {"thing": thing.values}, thing.undo
            is_its_undo = asked == undo.name and _holds_all(scope.get("request"), thing.values)
            if is_its_undo and undo.done and undo.done.holds(scope | {"reply": reply}):
                self.things.remove(thing)  # Its name may now be given to something of another client's.
            for pattern, values in thing.resource.moved:
                if seen.matches(pattern, scope):
                    thing.values = thing.values | (_filled(values, scope) or {})
        for resource in self._resources.get(entry.endpoint, ()):
            if seen.matches(resource.made):
                self._made(resource, entry.endpoint, seen.scope, entry.t - request.t if request else 0)

    def _made(self, resource: Resource, endpoint: str | None, scope: Scope, took: float) -> None:
        undo = resource.undo
        if undo is None or (values := _filled(undo.values, scope)) is None:
            self._left[resource.name, _UNNAMED if undo else PERMANENT] += 1
            return
        filled = _filled(undo.token, scope) if undo.token else None
        token = None if filled is None else str(filled)
        if not any(
            one.resource is resource and (one.values, one.token) == (values, token) for one in self.things
        ):
            self.things.append(Thing(resource, undo, endpoint, values, token))
            self._reserved += min(2 * took, _MOST_RESERVED)
            self.on_made(self._reserved)

    async def await_answers(self, until: float, of_commands: bool) -> None:
        """A request that is on its way may make something, which only its answer names."""
        with suppress(TimeoutError):
            async with asyncio.timeout_at(until):
                while any(of_commands or request.conn is None for request in self._open.values()):
                    self._answered.clear()
                    await self._answered.wait()

    def leftovers(self) -> Leftovers:
        """What was made besides `things`, once the plan has ended."""
        for key in list(self._open):
            self._give_up(key)
        return self._left


def _requests_about(resource: Resource) -> set[str]:
    patterns = (resource.made, *(pattern for pattern, _ in resource.moved))
    names = {name for pattern in patterns for name in pattern.answers or pattern.names}
    return names | ({resource.undo.name} if resource.undo else set())


def _filled(template: Template, scope: Scope) -> Any:
    """None unless every hole has a value: the suite must not make one up."""
    with suppress(EvaluationError):
        if all(hole.evaluate(scope) is not None for hole in template.holes):
            return template.fill(scope)
    return None


def _holds_all(whole: Any, part: Any) -> bool:
    if isinstance(whole, dict) and isinstance(part, dict):
        return all(key in whole and _holds_all(whole[key], value) for key, value in part.items())
    return bool(whole == part)
