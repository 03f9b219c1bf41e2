"""Remembered values."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from sessionwire.spec.behaviour import Remembered
from sessionwire.spec.expressions import EvaluationError, Scope
from sessionwire_conformance.monitor.observed import Index, Observed


class Memory:
    def __init__(self, values: Iterable[Remembered]) -> None:
        self._values = tuple(values)
        self._index: Index[Remembered] = Index()
        for value in self._values:
            self._index.add(value, (pattern for pattern, _ in value.updates))

    def initial(self) -> dict[str, Any]:
        return {value.name: value.initially for value in self._values}

    def changes(self, seen: Observed, scope: Scope) -> dict[str, Any]:
        """The values that a frame sets. All are worked out from the values before it."""
        changed = {}
        for value in self._index[seen]:
            for pattern, template in value.updates:
                if seen.matches(pattern, scope):
                    with suppress(EvaluationError):
                        changed[value.name] = template.fill(scope)
                    break
        return changed
