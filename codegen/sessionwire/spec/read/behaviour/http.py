"""Reads what behaviour says about HTTP: its steps, `credentials`, and the rules that shapes imply."""

import re
from collections.abc import Mapping
from functools import partial

from sessionwire.spec.behaviour import Credentials, Rule
from sessionwire.spec.expressions import Template
from sessionwire.spec.model import Contract
from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.problems import suggest
from sessionwire.spec.read.behaviour.context import WHEN_SENDING, Context, name_in
from sessionwire.spec.read.contracts import METHODS
from sessionwire.spec.steps import Call, Next, Receiver

VERBS = {
    "call": ("method", "with", "token", "headers", "raw", "gets", "assuming", "wait", "stream", "as"),
    "next": ("where", "within", "as"),
    "none": ("where", "for"),
    "receiver": ("answers",),
}
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def read_http_step(context: Context, node: Node, verb: str, keys: dict[str, Node]) -> Call | Next | Receiver:
    conn = context.variable(keys["conn"]) if "conn" in keys else None
    if verb == "call":
        return _read_call(context, node, keys, conn)
    if verb == "receiver":
        answers = tuple(map(_status, keys["answers"].one_or_more())) if "answers" in keys else ()
        return Receiver(name=context.variable(keys[verb]), answers=answers, at=node.at)
    within = keys.get("within") or keys.get("for")
    return Next(
        mode="next" if verb == "next" else "none",
        source=context.variable(keys[verb]),
        where=context.expr(keys["where"], None) if "where" in keys else None,
        within=context.seconds(within) if within else None,
        bind=context.variable(keys["as"]) if "as" in keys else None,
        conn=conn,
        at=node.at,
    )


def _read_call(context: Context, node: Node, keys: dict[str, Node], conn: str | None) -> Call:
    contract = context.spec.contracts[name_in(keys["call"], context.spec.contracts, "contract")]
    wait = keys["wait"].boolean() if "wait" in keys else True
    stream = "stream" in keys and keys["stream"].boolean()
    status = keys.get("gets") or keys.get("assuming")
    if "gets" in keys and "assuming" in keys:
        raise keys["assuming"].error("misplaced-key", "a call has `gets` or `assuming`, not both")
    if not wait and (clash := status or keys.get("stream")):
        raise clash.error("misplaced-key", "with `wait: false` there is no answer yet; read it with `next`")
    if not wait and "as" not in keys:
        raise node.error("missing-key", "a call that is not waited for needs `as`, for `next` to name it by")
    if stream and not any(body.stream for body in contract.responses.values()):
        raise keys["stream"].error("misplaced-key", f"no response of `{contract.name}` has a `stream`")
    for header in keys["headers"].entries() if "headers" in keys else ():
        if not _HEADER_NAME.fullmatch(header.name):
            raise header.key.error("bad-name", f"`{header.name}` cannot be the name of a header")
    method = _read_method(context, contract, keys) if "method" in keys else None
    listed = _status if method else partial(_listed, contract)
    token = keys.get("token")
    if token and token.text() == "none":
        token = Node(None, token.at)
    return Call(
        contract=contract.name,
        method=method,
        values=context.values(keys.get("with"), context.inputs_of(contract.name)),
        token=context.template(token, None) if token else None,
        headers=context.template(keys["headers"], None) if "headers" in keys else None,
        raw=Template(keys["raw"].text(), keys["raw"].at) if "raw" in keys else None,
        statuses=tuple(map(listed, status.one_or_more())) if status else (),
        demands="gets" in keys,
        wait=wait,
        stream=stream,
        bind=context.variable(keys["as"]) if "as" in keys else None,
        conn=conn,
        at=node.at,
    )


def _read_method(context: Context, contract: Contract, keys: dict[str, Node]) -> str:
    method = keys["method"].choice(METHODS)
    for other in context.spec.contracts.values():
        if (other.method, other.path) == (method, contract.path):
            raise keys["method"].error("misplaced-key", f"that request is `{other.name}`; call it by name")
    if clash := keys.get("raw") or keys.get("stream") or keys.get("wait"):
        raise clash.error("misplaced-key", "a call with `method` has no `raw`, `stream` or `wait`")
    return method


def _status(node: Node) -> int:
    if type(node.value) is not int or not 200 <= node.value <= 599:
        raise node.error("wrong-type", "expected an HTTP status, from 200 to 599")
    return node.value


