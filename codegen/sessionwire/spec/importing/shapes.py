"""Writes shapes as a person would: type expressions where they fit, then `extends` and `variants`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from sessionwire.spec.importing.draft import Draft, pascal
from sessionwire.spec.importing.simplify import listed, simplified
from sessionwire.spec.importing.tagging import values_of
from sessionwire.spec.problems import Location, mistake
from sessionwire.spec.read.intersection import NOTHING, bare, is_limit, options
from sessionwire.spec.read.type_expressions import MAX_NESTING, kind_for
from sessionwire.spec.shapes import Array, Field, Map, Record, Ref, Scalar, Shape, Tuple, Union

Implied = frozenset[str]
"""Tag fields that the enclosing message or variant adds."""

MAX_PARTS = 50_000

_NEVER = {"type": "any", "checks": [{"expr": "self != self", "message": "is not allowed"}]}


class Written(dict[Any, Any]):
    """A shape's mapping, which remembers its place in the source."""

    def __init__(self, keys: Mapping[Any, Any], at: Location) -> None:
        super().__init__(keys)
        self.at = at


class ShapeWriter:
    def __init__(self, draft: Draft) -> None:
        self.hoisted: dict[str, Any] = {}
        """Types made for what a type expression cannot hold, such as a record inside an array."""
        self._draft = draft
        self._budget = iter(range(MAX_PARTS))
        self._bases: dict[int, list[tuple[str, Record]]] = {}
        self._hoisted_names: dict[int, tuple[Shape, str]] = {}

    def named(self, name: str) -> Any:
        """Only a type that has been written can be extended, so no two extend each other."""
        shape = self._draft.types[name]
        written = self.value(shape, name)
        if isinstance(shape, Record) and shape.fields and name in self._draft.importer.bases:
            for field in shape.fields:
                self._bases.setdefault(id(field.shape), []).append((name, shape))
        return written

    def value(self, shape: Shape, name: str, implied: Implied = frozenset()) -> Any:
        """`name` is what to call a type that has to be made for a part of the shape."""
        keys = self.mapping(shape, name, implied)
        return keys["type"] if keys.keys() == {"type"} else Written(keys, shape.at)

    def mapping(self, shape: Shape, name: str, implied: Implied) -> dict[str, Any]:
        if next(self._budget, None) is None:
            raise mistake(shape.at, "too-large", f"written out, these schemas have over {MAX_PARTS:,} parts")
        shape = simplified(shape)
        keys: dict[str, Any] = {"description": shape.description} if shape.description else {}
        keys |= {} if shape.deprecated is None else {"deprecated": shape.deprecated or True}
        keys |= self._structure(shape, name, implied)
        keys |= {key: value for key, value in shape.keywords.items() if not _repeats(key, value, name)}
        if checks := [{"expr": check.expr, "message": check.message} for check in shape.checks]:
            keys["checks"] = keys.get("checks", []) + checks
        return keys | ({"examples": list(shape.examples)} if shape.examples else {})

    def _structure(self, shape: Shape, name: str, implied: Implied) -> dict[str, Any]:
        if isinstance(shape, Record):
            return self._record(shape, name, implied)
        if isinstance(shape, Scalar) and shape.kind == kind_for(listed(shape)) and listed(shape):
            return {}
        if bare(shape) == NOTHING:
            return dict(_NEVER)
        if isinstance(shape, Union) and (key := self._discriminator(shape)) is not None:
            return self._variants(shape, key, name, implied)
        if (
            isinstance(shape, Array)
            and isinstance(shape.items, Scalar)
            and _expression_of(shape.items) is None
        ):
            return {"type": "array", "items": self.value(shape.items, f"{name}Item")}
        if isinstance(shape, Union) and sum(map(self._needs_name, shape.members)) > 1:
            labelled = zip(shape.members, _labels(shape.members, name), strict=True)
            return {"anyOf": [self.value(member, label, implied) for member, label in labelled]}
        if isinstance(shape, Tuple) and not shape.items:
            return {"type": "any[]", "maxItems": 0}
        return {"type": self._outline(shape, name, 0)}

    def _outline(self, shape: Shape, name: str, depth: int) -> str:
        match shape:
            case Array():
                item = self._expression(shape.items, f"{name}Item", depth + 2)
                return f"({item})[]" if "|" in item else f"{item}[]"
            case Map():
                return f"map<{self._expression(shape.values, f'{name}Value', depth + 1)}>"
            case Tuple():
                items = (
                    self._expression(item, f"{name}{n}", depth + 1) for n, item in enumerate(shape.items, 1)
                )
                return f"[{', '.join(items)}]"
            case Union():
                labelled = zip(shape.members, _labels(shape.members, name), strict=True)
                return " | ".join(
                    dict.fromkeys(self._expression(one, label, depth) for one, label in labelled)
                )
        assert isinstance(shape, Scalar | Ref)
        return shape.kind if isinstance(shape, Scalar) else shape.name

    def _expression(self, shape: Shape, name: str, depth: int) -> str:
        if self._needs_name(shape) or depth > MAX_NESTING - 4:
            return self._hoist(shape, name)
        shape = simplified(shape)
        return (isinstance(shape, Scalar) and _expression_of(shape)) or self._outline(shape, name, depth)

    def _needs_name(self, shape: Shape) -> bool:
        """Whether a type expression would lose something of this shape."""
        shape = simplified(shape)
        if isinstance(shape, Scalar):
            return _expression_of(shape) is None
        if shape.checks or any(map(is_limit, shape.keywords)):
            return True
        if isinstance(shape, Ref):
            return False
        if shape.description or isinstance(shape, Record) or bare(shape) in (NOTHING, Tuple(items=())):
            return True
        return isinstance(shape, Union) and self._discriminator(shape) is not None

    def _hoist(self, shape: Shape, wanted: str) -> str:
        if id(shape) not in self._hoisted_names:
            name = self._draft.importer.fresh_name(wanted)
            self._hoisted_names[id(shape)] = (shape, name)
            self.hoisted[name] = self.value(shape, name)
        return self._hoisted_names[id(shape)][1]

    def _record(self, record: Record, name: str, implied: Implied) -> dict[str, Any]:
        own = [field for field in record.fields if field.name not in implied or field.shape.description]
        own = [
            field for field in own if not (record.strict and not field.required and field.shape == NOTHING)
        ]
        bases: list[tuple[str, Record]] = []
        for base_name, base in self._extended(record):
            inherited = [field for field in own if _holds(base, field)]
            if inherited and not any(_overrides(base, earlier) for _, earlier in bases):
                bases.append((base_name, base))
                own = [field for field in own if not _holds(base, field)]
        keys: dict[str, Any] = {"strict": True} if record.strict else {}
        if bases:
            keys["extends"] = bases[0][0] if len(bases) == 1 else [base_name for base_name, _ in bases]
        if own or not bases:
            keys["fields"] = {_key(one): self.value(one.shape, name + pascal(one.name)) for one in own}
        return keys

    def _extended(self, record: Record) -> list[tuple[str, Record]]:
        """The types that were merged into this record and that `extends` can stand for, largest first."""
        names = {field.name for field in record.fields}
        found = dict(base for field in record.fields for base in self._bases.get(id(field.shape), ()))
        return sorted(
            (
                (name, base)
                for name, base in found.items()
                if all(field.name in names for field in base.fields)
                and base.strict <= record.strict
                and not (base.checks or any(map(is_limit, base.keywords)))
            ),
            key=lambda one: -len(one[1].fields),
        )

    def _discriminator(self, union: Union) -> str | None:
        """A required field with its own constant in each member, unless `A | B` says it all."""
        choices = options(union, self._draft.lookup)
        records = [one for one in choices if isinstance(one, Record)]
        if len(union.members) < 2 or not records or len(records) < len(choices):
            return None
        if all(isinstance(member, Ref) for member in union.members):
            return None
        for key in (field.name for field in records[0].fields):
            tags = [values_of(self._draft, member, key) for member in union.members]
            is_required = all(field.required for one in records for field in one.fields if field.name == key)
            if is_required and all(len(one) == 1 for one in tags) and _can_be_keys([one[0] for one in tags]):
                return key
        return None

    def _variants(self, union: Union, key: str, name: str, implied: Implied) -> dict[str, Any]:
        shared = _shared_fields(union.members, implied | {key})
        inherited = self._inherited_everywhere(union.members)
        shared = [field for field in shared if id(field.shape) not in inherited]
        variants: dict[Any, Any] = {}
        for member in union.members:
            [tag] = values_of(self._draft, member, key)
            if isinstance(member, Record):
                member = replace(member, fields=tuple(one for one in member.fields if one not in shared))
            keys = self.mapping(member, name + pascal(str(tag)), implied | {key})
            keys = {word: value for word, value in keys.items() if value != {} or word != "fields"}
            if keys.keys() in ({"type"}, {"extends"}) and isinstance(only := next(iter(keys.values())), str):
                variants[tag] = only
            else:
                variants[tag] = Written(keys, member.at)
        common = self._record(Record(fields=tuple(shared)), name, implied) if shared else {}
        return {"discriminator": key, **common, "variants": variants}

    def _inherited_everywhere(self, members: Sequence[Shape]) -> set[int]:
        """The fields that some member gets by `extends`, and so cannot give up."""
        records = [member for member in members if isinstance(member, Record)]
        return {
            id(field.shape) for one in records for _, base in self._extended(one) for field in base.fields
        }


