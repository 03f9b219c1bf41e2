"""Judges a trace whose connections may be on several endpoints, each by its own part of the spec."""

from collections.abc import Callable, Iterator

from sessionwire_conformance.monitor import Monitor
from sessionwire_conformance.monitor.observed import Observed
from sessionwire_conformance.trace import Entry


class Monitors:
    """A monitor for each endpoint that has come up. All write to the same checks, violations and duties."""

    def __init__(self, first: str | None, make: Callable[[str | None], Monitor]) -> None:
        self._make = make
        self._monitors = {first: make(first)}
        self.ledger = self._monitors[first].ledger

    def __getitem__(self, endpoint: str | None) -> Monitor:
        if endpoint not in self._monitors:
            self._monitors[endpoint] = self._make(endpoint)
            self._monitors[endpoint].ledger.join(self.ledger)
            self._monitors[endpoint].models.outsider()
        return self._monitors[endpoint]

    def feed(self, entry: Entry) -> list[Observed]:
        own = self._monitors.get(entry.endpoint) or self[entry.endpoint]
        seen = own.feed(entry)
        if len(self._monitors) == 1:
            return seen
        for other in self._monitors.values():
            if other is own:
                continue
            if (entry.kind, entry.data) == ("note", "restart"):
                other.feed(entry)
            else:
                other.ledger.tick(entry.t)
            if entry.dir == "send" and entry.kind in ("frame", "raw"):
                other.models.outsider()
            if own.disrupted or other.disrupted:
                own.disrupt()
                other.disrupt()
        return seen

    def finish(self) -> None:
        """No more entries will come."""
        for monitor in self._monitors.values():
            monitor.models.finish()

    def held(self) -> list[str]:
        """The rules whose verdict waits for the answer to another plan's command."""
        return [rule for monitor in self._monitors.values() for rule in monitor.models.held()]

    def covered(self) -> Iterator[tuple[str, str]]:
        for endpoint, monitor in self._monitors.items():
            yield from ((kind, qualified(endpoint, name)) for kind, name in monitor.ledger.covered)


def qualified(endpoint: str | None, name: str) -> str:
    """Two endpoints may each have a message of the same name."""
    return f"{endpoint}/{name}" if endpoint else name
