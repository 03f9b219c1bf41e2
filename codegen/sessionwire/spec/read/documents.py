"""Parses one YAML 1.2 file into `Node`s, within stated limits."""

import json
import math
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.problems import Location, Problems, mistake

MAX_BYTES = 4 * 1024 * 1024
MAX_DEPTH = 64
MAX_VALUES = 250_000
"""Counting an alias as everything that it stands for."""

_TOO_DEEP = f"a file may nest at most {MAX_DEPTH} levels deep"
_LINE_BREAK = re.compile("\r\n|[\n\r\x85\u2028\u2029]")
_NO_BREAK_SPACE = re.compile(r"^ *([\w?-]+:)?\xa0", re.MULTILINE)
_WORDS = {
    **dict.fromkeys(["", "~", "null", "Null", "NULL"]),
    **dict.fromkeys(["true", "True", "TRUE"], True),
    **dict.fromkeys(["false", "False", "FALSE"], False),
}
_INTEGER = re.compile(r"[-+]?[0-9]+|0o[0-7]+|0x[0-9a-fA-F]+")
_FLOAT = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_NOT_FINITE = re.compile(r"[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)")
_STANDARD_TAG = re.compile(r"!|tag:yaml\.org,2002:(str|int|float|bool|null|map|seq)")
_SYNTAX_HINTS = (
    (r"^```()", "remove the Markdown fence"),
    (r"""[{\[,].*?([\w.<>]+(?:\[\])+)(?!["'\w])""", 'inside `{{ }}` or `[ ]`, quote the type: "{}"'),
    (r""":\s+((?:'[^']*'|\[.*\])\s*[|\[].*?)\s*$""", 'quote the whole type: "{}"'),
    (r"^ *\t()", "indent with spaces, not tabs"),
    (r"""^\s*[\w?-]+:\s+[^"'{\[\s].*:(\s|$)""", "text that holds `: ` needs quotes, or `>-` before it"),
    (r":\s+([`@%])", "text that starts with {} needs quotes"),
)


def read_document(path: Path, problems: Problems) -> Node:
    """A mistake that leaves the rest readable goes to `problems`; any other raises `SpecError`."""
    return parse_document(read_text(path), str(path), problems)


def read_text(path: Path) -> str:
    at = Location(str(path))
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise mistake(at, "unreadable", f"cannot read this file: {error.strerror}") from None
    if len(data) > MAX_BYTES:
        raise mistake(at, "too-large", f"a file may hold at most {MAX_BYTES // 2**20} MiB")
    try:
        # YAML and JSON tell UTF-8, UTF-16 and UTF-32 apart by the same rule.
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        at = _end_of(error.object[: error.start].decode(error.encoding, "replace"), at.file)
        message = f"this is not {error.encoding.upper()} text; save the file as UTF-8"
        raise mistake(at, "bad-encoding", message) from None


def parse_document(text: str, file: str, problems: Problems) -> Node:
    if not yaml.__with_libyaml__:
        raise mistake(Location(file), "no-libyaml", "PyYAML lacks its C parser; reinstall it from a wheel")
    composer = _Composer(text, file, problems)
    try:
        return composer.document()
    except yaml.MarkedYAMLError as error:
        at = composer.locate(error.problem_mark)
        if "nesting depth" in str(error.problem):  # The scanner reads ahead, and met its own limit first.
            raise mistake(at, "too-deep", _TOO_DEEP) from None
        if odd := _NO_BREAK_SPACE.search(text):
            at = _end_of(text[: odd.end() - 1], file)
            raise mistake(at, "yaml-syntax", "this is a no-break space; YAML needs an ordinary one") from None
        raise mistake(at, "yaml-syntax", _explain(error, at)) from None
    except yaml.reader.ReaderError as error:
        at = _end_of(text.encode()[: error.position].decode(errors="replace"), file)
        raise mistake(at, "yaml-syntax", f"YAML does not allow this character: {error.reason}") from None


def _end_of(text: str, file: str) -> Location:
    lines = _LINE_BREAK.split(text)
    return Location(file, len(lines), len(lines[-1]) + 1)


def _explain(error: yaml.MarkedYAMLError, at: Location) -> str:
    message = f"not valid YAML: {error.problem}"
    if error.context and error.context_mark and error.context_mark.line + 1 != at.line:
        message += f" ({error.context} that starts on line {error.context_mark.line + 1})"
    for pattern, hint in _SYNTAX_HINTS:
        if found := re.search(pattern, at.source_line[:300]):
            return f"{message}; {hint.format(found[1])}"
    return message


@dataclass(frozen=True)
class _Anchored:
    node: Node
    values: int
    height: int


