"""Which rules a run is to judge, and what it may therefore send."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from sessionwire.spec.behaviour import Invariant, Log, PythonRule, Reply, Rule, Scenario
from sessionwire.spec.model import Contract, Message
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.problems import suggest
from sessionwire.spec.shapes import Field
from sessionwire.spec.state_model import StateModel
from sessionwire.spec.uses import within
from sessionwire_conformance.errors import CannotRun
from sessionwire_conformance.plan.steps import Play
from sessionwire_conformance.plan.survey import Survey, every_rule

EPILOGUE_SLOT = 20


@dataclass(frozen=True, kw_only=True)
class Circumstances:
    params: dict[str, Any]
    allowed: Collection[str] = ()
    """The effects that the user or the server has allowed."""
    free_turns: bool = False
    offered: Collection[str] | None = None
    """The server's capabilities; None if the spec has none."""
    capabilities: Collection[str] = ()
    rules: Collection[str] = ()
    """What the user asked for; nothing means everything."""
    absent: Mapping[str | None, str] = field(default_factory=dict)
    """Why an endpoint cannot be reached, by its capability. None is the spec's own."""
    can_restart: bool = False
    failover: float | None = None
    """If nodes may die during the run, how many seconds the others have to take over."""
    receiver: str | None = None
    """The address at which the server may deliver webhooks to the suite."""
    has_http: bool = True
    has_discovery: bool = True
    python_rules: Collection[str] = ()
    recorded: bool = False


@dataclass
class Scope:
    survey: Survey
    circumstances: Circumstances
    rules: dict[str, Rule] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    """The other rules, each with the reason."""

    def __post_init__(self) -> None:
        spec = self.survey.spec
        for rule in spec.behaviour.rules.values():
            if reason := self._unwanted(rule) or self._impossible(rule):
                self.skipped[rule.id] = reason
            else:
                self.rules[rule.id] = rule

    def judges(self, rule_id: str) -> bool:
        """Whether a violation counts. It does even for a rule that the run did not set out to exercise."""
        rule = self.survey.spec.behaviour.rules[rule_id]
        return not self._unwanted(rule)

    def _unwanted(self, rule: Rule) -> str | None:
        asked = self.circumstances
        if asked.rules and not any(fnmatchcase(rule.id, wanted) for wanted in asked.rules):
            return "not selected"
        if asked.capabilities and rule.capability not in asked.capabilities:
            return "not selected"
        if not self._is_offered(rule.capability):
            return f"the server does not offer `{rule.capability}`"
        if reason := asked.absent.get(self.survey.spec.endpoint):
            return reason
        if rule.binds == "client" and not asked.recorded:
            return "it binds the client; use `verify` or `watch`"
        if asked.failover is not None and rule.id not in self._outlasting:
            return "a node's death may excuse it; check it without --failover"
        return None

    @cached_property
    def _outlasting(self) -> set[str]:
        """What holds whichever node dies: durable logs, and what the living owe their own connections."""
        spec = self.survey.spec
        behaviour = spec.behaviour
        logs = [log for log in behaviour.logs if "restart" in log.rules]
        if not logs:
            return set()
        logged = {behaviour.rules[log.rules["order"]].capability for log in logs}
        rules = {
            behaviour.connection.open_rule,
            *(behaviour.shape_rule("server", name) for name in spec.events),
            *(rule.id for rule in behaviour.rules.values() if isinstance(rule.definition, Reply)),
            *(rule for log in logs for rule in log.rules.values()),
        }
        return {rule for rule in rules if behaviour.rules[rule].capability in {None, *logged}}

    def _is_offered(self, capability: str | None) -> bool:
        return (
            capability is None
            or self.circumstances.offered is None
            or capability in self.circumstances.offered
        )

    @property
    def is_wanted(self) -> bool:
        """Whether any rule of this endpoint is to be judged."""
        return bool(self._judged_capabilities)

    def uses(self, capability: str | None) -> bool:
        """An optional capability is left alone unless one of its rules is to be judged."""
        if capability is None or self.survey.spec.capabilities[capability].required:
            return True
        return capability in self._judged_capabilities

    def is_about(self, rule_id: str) -> bool:
        """Whether any rule of this one's capability is to be judged."""
        return self.survey.spec.behaviour.rules[rule_id].capability in self._judged_capabilities

    @cached_property
    def _judged_capabilities(self) -> set[str | None]:
        rules = self.survey.spec.behaviour.rules.values()
        return {rule.capability for rule in rules if not self._unwanted(rule)}

    def _impossible(self, rule: Rule) -> str | None:
        spec, given = self.survey.spec, self.circumstances
        contract = next(
            (spec.contracts[n] for n, r in spec.behaviour.contract_rules.items() if r == rule.id), None
        )
        if isinstance(rule.definition, PythonRule) and rule.definition.function not in given.python_rules:
            return f"needs `--python-rules`, with a function `{rule.definition.function}`"
        if rule.id == spec.behaviour.connection.subprotocol_rule and given.recorded:
            return "only `check` can make the offer"
        if given.recorded:
            return "only `check` can play a scenario" if isinstance(rule.definition, Scenario) else None
        if lacking := sorted(name for name in rule.capabilities if not self._is_offered(name)):
            return f"needs `{lacking[0]}`, which the server does not offer"
        if rule.capabilities and None in given.absent:
            return f"needs `{min(rule.capabilities)}`: {given.absent[None]}"
        if effects := sorted(rule.effects.difference(given.allowed)):
            return "needs " + " ".join(f"--allow {effect}" for effect in effects)
        if missing := sorted(name for name in rule.parameters if given.params.get(name) is None):
            return "needs " + " ".join(f"--set {name}=..." for name in missing)
        outlives = given.failover is not None and isinstance(rule.definition, Log)
        if rule.restarts and not (given.can_restart or outlives):
            return "needs --run, to restart the server"
        if rule.receives and not given.receiver:
            return "needs --receiver ADDRESS, and a server that may deliver webhooks there"
        if (
            contract or rule.receives or rule.id in spec.behaviour.security_rules.values()
        ) and not given.has_http:
            return "needs an HTTP server; see --http"
        if contract and contract.path == spec.discovery and not given.has_discovery:
            return "the server has no discovery document"
        if isinstance(rule.definition, Reply) and rule.definition.to.sender == "client":
            asking = [spec.commands[name].effect for name in sorted(rule.definition.to.names)]
            if all(effect and effect not in given.allowed for effect in asking):
                return f"needs --allow {asking[0]}"
        return None

    def _may_use(self, item: Message | Contract) -> bool:
        """Disruptive commands are left to the scenarios that are about them."""
        harmless = item.effect is None or (item.effect == "spends" and "spends" in self.circumstances.allowed)
        return harmless and self.uses(item.capability)

    @cached_property
    def commands(self) -> list[str]:
        return [name for name in self.survey.initiatives if self._may_use(self.survey.spec.commands[name])]

    @cached_property
    def subjects(self) -> list[str]:
        """The commands to try one by one. Those of other capabilities still come up in drawn plans."""
        commands, judged = self.survey.spec.commands, {None, *self._judged_capabilities}
        return [name for name in self.commands if commands[name].capability in judged] or self.commands

    @property
    def disruptive_commands(self) -> list[str]:
        if "disrupts" not in self.circumstances.allowed:
            return []
        commands = (self.survey.spec.commands[name] for name in self.survey.initiatives)
        judged = {None, *self._judged_capabilities}
        return [item.name for item in commands if item.effect == "disrupts" and item.capability in judged]

    def may_request(self, contract: Contract) -> bool:
        """Whether a plan may call it with no scenario to say how. It must leave others' records alone."""
        survey, allowed = self.survey, self.circumstances.allowed
        if contract.effect not in (None, *allowed) or not self.circumstances.has_http:
            return False
        if self.may_guess(contract):
            return True
        linked = [survey.link(contract.name, (param.name,)) for param in path_params(contract)]
        if not linked:
            return contract.method == "POST" and contract.name in survey.chained
        return all(linked)

    def may_guess(self, contract: Contract) -> bool:
        """Whether a request does no harm whatever it names, or the user allows the harm."""
        harmless = contract.method in ("GET", "HEAD", "OPTIONS")
        harmless |= contract.method == "POST" and not contract.security and not path_params(contract)
        return harmless or "disrupts" in self.circumstances.allowed

    @cached_property
    def contracts(self) -> list[Contract]:
        """Those whose rule is to be judged, or whose answers an invariant or a model is about."""
        spec = self.survey.spec
        watched = {name for rule in self.rules.values() for name in contracts_in(rule)}
        return [
            spec.contracts[name]
            for name, rule in spec.behaviour.contract_rules.items()
            if rule in self.rules or (name in watched and not self._impossible(spec.behaviour.rules[rule]))
        ]

    @property
    def logs(self) -> list[Log]:
        return [log for log in self.survey.spec.behaviour.logs if log.resume in self.commands]

    @cached_property
    def scenarios(self) -> dict[str, Scenario]:
        """Those that can be played. Ones not selected still serve to exercise the rules that are.

        Another capability's serve only where the selected ones have none of their own.
        """
        rules = [r for r in self.survey.spec.behaviour.rules.values() if isinstance(r.definition, Scenario)]
        rules = [rule for rule in rules if rule.capability in self._judged_capabilities] or rules
        only_scenarios = all(stands_alone(rule.definition) for rule in self.rules.values())
        return {
            rule.id: rule.definition
            for rule in rules
            if isinstance(rule.definition, Scenario)
            and (rule.id in self.rules or not only_scenarios)
            and self.uses(rule.capability)
            and not self._impossible(rule)
        }

    @property
    def epilogue(self) -> tuple[Play, ...]:
        closing = [rule for rule, scenario in self.scenarios.items() if scenario.after_every_plan]
        return tuple(Play(rule=rule, conn=EPILOGUE_SLOT * (n + 1)) for n, rule in enumerate(closing))


