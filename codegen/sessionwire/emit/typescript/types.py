"""Shapes as TypeScript types."""

from collections.abc import Mapping
from typing import Any

from sessionwire.emit.typescript.declarations import Declaration, Declarations
from sessionwire.emit.typescript.limits import choices, stated_limits
from sessionwire.emit.typescript.source import WIDTH, block, comment, indent, key, literal
from sessionwire.spec.shapes import Array, Map, Record, Ref, Scalar, Shape, Tuple, Union

_SCALARS = {"integer": "number", "any": "unknown", "bytes": "globalThis.Uint8Array"}


def declare(item: Declaration, declared: Declarations) -> str:
    members = _members(item.shape, declared)
    if isinstance(item.shape, Record) and choices(item.shape) is None:
        text = f"export interface {item.name} {members[0]}"
    else:
        text = alias(item.name, members)
    return "\n".join([*_documentation(item.shape, item.description), text])


def alias(name: str, members: list[str]) -> str:
    return _assignment(f"export type {name} =", members)


def _assignment(head: str, members: list[str]) -> str:
    line = f"{head} {' | '.join(members) or 'never'};"
    if len(members) < 2 or (len(line) <= WIDTH and "\n" not in line):
        return line
    return "\n".join([head, *indent("| " + member.replace("\n", "\n  ") for member in members)]) + ";"


def _members(shape: Shape, declared: Declarations) -> list[str]:
    """The alternatives of the type: one, unless it is a union."""
    if (values := choices(shape)) is not None:
        return list(dict.fromkeys(map(_literal_type, values)))
    match shape:
        case Union():
            return list(dict.fromkeys(text for each in shape.members for text in _members(each, declared)))
        case Scalar():
            return [_SCALARS.get(shape.kind, shape.kind)]
        case Ref():
            return [declared[shape].name]
        case Array():
            items = _members(shape.items, declared)
            return [f"{items[0]}[]" if len(items) == 1 else f"({_type(shape.items, declared)})[]"]
        case Tuple():
            return ["[" + ", ".join(_type(item, declared) for item in shape.items) + "]"]
        case Map():
            return [f"{{ [key: string]: {_type(shape.values, declared)} }}"]
        case Record():
            return [_record(shape, declared)]
    raise TypeError(shape)


def _type(shape: Shape, declared: Declarations) -> str:
    return " | ".join(_members(shape, declared)) or "never"


def _literal_type(value: Any) -> str:
    if isinstance(value, Mapping):
        fields = "; ".join(f"{key(name)}: {_literal_type(item)}" for name, item in value.items())
        return f"{{ {fields or '[key: string]: never'} }}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(_literal_type, value)) + "]"
    return literal(value)


def _record(shape: Record, declared: Declarations) -> str:
    lines = []
    for field in shape.fields:
        head = key(field.name) + (":" if field.required else "?:")
        lines += _documentation(field.shape, field.shape.description)
        lines.append(_assignment(head, _members(field.shape, declared)))
    lines = lines or [f"[key: string]: {'never' if shape.strict else 'unknown'};"]
    return "\n".join(block("", lines)).lstrip()


def _documentation(shape: Shape, description: str) -> list[str]:
    """The description, then what the type cannot say."""
    whole = ["be an integer"] if isinstance(shape, Scalar) and shape.kind == "integer" else []
    demands = (whole if choices(shape) is None else []) + stated_limits(shape)
    notes = [f"Must {' and '.join(demands)}."] if demands else []
    notes += [f"Checked: {check.message}" for check in shape.checks]
    tags = [("defaultValue", literal(shape.keywords["default"]))] if "default" in shape.keywords else []
    if shape.deprecated is not None:
        tags.append(("deprecated", shape.deprecated))
    return comment("\n".join([description.strip(), *notes]), tags)
