"""Each fault that the suite finds in a peer, as a replay by a bare client. docs/findings.md lists them."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tests.peers import bare


@dataclass(frozen=True)
class Finding:
    rule: str
    cause: str | None
    """As the report gives it. With None, any will do."""
    replay: Callable
    """Given the options that reach the peer, returns what it does."""
    shows: Any
    """What the faulty peer does."""


def graphql(rule, cause, frames, *shows, initialise=True):
    def replay(reach):
        return bare.graphql(reach["url"], frames, initialise, len(shows))

    return Finding(rule, cause, replay, list(shows))


def bad_field(cause, frame, *shows, **how):
    outcome = "dropped" if shows == (DROPPED,) else "not closed"
    return graphql("connection.bad_fields", f"{cause}: {outcome}", [frame], *shows, **how)


def subscribe(query, id="1", **payload):
    return {"type": "subscribe", "id": id, "payload": {"query": query, **payload}}


HELLO, SLOW = subscribe("{ hello }"), subscribe("{ slow }")
ENDLESS = subscribe("subscription { forever }")
STOP = {"type": "complete", "id": "1"}
INIT = {"type": "connection_init"}
BAD_PING = {"type": "ping", "payload": 7}
LONG_ID_TWICE = [ENDLESS | {"id": "x" * 150}] * 2
BEHIND_SLOW_QUERIES = ([SLOW, SLOW | {"id": "2"}, {"type": "ping"}], "next slow", "complete", "pong")
DROPPED = "close 1006"
ANSWERED = ("next hello", "complete")
TICK = "next forever"

REUSE = [
    graphql("operation.lifecycle", "next while unused", [ENDLESS, STOP, HELLO], *ANSWERED, TICK),
    graphql("operation.own_results", "next", [SLOW, STOP, ENDLESS], TICK, "next slow", "complete"),
]
GRAPHQL_WS = [
    graphql(
        "connection.duplicate_id",
        "subscribe: closed with 4500",
        LONG_ID_TWICE,
        "close 4500 The message must not be greater than 123 bytes",
    ),
    *REUSE,
]
STRAWBERRY = [
    graphql("connection.no_type", "not an object: dropped", ["null"], DROPPED),
    bad_field("subscribe payload mistyped", HELLO | {"payload": 7}, DROPPED),
    bad_field("ping payload mistyped", BAD_PING, "pong"),
    bad_field("subscribe id mistyped", HELLO | {"id": 7}, *ANSWERED),
    bad_field("complete id mistyped", STOP | {"id": 7}),
    graphql("connection.duplicate_id", "subscribe: dropped", LONG_ID_TWICE, DROPPED),
]
ARIADNE = [
    graphql("connection.not_json", "not JSON: dropped", ['{"'], DROPPED),
    graphql("connection.no_type", "not an object: dropped", ["null"], DROPPED),
    bad_field("subscribe payload missing", {"type": "subscribe", "id": "1"}, DROPPED),
    bad_field("ping payload mistyped", BAD_PING, "pong"),
    bad_field("subscribe id missing", {"type": "subscribe", "payload": HELLO["payload"]}, *ANSWERED),
    bad_field("complete id mistyped", STOP | {"id": 7}),
    graphql("replies.pong.arrives", "ping", *BEHIND_SLOW_QUERIES),
    graphql("operation.overtakes", None, *BEHIND_SLOW_QUERIES),
    graphql("connection.close_reasons", "close 4429", [INIT], "close 4429"),
]
TURNED_AWAY = ([HELLO], "connection_error", "close 1005")
MERCURIUS = [
    Finding(
        "connection.picks_subprotocol",
        None,
        lambda reach: bare.picked(reach["url"], ["other", "graphql-transport-ws"]),
        "other",
    ),
    graphql("shapes.events", "unknown type connection_error", *TURNED_AWAY, initialise=False),
    graphql(
        "connection.unacknowledged",
        "subscribe: answered with an undeclared frame",
        *TURNED_AWAY,
        initialise=False,
    ),
    graphql("connection.not_json", "not JSON: not closed", ['{"'], "error with a null id"),
    graphql("shapes.events", "error id null", ['{"'], "error with a null id"),
    graphql("connection.no_type", "not an object: closed with 1005", ["null"], "close 1005"),
    graphql("connection.no_type", "type missing: not closed", [{}], "error with no id"),
    graphql("shapes.events", "error id missing", [{}], "error with no id"),
    graphql("connection.unknown_type", "unknown type: not closed", [{"type": "nope"}], "error with no id"),
    bad_field("connection_init payload mistyped", INIT | {"payload": 7}, "connection_ack", initialise=False),
    bad_field("subscribe payload mistyped", HELLO | {"payload": 7}, "error"),
    bad_field("complete id mistyped", STOP | {"id": 7}),
    graphql(
        "replies.pong.arrives",
        "ping",
        [{"type": "ping", "payload": {"__proto__": {}}}],
        "error with a null id",
    ),
    graphql(
        "connection.second_init", "connection_init: answered with connection_ack", [INIT], "connection_ack"
    ),
    graphql("connection.duplicate_id", "subscribe: not closed", [ENDLESS] * 2, TICK),
    graphql("operation.stops_unanswered", "step 4: next came", [SLOW, STOP], "next slow", "complete"),
    graphql(
        "operation.stops_silently", "step 4: complete came", [ENDLESS, bare.WAIT, STOP], TICK, "complete"
    ),
    *REUSE,
]


def acp(rule):
    """Makes of a conversation with an agent a function from its cause and what it shows to a finding."""

    def declare(converse):
        def replay(reach):
            with bare.agent(reach) as agent:
                return converse(agent, reach)

        return lambda cause, shows: Finding(rule, cause, replay, shows)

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


@acp("initialize.names_agent")
def names_itself(agent, _):
    return "agentInfo" in agent.call("initialize", protocolVersion=1)["result"]


@acp("extensions.unknown_request")
def unknown_custom_request(agent, _):
    agent.begin()
    return _outcome(agent.call("_example.com/unknown"))


NAMELESS = names_itself("response to initialize: has(frame.result.agentInfo)", False)
EAGER = session_before_initialize("session/new: answered with a result", "accepted")
TYPESCRIPT_EXAMPLE = [
    stop_reason_when_cancelled_while_asking("step 5", "end_turn"),
    tool_ids_of_two_turns("session/update", ["call_1", "call_2"] * 2),
    EAGER,
    prompt_for_no_session("step 3", -32603),
    NAMELESS,
]
PYTHON_EXAMPLE = [
    EAGER,
    prompt_for_no_session("step 3", "accepted"),
    unknown_custom_request("response to _sessionwire/probe", "accepted"),
]
PYTHON_ECHO = [*PYTHON_EXAMPLE, NAMELESS]
GEMINI = [
    answers_to_broken_json(None, []),
    session_without_cwd(None, -32603),
    EAGER,
    prompt_for_no_session("step 3", -32602),
    unknown_mode(None, -32603),
]
OPENCODE = [answers_to_broken_json(None, []), EAGER, prompt_for_no_session("step 3", -32602)]
