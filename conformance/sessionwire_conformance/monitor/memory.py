"""Remembered values."""

from collections.abc import Iterable
from typing import Any

from sessionwire.spec.behaviour import Remembered
from sessionwire.spec.expressions import EvaluationError, Scope, Template
from sessionwire_conformance.monitor.observed import Choice, Observed, Topic, choices

Updates = list[tuple[str, list[Choice[Template]]]]


def initial(values: Iterable[Remembered]) -> dict[str, Any]:
    return {value.name: value.initially for value in values}


def updates_on(topic: Topic, values: Iterable[Remembered]) -> Updates:
    return [(value.name, ways) for value in values if (ways := choices(topic, value.updates))]


def constants(updates: Updates) -> dict[str, Any] | None:
    """The values that these updates set, if they are the same for every frame."""
    firsts = {name: ways[0] for name, ways in updates}
    if any(pattern or template.holes for pattern, template in firsts.values()):
        return None
    return {name: template.fill({}) for name, (_, template) in firsts.items()}


def changes(updates: Updates, seen: Observed, scope: Scope) -> dict[str, Any]:
    """The values that a frame sets. All are worked out from the values before it."""
    changed = {}
    for name, ways in updates:
        for pattern, template in ways:
            if pattern is None or seen.matches(pattern, scope):
                try:  # noqa: SIM105 (`suppress` costs more than the rest)
                    changed[name] = template.fill(scope)
                except EvaluationError:
                    pass
                break
    return changed
