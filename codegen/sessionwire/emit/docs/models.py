"""A model's clauses in words."""

from sessionwire.emit.docs.markdown import blocks, code, sentences, table, value
from sessionwire.emit.docs.phrases import duration, frames, template
from sessionwire.emit.docs.site import Page
from sessionwire.spec.expressions import Expr
from sessionwire.spec.state_model import Clause, StateModel


def model(page: Page, definition: StateModel) -> str:
    keys = {template(clause.per) for clause in definition.clauses if clause.per}
    holds = "a queue" if definition.is_queue else "a value"
    each = f" for each {next(iter(keys))}" if len(keys) == 1 else " for each key" if keys else ""
    rows = (
        [
            frames(page, clause.on),
            template(clause.per) if clause.per and len(keys) > 1 else "",
            sentences(
                f"For each {code('item')} of {template(clause.each)}:" if clause.each else "",
                _meaning(page, clause, definition.is_queue),
                _freshness(clause.fresh) if clause.fresh else "",
            ),
        ]
        for clause in definition.clauses
    )
    return blocks(
        sentences(f"The server keeps {holds}{each}, which all connections share.", _start(definition)),
        table(("On", "Key", "Meaning"), rows),
    )


def _freshness(condition: Expr) -> str:
    subject = "It" if condition.source == "true" else f"If {code(condition.source)}, it"
    return f"{subject} is as recent as the command that its connection is waiting on."


def _start(definition: StateModel) -> str:
    if definition.is_queue:
        return "What is put in comes out exactly once, unaltered and in order."
    first = "does not exist" if definition.initially is None else f"is {value(definition.initially)}"
    return sentences(
        f"At first it {first}." if definition.starts_known else "", "Only these frames change it."
    )


def _meaning(page: Page, clause: Clause, is_queue: bool) -> str:
    shown = template(clause.value) if clause.value else ""
    match clause.verb:
        case "set":
            return (
                f"The value becomes {shown}."
                if shown
                else "The key has some value, which the frame does not show."
            )
        case "remove":
            return "The key no longer exists."
        case "report":
            return f"{shown} **must** be the value."
        case "list":
            return _listing(clause, shown)
        case "put":
            order = f"Its order is kept only if {code(clause.ordered.source)}." if clause.ordered else ""
            return sentences(f"{shown} is put in the queue.", order)
        case "take":
            return sentences(
                f"{shown} **must** be next in the queue, and leaves it.",
                f"It may be several items joined by {value(clause.joined)}." if clause.joined else "",
                f"Frames with the same {template(clause.id)} count once." if clause.id else "",
            )
        case "start":
            return "The queue is new, and empty."
        case "forget":
            return "The key is no longer judged."
        case "due":
            owed = "all that is in the queue" if is_queue else "each new value"
            within = f", within {duration(clause.within)}" if clause.within else ""
            until = f", until {frames(page, clause.until)}" if clause.until else ""
            return f"From now on this connection **must** be sent {owed}{within}{until}."


def _listing(clause: Clause, shown: str) -> str:
    belongs = f" and meets {code(clause.filter.source)}" if clause.filter else ""
    whole = f"If {code(clause.complete.source)}, every" if clause.complete else "Every"
    return sentences(
        f"The key **must** be one that exists{belongs}" + (f", with the value {shown}." if shown else "."),
        f"{whole} such key **must** be listed, and none twice.",
    )
