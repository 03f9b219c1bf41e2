"""Shapes as TypeScript functions that return the first fault in a value, and allocate nothing otherwise."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from sessionwire.emit.python.names import Namespace, pascal
from sessionwire.emit.typescript.analysis import EVERY_KIND, describe, either, is_primitive, kinds, tags
from sessionwire.emit.typescript.cel import compile_check
from sessionwire.emit.typescript.declarations import Declaration, Declarations
from sessionwire.emit.typescript.limits import choices, kind_of, limits
from sessionwire.emit.typescript.readers import Readers
from sessionwire.emit.typescript.source import block, indent, literal, member, when
from sessionwire.spec.model import Spec
from sessionwire.spec.shapes import Array, Field, Map, Record, Ref, Scalar, Shape, Tuple, Union
from sessionwire.spec.traverse import reachable

# For each kind of value, the condition for being one, and for not being one.
_IS = {
    "string": ('typeof {} === "string"', 'typeof {} !== "string"'),
    "boolean": ('typeof {} === "boolean"', 'typeof {} !== "boolean"'),
    "null": ("{} === null", "{} !== null"),
    "number": ("isNumber({})", "!isNumber({})"),
    "integer": ("isInteger({})", "!isInteger({})"),
    "array": ("isArray({})", "!isArray({})"),
    "object": ("isObject({})", "!isObject({})"),
}
_INHERITED = {
    *("constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString"),
    *("toString", "valueOf", "__proto__", "__defineGetter__", "__defineSetter__"),
    *("__lookupGetter__", "__lookupSetter__"),
}


@dataclass(frozen=True)
class Place:
    """A value inside the function being written."""

    value: str
    path: tuple[str, ...]
    stem: str
    """Names the functions split off for the members of a union here."""
    variables: Namespace

    def inside(self, value: str, step: str, name: str = "") -> "Place":
        return replace(self, value=value, path=(*self.path, step), stem=self.stem + pascal(name))

    def refuse(self, helper: str, *args: str) -> str:
        return f"return {helper}({', '.join((*args, *self.path))});"

    def fault(self, reason: str) -> str:
        return self.refuse("fault", literal(reason))

    def expected(self, what: str) -> str:
        return self.refuse("expected", literal(what), self.value)

    def delegate(self, call: str) -> list[str]:
        return when(f"(found = {call})", self.refuse("within", "found") if self.path else "return found;")


class CheckWriter:
    def __init__(self, spec: Spec, declared: Declarations) -> None:
        self.spec = spec
        self.readers = Readers(spec, declared, lambda shape: self._function_for(shape, "Member"))
        self._split_off: dict[int, str] = {}
        self.declared = declared
        self.functions: list[str] = []
        self.uses_cel = False
        self._names = Namespace({"Command", "ServerEvent"})
        self._names.taken.update(item.stem for item in declared)

    def declare(self, item: Declaration) -> None:
        self._function(item.stem, item.shape, "export ")

    def dispatch(
        self, stem: str, field: str, messages: Mapping[str, Declaration], untagged: str | None
    ) -> None:
        """The check of a whole frame. `untagged` is the JSON-RPC response, which has no `field`."""
        tag = _read("value", field)
        body = ['if (!isObject(value)) return expected("an object", value);']
        if untagged:
            answers = f"{tag} === undefined && (value.result !== undefined || value.error !== undefined)"
            body += when(answers, f"return check{messages[untagged].stem}(value);")
        cases = []
        for name, item in messages.items():
            if name != untagged:
                cases += [f"case {literal(name)}:", f"  return check{item.stem}(value);"]
        known = literal("a known command" if stem == "Command" else "a known event")
        cases += ["default:", f"  return expected({known}, {tag}, {literal(field)});"]
        self._write(stem, [*body, *block(f"switch ({tag})", cases)], "export ")

    def _function(self, stem: str, shape: Shape, export: str = "") -> None:
        body = self._statements(shape, Place("value", (), stem, Namespace(())))
        if len(body) == 1 and body[0].startswith("if ((found = ") and body[0].endswith(")) return found;"):
            body = [f"return {body[0].removeprefix('if ((found = ').removesuffix(')) return found;')};"]
        else:
            scratch = any(line.lstrip().startswith("if ((found = ") for line in body)
            body = [*(["let found: Fault | undefined;"] if scratch else []), *body, "return undefined;"]
        self._write(stem, body, export)

    def _write(self, stem: str, body: list[str], export: str) -> None:
        value = "_value" if body == ["return undefined;"] else "value"
        head = f"{export}function check{stem}({value}: unknown): Fault | undefined"
        self.functions.append("\n".join(block(head, body)))

    def _function_for(self, shape: Shape, stem: str) -> str:
        if isinstance(shape, Ref) and not shape.keywords and not shape.checks:
            return f"check{self.declared[shape].stem}"
        if id(shape) not in self._split_off:
            self._split_off[id(shape)] = stem = self._names.claim(stem)
            self._function(stem, shape)
        return f"check{self._split_off[id(shape)]}"

    def _statements(self, shape: Shape, at: Place) -> list[str]:
        if mismatch := self._mismatch(shape, at.value):
            return when(mismatch, at.expected(describe(shape, self.declared)))
        lines = self._structure(shape, at) + self._limits(shape, at)
        if (values := choices(shape)) is not None:
            lines += when(
                f"!isAmong({at.value}, {literal(values)})", at.expected(describe(shape, self.declared))
            )
        for check in shape.checks:
            self.uses_cel = True
            converted = self.readers.needed(shape)
            subject = f"{self.readers.of(shape)}({at.value})" if converted else at.value
            holds = f"cel.holds({subject}, (self) => {compile_check(check, converted=converted)})"
            lines += when(f"!{holds}", at.fault(f"fails a check: {check.message}"))
        return lines

    def _mismatch(self, shape: Shape, value: str) -> str | None:
        """One condition for all that is wrong, if the shape is a plain scalar or a union of them."""
        if shape.checks or any(limits(shape, value)):
            return None
        values = choices(shape)
        if isinstance(shape, Union) and values is None:
            each = [self._mismatch(option, value) for option in shape.members]
            parts = [part for part in each if part]
            # TypeScript refuses a comparison that an earlier one has made pointless.
            distinct = sum(len(kinds(option, self.declared)) for option in shape.members)
            plain = len(parts) == len(each) and distinct == len(kinds(shape, self.declared))
            return " && ".join(parts) if plain else None
        if not isinstance(shape, Scalar):
            return None
        if values is None:
            return _IS[shape.kind][1].format(value) if shape.kind in _IS else None
        if not all(is_primitive(item) and _has_kind(item, shape) for item in values):
            return None
        return " && ".join(dict.fromkeys(f"{value} !== {_label(item)}" for item in values)) or None

    def _structure(self, shape: Shape, at: Place) -> list[str]:
        if isinstance(shape, Ref):
            return at.delegate(f"check{self.declared[shape].stem}({at.value})")
        if isinstance(shape, Union):
            return self._tagged(shape, at) or self._alternatives(shape, at)
        kind = _kind(shape)
        if kind not in _IS:
            return []
        wrong = _IS[kind][1].format(at.value)
        if isinstance(shape, Tuple):
            wrong += f" || {at.value}.length !== {len(shape.items)}"
        what = describe(replace(shape, keywords={}), self.declared)
        return when(wrong, at.expected(what)) + self._contents(shape, at)

    def _contents(self, shape: Shape, at: Place) -> list[str]:
        match shape:
            case Record():
                lines = [line for field in shape.fields for line in self._field(field, at)]
                return lines + (_no_other_fields(shape, at) if shape.strict else [])
            case Tuple():
                places = (at.inside(f"{at.value}[{i}]", str(i)) for i in range(len(shape.items)))
                return [line for body in map(self._statements, shape.items, places) for line in body]
            case Array():
                i, item = at.variables.claim("i"), at.variables.claim("item")
                body = self._statements(shape.items, at.inside(item, i, "item"))
                head = f"for (let {i} = 0; {i} < {at.value}.length; {i}++)"
                return block(head, [f"const {item} = {at.value}[{i}];", *body]) if body else []
            case Map():
                key, item = at.variables.claim("key"), at.variables.claim("item")
                body = self._statements(shape.values, at.inside(item, key, "value"))
                head = f"for (const {key} of Object.keys({at.value}))"
                return block(head, [f"const {item} = {at.value}[{key}];", *body]) if body else []
        return []

    def _field(self, field: Field, parent: Place) -> list[str]:
        value, setup = _read(parent.value, field.name), []
        if field.name in _INHERITED:
            variable = parent.variables.claim("field")
            value, setup = variable, [f"const {variable} = {value};"]
        at = parent.inside(value, literal(field.name), field.name)
        body = self._statements(field.shape, at)
        if field.required:
            # Any narrower shape already refuses `undefined`, and reports it as missing.
            unlimited = kinds(field.shape, self.declared) == EVERY_KIND
            return (
                setup + (when(f"{value} === undefined", at.fault("is missing")) if unlimited else []) + body
            )
        if mismatch := self._mismatch(field.shape, value):
            what = describe(field.shape, self.declared)
            return setup + when(f"{value} !== undefined && {mismatch}", at.expected(what))
        return setup + block(f"if ({value} !== undefined)", body) if body else []

    def _tagged(self, shape: Union, at: Place) -> list[str]:
        """A switch on the discriminator, or nothing if that would not decide between the members."""
        field = shape.discriminator
        if field is None or tags(shape, field, self.declared) is None:
            return []
        labels = [
            list(dict.fromkeys(map(_label, tags(option, field, self.declared) or ())))
            for option in shape.members
        ]
        every = [label for group in labels for label in group]
        if len(set(every)) < len(every):
            return []
        cases = []
        for option, group in zip(shape.members, labels, strict=True):
            check = self._function_for(option, at.stem + pascal(group[0]))
            cases += [f"case {label}:" for label in group]
            cases += indent([*at.delegate(f"{check}({at.value})"), "break;"])
        tag = at.inside(_read(at.value, field), literal(field))
        cases += ["default:", *indent([tag.expected(either(every))])]
        return when(f"!isObject({at.value})", at.expected("an object")) + block(
            f"switch ({tag.value})", cases
        )

    def _alternatives(self, shape: Union, at: Place) -> list[str]:
        nulls = [option for option in shape.members if self._mismatch(option, "_") == "_ !== null"]
        others = [option for option in shape.members if option not in nulls]
        if nulls and len(others) == 1 and "null" not in kinds(others[0], self.declared):
            return block(f"if ({at.value} !== null)", self._statements(others[0], at))
        checks = [
            self._function_for(option, f"{at.stem}Option{n}") for n, option in enumerate(shape.members, 1)
        ]
        what = literal(describe(shape, self.declared))
        nested = sum(bool(kinds(option, self.declared) & {"array", "object"}) for option in shape.members)
        is_repeated = nested > 1 and any(part is shape for part in reachable(self.spec, shape.members))
        call = f"anyOf({', '.join(['value' if is_repeated else at.value, what, *checks])})"
        if is_repeated:
            call = f"once({literal('|'.join(checks))}, {at.value}, (value) => {call})"
        return at.delegate(call)

    def _limits(self, shape: Shape, at: Place) -> list[str]:
        possible = kinds(shape, self.declared)
        known = not isinstance(shape, Ref | Union) and _kind(shape) in _IS
        lines = []
        for kind, broken, demand in limits(shape, at.value):
            if kind in possible:
                condition = broken if known else f"{_IS[kind][0].format(at.value)} && {broken}"
                lines += when(condition, at.fault(f"must {demand}"))
        return lines


def _kind(shape: Shape) -> str:
    if isinstance(shape, Scalar):
        return shape.kind
    return "array" if isinstance(shape, Array | Tuple) else "object"


def _has_kind(value: object, shape: Scalar) -> bool:
    return type(value) is int if shape.kind == "integer" else shape.kind in ("any", kind_of(value))


def _label(value: object) -> str:
    """A literal that is the same for 1 and 1.0."""
    return literal(int(value) if isinstance(value, float) and value.is_integer() else value)


def _read(target: str, name: str) -> str:
    return f"own({target}, {literal(name)})" if name in _INHERITED else member(target, name)


def _no_other_fields(shape: Record, at: Place) -> list[str]:
    key = at.variables.claim("key")
    unknown = [f"{key} !== {literal(field.name)}" for field in shape.fields]
    condition = " && ".join([*unknown, f"{at.value}[{key}] !== undefined"])
    refusal = at.inside(at.value, key).fault("is not a known field")
    return block(f"for (const {key} of Object.keys({at.value}))", when(condition, refusal))
