"""Builds records from one another: `extends`, `variants` and their tags, and `strict`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from types import MappingProxyType
from typing import TYPE_CHECKING

from sessionwire.spec.nodes import Node
from sessionwire.spec.problems import Location, SpecError, mistake, suggest
from sessionwire.spec.read.derived import DERIVING, derive
from sessionwire.spec.read.keywords import KEYWORDS
from sessionwire.spec.read.type_expressions import literal
from sessionwire.spec.shapes import Field, Record, Ref, Scalar, Shape, Union

if TYPE_CHECKING:
    from sessionwire.spec.read.shapes import ShapeReader

BROKEN = Scalar(kind="any")
"""Stands in for a shape whose mistake has been reported, so that it causes no further ones."""

MAX_CHAIN = 32
MAX_VARIANTS = 1000


class Records:
    def __init__(self, reader: "ShapeReader") -> None:
        self._reader = reader

    def record(self, keys: Mapping[str, Node], at: Location) -> Shape:
        shape: Shape = Record(fields=self._reader.fields(keys["fields"]) if "fields" in keys else (), at=at)
        bases: Sequence[Node] = keys["extends"].one_or_more() if "extends" in keys else ()
        inherited: set[str] = set()
        before = len(self._reader.problems.found)
        for base in reversed(bases):
            with self._reader.problems.collect():
                shape = self._inherit(self._derived(base, keys, inherited), shape, base.at)
        for name in keys["omit"].one_or_more() if "omit" in keys and inherited else ():
            if len(self._reader.problems.found) == before and name.text() not in inherited:
                hint = suggest(name.text(), inherited)
                raise name.error("unknown-field", f"no field `{name.text()}` is inherited{hint}")
        return shape

    def tagged_union(self, keys: Mapping[str, Node], at: Location) -> Shape:
        for name, partner in (("variants", "discriminator"), ("discriminator", "variants")):
            if name not in keys:
                raise keys[partner].error("missing-key", f"`{partner}` needs `{name}` beside it")
        key = keys["discriminator"].text()
        shared = self.with_strictness(self.record(keys, at), keys)
        entries = list(keys["variants"].entries())
        if not entries:
            raise keys["variants"].error("bad-value", "`variants` needs at least one entry")
        members = []
        for entry in entries:
            with self._reader.problems.collect():
                own = self._reader.keys(entry.value)
                variant = self._inherit(
                    shared, self._reader.structure(own, entry.key.at, record=True), entry.key.at
                )
                variant = self.tagged(self.with_strictness(variant, own), key, entry.key)
                variant = complete_examples(self._reader.annotate(variant, own), {key: entry.key.value})
                members.append(self._reader.remember(variant, own))
        if len(members) < len(entries):
            return BROKEN
        return Union(members=tuple(members), discriminator=key, at=at)

    def tagged(self, shape: Shape, key: str, tag: Node) -> Shape:
        """Give each record of `shape` the constant field `key`, ahead of its others."""

        def add_tag(record: Record) -> Shape:
            constant = literal(tag.value, tag.at)
            if declared := record.field(key):
                keywords = declared.shape.keywords
                allowed = [keywords["const"]] if "const" in keywords else keywords.get("enum", [tag.value])
                if tag.value not in allowed or not self._may_hold(declared.shape, constant.kind):
                    message = f"`{key}` is the tag, which here is `{tag.written}`; rename or drop this field"
                    self._reader.problems.add(declared.shape.at, "tag-conflict", message)
                constant = replace(constant, description=declared.shape.description)
            others = (field for field in record.fields if field.name != key)
            record = replace(record, fields=(Field(key, constant, required=True), *others))
            return complete_examples(record, {key: tag.value})

        def complete_unions(current: Shape) -> Shape:
            if not isinstance(current, Union):
                return current
            whole = replace(current, members=tuple(map(complete_unions, current.members)))
            return self._succeed(current, complete_examples(whole, {key: tag.value}))

        return complete_unions(self.each_record(shape, tag.at, add_tag))

    def with_strictness(self, shape: Shape, keys: Mapping[str, Node]) -> Shape:
        if "strict" not in keys:
            return shape
        strict = keys["strict"].boolean()
        return self.each_record(shape, keys["strict"].at, lambda record: replace(record, strict=strict))

    def each_record(self, shape: Shape, at: Location, change: Callable[[Record], Shape]) -> Shape:
        """A copy of a record, or of a union of records, with `change` applied to each."""
        budget = iter(range(MAX_VARIANTS))

        def visit(current: Shape, trail: tuple[str, ...]) -> Shape:
            if next(budget, None) is None or len(trail) > MAX_CHAIN:
                raise mistake(
                    at, "too-large", f"this has over {MAX_VARIANTS:,} variants, or they nest too deep"
                )
            if isinstance(current, Ref):
                if current.name in trail:
                    raise SpecError([])  # Reported with the other cycles, once all types are read.
                inner = visit(self._reader.named(current.name, at), (*trail, current.name))
                keywords = MappingProxyType({**inner.keywords, **current.keywords})
                description = current.description or inner.description
                return replace(
                    inner, keywords=keywords, checks=inner.checks + current.checks, description=description
                )
            if trail and current is not BROKEN:
                current = replace(
                    current, examples=()
                )  # They are examples of the named type, not of the copy.
            if isinstance(current, Union):
                members = tuple(visit(member, trail) for member in current.members)
                return self._succeed(current, replace(current, members=members))
            if isinstance(current, Record):
                return self._succeed(current, change(current))
            if current is BROKEN:
                raise SpecError([])
            what = f"`{trail[-1]}`" if trail else "this"
            raise mistake(at, "not-a-record", f"{what} must be a type with `fields`, or a union of them")

        return visit(shape, ())

    def _succeed(self, old: Shape, new: Shape) -> Shape:
        """A variant's examples are judged once it has every tag, including those of what encloses it."""
        if old.examples and new.examples and id(old) in self._reader.written:
            self._reader.remember(new, self._reader.written.pop(id(old))[1])
        return new

    @staticmethod
    def _may_hold(shape: Shape, kind: str) -> bool:
        return shape.kind in (kind, "any") if isinstance(shape, Scalar) else isinstance(shape, Ref | Union)

    def _derived(self, base: Node, keys: Mapping[str, Node], inherited: set[str]) -> Shape:
        """A base after `omit`, `partial` and `filled`. Adds the names of its fields to `inherited`."""
        shape = self._reader.shape(base)
        if keys.keys().isdisjoint(DERIVING):
            return shape
        omitted = {name.text() for name in keys["omit"].one_or_more()} if "omit" in keys else set()
        partial, filled = (name in keys and keys[name].boolean() for name in ("partial", "filled"))
        if partial and filled:
            raise keys["filled"].error("conflicting-keys", "`filled` cannot go with `partial`")

        def change(record: Record) -> Shape:
            inherited.update(field.name for field in record.fields)
            if partial or filled:
                record = replace(record, fields=tuple(map(self._with_own_default, record.fields)))
            defaulted = {field.name for field in record.fields if "default" in field.shape.keywords}
            return derive(record, omitted, partial, defaulted if filled else set())

        return self.each_record(shape, base.at, change)

    def _with_own_default(self, field: Field) -> Field:
        """A default that comes from the field's type can be dropped only from a copy of that type."""
        shape = field.shape
        if field.required or not isinstance(shape, Ref) or shape.name not in self._reader.defaulted:
            return field
        if shape.keywords.keys() - {"default"} or shape.checks:
            raise mistake(shape.at, "conflicting-keys", f"move the `default` of `{shape.name}` to this field")
        copy = self._reader.named(shape.name, shape.at)
        return replace(field, shape=replace(copy, description=shape.description or copy.description))

    def _inherit(self, base: Shape, own: Shape, at: Location) -> Shape:
        """Extending a union extends each of its members."""

        def extend(parent: Record) -> Shape:
            merged = self.each_record(own, at, lambda child: _merge(parent, child))
            return replace(merged, description=merged.description or _variant_text(base, parent))

        shape = self.each_record(base, at, extend)
        return replace(shape, description=own.description, deprecated=own.deprecated, at=own.at)


def complete_examples(shape: Shape, implied: Mapping[str, object]) -> Shape:
    """Add the fields that an example may leave out because its place implies them."""
    examples = tuple({**implied, **one} if isinstance(one, dict) else one for one in shape.examples)
    return replace(shape, examples=examples) if examples else shape


def _variant_text(base: Shape, parent: Record) -> str:
    return "" if isinstance(base, Record) else parent.description


def _merge(parent: Record, child: Record) -> Record:
    fields = {field.name: field for field in (*parent.fields, *child.fields)}
    limits = {name: value for name, value in parent.keywords.items() if KEYWORDS[name][1]}
    return replace(
        child,
        fields=tuple(fields.values()),
        strict=parent.strict or child.strict,
        keywords=MappingProxyType({**limits, **child.keywords}),
        checks=parent.checks + child.checks,
    )
