"""Which parts of a spec each kind of frame concerns. It is worked out once, for all the spec's monitors."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

from sessionwire.spec import Spec
from sessionwire.spec.behaviour import Flow, Invariant, Log, Refusal, Reply
from sessionwire.spec.expressions import Expr
from sessionwire.spec.judge import Judge
from sessionwire.spec.model import Message
from sessionwire.spec.uses import in_full, within
from sessionwire_conformance.monitor.closes import invitations
from sessionwire_conformance.monitor.digests import Digester
from sessionwire_conformance.monitor.memory import Updates, updates_on
from sessionwire_conformance.monitor.observed import Index, Memo, Topic, concerns
from sessionwire_conformance.monitor.pending import counts_pending
from sessionwire_conformance.monitor.rules import FlowWatch, InvariantWatch, See


@dataclass(frozen=True, slots=True, kw_only=True)
class Route:
    """What there is to do with each frame of one topic."""

    message: Message | None
    shape_rule: str
    label: tuple[str, str] | None
    """What it covers."""
    pairs: bool
    """Whether it is the client's, or may be a request or a reply."""
    moves: bool
    """Whether it may change the connection's state."""
    logs: list[str]
    rules: list[See]
    updates: Updates


class Routes:
    def __init__(self, spec: Spec) -> None:
        self.spec, behaviour = spec, spec.behaviour
        self.by_topic = Memo(self._route)
        self.counts_pending = counts_pending(behaviour)
        self.invitations = invitations(behaviour)
        self.digesters = Memo[str, Digester](lambda name: Digester(spec, [spec.events[name].shape]))
        self.unsettled_by = Memo[str, frozenset[str]](self._reading_what_is_set_by)
        self.asking: Index[Reply] = Index()
        self.answering: Index[Reply] = Index()
        for reply in behaviour.replies:
            self.asking.add(reply, [reply.to])
            self.answering.add(reply, [reply.by])
        self.refusals: Index[Refusal] = Index()
        for refusal in behaviour.connection.refusals:
            self.refusals.add(refusal, [refusal.when])
        self.watching: Index[InvariantWatch | FlowWatch] = Index()
        for rule in behaviour.rules.values():
            watch: InvariantWatch | FlowWatch
            if isinstance(rule.definition, Invariant):
                watch = InvariantWatch(rule, rule.definition)
            elif isinstance(rule.definition, Flow):
                watch = FlowWatch(rule, rule.definition)
            else:
                continue
            self.watching.add(watch, watch.patterns())

    def _reading_what_is_set_by(self, command: str) -> frozenset[str]:
        """The rules that read, through `seen`, a value which this command sets on any connection."""
        behaviour = self.spec.behaviour
        names = {
            value.name
            for value in behaviour.remember
            for pattern, _ in value.updates
            if command in (pattern.names if pattern.sender == "client" else pattern.answers)
        }
        return frozenset(
            rule.id
            for rule in (behaviour.rules.values() if names else ())
            for expr in within(in_full(self.spec, rule.definition), Expr)
            if expr.members("seen") & names
        )

    def _route(self, topic: Topic) -> Route:
        sender, kind, name = topic
        behaviour, is_message = self.spec.behaviour, kind == "message"
        pairs = sender == "client" or bool(self.asking.on(topic) or self.answering.on(topic))
        states = behaviour.connection.states.values()
        return Route(
            message=self.spec.messages(sender).get(name) if is_message else None,
            shape_rule=behaviour.shape_rule(sender, name),
            label=("commands" if sender == "client" else "events", name) if is_message else None,
            pairs=pairs,
            moves=any(concerns(pattern, topic) for state in states for pattern, _ in state.transitions),
            logs=[log.name for log in behaviour.logs if _reads(log, topic, pairs)],
            rules=[watch.judge_of(topic) for watch in self.watching.on(topic)],
            updates=updates_on(topic, behaviour.remember),
        )


def _reads(log: Log, topic: Topic, may_answer: bool) -> bool:
    sender, _, name = topic
    if any(concerns(each, topic) for each in (log.leave, log.opened, log.entries, log.caught_up)):
        return True
    return name == log.resume if sender == "client" else may_answer


_known: WeakKeyDictionary[Judge, Routes] = WeakKeyDictionary()
"""A spec cannot be a key, so its judge stands for it."""


def routes_of(spec: Spec, judge: Judge) -> Routes:
    if judge not in _known or _known[judge].spec is not spec:
        _known[judge] = Routes(spec)
    return _known[judge]
