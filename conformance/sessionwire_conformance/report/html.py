"""The HTML report: one file, with no script, and a sequence diagram for each finding."""

from dataclasses import dataclass
from importlib.resources import files

import jinja2

from sessionwire_conformance.report.conversation import (
    OWN,
    RELATED,
    Turn,
    conversation,
    heading,
    printable,
    related,
    remarks,
)
from sessionwire_conformance.results import Report

_ORDER = ("failed", "known_failure", "not_exercised", "passed", "skipped")


@dataclass(frozen=True)
class _Diagram:
    lanes: list[tuple[str, str]]
    """The clients and their nodes, from the left. The server's lane comes after them."""
    rows: list[tuple[Turn, int]]
    """Each turn, with the lane of its client."""


def _diagram(turns: list[Turn]) -> _Diagram:
    lanes = sorted({(turn.conn, turn.place) for turn in turns if turn.dir}) or [(1, "")]
    numbers = {lane: number for number, lane in enumerate(lanes)}
    return _Diagram(
        [(f"client {conn}" if conn else "HTTP client", place) for conn, place in lanes],
        [(turn, numbers.get((turn.conn, turn.place), 0)) for turn in turns],
    )


def render(report: Report) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters.update(
        printable=printable, diagram=_diagram, conversation=conversation, related=related
    )
    environment.globals.update(heading=heading, remarks=remarks, RELATED=RELATED, OWN=OWN)
    template = environment.from_string(files(__package__).joinpath("report.html.jinja").read_text("utf-8"))
    rules = sorted(report.rules, key=lambda rule: (_ORDER.index(rule.status), not rule.fails_the_run))
    return template.render(report=report, rules=rules, statuses=_ORDER)
