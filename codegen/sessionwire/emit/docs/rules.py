"""What each rule demands, written out from its definition."""

from collections.abc import Iterable, Iterator

from sessionwire.emit.docs import models, phrases
from sessionwire.emit.docs.markdown import blocks, code, sentences, series, table, value
from sessionwire.emit.docs.phrases import duration, frames, outcome, template
from sessionwire.emit.docs.shapes import type_of
from sessionwire.emit.docs.site import KINDS, Key, Page, mark
from sessionwire.spec.behaviour import (
    Flow,
    Invariant,
    Log,
    PythonRule,
    Refusal,
    Remembered,
    Reply,
    Rule,
    Scenario,
    State,
    Timeout,
)
from sessionwire.spec.model import Spec
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.state_model import StateModel
from sessionwire.spec.steps import Call, Expect, Send
from sessionwire.spec.terms import other


def definition(page: Page, rule: Rule) -> str:
    match rule.definition:
        case Invariant() as invariant:
            return _invariant(page, invariant)
        case Flow() as flow:
            return _flow(page, flow)
        case StateModel() as model:
            return models.model(page, model)
        case Scenario() as scenario:
            return _scenario(page, scenario)
        case Reply() as reply:
            return _reply(page, reply, rule)
        case Refusal() as refusal:
            return refused(page, refusal)
        case Timeout(after=after, gets=gets):
            return f"After {duration(after)} in that state, the server sends {outcome(page, gets)}."
        case Log() as log:
            return _log(page, log)
        case PythonRule(function=function):
            return f"Judged by the Python function {code(function)}."
    return _implied(page, rule)


def index(page: Page, listed: Iterable[Rule]) -> str:
    """Reports link to these rows, which need only a rule's id to be found."""
    rows = (
        [mark("rule", rule.id) + page.link("rule", rule.id), rule.level, rule.binds, page.prose(rule.text)]
        for rule in listed
    )
    return table(("Rule", "Level", "Binds", "Says"), rows)


def needs(page: Page, rule: Rule) -> str:
    wanted = [
        *(f"the parameter {page.link('parameter', name)}" for name in sorted(rule.parameters)),
        *(code(f"--allow {effect}") for effect in sorted(rule.effects)),
        *(f"the capability {code(name)}" for name in sorted(rule.capabilities)),
        *(["a restart of the server"] if rule.restarts else []),
        *(["a server that may deliver webhooks to the suite"] if rule.receives else []),
    ]
    return f"Checking it needs {series(wanted, 'and')}." if wanted else ""


def _implied(page: Page, rule: Rule) -> str:
    behaviour = page.site.spec.behaviour
    for name, rule_id in behaviour.contract_rules.items():
        if rule_id == rule.id:
            return f"The statuses and bodies are those of {page.link('contract', name)}."
    if rule.id in behaviour.security_rules.values():
        return "It holds for every contract that takes this kind of token."
    if rule.id in behaviour.webhook_rules.values():
        return "Every delivery that a scenario receives is judged by it."
    if rule.id in behaviour.shape_rules.values():
        return f"The table of fields under each {KINDS[rule.binds]} says what is valid."
    index = "" if page.file == page.site.index else page.site.index
    return f"See the [connection]({index}#connection) for its states and closes."


def _invariant(page: Page, invariant: Invariant) -> str:
    per = f", apart for each {template(invariant.per)}" if invariant.per else ""
    return blocks(
        f"On {frames(page, invariant.on)}, this is always true: {code(invariant.condition.source)}.",
        f"The rule remembers{per}:" if invariant.remember else "",
        remembered(page, invariant.remember),
    )


def remembered(page: Page, values: Iterable[Remembered]) -> str:
    rows = []
    for item in values:
        rows.append([code(item.name), "at first", value(item.initially)])
        rows += [["", f"on {frames(page, pattern)}", template(update)] for pattern, update in item.updates]
    return table(("Value", "When", "Becomes"), rows)


def _flow(page: Page, flow: Flow) -> str:
    subject = f"each {template(flow.per)} on a connection" if flow.per else "each connection"
    return blocks(
        sentences(
            f"The state of {subject} starts as {code(flow.start)}.",
            "A frame that the table names is wrong in a state that has no row for it.",
            f"Everything starts again on {frames(page, flow.reset)}." if flow.reset else "",
        ),
        transitions(page, flow.states.values()),
    )


