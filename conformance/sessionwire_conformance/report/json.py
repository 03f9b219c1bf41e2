"""The JSON report."""

import json
from dataclasses import asdict
from typing import Any

from sessionwire_conformance.results import Report, RuleResult
from sessionwire_conformance.trace import frames_sent

FORMAT = 1


def render(report: Report) -> str:
    document = {
        "format": FORMAT,
        "ok": report.ok,
        "seed": report.seed,
        "spec": {"name": report.spec, "version": report.spec_version},
        "target": report.target,
        **({"nodes": report.nodes} if report.nodes else {}),
        **({"losses": report.losses} if report.losses else {}),
        "seconds": round(report.seconds, 2),
        "plans": report.plans,
        "notes": [*report.notes, *filter(None, [report.incomplete])],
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
    if finding := rule.finding:
        entry["found_after_seconds"] = round(finding.seconds, 2)
        entry["frames_sent"] = frames_sent(finding.trace)
        if finding.reproduced:
            entry["reproduced"] = dict(zip(("times", "of"), finding.reproduced, strict=True))
        entry["trace"] = [line.to_json() for line in finding.trace]
    return entry
