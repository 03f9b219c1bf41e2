"""The JSON report."""

import json
from dataclasses import asdict
from typing import Any

from sessionwire_conformance.results import Finding, Report, RuleResult
from sessionwire_conformance.trace import frames_sent

FORMAT = 1


def render(report: Report) -> str:
    document = {
        "format": FORMAT,
        "ok": report.ok,
        "seed": report.seed,
        "date": report.date.isoformat(),
        "spec": {"name": report.spec, "version": report.spec_version},
        "target": report.target,
        **({"nodes": report.nodes} if report.nodes else {}),
        **({"losses": report.losses} if report.losses else {}),
        "seconds": round(report.seconds, 2),
        "plans": report.plans,
        "notes": [*report.notes, *filter(None, [report.incomplete])],
        "unjudged": [asdict(each) for each in report.unjudged],
        "coverage": {kind: asdict(coverage) for kind, coverage in report.coverage.items()},
        "rules": [_rule(rule) for rule in report.rules],
    }
    return json.dumps(document, indent=1) + "\n"


def _rule(rule: RuleResult) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "id": rule.id,
        "level": rule.level,
        "status": rule.status,
        "checks": rule.checks,
        "text": rule.text,
        "binds": rule.binds,
    }
    if rule.url:
        entry["url"] = rule.url
    if rule.message:
        entry["message"] = rule.message
    if rule.finding:
        entry |= _evidence(rule.finding)
        entry["findings"] = [
            {
                "message": finding.message,
                "cause": finding.cause,
                "known": finding.known,
                "known_failures_line": rule.line_for(finding),
                **_evidence(finding),
            }
            for finding in rule.findings
        ]
    return entry


def _evidence(finding: Finding) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "found_after_seconds": round(finding.seconds, 2),
        "frames_sent": frames_sent(finding.trace),
    }
    if finding.reproduced:
        entry["reproduced"] = dict(zip(("times", "of"), finding.reproduced, strict=True))
    if finding.related:
        entry["related"] = [line.to_json() for line in finding.related]
    return entry | {"trace": [line.to_json() for line in finding.trace]}
