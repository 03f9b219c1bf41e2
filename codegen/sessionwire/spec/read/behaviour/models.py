"""Reads the `model` of a rule."""

from sessionwire.spec.expressions import Expr, Template
from sessionwire.spec.nodes import Node
from sessionwire.spec.problems import suggest
from sessionwire.spec.read.behaviour.context import Context
from sessionwire.spec.read.behaviour.patterns import read_pattern, read_subject
from sessionwire.spec.state_model import COMPARISONS, QUEUE_VERBS, VALUE_VERBS, Clause, StateModel, Verb

CLAUSE_KEYS: dict[Verb, tuple[tuple[str, ...], tuple[str, ...]]] = {
    "set": ((), ("per", "each", "value")),
    "remove": ((), ("per", "each")),
    "report": (("value",), ("per", "each", "fresh")),
    "list": (("each", "per"), ("value", "filter", "complete", "fresh")),
    "put": (("value",), ("per", "each", "ordered")),
    "take": (("value",), ("per", "each", "id", "joined")),
    "start": ((), ("per",)),
    "forget": ((), ("per", "each")),
    "due": ((), ("per", "until", "within")),
}
"""The keys that each kind of clause must have, and those that it may."""


def read_model(context: Context, keys: dict[str, Node]) -> StateModel:
    node = keys["model"]
    clauses = tuple(_read_clause(context, item, keys.get("per")) for item in node.items())
    verbs = {clause.verb for clause in clauses}
    if verbs & VALUE_VERBS and verbs & QUEUE_VERBS:
        one, other = min(verbs & VALUE_VERBS), min(verbs & QUEUE_VERBS)
        raise node.error(
            "misplaced-key", f"a model holds values or queues, so not both `{one}` and `{other}`"
        )
    if not verbs & COMPARISONS:
        raise node.error("demands-nothing", "a model needs a `report`, a `list` or a `take`")
    if verbs & QUEUE_VERBS and not verbs >= {"put", "take"}:
        raise node.error("missing-key", "a queue needs both `put` and `take`")
    if verbs & QUEUE_VERBS and "initially" in keys:
        raise keys["initially"].error("misplaced-key", "a queue has no `initially`; see `start`")
    if len({clause.per is None for clause in clauses}) > 1:
        raise node.error("missing-key", "only some clauses have a `per`; give the rule one for the others")
    initially = keys["initially"].plain() if "initially" in keys else None
    return StateModel(clauses=clauses, starts_known="initially" in keys, initially=initially)


def _read_clause(context: Context, node: Node, per: Node | None) -> Clause:
    names = [entry.name for entry in node.entries()]
    verb = next((verb for name in names for verb in CLAUSE_KEYS if verb == name), None)
    if verb is None:
        hint = suggest(names[0] if names else "", CLAUSE_KEYS)
        raise node.error("unknown-key", f"a clause begins with what the frame does{hint}")
    required, optional = CLAUSE_KEYS[verb]
    keys = node.keyed(context.problems, optional, (verb, *required))
    on, given = read_subject(context, keys[verb], ())
    if on.kind not in ("message", "http") or (verb == "due" and on.kind == "http"):
        raise keys[verb].error("bad-pattern", f"`{verb}` takes a pattern for messages, not `{on}`")
    if verb in COMPARISONS and on.sender == "client":
        raise keys[verb].error("wrong-side", f"`{verb}` judges the server, but `{on}` is sent by the client")
    itemised = given | {"item"} if "each" in keys else given

    def template(found: Node | None, variables: frozenset[str]) -> Template | None:
        return context.template(found, variables) if found else None

    def condition(name: str, variables: frozenset[str]) -> Expr | None:
        return context.expr(keys[name], variables) if name in keys else None

    if "joined" in keys and not keys["joined"].text():
        raise keys["joined"].error(
            "wrong-type", "`joined` is the text between two items, and cannot be empty"
        )
    return Clause(
        verb=verb,
        on=on,
        per=template(keys.get("per") or per, itemised),
        each=template(keys.get("each"), given),
        value=template(keys.get("value"), itemised),
        fresh=condition("fresh", given),
        filter=condition("filter", given | {"key", "value"}),
        complete=condition("complete", given),
        ordered=condition("ordered", itemised),
        id=template(keys.get("id"), itemised),
        joined=keys["joined"].text() if "joined" in keys else None,
        until=read_pattern(context, keys["until"]) if "until" in keys else None,
        within=context.seconds(keys["within"]) if "within" in keys else None,
        at=node.at,
    )
