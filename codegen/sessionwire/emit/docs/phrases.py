"""Patterns, templates and scenario steps in words."""

from collections.abc import Iterable
from textwrap import indent

from sessionwire.emit.docs.markdown import code, sentences, series, value
from sessionwire.emit.docs.site import KINDS, Page
from sessionwire.spec.expressions import Template
from sessionwire.spec.patterns import EXIT_STATUSES, MALFORMED_KINDS, PLAIN_MALFORMED, Pattern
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
from sessionwire.spec.terms import Side, other


def frames(page: Page, pattern: Pattern) -> str:
    """A noun phrase, such as "event `done` in reply to command `run`, where `x > 1`"."""
    if pattern.kind == "close" and any(int(name) in EXIT_STATUSES for name in pattern.names):
        words = f"an exit with status {series(sorted(pattern.names, key=int))}"
    elif pattern.kind == "close":
        words = f"a close with code {page.links('close', pattern.names)}" if pattern.names else "a close"
    elif pattern.kind == "http":
        low = str(min(pattern.statuses, default=""))
        status = f"{low[0]}xx" if len(pattern.statuses) > 1 else low
        words = f"{f'a {status}' if status else 'an'} answer to {page.links('contract', pattern.names)}"
    elif pattern.kind == "malformed" and pattern.names == PLAIN_MALFORMED:
        words = "a frame that is not a valid command"
    elif pattern.kind == "malformed":
        words = "a frame that " + series(
            about for kind, about in MALFORMED_KINDS.items() if kind in pattern.names
        )
    else:
        words = messages(page, pattern.sender, pattern.names)
    if pattern.answers:
        words += f" in reply to {messages(page, other(pattern.sender), pattern.answers)}"
    return f"{words} where {code(pattern.where.source)}" if pattern.where else words


def messages(page: Page, sender: Side, names: frozenset[str]) -> str:
    kind = KINDS[sender]
    rest = page.site.spec.messages(sender).keys() - names
    if not names:
        return f"no {kind}"
    if len(names) > 3 and len(rest) < len(names):
        return f"any {kind}" + (f" except {page.links(kind, rest, 'and')}" if rest else "")
    return f"{kind} {page.links(kind, names)}"


def outcome(page: Page, patterns: Iterable[Pattern]) -> str:
    return ", then ".join(frames(page, pattern) for pattern in patterns)


def template(filled: Template) -> str:
    """A lone hole is shown as its expression, anything else as JSON."""
    holes = filled.holes
    if len(holes) == 1 and isinstance(filled.source, str) and filled.source == f"${{{holes[0].source}}}":
        return code(holes[0].source)
    return value(filled.source)


def duration(seconds: Template) -> str:
    number = seconds.source
    if isinstance(number, int | float):
        return f"{number:g} second{'' if number == 1 else 's'}"
    return f"{template(seconds)} seconds"


def assignments(values: Template) -> str:
    pairs = (f"{code(name)} = {template(Template(item))}" for name, item in values.source.items())
    return series(pairs, "and")


def steps(page: Page, listed: tuple[Step, ...], *, routine: bool = False) -> str:
    """A numbered list. Connections are named only when there is more than one."""
    several = any(step.conn not in (None, FIRST_CONNECTION) for step in listed)
    lines = []
    for number, step in enumerate(listed, 1):
        words = _step(page, step)
        conn = step.conn or (FIRST_CONNECTION if several and not routine else None)
        if conn and isinstance(step, Send | Expect | Do | Drop | Via):
            words = f"on connection {code(conn)}, {words}"
        lines.append(f"{number}. {words[0].upper()}{words[1:]}")
    return "\n".join(lines)


def _step(page: Page, step: Step) -> str:
    match step:
        case Send():
            waits = step.wait and any(
                reply.to.sender == "client" and step.command in reply.to.names
                for reply in page.site.spec.behaviour.replies
            )
            ending = ", and wait for its reply." if waits else "." if step.wait else ", without waiting."
            return f"send {page.link('command', step.command)}{_with(step.values)}{ending}{_named(step.bind)}"
        case Call():
            return _call(page, step)
        case Next():
            return arrival(step) + _named(step.bind)
        case Receiver():
            answers = ", then ".join(map(str, step.answers or [200]))
            return f"answer webhooks at {code(f'{step.name}.url')} with {answers}."
        case Expect():
            return _expectation(page, step)
        case Condition(mode="assert"):
            return f"{code(step.condition.source)} **must** be true."
        case Condition():
            return f"go on only if {code(step.condition.source)}."
        case Let():
            return f"let {assignments(step.values)}."
        case Do():
            return f"follow the routine {page.link('routine', step.routine)}{_with(step.values)}."
        case Drop():
            return "drop the connection without closing it." if step.abruptly else "close the connection."
        case Pause():
            return f"pause for {duration(step.seconds)}."
        case Restart():
            return f"{'kill' if step.abruptly else 'stop'} the server, and start it again."
        case Via():
            inner = steps(Page(page.site.parent or page.site, page.file), step.steps, routine=True)
            return f"which is on the socket of {code(step.capability)}:\n{indent(inner, ' ' * 4)}"
    raise TypeError(step)


def _call(page: Page, step: Call) -> str:
    statuses = series(map(str, step.statuses))
    token = step.token and (f"the token {template(step.token)}" if step.token.source else "no token")
    return sentences(
        f"request {page.link('contract', step.contract)} over HTTP{_with(step.values)}.",
        f"Use the method {code(step.method)} instead, with no body." if step.method else "",
        f"Send {token}." if token else "",
        f"Add the headers {assignments(step.headers)}." if step.headers and step.headers.source else "",
        f"The body is exactly {template(step.raw)}." if step.raw else "",
        "Ask for server-sent events." if step.stream else "",
        "" if step.wait else "Do not wait for the answer.",
        f"The status **must** be {statuses}." if step.demands else "",
        f"Go on only if the status is {statuses}." if statuses and not step.demands else "",
    ) + _named(step.bind)


def arrival(step: Next) -> str:
    what = f"on {code(step.source)}" + (f" where {code(step.where.source)}" if step.where else "")
    if step.mode == "none":
        return f"the server **must not** send anything more {what}" + (
            f", for {duration(step.within)}." if step.within else "."
        )
    return f"the server **must** send something {what}" + (
        f", within {duration(step.within)}." if step.within else "."
    )


def _expectation(page: Page, step: Expect) -> str:
    what = frames(page, step.pattern)
    time = duration(step.within) if step.within else ""
    if step.mode == "never":
        demand = f"the server **must not** send {what}" + (f", for {time}." if time else ".")
    elif step.mode == "expect":
        demand = f"the server **must** send {what}" + (f", within {time}." if time else ".")
    else:
        demand = f"wait {f'up to {time} ' if time else ''}for {what}, and go on only if it comes."
    return sentences(
        demand,
        f"Everything since {code(step.since)} counts." if step.since else "",
        f"Stop with no verdict if {frames(page, step.unless)} comes first." if step.unless else "",
    ) + _named(step.bind)


def _with(values: Template) -> str:
    return f" with {assignments(values)}" if values.source else ""


def _named(name: str | None) -> str:
    return f" Call it {code(name)}." if name else ""
