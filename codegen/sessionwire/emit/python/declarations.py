"""Decides what the models module declares: a class for each record, an alias for each other named shape."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from sessionwire.emit.python import annotations
from sessionwire.emit.python.names import RESERVED_TYPES, Namespace, attributes, pascal
from sessionwire.spec.model import Spec
from sessionwire.spec.problems import Problems
from sessionwire.spec.schema import is_told_apart
from sessionwire.spec.shapes import Array, Field, Map, Record, Ref, Scalar, Shape, Tuple, Union
from sessionwire.spec.terms import SIDES, Side
from sessionwire.spec.traverse import alternatives, reachable, tag_values

FRAME_UNIONS: dict[Side, str] = {"client": "Command", "server": "ServerEvent"}
_SUFFIX: dict[Side, str] = {"client": "Command", "server": "Event"}


@dataclass(frozen=True)
class Attribute:
    name: str
    field: Field
    annotation: str
    constant: tuple[Any, ...]
    """The field's one possible value, if it is required and has only one."""


@dataclass(frozen=True)
class Class:
    name: str
    shape: Record
    attributes: list[Attribute]
    limits: list[str]


@dataclass(frozen=True)
class Alias:
    name: str
    shape: Shape
    annotation: str
    needs: set[str] = field(default_factory=set)
    is_recursive: bool = False


@dataclass(frozen=True)
class _Hint:
    """What a shape would be called. A variant's tag goes between the two parts: `UpdateStepEvent`."""

    stem: str
    suffix: str = ""

    def __str__(self) -> str:
        return re.sub(r"^(?=\d|$)", "The", self.stem + self.suffix)

    def part(self, name: str) -> "_Hint":
        return _Hint(f"{self}{name}")


