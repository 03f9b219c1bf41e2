"""Judges a trace, one entry at a time. It does no I/O and has no clock but the entries' own."""

import math
import re
from collections.abc import Collection
from typing import Any

from sessionwire.spec import Spec
from sessionwire.spec.behaviour import Flow as Flow
from sessionwire.spec.behaviour import Invariant as Invariant
from sessionwire.spec.expressions import Expr
from sessionwire.spec.judge import Judge
from sessionwire.spec.model import JSONRPC_RESPONSE
from sessionwire.spec.model import Message as Message
from sessionwire.spec.terms import Side
from sessionwire.spec.uses import within
from sessionwire_conformance.monitor.connection import Connections
from sessionwire_conformance.monitor.http import HTTP_CONN, Contracts
from sessionwire_conformance.monitor.ledger import Ledger
from sessionwire_conformance.monitor.logs import LogWatch
from sessionwire_conformance.monitor.memory import Updates, changes, initial
from sessionwire_conformance.monitor.memory import updates_on as updates_on
from sessionwire_conformance.monitor.models import Models, ModelStore
from sessionwire_conformance.monitor.numbers import Numbers
from sessionwire_conformance.monitor.observed import Conn, Observed, brief
from sessionwire_conformance.monitor.observed import Index as Index
from sessionwire_conformance.monitor.observed import Memo as Memo
from sessionwire_conformance.monitor.observed import Topic as Topic
from sessionwire_conformance.monitor.replies import Replies
from sessionwire_conformance.monitor.routes import Route, routes_of
from sessionwire_conformance.monitor.rules import forget_rules
from sessionwire_conformance.monitor.wording import Fault, misfit, undeclared
from sessionwire_conformance.trace import Entry

_KEPT_SEEN = 200
"""Of each remembered value: the first, and the latest others."""
_NO_DEADLINE = "the connection closed first, and the spec sets no deadline"
_ECHOED = "the client had sent wrong fields, which the server may send back"
_NO_REQUEST = "the recording does not say what an HTTP request asked for"
_MAY_HAVE_ACTED = "it depends on a command that had wrong fields, and that the server may have carried out"


