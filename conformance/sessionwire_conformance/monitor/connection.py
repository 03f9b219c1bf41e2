"""Connection states, what wrong frames get, and whether a close was called for."""

import math
from collections import defaultdict
from dataclasses import dataclass, field

from sessionwire.spec.behaviour import Refusal
from sessionwire.spec.model import JSONRPC_RESPONSE
from sessionwire.spec.patterns import Pattern
from sessionwire_conformance.monitor.ledger import Duty, Ledger
from sessionwire_conformance.monitor.observed import Conn, Observed, brief
from sessionwire_conformance.monitor.routes import Routes

_NO_CODE = ("", "1006")
_FIRST_APPLICATION_CODE = 3000


@dataclass(eq=False)
class _Due:
    """An outcome that the server owes."""

    duty: Duty
    steps: list[Pattern]
    cause: Observed | None = None
    """None for a timeout."""
    earlier: list[Observed] = field(default_factory=list)
    """Requests that were open when it became due: the server may not have got past them."""
    not_before: float = 0.0


@dataclass
class _Outlook:
    due: list[_Due] = field(default_factory=list)
    allowed: set[Pattern] = field(default_factory=set)
    """Closes that the client has given the server cause for, without making them due."""
    late: set[Pattern] = field(default_factory=set)
    """Closes for a timeout that may have struck just before the client moved on."""
    sent_on: bool = False
    """Whether the client has sent more since it gave cause for one of the `allowed` closes."""


