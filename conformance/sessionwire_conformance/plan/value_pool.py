"""Valid values for a shape, drawn by Hypothesis a batch at a time."""

import random
import tempfile
from functools import cache
from typing import Any

import hypothesis
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory

from sessionwire.spec.shapes import Shape
from sessionwire_conformance.plan.values import Values

_BATCH = 20
_USES = 100
"""How often a batch is picked from, before the next is drawn."""


class ValuePool:
    def __init__(self, values: Values, chooser: random.Random) -> None:
        self._values = values
        self._random = chooser
        self._left: dict[int, list[Any]] = {}
        """By the `id` of the shape, which the spec keeps alive."""

    def draw(self, shape: Shape) -> Any:
        if not self._left.get(id(shape)):
            self._left[id(shape)] = self._random.choices(self._batch(shape), k=_USES)
        return self._left[id(shape)].pop()

    def _batch(self, shape: Shape) -> list[Any]:
        drawn: list[Any] = []

        @hypothesis.seed(self._random.getrandbits(32))
        @hypothesis.settings(
            max_examples=_BATCH,
            database=None,
            deadline=None,
            derandomize=False,
            phases=[hypothesis.Phase.generate],
            suppress_health_check=list(hypothesis.HealthCheck),
            verbosity=hypothesis.Verbosity.quiet,
        )
        @hypothesis.given(self._values.of(shape))
        def collect(value: Any) -> None:
            drawn.append(value)

        _keep_caches_out_of_the_project()
        try:
            collect()
        except hypothesis.errors.Unsatisfiable:
            return [None]  # The frame is then found invalid, and is not sent.
        return drawn


@cache
def _keep_caches_out_of_the_project() -> tempfile.TemporaryDirectory[str] | None:
    """Hypothesis would make a `.hypothesis` folder wherever the user is, unless they already have one."""
    if storage_directory(intent_to_write=False).path.exists():
        return None
    home = tempfile.TemporaryDirectory(prefix="sessionwire-")
    set_hypothesis_home_dir(home.name)
    return home
