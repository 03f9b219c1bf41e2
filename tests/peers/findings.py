"""Each fault that the suite finds in a peer, as a replay by a bare client. docs/findings.md lists them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tests.peers import bare


@dataclass(frozen=True)
class Finding:
    rule: str
    replay: Callable
    """Given the options that reach the peer, returns what it does."""
    shows: Any
    """What the faulty peer does."""
    by_chance: bool = False
    """Whether only a random plan finds it."""


def graphql(rule, frames, *shows, initialise=True, by_chance=False):
    def replay(reach):
        return bare.graphql(reach["url"], frames, initialise, len(shows))

    return Finding(rule, replay, list(shows), by_chance)


def subscribe(query, id="1", **payload):
    return {"type": "subscribe", "id": id, "payload": {"query": query, **payload}}


ENDLESS = "subscription { forever }"
INIT = {"type": "connection_init"}
BAD_INIT = {"type": "connection_init", "payload": 7}
BAD_PING = {"type": "ping", "payload": 7}
BAD_PAYLOAD = {"type": "subscribe", "id": "1", "payload": 7}
NO_ID = {"type": "subscribe", "payload": {"query": "{ hello }"}}
LONG_ID_TWICE = [subscribe(ENDLESS, "x" * 150)] * 2
DROPPED = "close 1006"

GRAPHQL_WS = [graphql("connection.duplicate_id", LONG_ID_TWICE, "close 4500")]
STRAWBERRY = [
    graphql("connection.no_type", ["null"], DROPPED),
    graphql("connection.bad_fields", [BAD_PAYLOAD], DROPPED),
    graphql("connection.bad_fields", [BAD_PING], "pong"),
    graphql("connection.bad_fields", [subscribe("{ hello }", id=7)], "next", "complete"),
    graphql("connection.duplicate_id", LONG_ID_TWICE, DROPPED),
]
ARIADNE = [
    graphql("connection.not_json", ['{"'], DROPPED),
    graphql("connection.no_type", ["null"], DROPPED),
    graphql("connection.bad_fields", [{"type": "subscribe", "id": "1"}], DROPPED),
    graphql("connection.bad_fields", [BAD_PING], "pong"),
    graphql("connection.bad_fields", [NO_ID], "next", "complete"),
]
MERCURIUS = [
    graphql("shapes.events", [subscribe("{ hello }")], "connection_error", "close 1005", initialise=False),
    graphql(
        "connection.unacknowledged",
        [subscribe("{ hello }")],
        "connection_error",
        "close 1005",
        initialise=False,
    ),
    graphql("connection.not_json", ['{"'], "error"),
    graphql("connection.no_type", ["null"], "close 1005"),
    graphql("connection.no_type", [{}], "error"),
    graphql("connection.unknown_type", [{"type": "nope"}], "error"),
    graphql("connection.bad_fields", [BAD_INIT], "connection_ack", initialise=False),
    graphql("connection.bad_fields", [BAD_PAYLOAD], "error"),
    graphql(
        "replies.pong.arrives", [{"type": "ping", "payload": {"__proto__": {}}}], "error", by_chance=True
    ),
    graphql("connection.second_init", [INIT], "connection_ack"),
    graphql("connection.duplicate_id", [subscribe(ENDLESS)] * 2, "next"),
    graphql(
        "operation.stops_unanswered",
        [subscribe("{ slow }"), {"type": "complete", "id": "1"}],
        "next",
        "complete",
    ),
]


def acp(rule):
    """Makes of a conversation with an agent a function from what it shows to a finding."""

    def declare(converse):
        def replay(reach):
            with bare.agent(reach) as agent:
                return converse(agent, reach)

        return lambda shows: Finding(rule, replay, shows)

    return declare


def _outcome(answer):
    return answer["error"]["code"] if "error" in answer else "accepted"


@acp("connection.uninitialised")
def session_before_initialize(agent, _):
    return _outcome(agent.call("session/new", **agent.workplace))


@acp("connection.not_json")
def answers_to_broken_json(agent, _):
    agent.write('{"')
    agent.call("initialize", protocolVersion=1)
    agent.until(lambda _: False, bare.QUIET)
    return [frame["error"]["code"] for frame in agent.heard if "error" in frame]


@acp("connection.bad_params")
def session_without_cwd(agent, _):
    agent.call("initialize", protocolVersion=1)
    return _outcome(agent.call("session/new", mcpServers=[]))


@acp("session.unknown")
def prompt_for_no_session(agent, _):
    agent.begin()
    return _outcome(agent.answer(agent.prompt("no-such-session")))


@acp("modes.set")
def unknown_mode(agent, _):
    return _outcome(agent.call("session/set_mode", sessionId=agent.begin(), modeId="no-such-mode"))


@acp("cancel.while_asking")
def stop_reason_when_cancelled_while_asking(agent, _):
    session = agent.begin()
    turn = agent.prompt(session)
    asked = agent.until(lambda frame: frame.get("method") == "session/request_permission")
    agent.send(method="session/cancel", params={"sessionId": session})
    agent.send(id=asked["id"], result={"outcome": {"outcome": "cancelled"}})
    return agent.answer(turn)["result"]["stopReason"]


@acp("tools.unique_ids")
def tool_ids_of_two_turns(agent, _):
    session = agent.begin()
    for _ in range(2):
        agent.answer(agent.prompt(session))
    return [call["toolCallId"] for call in agent.updates("tool_call")]


TYPESCRIPT_EXAMPLE = [
    stop_reason_when_cancelled_while_asking("end_turn"),
    tool_ids_of_two_turns(["call_1", "call_2"] * 2),
    session_before_initialize("accepted"),
    prompt_for_no_session(-32603),
]
PYTHON_EXAMPLE = [session_before_initialize("accepted"), prompt_for_no_session("accepted")]
GEMINI = [
    answers_to_broken_json([]),
    session_without_cwd(-32603),
    session_before_initialize("accepted"),
    prompt_for_no_session(-32602),
    unknown_mode(-32603),
]
OPENCODE = [answers_to_broken_json([]), session_before_initialize("accepted"), prompt_for_no_session(-32602)]