class Monitor:
    def __init__(
        self,
        spec: Spec,
        judge: Judge,
        params: dict[str, Any],
        *,
        recorded: bool = False,
        tolerated: Collection[str] = (),
        hurried: Collection[str] = (),
        store: ModelStore | None = None,
    ) -> None:
        """`recorded` traces come from the wild, where networks fail and servers are shut down.

        After a violation nothing more that depends on a connection's state is judged on it, since that would
        only report consequences. `tolerated` rules are the exception, and so are all of the server's in a
        recording: it cannot be played again, so one fault must not hide the next.
        """
        behaviour = spec.behaviour
        if recorded:
            params = params | {name: None for name, item in behaviour.parameters.items() if item.check_only}
        self.ledger = ledger = Ledger(behaviour, params, hurried)
        self.conns: dict[int, Conn] = {}
        self.seen: dict[str, list[Any]] = {value.name: [] for value in behaviour.remember}
        routes = routes_of(spec, judge)
        self.replies = Replies(routes, ledger)
        self.connections = Connections(routes, ledger, recorded)
        self.logs = {log.name: LogWatch(routes, log, ledger) for log in behaviour.logs}
        self.models = Models(spec, ledger, store, recorded)
        self._spec = spec
        self._judge = judge
        self._params = params
        self._tolerated = behaviour.rules if recorded else tolerated
        self._recorded = recorded
        self._unsettled = routes.unsettled_by
        self._counts_pending = routes.counts_pending
        self._closed = Numbers()
        self.disrupted = False
        self._routes, self._watching = routes.by_topic, routes.watching
        self._contracts = Contracts(spec, judge, ledger)
        self._web = Conn(HTTP_CONN, behaviour.connection.start, {})
        """Stands for every HTTP exchange. What it remembers holds on all connections."""

    def feed(self, entry: Entry) -> list[Observed]:
        """Judge the next entry. Returns the frames in it, those of a batch included."""
        self.ledger.tick(entry.t)
        if entry.kind == "http":
            if request := self._contracts.see(entry):
                self._answered(entry, request)
            elif entry.dir == "send":
                self.connections.invite(entry.data.get("contract", ""), None)
                self.models.requested(entry, self.scope(None))
            else:
                self.models.answered(entry, None)
        elif entry.kind == "note":
            self._note(entry)
        elif (conn := self.conns.get(entry.conn)) or entry.conn not in self._closed:
            conn = conn or self._open(entry.conn, None)
            return [self._close(conn, entry)] if entry.kind == "close" else self._frames(conn, entry)
        return []

    def scope(self, conn: Conn | None) -> dict[str, Any]:
        """The variables that every expression can use."""
        conn = conn or Conn(0, self._spec.behaviour.connection.start, initial(self._spec.behaviour.remember))
        scope = conn.memory | self._web.memory
        scope["params"], scope["seen"] = self._params, self.seen
        scope["state"], scope["pending"] = conn.state, self._pending(conn)
        return scope

    def _pending(self, conn: Conn) -> list[str]:
        """To list every open command for each frame is quadratic, so it is done only if a rule can tell."""
        return list(conn.pending) if self._counts_pending else conn.pending.distinct

    def objects_to(self, conn: Conn, frame: dict[str, Any]) -> bool:
        """Whether the client would break one of its own rules by sending this valid frame now."""
        seen = self._observed(conn, "client", self._spec.tag(frame) or "", frame)
        watches = (watch for watch in self._watching[seen] if watch.rule.id not in self.ledger.skipped)
        return any(watch.rule.binds == "client" and watch.objects_to(seen) for watch in watches)

    def may_close(self, conn: Conn, frame: dict[str, Any]) -> bool:
        """Whether this valid frame, sent now, would or might get a refusal that closes the connection."""
        seen = self._observed(conn, "client", self._spec.tag(frame) or "", frame)
        due, possible = self.connections.refusals_for(seen)
        return any(each and each.gets[-1].kind == "close" for each in (due, *possible))

    def _open(self, number: int, t: float | None) -> Conn:
        """`t` is when it was opened, if that is known."""
        start = self._spec.behaviour.connection.start
        conn = self.conns[number] = Conn(
            number, start, initial(self._spec.behaviour.remember), doomed=self.disrupted
        )
        conn.scope = self.scope(conn) | {"frame": None, "batch": None, "request": None}
        self.connections.enter(conn, start, exact=t is not None)
        self.models.opened(conn, t)
        return conn

    def _note(self, entry: Entry) -> None:
        if entry.data == "open":
            self._closed.discard(entry.conn)
            self._open(entry.conn, entry.t)
        elif entry.data == "stall" and (conn := self.conns.get(entry.conn)):
            conn.excused = True
            self.ledger.release_all(conn.id)
            self.models.closed(conn)
        elif entry.data == "restart":
            for conn in self.conns.values():
                self.connections.excuse(conn)
            for log in self.logs.values():
                log.restart()
            self.models.restarted()
        elif entry.data == "lost" and (conn := self.conns.get(entry.conn)):
            self.connections.excuse(conn)
            self.models.closed(conn)
        elif entry.data == "failover":
            for log in self.logs.values():
                log.restart()
            self.models.restarted()
        elif entry.data == "unreachable" and not self.disrupted:
            rule = self._spec.behaviour.connection.open_rule
            self.ledger.failed(rule, entry.conn, "the server no longer accepts connections", cause="down")

    def _answered(self, entry: Entry, request: dict[str, Any]) -> None:
        seen = Observed(self._web, "server", "http", request["contract"], entry.data)
        seen.scope = self.scope(None) | {"reply": entry.data}
        if "params" in request:  # A recording may not say what was asked.
            seen.scope["request"] = request["params"] | (
                {"body": request["body"]} if "body" in request else {}
            )
        route = self._routes[seen.topic]
        for watch, see in zip(self._watching[seen], route.rules, strict=True):
            exprs = list(within(watch.rule.definition, Expr))
            if "request" not in seen.scope and any("request" in expr.variables for expr in exprs):
                self.ledger.unjudged[watch.rule.id, _NO_REQUEST] += 1
            elif not (entry.data.get("stream") and any("body" in expr.members("reply") for expr in exprs)):
                see(seen, self.ledger)
        self.models.answered(entry, seen)
        self._remember(seen, route.updates)
        for conn in self.conns.values():
            conn.scope |= self._web.memory

    def _close(self, conn: Conn, entry: Entry) -> Observed:
        code = entry.data.get("code")
        seen = Observed(conn, entry.sender, "close", "" if code is None else str(code), entry.data)
        seen.scope = self.scope(conn) | {"frame": entry.data}
        if entry.sender == "server":
            due = self.connections.closed_by_server(seen, self.replies.oldest(conn))
            for watch, see in zip(self._watching[seen], self._routes[seen.topic].rules, strict=True):
                # What a rule remembers stopped being kept when the close became due.
                stateless = isinstance(rule := watch.rule.definition, Invariant) and not rule.remember
                if conn.trusted or (due and stateless):
                    see(seen, self.ledger)
        elif conn.heard:
            self.ledger.passed(self._spec.behaviour.connection.open_rule)
        for duty in self.ledger.duties.on(conn.id) if self._recorded and not conn.closing else ():
            if math.isinf(duty.due) and not duty.lazy:
                self.ledger.unjudged[duty.rule, _NO_DEADLINE] += 1
        self.ledger.release_all(conn.id)
        self.models.closed(conn)
        self.replies.forget(conn)
        self.connections.forget(conn)
        self._stop_judging(conn)
        del self.conns[conn.id]
        self._closed.add(conn.id)
        return seen

    def _observed(
        self, conn: Conn, sender: Side, name: str, frame: Any, batch: str | None = None
    ) -> Observed:
        scope = conn.scope.copy()
        scope["frame"] = frame = frame if isinstance(frame, dict) else {}
        scope["batch"], scope["state"], scope["pending"] = batch, conn.state, self._pending(conn)
        return Observed(conn, sender, "message", name, frame, batch, None, None, [], scope)

    def _frames(self, conn: Conn, entry: Entry) -> list[Observed]:
        sender: Side = "client" if entry.dir == "send" else "server"
        if sender == "server":
            conn.heard = True
        frame = entry.data if entry.kind == "frame" else None
        name = self._spec.tag(frame)
        seen = self._observed(conn, sender, name or "", frame)
        route = self._routes[sender, "message", seen.name]
        kind, fault = None, None
        if not route.message or name is None:
            kind, fault = self._malformation(entry, name)
        elif reason := self._judge.message(route.message.shape, seen.frame):
            reason, cause = misfit(self._spec, route.message.shape, seen.frame, reason)
            kind, fault = "fields", Fault(reason, f"{name} {cause}")
        if fault and kind != "fields":
            seen.fault = fault.cause
        if kind == "unknown" and self._is_extension(seen.name):
            seen.kind, seen.fault = "malformed", "an extension"
            self.replies.ask(seen)
            return [seen]
        if conn.garbled and sender == "server" and kind in (None, "fields"):
            conn.distrust()
            if fault and self._recorded:
                self.ledger.unjudged[route.shape_rule, _ECHOED] += 1
        elif not fault:
            self.ledger.checks[route.shape_rule] += 1
        else:
            self.ledger.failed(route.shape_rule, conn.id, fault.message, cause=fault.cause)
            if sender == "client":
                seen.kind, seen.name, seen.fault = "malformed", kind or "", fault.cause
                conn.garbled |= kind == "fields"
                for rule in self._unsettled[name or ""] - self.ledger.skipped if kind == "fields" else ():
                    self.ledger.skipped.add(rule)
                    if self._recorded:
                        self.ledger.unjudged[rule, _MAY_HAVE_ACTED] += 1
                route = self._routes[seen.topic]
            elif route.shape_rule not in self._tolerated:
                conn.distrust(f"`{route.shape_rule}` failed")
        return self._take(seen, route, kind is not None and sender == "server")

    def _is_extension(self, name: str) -> bool:
        extensions = self._spec.behaviour.connection.extensions
        return bool(extensions and re.search(extensions, name))

    def _malformation(self, entry: Entry, name: str | None) -> tuple[str, Fault]:
        """The kind of malformed frame that this is, given that it is no declared message, and why."""
        transport = self._spec.transport
        key, encoding = transport.discriminator, transport.encoding.upper()
        if entry.kind == "raw":
            if entry.size is not None:
                return "oversized", Fault(f"a frame of {entry.size} bytes or more is too long", "too long")
            if entry.binary and transport.kind == "websocket" and transport.encoding == "json":
                return "binary", Fault("the frame is binary, not text", "binary")
            return "syntax", Fault(f"{brief(entry.data)} is not {encoding}", f"not {encoding}")
        if name is None:
            cause = "not an object"
            if isinstance(entry.data, dict):
                cause = f"{key} {'mistyped' if key in entry.data else 'missing'}"
            return "untagged", Fault(f"{brief(entry.data)} is not an object with a `{key}`", cause)
        # The suite makes its unknown commands up.
        named = self._recorded or entry.sender == "server"
        cause = f"unknown {key} {undeclared(name) if named else ''}".strip()
        return "unknown", Fault(f"the spec has no {brief(name)} from the {entry.sender}", cause)

    def _take(self, seen: Observed, route: Route, ill_shaped: bool = False) -> list[Observed]:
        violations = self.ledger.violations
        before = len(violations)
        if route.label:
            self.ledger.covered.add(route.label)
        if route.pairs:
            counts = self._pair(seen)
        else:
            self.connections.from_server(seen)
            counts = True
        if counts:
            paired = len(violations)
            self._apply(seen, route)
            if ill_shaped:  # Its shape is the finding; what rules make of its fields would only repeat that.
                self.ledger.retract(paired)
        self.models.see(seen, counts and not ill_shaped)
        if len(violations) > before:
            self._lose_trust(before)
        if self._counts_pending and seen.sender == "client":  # An open request must not keep the whole list.
            seen.scope["pending"] = seen.conn.pending.distinct
        taken = [seen]
        if route.message and (unpack := route.message.unpack) and isinstance(seen.frame.get(unpack), list):
            for frame in seen.frame[unpack]:
                if name := self._spec.tag(frame):
                    inner = self._observed(seen.conn, seen.sender, name, frame, seen.name)
                    inner.fault = "" if name in self._spec.messages(seen.sender) else undeclared(name)
                    taken += self._take(inner, self._routes[seen.sender, "message", name])
        return taken

    def _lose_trust(self, first: int) -> None:
        for violation in self.ledger.violations[first:]:
            rule = self._spec.behaviour.rules[violation.rule]
            if rule.binds == "client":
                harmless = rule.definition is None  # The connection says what the others lead to.
            else:
                harmless = rule.level == "SHOULD" or rule.id in self._tolerated
            if not harmless and (conn := self.conns.get(violation.conn)):
                conn.distrust(f"`{rule.id}` failed")

    def _pair(self, seen: Observed) -> bool:
        """Match a frame with what it answers or provokes. False if it is refused, and changes nothing."""
        conn = seen.conn
        unasked = self.replies.answer(seen)
        if seen.request and seen.request.kind == "message":
            seen.scope["request"] = seen.request.frame
            self._judge_result(seen, seen.request)
        counts, provoked = True, False
        if seen.sender == "client":
            behind = bool(conn.pending)
            self._note_effect(seen)
            self.replies.ask(
                seen, self.connections.refusals_for(seen)[0] if seen.kind == "malformed" else None
            )
            counts = self.connections.from_client(seen, behind)
        else:
            self.replies.ask(seen)
            provoked = self.connections.from_server(seen)
        if unasked and conn.trusted and not provoked:
            self.replies.unasked(seen, unasked)
        return counts

    def _judge_result(self, seen: Observed, request: Observed) -> None:
        asked = self._spec.messages(request.sender).get(request.name)
        if not (asked and asked.result and seen.name == JSONRPC_RESPONSE and "result" in seen.frame):
            return
        if reason := self._judge.value(asked.result, seen.frame["result"]):
            rule = self._spec.behaviour.shape_rule(seen.sender, seen.name)
            reason, cause = misfit(self._spec, asked.result, seen.frame["result"], reason)
            message = f"the result of {request} is wrong: {reason}"
            self.ledger.failed(rule, seen.conn.id, message, cause=f"result of {request.name}: {cause}")

    def _note_effect(self, seen: Observed) -> None:
        command = self._spec.commands.get(self._spec.tag(seen.frame) or "")
        if command and command.effect == "disrupts":
            self.disrupt()

    def disrupt(self) -> None:
        """From now on the server may close any connection at any moment."""
        if not self.disrupted:
            self.models.restarted()
        self.disrupted = True
        for conn in self.conns.values():
            conn.doomed = True

    def _apply(self, seen: Observed, route: Route) -> None:
        conn = seen.conn
        if conn.trusted:
            for log in route.logs:
                self.logs[log].see(seen)
            for see in route.rules:
                see(seen, self.ledger)
        else:
            self._stop_judging(conn)
            if conn.doubt:
                self.ledger.unjudged["", f"{conn.doubt}, so only shapes and replies were judged"] += 1
                conn.doubt = ""
        if route.moves:
            self.connections.move(seen)
        if route.updates:
            self._remember(seen, route.updates)

    def _stop_judging(self, conn: Conn) -> None:
        forget_rules(conn, self.ledger)
        for log in self.logs.values():
            log.forget(conn)

    def _remember(self, seen: Observed, updates: Updates) -> None:
        for name, value in changes(updates, seen, seen.scope).items():
            seen.conn.memory[name] = value
            seen.conn.scope[name] = self._web.memory.get(name, value)
            known = self.seen[name]
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, str | int | float) and item not in known:
                    known.append(item)
                    del known[1 : 1 - _KEPT_SEEN]