def transitions(page: Page, states: Iterable[State]) -> str:
    rows = []
    for state in states:
        moves = [[frames(page, pattern), code(target)] for pattern, target in state.transitions]
        about = sentences(
            page.prose(state.description),
            f"One of these must happen within {duration(state.within)}." if state.within else "",
        )
        for number, move in enumerate(moves or [["(no way out)", ""]]):
            rows.append([code(state.name), *move, "" if number else about])
    return table(("State", "On", "Next state", "Notes"), rows)


def _scenario(page: Page, scenario: Scenario) -> str:
    given = series(
        (f"{code(name)} ({type_of(page, shape)})" for name, shape in scenario.given.items()), "and"
    )
    return blocks(
        sentences(
            "Whatever has happened before, this still works." if scenario.after_every_plan else "",
            f"For any {given}:" if given else "",
        ),
        phrases.steps(page, scenario.steps),
    )


def _reply(page: Page, reply: Reply, rule: Rule) -> str:
    matched = f"the same {code(reply.match)}" if reply.match else "order: first asked, first answered"
    rows = [["Request", frames(page, reply.to)], ["Reply", frames(page, reply.by)], ["Matched by", matched]]
    if rule.id == reply.arrives_rule:
        rows += [["Deadline", f"{duration(time)} for {frames(page, asked)}"] for asked, time in reply.within]
        rows += [
            ["The suite's reply", f"{template(answer)} to {frames(page, asked)}"]
            for asked, answer in reply.suite_answers
        ]
    return table(("Part", "Definition"), rows)


def refused(page: Page, refusal: Refusal) -> str:
    during = f" in state {series(map(code, sorted(refusal.states)))}" if refusal.states else ""
    verb = "answers" if refusal.rule else "may answer"
    sent = frames(page, refusal.when)
    return f"When the client{during} sends {sent}, the server {verb} with {outcome(page, refusal.gets)}."


def _log(page: Page, log: Log) -> str:
    resume = f"{page.link('command', log.resume)}, with the last position held in {code(log.after)}"
    rows = [
        ("Entries", frames(page, log.entries)),
        ("Position", code(log.position)),
        ("One stream for each", code(log.stream) if log.stream else ""),
        ("Resumed by", f"{resume}; {log.start} asks for everything"),
        ("Reading begins with", frames(page, log.opened) if log.opened else ""),
        ("Caught up at", frames(page, log.caught_up) if log.caught_up else ""),
        ("Reading ends with", frames(page, log.leave) if log.leave else ""),
    ]
    return blocks(page.prose(log.description), table(("Part", "Definition"), (row for row in rows if row[1])))


def by_subject(spec: Spec) -> dict[Key, list[str]]:
    """The ids of the rules that mention each command, event, contract and close code."""
    found: dict[Key, list[str]] = {
        ("contract", name): [rule_id] for name, rule_id in spec.behaviour.contract_rules.items()
    }
    for rule in spec.behaviour.rules.values():
        for key in set(_subjects(rule)):
            found.setdefault(key, []).append(rule.id)
    return found


def _subjects(rule: Rule) -> Iterator[Key]:
    patterns: list[Pattern | None] = []
    match rule.definition:
        case Invariant(on=on):
            patterns = [on]
        case Flow(states=states):
            patterns = [pattern for state in states.values() for pattern, _ in state.transitions]
        case StateModel(clauses=clauses):
            patterns = [pattern for clause in clauses for pattern in (clause.on, clause.until)]
            yield from ((KINDS[other(c.on.sender)], name) for c in clauses for name in c.on.answers)
        case Reply(to=to, by=by):
            patterns = [to, by]
        case Refusal(when=when, gets=gets):
            patterns = [when, *gets]
        case Timeout(gets=gets):
            patterns = [*gets]
        case Log() as log:
            patterns = [log.entries, log.opened, log.caught_up, log.leave]
            yield "command", log.resume
        case Scenario(steps=steps):
            patterns = [step.pattern for step in steps if isinstance(step, Expect)]
            yield from (("command", step.command) for step in steps if isinstance(step, Send))
            yield from (("contract", step.contract) for step in steps if isinstance(step, Call))
    for pattern in patterns:
        if pattern and pattern.kind != "malformed":
            kind = {"close": "close", "http": "contract"}.get(pattern.kind, KINDS[pattern.sender])
            yield from ((kind, name) for name in pattern.names)
