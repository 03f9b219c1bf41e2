"""What a value looks like. Names, `extends` and variants are already resolved in these records."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any, Literal

from sessionwire.spec.problems import Location

ScalarKind = Literal["string", "integer", "number", "boolean", "null", "any", "bytes"]


@dataclass(frozen=True)
class Check:
    """A CEL condition on `self`, for what JSON Schema cannot say."""

    expr: str
    message: str
    at: Location = field(default=Location(), compare=False)


@dataclass(frozen=True, kw_only=True)
class Shape:
    description: str = ""
    keywords: Mapping[str, Any] = field(default_factory=lambda: MappingProxyType({}))
    """JSON Schema keywords that limit the value (`enum`, `const`, `minimum`, ...), plus `minBytes`
    and `maxBytes`. `default` is here too, when there is one."""
    checks: tuple[Check, ...] = ()
    examples: tuple[Any, ...] = ()
    deprecated: str | None = None
    """None when current; otherwise the reason, which may be empty."""
    at: Location = field(default=Location(), compare=False)


@dataclass(frozen=True, kw_only=True)
class Scalar(Shape):
    kind: ScalarKind
    """`bytes` is a file or a raw body, and occurs only in HTTP contracts."""


@dataclass(frozen=True, kw_only=True)
class Ref(Shape):
    """A named type, or a message (`events.NAME`): look it up with `Spec.named`.

    Keywords here apply on top of the type's own.
    """

    name: str


@dataclass(frozen=True, kw_only=True)
class Array(Shape):
    items: Shape


@dataclass(frozen=True, kw_only=True)
class Tuple(Shape):
    items: tuple[Shape, ...]


@dataclass(frozen=True, kw_only=True)
class Map(Shape):
    values: Shape


@dataclass(frozen=True)
class Field:
    name: str
    shape: Shape
    required: bool


@dataclass(frozen=True, kw_only=True)
class Record(Shape):
    fields: tuple[Field, ...]
    strict: bool = False
    """Whether unknown fields are invalid."""

    def field(self, name: str) -> Field | None:
        return next((field for field in self.fields if field.name == name), None)


@dataclass(frozen=True, kw_only=True)
class Union(Shape):
    members: tuple[Shape, ...]
    discriminator: str | None = None
    """A field whose constant value tells the members apart, when there is one. A member may be a
    `Ref` or a further `Union`; `traverse.tag_values` gives the values that select it."""
