"""The outcome of a run, as every kind of report reads it."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from sessionwire.spec.behaviour import Flow
from sessionwire.spec.terms import Level, Side
from sessionwire_conformance.monitor.endpoints import qualified
from sessionwire_conformance.options import Options
from sessionwire_conformance.plan.scope import Scope
from sessionwire_conformance.secrets import Redactor
from sessionwire_conformance.trace import Entry

Status = Literal["passed", "failed", "known_failure", "not_exercised", "skipped"]
LOSSES = ("dropped", "refused")


@dataclass(frozen=True, kw_only=True)
class Finding:
    message: str
    trace: list[Entry]
    """The shortest conversation that shows it. It ends where the rule was broken."""
    seconds: float = 0
    """How far into the run it was first seen."""
    reproduced: tuple[int, int] | None = None
    """How many replays showed it again, of how many. None if it was not replayed."""


@dataclass(frozen=True, kw_only=True)
class RuleResult:
    id: str
    level: Level
    text: str
    binds: Side
    status: Status
    checks: int
    message: str | None = None
    """What went wrong, or why the rule was skipped or not exercised."""
    finding: Finding | None = None
    url: str | None = None
    """Where the rule is published."""

    @property
    def fails_the_run(self) -> bool:
        return self.status == "failed" and self.level == "MUST"

    @property
    def verdict(self) -> str:
        return (
            "failed SHOULD"
            if self.status == "failed" and self.level != "MUST"
            else self.status.replace("_", " ")
        )


@dataclass(frozen=True)
class Coverage:
    seen: list[str]
    missed: list[str]


@dataclass(frozen=True, kw_only=True)
class Report:
    spec: str
    spec_version: str
    target: str
    seed: int
    rules: list[RuleResult]
    coverage: dict[str, Coverage]
    """Of `commands`, `events`, `rules` and `transitions`."""
    seconds: float = 0
    plans: int = 0
    nodes: list[str] = field(default_factory=list)
    """The URLs, if there were several. A trace's `node` counts them from 1."""
    losses: dict[str, int] | None = None
    """With `failover`, how many connections and requests dead nodes `dropped`, or `refused`."""
    notes: list[str] = field(default_factory=list)
    incomplete: str | None = None
    """Why the run proves nothing, if so."""
    repeat: str | None = None
    """The command that repeats the run, to which `--rule ID` may be added."""

    def having(self, status: Status) -> list[RuleResult]:
        return [rule for rule in self.rules if rule.status == status]

    def repeat_for(self, rule: RuleResult) -> str:
        return f"{self.repeat} --rule {shlex.quote(rule.id)}"

    @property
    def exit_code(self) -> int:
        if any(rule.fails_the_run for rule in self.rules):
            return 1
        return 2 if self.incomplete else 0

    @property
    def ok(self) -> bool:
        return self.exit_code == 0


@dataclass
class Tally:
    """What a run or a recording has shown so far."""

    checks: Counter[str] = field(default_factory=Counter)
    covered: set[tuple[str, str]] = field(default_factory=set)
    findings: dict[str, Finding] = field(default_factory=dict)
    gaps: dict[str, str] = field(default_factory=dict)
    """Why a rule could not be judged, by id."""


def summarise(
    scopes: Mapping[str | None, Scope], tally: Tally, options: Options, redact: Redactor, target: str
) -> Report:
    spec, known = scopes[None].survey.spec, options.known_failures
    results = [
        _result(scope, tally, known, redact, rule_id)
        for scope in scopes.values()
        for rule_id in scope.survey.spec.behaviour.rules
    ]
    if site := options.docs or spec.docs:
        site = site if re.match("https?://", site) else Path(site).absolute().as_uri()
        results = [
            replace(each, url=f"{site.rstrip('/')}/rules.html#rule-{quote(each.id)}") for each in results
        ]
    coverable: dict[str, list[str]] = {"commands": [], "events": [], "transitions": []}
    for endpoint, scope in scopes.items():
        for kind, names in _coverable(scope).items() if scope.is_wanted else ():
            coverable[kind] += [qualified(endpoint, name) for name in names]
    judged = [result for result in results if result.status != "skipped"]
    coverage = {
        kind: _coverage(names, {name for each, name in tally.covered if each == kind})
        for kind, names in coverable.items()
    }
    coverage["rules"] = _coverage(
        [r.id for r in judged], {r.id for r in judged if r.status != "not_exercised"}
    )
    notes = [
        f"{result.id} is listed as a known failure, but passed {result.checks} checks in this run"
        for result in results
        if result.id in known and result.status == "passed"
    ]
    return Report(
        spec=spec.name,
        spec_version=spec.version,
        target=redact(target),
        seed=0,
        rules=results,
        coverage=coverage,
        notes=notes,
        incomplete=None if coverage["rules"].seen else "no rule was exercised",
    )


def _result(scope: Scope, tally: Tally, known: Collection[str], redact: Redactor, rule_id: str) -> RuleResult:
    rule = scope.survey.spec.behaviour.rules[rule_id]
    checks = tally.checks[rule_id]
    result = RuleResult(
        id=rule.id, level=rule.level, text=rule.text, binds=rule.binds, status="passed", checks=checks
    )
    if finding := tally.findings.get(rule_id):
        trace = [replace(entry, data=redact(entry.data)) for entry in finding.trace]
        finding = replace(finding, message=redact(finding.message), trace=trace)
        status: Status = "known_failure" if rule_id in known else "failed"
        return replace(result, status=status, checks=max(checks, 1), message=finding.message, finding=finding)
    if rule_id in scope.skipped:
        return replace(result, status="skipped", checks=0, message=scope.skipped[rule_id])
    if not checks:
        reason = redact(tally.gaps.get(rule_id, "nothing that it applies to happened"))
        return replace(result, status="not_exercised", message=reason)
    return result


def _coverable(scope: Scope) -> Mapping[str, list[str]]:
    spec = scope.survey.spec
    machines = {"connection": spec.behaviour.connection.states}
    for rule in spec.behaviour.rules.values():
        if isinstance(rule.definition, Flow) and scope.uses(rule.capability):
            machines[rule.id] = rule.definition.states
    transitions = [
        state.label(name, pattern, target)
        for name, states in machines.items()
        for state in states.values()
        for pattern, target in state.transitions
    ]
    commands, events = (
        [name for name, item in messages.items() if scope.uses(item.capability)]
        for messages in (spec.commands, spec.events)
    )
    return {"commands": commands, "events": events, "transitions": transitions}


def _coverage(names: list[str], seen: Collection[str]) -> Coverage:
    return Coverage([name for name in names if name in seen], [name for name in names if name not in seen])
