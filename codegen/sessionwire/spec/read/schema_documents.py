"""Finds what a `$ref` points at, in local files only."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin

from sessionwire.spec.nodes import Entry, Node
from sessionwire.spec.problems import Location, Problems, SpecError, mistake, suggest
from sessionwire.spec.read.documents import MAX_DEPTH, MAX_VALUES, parse_document, read_text

Steps = tuple[str, ...]

_YAML_MISREADS = re.compile(
    r"(?P<pair>\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2})"
    r"|(?P<escape>\\.)|[\x7f-\x9f\u2028\u2029]"
)
_DATA = ("const", "default", "enum", "example", "examples")


@dataclass(frozen=True)
class Target:
    file: str
    steps: Steps
    node: Node

    def child(self, step: str) -> "Target":
        return Target(self.file, (*self.steps, step), keys_of(self.node)[step])


def keys_of(node: Node | None) -> dict[str, Node]:
    """A mapping's values by key; nothing for any other value."""
    return {entry.name: entry.value for entry in node.entries()} if node and node.is_mapping else {}


class Documents:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems
        self._roots: dict[str, Target] = {}
        self._identified: dict[str, Target] = {}
        self._bases: dict[str, str] = {}
        self._before_2019: set[str] = set()

    def open(self, path: str) -> Target:
        if path not in self._roots:
            root = self._roots[path] = Target(path, (), _read(Path(path), self._problems))
            keys = keys_of(root.node)
            self._bases[path] = urldefrag(_identifier(keys))[0]
            self._identified |= dict(_identifiers(root, self._bases[path]))
            if "asyncapi" in keys or ("$schema" in keys and "draft-0" in keys["$schema"].written):
                self._before_2019.add(path)
        return self._roots[path]

    def ignores_siblings(self, ref: Node) -> bool:
        """Up to draft-07, which AsyncAPI uses, the keywords beside a `$ref` mean nothing."""
        return ref.at.file in self._before_2019

    def locate(self, ref: Node) -> Target:
        file, _, fragment = ref.text().partition("#")
        target = self._document(ref, file)
        if fragment and not fragment.startswith("/"):
            if (anchored := self._identified.get(f"{target.file}#{fragment}")) is None:
                raise ref.error("bad-ref", "after `#` comes an `$anchor`, or a pointer such as `/$defs/Name`")
            return anchored
        for escaped in unquote(fragment).split("/")[1:]:
            step, value = escaped.replace("~1", "/").replace("~0", "~"), target.node.value
            if isinstance(value, dict) and step in value:
                node = value[step].value
            elif isinstance(value, list) and step in map(str, range(len(value))):
                node = value[int(step)]
            else:
                hint = suggest(step, keys_of(target.node))
                raise ref.error("bad-ref", f"{target.file} has no `{step}` there{hint}")
            target = Target(target.file, (*target.steps, step), node)
        return target

    def _document(self, ref: Node, file: str) -> Target:
        if file and (known := self._identified.get(_join(self._bases.get(ref.at.file, ""), file))):
            return known
        if re.match(r"[A-Za-z][\w+.-]+:|[/\\]{2}", unquote(file)):
            raise ref.error("bad-ref", "`$ref` reads local files only; save the schema beside this file")
        path = os.path.normpath(Path(ref.at.file).parent / unquote(file) if file else ref.at.file)
        if path not in self._roots and not os.path.isfile(path):
            raise ref.error("bad-ref", f"there is no file {path}")
        return self.open(path)


def _identifier(keys: dict[str, Node]) -> str:
    name = "id" if "$schema" in keys and "$id" not in keys else "$id"
    return keys[name].written if name in keys else ""


def _join(base: str, uri: str) -> str:
    try:
        return urljoin(base, uri)
    except ValueError:
        return uri


def _identifiers(target: Target, base: str) -> Iterator[tuple[str, Target]]:
    """The schemas that name themselves with `$id` or `$anchor`."""
    keys = keys_of(target.node)
    uri, _, anchor = _identifier(keys).partition("#")
    if uri:
        yield _join(base, uri), target
    if anchor := keys["$anchor"].written if "$anchor" in keys else anchor:
        yield f"{target.file}#{anchor}", target
    inside = {str(n): item for n, item in enumerate(target.node.items())} if target.node.is_list else keys
    for step, node in inside.items():
        if step not in _DATA and (node.is_mapping or node.is_list):
            yield from _identifiers(Target(target.file, (*target.steps, step), node), base)


def _respelt(match: re.Match[str]) -> str:
    if match["pair"]:
        character = json.loads(f'"{match[0]}"')
        return f"\\U{ord(character):08x}"
    return match[0] if match["escape"] else f"\\u{ord(match[0]):04x}"


def _read(path: Path, problems: Problems) -> Node:
    """YAML's parser gives positions, but refuses a little valid JSON, such as half a surrogate pair."""
    text = read_text(path)
    try:
        is_json = path.suffix.lower() == ".json" and text.lstrip().startswith("{")
        return parse_document(_YAML_MISREADS.sub(_respelt, text) if is_json else text, str(path), problems)
    except SpecError as error:
        if error.problems[0].code != "yaml-syntax" or path.suffix.lower() != ".json":
            raise
    at = Location(str(path))
    try:
        return _as_node(json.loads(text, parse_constant=int), at, 1, iter(range(MAX_VALUES)))
    except json.JSONDecodeError as error:
        at = Location(str(path), error.lineno, error.colno)
        raise mistake(at, "json-syntax", f"not valid JSON: {error.msg}") from None
    except ValueError:
        raise mistake(at, "bad-number", "this file holds a number that JSON does not have") from None
    except RecursionError:
        raise mistake(at, "too-deep", f"a file may nest at most {MAX_DEPTH} levels deep") from None


def _as_node(value: Any, at: Location, depth: int, budget: Iterator[int]) -> Node:
    if depth > MAX_DEPTH:
        raise RecursionError
    if next(budget, None) is None:
        raise mistake(at, "too-large", f"a file may hold at most {MAX_VALUES:,} values")
    if isinstance(value, dict):
        nodes = {key: _as_node(item, at, depth + 1, budget) for key, item in value.items()}
        return Node({key: Entry(key, Node(key, at, key), node) for key, node in nodes.items()}, at)
    if isinstance(value, list):
        return Node([_as_node(item, at, depth + 1, budget) for item in value], at)
    return Node(value, at, value if isinstance(value, str) else json.dumps(value))