class Declarations:
    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._namespace = Namespace(RESERVED_TYPES)
        self._declared: list[Class | Alias] = []
        self._classes: dict[int, str] = {}
        self._problems = Problems()
        roots = list(self._roots())
        self.names = {key: self._namespace.claim(str(hint)) for key, hint, _ in roots}
        """The Python name of each type and message, by the name that a `Ref` uses."""
        checked = [one for one in reachable(spec, [shape for *_, shape in roots]) if one.checks]
        self._under_checks = set(map(id, reachable(spec, checked)))
        self._lower_case = {name for name in self.names.values() if name.islower()}
        for key, hint, shape in roots:
            with self._problems.collect():
                self._declare(self.names[key], hint, shape)
        self.of_http = self._annotate_http()
        """The annotation of each HTTP body, parameter and request header, by the `id` of its shape."""
        for side in SIDES:
            members = tuple(Ref(name=message.reference) for message in spec.messages(side).values())
            tag = None if spec.transport.envelope or len(members) < 2 else spec.transport.discriminator
            frames = Union(
                members=members, discriminator=tag, description=f"Any frame that the {side} sends."
            )
            self._declare(FRAME_UNIONS[side], _Hint(""), frames)
        self._problems.raise_any()

    def in_order(self) -> list[Class | Alias]:
        """As the spec has them, except that an alias waits for what it names. A class need not."""
        placed: dict[str, Class | Alias] = {}
        waiting: list[Alias] = []
        for item in self._declared:
            if isinstance(item, Alias):
                waiting.append(item)
            else:
                placed[item.name] = item
            while ready := next((alias for alias in waiting if alias.needs <= placed.keys()), None):
                placed[ready.name] = ready
                waiting = [alias for alias in waiting if alias is not ready]
        return [*placed.values(), *(replace(alias, is_recursive=True) for alias in waiting)]

    def _roots(self) -> Iterator[tuple[str, _Hint, Shape]]:
        for name, named in self._spec.types.items():
            yield name, _Hint(name if name.isidentifier() and name[0] != "_" else pascal(name)), named.shape
        for side in SIDES:
            for message in self._spec.messages(side).values():
                yield (
                    message.reference,
                    _Hint(pascal(message.name) or "Unnamed", _SUFFIX[side]),
                    message.shape,
                )
                if message.result is not None:
                    yield (
                        f"result of {message.reference}",
                        _Hint(pascal(message.name), "Result"),
                        message.result,
                    )
        seen: set[int] = set()
        for key, hint, shape in self._http():
            if not isinstance(shape, Ref | Scalar) and id(shape) not in seen:
                seen.add(id(shape))
                yield key, hint, shape
        for contract in self._spec.contracts.values():
            if contract.params and not contract.traits:
                params = Record(fields=contract.params)
                yield f"Params of {contract.name}", _Hint(pascal(contract.name), "Params"), params

    def _http(self) -> Iterator[tuple[str, _Hint, Shape]]:
        """The bodies of contracts and webhooks. One that comes from a trait or `under` is given again."""
        for contract in self._spec.contracts.values():
            shapes = {"Body": contract.body.shape if contract.body else None}
            for status, body in contract.responses.items():
                shapes[f"Response{status}"] = body.shape
                shapes[f"Stream{status}"] = body.stream.shape if body.stream else None
            for suffix, shape in shapes.items():
                if shape is not None:
                    yield f"{suffix} of {contract.name}", _Hint(pascal(contract.family), suffix), shape
        for name, webhook in self._spec.webhooks.items():
            if webhook.body.shape:
                yield f"Webhook of {name}", _Hint(pascal(name), "Webhook"), webhook.body.shape

    def _annotate_http(self) -> dict[int, str]:
        spec = self._spec
        fields = [one for each in spec.contracts.values() for one in (*each.params, *each.request_headers)]
        fields += [one for each in spec.webhooks.values() for one in each.headers]
        found: dict[int, str] = {}
        for key, hint, shape in (*self._http(), *(("", _Hint(pascal(f.name)), f.shape) for f in fields)):
            if id(shape) not in found:
                with self._problems.collect():
                    found[id(shape)] = self.names.get(key) or self._annotation(shape, hint, set())
        return found

    def _declare(self, name: str, hint: _Hint, shape: Shape) -> None:
        if isinstance(shape, Record):
            self._declare_class(name, shape)
            return
        needs: set[str] = set()
        text = "Never" if name in FRAME_UNIONS.values() and not alternatives(self._spec, shape) else None
        text = text or self._annotation(shape, hint, needs)
        # `None | None` is an error at run time, so an alias is never a bare `None`.
        self._declared.append(Alias(name, shape, "Literal[None]" if text == "None" else text, needs))

    def _declare_class(self, name: str, record: Record) -> None:
        self._classes[id(record)] = name
        names = self._attributes(record)
        found = []
        for one in record.fields:
            text = self._annotation(one.shape, _Hint(name).part(pascal(one.name) or "Field"), set())
            found.append(Attribute(names[one.name], one, text, self._constant(one)))
        self._declared.append(Class(name, record, found, annotations.limits(record)))

    def _attributes(self, record: Record) -> dict[str, str]:
        return attributes((one.name for one in record.fields), self._lower_case)

    def _annotation(self, shape: Shape, hint: _Hint, needs: set[str]) -> str:
        """Declares a class for each record inside `shape`, and adds each name that it uses to `needs`."""
        metadata = []
        match shape:
            case Scalar():
                return annotations.annotated(*annotations.scalar(shape))
            case Record():
                if id(shape) not in self._classes:
                    self._declare_class(self._namespace.claim(str(hint)), shape)
                needs.add(self._classes[id(shape)])
                return self._classes[id(shape)]
            case Ref():
                needs.add(base := self.names[shape.name])
            case Array():
                base = f"list[{self._annotation(shape.items, hint.part('Item'), needs)}]"
            case Map():
                base = f"dict[StrictStr, {self._annotation(shape.values, hint.part('Value'), needs)}]"
            case Tuple():
                items = [
                    self._annotation(one, hint.part(f"Item{n}"), needs)
                    for n, one in enumerate(shape.items, 1)
                ]
                base = f"tuple[{', '.join(items) or '()'}]"
            case Union(members=()):
                base, metadata = "Any", ["Where(enum=[])"]
            case Union():
                members = [
                    self._annotation(one, self._variant(shape, one, hint), needs) for one in _members(shape)
                ]
                base = " | ".join(sorted(dict.fromkeys(members), key=lambda text: text == "None"))
                metadata = self._dispatch(shape) or self._order(shape, members)
        return annotations.annotated(base, metadata + annotations.limits(shape))

    def _variant(self, union: Union, member: Shape, hint: _Hint) -> _Hint:
        key = union.discriminator
        if key is not None and (tags := tag_values(self._spec, member, key)):
            tag = tags[0]
            if isinstance(tag, bool):
                label = pascal(key) if tag else f"Not{pascal(key)}"
            else:
                label = pascal(tag) if isinstance(tag, str) else pascal(f"{key} {tag}")
            return _Hint(hint.stem + (label or "Variant"), hint.suffix)
        others = [one for one in union.members if isinstance(one, Record) and one is not member]
        if isinstance(member, Record) and others:
            own = (one.name for one in member.fields if not any(other.field(one.name) for other in others))
            return _Hint(hint.stem + (pascal(next(own, "")) or "Variant"), hint.suffix)
        return hint

    def _dispatch(self, union: Union) -> list[str]:
        """What picks a member by its tag. With nothing, pydantic tries each, to the same verdict."""
        key = union.discriminator
        if key is None or len(union.members) < 2 or not is_told_apart(union):
            return []
        records = [one for one in alternatives(self._spec, union) if isinstance(one, Record)]
        tags = [one for record in records for one in record.fields if one.name == key]
        names = {self._attributes(record)[key] for record in records}
        if len(names) > 1 or not all(map(self._constant, tags)):
            return []
        are_distinct = len({self._constant(tag) for tag in tags}) == len(tags)
        if names == {key} and are_distinct and all(_is_plain_string(tag.shape) for tag in tags):
            return [f"Field(discriminator={annotations.source(key)})"]
        return [f"Tagged({annotations.source(key)}, {annotations.source(names.pop())})"]

    def _order(self, union: Union, members: list[str]) -> list[str]:
        """To a check, a number has the type given by the first member that fits, not by the best."""
        if id(union) not in self._under_checks or len(set(members) - {"None"}) < 2:
            return []
        inside = reachable(self._spec, [union])
        has_number = any(isinstance(one, Scalar) and one.kind == "number" for one in inside)
        return ["FirstFit()"] if has_number else []

    def _constant(self, one: Field) -> tuple[Any, ...]:
        choices = annotations.literal_choices(self._spec.resolve(one.shape))
        return tuple(choices) if one.required and len(choices) == 1 and choices != [None] else ()


def _members(union: Union) -> Iterator[Shape]:
    """`(A | null) | B` is `A | null | B`."""
    for member in union.members:
        says_more = union.discriminator is not None or member.keywords or member.checks
        if isinstance(member, Union) and member.members and member.discriminator is None and not says_more:
            yield from _members(member)
        else:
            yield member


def _is_plain_string(shape: Shape) -> bool:
    return isinstance(shape, Scalar) and shape.kind == "string" and not annotations.scalar(shape)[1]
