"""An endpoint that a run can reach."""

from collections.abc import Mapping
from dataclasses import dataclass

from sessionwire_conformance.plan.scope import Scope
from sessionwire_conformance.transport.target import Target


@dataclass(frozen=True, eq=False)
class Venue:
    scope: Scope
    target: Target

    @property
    def endpoint(self) -> str | None:
        return self.scope.survey.spec.endpoint


Venues = Mapping[str | None, Venue]
"""By the endpoint's capability. None is the spec's own."""
