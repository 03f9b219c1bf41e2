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
    knock_on: Collection = ()
    """Rules that one of its faults may also break, depending on the plan."""

    @property
    def failing(self):
        return sorted({finding.rule for finding in self.findings})

    def check(self, reach, **options):
        """Its faults are given as known failures, so that plans go on past them and nothing hides behind."""
        defaults = {"seed": 1, "max_time": 1200, "known_failures": [*self.failing, *self.knock_on]}
        return check(load(self.spec), Options(**defaults | reach | self.options | options))

    def surprises(self, report):
        """Each fault that is not a finding of its own, and each other rule that is not as expected."""
        return self.missed(report) + [
            f"{rule.id} is {rule.status}: {rule.message}"
            for rule in report.rules
            if rule.binds == "server"
            and rule.id not in self.failing
            and rule.status not in self._expected(rule.id)
        ]

    def missed(self, report):
        causes = {rule.id: [finding.cause for finding in rule.findings] for rule in report.rules}
        return [
            f"{finding.rule} lacks the cause {finding.cause!r}, and has {causes[finding.rule]}"
            for finding in self.findings
            if not any(finding.cause in (None, cause) for cause in causes[finding.rule])
        ]

    def _expected(self, rule):
        if rule in self.knock_on:
            return {"passed", "not_exercised", "known_failure"}
        return {"passed", "not_exercised", "skipped"} if rule in self.unexercised else {"passed"}

    def unconfirmed(self, reach):
        """Each finding that a bare client does not see."""
        return [
            f"{finding.rule}: a bare client saw {seen}, not {finding.shows}"
            for finding in self.findings
            if (seen := finding.replay(reach)) != finding.shows
        ]


def rules(spec, *prefixes):
    return {rule for rule in load(spec).behaviour.rules if rule.startswith(prefixes)}


# The suite offers an agent no files, terminals or forms, and these runs neither log in nor delete.
NOT_ASKED = {
    *rules("acp", "terminals.", "elicitation.", "auth.", "delete."),
    *("paths.of_files", "paths.of_terminals", "config.keeps_value"),
}
OPTIONAL = {
    *rules("acp", "resume.", "close.", "list.", "config.", "usage.", "session.unknown_"),
    *("session.system_prompt", "prompt.offered_content", "modes.update_is_listed"),
    *("paths.of_sessions", "paths.of_diffs", "tools.lines_from_one"),
}
BASELINE = NOT_ASKED | OPTIONAL
NO_MODES = rules("acp", "modes.")
NO_LOAD_OR_MODES = rules("acp", "load.", "modes.")
INSTANT_TURNS = {
    *("cancel.stop_reason", "cancel.while_asking", "cancel.then_silence"),
    *("tools.lifecycle", "tools.unique_ids", "permission.unique_options", "paths.of_tools"),
}
# Each connection to an agent is a process of its own.
FEW_PLANS = {"plans": 20, "jobs": 3}
ONE_MINUTE = {"max_time": 60}
NOTHING_IN_FLIGHT = {"operation.stays_stopped"}
CLOSES_OVER_SYNTAX = {"operation.unparsable"}
CUT_SHORT_BY_REUSE = {"operation.id_reuse_at_once", "operation.id_reuse_while_resolving"}
# The rules that set an operation a deadline.
HELD_UP = {
    *("operation.single_result", "operation.slow_result", "operation.stream_ends"),
    *("operation.invalid", "operation.reused_id_runs", "operation.keeps_yielding"),
}
# An operation that outlives the client's `complete` disturbs whichever takes its id.
AFTER_REUSE = HELD_UP | {
    *("operation.stream_yields", "operation.results_in_order"),
    *("operation.not_cut_short", "operation.stays_stopped"),
}


def _python_example(script, faults):
    unexercised = BASELINE | NO_LOAD_OR_MODES | INSTANT_TURNS
    launcher = partial(launch.python_agent, script)
    return Peer("acp", "agent-client-protocol", launcher, faults, unexercised, FEW_PLANS)


def _on_graphql_ws(name, *packages):
    launcher = partial(launch.node_graphql, name, ["graphql-ws", *packages, "ws"])
    unexercised = CLOSES_OVER_SYNTAX | CUT_SHORT_BY_REUSE
    package = packages[0] if packages else "graphql-ws"
    return Peer(GRAPHQL, package, launcher, findings.GRAPHQL_WS, unexercised, ONE_MINUTE, AFTER_REUSE)


PEERS = {
    "graphql-ws": _on_graphql_ws("graphql-ws"),
    "yoga": _on_graphql_ws("yoga", "graphql-yoga"),
    "strawberry": Peer(
        GRAPHQL,
        "strawberry-graphql",
        partial(launch.python_graphql, "strawberry", "strawberry-graphql"),
        findings.STRAWBERRY,
        {"operation.unnamed", *CLOSES_OVER_SYNTAX, *NOTHING_IN_FLIGHT},  # It closes over that too.
        ONE_MINUTE,
    ),
    "ariadne": Peer(
        GRAPHQL,
        "ariadne",
        partial(launch.python_graphql, "ariadne", "ariadne"),
        findings.ARIADNE,
        {"operation.stops_promptly", "operation.unnamed", "connection.pong_at_once", *NOTHING_IN_FLIGHT},
        ONE_MINUTE,
        HELD_UP,
    ),
    "mercurius": Peer(
        GRAPHQL,
        "mercurius",
        partial(launch.node_graphql, "mercurius", ["fastify", "mercurius"], init_timeout=None),
        findings.MERCURIUS,
        {
            *("connection.waiting.timeout", "connection.outlives_timeout", "connection.ping_is_no_init"),
            *("connection.close_reasons", "connection.any_payload", *CUT_SHORT_BY_REUSE),
            *("operation.one_set_of_ids", "operation.long_id"),
        },
        {"max_time": 120},  # Each of its many ways of not closing is waited for in full.
        AFTER_REUSE | {"connection.events", "operation.query_holds_id", "operation.stops_at_once"},
    ),
    "acp-typescript": Peer(
        "acp",
        "@agentclientprotocol/sdk",
        launch.typescript_agent,
        findings.TYPESCRIPT_EXAMPLE,
        BASELINE | NO_LOAD_OR_MODES | {"cancel.stop_reason"},
        FEW_PLANS | {"jobs": 6},
    ),
    "acp-python": _python_example("agent.py", findings.PYTHON_EXAMPLE),
    "acp-python-echo": _python_example("echo_agent.py", findings.PYTHON_ECHO),
    "gemini": Peer(
        "acp", "@google/gemini-cli", launch.gemini, findings.GEMINI, BASELINE | {"paths.of_tools"}, FEW_PLANS
    ),
    "opencode": Peer(
        "acp", "opencode-ai", launch.opencode, findings.OPENCODE, BASELINE | NO_MODES, FEW_PLANS
    ),
    "pi-server": Peer("pi", "@earendil-works/pi-server", launch.pi_server),
}
