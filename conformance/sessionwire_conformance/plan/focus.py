"""What has to be played to exercise the rules in scope, so that a run for a few rules plays little else."""

from collections.abc import Collection, Iterable

from sessionwire.spec.behaviour import Flow, Invariant, Log, Refusal, Reply, Rule, Scenario, Timeout
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.state_model import StateModel
from sessionwire.spec.steps import Call, Send
from sessionwire_conformance.plan.planner import commands_in
from sessionwire_conformance.plan.scope import Scope, contracts_in, stands_alone


class Focus:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._behaviour = scope.survey.spec.behaviour
        self._commands: set[str] = set()
        self._damaged: set[str] = set()
        self._scenarios: set[str] = set()
        self.garbage = False
        """Whether to send frames that are no command at all."""
        self.logs: set[str] = set()
        """The logs to write, resume and read back."""
        self.roams = False
        """Whether a free plan could show something that the rules' own plans cannot."""
        self.chains = False
        """Whether a free chain of requests could."""
        for rule in scope.rules.values():
            self._add(rule)

    @property
    def commands(self) -> list[str]:
        """Those to send in every state, and with every field at its limits."""
        return [name for name in self._scope.subjects if name in self._commands]

    @property
    def disruptive(self) -> list[str]:
        return [name for name in self._scope.disruptive_commands if name in self._commands]

    @property
    def damaged(self) -> list[str]:
        """Those to send with each field wrong."""
        return [name for name in self._scope.subjects if name in self._damaged]

    @property
    def scenarios(self) -> list[str]:
        return [rule for rule in self._scope.scenarios if rule in self._scenarios]

    def _add(self, rule: Rule) -> None:
        definition = rule.definition
        contracts = [name for name, each in self._behaviour.contract_rules.items() if each == rule.id]
        contracts += [name for (name, _), each in self._behaviour.security_rules.items() if each == rule.id]
        contracts += contracts_in(rule)
        if rule.receives and definition is None:
            self._scenarios.update(
                name for name in self._scope.scenarios if self._behaviour.rules[name].receives
            )
            return
        if contracts or stands_alone(definition):
            self._scenarios.update([rule.id], self._using(contracts))
            self.chains |= isinstance(definition, StateModel)
            if not (isinstance(definition, StateModel) and list(commands_in(rule))):
                return
        if self._scope.circumstances.failover is not None:  # Only work under way has anything to lose.
            self.roams = True
            self._work(rule)
            return
        if (
            isinstance(definition, Timeout)
            or rule.restarts
            or rule.id == self._behaviour.connection.subprotocol_rule
        ):
            return
        self.roams = True
        match definition:
            case Refusal(when=pattern) | Reply(to=pattern) | Invariant(on=pattern):
                self._provoke(rule, [pattern])
            case Flow(states=states):
                self._provoke(rule, [pattern for each in states.values() for pattern, _ in each.transitions])
            case StateModel():
                self._work(rule)
                self._commands.update(commands_in(rule))
            case Log() | Scenario():
                self._work(rule)
            case _:
                self._work(rule)
                self._commands.update(self._scope.subjects, self._scope.disruptive_commands)
                self._garble(self._scope.subjects)
        if isinstance(definition, Reply) and rule.id == definition.once_rule:
            self._garble(definition.to.names)

    def _provoke(self, rule: Rule, patterns: Iterable[Pattern]) -> None:
        refusals = [each for each in self._behaviour.connection.refusals if each.when.kind == "malformed"]
        complaints = {name for refusal in refusals for pattern in refusal.gets for name in pattern.names}
        for pattern in patterns:
            commands = pattern.names if pattern.sender == "client" else pattern.answers
            if pattern.kind == "malformed":
                self._garble(self._scope.subjects if "fields" in pattern.names else ())
            elif commands and commands <= set(self._scope.survey.initiatives):
                self._commands |= commands
                self._scenarios.update(self._using(commands))
                self.logs.update(log.name for log in self._logs_of(rule) if log.resume in commands)
            else:  # Nothing says what makes a server send an event of its own accord.
                self._work(rule)
                self._commands.update(self._scope.subjects, self._scope.disruptive_commands)
                if pattern.kind == "close" or pattern.names & complaints:
                    self._garble(self._scope.subjects)

    def _garble(self, commands: Iterable[str]) -> None:
        self.garbage = True
        self._damaged.update(commands)

    def _work(self, rule: Rule) -> None:
        """Everything that sets the server to work."""
        self._scenarios.update(self._scope.scenarios)
        self.logs.update(log.name for log in self._logs_of(rule))

    def _logs_of(self, rule: Rule) -> list[Log]:
        rules = self._behaviour.rules
        return [log for log in self._scope.logs if rules[log.rules["order"]].capability == rule.capability]

    def _using(self, names: Collection[str]) -> list[str]:
        """The scenarios that send one of these commands, or call one of these contracts."""
        return [
            rule
            for rule in self._scope.scenarios
            if names
            and any(
                (isinstance(step, Send) and step.command in names)
                or (isinstance(step, Call) and step.contract in names)
                for step in self._scope.survey.steps[rule]
            )
        ]
