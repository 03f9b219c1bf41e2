"""The syntax of CEL as a small tree."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from .values import TYPES

MAX_DEPTH = 64
MACROS = {"all": (2,), "exists": (2,), "exists_one": (2,), "existsOne": (2,), "filter": (2,), "map": (2, 3)}
"""Those that bind a variable, with the numbers of arguments that each takes."""
T = TypeVar("T")


class CelSyntaxError(ValueError):
    def __init__(self, message: str, offset: int) -> None:
        super().__init__(f"{message} at character {offset + 1}")
        self.offset = offset


@dataclass(frozen=True)
class Constant:
    value: str | bool | int | float | None


@dataclass(frozen=True)
class Unsigned:
    value: int


@dataclass(frozen=True)
class Bytes:
    value: bytes


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Select:
    target: "Expr"
    field: str


@dataclass(frozen=True)
class Call:
    """`function(args)` or `target.function(args)`. Macros such as `has` and `all` are calls too."""

    function: str
    args: tuple["Expr", ...]
    target: "Expr | None" = None


@dataclass(frozen=True)
class Operation:
    """An operator as written, or `[]` or `?:`. `-` has one operand or two."""

    operator: str
    operands: tuple["Expr", ...]


@dataclass(frozen=True)
class ListOf:
    items: tuple["Expr", ...]


@dataclass(frozen=True)
class MapOf:
    entries: tuple[tuple["Expr", "Expr"], ...]


Expr = Constant | Unsigned | Bytes | Name | Select | Call | Operation | ListOf | MapOf


def parse(text: str) -> Expr:
    """Raises `CelSyntaxError`."""
    parser = _Parser(text)
    tree = parser.expression()
    parser.expect("")
    level: list[Expr] = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in children(node)]
    if level:
        raise CelSyntaxError(f"more than {MAX_DEPTH} levels of nesting", 0)
    return tree


def children(node: Expr) -> tuple[Expr, ...]:
    match node:
        case Select():
            return (node.target,)
        case Call():
            return node.args if node.target is None else (node.target, *node.args)
        case Operation():
            return node.operands
        case ListOf():
            return node.items
        case MapOf():
            return tuple(part for entry in node.entries for part in entry)
    return ()


_TOKEN = re.compile(
    r"""
      (?P<space>\s+|//[^\n]*)
    | (?P<raw>[bB]?[rR](?:"{3}[\s\S]*?"{3}|'{3}[\s\S]*?'{3}|"[^"\r\n]*"|'[^'\r\n]*'))
    | (?P<string>[bB]?(?:"{3}(?:\\.|[^\\])*?"{3}|'{3}(?:\\.|[^\\])*?'{3}
                       |"(?:\\.|[^"\\\r\n])*"|'(?:\\.|[^'\\\r\n])*'))
    | (?P<quoted>`[\w./\ -]+`)
    | (?P<double>\d*\.\d+(?:[eE][+-]?\d+)?|\d+[eE][+-]?\d+)
    | (?P<int>(?:0[xX][0-9a-fA-F]+|\d+)[uU]?)
    | (?P<name>[A-Za-z_]\w*)
    | (?P<symbol>&&|\|\||[=!<>]=|[-+*/%!<>?:.,()\[\]{}])
    """,
    re.VERBOSE | re.ASCII,
)
_ESCAPE = re.compile(r"\\([xX][0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|[0-3][0-7]{2}|.)")
_SHORT_ESCAPES = dict(zip("abfnrtv\\?\"'`", "\a\b\f\n\r\t\v\\?\"'`", strict=True))
_PROTOBUF = Select(Name("google"), "protobuf")
_WORDS = {"true": True, "false": False, "null": None}
_PRECEDENCE = (("||",), ("&&",), ("==", "!=", "<", "<=", ">", ">=", "in"), ("+", "-"), ("*", "/", "%"))


class _Token(NamedTuple):
    kind: str
    text: str
    offset: int


def _tokens(text: str) -> Iterator[_Token]:
    offset = 0
    while offset < len(text):
        found = _TOKEN.match(text, offset)
        if not found:
            raise CelSyntaxError(f"unexpected `{text[offset]}`", offset)
        if found.lastgroup != "space":
            yield _Token(str(found.lastgroup), found[0], offset)
        offset = found.end()
    yield _Token("end", "", offset)


def _string(token: _Token) -> Constant | Bytes:
    is_bytes = token.text[0] in "bB"

    def unescape(found: re.Match[str]) -> str:
        code = found[1]
        if code in _SHORT_ESCAPES:
            return _SHORT_ESCAPES[code]
        if len(code) > 1 and not (is_bytes and code[0] in "uU"):
            point = int(code, 8) if code.isdigit() else int(code[1:], 16)
            if point <= 0x10FFFF and not 0xD800 <= point <= 0xDFFF:
                return chr(point)
        raise CelSyntaxError(f"unknown escape `{found[0]}`", token.offset)

    quoted = token.text.lstrip("bBrR")
    width = 3 if quoted[:3] in ('"""', "'''") else 1
    body = quoted[width:-width]
    body = body.encode().decode("latin-1") if is_bytes else body
    body = body if token.kind == "raw" else _ESCAPE.sub(unescape, body)
    return Bytes(body.encode("latin-1")) if is_bytes else Constant(body)


def _integer(token: _Token, sign: int) -> Constant | Unsigned:
    digits = token.text.lower().removesuffix("u")
    number = sign * int(digits, 16 if "x" in digits else 10)
    if digits != token.text.lower() and 0 <= number < 2**64:
        return Unsigned(number)
    if digits == token.text.lower() and -(2**63) <= number < 2**63:
        return Constant(number)
    raise CelSyntaxError(f"`{token.text}` is out of range", token.offset)


def _balanced(operator: str, operands: list[Expr]) -> Expr:
    """A long run of `&&` or `||` makes a shallow tree."""
    if len(operands) == 1:
        return operands[0]
    half = (len(operands) + 1) // 2
    return Operation(operator, (_balanced(operator, operands[:half]), _balanced(operator, operands[half:])))


class _Parser:
    def __init__(self, text: str) -> None:
        self.pending = list(_tokens(text))[::-1]
        self.depth = 0

    def accept(self, *texts: str) -> _Token | None:
        return self.pending.pop() if self.pending[-1].text in texts else None

    def expect(self, text: str) -> None:
        if not self.accept(text):
            raise self.unexpected()

    def unexpected(self) -> CelSyntaxError:
        token = self.pending[-1]
        return CelSyntaxError(f"unexpected `{token.text}`" if token.text else "unexpected end", token.offset)

    def expression(self) -> Expr:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise CelSyntaxError(f"more than {MAX_DEPTH} levels of nesting", self.pending[-1].offset)
        node = self.binary(0)
        if self.accept("?"):
            then = self.binary(0)
            self.expect(":")
            node = Operation("?:", (node, then, self.expression()))
        self.depth -= 1
        return node

    def binary(self, level: int) -> Expr:
        if level == len(_PRECEDENCE):
            return self.unary()
        node = self.binary(level + 1)
        if (sign := _PRECEDENCE[level][0]) in ("&&", "||"):
            operands = [node]
            while self.accept(sign):
                operands.append(self.binary(level + 1))
            return _balanced(sign, operands)
        while token := self.accept(*_PRECEDENCE[level]):
            node = Operation(token.text, (node, self.binary(level + 1)))
        return node

    def unary(self) -> Expr:
        signs = []
        while token := self.accept("!", "-"):
            signs.append(token.text)
        if signs[-1:] == ["-"] and self.pending[-1].kind == "int":
            signs.pop()
            node = self.member(_integer(self.pending.pop(), -1))
        else:
            node = self.member(self.primary())
        for sign in reversed(signs):
            node = Operation(sign, (node,))
        return node

    def member(self, node: Expr) -> Expr:
        while token := self.accept(".", "["):
            if token.text == "[":
                node = Operation("[]", (node, self.expression()))
                self.expect("]")
                continue
            if self.pending[-1].kind == "quoted":
                node = Select(node, self.pending.pop().text[1:-1])
                continue
            name = self.name()
            if self.accept("("):
                node = Call(name, self.series(self.expression, ")"), node)
            elif node == _PROTOBUF and f"google.protobuf.{name}" in TYPES:
                node = Name(f"google.protobuf.{name}")
            else:
                node = Select(node, name)
        return node

    def primary(self) -> Expr:
        if self.accept("("):
            node = self.expression()
            self.expect(")")
            return node
        if self.accept("["):
            return ListOf(self.series(self.expression, "]"))
        if self.accept("{"):
            return MapOf(self.series(self.entry, "}"))
        if token := self.accept(*_WORDS):
            return Constant(_WORDS[token.text])
        match self.pending[-1].kind:
            case "string" | "raw":
                return _string(self.pending.pop())
            case "double":
                return Constant(float(self.pending.pop().text))
            case "int":
                return _integer(self.pending.pop(), 1)
        name = self.name()
        return Call(name, self.series(self.expression, ")")) if self.accept("(") else Name(name)

    def name(self) -> str:
        token = self.pending[-1]
        if token.kind != "name" or token.text == "in" or token.text in _WORDS:
            raise self.unexpected()
        return self.pending.pop().text

    def entry(self) -> tuple[Expr, Expr]:
        key = self.expression()
        self.expect(":")
        return key, self.expression()

    def series(self, item: Callable[[], T], closer: str) -> tuple[T, ...]:
        items = []
        while not self.accept(closer):
            items.append(item())
            if not self.accept(","):
                self.expect(closer)
                break
        return tuple(items)
