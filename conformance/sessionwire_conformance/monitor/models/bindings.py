"""Which keys and values a clause names, given the variables of a frame."""

from collections.abc import Iterator
from typing import Any

from sessionwire.spec.expressions import EvaluationError, Scope, Template
from sessionwire.spec.state_model import Clause
from sessionwire_conformance.monitor.models.operations import SOMETHING, comparable


def filled(template: Template | None, scope: Scope, otherwise: Any = None) -> Any:
    try:
        return template.fill(scope) if template else otherwise
    except EvaluationError:
        return otherwise


def reads(template: Template | None, *variables: str) -> bool:
    return template is not None and any(hole.variables.intersection(variables) for hole in template.holes)


def key_in(clause: Clause, scope: Scope) -> Any:
    """None if it cannot be worked out."""
    return filled(clause.per, scope) if clause.per else ()


def value_in(clause: Clause, scope: Scope) -> Any:
    return None if clause.verb == "remove" else comparable(filled(clause.value, scope, SOMETHING))


def bindings(clause: Clause, scope: Scope, sent: Scope | None = None) -> Iterator[tuple[Any, Scope]]:
    """Each key that a clause applies to, with its variables. A reply's key is that of its command."""
    items = filled(clause.each, scope) if clause.each else [None]
    asked_for = key_in(clause, sent) if sent else None
    for item in items if isinstance(items, list) else ():
        inner = {**scope, "item": item} if clause.each else scope
        if (key := key_in(clause, inner) if asked_for is None else asked_for) is not None:
            yield key, inner


def may_match(clause: Clause, sent: Scope) -> bool:
    """False if the request alone rules it out. Other variables may change before the answer comes."""
    try:
        fixed = {name: sent[name] for name in ("request", "params")}
        return clause.on.where is None or clause.on.where.evaluate(fixed) is not False
    except EvaluationError:
        return True


def belongs(listing: Clause, scope: Scope, key: Any, value: Any) -> bool | None:
    """Whether a listing should have this item. None if that depends on a value that is not known."""
    if not listing.filter:
        return True
    variables = {**scope, "key": key, "value": value}
    if value is SOMETHING:
        del variables["value"]
    try:
        return listing.filter.evaluate(variables) is True
    except EvaluationError:
        return None
