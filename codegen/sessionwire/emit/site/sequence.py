"""A scenario as a sequence diagram. It is a CSS grid, so its labels wrap to any width and can be links."""

from collections.abc import Iterator
from copy import copy

from sessionwire.emit.docs import phrases
from sessionwire.emit.docs.markdown import code, series
from sessionwire.emit.docs.site import Page
from sessionwire.emit.site.render import Renderer
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.steps import (
    FIRST_CONNECTION,
    Call,
    Condition,
    Do,
    Drop,
    Expect,
    Let,
    Next,
    Pause,
    Receiver,
    Restart,
    Send,
    Step,
    Via,
)

_SERVER = 1
"""The server's lane. The first connection is on its left, and the others on its right."""
_DEMANDS = {"expect": "**must:** ", "never": "**never:** ", "await": "wait for "}


def _connections(steps: tuple[Step, ...]) -> Iterator[str]:
    for step in steps:
        yield from [step.conn] if step.conn else ()
        yield from _connections(step.steps) if isinstance(step, Via) else ()


class Sequence:
    """Rows carry the numbers of the list of steps, which has what their labels leave out."""

    def __init__(self, page: Page, renderer: Renderer, steps: tuple[Step, ...]) -> None:
        self._page = page
        self._renderer = renderer
        self._steps = steps
        connections = dict.fromkeys([FIRST_CONNECTION, *sorted(_connections(steps))])
        self._lanes = {name: index + bool(index) for index, name in enumerate(connections)}

    def html(self) -> str:
        several = len(self._lanes) > 1
        names = {lane: f"client {code(name)}" if several else "client" for name, lane in self._lanes.items()}
        names[_SERVER] = "server"
        heads = [self._cell("actor", 2 * lane + 1, 2 * lane + 3, names[lane]) for lane in sorted(names)]
        rows = [row for number, step in enumerate(self._steps, 1) for row in self._rows(number, step)]
        return (
            f'<figure class="sequence" style="--lanes:{len(names)}" aria-label="Sequence diagram">'
            f"<div>{''.join(heads)}</div>{''.join(f'<div>{row}</div>' for row in rows)}</figure>\n"
        )

    def _rows(self, number: int, step: Step, default: str = FIRST_CONNECTION) -> Iterator[str]:
        page, lane = self._page, self._lanes[step.conn or default]
        match step:
            case Send():
                yield self._arrow("", lane, _SERVER, page.link("command", step.command), number)
                if step.wait and (answers := self._answers(step.command)):
                    yield self._arrow("reply", _SERVER, lane, answers)
            case Call():
                request = f"{step.method or 'HTTP'} {page.link('contract', step.contract)}"
                yield self._arrow("", lane, _SERVER, request, number)
                answer = f"{'**must:** ' * step.demands}HTTP {series(map(str, step.statuses)) or 'response'}"
                if step.wait:
                    yield self._arrow("expect" if step.demands else "reply", _SERVER, lane, answer)
            case Next():
                mode = "expect" if step.mode == "next" else "never"
                label = f"{_DEMANDS[mode]}more on {code(step.source)}{' where&nbsp;…' * bool(step.where)}"
                yield self._arrow(mode, _SERVER, lane, label, number)
            case Receiver():
                yield self._note("", lane, f"receiver {code(step.name)}", number)
            case Expect():
                label = _DEMANDS[step.mode] + self._frames(step.pattern)
                if step.within and step.mode == "expect":
                    label += f" within {phrases.duration(step.within)}"
                yield self._arrow(step.mode, _SERVER, lane, label, number)
            case Drop():
                yield self._arrow("drop", lane, _SERVER, "drop" if step.abruptly else "close", number)
            case Do():
                yield self._note("routine", lane, f"routine {page.link('routine', step.routine)}", number)
            case Condition(mode="assert"):
                yield self._note("expect", lane, f"**must:** {code(step.condition.source)}", number)
            case Condition():
                yield self._note("", lane, f"only if {code(step.condition.source)}", number)
            case Let():
                yield self._note("", lane, f"let {series(map(code, step.values.source), 'and')}", number)
            case Pause():
                yield self._note("", lane, f"pause for {phrases.duration(step.seconds)}", number)
            case Restart():
                yield self._note("", lane, "the server is restarted", number)
            case Via():
                there = copy(self)
                there._page = Page(page.site.parent or page.site, page.file)
                for inner in step.steps:
                    yield from there._rows(number, inner, step.conn or default)

    def _answers(self, command: str) -> str:
        replies = self._page.site.spec.behaviour.replies
        fitting = [reply for reply in replies if reply.to.sender == "client" and command in reply.to.names]
        return self._page.links("event", {name for reply in fitting for name in reply.by.names})

    def _frames(self, pattern: Pattern) -> str:
        if pattern.kind != "message":
            return phrases.frames(self._page, pattern)
        names = phrases.messages(self._page, pattern.sender, pattern.names).removeprefix("event ")
        return names + (" where&nbsp;…" if pattern.where else "")

    def _arrow(self, style: str, start: int, end: int, label: str, number: int | None = None) -> str:
        left, right = sorted((start, end))
        way = "rightward" if start < end else "leftward"
        return self._cell(f"arrow {way} {style}", 2 * left + 2, 2 * right + 2, label, number)

    def _note(self, style: str, lane: int, label: str, number: int) -> str:
        left, right = sorted((lane, _SERVER))
        return self._cell(f"note {style}", 2 * left + 1, 2 * right + 3, label, number)

    def _cell(self, style: str, start: int, end: int, label: str, number: int | None = None) -> str:
        """Each lane is two columns of the grid, so that an arrow can start in its middle."""
        count = f"<small>{number}</small> " if number else ""
        words = f"<span>{count}{self._renderer.inline(label)}</span>"
        return f'<div class="{style.strip()}" style="grid-column:{start}/{end}">{words}</div>'
