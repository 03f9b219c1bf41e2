"""Reads `logs`."""

from sessionwire.spec.behaviour import Log, Rule
from sessionwire.spec.model import Message
from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.read.behaviour.context import Context, name_in, sentence
from sessionwire.spec.read.behaviour.patterns import read_pattern
from sessionwire.spec.traverse import kinds

_OPTIONAL = ("description", "stream", "start", "opened", "caught_up", "leave", "durable", "level", "needs")
_TEXTS = {
    "order": "Each reader gets the entries of `{name}` in rising `{position}`, with none repeated.",
    "resume": "`{resume}` yields exactly the entries of `{name}` whose `{position}` is past `{after}`.",
    "live": "A reader that stays connected gets every new entry of `{name}`.",
    "same": "The entry of `{name}` at each `{position}` is the same for every reader, every time.",
    "restart": "Every entry of `{name}` that a reader has seen is still there after the server restarts.",
}


def read_log(context: Context, entry: Entry) -> Log:
    spec = context.spec
    keys = entry.value.keyed(context.problems, _OPTIONAL, required=("entries", "position", "resume", "after"))
    entries = read_pattern(context, keys["entries"], "server")
    if entries.kind != "message":
        raise keys["entries"].error("bad-pattern", "the entries of a log are events")
    for name in sorted(entries.names):
        _number_field(context, keys["position"], spec.events[name])
    resume = name_in(keys["resume"], spec.commands, "command")
    inputs, an_input = context.fields_of(spec.commands[resume].shape), f"field of `{resume}` called"
    durable = "durable" in keys and keys["durable"].boolean()
    log = Log(
        name=entry.name,
        description=sentence(keys, "description"),
        entries=entries,
        position=keys["position"].text(),
        stream=name_in(keys["stream"], inputs, an_input) if "stream" in keys else None,
        resume=resume,
        after=_number_field(context, keys["after"], spec.commands[resume]),
        start=keys["start"].integer() if "start" in keys else 0,
        opened=read_pattern(context, keys["opened"], "server") if "opened" in keys else None,
        caught_up=read_pattern(context, keys["caught_up"], "server") if "caught_up" in keys else None,
        leave=read_pattern(context, keys["leave"]) if "leave" in keys else None,
        rules={
            aspect: context.rule_id(f"logs.{entry.name}.{aspect}")
            for aspect in _TEXTS
            if durable or aspect != "restart"
        },
    )
    for aspect, rule_id in log.rules.items():
        text = _TEXTS[aspect].format(name=log.name, position=log.position, resume=resume, after=log.after)
        restarts = aspect == "restart"
        standing = context.standing(keys)
        context.add_rule(
            Rule(id=rule_id, text=text, definition=log, restarts=restarts, at=entry.key.at, **standing)
        )
    return log


def _number_field(context: Context, node: Node, message: Message) -> str:
    fields = context.fields_of(message.shape)
    name = name_in(node, fields, f"field of `{message.name}` called")
    if "integer" not in kinds(context.spec, fields[name]):
        raise node.error(
            "wrong-kind", f"positions in a log are numbers, and `{message.name}.{name}` is not one"
        )
    return name
