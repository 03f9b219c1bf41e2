"""An endpoint that a run can reach."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from sessionwire_conformance.drive.broadcasts import Broadcasts
from sessionwire_conformance.plan.scope import Scope
from sessionwire_conformance.transport.target import Target


@dataclass(frozen=True, eq=False)
class Venue:
    scope: Scope
    nodes: Sequence[Target]
    """The endpoint on each node of the deployment, in the order of the user's URLs."""
    reply_times: deque[float] = field(default_factory=lambda: deque(maxlen=200))
    """The seconds that the latest replies took."""

    @cached_property
    def broadcasts(self) -> Broadcasts:
        return Broadcasts(self.scope.survey.spec)

    @property
    def target(self) -> Target:
        """The first node, which speaks for all on what kind of server this is."""
        return self.nodes[0]

    @property
    def endpoint(self) -> str | None:
        return self.scope.survey.spec.endpoint


Venues = Mapping[str | None, Venue]
"""By the endpoint's capability. None is the spec's own."""
