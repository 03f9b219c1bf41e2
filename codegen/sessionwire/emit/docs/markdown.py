"""Writing Markdown in which a spec's text stays text, in CommonMark and Python-Markdown alike."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

_CODE_SPAN = re.compile(r"(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)")
_ACTIVE = re.compile(
    r"""[\\`*\[\]<>&|{}~$]     # anywhere
    | (?<![^\W_])_ | _(?![^\W_])  # except inside a word
    | ^[-+=\#:!?] | [!\#]$ | (?<=\d)[.)](?=\ |$)""",
    re.VERBOSE,
)
_ENTITIES = {"<": "&lt;", ">": "&gt;", "&": "&amp;"}


def text(words: str) -> str:
    """One line that renders as exactly these words."""

    def escape(found: re.Match[str]) -> str:
        char = found[0]
        if char in ".)" and not found.string[: found.start()].isdecimal():
            return char  # only a number at the start of a line begins a list
        return "\\" + char if char in "*_[]{}.)#+-!" else _entity(char)

    return _ACTIVE.sub(escape, visible(re.sub(r"\s+", " ", words)))


def code(source: str) -> str:
    source = visible(re.sub(r"\s*\n\s*", " ", source)) or '""'
    if re.search(r"`|\]\(|\\$|^ | $", source) or source.count("[") != source.count("]"):
        return _code_element(source)
    return f"`{source}`"


def _code_element(source: str) -> str:
    """For what renderers would not agree on inside backticks."""
    return "<code>" + re.sub(r"[\\`*_\[\]<>&|{}~$]", lambda found: _entity(found[0]), source) + "</code>"


def _entity(char: str) -> str:
    return _ENTITIES.get(char, f"&#{ord(char)};")


def visible(words: str) -> str:
    if words.isprintable():
        return words
    return "".join(char if char.isprintable() else json.dumps(char)[1:-1] for char in words)


def prose(words: str, span: Callable[[str], str] = code) -> str:
    """A description on one line. Its `code spans` are kept, and no other markup."""
    parts = _CODE_SPAN.split(" ".join(words.split()))
    return "".join(text(part) if i % 3 == 0 else span(part) for i, part in enumerate(parts) if i % 3 != 1)


def value(data: Any) -> str:
    return code(json.dumps(data, ensure_ascii=False, default=dict))


def example(data: Any) -> str:
    """A JSON block. No line of JSON starts with a backtick, so none can end the fence."""
    short = json.dumps(data, ensure_ascii=False)
    source = short if len(short) <= 100 else json.dumps(data, ensure_ascii=False, indent=2)
    return "\n".join(["```json", *map(visible, source.split("\n")), "```"])


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Cells are Markdown. A column with nothing in it is left out, and so is a table."""
    body = [[re.sub("`([^`]*)`", _without_pipes, cell) for cell in row] for row in rows]
    used = [i for i in range(len(header)) if any(row[i] for row in body)]
    lines = ["| " + " | ".join(row[i] for i in used) + " |" for row in (header, ["---"] * len(header), *body)]
    return "\n".join(lines) if used else ""


def _without_pipes(span: re.Match[str]) -> str:
    return _code_element(span[1]) if "|" in span[1] else span[0]


def blocks(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def series(items: Iterable[str], conjunction: str = "or") -> str:
    *others, last = list(items) or [""]
    return f"{', '.join(others)} {conjunction} {last}" if others else last
