"""Reads fields and named types into shapes."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from types import MappingProxyType

from sessionwire.spec.nodes import Node
from sessionwire.spec.problems import Location, Problems, SpecError, mistake, suggest
from sessionwire.spec.read.applicators import APPLICATORS, Applicators
from sessionwire.spec.read.derived import DERIVING
from sessionwire.spec.read.intersection import ANY, NOTHING
from sessionwire.spec.read.keywords import KEYWORDS, UNSUPPORTED, read_checks, read_deprecated, read_keywords
from sessionwire.spec.read.records import BROKEN, MAX_CHAIN, Records
from sessionwire.spec.read.type_expressions import SCALARS, kind_for, literal, parse_type
from sessionwire.spec.shapes import Array, Field, Map, Record, Scalar, Shape, Tuple, Union

_FORMS = ("type", "$ref", "fields", "extends", "variants")
SHAPE_KEYS = (
    *_FORMS,
    "discriminator",
    "strict",
    "description",
    "examples",
    "deprecated",
    "checks",
    "syntax",
    "trimmed",
    *DERIVING,
    *KEYWORDS,
    *APPLICATORS,
)
_SAYS_WHAT = {*_FORMS, *APPLICATORS, "enum", "const", "syntax"}
_CONTAINERS: dict[object, Shape] = {"array": Array(items=ANY), "object": Map(values=ANY)}
_OTHER_WORDS = {
    **dict.fromkeys(["str", "text"], "string"),
    **dict.fromkeys(["int", "long"], "integer"),
    **dict.fromkeys(["float", "double"], "number"),
    **dict.fromkeys(["array", "list"], "T[]"),
    **dict.fromkeys(["object", "dict"], "map<any>"),
    "bool": "boolean",
    "unknown": "any",
}


class ShapeReader:
    """Named shapes are read on demand, so a type may extend one that is declared later or elsewhere."""

    def __init__(self, problems: Problems) -> None:
        self.problems = problems
        self.records = Records(self)
        self.written: dict[int, tuple[Shape, Mapping[str, Node]]] = {}
        """Each shape given as a mapping, with its keys, for the checks that need the whole spec."""
        self.follow_ref: Callable[[Node], Shape] = lambda node: BROKEN
        self.out_of_reach: Mapping[str, str] = {}
        """For each type of another endpoint, why it cannot be used here."""
        self.defaulted: set[str] = set()
        """The named types that state a `default`."""
        self._declared: dict[str, Callable[[], Shape]] = {}
        self._shapes: dict[str, Shape] = {}
        self._reading: list[str] = []
        self._waiting: list[Callable[[], None]] = []

    def declare(self, name: str, read: Callable[[], Shape]) -> None:
        self._declared[name] = read

    def is_declared(self, name: str) -> bool:
        return name in self._declared

    def named(self, name: str, at: Location) -> Shape:
        if name not in self._shapes:
            if name in self._reading:
                cycle = " → ".join([*self._reading[self._reading.index(name) :], name])
                raise mistake(at, "type-cycle", f"`{name}` is built from itself: {cycle}")
            if len(self._reading) > MAX_CHAIN:
                raise mistake(at, "too-deep", f"at most {MAX_CHAIN} types may be built on one another")
            self._reading.append(name)
            shape: Shape = BROKEN
            with self.problems.collect():
                shape = self._declared[name]()
            self._shapes[self._reading.pop()] = shape
            self._run_waiting()
        return self._shapes[name]

    def once_read(self, check: Callable[[], None]) -> None:
        """Run a check that follows names, as soon as no type is half read."""
        self._waiting.append(check)
        self._run_waiting()

    def _run_waiting(self) -> None:
        while self._waiting and not self._reading:
            with self.problems.collect():
                self._waiting.pop()()

    def subschema(self, node: Node) -> Shape:
        """A shape where JSON Schema expects a schema, so it may be `true` or `false`, or name no type."""
        if isinstance(node.value, bool):
            return ANY if node.value else NOTHING
        if node.is_mapping and not any(entry.name in _SAYS_WHAT for entry in node.entries()):
            return self.from_keys({"type": Node("any", node.at), **self.keys(node)}, node.at)
        return self.shape(node)

    def shape(self, node: Node, also: Collection[str] = ()) -> Shape:
        """A type expression, or a mapping. Mistakes are recorded, never raised."""
        with self.problems.collect():
            return (
                self.from_keys(self.keys(node, also), node.at) if node.is_mapping else self._expression(node)
            )
        return BROKEN

    def keys(self, node: Node, also: Collection[str] = ()) -> dict[str, Node]:
        """The keys of a shape's mapping. A bare type expression counts as its `type`."""
        if not node.is_mapping:
            return {} if node.is_blank else {"type": node}
        supported = {}
        for entry in node.entries():
            if hint := UNSUPPORTED.get(entry.name):
                self.problems.add(
                    entry.key.at, "unsupported-keyword", f"`{entry.name}` is not used here; {hint}"
                )
            else:
                supported[entry.name] = entry
        keys = Node(supported, node.at).keyed(self.problems, (*SHAPE_KEYS, *also))
        if not keys.keys() & _SAYS_WHAT and any(
            entry.name not in keys and not entry.name.startswith("x-") for entry in node.entries()
        ):
            raise SpecError([])  # The key that would have said what this is has just been reported.
        return keys

    def from_keys(self, keys: Mapping[str, Node], at: Location, *, record: bool = False) -> Shape:
        """With `record`, a mapping that names no type is a record without fields."""
        return self.remember(self.annotate(self.structure(keys, at, record=record), keys), keys)

    def structure(self, keys: Mapping[str, Node], at: Location, *, record: bool = False) -> Shape:
        if keys.keys().isdisjoint(APPLICATORS):
            return self._form(keys, at, record)
        rest = {name: node for name, node in keys.items() if name != "strict"}
        before = len(self.problems.found)
        base = self._form(rest, at, record) if keys.keys() & {*_FORMS, "discriminator"} else ANY
        if len(self.problems.found) > before:
            return BROKEN
        return self.records.with_strictness(Applicators(self, keys, at).narrow(base), keys)

    def _form(self, keys: Mapping[str, Node], at: Location, record: bool) -> Shape:
        forms = [form for form in _FORMS if form in keys]
        if len(forms) > 1 and forms[0] in ("type", "$ref"):
            if forms[0] == "$ref" or forms[1] == "$ref" or keys["type"].value != "object":
                message = f"`{forms[0]}` cannot go with `{forms[1]}`; to add fields to a type, use `extends`"
                raise keys[forms[0]].error("conflicting-keys", message)
            del forms[0]
        for name in DERIVING if "extends" not in keys else ():
            if name in keys:
                raise keys[name].error(
                    "missing-key", f"`{name}` acts on inherited fields, so it needs `extends`"
                )
        if "variants" in keys or "discriminator" in keys:
            return self.records.tagged_union(keys, at)
        if forms == ["type"] or forms == ["$ref"]:
            shape = self._type(keys["type"]) if "type" in keys else self.follow_ref(keys["$ref"])
            return self.records.with_strictness(shape, keys)
        if forms or record or "strict" in keys:
            return self.records.with_strictness(self.records.record(keys, at), keys)
        if "const" in keys or "enum" in keys:
            values = [keys["const"].plain()] if "const" in keys else [n.plain() for n in keys["enum"].items()]
            return Scalar(kind=kind_for(values), at=at)
        if "syntax" in keys:
            return Scalar(kind="string", at=at)
        raise mistake(at, "missing-key", "say what this is, with `type`, `fields`, `enum` or `const`")

    def annotate(self, shape: Shape, keys: Mapping[str, Node]) -> Shape:
        if shape is BROKEN:
            return shape
        keywords = read_keywords(keys, self.problems)
        if shape.keywords.keys() & keywords.keys():
            shape = shape if isinstance(shape, Record) else Union(members=(shape,), at=shape.at)
        shape = replace(shape, keywords=MappingProxyType({**shape.keywords, **keywords}))
        if "checks" in keys:
            shape = replace(shape, checks=shape.checks + read_checks(keys["checks"], self.problems))
        with self.problems.collect():
            shape = replace(shape, description=describe(keys) or shape.description)
        with self.problems.collect():
            if "deprecated" in keys:
                shape = replace(shape, deprecated=read_deprecated(keys["deprecated"]))
        with self.problems.collect():
            if "examples" in keys:
                shape = replace(shape, examples=tuple(item.plain() for item in keys["examples"].items()))
        return shape

    def fields(self, node: Node) -> tuple[Field, ...]:
        found: dict[str, Field] = {}
        for entry in node.entries():
            # `a?` is optional, and `a??` is the required field whose name is `a?`.
            stem = entry.name.rstrip("?")
            pairs, optional = divmod(len(entry.name) - len(stem), 2)
            name = stem + "?" * pairs
            if name in found:
                self.problems.add(entry.key.at, "duplicate-key", f"the field `{name}` is already declared")
            found[name] = Field(name, self.shape(entry.value), required=not optional)
        return tuple(found.values())

    def remember(self, shape: Shape, keys: Mapping[str, Node]) -> Shape:
        self.written[id(shape)] = (shape, keys)
        return shape

    def _type(self, node: Node) -> Shape:
        if node.is_mapping:
            raise node.error(
                "wrong-kind", "`type` takes a type expression; a field named `type` goes in `fields`"
            )
        if isinstance(node.value, str) and node.value in _CONTAINERS and node.value not in self._declared:
            return replace(_CONTAINERS[node.value], at=node.at)
        if node.is_list and _could_be_a_choice(node):
            raise node.error("ambiguous-type", 'write `T | null` for a choice, or "[T, null]" for a tuple')
        return self._expression(node)

    def _expression(self, node: Node) -> Shape:
        if node.is_blank:
            raise node.error("missing-type", "a type is missing here")
        if node.is_list:
            if len(node.items()) < 2:
                raise node.error("ambiguous-type", 'write `T[]` for an array, or "[T]" for a tuple of one')
            return Tuple(items=tuple(map(self.shape, node.items())), at=node.at)
        if node.value is None:
            return Scalar(kind="null", at=node.at)
        if not isinstance(node.value, str):
            return literal(node.value, node.at)
        before = len(self.problems.found)
        shape = parse_type(node, self._check_name)
        return shape if len(self.problems.found) == before else BROKEN

    def _check_name(self, name: str, at: Location) -> None:
        if name in SCALARS or name in self._declared:
            return
        if at.source_line[max(at.column - 2, 0) :].startswith(f"'{name}'"):
            hint = f"; YAML drops single quotes, so write the literal as \"'{name}'\""
        elif name in self.out_of_reach:
            hint = f"; {self.out_of_reach[name]}"
        elif name.endswith("?"):
            hint = "; `?` goes after the field's name"
        elif name in _OTHER_WORDS:
            hint = f"; did you mean `{_OTHER_WORDS[name]}`?"
        else:
            hint = suggest(name, [*SCALARS, *self._declared])
        self.problems.add(at, "unknown-type", f"unknown type `{name}`{hint}")


def _could_be_a_choice(node: Node) -> bool:
    """In JSON Schema, `type: [string, integer]` is a choice; as a type expression it is a tuple."""
    names = [item.written for item in node.items()]
    return "null" in names or len(set(names) & {*SCALARS, *_CONTAINERS}) == len(names) > 1


def describe(keys: Mapping[str, Node]) -> str:
    node = keys.get("description")
    return "" if node is None or node.value is None else node.wording().strip()
