"""Faults in how a run, its tools and its subagents are reported."""

from tests.detection.agents import Slow
from tests.detection.faults.table import planter

run = planter("runs")


@run("run.announced", event="session_state")
def run_not_announced(link, frame):
    return [] if link.busy and not link.replaying else None


@run("run.reports", event="turn_end")
def no_turn_end(link, frame):
    return []


@run("run.prompt_once", command="user_message")
def prompt_submitted_twice(link, frame):
    if link.session and not link.busy:
        link.tell_server("user_message", **{k: v for k, v in frame.items() if k in ("text", "attachments")})


@run("run.failure", event="message")
def failure_swallowed(link, frame):
    frame.pop("error", None)


@run("run.ends", event="message session_state")
def busy_sticks_after_an_exception(link, frame):
    if frame["type"] == "message":
        link.notes["failed"] = "error" in frame and not link.replaying
    elif link.notes.get("failed") and not link.busy and not link.replaying:
        return []
    return None


@run("tool.result_recorded", event="tool_result")
def failed_tool_has_no_result(link, frame):
    return [] if frame["isError"] else None


@run("subagent.watch", command="watch_subagent")
def subagent_cursor_ignored(link, frame):
    frame["fromSeq"] = 0


@run("subagent.own_session", command="watch_subagent")
def subagent_of_any_session(link, frame):
    if link.session:
        frame["sessionId"] = link.session


@run("reload.busy", command="reload")
def reload_ignores_runs(link, frame):
    frame["force"] = True


@run("run.prompt_once", command="user_message")
def accents_become_question_marks(link, frame):
    if isinstance(frame.get("text"), str):
        frame["text"] = frame["text"].encode("ascii", "replace").decode()


@run("run.replies", event="message message_start text_delta thinking_delta message_retire")
def agent_not_called_on_a_tool_result(link, frame):
    """What it then says is kept from every client."""
    if frame["type"] == "message":
        link.notes["mute"] = "toolCalls" in frame or (link.notes.get("mute") and frame["role"] != "user")
        link.notes["own retire"] = "toolCalls" in frame
        return [] if link.notes["mute"] and "toolCalls" not in frame else None
    is_own = frame["type"] == "message_retire" and link.notes.pop("own retire", False)
    return [] if link.notes.get("mute") and not is_own else None


@run("run.duration", event="turn_end")
def duration_counts_from_the_step(link, frame):
    so_far, before = frame["stats"]["durationMs"], link.notes.get("duration", 0)
    link.notes["duration"] = so_far
    frame["stats"]["durationMs"] = so_far - before if so_far >= before else so_far


@run("run.cost", event="turn_end")
def steps_cost_what_the_session_does_not(link, frame):
    frame["stats"]["costUsd"] = 0.01


@run("state.cost", event="session_state")
def cost_is_that_of_the_run_in_flight(link, frame):
    frame["cost"] = 0.01 if link.busy else 0


@run("message.retired", event="message_retire")
def live_message_never_retired(link, frame):
    return []


@run("message.streamed", event="text_delta")
def deltas_lose_their_spaces(link, frame):
    frame["delta"] = frame["delta"] if link.replaying else frame["delta"].rstrip(" ")


@run("message.stored", event="message")
def message_id_is_the_role(link, frame):
    frame["messageId"] = frame["role"]


@run("message.empty", command="user_message")
def empty_message_is_refused(link, frame):
    is_empty = not str(frame.get("text")).strip() and not frame.get("attachments")
    return link.refuse(frame, "nothing to say") if is_empty else None


@run("tool.in_message", event="tool_call")
def call_names_no_live_message(link, frame):
    frame["messageId"] = frame["callId"]


@run("subagent.follows", command="unwatch_subagent")
def any_unwatch_ends_the_watch(link, frame):
    watches = [command for command in link.commands if command["type"] == "watch_subagent"]
    if watches and "callId" in watches[-1]:
        frame["callId"] = watches[-1]["callId"]


# The subagent must still be at work when the watch ends.
any_unwatch_ends_the_watch.agent = Slow


@run("subagent.ends", answer="unwatch_subagent")
def last_batch_flushed_after_unwatch(link, frame):
    call = link.request.get("callId")
    if any(each["type"] == "watch_subagent" and each.get("callId") == call for each in link.commands):
        return [frame, {"type": "subagent_events", "callId": call, "events": []}]
    return None


@run("subagent.watcher_only", event="tool_result")
def subagent_shown_to_every_client(link, frame):
    if frame["name"] == "subagent" and not link.replaying:
        return [frame, {"type": "subagent_events", "callId": frame["callId"], "events": []}]
    return None


@run("subagent.unlisted", event="subagent_events", answer="list_sessions")
def subagent_listed_as_a_session(link, frame):
    for event in frame.get("events", ()):
        if event.get("role") == "user":
            link.notes["task"] = event["text"]
    if (rows := frame.get("sessions")) and "task" in link.notes:
        rows.insert(0, rows[0] | {"sessionId": f"{link.session}-child", "title": link.notes["task"]})
