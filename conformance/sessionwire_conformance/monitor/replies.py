"""Pairs requests with their replies."""

import math
from collections import OrderedDict, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass

from sessionwire.spec.behaviour import Refusal, Reply
from sessionwire_conformance.monitor.ledger import Duty, Ledger
from sessionwire_conformance.monitor.observed import Conn, Observed, brief, key_of
from sessionwire_conformance.monitor.routes import Routes

_REMEMBERED_ANSWERS = 256
_AMBIGUOUS = "open requests shared an id, so their replies were not compared with what was asked"


@dataclass(slots=True)
class _Request:
    seen: Observed
    reply: Reply
    duty: Duty | None
    index: int
    """Its place in the trace."""
    ambiguous: bool = False
    """Whether another open request has the same id, so that a reply could be for either."""


class Replies:
    def __init__(self, routes: Routes, ledger: Ledger) -> None:
        self._ledger = ledger
        self._spec = routes.spec
        self._replies = routes.spec.behaviour.replies
        self._asking, self._answering = routes.asking, routes.answering
        self._open: dict[Conn, dict[Hashable, list[_Request]]] = defaultdict(dict)
        self._answered: OrderedDict[Hashable, tuple[Reply, str]] = OrderedDict()
        """The kind and the label of the latest requests to be answered."""

    def expected_by(self, seen: Observed) -> Reply | None:
        """The kind of reply that a frame asks for."""
        return next((reply for reply in self._asking[seen] if seen.matches(reply.to)), None)

    def ask(self, seen: Observed, refusal: Refusal | None = None) -> None:
        """Open a request if the frame is one.

        A malformed frame with an id may be answered, but need not. Where replies come in order, one that is
        refused with a reply takes its place in the line.
        """
        if seen.kind == "malformed":
            due = refusal.gets[0].names if refusal else frozenset()
            usable = (
                r
                for r in self._replies
                if r.to.sender == seen.sender and (r.match in seen.frame if r.match else r.by.names & due)
            )
            if reply := next(usable, None):
                self._add(_Request(seen, reply, None, self._ledger.index))
            return
        if not (reply := self.expected_by(seen)):
            return
        duty = None
        if not (seen.conn.excused or seen.conn.closing):
            within = next((seconds for pattern, seconds in reply.within if seen.matches(pattern)), None)
            allowance = self._ledger.allowance(reply.arrives_rule, within)
            what = f"{seen} got no `{reply.by}`"
            duty = self._ledger.owe(reply.arrives_rule, seen.conn.id, what, allowance, cause=seen.name)
            seen.duties.append(duty)
        if seen.sender == "client":
            seen.conn.pending.add(seen, seen.name)
        self._add(_Request(seen, reply, duty, self._ledger.index))

    def _add(self, request: _Request) -> None:
        waiting = self._open[request.seen.conn].setdefault(_key(request.reply, request.seen), [])
        waiting.append(request)
        if len(waiting) > 1 and request.reply.match:
            waiting[0].ambiguous = request.ambiguous = True

    def answer(self, seen: Observed) -> Reply | None:
        """Close the request that a frame answers. If it answers none but should, return its kind."""
        kinds = [reply for reply in self._answering[seen] if seen.matches(reply.by)]
        for reply in kinds:
            key = _key(reply, seen)
            if waiting := self._open[seen.conn].get(key):
                request = waiting.pop(0)
                self._close(request, seen)
                if not waiting:
                    del self._open[seen.conn][key]
                self._answered[seen.conn.id, key] = request.reply, request.seen.label
                if len(self._answered) > _REMEMBERED_ANSWERS:
                    self._answered.popitem(last=False)
                return None
        if not kinds or not all(reply.once_rule for reply in kinds):
            return None
        # Several kinds of request may share an answer. A repeated one is blamed on the kind that it repeats.
        own = self._own_kind(seen, kinds)
        return self._answered.get((seen.conn.id, _key(own, seen)), (own, ""))[0]

    def _own_kind(self, seen: Observed, kinds: list[Reply]) -> Reply:
        """That of the frame's own capability. The server may not have one that only borrows the frame."""
        rules, message = self._spec.behaviour.rules, self._spec.messages(seen.sender).get(seen.name)
        own = (r for r in kinds if message and rules[r.arrives_rule].capability == message.capability)
        return next(own, kinds[0])

    def _close(self, request: _Request, seen: Observed) -> None:
        asked = request.seen
        asked.reply = seen
        seen.request = None if request.ambiguous else asked
        self._ledger.fulfil(request.duty)
        if asked.kind == "message" and asked.sender == "client":
            seen.conn.pending.remove(asked)
        if request.ambiguous and seen.conn.trusted:
            self._ledger.unjudged[request.reply.arrives_rule, _AMBIGUOUS] += 1
        if request.duty and request.reply.once_rule:
            self._ledger.passed(request.reply.once_rule)

    def unasked(self, seen: Observed, reply: Reply) -> None:
        which = f" with {reply.match} {brief(seen.frame.get(reply.match))}" if reply.match else ""
        again = self._answered.get((seen.conn.id, _key(reply, seen)))
        fault = "answers a request that was already answered" if again else "answers nothing that was asked"
        if reply.once_rule:
            cause = f"{again[1]} answered twice" if again and reply.match else f"{seen.label} unasked"
            self._ledger.failed(reply.once_rule, seen.conn.id, f"{seen}{which} {fault}", cause=cause)

    def oldest(self, conn: Conn) -> float:
        """The place in the trace of the first request that is still open."""
        return min((requests[0].index for requests in self._open[conn].values()), default=math.inf)

    def forget(self, conn: Conn) -> None:
        self._open.pop(conn, None)


def _key(reply: Reply, seen: Observed) -> Hashable:
    if reply.match is None:
        return reply.name
    return reply.to.sender, reply.match, key_of(seen.frame.get(reply.match))
