"""Reads `replies`, and supplies the ones that JSON-RPC implies."""

from collections.abc import Iterator

from sessionwire.spec.behaviour import Reply, Rule
from sessionwire.spec.model import JSONRPC_RESPONSE
from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.problems import Location
from sessionwire.spec.read.behaviour.context import ON_A_FRAME, Context
from sessionwire.spec.read.behaviour.patterns import read_pattern
from sessionwire.spec.terms import SIDES, other

_KEYS = ("match", "within", "unasked", "suite_answers", "level", "needs")


def read_reply(context: Context, entry: Entry) -> Reply:
    keys = entry.value.keyed(context.problems, _KEYS, required=("to", "by"))
    plain_any = keys["to"].text().split()[:1] == ["any"]
    to = read_pattern(context, keys["to"], "client" if plain_any else None)
    by = read_pattern(context, keys["by"], other(to.sender))
    if to.kind != "message" or by.kind != "message":
        raise entry.key.error("bad-pattern", "a reply joins two messages; use a refusal for anything else")
    if context.spec.transport.envelope and JSONRPC_RESPONSE in to.names:
        raise keys["to"].error("bad-pattern", f"a `{JSONRPC_RESPONSE}` is never answered; leave it out")
    if "match" in keys:
        match = keys["match"].text()
        for pattern in (to, by):
            for name in sorted(pattern.names):
                if match not in context.fields_of(context.spec.messages(pattern.sender)[name].shape):
                    raise keys["match"].error("unknown-field", f"`{name}` has no field `{match}`")
    return _reply(context, entry.name, to, by, keys, entry.key.at)


def implied_replies(context: Context, declared: list[Reply]) -> Iterator[Reply]:
    """Every JSON-RPC request that no declared reply covers gets one response with its id."""
    for side in SIDES:
        covered = {name for reply in declared if reply.to.sender == side for name in reply.to.names}
        messages = context.spec.messages(side)
        if names := {name for name, item in messages.items() if item.result is not None} - covered:
            to = Pattern(source=" | ".join(sorted(names)), sender=side, names=frozenset(names))
            by = Pattern(source=JSONRPC_RESPONSE, sender=other(side), names=frozenset({JSONRPC_RESPONSE}))
            at = messages[min(names)].at
            yield _reply(context, f"{side}_requests", to, by, {"match": Node("id", at)}, at)


def _reply(
    context: Context, name: str, to: Pattern, by: Pattern, keys: dict[str, Node], at: Location
) -> Reply:
    within = []
    if (node := keys.get("within")) and node.is_mapping:
        within = [(read_pattern(context, e.key, to.sender), context.seconds(e.value)) for e in node.entries()]
    elif node:
        within = [(to, context.seconds(node))]
    answers = keys["suite_answers"].entries() if "suite_answers" in keys else ()
    unasked = "unasked" in keys and keys["unasked"].choice(("allowed", "forbidden")) == "allowed"
    reply = Reply(
        name=name,
        to=to,
        by=by,
        match=keys["match"].text() if "match" in keys else None,
        within=tuple(within),
        suite_answers=tuple(
            (read_pattern(context, item.key, "server"), context.template(item.value, ON_A_FRAME))
            for item in answers
        ),
        arrives_rule=context.rule_id(f"replies.{name}.arrives"),
        once_rule=None if unasked else context.rule_id(f"replies.{name}.once"),
    )
    noun = "command" if to.sender == "client" else "request"
    request = f"`{min(to.names)}`" if len(to.names) == 1 else noun
    capability = context.spec.capabilities.get(context.capability or "")
    if len(to.names) > 1 and capability and not capability.required:
        request += f" of `{capability.name}`"
    answer = " or ".join(f"`{name}`" for name in sorted(by.names))
    matched = f" with the same `{reply.match}`" if reply.match else ""
    texts = {
        reply.arrives_rule: f"Every {request} is answered by {answer}{matched}.",
        reply.once_rule: f"No {request} is answered twice, and {answer} is never sent unasked.",
    }
    for rule_id, text in texts.items():
        if rule_id:
            standing = context.standing(keys)
            context.add_rule(
                Rule(id=rule_id, text=text, binds=by.sender, definition=reply, at=at, **standing)
            )
    return reply
