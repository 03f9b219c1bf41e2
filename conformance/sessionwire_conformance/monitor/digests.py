"""Reduces a log's entry to a number, which is all that is kept of it."""

from functools import cached_property
from typing import Any

from sessionwire.spec import Spec
from sessionwire.spec.shapes import Array, Map, Record, Scalar, Shape
from sessionwire.spec.traverse import alternatives

_DEEPEST = 32


class Digester:
    """For a value of one of some shapes. Undeclared fields are left out: they may differ by reader."""

    def __init__(self, spec: Spec, shapes: list[Shape], depth: int = 0) -> None:
        options = [option for shape in shapes for option in alternatives(spec, shape)]
        self._spec, self._depth = spec, depth
        self._whole = depth > _DEEPEST or any(isinstance(o, Scalar) and o.kind == "any" for o in options)
        self._items = [option.items for option in options if isinstance(option, Array)]
        self._anywhere = [option.values for option in options if isinstance(option, Map)]
        self._fields: dict[str, list[Shape]] = {}
        for item in (item for option in options if isinstance(option, Record) for item in option.fields):
            self._fields.setdefault(item.name, []).append(item.shape)
        self._inner: dict[str, Digester] = {}
        """By declared field."""

    def of(self, value: Any) -> int:
        if type(value) is dict and not self._whole:
            parts, fields = [], self._fields
            for name, item in value.items():
                if name in fields or self._anywhere:
                    if type(item) is dict or type(item) is list:
                        item = (self._inner.get(name) or self._field(name)).of(item)
                    elif type(item) is not str:
                        item = (repr(item),)
                    parts.append((name, item))
            return hash(frozenset(parts))
        if type(value) is list and self._items and not self._whole:
            return hash(tuple(map(self._item.of, value)))
        return _whole(value)

    def _field(self, name: str) -> "Digester":
        if name not in self._fields:
            return self._other
        shapes = [*self._anywhere, *self._fields[name]]
        return self._inner.setdefault(name, Digester(self._spec, shapes, self._depth + 1))

    @cached_property
    def _other(self) -> "Digester":
        return Digester(self._spec, self._anywhere, self._depth + 1)

    @cached_property
    def _item(self) -> "Digester":
        return Digester(self._spec, self._items, self._depth + 1)


def _whole(value: Any) -> int:
    if isinstance(value, dict):
        return hash(frozenset((name, _whole(item)) for name, item in value.items()))
    if isinstance(value, list):
        return hash(tuple(map(_whole, value)))
    return hash(repr(value))
