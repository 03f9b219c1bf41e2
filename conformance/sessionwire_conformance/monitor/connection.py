"""Connection states, what wrong frames get, and whether a close was called for."""

import math
import signal
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from sessionwire.spec.behaviour import Refusal
from sessionwire.spec.model import JSONRPC_RESPONSE
from sessionwire.spec.patterns import Pattern
from sessionwire_conformance.monitor.closes import NO_CODE, how_closed, is_crash, lacks_status, satisfies
from sessionwire_conformance.monitor.ledger import Duty, Ledger
from sessionwire_conformance.monitor.observed import Conn, Observed, brief
from sessionwire_conformance.monitor.routes import Routes

_STOPPED = {128 + each for each in (signal.SIGHUP, signal.SIGINT, signal.SIGKILL, signal.SIGTERM)}
"""The exit statuses of a process that somebody ended."""
_NO_STATUS = "the process closed its output and went on running, so its exit status is not known"
_FIRST_APPLICATION_CODE = 3000


@dataclass(eq=False)
class _Due:
    """An outcome that the server owes."""

    duty: Duty
    steps: list[Pattern]
    cause: Observed | None = None
    """None for a timeout."""
    behind: int = 0
    """Its place in the trace, if commands were open then: the server may not have got past them."""
    not_before: float = 0.0

    @property
    def subject(self) -> str:
        if self.cause and self.cause.fault:
            return f"{self.cause} ({self.cause.fault})"
        return str(self.cause or "an idle connection")

    def cause_if(self, outcome: str) -> str:
        return f"{self.cause.label if self.cause else 'idle'}: {outcome}"

    def await_step(self) -> None:
        step = self.steps[0]
        self.duty.what = f"{self.subject} did not get `{step}`"
        self.duty.cause = self.cause_if("not closed" if step.kind == "close" else "not answered")


@dataclass
class _Outlook:
    due: dict[Observed | None, _Due] = field(default_factory=dict)
    """By cause, oldest first."""
    steps: set[Pattern] = field(default_factory=set)
    """Whatever has ever been due."""
    allowed: set[Pattern] = field(default_factory=set)
    """Closes that the client has given the server cause for, without making them due."""
    late: set[Pattern] = field(default_factory=set)
    """Closes for a timeout that may have struck just before the client moved on."""
    sent_on: bool = False
    """Whether the client has sent more since it gave cause for one of the `allowed` closes."""

    def owe(self, due: _Due) -> None:
        self.due[due.cause] = due
        self.steps.update(due.steps)

    def in_order(self) -> Iterator[_Due]:
        """A timeout comes last."""
        yield from (due for due in self.due.values() if due.cause)
        if None in self.due:
            yield self.due[None]


