"""Reads the behaviour sections of a spec, once its shapes are known."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import TypeVar

from sessionwire.spec.behaviour import Behaviour, Connection, Rule
from sessionwire.spec.model import Spec
from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.problems import Location, Problems
from sessionwire.spec.read.behaviour.cleanup import read_resource
from sessionwire.spec.read.behaviour.connection import read_connection
from sessionwire.spec.read.behaviour.context import Context
from sessionwire.spec.read.behaviour.fields import check_fields
from sessionwire.spec.read.behaviour.http import read_credentials, security_rules, webhook_rules
from sessionwire.spec.read.behaviour.logs import read_log
from sessionwire.spec.read.behaviour.replies import implied_replies, read_reply
from sessionwire.spec.read.behaviour.rules import read_rule
from sessionwire.spec.read.behaviour.scenarios import read_steps
from sessionwire.spec.read.behaviour.values import read_link, read_parameter, read_remembered
from sessionwire.spec.shapes import Shape
from sessionwire.spec.terms import Side

SECTIONS = (
    *("parameters", "patience", "remember", "links", "replies"),
    *("connection", "logs", "routines", "rules", "credentials", "cleanup"),
)

Section = tuple[str, Node, str | None]
T = TypeVar("T")


def read_behaviour(
    spec: Spec, sections: Sequence[Section], read_shape: Callable[[Node], Shape], problems: Problems
) -> Behaviour:
    """`sections` holds each behaviour section of each file: its key, its value and its capability."""
    context = Context(spec, problems, read_shape)
    files = _Sections(context, sections)
    inherited = spec.parent.behaviour if spec.parent else Behaviour()
    context.parameters = dict(inherited.parameters)
    for name, parameter in files.each("parameters", read_parameter).items():
        if (first := context.parameters.setdefault(name, parameter)) is not parameter:
            problems.add(parameter.at, "duplicate", f"`{name}` is already at {first.at}")
    if problems.found:
        return Behaviour()  # Every use of a parameter that could not be read would be reported too.
    context.remembered = files.names("remember")

    context.capability = files.base
    shape_rules = _shape_rules(context)
    replies = list(files.each("replies", read_reply).values())
    context.capability = files.base
    replies += implied_replies(context, replies)
    connection = Connection()
    with problems.collect():
        connection = read_connection(context, files.only("connection") or Node(None, Location()))
    patience = inherited.patience
    with problems.collect():
        patience = context.seconds(node) if (node := files.only("patience")) else patience
    logs = files.each("logs", read_log)
    contract_rules = _contract_rules(context)
    credentials = files.each("credentials", read_credentials)
    guards, webhooks = security_rules(context, credentials), webhook_rules(context)

    names = files.names("routines")
    routines = files.each("routines", lambda context, entry: read_steps(context, entry.value, names))
    if routines.keys() == names:
        for rule in files.each("rules", partial(read_rule, routines=routines)).values():
            context.add_rule(rule)
    behaviour = Behaviour(
        rules=MappingProxyType(context.rules),
        parameters=MappingProxyType(context.parameters),
        patience=patience,
        remember=tuple(files.each("remember", read_remembered).values()),
        links=tuple(files.each("links", read_link).values()),
        replies=tuple(replies),
        connection=connection,
        logs=tuple(logs.values()),
        routines=MappingProxyType(routines),
        shape_rules=MappingProxyType(shape_rules),
        contract_rules=MappingProxyType(contract_rules),
        security_rules=MappingProxyType(guards),
        webhook_rules=MappingProxyType(webhooks),
        credentials=MappingProxyType(credentials),
        cleanup=tuple(files.each("cleanup", partial(read_resource, replies=replies)).values()),
    )
    check_fields(replace(spec, behaviour=behaviour), problems)
    return behaviour


class _Sections:
    """Walks one section across all files, keeping the context's capability in step."""

    def __init__(self, context: Context, sections: Sequence[Section]) -> None:
        self._context = context
        self._sections = sections
        spec = context.spec
        here = (item for item in spec.capabilities.values() if spec.parent or not item.transport)
        capabilities = sorted(here, key=lambda item: not item.required)
        self.base = capabilities[0].name if capabilities else None
        """The capability of whatever belongs to the whole protocol."""

    def _nodes(self, section: str) -> Iterator[Node]:
        for key, node, capability in self._sections:
            if key == section:
                self._context.capability = capability or self.base
                yield node

    def _entries(self, section: str) -> Iterator[Entry]:
        first: dict[str, Location] = {}
        for node in self._nodes(section):
            entries: list[Entry] = []
            with self._context.problems.collect():
                entries = list(node.entries())
            for entry in entries:
                if (at := first.setdefault(entry.name, entry.key.at)) == entry.key.at:
                    yield entry
                else:
                    self._context.problems.add(
                        entry.key.at, "duplicate", f"`{entry.name}` is already at {at}"
                    )

    def names(self, section: str) -> set[str]:
        return {entry.name for entry in self._entries(section)}

    def each(self, section: str, read: Callable[[Context, Entry], T]) -> dict[str, T]:
        found = {}
        for entry in self._entries(section):
            with self._context.problems.collect():
                found[entry.name] = read(self._context, entry)
        return found

    def only(self, section: str) -> Node | None:
        nodes = list(self._nodes(section))
        if len(nodes) > 1:
            raise nodes[1].error("duplicate", f"`{section}` is already at {nodes[0].at}")
        return nodes[0] if nodes else None


def _shape_rules(context: Context) -> dict[tuple[Side, str | None], str]:
    """An optional capability answers for its own messages, so that it can be checked by itself."""
    base, rules = context.capability, dict[tuple[Side, str | None], str]()
    nouns: dict[Side, str] = {"server": "events", "client": "commands"}

    def add(side: Side, capability: str | None, text: str) -> str:
        context.capability = capability
        rule_id = context.rule_id(f"shapes.{nouns[side]}")
        return context.add_rule(Rule(id=rule_id, text=text, binds=side, capability=capability))

    optional = [
        name for name, item in context.spec.capabilities.items() if not item.required and name != base
    ]
    for side, noun in nouns.items():
        text = f"Every frame from the {side} is one of the spec's {noun}, with the right fields."
        rules[side, None] = add(side, base, text)
        for capability in optional:
            if own := [
                name for name, item in context.spec.messages(side).items() if item.capability == capability
            ]:
                rule_id = add(side, capability, f"The {noun} of `{capability}` have the right fields.")
                rules |= {(side, name): rule_id for name in own}
    return rules


def _contract_rules(context: Context) -> dict[str, str]:
    rules = {}
    for name, contract in context.spec.contracts.items():
        context.capability = contract.capability
        rule = Rule(
            id=context.rule_id(f"contracts.{name}"),
            text=f"`{contract.method} {contract.path}` answers with a listed status and its body, "
            "and refuses a request that breaks the contract.",
            capability=contract.capability,
            effects=frozenset({contract.effect} if contract.effect else ()),
            at=contract.at,
        )
        rules[name] = context.add_rule(rule)
    return rules
