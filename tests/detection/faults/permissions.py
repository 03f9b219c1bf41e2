"""Faults in asking for permission."""

from tests.detection.faults.table import planter

fault = planter("permissions", capability="permissions")


def option(request, kind):
    return next(each["optionId"] for each in request["permission"]["options"] if each["kind"] == kind)


def answer(link, request, kind):
    link.tell_server(
        "answer_permission", requestId=request["permission"]["id"], optionId=option(request, kind)
    )


def is_catching_up(link):
    return any(command["type"] == "watch_permissions" for command in link.pending.values())


@fault("shapes.events", event="permission_request")
def request_without_a_title(link, frame):
    del frame["permission"]["title"]


@fault("replies.permission_response.arrives", answer="unwatch_permissions")
def unwatch_never_answered(link, frame):
    return []


@fault("replies.permission_response.once", answer="answer_permission")
def answer_acknowledged_twice(link, frame):
    return [frame, frame]


@fault("watch.only_after_asking", event="attached")
def requests_sent_to_every_client(link, frame):
    link.tell_server("watch_permissions", sessionId=frame["sessionId"])


@fault("watch.shown", event="permission_request")
def requests_only_for_attached_clients(link, frame):
    return None if link.session else []


@fault("watch.shown_again", event="permission_request")
def request_lost_on_reconnect(link, frame):
    return [] if is_catching_up(link) else None


@fault("watch.only_pending", event="permission_request", answer="watch_permissions")
def answered_request_shown_again(link, frame):
    if frame["type"] == "permission_request":
        link.tap.notes[frame["sessionId"]]["asked"] = frame
    elif asked := link.tap.notes[link.request.get("sessionId")].get("asked"):
        return [asked, frame]
    return None


@fault("watch.scope", command="watch_permissions")
def watch_hears_other_sessions(link, frame):
    frame.pop("sessionId", None)


@fault("watch.survives_attach", event="attached")
def attach_ends_the_watch(link, frame):
    if link.has_sent("watch_permissions"):
        link.tell_server("unwatch_permissions")


@fault("watch.ends", command="unwatch_permissions")
def unwatch_ignored(link, frame):
    return link.accept(frame)


@fault("request.lifecycle", event="permission_resolved")
def end_told_twice(link, frame):
    return [frame, frame]


@fault("request.distinct_options", event="permission_request")
def option_offered_twice(link, frame):
    frame["permission"]["options"] *= 2


@fault("request.names_call", event="permission_request")
def request_names_no_call(link, frame):
    frame["callId"] = frame["permission"]["id"]


@fault("request.subagent", event="permission_request")
def subagent_asks_nobody(link, frame):
    return [] if frame.get("subagent") else None


@fault("request.waits", event="permission_request", command="answer_permission")
def tool_runs_before_the_answer(link, frame):
    return link.accept(frame) if frame["type"] == "answer_permission" else answer(link, frame, "allow_once")


@fault("answer.accepted", command="answer_permission")
def only_an_attached_client_may_answer(link, frame):
    return None if link.session else link.refuse(frame, "not_pending")


@fault("answer.told", event="permission_resolved")
def others_not_told_of_the_answer(link, frame):
    return None if link.has_sent("answer_permission") else []


@fault("answer.once", answer="answer_permission")
def both_answers_succeed(link, frame):
    return [{"type": "response", "id": frame["id"], "success": True}]


@fault("answer.not_pending", answer="answer_permission")
def refusal_without_its_name(link, frame):
    if frame.get("error", "").startswith("not_pending"):
        frame["error"] = "too late"


@fault("answer.option_not_offered", event="permission_request", answer="answer_permission")
def unknown_option_grants(link, frame):
    if frame["type"] == "permission_request":
        link.notes["asked"] = frame
    elif frame.get("error", "").startswith("option_not_offered"):
        answer(link, link.notes["asked"], "allow_once")


@fault("answer.rejection_fails_call", command="answer_permission")
def rejection_grants(link, frame):
    if frame.get("optionId") == "reject":
        frame["optionId"] = "allow"


@fault("resolved.option", event="permission_resolved")
def withdrawal_names_an_option(link, frame):
    frame.setdefault("optionId", "allow")


@fault("cancel.withdraws", event="permission_resolved")
def cancel_leaves_the_prompt_up(link, frame):
    return [] if frame["outcome"] == "withdrawn" else None


@fault("watch.accepted", answer="unwatch_permissions")
def unwatch_fails_with_no_watch(link, frame):
    if not link.has_sent("watch_permissions"):
        frame.update(success=False, error="not watching")


@fault("watch.all_watchers", event="permission_request permission_resolved", command="watch_permissions")
def watch_of_every_session_hears_nothing_new(link, frame):
    if frame["type"] == "watch_permissions":
        link.notes.update(everywhere="sessionId" not in frame)
        return None
    return [] if link.notes.get("everywhere") and not is_catching_up(link) else None


@fault("watch.oldest_first", event="permission_request", answer="watch_permissions")
def pending_requests_newest_first(link, frame):
    if frame["type"] == "response":
        return [*reversed(link.notes.pop("held", [])), frame]
    if is_catching_up(link):
        link.notes.setdefault("held", []).append(frame)
        return []
    return None


@fault("watch.unknown_session", answer="watch_permissions")
def failed_watch_ends_the_earlier_one(link, frame):
    if not frame["success"]:
        link.tell_server("unwatch_permissions")


@fault("request.outlives_watch", event="permission_request", command="unwatch_permissions")
def unwatch_rejects_the_request(link, frame):
    if frame["type"] == "permission_request":
        link.notes["asked"] = frame
    elif "asked" in link.notes:
        answer(link, link.notes["asked"], "reject_once")


@fault("request.same", event="permission_request")
def request_shown_again_with_no_title(link, frame):
    if is_catching_up(link):
        frame["permission"]["title"] = ""


@fault("request.expiry", event="permission_request")
def expiry_in_seconds(link, frame):
    frame["expiresAt"] = 1_766_655_000


@fault("request.status", event="session_state")
def waiting_session_seems_to_think(link, frame):
    if link.attach.get("sessionId") and frame["status"] == "tool":
        frame["status"] = "thinking"


@fault("answer.counts", event="permission_resolved")
def watchers_told_of_another_option(link, frame):
    if "optionId" in frame:
        frame["optionId"] = "allow"


@fault("resolved.session", event="permission_resolved")
def end_names_no_session(link, frame):
    if not any("sessionId" in each for each in link.commands if each["type"] == "watch_permissions"):
        frame["sessionId"] = ""


@fault("resolved.same", event="permission_resolved")
def others_told_that_it_expired(link, frame):
    if frame["outcome"] == "answered" and not link.has_sent("answer_permission"):
        frame["outcome"] = "expired"
        del frame["optionId"]
