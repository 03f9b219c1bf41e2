"""Keys that are short for something longer: a record derived from another, and a string's syntax."""

from collections.abc import Mapping
from dataclasses import replace
from types import MappingProxyType
from typing import Any

from sessionwire.spec.cel import syntax as cel_syntax
from sessionwire.spec.nodes import Node
from sessionwire.spec.shapes import Check, Field, Record
from sessionwire.spec.syntaxes import SYNTAXES, trimmed_pattern

DERIVING = ("omit", "partial", "filled")


def spell_out(keys: Mapping[str, Node], keywords: dict[str, Any]) -> None:
    """Add the keywords that `syntax` or `trimmed` stands for."""
    trimmed = "trimmed" in keys and keys["trimmed"].boolean()
    given = ["syntax"] * ("syntax" in keys) + ["trimmed"] * trimmed + ["pattern"] * ("pattern" in keys)
    if len(given) > 1:
        raise keys[given[0]].error("conflicting-keys", f"`{given[0]}` cannot go with `{given[1]}`")
    if "syntax" in keys:
        usual, keywords["pattern"] = SYNTAXES[keys["syntax"].choice(SYNTAXES)]
        keywords.setdefault("format", usual)
    elif trimmed:
        if not keywords.keys() & {"minLength", "maxLength"}:
            raise keys["trimmed"].error("missing-key", "`trimmed` needs `minLength` or `maxLength` beside it")
        if (most := keywords.pop("maxLength", None)) is not None and most > 1000:
            raise keys["maxLength"].error("too-large", "with `trimmed`, `maxLength` is at most 1,000")
        keywords["pattern"] = trimmed_pattern(keywords.get("minLength", 0), most)


def derive(record: Record, omitted: set[str], partial: bool, defaulted: set[str]) -> Record:
    """Without the `omitted` fields, and with those that are `defaulted` required."""
    loosened = {field.name for field in record.fields if partial and field.required}
    fields = []
    for field in record.fields:
        if field.name not in omitted:
            is_changed = partial or field.name in defaulted
            fields.append(_without_default(field, required=not partial) if is_changed else field)
    checks = tuple(_guarded(one, loosened) for one in record.checks if not _fields_in(one) & omitted)
    return replace(record, fields=tuple(fields), checks=checks)


def _without_default(field: Field, *, required: bool) -> Field:
    shape = field.shape
    if "default" in shape.keywords:
        keywords = {name: value for name, value in shape.keywords.items() if name != "default"}
        shape = replace(shape, keywords=MappingProxyType(keywords))
    return Field(field.name, shape, required)


def _guarded(check: Check, loosened: set[str]) -> Check:
    """A check says nothing when a field that it counted on is absent."""
    guards = "".join(f"!has(self.{name}) || " for name in sorted(_fields_in(check) & loosened))
    return replace(check, expr=f"{guards}({check.expr})") if guards else check


def _fields_in(check: Check) -> set[str]:
    found, pending = set(), [cel_syntax.parse(check.expr)]
    while pending:
        node = pending.pop()
        if isinstance(node, cel_syntax.Select) and node.target == cel_syntax.Name("self"):
            found.add(node.field)
        pending += cel_syntax.children(node)
    return found
