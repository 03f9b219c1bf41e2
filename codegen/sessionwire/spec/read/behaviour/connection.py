"""Reads `connection`: its states, and what a wrong or malformed frame gets."""

import re
from collections.abc import Collection
from dataclasses import replace

from sessionwire.spec.behaviour import Connection, Refusal, Rule, State, Timeout
from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.read.behaviour.context import Context, name_in, sentence
from sessionwire.spec.read.behaviour.patterns import read_outcome, read_pattern
from sessionwire.spec.terms import Side


def read_connection(context: Context, node: Node) -> Connection:
    keys = node.keyed(context.problems, ("states", "refusals", "barrier", "other_closes", "extensions"))
    entries = list(keys["states"].entries()) if "states" in keys else []
    names = [entry.name for entry in entries] or list(Connection().states)
    states = {}
    for entry in entries:
        with context.problems.collect():
            states[entry.name] = _read_state(context, entry, names)
    refusals = []
    for entry in keys["refusals"].entries() if "refusals" in keys else ():
        with context.problems.collect():
            refusals.append(_read_refusal(context, entry, names))

    def rule(name: str, binds: Side, text: str) -> str:
        rule_id = context.rule_id(f"connection.{name}")
        return context.add_rule(
            Rule(id=rule_id, text=text, binds=binds, capability=context.capability, at=node.at)
        )

    limits_events = any(state.events is not None for state in states.values())
    events_text = "The server sends only the events that the connection's state allows."
    open_text = "The server stays up, and closes a connection only for a reason that the spec gives."
    subprotocol = context.spec.transport.subprotocol
    subprotocol_text = (
        f"The server picks `{subprotocol}` when it is offered after a subprotocol that it does not know."
    )
    connection = Connection(
        refusals=tuple(refusals),
        barrier=name_in(keys["barrier"], context.spec.commands, "command") if "barrier" in keys else None,
        other_closes="other_closes" in keys
        and keys["other_closes"].choice(("allowed", "forbidden")) == "allowed",
        extensions=_read_regex(keys["extensions"]) if "extensions" in keys else None,
        events_rule=rule("events", "server", events_text) if limits_events else None,
        commands_rule=rule(
            "commands", "client", "The client sends nothing that the connection's state forbids."
        ),
        open_rule=rule("stays_open", "server", open_text),
        subprotocol_rule=rule("picks_subprotocol", "server", subprotocol_text) if subprotocol else None,
    )
    return replace(connection, states=states) if states else connection


def _read_regex(node: Node) -> str:
    try:
        return re.compile(node.text()).pattern
    except re.error as error:
        raise node.error("bad-pattern", f"not a regular expression: {error}") from None


def read_transition(context: Context, entry: Entry, states: Collection[str]) -> tuple[Pattern, str]:
    return read_pattern(context, entry.key), name_in(entry.value, states, "state")


def _read_state(context: Context, entry: Entry, names: Collection[str]) -> State:
    keys = entry.value.keyed(context.problems, ("description", "on", "commands", "events", "timeout"))
    transitions = keys["on"].entries() if "on" in keys else ()
    return State(
        name=entry.name,
        description=sentence(keys, "description"),
        at=entry.key.at,
        transitions=tuple(read_transition(context, item, names) for item in transitions),
        commands=_allowed(context, keys.get("commands"), "client"),
        events=_allowed(context, keys.get("events"), "server"),
        timeout=_read_timeout(context, entry.name, keys["timeout"]) if "timeout" in keys else None,
    )


def _allowed(context: Context, node: Node | None, sender: Side) -> frozenset[str] | None:
    if node is None:
        return None
    patterns = [read_pattern(context, item, sender) for item in node.one_or_more()]
    if any(pattern.where or pattern.answers or pattern.kind != "message" for pattern in patterns):
        raise node.error("bad-pattern", "only message names can stand here")
    listed = frozenset().union(*(pattern.names for pattern in patterns))
    # A list speaks for its own capability, and for any other of which it names a message.
    messages = context.spec.messages(sender)
    limited = {None, context.capability, *(messages[name].capability for name in listed)}
    return listed.union(name for name, item in messages.items() if item.capability not in limited)


def _read_timeout(context: Context, state: str, node: Node) -> Timeout:
    keys = node.keyed(context.problems, ("text", "level", "needs"), required=("after", "gets"))
    timeout = Timeout(
        after=context.seconds(keys["after"]),
        gets=read_outcome(context, keys["gets"]),
        rule=context.rule_id(f"connection.{state}.timeout"),
    )
    text = sentence(keys, "text", f"A connection that stays `{state}` too long gets {_said(timeout.gets)}.")
    standing = context.standing(keys, timeout.after.holes)
    context.add_rule(Rule(id=timeout.rule, text=text, definition=timeout, at=node.at, **standing))
    return timeout


def _read_refusal(context: Context, entry: Entry, states: Collection[str]) -> Refusal:
    allowed = ("text", "level", "needs", "in", "gets", "may_get")
    keys = entry.value.keyed(context.problems, allowed, required=("when",))
    if ("gets" in keys) == ("may_get" in keys):
        raise entry.key.error("missing-key", "a refusal has either `gets` or `may_get`")
    where = [name_in(item, states, "state") for item in keys["in"].one_or_more()] if "in" in keys else []
    refusal = Refusal(
        name=entry.name,
        when=read_pattern(context, keys["when"], "client"),
        states=frozenset(where),
        gets=read_outcome(context, keys.get("gets") or keys["may_get"]),
        rule=context.rule_id(f"connection.{entry.name}") if "gets" in keys else None,
    )
    if refusal.rule:
        during = f"While {' or '.join(f'`{name}`' for name in where)}, " if where else ""
        text = sentence(keys, "text", f"{during}`{refusal.when}` gets {_said(refusal.gets)}.")
        standing = context.standing(keys)
        context.add_rule(Rule(id=refusal.rule, text=text, definition=refusal, at=entry.key.at, **standing))
    return refusal


def _said(outcome: tuple[Pattern, ...]) -> str:
    return ", then ".join(f"`{pattern}`" for pattern in outcome)
