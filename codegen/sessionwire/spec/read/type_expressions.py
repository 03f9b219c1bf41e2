"""Parses a type expression, such as `(Price | null)[]`, into a shape."""

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import Any, cast, get_args

from sessionwire.spec.nodes import Node
from sessionwire.spec.problems import Location, SpecError
from sessionwire.spec.shapes import Array, Map, Ref, Scalar, ScalarKind, Shape, Tuple, Union
from sessionwire.spec.traverse import kind_of

SCALARS: tuple[str, ...] = get_args(ScalarKind)
RESERVED = (*SCALARS, "true", "false", "map", "empty")
MAX_NESTING = 16

_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|[^\s|()\[\]<>,'"]+|\S""")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,99})(\.[0-9]+)?([eE][-+]?[0-9]+)?")


def parse_type(node: Node, check_name: Callable[[str, Location], None]) -> Shape:
    """`check_name` hears of every name used, built-in ones included."""
    return _Parser(node, check_name).whole()


def kind_for(values: Sequence[Any]) -> ScalarKind:
    """The one scalar type that holds all these values."""
    found = {kind_of(value) for value in values}
    if found == {"integer", "number"}:
        return "number"
    return cast(ScalarKind, found.pop()) if len(found) == 1 and found <= set(SCALARS) else "any"


def literal(value: Any, at: Location) -> Scalar:
    return Scalar(kind=kind_for([value]), keywords=MappingProxyType({"const": value}), at=at)


def _union(members: list[Shape], at: Location) -> Shape:
    """`'a' | 'b'` is the same as `enum: [a, b]`."""
    if len(members) == 1:
        return members[0]
    values = [member.keywords["const"] for member in members if "const" in member.keywords]
    if len(values) == len(members) and (kind := kind_for(values)) != "any":
        return Scalar(kind=kind, keywords=MappingProxyType({"enum": list(dict.fromkeys(values))}), at=at)
    return Union(members=tuple(members), at=at)


class _Parser:
    def __init__(self, node: Node, check_name: Callable[[str, Location], None]) -> None:
        self._node = node
        self._text = node.text()
        self._check_name = check_name
        self._tokens = [(match[0], match.start()) for match in _TOKEN.finditer(self._text)]
        self._tokens.append(("", len(self._text)))
        self._index = 0

    def whole(self) -> Shape:
        shape = self._alternatives(0)
        if self._token:
            raise self._unexpected("`|`, `[]` or the end")
        return shape

    @property
    def _token(self) -> str:
        return self._tokens[self._index][0]

    @property
    def _at(self) -> Location:
        """The current token's place, if the expression stands on one line as it was written."""
        at = self._node.at
        start = at.source_line.find(self._text, at.column - 1, at.column + len(self._text))
        return at if start < 0 else replace(at, column=start + self._tokens[self._index][1] + 1)

    def _accept(self, token: str) -> bool:
        found = self._token == token
        self._index += found
        return found

    def _expect(self, token: str) -> None:
        if not self._accept(token):
            raise self._unexpected(f"`{token}`")

    def _unexpected(self, wanted: str) -> SpecError:
        found = f"`{self._token[:40]}`" if self._token else "the end"
        hint = "; a map's keys are always strings, so write `map<T>`" if wanted == "`>`" else ""
        return Node(None, self._at).error("bad-type", f"expected {wanted} in this type, found {found}{hint}")

    def _alternatives(self, depth: int) -> Shape:
        at = self._at
        self._accept("|")
        members = [self._arrays(depth)]
        while self._accept("|"):
            members.append(self._arrays(depth))
        return _union(members, at)

    def _arrays(self, depth: int) -> Shape:
        self._limit(depth)
        shape = self._atom(depth)
        while self._accept("["):
            self._expect("]")
            self._limit(depth := depth + 1)
            shape = Array(items=shape, at=shape.at)
        return shape

    def _limit(self, depth: int) -> None:
        if depth > MAX_NESTING:
            raise self._node.error("too-deep", f"a type may nest at most {MAX_NESTING} levels deep")

    def _atom(self, depth: int) -> Shape:
        at = self._at
        if self._accept("("):
            inner = self._alternatives(depth + 1)
            self._expect(")")
            return inner
        if self._accept("["):
            items = [self._alternatives(depth + 1)]
            while self._accept(","):
                items.append(self._alternatives(depth + 1))
            self._expect("]")
            return Tuple(items=tuple(items), at=at)
        if self._accept("map"):
            self._expect("<")
            values = self._alternatives(depth + 1)
            self._expect(">")
            return Map(values=values, at=at)
        return self._word(at)

    def _word(self, at: Location) -> Shape:
        word = self._token
        if word in "|()[]<>,'\"":
            raise self._unexpected("a type")
        self._index += 1
        if word[0] in "'\"":
            return literal(word[1:-1], at)
        if word in ("true", "false") or (_NUMBER.fullmatch(word) and math.isfinite(float(word))):
            return literal(json.loads(word), at)
        self._check_name(word, at)
        return Scalar(kind=cast(ScalarKind, word), at=at) if word in SCALARS else Ref(name=word, at=at)