class Connections:
    def __init__(self, routes: Routes, ledger: Ledger, recorded: bool) -> None:
        self._spec = spec = routes.spec
        self._rules = spec.behaviour.connection
        self._ledger = ledger
        self._recorded = recorded
        self._outlook: dict[Conn, _Outlook] = defaultdict(_Outlook)
        self._refusals = routes.refusals

    def enter(self, conn: Conn, state: str, by_server: bool = False, exact: bool = True) -> None:
        """`exact` is false when it is not known how long the connection has been in this state."""
        outlook = self._outlook[conn]
        for due in [due for due in outlook.due if due.cause is None]:
            outlook.due.remove(due)
            self._ledger.release(due.duty)
            outlook.late.update(due.steps)
        if by_server:
            outlook.late.clear()
        conn.state = state
        if not (timeout := self._rules.states[state].timeout):
            return
        after = self._ledger.seconds(timeout.after)
        if math.isinf(after) or not exact:
            outlook.late.update(timeout.gets)
            return
        allowance = after + self._ledger.allowance(timeout.rule)
        what = f"a connection left `{state}` did not get `{timeout.gets[-1]}`"
        duty = self._ledger.owe(timeout.rule, conn.id, what, allowance, lazy=True)
        outlook.due.append(_Due(duty, list(timeout.gets), not_before=self._ledger.now + after / 2))

    def refusals_for(self, seen: Observed) -> tuple[Refusal | None, list[Refusal]]:
        """The refusal that is due for a client's frame, and those that may happen instead."""
        applicable = [r for r in self._refusals[seen] if not r.states or seen.conn.state in r.states]
        due = next((r for r in applicable if r.rule and seen.matches(r.when)), None)
        return due, [r for r in applicable if not r.rule and seen.matches(r.when)]

    def from_client(self, seen: Observed, waiting: list[Observed]) -> bool:
        """Note what a client's frame makes due. False if the server is not going to act on the frame."""
        conn, outlook = seen.conn, self._outlook[seen.conn]
        refusal, possible = self.refusals_for(seen)
        unread = seen.kind == "malformed" and seen.name == "oversized"
        outlook.sent_on |= unread or any(pattern.kind == "close" for pattern in outlook.allowed)
        outlook.allowed.update(pattern for each in possible for pattern in each.gets)
        allowed = self._rules.states[conn.state].commands
        forbidden = seen.kind == "message" and allowed is not None and seen.name not in allowed
        if seen.kind == "message" and conn.trusted:
            if refusal or forbidden:
                message = f"{seen} was sent while the connection was `{conn.state}`"
                message += f", which calls for `{refusal.gets[-1]}`" if refusal else ""
                self._ledger.failed(self._rules.commands_rule, conn.id, message)
            else:
                self._ledger.passed(self._rules.commands_rule)
        if refusal and refusal.rule:
            instead = any(each.gets[-1].kind != "close" for each in possible)
            instead |= self._is_notification(seen) and JSONRPC_RESPONSE in refusal.gets[0].names
            if conn.trusted and not conn.excused and not instead:
                what = f"{seen} did not get `{refusal.gets[0]}`"
                duty = self._ledger.owe(refusal.rule, conn.id, what, self._ledger.allowance(refusal.rule))
                outlook.due.append(_Due(duty, list(refusal.gets), seen, waiting))
                seen.duties.append(duty)
            else:
                outlook.allowed.update(refusal.gets)
            conn.closing |= refusal.gets[-1].kind == "close"
        elif seen.kind == "malformed" or (forbidden and not possible):
            self.excuse(conn)
        # A server may act on a frame with wrong fields, in a way that nobody can predict.
        if conn.closing or (seen.kind == "malformed" and seen.name in ("fields", "binary")):
            conn.trusted = False
        return seen.kind == "message" and not refusal

    def _is_notification(self, seen: Observed) -> bool:
        """JSON-RPC never has one answered, whatever is wrong with it."""
        return bool(self._spec.transport.envelope and self._spec.tag(seen.frame) and "id" not in seen.frame)

    def excuse(self, conn: Conn) -> None:
        conn.excused, conn.trusted = True, False
        self._ledger.release_all(conn.id)

    def from_server(self, seen: Observed) -> bool:
        """Judge an event against the state and what is due. True if it was part of a refusal."""
        conn, outlook = seen.conn, self._outlook[seen.conn]
        allowed = self._rules.states[conn.state].events
        if allowed is not None and self._rules.events_rule and conn.trusted:
            if seen.name in allowed:
                self._ledger.checks[self._rules.events_rule] += 1
            else:
                message = f"{seen} arrived while the connection was `{conn.state}`"
                self._ledger.failed(self._rules.events_rule, conn.id, message)
        if not outlook.due and not outlook.allowed:
            return False
        for due in sorted(outlook.due, key=lambda due: due.cause is None):
            step = due.steps[0]
            answers_it = seen.request is not None and seen.request is due.cause
            if (
                (answers_it or seen.request is None)
                and self._ledger.now >= due.not_before
                and seen.matches(step)
            ):
                self._step(conn, due)
                return True
            if answers_it and seen.name in step.names:
                outlook.due.remove(due)
                self._break(due, f"{due.cause} should get `{step}`, but got {brief(seen.frame)}")
                return True
        return any(seen.matches(pattern) for pattern in outlook.allowed)

    def _step(self, conn: Conn, due: _Due) -> None:
        del due.steps[0]
        if due.steps:
            due.duty.what = f"{due.cause or 'the idle connection'} did not get `{due.steps[0]}`"
        else:
            self._outlook[conn].due.remove(due)
            self._ledger.fulfil(due.duty)

    def _break(self, due: _Due, message: str) -> None:
        if self._ledger.release(due.duty):
            self._ledger.failed(due.duty.rule, due.duty.conn, message)

    def move(self, seen: Observed) -> None:
        conn = seen.conn
        state = self._rules.states[conn.state]
        for pattern, target in state.transitions:
            if seen.matches(pattern):
                self._ledger.covered.add(("transitions", state.label("connection", pattern, target)))
                # The server may take commands out of order, so a refusal for the old state is no longer sure.
                for due in list(self._outlook[conn].due):
                    if due.cause and due.cause.kind == "message" and due.steps[-1].kind != "close":
                        self._outlook[conn].due.remove(due)
                        self._ledger.release(due.duty)
                self.enter(conn, target, by_server=seen.sender == "server")
                return

    def closed_by_server(self, seen: Observed) -> None:
        conn, outlook = seen.conn, self._outlook[seen.conn]
        ripe = [due for due in outlook.due if self._ledger.now >= due.not_before]
        ripe.sort(key=lambda due: due.cause is None)
        closing = next((due for due in ripe if seen.matches(due.steps[-1])), None)
        if closing and len(closing.steps) == 1:
            self._ledger.fulfil(closing.duty)
        elif conn.excused or conn.doomed or self._allowed(seen, outlook):
            return
        elif closing:
            self._break(closing, f"the connection was closed without `{closing.steps[0]}` first")
        elif ripe and not (self._unprovoked(seen) and any(not each.reply for each in ripe[0].earlier)):
            cause = ripe[0].cause or "an idle connection"
            self._break(ripe[0], f"{cause} should get `{ripe[0].steps[0]}`, but {_how(seen)}")
        elif not self._unprovoked(seen):
            self._ledger.failed(self._rules.open_rule, conn.id, f"{_how(seen)}, and nothing called for that")

    def _allowed(self, seen: Observed, outlook: _Outlook) -> bool:
        closes = [pattern for pattern in outlook.allowed | outlook.late if pattern.kind == "close"]
        # A close frame can be lost to a TCP reset when the client has gone on sending.
        risked = outlook.sent_on or not any(due.cause for due in outlook.due)
        risked &= not outlook.allowed.isdisjoint(closes)
        may_be_lost = seen.name in _NO_CODE and (self._recorded or risked)
        return may_be_lost or any(seen.matches(pattern) for pattern in closes)

    def _unprovoked(self, seen: Observed) -> bool:
        """Whether the server may close like this at any time."""
        code = int(seen.name or 0)
        if self._recorded and code < _FIRST_APPLICATION_CODE:
            return True  # A recording cannot tell a fault from a shutdown or a bad network.
        declared = self._spec.close_codes.get(code)
        return declared.anytime if declared else self._rules.other_closes

    def forget(self, conn: Conn) -> None:
        self._outlook.pop(conn, None)


def _how(close: Observed) -> str:
    if close.name in _NO_CODE:
        return "the server dropped the connection"
    return f"the server closed with {close.name}"
