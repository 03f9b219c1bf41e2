"""Lays out Python source as a formatter would, which costs far less than running one."""

import dataclasses
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sessionwire.emit.python.annotations import source

WIDTH = 110


class Code(NamedTuple):
    """An expression, among values."""

    text: str


def bracket(head: str, items: Iterable[str], tail: str, indent: int = 0) -> str:
    """On one line if it fits after `indent` spaces, and otherwise with a line for each item."""
    items = list(items)
    line = head + ", ".join(items) + tail
    if not items or (indent + len(line) < WIDTH and "\n" not in line):
        return line
    return "\n".join([head, *("    " + item.replace("\n", "\n    ") + "," for item in items), tail])


def union(head: str, members: Iterable[str], indent: int = 0) -> str:
    members = sorted(dict.fromkeys(members), key=lambda text: text == "None") or ["Never"]
    line = " | ".join(members)
    if indent + len(head) + len(line) <= WIDTH:
        return head + line
    return f"{head}(\n    " + (line if indent + 4 + len(line) <= WIDTH else "\n    | ".join(members)) + "\n)"


def value(item: Any, head: str = "", indent: int = 0) -> str:
    """An expression for JSON data and dataclasses. Fields at their defaults are left out."""
    inner = indent + 4
    if isinstance(item, Code):
        return head + item.text
    if dataclasses.is_dataclass(item):
        parts = (value(part, f"{name}=", inner) for name, part in stated(item).items())
        return bracket(f"{head}{type(item).__name__}(", parts, ")", indent)
    if isinstance(item, Mapping):
        parts = (value(part, f"{source(key)}: ", inner) for key, part in item.items())
        return bracket(head + "{", parts, "}", indent)
    if isinstance(item, list):
        return bracket(head + "[", (value(part, "", inner) for part in item), "]", indent)
    if isinstance(item, tuple):
        members = [value(part, "", inner) for part in item]
        text = bracket(head + "(", members, ")", indent + 1)
        return text[:-1] + ",)" if len(members) == 1 and "\n" not in text else text
    return head + source(item)


def stated(record: Any) -> dict[str, Any]:
    """The fields of a dataclass that are not at their defaults."""
    found = {}
    for field in dataclasses.fields(record):
        default = field.default_factory() if callable(field.default_factory) else field.default
        if (part := getattr(record, field.name)) != default:
            found[field.name] = part
    return found


def docstring(text: str, indent: int) -> list[str]:
    printable = "".join(char if char.isprintable() else " " for char in text)
    escaped = " ".join(printable.split()).replace("\\", "\\\\").replace('"', '\\"')
    lines = textwrap.wrap(escaped, WIDTH - indent - 7, break_long_words=False, break_on_hyphens=False)
    if len(lines) < 2:
        return [f'"""{line}{" " * line.endswith(chr(34))}"""' for line in lines]
    return [f'"""{lines[0]}', *lines[1:], '"""']


def function(head: str, parameters: list[str], returns: str, body: list[str]) -> str:
    """A method, not yet indented."""
    signature = bracket(f"{head}(", parameters, f") -> {returns}:", 3)
    return "\n".join([signature, *(textwrap.indent(line, "    ") for line in body)])
