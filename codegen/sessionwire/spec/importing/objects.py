"""AsyncAPI's objects, with `$ref` followed and traits merged. One that cannot be read is noted, and empty."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from sessionwire.spec.importing.draft import Draft
from sessionwire.spec.read.schema_documents import Steps, Target, keys_of


class Objects:
    def __init__(self, draft: Draft, *, traits_win: bool) -> None:
        """In AsyncAPI 2 a trait overrides what its owner says; in 3 it does not."""
        self._draft = draft
        self._traits_win = traits_win

    def open(self, target: Target) -> "Object":
        owner = self._follow(target)
        if "traits" not in owner.keys or not owner.keys["traits"].node.is_list:
            return owner
        inherited: dict[str, Target] = {}
        for trait in _items(owner.keys["traits"]):
            inherited |= self._follow(trait).keys
        keys = {**owner.keys, **inherited} if self._traits_win else {**inherited, **owner.keys}
        return Object(self, owner.target, keys)

    def _follow(self, target: Target) -> "Object":
        seen = set()
        with self._draft.notes.collect():
            while ref := keys_of(target.node).get("$ref"):
                if (target.file, target.steps) in seen:
                    raise ref.error("bad-ref", "this `$ref` leads back to itself")
                seen.add((target.file, target.steps))
                target = self._draft.importer.documents.locate(ref)
            keys = {
                one.name: Target(target.file, (*target.steps, one.name), one.value)
                for one in target.node.entries()
            }
            return Object(self, target, keys)
        return Object(self, target, {})


@dataclass(frozen=True, eq=False)
class Object:
    reader: Objects
    target: Target
    keys: Mapping[str, Target]

    @property
    def identity(self) -> tuple[str, Steps]:
        return self.target.file, self.target.steps

    def text(self, key: str) -> str:
        node = self.keys[key].node if key in self.keys else None
        return "" if node is None or node.value is None else node.written

    def data(self, key: str) -> Any:
        return self.keys[key].node.plain()

    def prose(self) -> str:
        parts = (self.text("summary").strip(), self.text("description").strip())
        return "\n\n".join(dict.fromkeys(filter(None, parts))) or self.text("title")

    def object(self, key: str) -> "Object":
        return self.reader.open(self.keys[key]) if key in self.keys else Object(self.reader, self.target, {})

    def objects(self) -> "dict[str, Object]":
        return {key: self.object(key) for key in self.keys if not key.startswith("x-")}

    def listed(self, key: str) -> "list[Object]":
        return list(map(self.reader.open, _items(self.keys[key]))) if key in self.keys else []


def _items(target: Target) -> list[Target]:
    nodes = target.node.one_or_more()
    return [Target(target.file, (*target.steps, str(index)), node) for index, node in enumerate(nodes)]