def _holds(base: Record, field: Field) -> bool:
    found = base.field(field.name)
    return found is not None and found.shape is field.shape and found.required == field.required


def _overrides(base: Record, earlier: Record) -> bool:
    return any(earlier.field(field.name) and not _holds(earlier, field) for field in base.fields)


def _shared_fields(members: Sequence[Shape], tags: Implied) -> list[Field]:
    records = [member for member in members if isinstance(member, Record)]
    if len(records) < len(members):
        return []
    candidates = (field for field in records[0].fields if field.name not in tags)
    return [field for field in candidates if all(field in record.fields for record in records[1:])]


def _can_be_keys(tags: list[Any]) -> bool:
    return (
        len({type(tag) for tag in tags}) == 1
        and isinstance(tags[0], str | int)
        and len(set(tags)) == len(tags)
    )


def _key(field: Field) -> str:
    marks = len(field.name) - len(field.name.rstrip("?"))
    return field.name + "?" * (marks + (not field.required))


def _repeats(keyword: str, value: Any, name: str) -> bool:
    return keyword == "title" and pascal(value) == name


def _labels(members: Sequence[Shape], name: str) -> list[str]:
    if sum(member != Scalar(kind="null") for member in members) == 1:
        return [f"{name}Value" for _ in members]
    return [name + (pascal(one.keywords.get("title", "")) or str(n)) for n, one in enumerate(members, 1)]


def _expression_of(scalar: Scalar) -> str | None:
    """A scalar as a type expression, if that loses nothing."""
    if scalar.description or scalar.checks or scalar.keywords.keys() - {"const", "enum", "title"}:
        return None
    if not (values := listed(scalar)):
        return scalar.kind
    if (
        len(values) > 4
        or len(scalar.keywords.keys() - {"title"}) > 1
        or scalar.kind not in (kind_for(values), "any")
    ):
        return None
    if any(isinstance(one, list | dict) or (isinstance(one, str) and "'" in one) for one in values):
        return None
    return " | ".join(f"'{one}'" if isinstance(one, str) else json.dumps(one) for one in values)