def contracts_in(rule: Rule) -> list[str]:
    """Those whose answers an invariant or a model is about."""
    patterns = within(rule.definition, Pattern) if isinstance(rule.definition, Invariant | StateModel) else ()
    return sorted({name for pattern in patterns if pattern.kind == "http" for name in pattern.names})


def path_params(contract: Contract) -> list[Field]:
    """In the order of the path."""
    placed = {contract.path.find(f"{{{param.name}}}"): param for param in contract.params}
    return [placed[index] for index in sorted(placed) if index >= 0]


def scopes_of(surveys: Collection[Survey], asked: Circumstances) -> dict[str | None, Scope]:
    """By endpoint, given the survey of each. Raises `CannotRun` if something asked for does not exist."""
    spec = next(iter(surveys)).spec
    rules = every_rule(spec)
    for name in asked.capabilities:
        if name not in spec.capabilities:
            raise CannotRun(f"{spec.name} has no capability `{name}`{suggest(name, spec.capabilities)}")
    for wanted in asked.rules:
        if not any(fnmatchcase(rule_id, wanted) for rule_id in rules):
            raise CannotRun(f"{spec.name} has no rule `{wanted}`{suggest(wanted, rules)}")
    return {survey.spec.endpoint: Scope(survey, asked) for survey in surveys}


def stands_alone(definition: object) -> bool:
    """Whether no plan but a rule's own can show anything about it."""
    return isinstance(definition, Scenario) and not definition.after_every_plan
