"""The third-party peers, and what the suite is known to find in each."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from sessionwire.spec import load
from sessionwire_conformance import Options, check
from tests.peers import launch

GRAPHQL = "graphql-transport-ws"


@dataclass(frozen=True)
class Peer:
    spec: str
    package: str
    launch: Callable
    failing: set = field(default_factory=set)
    """Rules that fail in every run."""
    unexercised: set = field(default_factory=set)
    """Rules about things that this peer never does, or does only in some runs."""

    def check(self, reach, **options):
        return check(load(self.spec), Options(**{"seed": 1, "max_time": 300} | reach | options))

    def surprises(self, report):
        """Each rule of the server's whose status is not the expected one."""
        return [
            f"{rule.id} is {rule.status}: {rule.message}"
            for rule in report.rules
            if rule.binds == "server" and rule.status not in self._expected(rule.id)
        ]

    def _expected(self, rule):
        if rule in self.failing:
            return {"failed"}
        return {"passed", "not_exercised", "skipped"} if rule in self.unexercised else {"passed"}


PEERS = {
    "strawberry": Peer(
        GRAPHQL,
        "strawberry-graphql",
        partial(launch.python_graphql, "strawberry", "strawberry-graphql"),
        failing={"connection.no_type", "connection.bad_fields"},
    ),
}