def _listed(contract: Contract, node: Node) -> int:
    if (status := _status(node)) not in contract.responses:
        listed = ", ".join(map(str, contract.responses))
        raise node.error("unknown-name", f"`{contract.name}` never answers {status}, only {listed}")
    return status


def read_credentials(context: Context, entry: Entry) -> Credentials:
    security = context.spec.security[name_in(entry.key, context.spec.security, "`security` named")]
    keys = entry.value.keyed(context.problems, ("default", "secrets", "mint", "implies"))
    mint = minted = None
    if "mint" in keys:
        parts = keys["mint"].keyed(context.problems, ("with",), ("call", "token"))
        minted = context.template(parts.pop("token"), {"reply"})
        mint = _read_call(context, keys["mint"], parts, None)
        for hole in mint.values.holes:
            context.check(hole, {*WHEN_SENDING, "scopes"})
    implies = {
        name_in(item.key, security.scopes, "scope"): frozenset(
            name_in(each, security.scopes, "scope") for each in item.value.one_or_more()
        )
        for item in (keys["implies"].entries() if "implies" in keys else ())
    }
    return Credentials(
        default=context.template(keys["default"], ()) if "default" in keys else None,
        secrets=frozenset(item.text() for item in keys["secrets"].one_or_more())
        if "secrets" in keys
        else frozenset(),
        mint=mint,
        minted=minted,
        implies=implies,
    )


def contracts_named(context: Context, name: str) -> list[str]:
    """A contract, or every contract of a family or trait."""
    contracts = context.spec.contracts
    if name in contracts:
        return [name]
    return [each.name for each in contracts.values() if name == each.family or name in each.traits]


def groups(context: Context) -> list[str]:
    """Every name that stands for one contract or more."""
    contracts = context.spec.contracts.values()
    return list({name: None for each in contracts for name in (each.name, each.family, *each.traits) if name})


def read_answers(context: Context, words: list[str], node: Node) -> tuple[frozenset[str], frozenset[int]]:
    """The contracts and statuses in `NAME | NAME [STATUS]`."""
    statuses: frozenset[int] = frozenset()
    if words and re.fullmatch(r"[1-5]([0-9][0-9]|xx)", last := words[-1]):
        words, low = words[:-1], int(last.replace("x", "0"))
        statuses = frozenset(range(low, low + (100 if "x" in last else 1)))
    if len(words) % 2 == 0 or any(word != "|" for word in words[1::2]):
        raise node.error(
            "bad-pattern", f"cannot read `{node.text()}`; expected `http NAME | NAME [STATUS] [where CEL]`"
        )
    names: set[str] = set()
    for word in words[::2]:
        if not (found := contracts_named(context, word)):
            raise node.error("unknown-name", f"there is no contract `{word}`{suggest(word, groups(context))}")
        names.update(found)
    if statuses and not any(statuses.intersection(context.spec.contracts[name].responses) for name in names):
        raise node.error("unknown-name", f"no contract in `{node.text()}` has such a response")
    return frozenset(names), statuses


def security_rules(context: Context, credentials: Mapping[str, Credentials]) -> dict[tuple[str, str], str]:
    """One rule for each capability, kind of token and way to lack it."""
    rules = {}
    for name, contract in context.spec.contracts.items():
        if not (security := contract.security):
            continue
        context.capability = contract.capability
        without = "an unknown token" if security.optional else "no token, or an unknown one,"
        texts = {"unauthenticated": f"A request with {without} gets {security.unauthenticated}."}
        given = credentials.get(security.name)
        if contract.scope and given and given.mint:
            texts["forbidden"] = f"A token without the contract's scope gets {security.forbidden}."
        for aspect, text in texts.items():
            rule_id = rules[name, aspect] = context.rule_id(f"security.{security.name}.{aspect}")
            if rule_id not in context.rules:
                context.add_rule(Rule(id=rule_id, text=text, capability=contract.capability, at=security.at))
    return rules


def webhook_rules(context: Context) -> dict[str, str]:
    rules = {}
    for name, webhook in context.spec.webhooks.items():
        context.capability = webhook.capability
        rule = Rule(
            id=context.rule_id(f"webhooks.{name}"),
            text=f"The webhook `{name}` is a `POST` with its declared headers and body.",
            capability=webhook.capability,
            receives=True,
            at=webhook.at,
        )
        rules[name] = context.add_rule(rule)
    return rules
