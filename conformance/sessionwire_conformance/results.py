"""The outcome of a run, as every kind of report reads it."""

import re
import shlex
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal
from urllib.parse import quote

from sessionwire.spec import Spec
from sessionwire.spec.behaviour import Flow, PythonRule
from sessionwire.spec.terms import Level, Side
from sessionwire_conformance.known import Fault, KnownFailures
from sessionwire_conformance.monitor.endpoints import qualified
from sessionwire_conformance.monitor.ledger import Violation
from sessionwire_conformance.options import Options
from sessionwire_conformance.plan.scope import Scope
from sessionwire_conformance.secrets import Redactor
from sessionwire_conformance.trace import Entry

Status = Literal["passed", "failed", "known_failure", "not_exercised", "skipped"]
LOSSES = ("dropped", "refused")
_FLOOD = "the server sent more frames than a trace keeps"


@dataclass(frozen=True, kw_only=True)
class Finding:
    message: str
    trace: list[Entry]
    """The shortest conversation that shows it. It ends where the rule was broken."""
    seconds: float = 0
    """How far into the run it was first seen."""
    reproduced: tuple[int, int] | None = None
    """How many replays showed it again, of how many. None if it was not replayed."""
    cause: str = ""
    """Tells it from the rule's other findings. Empty if the rule has only one cause."""
    related: tuple[Entry, ...] = ()
    """Frames of other plans that led to it."""
    known: bool = False

    @classmethod
    def of(cls, violation: Violation, trace: list[Entry], seconds: float) -> "Finding":
        return cls(
            message=violation.message,
            trace=trace,
            seconds=seconds,
            cause=violation.cause,
            related=violation.related,
        )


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
    findings: tuple[Finding, ...] = ()
    """One for each cause: new ones before known ones, and then the shortest first."""
    url: str | None = None
    """Where the rule is published."""

    @property
    def finding(self) -> Finding | None:
        return self.findings[0] if self.findings else None

    def line_for(self, finding: Finding) -> str:
        """What to put in a file of known failures, to name this cause and no other."""
        return str(Fault(self.id, finding.cause))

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
class Unjudged:
    """Something that happened, and was left out of the verdict."""

    rule: str | None
    """None if judging stopped for a whole connection."""
    reason: str
    times: int

    def __str__(self) -> str:
        times = "once" if self.times == 1 else f"{self.times} times"
        return f"{self.rule or 'part of a connection'} ({times}): {self.reason}"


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
    date: datetime = field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    """When the run ended."""
    unjudged: list[Unjudged] = field(default_factory=list)
    seconds: float = 0
    plans: int = 0
    nodes: list[str] = field(default_factory=list)
    """The URLs, if there were several. A trace's `node` counts them from 1."""
    losses: dict[str, int] | None = None
    """With `failover`, how many connections and requests dead nodes `dropped`, or `refused`."""
    notes: list[str] = field(default_factory=list)
    incomplete: str | None = None
    """Why the run proves nothing, if so."""
    error: str | None = None
    """What went wrong in the suite itself. Such a run has no verdict, whatever it found."""
    repeat: str | None = None
    """The command that repeats the run, to which `--rule ID` may be added."""

    @classmethod
    def of_failure(cls, spec: Spec, reason: str) -> "Report":
        """For a run that could not be made."""
        return cls(
            spec=spec.name,
            spec_version=spec.version,
            target="",
            seed=0,
            rules=[],
            coverage={},
            incomplete=reason,
        )

    def having(self, status: Status) -> list[RuleResult]:
        return [rule for rule in self.rules if rule.status == status]

    def repeat_for(self, rule: RuleResult) -> str:
        return f"{self.repeat} --rule {shlex.quote(rule.id)} --fail-fast"

    @property
    def exit_code(self) -> int:
        if not self.error and any(rule.fails_the_run for rule in self.rules):
            return 1
        return 2 if self.error or self.incomplete else 0

    @property
    def ok(self) -> bool:
        return self.exit_code == 0


