"""Reads the phrases described in `sessionwire.spec.patterns`."""

import re
from collections.abc import Collection

from sessionwire.spec.expressions import Expr
from sessionwire.spec.nodes import Node
from sessionwire.spec.patterns import EXIT_STATUSES, MALFORMED_KINDS, PLAIN_MALFORMED, Pattern
from sessionwire.spec.problems import suggest
from sessionwire.spec.read.behaviour.context import ON_A_FRAME, ON_AN_ANSWER, Context
from sessionwire.spec.read.behaviour.http import read_answers
from sessionwire.spec.terms import SIDES, Side, other

_TOKEN = re.compile(r"'[^']*'|\||[^\s|]+")
_NOUN = {"client": "command", "server": "event"}


def read_subject(context: Context, node: Node, names: Collection[str]) -> tuple[Pattern, frozenset[str]]:
    """A pattern for frames or for HTTP answers, and the variables that what it matches gives."""
    source = " ".join(node.text().split())
    words, where = _split(source, node)
    if words[:1] != ["http"] or words[1:2] in ([], ["|"], ["to"]):
        return read_pattern(context, node, names=names), ON_A_FRAME
    if where is not None:
        context.check(where, {*ON_AN_ANSWER, *names})
    contracts, statuses = read_answers(context, words[1:], node)
    pattern = Pattern(
        source=source, sender="server", kind="http", names=contracts, statuses=statuses, where=where
    )
    return pattern, ON_AN_ANSWER


def read_pattern(
    context: Context, node: Node, sender: Side | None = None, names: Collection[str] | None = ()
) -> Pattern:
    """`sender` is the only side that makes sense here, if there is one; `names` as for `Context.expr`."""
    source = " ".join(node.text().split())
    words, where = _split(source, node)
    if words[:1] == ["http"] and words[1:] and "http" not in {*context.spec.commands, *context.spec.events}:
        raise node.error("bad-pattern", "an `http` pattern belongs in an invariant or a remembered value")
    if where is not None and names is not None:
        context.check(where, {*ON_A_FRAME, *names})
    if len(words) > 1 and words[0] in SIDES and words[1] not in ("|", "to"):
        side: Side = "client" if words.pop(0) == "client" else "server"
        if sender not in (None, side):
            raise node.error("bad-pattern", f"only what the {sender} sends can stand here")
        sender = side
    if words[:1] == ["close"] and sender != "client":
        codes = _alternatives(words[1:], node) if words[1:] else []
        codes = [_close_code(context, code, node) for code in codes]
        return Pattern(source=source, sender="server", kind="close", names=frozenset(codes), where=where)
    if words[:1] == ["malformed"] and sender != "server":
        kinds = _alternatives(words[1:], node) if words[1:] else PLAIN_MALFORMED
        _require(kinds, MALFORMED_KINDS, "kind of malformed frame", node)
        return Pattern(source=source, sender="client", kind="malformed", names=frozenset(kinds), where=where)
    cut = words.index("to") if "to" in words else len(words)
    sender = sender or _sender_of(context, words[:cut], words[cut + 1 :], node)
    return Pattern(
        source=source,
        sender=sender,
        names=_names(context, words[:cut], sender, node),
        answers=_names(context, words[cut + 1 :], other(sender), node) if words[cut:] else frozenset(),
        where=where,
    )


def _close_code(context: Context, word: str, node: Node) -> str:
    spec, code = context.spec, int(word) if word.isdecimal() else None
    stdio = spec.transport.kind == "stdio"
    if code in spec.close_codes or (stdio and code in EXIT_STATUSES):
        return str(code)
    if stdio:
        raise node.error("unknown-name", f"`{word}` is not an exit status, from 0 to 255")
    hint = suggest(word, map(str, spec.close_codes))
    raise node.error("unknown-name", f"`{word}` is not under `close_codes`{hint}")


def read_outcome(context: Context, node: Node) -> tuple[Pattern, ...]:
    """What the server does next: one pattern, or several in order."""
    outcome = tuple(read_pattern(context, item, "server") for item in node.one_or_more())
    if not outcome or any(pattern.kind == "close" for pattern in outcome[:-1]):
        raise node.error("bad-pattern", "expected one or more patterns, of which only the last may close")
    return outcome


def _split(source: str, node: Node) -> tuple[list[str], Expr | None]:
    words: list[str] = []
    for token in _TOKEN.finditer(source):
        if token[0] == "where":
            return words, Expr(source[token.end() :].strip(), node.at)
        words.append(token[0])
    return words, None


def _alternatives(words: list[str], node: Node) -> list[str]:
    names = words[::2]
    if len(words) % 2 == 0 or "|" in names or any(word != "|" for word in words[1::2]):
        raise node.error(
            "bad-pattern", f"cannot read `{node.text()}`; expected `NAME | NAME [to NAME] [where CEL]`"
        )
    return [name[1:-1] if name[0] == name[-1] == "'" else name for name in names]


def _require(names: Collection[str], known: Collection[str], what: str, node: Node) -> None:
    for name in names:
        if name not in known:
            raise node.error("unknown-name", f"there is no {what} `{name}`{suggest(name, known)}")


def _names(context: Context, words: list[str], sender: Side, node: Node) -> frozenset[str]:
    messages = context.spec.messages(sender)
    inverted = words == ["any"] or words[:2] == ["any", "except"]
    listed = [] if words == ["any"] else _alternatives(words[2:] if inverted else words, node)
    _require(listed, messages, _NOUN[sender], node)
    if not inverted:
        return frozenset(listed)
    ours = (name for name, item in messages.items() if item.capability in (None, context.capability))
    return frozenset(ours).difference(listed)


def _sender_of(context: Context, words: list[str], answers: list[str], node: Node) -> Side:
    spec = context.spec
    if words[:1] != ["any"]:
        listed = _alternatives(words, node)
        _require(listed, {*spec.commands, *spec.events}, "command or event", node)
        sides = [side for side in SIDES if all(name in spec.messages(side) for name in listed)]
        if not sides:
            raise node.error("bad-pattern", "a pattern names commands or events, not both")
        if len(sides) == 2 and answers:
            sides = [side for side in sides if answers[0].strip("'") in spec.messages(other(side))]
        if len(sides) == 1:
            return sides[0]
    raise node.error("bad-pattern", "either side could send this; begin with `client` or `server`")