class Connections:
    def __init__(self, routes: Routes, ledger: Ledger, recorded: bool) -> None:
        self._spec = spec = routes.spec
        self._rules = spec.behaviour.connection
        self._ledger = ledger
        self._recorded = recorded
        self._outlook: dict[Conn, _Outlook] = defaultdict(_Outlook)
        self._refusals = routes.refusals
        self._invitations = routes.invitations
        self._invited: set[Pattern] = set()
        """Closes that may now come on any connection."""
        self.invite("", None)

    def invite(self, name: str, conn: Conn | None) -> None:
        """Allow the closes that scenarios wait for after this command or contract."""
        for close, anywhere in self._invitations.get(name, ()):
            (self._invited if anywhere or conn is None else self._outlook[conn].allowed).add(close)

    def enter(self, conn: Conn, state: str, by_server: bool = False, exact: bool = True) -> None:
        """`exact` is false when it is not known how long the connection has been in this state."""
        outlook = self._outlook[conn]
        if due := outlook.due.pop(None, None):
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
        duty = self._ledger.owe(timeout.rule, conn.id, what, allowance, lazy=True, cause="idle: nothing")
        outlook.owe(_Due(duty, list(timeout.gets), not_before=self._ledger.now + after / 2))

    def refusals_for(self, seen: Observed) -> tuple[Refusal | None, list[Refusal]]:
        """The refusal that is due for a client's frame, and those that may happen instead."""
        applicable = [r for r in self._refusals[seen] if not r.states or seen.conn.state in r.states]
        due = next((r for r in applicable if r.rule and seen.matches(r.when)), None)
        return due, [r for r in applicable if not r.rule and seen.matches(r.when)]

    def from_client(self, seen: Observed, behind: bool) -> bool:
        """Note what a client's frame makes due. False if the server is not going to act on the frame.

        It is `behind` if earlier commands are unanswered.
        """
        conn, outlook = seen.conn, self._outlook[seen.conn]
        refusal, possible = self.refusals_for(seen)
        unread = seen.kind == "malformed" and seen.name == "oversized"
        outlook.sent_on |= unread or any(pattern.kind == "close" for pattern in outlook.allowed)
        outlook.allowed.update(pattern for each in possible for pattern in each.gets)
        if seen.kind == "message":
            self.invite(seen.name, conn)
        allowed = self._rules.states[conn.state].commands
        forbidden = seen.kind == "message" and allowed is not None and seen.name not in allowed
        if seen.kind == "message" and conn.trusted:
            if refusal or forbidden:
                message = f"{seen} was sent while the connection was `{conn.state}`"
                message += f", which calls for `{refusal.gets[-1]}`" if refusal else ""
                self._ledger.failed(
                    self._rules.commands_rule, conn.id, message, cause=f"{seen.label} while {conn.state}"
                )
            else:
                self._ledger.passed(self._rules.commands_rule)
        if refusal and refusal.rule:
            instead = any(each.gets[-1].kind != "close" for each in possible)
            instead |= self._is_notification(seen) and JSONRPC_RESPONSE in refusal.gets[0].names
            if conn.trusted and not conn.excused and not instead:
                duty = self._ledger.owe(refusal.rule, conn.id, "", self._ledger.allowance(refusal.rule))
                outlook.owe(due := _Due(duty, list(refusal.gets), seen, self._ledger.index if behind else 0))
                due.await_step()
                seen.duties.append(duty)
            else:
                outlook.allowed.update(refusal.gets)
            if refusal.gets[-1].kind == "close":
                trusted = conn.trusted
                conn.distrust()
                conn.closing, conn.refused = True, trusted
        elif seen.kind == "malformed" or (forbidden and not possible):
            self.excuse(
                conn, self._unless_provoked("the client sent a frame whose effect the spec leaves open")
            )
        if seen.kind == "malformed" and seen.name in ("fields", "binary") and not conn.closing:
            conn.distrust(
                self._unless_provoked("the client sent a malformed frame, which the server may act on")
            )
        return seen.kind == "message" and not refusal

    def _is_notification(self, seen: Observed) -> bool:
        """JSON-RPC never has one answered, whatever is wrong with it."""
        return bool(self._spec.transport.envelope and self._spec.tag(seen.frame) and "id" not in seen.frame)

    def _unless_provoked(self, why: str) -> str:
        """The suite does such things on purpose, so only in a recording are they news."""
        return why if self._recorded else ""

    def excuse(self, conn: Conn, why: str = "") -> None:
        conn.excused = True
        conn.distrust(why)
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
                self._ledger.failed(
                    self._rules.events_rule, conn.id, message, cause=f"{seen.label} while {conn.state}"
                )
        if not outlook.due and not outlook.allowed:
            return False
        if seen.request is None:
            if any(seen.matches(step) for step in outlook.steps):
                for each in outlook.in_order():
                    if self._ledger.now >= each.not_before and seen.matches(each.steps[0]):
                        self._step(conn, each)
                        return True
        elif due := outlook.due.get(seen.request):
            step = due.steps[0]
            if seen.matches(step):
                self._step(conn, due)
                return True
            outcome = f"answered with {self._answer(seen)}"
            if seen.name in step.names:
                del outlook.due[due.cause]
                self._break(conn, due, f"should get `{step}`, but got {brief(seen.frame)}", outcome)
                return True
            due.duty.what = f"{due.subject} got {brief(seen.frame)}, and no `{step}`"
            due.duty.cause = due.cause_if(outcome)
        if any(seen.matches(pattern) for pattern in outlook.allowed):
            return True
        if allowed is not None and seen.name not in allowed and conn.closing:
            # The server has acted on what it had to refuse, whatever it closes the connection for later.
            for each in [each for each in outlook.in_order() if each.cause][:1]:
                del outlook.due[each.cause]
                message = f"should get `{each.steps[0]}`, but got {brief(seen.frame)}"
                self._break(conn, each, message, f"answered with {self._answer(seen)}")
        return False

    def _answer(self, seen: Observed) -> str:
        if not (self._spec.transport.envelope and seen.name == JSONRPC_RESPONSE):
            return seen.name if seen.name in self._spec.events else "an undeclared frame"
        error = seen.frame.get("error")
        code = error.get("code") if isinstance(error, dict) else None
        return (
            f"error {code}" if isinstance(code, int) else "an error" if "error" in seen.frame else "a result"
        )

    def _step(self, conn: Conn, due: _Due) -> None:
        del due.steps[0]
        if due.steps:
            due.await_step()
        else:
            del self._outlook[conn].due[due.cause]
            self._ledger.fulfil(due.duty)

    def _break(self, conn: Conn, due: _Due, message: str, outcome: str) -> None:
        conn.refused = False
        if self._ledger.release(due.duty):
            self._ledger.failed(
                due.duty.rule, conn.id, f"{due.subject} {message}", cause=due.cause_if(outcome)
            )

    def move(self, seen: Observed) -> None:
        conn = seen.conn
        state = self._rules.states[conn.state]
        for pattern, target in state.transitions:
            if seen.matches(pattern):
                self._ledger.covered.add(("transitions", state.label("connection", pattern, target)))
                # The server may take commands out of order, so a refusal for the old state is no longer sure.
                for due in list(self._outlook[conn].due.values()):
                    if due.cause and due.cause.kind == "message" and due.steps[-1].kind != "close":
                        del self._outlook[conn].due[due.cause]
                        self._ledger.release(due.duty)
                self.enter(conn, target, by_server=seen.sender == "server")
                return

    def closed_by_server(self, seen: Observed, oldest_request: float) -> bool:
        """True if it was due. `oldest_request` is the place in the trace of the first unanswered one."""
        conn, outlook, how = seen.conn, self._outlook[seen.conn], how_closed(seen)
        ripe = [due for due in outlook.in_order() if self._ledger.now >= due.not_before]
        closing = next((due for due in ripe if satisfies(seen, due.steps[-1])), None)
        if closing and len(closing.steps) == 1:
            self._ledger.fulfil(closing.duty)
            return True
        if conn.excused or conn.doomed or self._allowed(seen, outlook):
            if conn.excused and not conn.doomed and is_crash(seen):
                why = f"{how.message} after the client did something whose effect the spec leaves open"
                self._ledger.unjudged[self._rules.open_rule, why] += 1
        elif closing:
            self._break(conn, closing, f"was closed without `{closing.steps[0]}` first", "closed unanswered")
        elif ripe and ripe[0].steps[0].kind == "close" and lacks_status(seen, ripe[0].steps[0]):
            self._ledger.unjudged[ripe[0].duty.rule, _NO_STATUS] += 1
        elif ripe and not (self._unprovoked(seen) and oldest_request < ripe[0].behind):
            self._break(conn, ripe[0], f"should get `{ripe[0].steps[0]}`, but {how.message}", how.cause)
        elif not self._unprovoked(seen):
            message = f"{how.message}, and nothing called for that"
            self._ledger.failed(self._rules.open_rule, conn.id, message, cause=how.cause)
        return False

    def _allowed(self, seen: Observed, outlook: _Outlook) -> bool:
        closes = [each for each in outlook.allowed | outlook.late | self._invited if each.kind == "close"]
        # A close frame can be lost to a TCP reset when the client has gone on sending.
        risked = outlook.sent_on or not any(outlook.due)
        risked &= not outlook.allowed.isdisjoint(closes)
        may_be_lost = seen.name in NO_CODE and (self._recorded or risked)
        return may_be_lost or any(satisfies(seen, pattern) for pattern in closes)

    def _unprovoked(self, seen: Observed) -> bool:
        """Whether the server may close like this at any time."""
        code = int(seen.name or 0)
        if is_crash(seen):
            return self._recorded and code in _STOPPED
        if self._recorded and code < _FIRST_APPLICATION_CODE:
            return True  # A recording cannot tell a fault from a shutdown or a bad network.
        declared = self._spec.close_codes.get(code)
        return declared.anytime if declared else self._rules.other_closes

    def forget(self, conn: Conn) -> None:
        self._outlook.pop(conn, None)
