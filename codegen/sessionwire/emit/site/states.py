"""A state machine as SVG, narrow enough for a phone.

States stand in a column. A move to the next one goes straight down. Any other leaves to the right on a row
of its own, and joins the one vertical track that leads to its target. So no line ever crosses a label.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from html import escape
from itertools import pairwise

from sessionwire.emit.docs.markdown import visible
from sessionwire.spec.behaviour import Connection, Flow, State
from sessionwire.spec.expressions import Template
from sessionwire.spec.patterns import Pattern

_CHAR, LINE = 7.3, 15
"""The width and height of a character of the 12-pixel monospace font."""
_NAME_CHARS, _LABEL_CHARS, _LABEL_LINES = 14, 27, 3
_TRACK = 12


@dataclass(eq=False)
class _Node:
    name: str
    note: str = ""
    moves: dict["_Node", list[str]] = field(default_factory=dict)
    """The labels of the transitions to each state."""

    def add(self, target: "_Node", label: str) -> None:
        self.moves.setdefault(target, []).append(label)


def of_flow(flow: Flow) -> str:
    return _Drawing(list(_nodes(flow.states.values()).values())).svg()


def of_connection(connection: Connection) -> str:
    """The declared states, and the timeouts and refusals that end a connection."""
    nodes, closed = _nodes(connection.states.values()), _Node("(closed)")
    for state in connection.states.values():
        if state.timeout and (close := _close(state.timeout.gets)):
            nodes[state.name].add(closed, f"{close}: after {_seconds(state.timeout.after)}")
        reasons: dict[str, list[str]] = {}
        for refusal in connection.refusals:
            applies = refusal.rule and (not refusal.states or state.name in refusal.states)
            if applies and (close := _close(refusal.gets)):
                reasons.setdefault(close, []).append(refusal.name)
        for close, names in reasons.items():
            nodes[state.name].add(closed, f"{close}: {', '.join(names)}")
    if not any(closed in node.moves for node in nodes.values()):
        return _Drawing(list(nodes.values()), ends=False).svg()
    return _Drawing([*nodes.values(), closed]).svg()


def _nodes(states: Iterable[State]) -> dict[str, _Node]:
    listed = list(states)
    nodes = {s.name: _Node(s.name, f"within {_seconds(s.within)}" if s.within else "") for s in listed}
    for state in listed:
        for pattern, target in state.transitions:
            nodes[state.name].add(nodes[target], pattern.source)
    return nodes


def _close(outcome: Iterable[Pattern]) -> str | None:
    return next((pattern.source for pattern in outcome if pattern.kind == "close"), None)


def _seconds(duration: Template) -> str:
    if isinstance(duration.source, int | float):
        return f"{duration.source:g}s"
    return str(duration.source).removeprefix("${").removesuffix("}").removeprefix("params.")


def wrapped(words: str, width: int, lines: int) -> list[str]:
    """Lines end at a space or after a dot where they can. What does not fit is in the label's tooltip."""
    words = visible(" ".join(words.split()))
    if any(unicodedata.east_asian_width(char) in "WF" for char in words):
        width //= 2
    found = [""]
    for piece in re.findall(rf"[^ .]{{1,{width}}}(?= |$) ?|[^ .]{{1,{width - 1}}}\.?|.", words):
        if len(found[-1] + piece.rstrip()) > width:
            found.append("")
        found[-1] += piece
    found = [line.strip() for line in found]
    return found if len(found) <= lines else [*found[: lines - 1], found[lines - 1][: width - 1] + "…"]


