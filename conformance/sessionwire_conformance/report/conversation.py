"""A trace as a short conversation, with the frames that do not matter folded away."""

import json
from collections import Counter
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from sessionwire_conformance.results import Report, RuleResult
from sessionwire_conformance.trace import Direction, Entry

_LONGEST_STRING = 70
_LONGEST_LINE = 400
_UNFOLDED_RUN = 4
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


def conversation(trace: list[Entry]) -> list[Turn]:
    """All that the client sent; of each run of frames from the server, the first and the last few."""
    turns: list[Turn] = []
    runs = [list(run) for _, run in groupby(trace, key=lambda e: (e.dir, e.kind) == ("recv", "frame"))]
    for run in runs:
        ending = 3 if run is runs[-1] else 1
        if run[0].dir == "send" or run[0].kind != "frame" or len(run) <= _UNFOLDED_RUN + ending - 1:
            turns += map(_turn, run)
            continue
        folded = run[2:-ending]
        counts = Counter(_name(entry.data) for entry in folded)
        names = ", ".join(name if n == 1 else f"{name} ({n})" for name, n in counts.most_common(6))
        summary = Turn(folded[0].t, 0, None, printable(f"{len(folded)} more from the server: {names}"))
        turns += [*map(_turn, run[:2]), summary, *map(_turn, run[-ending:])]
    return turns


def as_text(rule: RuleResult, report: Report) -> str:
    """A finding in full, for a log."""
    turns = conversation(rule.finding.trace) if rule.finding else []
    nodes = [f"Node {number}: {url}" for number, url in enumerate(report.nodes, 1)]
    repeat = [f"Repeat with: {report.repeat_for(rule)}"] if report.repeat else []
    repeat += [f"Rule: {rule.url}"] if rule.url else []
    lines = [
        f"{rule.id} ({rule.binds} {rule.level}): {rule.text}",
        *map(str, turns),
        rule.message or "",
        *nodes,
        *repeat,
    ]
    return "\n".join(map(printable, lines))


def printable(text: str) -> str:
    """A peer's text must not be able to move the cursor, or break a line."""
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


def _name(frame: Any) -> str:
    tags = (frame.get(key) for key in ("type", "method")) if isinstance(frame, dict) else ()
    return next((tag[:40] for tag in tags if isinstance(tag, str)), "other")


def _turn(entry: Entry) -> Turn:
    data = entry.data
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
    text = printable(text)
    text = text if len(text) <= _LONGEST_LINE else f"{text[:_LONGEST_LINE]}…"
    return Turn(entry.t, entry.conn, entry.dir, text, entry.node)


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
    return json.dumps(_shortened(value), ensure_ascii=False)


def _shortened(value: Any) -> Any:
    if isinstance(value, str) and len(value) > _LONGEST_STRING:
        return f"{value[:40]}…{value[-20:]}"
    if isinstance(value, list):
        return [_shortened(item) for item in value[:50]]
    if isinstance(value, dict):
        return {key: _shortened(item) for key, item in value.items()}
    return value