class _Composer:
    """Builds nodes from the parser's events, so that a limit stops it before the work is done."""

    def __init__(self, text: str, file: str, problems: Problems) -> None:
        self._parser = yaml.CBaseLoader(text)
        self._file = file
        self._lines = _LINE_BREAK.split(text)
        self._problems = problems
        self._merge_keys: set[Location] = set()
        self._anchors: dict[str, _Anchored | None] = {}
        self._values = 0
        self._deepest = 0

    def locate(self, mark: Any) -> Location:
        line = self._lines[mark.line] if mark.line < len(self._lines) else ""
        return Location(self._file, mark.line + 1, mark.column + 1, line)

    def document(self) -> Node:
        found = Node(None, Location(self._file))
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent) and not (node := self._node(event, 1)).is_blank:
                if not found.is_blank:
                    raise node.error("many-documents", "a second YAML document; give it a file of its own")
                found = node
        return found

    def _next(self) -> Any:
        return self._parser.get_event()

    def _node(self, event: Any, depth: int) -> Node:
        at = self.locate(event.start_mark)
        if isinstance(event, yaml.AliasEvent):
            return self._alias(str(event.anchor), at, depth)
        if event.tag and not _STANDARD_TAG.fullmatch(event.tag):
            self._problems.add(at, "yaml-tag", f"YAML reads `{event.tag}` as a tag; quote the text")
        values_before, deepest_before = self._values, self._deepest
        self._deepest = depth
        self._count(at, 1, depth)
        if event.anchor:
            self._anchors[event.anchor] = None
        if isinstance(event, yaml.ScalarEvent):
            node = self._scalar(event, at)
        elif isinstance(event, yaml.SequenceStartEvent):
            node = Node(self._children(depth), at)
        else:
            node = Node(self._entries(self._children(depth)), at)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(node, self._values - values_before, self._deepest - depth)
        self._deepest = max(self._deepest, deepest_before)
        return node

    def _count(self, at: Location, values: int, depth: int) -> None:
        self._values += values
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise mistake(at, "too-deep", _TOO_DEEP)
        if self._values > MAX_VALUES:
            raise mistake(at, "too-large", f"a file may hold at most {MAX_VALUES:,} values, aliases expanded")

    def _alias(self, name: str, at: Location, depth: int) -> Node:
        if name not in self._anchors:
            raise mistake(at, "unknown-alias", f"no anchor `&{name}` comes before this alias")
        if (anchored := self._anchors[name]) is None:
            raise mistake(at, "alias-cycle", f"`*{name}` is inside its own anchor; name a type to recurse")
        self._count(at, anchored.values, depth + anchored.height)
        return replace(anchored.node, at=at)

    def _children(self, depth: int) -> list[Node]:
        nodes = []
        while not isinstance(event := self._next(), yaml.CollectionEndEvent):
            nodes.append(self._node(event, depth + 1))
        return nodes

    def _entries(self, nodes: list[Node]) -> dict[str, Entry]:
        entries: dict[str, Entry] = {}
        own: dict[str, Node] = {}
        for key, value in zip(nodes[::2], nodes[1::2], strict=True):
            name = key.written
            if key.is_list or key.is_mapping:
                self._problems.add(key.at, "wrong-kind", "a key must be text, not a list or a mapping")
            elif key.at in self._merge_keys and (value.is_mapping or value.is_list):
                for merged in value.one_or_more():
                    entries |= {entry.name: entry for entry in merged.entries() if entry.name not in entries}
            elif name in own:
                self._problems.add(key.at, "duplicate-key", f"`{name}` is already given at {own[name].at}")
            else:
                own[name] = key
                entries[name] = Entry(name, key, value)
        return entries

    def _scalar(self, event: Any, at: Location) -> Node:
        text: str = event.value
        is_text = event.tag in ("!", "tag:yaml.org,2002:str") if event.tag else bool(event.style)
        if text == "<<" and not is_text:  # In quotes it is a name like any other.
            self._merge_keys.add(at)
        try:
            return Node(text if is_text else _resolve(text), at, text)
        except ValueError:
            self._problems.add(at, "bad-number", f"JSON has no number `{text[:20]}`; quote it if it is text")
            return Node(0, at, text)


def _resolve(text: str) -> str | int | float | bool | None:
    """YAML 1.2's core schema, in which `on`, `no` and dates are text."""
    if text in _WORDS:
        return _WORDS[text]
    if _NOT_FINITE.fullmatch(text):
        raise ValueError(text)
    if _INTEGER.fullmatch(text):
        if len(text) > 300:
            raise ValueError(text)
        return int(text, 0 if text[:2] in ("0o", "0x") else 10)
    if _FLOAT.fullmatch(text):
        if not math.isfinite(float(text)):
            raise ValueError(text)
        return float(text)
    return text
