"""Faults in single frames: their shapes, their replies, and closing."""

import json

from tests.detection.faults.table import planter
from tests.detection.tap import Close

shape, reply, close = planter("shapes"), planter("replies"), planter("close codes")


@shape("shapes.events", event="message")
def timestamp_as_text(link, frame):
    frame["timestamp"] = str(frame["timestamp"])


@shape("shapes.events", event="session_state")
def null_for_absent(link, frame):
    frame.setdefault("branch", None)


@shape("shapes.events", event="tool_end")
def snake_case_field(link, frame):
    frame["is_error"] = frame.pop("isError")


@shape("shapes.events", event="tool_result")
def wrong_enum_deep_in_a_view(link, frame):
    for block in frame["view"].get("body", ()):
        if block["kind"] == "notice":
            block["severity"] = "warning"


@shape("shapes.events", event="turn_end")
def internal_event_leaks(link, frame):
    return [frame, {"type": "agent_end"}]


@shape("shapes.events", event="replay")
def control_character_not_escaped(link, frame):
    return [json.dumps(frame).replace("\\u0000", "\0")]


@shape("response.error", event="response")
def failure_without_a_reason(link, frame):
    frame.pop("error", None)


@shape("run.elapsed", event="session_state")
def clock_runs_on_when_idle(link, frame):
    if "turnElapsedMs" in frame:
        link.notes["elapsed"] = frame["turnElapsedMs"]
    elif "elapsed" in link.notes:
        frame["turnElapsedMs"] = link.notes["elapsed"]


@shape("message.roles", event="message")
def answer_has_attachments(link, frame):
    frame.setdefault("attachments", [])


@reply("replies.response.once", answer="set_thinking")
def answered_twice(link, frame):
    return [frame, frame]


@reply("replies.response.once", event="response")
def id_loses_non_ascii(link, frame):
    frame["id"] = frame["id"].encode("ascii", "replace").decode()


@reply("replies.response.arrives", answer="pick_commands")
def one_command_never_answered(link, frame):
    return []


@reply("replies.response.arrives", command="*")
def reused_id_taken_for_a_retry(link, frame):
    if any(earlier["id"] == frame["id"] for earlier in link.commands):
        return []
    return None


@reply("replies.response.arrives", command="*")
def pipelined_command_dropped(link, frame):
    return [] if link.pending else None


@reply("connection.not_json", event="error")
def bad_json_ignored(link, frame):
    return [] if frame["message"] == "malformed frame" else None


@reply("connection.not_a_command", event="error")
def non_command_crashes_the_handler(link, frame):
    return [Close(1011)] if frame["message"] == "frame is not a command" else None


@reply("connection.unknown_command", event="response")
def unknown_command_succeeds(link, frame):
    if frame.get("error", "").startswith("unknown command"):
        return [{"type": "response", "id": frame["id"], "success": True}]
    return None


@reply("connection.bad_fields", event="response")
def bad_fields_get_no_response(link, frame):
    if frame.get("error", "").startswith("invalid "):
        return [{"type": "error", "message": frame["error"]}]
    return None


@reply("connection.not_attached", command="dequeue")
def attachment_not_checked(link, frame):
    return None if link.has_sent("attach") else link.accept(frame, restored=[])


@reply("response.unconditional", command="list_models")
def models_need_an_attach(link, frame):
    return None if link.session else link.refuse(frame, "not attached")


@reply("connection.events", link="opened")
def state_sent_as_a_greeting(link, frame):
    state = {"cwd": "/", "model": "a/b", "thinking": "off", "cost": 0, "status": "idle", "writable": True}
    return [{"type": "session_state", **state}]


@close("connection.wrong_version", link="closing")
def wrong_close_code(link, frame):
    return [Close(1008)] if frame.code == 4001 else None


@close("connection.wrong_version", answer="attach")
def closes_without_the_response(link, frame):
    return [] if "protocol version" in frame.get("error", "") else None


@close("connection.wrong_version", command="attach")
def missing_version_accepted(link, frame):
    frame.setdefault("protocolVersion", 1)


@close("connection.stays_open", answer="attach")
def closes_after_a_refused_attach(link, frame):
    return [frame, Close(1008)] if frame.get("error", "").startswith("unknown session") else None


@close("connection.stays_open", command="*")
async def closes_on_a_frame_over_64_kib(link, frame):
    if len(json.dumps(frame)) > 2**16:
        await link.emit(Close(1009))


@close("connection.stays_open", command="*")
async def unknown_field_crashes_the_handler(link, frame):
    if any("_" in name for name in frame):  # No field of the protocol has one.
        await link.emit(Close(1011))
