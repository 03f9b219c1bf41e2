"""What can be settled only once every name is known: cycles, sizes and the tags of unions."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from graphlib import CycleError, TopologicalSorter
from types import MappingProxyType
from typing import TypeVar

from sessionwire.spec.model import Body, Contract, Message, Spec, Webhook
from sessionwire.spec.problems import Problems, mistake
from sessionwire.spec.read.records import BROKEN
from sessionwire.spec.shapes import Field, Record, Ref, Shape, Union
from sessionwire.spec.traverse import alternatives, children, map_children, tag_key, tag_values

MAX_PARTS = 20_000
MAX_HEIGHT = 100

Key = TypeVar("Key")
Value = TypeVar("Value")


def break_cycles(shapes: Mapping[str, Shape], problems: Problems) -> dict[str, Shape]:
    """Refuse `A: B` with `B: A | null`: recursion has to pass through a field, an item or a value."""
    sound = dict(shapes)
    while True:
        try:
            TopologicalSorter({name: _bare_names(shape) for name, shape in sound.items()}).prepare()
        except CycleError as error:
            cycle = error.args[1][::-1]
            message = f"`{cycle[0]}` is defined as itself: {' → '.join(cycle)}"
            problems.add(sound[cycle[0]].at, "type-cycle", message)
            sound[cycle[0]] = BROKEN
        else:
            return sound


def _bare_names(shape: Shape) -> list[str]:
    if isinstance(shape, Union):
        return [name for member in shape.members for name in _bare_names(member)]
    return [shape.name] if isinstance(shape, Ref) else []


class Linker:
    """Gives each union its discriminator, if it has one."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._linked: dict[int, tuple[Shape, Shape]] = {}
        self._sizes: dict[int, tuple[int, int]] = {}

    def shape(self, shape: Shape) -> Shape:
        if id(shape) not in self._linked:
            linked = map_children(shape, self.shape)
            if isinstance(linked, Union) and linked.discriminator is None:
                linked = replace(linked, discriminator=self._discriminator(linked))
            self._measure(linked)
            self._linked[id(shape)] = (shape, linked)
        return self._linked[id(shape)][1]

    def spec(self) -> Spec:
        spec = self._spec
        return replace(
            spec,
            types=_each(spec.types, lambda named: replace(named, shape=self.shape(named.shape))),
            commands=_each(spec.commands, self._message),
            events=_each(spec.events, self._message),
            contracts=_each(spec.contracts, self._contract),
            webhooks=_each(spec.webhooks, self._webhook),
        )

    def _measure(self, shape: Shape) -> None:
        """`extends` copies fields, so a few lines can stand for a shape too large to write out."""
        inside = [self._sizes[id(child)] for child in children(shape)]
        parts = 1 + sum(count for count, _ in inside)
        height = 1 + max((height for _, height in inside), default=0)
        if parts > MAX_PARTS or height > MAX_HEIGHT:
            limits = f"{MAX_PARTS:,} parts or {MAX_HEIGHT} levels"
            raise mistake(shape.at, "too-large", f"with `extends` written out, this type has over {limits}")
        self._sizes[id(shape)] = (parts, height)

    def _discriminator(self, union: Union) -> str | None:
        first = next(iter(alternatives(self._spec, union)), None)
        if len(union.members) < 2 or not isinstance(first, Record):
            return None
        for field in first.fields:
            tags = [tag_values(self._spec, member, field.name) for member in union.members]
            keys = [tag_key(tag) for values in tags for tag in values]
            if all(tags) and len(set(keys)) == len(keys):
                return field.name
        return None

    def _message(self, message: Message) -> Message:
        result = message.result and self.shape(message.result)
        return replace(message, shape=self.shape(message.shape), result=result)

    def _contract(self, contract: Contract) -> Contract:
        return replace(
            contract,
            params=self._fields(contract.params),
            headers=self._fields(contract.headers),
            body=contract.body and self._body(contract.body),
            responses=_each(contract.responses, self._body),
        )

    def _webhook(self, webhook: Webhook) -> Webhook:
        return replace(webhook, headers=self._fields(webhook.headers), body=self._body(webhook.body))

    def _body(self, body: Body) -> Body:
        return replace(
            body,
            shape=body.shape and self.shape(body.shape),
            headers=self._fields(body.headers),
            stream=body.stream and replace(body.stream, shape=self.shape(body.stream.shape)),
        )

    def _fields(self, fields: tuple[Field, ...]) -> tuple[Field, ...]:
        return tuple(replace(field, shape=self.shape(field.shape)) for field in fields)


def _each(items: Mapping[Key, Value], change: Callable[[Value], Value]) -> Mapping[Key, Value]:
    return MappingProxyType({key: change(value) for key, value in items.items()})
