"""Faults in threads, submissions and comments."""

from tests.detection.faults.table import planter

fault = planter("review", capability="review")


def is_refusal(frame, code):
    return frame.get("code") == code


@fault("submission.one_at_a_time", event="agent.submission")
def submissions_all_start_at_once(link, frame):
    if frame["status"] == "queued":
        return [frame, frame | {"status": "running"}]
    return [] if frame["status"] == "running" else None


@fault("watch.ends", command="thread.unwatch")
async def thread_watch_never_ends(link, frame):
    await link.emit({"type": "review.done", "id": frame["id"]})
    return []


@fault("thread.content", command="thread.get")
def old_revision_is_lost(link, frame):
    frame["params"].pop("revision", None)


@fault("refusal.changes_nothing", answer="agent.prompt")
def refused_retry_sends_the_comments(link, frame):
    if is_refusal(frame, "not_retryable"):
        link.tell_server("agent.prompt", params={"id": link.request["params"]["id"], "text": ""})


@fault("retry.runs_again", command="agent.prompt")
def retry_makes_a_new_submission(link, frame):
    frame["params"].pop("retry", None)


@fault("cancel.keeps_queue", answer="agent.get")
def cancelled_tool_stays_open(link, frame):
    for tool in frame.get("state", {}).get("tools", ()):
        if tool["status"] == "cancelled":
            tool["status"] = "in_progress"


@fault("anchor.resolves", command="agent.comment")
def any_quote_is_accepted(link, frame):
    frame["params"]["comment"]["anchor"]["quote"] = "You said"


@fault("comment.sent", answer="agent.uncomment")
def sent_comment_seems_removable(link, frame):
    if is_refusal(frame, "immutable"):
        link.pass_in({"type": "agent.get", "id": frame["id"], "params": link.request["params"]})
        return []
    return None


@fault("reply.same_message", command="agent.comment")
def reply_loses_its_root(link, frame):
    frame["params"]["comment"].pop("replyTo", None)


@fault("reply.by_agent", answer="agent.get")
def agent_replies_as_the_reviewer(link, frame):
    for comment in frame.get("state", {}).get("comments", ()):
        comment.pop("author", None)


@fault("diagnostics.apart", answer="agent.get agent.diagnostics")
def diagnostic_is_part_of_the_answer(link, frame):
    if frame["type"] == "review.state":
        link.notes["messages"] = frame["state"]["messages"]
    for diagnostic in frame.get("diagnostics", ()):
        diagnostic["text"] = link.notes["messages"][-1]["text"]


@fault("thread.listed", command="thread.list")
def threads_of_any_status_listed(link, frame):
    frame["params"].pop("status", None)


@fault("thread.resolved", answer="thread.revise")
def resolved_thread_seems_revised(link, frame):
    if is_refusal(frame, "thread_resolved"):
        link.pass_in({"type": "thread.get", "id": frame["id"], "params": link.request["params"]})
        return []
    return None


@fault("list.before", command="thread.list")
def every_page_of_threads_is_the_first(link, frame):
    frame["params"].pop("before", None)


@fault("comment.kept", command="agent.comment")
def comment_loses_its_place(link, frame):
    frame["params"]["comment"]["anchor"]["end"] = 0


@fault("annotation.kept", command="thread.annotate")
def annotation_loses_its_target(link, frame):
    frame["params"]["annotation"].pop("target", None)


@fault("submission.kept", answer="agent.get")
def submission_shown_with_another_text(link, frame):
    state = frame.get("state", {})
    for submission in state.get("submissions", ()):
        submission["prompt"] += "."
        next(message for message in state["messages"] if message["id"] == submission["id"])["text"] += "."


@fault("watch.goes_on", answer="thread.watch")
def refused_watch_ends_the_earlier_one(link, frame):
    if is_refusal(frame, "not_found"):
        link.tell_server("thread.unwatch")
