"""What can be known about a CEL expression from the shapes of its variables, without running it."""

from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from sessionwire.spec.cel import syntax as cel
from sessionwire.spec.model import Spec
from sessionwire.spec.problems import suggest
from sessionwire.spec.shapes import Array, Map, Record, Shape
from sessionwire.spec.traverse import alternatives, kind_of, kinds

Known = Mapping[str, list[Shape]]
"""The shapes that each variable may have. One that is absent, or has none, may be anything."""

_MACROS = ("all", "exists", "exists_one", "filter", "map")


@lru_cache(maxsize=4096)
def tree_of(source: str) -> cel.Expr | None:
    """None for CEL that the small parser does not cover. Nothing is claimed about that."""
    try:
        return cel.parse(source)
    except (cel.CelSyntaxError, RecursionError):
        return None


def shapes_of(spec: Spec, node: cel.Expr, known: Known) -> list[Shape]:
    match node:
        case cel.Name():
            return known.get(node.name, [])
        case cel.Select():
            records = _records(spec, shapes_of(spec, node.target, known))
            return [field.shape for record in records if (field := record.field(node.field))]
        case cel.Operation(operator="[]", operands=(target, _)):
            return _items(spec, shapes_of(spec, target, known), of_maps=True)
        case cel.Call(function="filter", target=target) if target is not None:
            return shapes_of(spec, target, known)
    return []


def _options(spec: Spec, shapes: list[Shape]) -> list[Shape]:
    return [option for shape in shapes for option in alternatives(spec, shape)]


def _records(spec: Spec, shapes: list[Shape]) -> list[Record]:
    """The records that a value may be; none if it may be an object of some other kind."""
    options = _options(spec, shapes)
    objects = [option for option in options if isinstance(option, Record) or "object" in kinds(spec, option)]
    records = [option for option in objects if isinstance(option, Record)]
    return records if len(records) == len(objects) else []


def _items(spec: Spec, shapes: list[Shape], of_maps: bool = False) -> list[Shape]:
    holders = [option for option in _options(spec, shapes) if kinds(spec, option) & {"array", "object"}]
    items = [option.items for option in holders if isinstance(option, Array)]
    items += [option.values for option in holders if of_maps and isinstance(option, Map)]
    return items if len(items) == len(holders) else []


def unknown_fields(spec: Spec, node: cel.Expr | None, known: Known) -> Iterator[str]:
    """A message for each field that the expression reads and no shape declares."""
    if isinstance(node, cel.Select):
        records = _records(spec, shapes_of(spec, node.target, known))
        names = {field.name for record in records for field in record.fields}
        if records and node.field not in names:
            yield f"there is no field `{node.field}`{suggest(node.field, names)}"
    match node:
        case cel.Call(function=macro, target=target, args=(cel.Name(name=item), *body)) if (
            target and macro in _MACROS
        ):
            yield from unknown_fields(spec, target, known)
            inside = {**known, item: _items(spec, shapes_of(spec, target, known))}
            for part in body:
                yield from unknown_fields(spec, part, inside)
        case _:
            for child in cel.children(node) if node else ():
                yield from unknown_fields(spec, child, known)


def truth(spec: Spec, node: cel.Expr | None, known: Known) -> bool | None:
    """What a condition comes to for every valid value, or None if that depends on the value."""
    match node:
        case cel.Constant(value=bool(value)):
            return value
        case cel.Operation(operator="!", operands=(operand,)):
            inner = truth(spec, operand, known)
            return None if inner is None else not inner
        case cel.Operation(operator="&&" | "||", operands=operands):
            decisive = node.operator == "||"
            values = [truth(spec, operand, known) for operand in operands]
            return decisive if decisive in values else None if None in values else not decisive
        case cel.Operation(operator="==" | "!=", operands=(left, right)):
            for subject, other in ((left, right), (right, left)):
                shapes = shapes_of(spec, subject, known)
                if shapes and isinstance(other, cel.Constant) and not _may_be(spec, shapes, other.value):
                    return node.operator == "!="
    return None


def cannot_hold(spec: Spec, node: cel.Expr | None, known: Known) -> bool:
    """Whether a condition is false for every valid value, or depends on a field that none declares."""
    match node:
        case cel.Operation(operator="&&" | "||", operands=operands):
            hopeless = (cannot_hold(spec, operand, known) for operand in operands)
            return any(hopeless) if node.operator == "&&" else all(hopeless)
    return truth(spec, node, known) is False or _has_no_value(spec, node, known)


def _has_no_value(spec: Spec, node: cel.Expr | None, known: Known) -> bool:
    match node:
        case cel.Select():
            return any(unknown_fields(spec, node, known))
        case cel.Operation() if node.operator not in ("&&", "||", "?:"):
            return any(_has_no_value(spec, operand, known) for operand in node.operands)
    return False


def _may_be(spec: Spec, shapes: list[Shape], value: Any) -> bool:
    for option in _options(spec, shapes):
        listed = [option.keywords["const"]] if "const" in option.keywords else option.keywords.get("enum")
        if kind_of(value) in kinds(spec, option) and (listed is None or value in listed):
            return True
    return False
