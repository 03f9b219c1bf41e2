"""Writing TypeScript source: literals, names and comments in which a spec's text stays text."""

import json
import re
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

WIDTH = 100
_QUOTED = r"""'[^']*'|"(?:\\.|[^"\\])*"|/(?:\\.|\[(?:\\.|[^]\\])*\]|[^/\\[])+/"""
_IDENTIFIER = re.compile(r"[A-Za-z_$][A-Za-z0-9_$]*")


def literal(value: Any) -> str:
    """A JSON value as an expression."""
    if isinstance(value, Mapping):
        # Only a computed key makes `__proto__` an ordinary property.
        keys = ['["__proto__"]' if name == "__proto__" else key(name) for name in value]
        entries = [f"{name}: {literal(item)}" for name, item in zip(keys, value.values(), strict=True)]
        return "{ " + ", ".join(entries) + " }" if entries else "{}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(literal, value)) + "]"
    if isinstance(value, str) and '"' in value and not re.search(r"['\\]", value):
        return printable(f"'{value}'")
    return printable(json.dumps(value, ensure_ascii=False))


def printable(text: str) -> str:
    """The text with line breaks, direction marks and other invisible characters as escapes."""
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in text)


def key(name: str) -> str:
    return name if _IDENTIFIER.fullmatch(name) else literal(name)


def member(target: str, name: str) -> str:
    return f"{target}.{name}" if _IDENTIFIER.fullmatch(name) else f"{target}[{literal(name)}]"


def comment(text: str, tags: Iterable[tuple[str, str]] = ()) -> list[str]:
    """A doc comment. Nothing in the text can end it, or start a tag such as `@ts-expect-error`."""

    def inert(text: str) -> list[str]:
        text = re.sub(r"(?<!\w)@", r"\\@", text).replace("*/", "*\\/")
        return [printable(line.expandtabs(4).rstrip()) for line in text.strip().splitlines()]

    lines = inert(text) + [" ".join([f"@{tag}", *inert(value)]) for tag, value in tags]
    if len(lines) == 1 and len(lines[0]) < WIDTH:
        return [f"/** {lines[0]} */"]
    wrapped = [part for line in lines for part in _wrap(line)]
    return ["/**", *(f" * {line}".rstrip() for line in wrapped), " */"] if lines else []


def _wrap(line: str) -> list[str]:
    return textwrap.wrap(line, WIDTH - 8, break_long_words=False, break_on_hyphens=False) or [""]


def indent(lines: Iterable[str]) -> list[str]:
    return [f"  {line}" if line else line for text in lines for line in text.split("\n")]


def block(head: str, body: Iterable[str]) -> list[str]:
    return [f"{head} {{", *indent(body), "}"]


def when(condition: str, statement: str) -> list[str]:
    line = f"if ({condition}) {statement}"
    if len(line) <= WIDTH:
        return [line]
    if len(condition) <= WIDTH - 10 or "&&" not in code_of(condition):
        return block(f"if ({condition})", [statement])
    # Strings and regular expressions are matched first, so that a line never breaks inside one.
    broken = re.sub(f"({_QUOTED})| && ", lambda found: found[1] or " &&\n", condition)
    return ["if (", *indent([broken]), *block(")", [statement])]


def code_of(source: str) -> str:
    """Comment-free source without its strings and regular expressions."""
    return re.sub(_QUOTED, "", source)


def imports(names: Iterable[str], module: str) -> str:
    listed = sorted(names, key=lambda name: (name.removeprefix("type ").lower(), name))
    line = f'import {{ {", ".join(listed)} }} from "{module}";'
    if len(line) <= WIDTH:
        return line
    return "\n".join(block("import", [f"{name}," for name in listed])) + f' from "{module}";'
