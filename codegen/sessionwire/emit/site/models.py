"""A model as SVG, narrow enough for a phone.

What changes the state stands above it, and what is compared with it below. Arrows follow the values.
"""

from html import escape

from sessionwire.emit.docs.markdown import visible
from sessionwire.emit.site.states import LINE, wrapped
from sessionwire.spec.expressions import Template
from sessionwire.spec.state_model import COMPARISONS, WRITES, Clause, StateModel

_WIDTH, _TRACK, _LEFT, _GAP = 340, 16, 40, 8
_CHARS, _LINES = 37, 3

Row = tuple[str, str]
"""Some words, and their style."""


def of_model(model: StateModel) -> str:
    below = [clause for clause in model.clauses if clause.verb in COMPARISONS or clause.verb == "due"]
    above = [clause for clause in model.clauses if clause not in below]
    parts: list[str] = []
    y = 2
    joins = []
    for clause in above:
        joins.append(y + 14)
        y = _clause(parts, clause, y) + _GAP
    y += 14 if above else 0
    for join in joins:
        parts.append(f'<path class="line" d="M{_LEFT} {join}H{_TRACK + 6}q-6 0 -6 6V{y - 6}"/>')
    if above:
        parts.append(f'<path class="tip" d="M{_TRACK} {y}l-4 -9h8z"/>')
    bottom = _box(parts, "state", 2, y, _state(model))
    y = bottom + 14
    for clause in below:
        y += _GAP
        parts.append(f'<path class="line" d="M{_TRACK} {bottom}V{y + 8}q0 6 6 6H{_LEFT - 6}"/>')
        parts.append(f'<path class="tip" d="M{_LEFT} {y + 14}l-9 -4v8z"/>')
        y = _clause(parts, clause, y)
    return (
        f'<figure class="states"><svg role="img" aria-label="Model diagram" width="{_WIDTH}" '
        f'viewBox="0 0 {_WIDTH} {y + 2}">{"".join(parts)}</svg></figure>\n'
    )


def _state(model: StateModel) -> list[Row]:
    keys = {_bare(clause.per) for clause in model.clauses if clause.per}
    each = f"for each {next(iter(keys))}" if len(keys) == 1 else "for each key" if keys else "for the server"
    return [(f"one {'queue' if model.is_queue else 'value'} {each}", "verb")]


def _clause(parts: list[str], clause: Clause, top: int) -> int:
    shown = _bare(clause.value) if clause.value else ""
    items = _bare(clause.each) if clause.each else ""
    titles = {
        "set": f"sets it to {shown or 'some value'}",
        "remove": "removes it",
        "report": f"must equal {shown}",
        "list": f"must be listed in {items}",
        "put": f"puts in {shown}",
        "take": f"must come out as {shown}",
        "start": "starts it empty",
        "forget": "ends the judging of it",
        "due": "must be sent to a connection after",
    }
    style = "compared" if clause.verb in COMPARISONS else "writer" if clause.verb in WRITES else "aside"
    rows = [(titles[clause.verb], "verb"), (clause.on.source, "label")]
    is_below = clause.verb in COMPARISONS or clause.verb == "due"
    return _box(parts, style, _LEFT, top, rows if is_below else rows[::-1])


def _box(parts: list[str], style: str, left: int, top: int, rows: list[Row]) -> int:
    """Returns where the box ends."""
    texts, y = [], top + 7
    for words, kind in rows:
        spans = []
        for line in wrapped(words, _CHARS, _LINES):
            spans.append(f'<tspan x="{left + 10}" y="{y + 11}">{escape(line)}</tspan>')
            y += LINE
        texts.append(f'<text class="{kind}"><title>{escape(visible(words))}</title>{"".join(spans)}</text>')
    size = f'width="{_WIDTH - left - 2}" height="{y + 7 - top}"'
    parts += [f'<rect class="{style}" x="{left}" y="{top}" {size} rx="8"/>', *texts]
    return y + 7


def _bare(filled: Template) -> str:
    text = str(filled)
    return filled.holes[0].source if filled.holes and text == f"${{{filled.holes[0].source}}}" else text
