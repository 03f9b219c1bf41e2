"""Reads `parameters`, `remember` and `links`: where values come from."""

from collections.abc import Collection

from sessionwire.spec.behaviour import Link, Parameter, Remembered
from sessionwire.spec.judge import Judge
from sessionwire.spec.nodes import Entry
from sessionwire.spec.problems import suggest
from sessionwire.spec.read.behaviour.context import WHEN_SENDING, Context, sentence
from sessionwire.spec.read.behaviour.http import contracts_named, groups
from sessionwire.spec.read.behaviour.patterns import read_subject
from sessionwire.spec.shapes import Scalar, Shape


def read_parameter(context: Context, entry: Entry) -> Parameter:
    keys = entry.value.keyed(context.problems, ("description", "type", "default", "secret", "check_only"))
    shape = context.read_shape(keys["type"]) if "type" in keys else Scalar(kind="string")
    default = keys["default"].plain() if "default" in keys else None
    if default is not None and (reason := Judge(context.spec).value(shape, default)):
        context.problems.add(keys["default"].at, "bad-default", f"the default is not valid: {reason}")
    return Parameter(
        name=context.variable(entry.key),
        description=sentence(keys, "description"),
        shape=shape,
        default=default,
        secret="secret" in keys and keys["secret"].boolean(),
        check_only="check_only" in keys and keys["check_only"].boolean(),
        capability=context.capability,
        at=entry.key.at,
    )


def read_remembered(context: Context, entry: Entry, names: Collection[str] = ()) -> Remembered:
    initially = None
    updates = []
    for item in entry.value.entries():
        if item.name == "initially":
            initially = item.value.plain()
        else:
            pattern, given = read_subject(context, item.key, names)
            updates.append((pattern, context.template(item.value, {*given, *names})))
    return Remembered(
        name=context.variable(entry.key),
        initially=initially,
        updates=tuple(updates),
        at=entry.key.at,
        capability=context.capability,
    )


def read_link(context: Context, entry: Entry) -> Link:
    owners = [*context.spec.commands, *groups(context)]
    candidates = [name for name in ("*", *owners) if entry.name.startswith(f"{name}.")]
    if not candidates:
        hint = suggest(entry.name.partition(".")[0], owners)
        raise entry.key.error(
            "unknown-name", f"a link is `COMMAND.field`, `CONTRACT.field` or `*.field`{hint}"
        )
    owner = max(candidates, key=len)
    path = tuple(entry.name[len(owner) + 1 :].split("."))
    holders = [
        context.inputs_of(name)
        for name in (owners if owner == "*" else [owner, *contracts_named(context, owner)])
    ]
    for name in path:
        found: list[Shape] = [fields[name] for fields in holders if name in fields]
        if not found:
            hint = suggest(name, {known for fields in holders for known in fields})
            raise entry.key.error("unknown-field", f"`{entry.name}` names no field{hint}")
        holders = [context.fields_of(shape) for shape in found]

    one_of = None
    always = False
    choices = []
    for node in entry.value.one_or_more():
        form = [item.name for item in node.entries()] if node.is_mapping else []
        inner = next(node.entries()).value if form in (["one_of"], ["always"]) else node
        template = context.template(inner, WHEN_SENDING)
        always |= form == ["always"]
        if form == ["one_of"]:
            one_of = template
        else:
            choices.append(template)
    return Link(
        owner=owner,
        path=path,
        choices=tuple(choices),
        one_of=one_of,
        always=always,
        capability=context.capability,
    )
