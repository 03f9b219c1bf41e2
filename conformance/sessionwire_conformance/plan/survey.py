"""What the planner and the driver work out from a spec once: links, inputs and routes between states."""

from collections import deque
from collections.abc import Collection
from functools import cached_property

from sessionwire.spec import Spec
from sessionwire.spec.behaviour import Link, Reply, Rule, Scenario
from sessionwire.spec.examples import Examples
from sessionwire.spec.expressions import Expr
from sessionwire.spec.judge import Judge
from sessionwire.spec.model import JSONRPC_RESPONSE, Contract
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.shapes import Field, Record
from sessionwire.spec.steps import Call, Step, Via, unfold
from sessionwire.spec.traverse import alternatives
from sessionwire.spec.uses import within

Path = tuple[str, ...]

_kept: list["Survey"] = []


def every_rule(spec: Spec) -> dict[str, Rule]:
    """Those of every endpoint, by id."""
    return {rule.id: rule for endpoint in spec.endpoints for rule in endpoint.behaviour.rules.values()}


def surveys_of(spec: Spec) -> list["Survey"]:
    """One for each endpoint. The last spec's are kept, since a program may check many servers by it."""
    surveys = _kept[:]
    if not surveys or surveys[0].spec is not spec:
        surveys = _kept[:] = [Survey(each) for each in spec.endpoints]
    return surveys


class Survey:
    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.judge = Judge(spec)
        self.examples = Examples(spec)
        self._read: dict[str, set[str] | None] = {}
        self._links = {(link.owner, link.path): link for link in spec.behaviour.links}

    def link(self, owner: str, path: Path) -> Link | None:
        contract = self.spec.contracts.get(owner)
        owners = (owner, *((contract.family, *reversed(contract.traits)) if contract else ()), "*")
        return next((self._links[each, path] for each in owners if (each, path) in self._links), None)

    def sources(self, link: Link) -> list[str]:
        """The contracts whose answers give a link its value."""
        holes = list(within(link, Expr))
        wanted = {name for hole in holes for name in (*hole.variables, *hole.members("seen"))}
        updates = (
            each for value in self.spec.behaviour.remember if value.name in wanted for each in value.updates
        )
        return [name for pattern, _ in updates if pattern.kind == "http" for name in sorted(pattern.names)]

    @cached_property
    def chained(self) -> set[str]:
        """The contracts that give a value to a link, or take one that another's answer gave."""
        links = [link for link in self.spec.behaviour.links if self.sources(link)]
        takers = {
            name
            for name, contract in self.spec.contracts.items()
            for link in links
            if self.inputs(contract).field(link.path[0]) and self.link(name, link.path) is link
        }
        return takers.union(*map(self.sources, links))

    @cached_property
    def steps(self) -> dict[str, list[Step]]:
        """Those of each scenario, with those of its routines."""
        behaviour = self.spec.behaviour
        return {
            rule.id: list(unfold(rule.definition.steps, behaviour.routines))
            for rule in behaviour.rules.values()
            if isinstance(rule.definition, Scenario)
        }

    def may_read(self, rule: str, events: Collection[str]) -> bool:
        """Whether a scenario's outcome could depend on one of these events."""
        if rule not in self._read:
            steps = self.steps[rule]
            anything = any(isinstance(step, Via) for step in steps) or any(
                "received" in expr.source for expr in within(steps, Expr)
            )
            self._read[rule] = (
                None if anything else {n for each in within(steps, Pattern) for n in each.names}
            )
        return (names := self._read[rule]) is None or not names.isdisjoint(events)

    def successes(self, rule: str) -> set[str]:
        """The contracts that a scenario calls, other than to see them refuse."""
        calls = (step for step in self.steps[rule] if isinstance(step, Call))
        return {
            step.contract
            for step in calls
            if min(step.statuses, default=0) < 400 and not step.raw and not step.method
        }

    def variants(self, command: str) -> list[Record]:
        shapes = alternatives(self.spec, self.spec.commands[command].shape)
        return [shape for shape in shapes if isinstance(shape, Record)]

    def inputs(self, contract: Contract) -> Record:
        """A request as one record: its parameters, and its `body`."""
        body = contract.body.shape if contract.body else None
        return Record(fields=(*contract.params, *([Field("body", body, True)] if body else [])))

    def reply_to(self, command: str) -> Reply | None:
        replies = self.spec.behaviour.replies
        return next((r for r in replies if r.to.sender == "client" and command in r.to.names), None)

    def id_field(self, command: str) -> str | None:
        """The field that the driver fills with a fresh value, so as to know the reply."""
        reply = self.reply_to(command)
        return reply.match if reply and reply.match and not self.link(command, (reply.match,)) else None

    @cached_property
    def initiatives(self) -> list[str]:
        """The commands that a client may send of its own accord, rather than in reply."""
        replies = self.spec.behaviour.replies
        only_replies = {
            name for r in replies if r.by.sender == "client" and r.once_rule for name in r.by.names
        }
        if self.spec.transport.envelope:
            only_replies.add(JSONRPC_RESPONSE)
        return [name for name in self.spec.commands if name not in only_replies]

    def route(self, start: str, goal: str) -> list[tuple[Pattern, str]] | None:
        """The fewest transitions that take a connection from one state to another."""
        states = self.spec.behaviour.connection.states
        routes: dict[str, list[tuple[Pattern, str]]] = {start: []}
        queue = deque([start])
        while queue:
            here = queue.popleft()
            for pattern, there in states[here].transitions:
                if there not in routes and pattern.kind == "message":
                    routes[there] = [*routes[here], (pattern, there)]
                    queue.append(there)
        return routes.get(goal)

    @cached_property
    def states(self) -> list[str]:
        """The states that a client can bring a connection to, the nearest first."""
        connection = self.spec.behaviour.connection
        routes = {name: self.route(connection.start, name) for name in connection.states}
        return sorted(
            (name for name in routes if routes[name] is not None), key=lambda n: len(routes[n] or ())
        )

    def welcomes(self, state: str, command: str) -> bool:
        """Whether the command is allowed in the state, and not refused there whatever it holds."""
        connection = self.spec.behaviour.connection
        allowed = connection.states[state].commands
        refusals = (r for r in connection.refusals if r.when.kind == "message" and not r.when.where)
        refused = any(command in r.when.names and (not r.states or state in r.states) for r in refusals)
        return not refused and (allowed is None or command in allowed)

    def is_passing(self, state: str) -> bool:
        """Whether the server, not the client, moves a connection on from this state."""
        transitions = self.spec.behaviour.connection.states[state].transitions
        return any(pattern.sender == "server" for pattern, _ in transitions)

    def home(self, command: str) -> str:
        """The state in which a command is normally sent."""
        connection = self.spec.behaviour.connection
        welcoming = [state for state in self.states if self.welcomes(state, command)]
        for state in welcoming:
            moves = connection.states[state].transitions
            if any(p.sender == "client" and command in p.names and there != state for p, there in moves):
                return state
        settled = [state for state in welcoming if not self.is_passing(state)] or welcoming or self.states
        return max(settled, key=lambda state: (self._welcomed(state), self.states.index(state)))

    def _welcomed(self, state: str) -> int:
        return sum(self.welcomes(state, command) for command in self.initiatives)

    @cached_property
    def working_state(self) -> str:
        """The state in which a connection spends its life."""
        settled = [state for state in self.states if not self.is_passing(state)] or self.states
        return max(settled, key=lambda state: (self._welcomed(state), self.states.index(state)))
