"""The third-party peers, and what the suite is known to find in each."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial

from sessionwire.spec import load
from sessionwire_conformance import Options, check
from tests.peers import findings, launch

GRAPHQL = "graphql-transport-ws"


@dataclass(frozen=True)
class Peer:
    spec: str
    package: str
    launch: Callable
    findings: Sequence = ()
    unexercised: Collection = ()
    """Rules about things that this peer never does, or does only in some runs."""
    options: dict = field(default_factory=dict)

    @property
    def failing(self):
        return sorted({finding.rule for finding in self.findings})

    def check(self, reach, **options):
        """Its faults are given as known failures, so that plans go on past them and nothing hides behind."""
        defaults = {"seed": 1, "max_time": 1200, "known_failures": self.failing}
        return check(load(self.spec), Options(**defaults | reach | self.options | options))

    def surprises(self, report):
        """Each rule of the server's whose status is not the expected one."""
        return [
            f"{rule.id} is {rule.status}: {rule.message}"
            for rule in report.rules
            if rule.binds == "server" and rule.status not in self._expected(rule.id)
        ]

    def _expected(self, rule):
        if rule in self.failing:
            certain = any(finding.rule == rule and not finding.by_chance for finding in self.findings)
            return {"known_failure"} if certain else {"known_failure", "passed"}
        return {"passed", "not_exercised", "skipped"} if rule in self.unexercised else {"passed"}

    def unconfirmed(self, reach):
        """Each finding that a bare client does not see."""
        return [
            f"{finding.rule}: a bare client saw {seen}, not {finding.shows}"
            for finding in self.findings
            if (seen := finding.replay(reach)) != finding.shows
        ]


# The suite offers an agent no files, so a lawful one never names any.
NO_FILES = {"paths.of_files"}
NO_MODES = {"modes.current_is_listed", "modes.set"}
NO_LOAD_OR_MODES = {"load.replays", "load.answers_last", *NO_MODES}
INSTANT_TURNS = {
    *("cancel.stop_reason", "cancel.while_asking", "cancel.then_silence"),
    *("tools.lifecycle", "tools.unique_ids", "permission.unique_options", "paths.of_tools"),
}
# Each connection to an agent is a process of its own.
FEW_PLANS = {"plans": 20, "jobs": 3}


def _python_example(script):
    unexercised = NO_FILES | NO_LOAD_OR_MODES | INSTANT_TURNS
    launcher = partial(launch.python_agent, script)
    return Peer("acp", "agent-client-protocol", launcher, findings.PYTHON_EXAMPLE, unexercised, FEW_PLANS)


PEERS = {
    "graphql-ws": Peer(
        GRAPHQL,
        "graphql-ws",
        partial(launch.node_graphql, "graphql-ws", ["graphql-ws", "ws"]),
        findings.GRAPHQL_WS,
    ),
    "yoga": Peer(
        GRAPHQL,
        "graphql-yoga",
        partial(launch.node_graphql, "yoga", ["graphql-ws", "graphql-yoga", "ws"]),
        findings.GRAPHQL_WS,
    ),
    "strawberry": Peer(
        GRAPHQL,
        "strawberry-graphql",
        partial(launch.python_graphql, "strawberry", "strawberry-graphql"),
        findings.STRAWBERRY,
        {"operation.unparsable"},
    ),
    "ariadne": Peer(
        GRAPHQL, "ariadne", partial(launch.python_graphql, "ariadne", "ariadne"), findings.ARIADNE
    ),
    "mercurius": Peer(
        GRAPHQL,
        "mercurius",
        partial(launch.node_graphql, "mercurius", ["fastify", "mercurius"], init_timeout=None),
        findings.MERCURIUS,
        {"connection.waiting.timeout", "operation.one_set_of_ids", "operation.long_id"},
    ),
    "acp-typescript": Peer(
        "acp",
        "@agentclientprotocol/sdk",
        launch.typescript_agent,
        findings.TYPESCRIPT_EXAMPLE,
        NO_FILES | NO_LOAD_OR_MODES | {"cancel.stop_reason"},
        FEW_PLANS | {"jobs": 6},
    ),
    "acp-python": _python_example("agent.py"),
    "acp-python-echo": _python_example("echo_agent.py"),
    "gemini": Peer(
        "acp", "@google/gemini-cli", launch.gemini, findings.GEMINI, NO_FILES | {"paths.of_tools"}, FEW_PLANS
    ),
    "opencode": Peer(
        "acp", "opencode-ai", launch.opencode, findings.OPENCODE, NO_FILES | NO_MODES, FEW_PLANS
    ),
    "pi-server": Peer("pi", "@earendil-works/pi-server", launch.pi_server),
}
