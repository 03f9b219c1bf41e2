"""Events that a server sends to every connection, and that only scenarios have a use for.

With dozens of plans under way they are nine frames in ten, and each would be judged once for every
connection. A copy of one that has been judged already can show nothing new, so it is passed over.
"""

from dataclasses import replace

from sessionwire.spec import Spec
from sessionwire.spec.behaviour import PythonRule, Scenario
from sessionwire.spec.patterns import Pattern
from sessionwire.spec.uses import within
from sessionwire_conformance.monitor.observed import Observed
from sessionwire_conformance.transport.channel import Payload

_KEPT = 2000
_LONGEST = 1000


class Broadcasts:
    def __init__(self, spec: Spec) -> None:
        behaviour = spec.behaviour
        monitored = {name: r for name, r in behaviour.rules.items() if not isinstance(r.definition, Scenario)}
        patterns = within(replace(behaviour, rules=monitored, routines={}), Pattern)
        watched = {name for pattern in patterns if pattern.sender == "server" for name in pattern.names}
        reads_all = any(isinstance(rule.definition, PythonRule) for rule in monitored.values())
        self.names = {
            name
            for name, event in spec.events.items()
            if behaviour.replies and not (reads_all or name in watched or event.unpack)
        }
        """The events that no rule but a scenario is about."""
        self._judged: dict[tuple[str, Payload], object] = {}
        """By the connection's state and the frame, with the plan that had it first."""

    def note(self, plan: object, payload: Payload, seen: Observed) -> None:
        """The monitor has judged this frame."""
        if seen.name in self.names and seen.conn.trusted and len(payload) <= _LONGEST:
            if len(self._judged) >= _KEPT:
                self._judged.clear()
            self._judged.setdefault((seen.conn.state, payload), plan)

    def is_copy(self, plan: object, state: str, payload: Payload) -> bool:
        """Whether another plan has had the same frame."""
        return len(payload) <= _LONGEST and self._judged.get((state, payload), plan) is not plan
