"""Judges a trace, one entry at a time. It does no I/O and has no clock but the entries' own."""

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
from sessionwire_conformance.trace import Entry

_KEPT_SEEN = 200
"""Of each remembered value: the first, and the latest others."""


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
        only report consequences; `tolerated` rules are the exception.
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
        self._tolerated = tolerated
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
        scope["state"], scope["pending"] = conn.state, conn.pending
        return scope

    def objects_to(self, conn: Conn, frame: dict[str, Any]) -> bool:
        """Whether the client would break one of its own rules by sending this valid frame now."""
        seen = self._observed(conn, "client", self._spec.tag(frame) or "", frame)
        return any(watch.rule.binds == "client" and watch.objects_to(seen) for watch in self._watching[seen])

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
            self.ledger.failed(rule, entry.conn, "the server no longer accepts connections")

    def _answered(self, entry: Entry, request: dict[str, Any]) -> None:
        seen = Observed(self._web, "server", "http", request["contract"], entry.data)
        seen.scope = self.scope(None) | {"reply": entry.data}
        if "params" in request:  # A recording may not say what was asked.
            seen.scope["request"] = request["params"] | (
                {"body": request["body"]} if "body" in request else {}
            )
        route = self._routes[seen.topic]
        for watch, see in zip(self._watching[seen], route.rules, strict=True):
            reads = (expr.variables for expr in within(watch.rule.definition, Expr))
            if "request" in seen.scope or not any("request" in names for names in reads):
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
            self.connections.closed_by_server(seen)
            for see in self._routes[seen.topic].rules if conn.trusted else ():
                see(seen, self.ledger)
        elif conn.heard:
            self.ledger.passed(self._spec.behaviour.connection.open_rule)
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
        scope["batch"], scope["state"], scope["pending"] = batch, conn.state, conn.pending
        return Observed(conn, sender, "message", name, frame, batch, None, None, [], scope)

    def _frames(self, conn: Conn, entry: Entry) -> list[Observed]:
        sender: Side = "client" if entry.dir == "send" else "server"
        if sender == "server":
            conn.heard = True
        frame = entry.data if entry.kind == "frame" else None
        name = self._spec.tag(frame)
        seen = self._observed(conn, sender, name or "", frame)
        route = self._routes[sender, "message", seen.name]
        if route.message and name is not None:
            reason = self._judge.message(route.message.shape, seen.frame)
            kind = "fields" if reason else None
        else:
            kind, reason = self._malformation(entry, name)
        if kind == "unknown" and self._is_extension(seen.name):
            seen.kind = "malformed"
            self.replies.ask(seen)
            return [seen]
        if conn.garbled and sender == "server" and kind in (None, "fields"):
            conn.trusted = False
        elif not reason:
            self.ledger.checks[route.shape_rule] += 1
        else:
            self.ledger.failed(route.shape_rule, conn.id, reason)
            if sender == "client":
                seen.kind, seen.name = "malformed", kind or ""
                conn.garbled |= kind == "fields"
                route = self._routes[seen.topic]
            elif route.shape_rule not in self._tolerated:
                conn.trusted = False
        return self._take(seen, route, kind is not None and sender == "server")

    def _is_extension(self, name: str) -> bool:
        extensions = self._spec.behaviour.connection.extensions
        return bool(extensions and re.search(extensions, name))

    def _malformation(self, entry: Entry, name: str | None) -> tuple[str, str]:
        """The kind of malformed frame that this is, given that it is no declared message, and why."""
        transport = self._spec.transport
        if entry.kind == "raw":
            if entry.size is not None:
                return "oversized", f"a frame of {entry.size} bytes or more is too long"
            if entry.binary and transport.kind == "websocket" and transport.encoding == "json":
                return "binary", "the frame is binary, not text"
            return "syntax", f"{brief(entry.data, 60)} is not {transport.encoding.upper()}"
        if name is None:
            return "untagged", f"{brief(entry.data, 60)} is not an object with a `{transport.discriminator}`"
        return "unknown", f"the spec has no {brief(name, 60)} from the {entry.sender}"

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
            self._lose_trust(seen.conn, before)
        taken = [seen]
        if route.message and (unpack := route.message.unpack) and isinstance(seen.frame.get(unpack), list):
            for frame in seen.frame[unpack]:
                if name := self._spec.tag(frame):
                    inner = self._observed(seen.conn, seen.sender, name, frame, seen.name)
                    taken += self._take(inner, self._routes[seen.sender, "message", name])
        return taken

    def _lose_trust(self, conn: Conn, first: int) -> None:
        for violation in self.ledger.violations[first:]:
            rule = self._spec.behaviour.rules[violation.rule]
            if rule.binds == "client":
                conn.trusted &= rule.definition is None  # The connection says what the others lead to.
            else:
                conn.trusted &= rule.level == "SHOULD" or rule.id in self._tolerated

    def _pair(self, seen: Observed) -> bool:
        """Match a frame with what it answers or provokes. False if it is refused, and changes nothing."""
        conn = seen.conn
        unasked = self.replies.answer(seen)
        if seen.request and seen.request.kind == "message":
            seen.scope["request"] = seen.request.frame
            self._judge_result(seen, seen.request)
        counts, provoked = True, False
        if seen.sender == "client":
            waiting = self.replies.waiting(conn) if conn.pending else []
            self._note_effect(seen)
            self.replies.ask(
                seen, self.connections.refusals_for(seen)[0] if seen.kind == "malformed" else None
            )
            counts = self.connections.from_client(seen, waiting)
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
            self.ledger.failed(rule, seen.conn.id, f"the result of {request} is wrong: {reason}")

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
        elif self.ledger.duties:
            self._stop_judging(conn)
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
