"""What `lint` finds in a model."""

from collections.abc import Callable, Iterator
from itertools import product

from sessionwire.spec.cel_shapes import shapes_of, tree_of
from sessionwire.spec.expressions import Expr, Template
from sessionwire.spec.model import Spec
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.problems import Problem
from sessionwire.spec.state_model import COMPARISONS, WRITES, Clause, StateModel
from sessionwire.spec.traverse import kinds
from sessionwire.spec.uses import known_in, requests_for, within

WhyNever = Callable[[Pattern], str | None]


def lint_model(spec: Spec, model: StateModel, why_never: WhyNever) -> Iterator[Problem]:
    for clause in model.clauses:
        reason = (
            why_never(clause.on)
            or _why_valueless(spec, clause)
            or _why_hidden(model, clause)
            or _why_unconfirmed(spec, clause)
        )
        if reason:
            yield Problem(clause.at, "dead-clause", f"this `{clause.verb}` does nothing: {reason}")
        elif reason := _why_impossible(spec, model, clause):
            yield Problem(
                clause.at, "clause-never-holds", f"no server can keep this `{clause.verb}`: {reason}"
            )
        if clause.until and (reason := why_never(clause.until)):
            yield Problem(clause.at, "dead-clause", f"its `until` never comes: {reason}")
        if clause.verb in WRITES and (advice := why_refusable(spec, clause.on)):
            message = f"this `{clause.verb}` applies even if the server refuses; {advice}"
            yield Problem(clause.at, "ignores-refusal", message)


def why_refusable(spec: Spec, on: Pattern) -> str | None:
    """Advice, if a pattern matches whether or not a request was accepted."""
    if on.kind == "http":
        refuses = any(status >= 400 for name in on.names for status in spec.contracts[name].responses)
        return "give it a status, such as `2xx`" if refuses and not (on.where or on.statuses) else None
    for reply in spec.behaviour.replies if on.sender == "client" else ():
        if reply.to.sender == "client" and (asked := reply.to.names & on.names):
            return f"put it on the reply, as in `{min(reply.by.names)} to {min(asked)} where ...`"
    return None


def _kinds(spec: Spec, clause: Clause, part: Template | None) -> set[str]:
    """The JSON types that a lone hole may give. None are known of anything else."""
    if not part or not part.holes or part.source != f"${{{part.holes[0].source}}}":
        return set()
    tree = tree_of(part.holes[0].source)
    shapes = shapes_of(spec, tree, known_in(spec, clause)) if tree else []
    found = {kind for shape in shapes for kind in kinds(spec, shape)}
    return {"number" if kind == "integer" else kind for kind in found}


def _why_valueless(spec: Spec, clause: Clause) -> str | None:
    on = clause.on
    reads = {
        name for expr in within((clause.per, clause.each, clause.value), Expr) for name in expr.variables
    }
    if "request" in reads and (on.kind, on.sender) == ("message", "server") and not requests_for(spec, on):
        return f"it reads `request`, but nothing under `replies` pairs `{on}`"
    if (given := _kinds(spec, clause, clause.each)) and "array" not in given:
        return f"`{clause.each}` is not a list"
    return None


def _covers(wide: Pattern, narrow: Pattern) -> bool:
    """Whether every frame that matches `narrow` matches `wide`."""
    return (
        (wide.sender, wide.kind) == (narrow.sender, narrow.kind)
        and wide.names >= narrow.names
        and wide.where in (None, narrow.where)
        and (not wide.answers or frozenset() < narrow.answers <= wide.answers)
        and (not wide.statuses or frozenset() < narrow.statuses <= wide.statuses)
    )


def _why_hidden(model: StateModel, clause: Clause) -> str | None:
    writes = [one for one in model.clauses if one.verb in WRITES and _covers(one.on, clause.on)]
    if not writes or (first := writes[0]) is clause:
        return None
    if clause.verb in WRITES:
        return f"only one clause writes for a frame, and `{first.verb}: {first.on}` comes first"
    if clause.verb == "report" and (first.per, first.each, first.value) == (
        clause.per,
        clause.each,
        clause.value,
    ):
        return f"`{first.verb}: {first.on}` has just written the same value"
    return None


def _why_unconfirmed(spec: Spec, clause: Clause) -> str | None:
    if clause.verb not in WRITES or clause.on.sender != "client" or spec.behaviour.connection.barrier:
        return None
    replied = {name for one in spec.behaviour.replies if one.to.sender == "client" for name in one.to.names}
    if clause.on.names & replied:
        return None
    return f"`{clause.on}` has no reply and the connection no `barrier`, so nothing shows that it took effect"


def _why_impossible(spec: Spec, model: StateModel, clause: Clause) -> str | None:
    if (
        clause.verb == "list"
        and clause.per
        and not any("item" in hole.variables for hole in clause.per.holes)
    ):
        return "its `per` does not read `item`, so all items have the same key"
    if clause.verb == "due" and not model.is_queue:
        readers = (one.on for one in model.clauses if one.verb in COMPARISONS)
        if all(on.kind == "http" or on.answers for on in readers):
            return "only replies report the value, so no event can tell a connection of it"
    writes = [one for one in model.clauses if one.verb in WRITES and clause.verb in COMPARISONS]
    for write, part in product(writes, ("per", "value")):
        written, read = (_kinds(spec, one, getattr(one, part)) - {"null"} for one in (write, clause))
        if written and read and not written & read:
            return f"its `{part}` has the type {min(read)}, but `{write.on}` gives {min(written)}"
    return None
