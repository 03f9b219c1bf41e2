"""Reads `cleanup`."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sessionwire.spec.behaviour import Reply
from sessionwire.spec.cleanup import Resource, Undo
from sessionwire.spec.expressions import Expr, Template
from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.read.behaviour.context import Context, name_in, sentence
from sessionwire.spec.read.behaviour.patterns import read_subject
from sessionwire.spec.shapes import Field, Record
from sessionwire.spec.traverse import alternatives

UNDO_KEYS = {"send": ("with", "done", "gone"), "call": ("with", "token", "done", "gone")}
_SUCCESS = "reply.status >= 200 && reply.status < 300"


def read_resource(context: Context, entry: Entry, replies: Sequence[Reply]) -> Resource:
    keys = entry.value.keyed(context.problems, ("description", "undo", "moved"), ("made",))
    made, given = _read_answer(context, keys["made"], ())
    undo = _read_undo(context, keys["undo"], given, replies) if "undo" in keys else None
    moved = []
    for item in keys["moved"].entries() if "moved" in keys else ():
        if undo is None:
            raise keys["moved"].error("misplaced-key", "`moved` changes the values of an `undo`")
        pattern, given = _read_answer(context, item.key, {"thing"})
        moved.append((pattern, _read_values(context, item.value, undo.values.source, given | {"thing"})))
    return Resource(
        name=entry.name,
        description=sentence(keys, "description"),
        made=made,
        undo=undo,
        moved=tuple(moved),
        capability=context.capability,
        at=entry.key.at,
    )


def _read_answer(context: Context, node: Node, names: Collection[str]) -> tuple[Pattern, frozenset[str]]:
    """An event that answers nothing may be about something of another client's."""
    pattern, given = read_subject(context, node, names)
    if pattern.kind != "http" and not (pattern.sender == "server" and pattern.answers):
        raise node.error(
            "bad-pattern",
            "only an answer shows what the suite did; write `EVENT to COMMAND` or `http CONTRACT STATUS`",
        )
    return pattern, given


def _read_values(
    context: Context, node: Node | None, fields: Collection[str], given: frozenset[str]
) -> Template:
    values = context.values(node, fields)
    for hole in values.holes:
        context.check(hole, given)
    return values


def _read_undo(context: Context, node: Node, given: frozenset[str], replies: Sequence[Reply]) -> Undo:
    spec = context.spec
    verb = next((entry.name for entry in node.entries() if entry.name in UNDO_KEYS), None)
    if verb is None:
        raise node.error("missing-key", "an `undo` has `send: COMMAND` or `call: CONTRACT`")
    keys = node.keyed(context.problems, UNDO_KEYS[verb], (verb,))
    done, gone = (context.expr(keys[key], {"reply"}) if key in keys else None for key in ("done", "gone"))
    reply = None
    if verb == "send":
        name = name_in(keys[verb], spec.commands, "command")
        forms = [one for one in alternatives(spec, spec.commands[name].shape) if isinstance(one, Record)]
        reply = next((one for one in replies if one.to.sender == "client" and name in one.to.names), None)
        if reply and not done:
            raise node.error("missing-key", f"`done` must say which reply to `{name}` means that it worked")
        if not reply and (done or gone):
            raise node.error("misplaced-key", f"`{name}` has no reply for `done` or `gone` to read")
    else:
        name = name_in(keys[verb], spec.contracts, "contract")
        contract, done = spec.contracts[name], done or Expr(_SUCCESS, node.at)
        body = [Field("body", contract.body.shape, True)] if contract.body and contract.body.shape else []
        forms = [Record(fields=(*contract.params, *body))]
    values = _read_values(context, keys.get("with"), context.inputs_of(name), given)
    known = values.source | ({reply.match: None} if reply and reply.match else {})
    lacks = [list(_missing(context, form, known)) for form in forms]
    if all(lacks):  # A made-up value could name something that is not the suite's.
        raise node.error("missing-key", f"`with` must give `{min(lacks, key=len)[0]}`, which `{name}` needs")
    return Undo(
        name=name,
        command=forms[lacks.index([])] if verb == "send" else None,
        values=values,
        token=context.template(keys["token"], given) if "token" in keys else None,
        done=done,
        gone=gone,
    )


def _missing(context: Context, record: Record, given: dict[str, Any]) -> Iterator[str]:
    for item in record.fields:
        shape, value = context.spec.resolve(item.shape), given.get(item.name, {})
        if isinstance(shape, Record) and isinstance(value, dict) and (item.required or item.name in given):
            yield from (f"{item.name}.{name}" for name in _missing(context, shape, value))
        elif item.required and item.name not in given and "const" not in shape.keywords:
            yield item.name