@dataclass
class Tally:
    """What a run or a recording has shown so far."""

    checks: Counter[str] = field(default_factory=Counter)
    covered: set[tuple[str, str]] = field(default_factory=set)
    findings: dict[Fault, Finding] = field(default_factory=dict)
    gaps: dict[str, str] = field(default_factory=dict)
    """Why a rule could not be judged, by id."""
    unjudged: Counter[tuple[str, str]] = field(default_factory=Counter)
    """How often judging stopped, by rule and reason. With no rule, it stopped for a connection."""
    unanswered: dict[str, str] = field(default_factory=dict)
    """By rule, what was waited for in vain, where the spec sets no deadline."""
    floods: int = 0
    """In how many plans more frames arrived than a trace keeps."""
    error: str | None = None
    """The first thing that went wrong in the suite itself."""


def summarise(
    scopes: Mapping[str | None, Scope], tally: Tally, options: Options, redact: Redactor, target: str
) -> Report:
    spec, known = scopes[None].survey.spec, KnownFailures(options.known_failures)
    for entry in (entry for finding in tally.findings.values() for entry in finding.related):
        if entry.kind == "http":  # A plan masks only the tokens that it has seen itself.
            redact.learn(entry)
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
    doubts = [
        tally.error,
        *(
            r.message
            for r in judged
            if r.id in tally.unanswered and r.id not in known.whole_rules and not r.findings
        ),
        None if coverage["rules"].seen else "no rule was exercised",
    ]
    return Report(
        spec=spec.name,
        spec_version=spec.version,
        target=redact(target),
        seed=0,
        rules=results,
        coverage=coverage,
        notes=_notes(results, tally, known),
        unjudged=_unjudged(scopes.values(), tally, redact),
        incomplete=redact(next(filter(None, doubts), None)),
        error=redact(tally.error),
    )


def _notes(results: list[RuleResult], tally: Tally, known: KnownFailures) -> list[str]:
    notes = []
    for result in results:
        if result.status == "passed" and result.id in known.rules:
            notes.append(
                f"{result.id} is listed as a known failure, but passed {result.checks} checks in this run"
            )
        elif result.findings:
            unseen = (
                fault for fault in known.causes if fault.rule == result.id and fault not in tally.findings
            )
            notes += [
                f"{fault} is listed as a known failure, but was not seen in this run"
                for fault in sorted(unseen)
            ]
    if tally.floods:
        notes.append(f"{_FLOOD}, so findings may show only some of them")
    return notes


def _unjudged(scopes: Collection[Scope], tally: Tally, redact: Redactor) -> list[Unjudged]:
    rules = {rule.id: rule for scope in scopes for rule in scope.rules.values()}
    # A Python rule is given a whole trace, or none.
    flooded = {
        (rule.id, _FLOOD): tally.floods for rule in rules.values() if isinstance(rule.definition, PythonRule)
    }
    return [
        Unjudged(rule or None, redact(reason), times)
        for (rule, reason), times in sorted((tally.unjudged + Counter(flooded)).items())
        if not rule or rule in rules
    ]


def _result(scope: Scope, tally: Tally, known: KnownFailures, redact: Redactor, rule_id: str) -> RuleResult:
    rule = scope.survey.spec.behaviour.rules[rule_id]
    checks = tally.checks[rule_id]
    result = RuleResult(
        id=rule.id, level=rule.level, text=rule.text, binds=rule.binds, status="passed", checks=checks
    )
    findings = [
        replace(
            finding,
            message=redact(finding.message),
            trace=redact.trace(finding.trace),
            related=tuple(redact.trace(finding.related)),
            known=fault in known,
        )
        for fault, finding in tally.findings.items()
        if fault.rule == rule_id
    ]
    if findings:
        findings.sort(key=lambda each: (each.known, 0 if scope.circumstances.recorded else len(each.trace)))
        return replace(
            result,
            status="known_failure" if findings[0].known else "failed",
            checks=max(checks, len(findings)),
            message=findings[0].message,
            findings=tuple(findings),
        )
    if rule_id in scope.skipped:
        return replace(result, status="skipped", checks=0, message=scope.skipped[rule_id])
    if what := tally.unanswered.get(rule_id):
        reason = f"{redact(what)}, but the spec sets no deadline; set `patience` in it to get a verdict"
        return replace(result, status="not_exercised", message=reason)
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
