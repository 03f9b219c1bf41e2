"""Faults in how a run, its tools and its subagents are reported."""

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
