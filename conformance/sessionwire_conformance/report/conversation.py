"""A trace as a short conversation, with the frames that do not matter folded away."""

import json
from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from sessionwire_conformance.report import folding
from sessionwire_conformance.results import Finding, Report, RuleResult
from sessionwire_conformance.trace import Direction, Entry

_LONGEST_STRING = 70
_LONGEST_LINE = 400
_LONGEST_LIST = 50
_LONGEST_EVIDENCE = 2**18
RELATED, OWN = "In other plans:", "In this plan:"
_ARROWS = {"send": "->", "recv": "<-", None: ".."}
_NOTES = {
    "open": "connects",
    "stall": "stops reading",
    "restart": "the server is restarted",
    "unreachable": "cannot connect",
    "lost": "the node is taken to have died",
    "failover": "the logs are read back, since a node has died",
}


@dataclass(frozen=True)
class Turn:
    t: float
    conn: int
    """0 for HTTP, and for what concerns no connection."""
    dir: Direction | None
    """None for a remark."""
    text: str
    """Printable, and on one line."""
    node: int | None = None

    @property
    def place(self) -> str:
        return f" on node {self.node}" if self.node else ""

    def __str__(self) -> str:
        who = self.conn or ("HTTP" if self.dir else "")
        return f"{who:>4}{self.place} {_ARROWS[self.dir]} {self.text}"


def conversation(finding: Finding, longest: int = _LONGEST_EVIDENCE) -> list[Turn]:
    """The frames that the finding is about are whole, up to `longest` characters. Others are shortened."""
    return _turns(finding.trace, folding.evidence(finding.trace, finding.message), longest)


def related(finding: Finding, longest: int = _LONGEST_EVIDENCE) -> list[Turn]:
    trace = list(finding.related)
    return _turns(trace, folding.evidence(trace, finding.message), longest)


def _turns(trace: list[Entry], whole: set[int], longest: int) -> list[Turn]:
    turns: list[Turn] = []
    for is_shown, run in groupby(range(len(trace)), folding.shown(trace, whole).__contains__):
        if is_shown:
            turns += (_turn(trace[index], longest if index in whole else None) for index in run)
        else:
            turns.append(_fold([trace[index] for index in run]))
    return turns


def _fold(entries: list[Entry]) -> Turn:
    parts = []
    for direction, side in (("send", "client"), ("recv", "server")):
        if counts := Counter(folding.name_of(entry) for entry in entries if entry.dir == direction):
            names = ", ".join(name if n == 1 else f"{name} ({n})" for name, n in counts.most_common(6))
            parts.append(f"{counts.total()} more from the {side}: {names}")
    return Turn(entries[0].t, 0, None, printable("; ".join(parts)))


def as_text(rule: RuleResult, report: Report) -> str:
    """A rule's findings in full, for a log."""
    lines = [f"{rule.id} ({rule.binds} {rule.level}): {rule.text}"]
    for number, finding in enumerate(rule.findings, 1):
        lines += ["", heading(rule, number)] if len(rule.findings) > 1 else []
        lines += [RELATED, *map(str, related(finding)), OWN] if finding.related else []
        lines += [*map(str, conversation(finding)), finding.message]
        lines += [] if finding.known else [f"For --known-failures: {rule.line_for(finding)}"]
    lines += [f"Node {number}: {url}" for number, url in enumerate(report.nodes, 1)]
    lines += [f"Repeat with: {report.repeat_for(rule)}"] if report.repeat else []
    lines += [f"Rule: {rule.url}"] if rule.url else []
    return "\n".join(map(printable, lines))


def heading(rule: RuleResult, number: int) -> str:
    """For one of several findings, counted from 1."""
    finding = rule.findings[number - 1]
    label = f"Cause {number} of {len(rule.findings)}{' (known)' * finding.known}"
    return printable(f"{label}: {finding.cause}" if finding.cause else label)


def remarks(report: Report) -> list[str]:
    """What a reader must know beside the verdicts."""
    lines = [
        *(f"Not judged: {each}." for each in report.unjudged),
        *(f"Note: {note}." for note in report.notes),
    ]
    if report.incomplete and report.exit_code == 1:
        lines.append(f"Not fully checked: {report.incomplete}.")
    return [printable(line) for line in lines]


def printable(text: str) -> str:
    """A peer's text must not be able to move the cursor, or break a line."""
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


def _turn(entry: Entry, longest: int | None) -> Turn:
    """With no `longest`, it is shortened."""
    data = entry.data if longest or entry.kind in ("note", "close") else _shortened(entry.data)
    if entry.kind == "note":
        return Turn(
            entry.t, entry.conn, None, _NOTES.get(data, f"nothing more by {entry.t:.1f} s"), entry.node
        )
    if entry.kind == "close":
        text = " ".join(str(part) for part in ("close", data.get("code"), data.get("reason")) if part)
    elif entry.kind == "http":
        text = _http(data)
    elif entry.kind == "raw":
        text = (
            f"{entry.size} bytes" if entry.size else f"{'binary' if entry.binary else 'text'} {_json(data)}"
        )
    else:
        text = _json(data)
    if longest and len(text) > longest:
        left_out = f"… ({len(text) - longest} more characters, which a JSON report has) …"
        text = f"{text[: longest // 2]}{left_out}{text[-longest // 2 :]}"
    elif not longest and len(text) > _LONGEST_LINE:
        text = f"{text[:_LONGEST_LINE]}…"
    return Turn(entry.t, entry.conn, entry.dir, printable(text), entry.node)


def _http(data: dict[str, Any]) -> str:
    head = [f"#{data['call']}" if "call" in data else None]
    if event := data.get("event"):
        data, head = event, [*head, "event", event.get("id"), event.get("event")]
    elif delivery := data.get("delivery"):
        data, head = delivery, [f"webhook, answered with {delivery.get('status')}:"]
    else:
        head += [data.get(key) for key in ("method", "path", "status", "error")]
        head += [f"(with no {data['lacks']} for it)"] if "lacks" in data else []
    body = [_json(data[key]) for key in ("body", "text") if key in data]
    headers = [f"headers {_json(data['headers'])}"] if data.get("headers") else []
    return " ".join([*(str(part) for part in head if part), *body, *headers])


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)


def _shortened(value: Any) -> Any:
    if isinstance(value, str) and len(value) > _LONGEST_STRING:
        return f"{value[:40]}…{value[-20:]}"
    if isinstance(value, list):
        rest = [f"… {len(value) - _LONGEST_LIST} more"] if len(value) > _LONGEST_LIST else []
        return [*map(_shortened, value[:_LONGEST_LIST]), *rest]
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    return value
