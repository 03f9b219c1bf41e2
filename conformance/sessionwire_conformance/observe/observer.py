"""Feeds entries to the monitor as they come, keeping only what a finding needs."""

from collections import Counter, deque
from collections.abc import Callable
from dataclasses import replace

from sessionwire.spec import Spec
from sessionwire.spec.problems import suggest
from sessionwire_conformance.errors import CannotRun, describe
from sessionwire_conformance.known import Fault
from sessionwire_conformance.monitor import Monitor
from sessionwire_conformance.monitor.endpoints import Monitors
from sessionwire_conformance.monitor.ledger import Violation
from sessionwire_conformance.options import Options, known_failures_of, resolve_params
from sessionwire_conformance.plan.scope import Circumstances, scopes_of
from sessionwire_conformance.plan.survey import Survey
from sessionwire_conformance.python_rules import apply_python_rules, load_python_rules
from sessionwire_conformance.report.folding import evidence
from sessionwire_conformance.results import Finding, Report, Tally, summarise
from sessionwire_conformance.secrets import Redactor
from sessionwire_conformance.trace import Entry

_RECENT = 200
_SHOWN = 30
_STILL_WAITING = "the trace ended while something was still awaited"


class Observer:
    def __init__(
        self, spec: Spec, options: Options, on_finding: Callable[[str, str], None] | None = None
    ) -> None:
        """`on_finding` is told a rule's id and what went wrong, the first time for each cause."""
        known = known_failures_of(spec, options)
        self.redact = Redactor(spec=spec)
        self._options = options
        self._on_finding = on_finding
        self._functions = load_python_rules(options.python_rules)
        params = resolve_params(spec, options.params, {}, self.redact)
        if options.endpoint is not None and options.endpoint not in spec.parts:
            hint = suggest(options.endpoint, spec.parts)
            raise CannotRun(f"{spec.name} has no endpoint `{options.endpoint}`{hint}")
        self._surveys = {each.endpoint: Survey(each) for each in spec.endpoints}
        self._asked = Circumstances(
            params=params,
            capabilities=options.capabilities,
            rules=options.rules,
            python_rules=self._functions,
            recorded=True,
        )
        scopes = scopes_of(self._surveys.values(), self._asked).values()
        self._judged = {rule for s in scopes for rule in s.survey.spec.behaviour.rules if s.judges(rule)}
        self._heard: set[str | None] = set()

        def monitor_of(endpoint: str | None) -> Monitor:
            survey = self._surveys[endpoint]
            return Monitor(survey.spec, survey.judge, params, recorded=True, tolerated=known.rules)

        self._monitor = Monitors(options.endpoint, monitor_of)
        self._tally = Tally()
        self._recent: deque[Entry] = deque(maxlen=None if self._functions else _RECENT)

    def feed(self, entry: Entry, line: int = 0) -> None:
        """`line` says where in a file the entry stands."""
        if entry.dir == "send" or entry.kind == "http":
            self.redact.learn(entry)
        if self._tally.error:
            return
        if entry.kind != "note":
            self._heard.add(entry.endpoint)
        self._recent.append(entry)
        try:
            self._monitor.feed(entry)
        except Exception as error:  # Judging ends here, but live traffic must still pass and be recorded.
            self._tally.error = f"line {line}: {describe(error)}" if line else describe(error)
        if self._monitor.ledger.violations:
            self._collect(f"line {line}" if line else "")

    def is_overdue(self, t: float) -> bool:
        return not self._tally.error and any(duty.due < t for duty in self._monitor.ledger.duties)

    def _collect(self, place: str) -> None:
        violations = self._monitor.ledger.violations
        for violation in violations:
            fault = Fault(violation.rule, violation.cause)
            if fault not in self._tally.findings and violation.rule in self._judged:
                message = f"{place}: {violation.message}" if place else violation.message
                finding = Finding.of(violation, self._context(violation), violation.t)
                self._tally.findings[fault] = replace(finding, message=message)
                if self._on_finding:
                    self._on_finding(violation.rule, self.redact(message))
        violations.clear()

    def _context(self, violation: Violation) -> list[Entry]:
        """The last entries of the connection at fault, and of any other that the message names."""
        recent = list(self._recent)
        if violation.timed:
            recent[-1:] = [Entry(violation.t, violation.conn, "send", "note", "end")]
        relevant = [
            entry
            for entry in recent
            if violation.conn in (0, entry.conn) or f"connection {entry.conn} " in violation.message
        ]
        first = min([max(len(relevant) - _SHOWN, 0), *evidence(relevant, violation.message)])
        return relevant[first:]

    def report(self, target: str) -> Report:
        ledger = self._monitor.ledger
        heard = self._heard or {self._options.endpoint}
        for endpoint in heard:
            apply_python_rules(self._surveys[endpoint].spec, self._functions, list(self._recent), ledger)
        self._collect("")
        self._tally.checks = Counter(ledger.checks)
        self._tally.gaps = ledger.gaps | {
            duty.rule: f"{duty.what} before the trace ended" for duty in ledger.duties
        }
        waiting = Counter((duty.rule, _STILL_WAITING) for duty in ledger.duties if not duty.lazy)
        self._tally.unjudged = ledger.unjudged + waiting
        self._tally.covered = set(self._monitor.covered())
        absent = dict.fromkeys(self._surveys.keys() - heard, "no traffic was on its endpoint")
        scopes = scopes_of(self._surveys.values(), replace(self._asked, absent=absent))
        report = summarise(scopes, self._tally, self._options, self.redact, target)
        return replace(report, seconds=ledger.now)
