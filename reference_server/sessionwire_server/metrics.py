"""What one server counts. No label takes its value from a client, so the number of series is bounded."""

import logging
from typing import Literal

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

Outcome = Literal["completed", "failed", "cancelled", "interrupted"]

_TURN_SECONDS = (0.1, 0.5, 1, 5, 15, 60, 300, 900, 3600)
_APPEND_SECONDS = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)

logger = logging.getLogger("sessionwire")


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        self.connections = self.gauge("connections", "Open WebSockets.")
        self.closes = self._counter(
            "connections_closed", "WebSockets that have ended, by close code.", "code"
        )
        self.slow_readers = self._counter("slow_readers", "Connections dropped for falling behind.")
        self.requests = self._counter("http_requests", "HTTP requests and handshakes, by status.", "status")
        self.append_seconds = self._histogram("append_seconds", "Waits for the disk.", _APPEND_SECONDS)
        self.append_failures = self._counter("append_failures", "Writes that the store refused.")
        self._turn_seconds = self._histogram("turn_seconds", "How long turns took.", _TURN_SECONDS)
        self._turns = self._counter("turns", "Turns that have ended, by outcome.", "outcome")
        for outcome in ("completed", "failed", "cancelled", "interrupted"):
            self._turns.labels(outcome)

    def turn_ended(self, session_id: str, outcome: Outcome, seconds: float) -> None:
        self._turns.labels(outcome).inc()
        self._turn_seconds.observe(seconds)
        logger.info("turn ended", extra={"session": session_id, "outcome": outcome, "seconds": seconds})

    def gauge(self, name: str, help: str, *labels: str) -> Gauge:
        return Gauge(f"sessionwire_{name}", help, labels, registry=self.registry)

    def _counter(self, name: str, help: str, *labels: str) -> Counter:
        return Counter(f"sessionwire_{name}", help, labels, registry=self.registry)

    def _histogram(self, name: str, help: str, buckets: tuple[float, ...]) -> Histogram:
        return Histogram(f"sessionwire_{name}", help, registry=self.registry, buckets=buckets)
