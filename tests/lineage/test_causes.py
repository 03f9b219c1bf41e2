"""What the server writes fits the typed payloads, and each event names its true cause."""

import asyncio
from pathlib import Path

from pydantic import TypeAdapter

from sessionwire_protocol import JournalTypedEvent, ToolView
from sessionwire_server.agents import ScriptedAgent, ToolCall, ToolResult
from tests.agents.conftest import Stage
from tests.lineage.serving import answer, ask, exported, import_lines, serve

TYPED = TypeAdapter(JournalTypedEvent)
LATER_PIZZA = {"USER_FOLLOWUP_DROPPED": "dropped_event_ids", "CHECKPOINT_RESTORED": "checkpoint_id"}
"""Types beyond the 44, and a field that each must have."""
STEP_ENDS = {"AGENT_MESSAGE_END", "TOOL_RESULTS_AGGREGATED"}
CAUSES = {
    "SESSION_CREATED": {None, "TOOL_EXECUTION_START", "AGENT_MESSAGE_END"},
    "SESSION_FORKED": {"SESSION_CREATED"},
    "USER_MESSAGE": {None, "USER_FOLLOWUP_QUEUED", "TOOL_EXECUTION_START"},
    "USER_FOLLOWUP_QUEUED": {None},
    "USER_FOLLOWUP_DROPPED": {"USER_FOLLOWUP_QUEUED"},
    "USER_INTERRUPT": {"USER_MESSAGE"},
    "USER_CONFIG_CHANGE": {None, "USER_MESSAGE", "COMPACTION_END"},
    "USER_APPROVAL": {"INTENT_TOOL_CALL"},
    "USER_REJECTION": {"INTENT_TOOL_CALL"},
    "MODEL_CHANGED": {None},
    "THINKING_LEVEL_CHANGED": {None},
    "AGENT_TURN_REQUESTED": {"USER_MESSAGE", "TOOL_RESULTS_AGGREGATED"},
    "AGENT_MESSAGE_START": {"AGENT_TURN_REQUESTED"},
    "AGENT_MESSAGE_END": {"AGENT_MESSAGE_START"},
    "INTENT_TOOL_CALL": {"AGENT_MESSAGE_END", "TOOL_EXECUTION_START"},
    "TOOL_EXECUTION_START": {"INTENT_TOOL_CALL"},
    "TOOL_EXECUTION_END": {"TOOL_EXECUTION_START"},
    "FILE_MUTATION_APPLIED": {"TOOL_EXECUTION_END"},
    "TOOL_RESULTS_AGGREGATED": {"TOOL_EXECUTION_END"},
    "AGENT_TURN_END": STEP_ENDS,
    "AGENT_TURN_COMPLETED": STEP_ENDS | {"RUNTIME_ERROR"},
    "RUNTIME_ERROR": {"AGENT_MESSAGE_START", "USER_MESSAGE"},
    "CHECKPOINT_CREATED": {None},
    "CHECKPOINT_RESTORED": {"CHECKPOINT_CREATED"},
    "COMPACTION_REQUESTED": {None},
    "COMPACTION_START": {"COMPACTION_REQUESTED"},
    "COMPACTION_END": {"COMPACTION_START"},
}


def check(events):
    """Returns, for each file that was changed, the user's messages that led to it."""
    earlier, latest_message, reasons = {}, {}, {}
    for event in events:
        kind, payload, thread = event["type"], event["payload"], event["thread_id"]
        if kind in LATER_PIZZA:
            assert LATER_PIZZA[kind] in payload
        else:
            TYPED.validate_python({"type": kind, "payload": payload})
        cause = earlier[event["caused_by"]] if "caused_by" in event else {"type": None, "payload": {}}
        assert cause["type"] in CAUSES[kind], event
        if "tool_call_id" in payload and "tool_call_id" in cause["payload"]:
            assert payload["tool_call_id"] == cause["payload"]["tool_call_id"]
        elif kind == "INTENT_TOOL_CALL":
            assert payload["tool_call_id"] in [block.get("id") for block in cause["payload"]["content"]]
        event["asked"] = [*cause.get("asked", ()), *([event["event_id"]] if kind == "USER_MESSAGE" else ())]
        if kind == "USER_MESSAGE":
            latest_message[thread] = event["event_id"]
        elif kind.startswith(("AGENT_MESSAGE", "TOOL_", "FILE_")):
            assert event["asked"][-1] == latest_message[thread]
        if kind == "FILE_MUTATION_APPLIED":
            reasons[payload["path"]] = [earlier[each]["payload"]["content"] for each in event["asked"]]
        earlier[event["event_id"]] = event
    return reasons


def wait_for_permission(client, prompt="/permission"):
    client.say(prompt)
    return client.until("permission_request")["permission"]["id"]


def test_every_scripted_behaviour_a_cancel_and_a_recovery(tmp_path):
    with serve(tmp_path) as server:
        client = server.attach()
        client.do("watch_permissions")
        for prompt in ["Hello", *ScriptedAgent.info.commands]:
            if "permission" in prompt:
                client.do(
                    "answer_permission", requestId=wait_for_permission(client, prompt), optionId="allow"
                )
                client.until_idle()
            else:
                client.turn(prompt)
        for setting, value in [("model", "careful"), ("thinking", "low"), ("cwd", ".")]:
            client.do(f"set_{setting}", value=value)

        request = wait_for_permission(client)
        client.say("/tools by way of steering")
        client.do("answer_permission", requestId=request, optionId="reject")
        client.until_idle()
        wait_for_permission(client)
        client.say("taken back")
        client.do("cancel")

        ask(client, "restore", checkpoint_id=ask(client, "checkpoint")["event_id"])
        ask(client, "compact")
        ask(client, "fork", at_event_id=answer(client, "Again")["messageId"])
        wait_for_permission(client, "/delegate-permission")
        client.say("still queued")
        cut_short = exported(server.store)
        check([dict(event) for event in cut_short])
        import_lines(cut_short, tmp_path / "crashed")

    with serve(tmp_path / "crashed") as server:
        assert server.attach(sessionId=client.session_id).history[-1]["type"] == "notice"
    for folder in (tmp_path, tmp_path / "crashed"):
        events = exported(folder / "journal.db")
        assert check(events) == {"greet.py": ["/tools by way of steering"]}
        assert {event["type"] for event in events} == CAUSES.keys()


def test_what_a_tool_says_it_changed_is_checked(tmp_path):
    class Careless(ScriptedAgent):
        async def step(self, step):
            for changes in [{Path("a.py"): "create"}, {"b.py": "rename"}] if step.prompt else []:
                view = ToolView(title=[])
                result = ToolResult(view, changes=changes)
                yield ToolCall(name="edit", view=view, run=lambda _, result=result: asyncio.sleep(0, result))

    with serve(tmp_path, Careless()) as server:
        client = server.attach()
        client.turn("Go")
        assert [result["isError"] for result in client.all("tool_result")] == [False, True]
        assert check(exported(server.store)) == {"a.py": ["Go"]}


def test_an_acp_turn(tmp_path):
    edit = "!start('e', kind='edit'); ask('e'); finish('e', dict(type='diff', path='/a.py', newText='a'))"
    with Stage(tmp_path).serve(permission_policy="allow") as server:
        client = server.attach()
        client.turn(edit)
        ask(client, "compact", summary="A file was made.")
        assert check(exported(server.store)) == {"/a.py": [edit]}
