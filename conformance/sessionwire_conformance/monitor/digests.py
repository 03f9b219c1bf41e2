"""Reduces a log's entry to a number, which is all that is kept of it."""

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
        self._inner: dict[str | None, Digester] = {}
        """By declared field. None stands for a map's other keys."""
        self._item: Digester | None = None

    def __call__(self, value: Any) -> int:
        if self._whole:
            return _whole(value)
        if isinstance(value, dict):
            parts = [
                (name, item if type(item) is str else self._field(name)(item))
                for name, item in value.items()
                if name in self._fields or self._anywhere
            ]
            return hash(frozenset(parts))
        if isinstance(value, list) and self._items:
            self._item = self._item or Digester(self._spec, self._items, self._depth + 1)
            return hash(tuple(map(self._item, value)))
        return _whole(value)

    def _field(self, name: str) -> "Digester":
        key = name if name in self._fields else None
        if key not in self._inner:
            shapes = [*self._anywhere, *self._fields.get(name, ())]
            self._inner[key] = Digester(self._spec, shapes, self._depth + 1)
        return self._inner[key]


def _whole(value: Any) -> int:
    if isinstance(value, dict):
        return hash(frozenset((name, _whole(item)) for name, item in value.items()))
    if isinstance(value, list):
        return hash(tuple(map(_whole, value)))
    return hash(repr(value))
