"""Reads the small fixed-form sections: transport, capabilities and close codes."""

import re
from collections.abc import Callable
from typing import Any

from sessionwire.spec.model import Capability, CloseCode, Transport
from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.problems import Problems
from sessionwire.spec.read.shapes import describe

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_.-]{0,99}")


def read_name(node: Node) -> str:
    """A name that may become part of a file name, a package name or a rule id."""
    if not _NAME.fullmatch(node.wording()):
        raise node.error("bad-name", "a name is a letter, then up to 99 letters, digits, `_`, `-` or `.`")
    return node.wording()


def read_path(node: Node) -> str:
    if not re.fullmatch(r"/\S*", node.text()):
        raise node.error("bad-value", "a path starts with `/` and holds no spaces")
    return node.text()


def read_url(node: Node) -> str:
    if not re.fullmatch(r"https?://[^\s#?]+", node.text()):
        raise node.error("bad-value", "expected an http:// or https:// URL, with no query")
    return node.text()


def _frame_limit(node: Node) -> int:
    if node.integer() < 1:
        raise node.error("bad-value", "expected a number above zero")
    return node.integer()


def _also(node: Node) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item.choice(("unix", "tcp")) for item in node.one_or_more()))


_TRANSPORT: dict[str, Callable[[Node], Any]] = {
    "kind": lambda node: node.choice(("websocket", "stdio", "unix", "tcp")),
    "also": _also,
    "path": read_path,
    "subprotocol": Node.text,
    "discriminator": Node.text,
    "encoding": lambda node: node.choice(("json", "cbor")),
    "framing": lambda node: node.choice(("newline", "length_prefix")),
    "envelope": lambda node: node.choice(("jsonrpc",)),
    "max_frame_bytes": _frame_limit,
}


def read_transport(node: Node, problems: Problems) -> Transport:
    keys = node.keyed(problems, _TRANSPORT)
    values = {}
    for name, value in keys.items():
        with problems.collect():
            values[name] = _TRANSPORT[name](value)
    is_stream = values.get("kind", "websocket") != "websocket"
    if is_stream and "subprotocol" in keys:
        problems.add(keys["subprotocol"].at, "misplaced-key", "only a WebSocket has a `subprotocol`")
    if is_stream and "also" in keys:
        problems.add(keys["also"].at, "misplaced-key", "`also` adds sockets to `kind: websocket` only")
    is_stream |= "also" in keys
    if "framing" in keys and not is_stream and ("kind" in values or "kind" not in keys):
        problems.add(keys["framing"].at, "misplaced-key", "a WebSocket has its own frames; drop `framing`")
    is_binary_stream = is_stream and values.get("encoding") == "cbor"
    if is_binary_stream and values.setdefault("framing", "length_prefix") == "newline":
        problems.add(keys["framing"].at, "conflicting-keys", "CBOR needs `framing: length_prefix`")
    if "envelope" in values and values.setdefault("discriminator", "method") != "method":
        problems.add(
            keys["discriminator"].at, "conflicting-keys", "JSON-RPC tells messages apart by `method`"
        )
    return Transport(**values)


def read_capability(entry: Entry, problems: Problems) -> Capability:
    keys = entry.value.keyed(problems, ("description", "required", "transport"))
    return Capability(
        name=read_name(entry.key),
        description=describe(keys),
        capability=entry.name,
        at=entry.key.at,
        required="required" in keys and keys["required"].boolean(),
        transport=read_transport(keys["transport"], problems) if "transport" in keys else None,
    )


def read_close_code(entry: Entry, capability: str | None, problems: Problems) -> CloseCode:
    keys = entry.value.keyed(problems, ("description", "retry", "anytime"), ("name",))
    if not re.fullmatch("[1-4][0-9]{3}", entry.name):
        raise entry.key.error("bad-close-code", f"`{entry.name}` is not a close code from 1000 to 4999")
    return CloseCode(
        name=read_name(keys["name"]),
        description=describe(keys),
        capability=capability,
        at=entry.key.at,
        code=int(entry.name),
        retry="retry" in keys and keys["retry"].boolean(),
        anytime="anytime" in keys and keys["anytime"].boolean(),
    )