class _Drawing:
    def __init__(self, nodes: list[_Node], *, ends: bool = True) -> None:
        """With `ends`, a state that nothing leaves is marked as final."""
        self._nodes, self._ends = nodes, ends
        self._below = dict(pairwise(nodes))
        self._parts: list[str] = []
        longest = max(len(words) for node in nodes for words in (node.name, node.note))
        self._chars = min(max(longest, 7), _NAME_CHARS)
        self._right = round(self._chars * _CHAR) + 18
        self._middle = self._right // 2
        self._exits: dict[_Node, list[int]] = {
            target: [] for node in nodes for target in node.moves if self._is_aside(node, target)
        }
        """For each state that has a track, the heights at which transitions join it."""
        self._entries: dict[_Node, int] = {}
        self._first_track = self._right + round(_LABEL_CHARS * _CHAR) + 42

    def _is_aside(self, node: _Node, target: _Node) -> bool:
        return target is not node and target is not self._below.get(node)

    def svg(self) -> str:
        self._parts.append(f'<circle class="tip" cx="{self._middle}" cy="8" r="5"/>')
        self._down(12, 32)
        y = 32
        for node in self._nodes:
            y = self._gap(node, self._state(node, y))
        for index, target in enumerate(sorted(self._exits, key=self._span)):
            self._track(target, self._first_track + index * _TRACK)
        width = self._first_track + len(self._exits) * _TRACK
        return (
            f'<figure class="states"><svg role="img" aria-label="State diagram" width="{width}" '
            f'viewBox="0 0 {width} {y}">{"".join(self._parts)}</svg></figure>\n'
        )

    def _state(self, node: _Node, top: int) -> int:
        """Draws the box and what leaves from its side. Returns where it ends."""
        y = top
        if node in self._exits:
            self._entries[node] = y = top + 12
        for target, labels in node.moves.items():
            if target is node:
                start = y + 10
                y = self._labels(labels, self._right + 30, start - 4) + 6
                self._line(f"M{self._right} {start}h14q8 0 8 8V{y - 8}q0 8 -8 8H{self._right + 6}")
                self._tip_left(y)
            elif self._is_aside(node, target):
                y = self._labels(labels, self._right + 10, y + 6) + 4
                self._exits[target].append(y)
        name = wrapped(node.name, self._chars, 3)
        note = wrapped(node.note, self._chars, 3) if node.note else []
        height = max(y - top + 12, len(name + note) * LINE + 20)
        style = "final" if self._ends and not node.moves else "state"
        self._parts.append(
            f'<rect class="{style}" x="2" y="{top}" width="{self._right - 2}" height="{height}" rx="8"/>'
        )
        y = top + (height - len(name + note) * LINE) // 2
        y = self._text(name, node.name, "name", self._middle, y)
        self._text(note, node.note, "deadline", self._middle, y)
        return top + height

    def _gap(self, node: _Node, top: int) -> int:
        """Draws the move to the next state, if there is one. Returns where that state begins."""
        below = self._below.get(node)
        if below is None or below not in node.moves:
            return top + (24 if below else 4)
        bottom = self._labels(node.moves[below], self._middle + 10, top + 10) + 14
        self._down(top, bottom)
        return bottom

    def _span(self, target: _Node) -> int:
        heights = [*self._exits[target], self._entries[target]]
        return max(heights) - min(heights)

    def _track(self, target: _Node, x: int) -> None:
        entry = self._entries[target]
        for y in self._exits[target]:
            turn = 6 if entry > y else -6
            corner = f"q6 0 6 {turn}V{entry - turn}q0 {turn} -6 {turn}"
            self._line(f"M{self._right} {y}H{x - 6}{corner}H{self._right + 6}")
        self._tip_left(entry)

    def _labels(self, labels: list[str], x: int, y: int) -> int:
        for label in labels:
            y = self._text(wrapped(label, _LABEL_CHARS, _LABEL_LINES), label, "label", x, y)
        return y

    def _text(self, lines: list[str], whole: str, style: str, x: int, y: int) -> int:
        """A label's later lines are indented, to tell them from the next label."""
        indent = 7 if style == "label" else 0
        spans = "".join(
            f'<tspan x="{x + indent * bool(index)}" y="{y + index * LINE + 11}">{escape(line)}</tspan>'
            for index, line in enumerate(lines)
        )
        if spans:
            self._parts.append(f'<text class="{style}"><title>{escape(visible(whole))}</title>{spans}</text>')
        return y + len(lines) * LINE

    def _line(self, path: str) -> None:
        self._parts.append(f'<path class="line" d="{path}"/>')

    def _down(self, top: int, bottom: int) -> None:
        self._line(f"M{self._middle} {top}V{bottom - 6}")
        self._parts.append(f'<path class="tip" d="M{self._middle} {bottom}l-4 -9h8z"/>')

    def _tip_left(self, y: int) -> None:
        self._parts.append(f'<path class="tip" d="M{self._right} {y}l9 -4v8z"/>')
