"""Faults in joining a session, and in who is told what."""

import os

from tests.detection.faults.table import planter

attach, fan_out = planter("attach"), planter("fan-out")


@attach("attach.order", event="session_state")
def replay_lacks_the_state(link, frame):
    return [] if link.replaying else None


@attach("attach.named", command="attach")
def second_attach_stays_in_the_first_session(link, frame):
    if link.session and link.tap.notes.get(str(frame.get("sessionId"))) is not None:
        frame["sessionId"] = link.session


@second_attach_stays_in_the_first_session.on(event="attached")
def _note_that_it_exists(link, frame):
    link.shared["known"] = True


@attach("attach.fresh", command="attach", event="attached")
def new_session_reuses_an_empty_one(link, frame):
    if frame["type"] == "attached":
        return
    unused = [other for other in link.tap.links if other.session and len(other.commands) == 1]
    if unused and not frame.keys() & {"sessionId", "cwd", "like"}:
        frame["sessionId"] = unused[-1].session


@attach("attach.named", command="attach", event="attached")
def unknown_session_is_created(link, frame):
    if frame["type"] == "attached":
        link.shared["known"] = True
    elif not link.tap.restarted and str(frame.get("sessionId")) not in link.tap.notes:
        frame.pop("sessionId", None)


@attach("attach.unknown", answer="attach", command="cancel dequeue user_message")
def refused_attach_detaches(link, frame):
    if frame["type"] == "response":
        link.notes["detached"] = not frame["success"]
    elif link.notes.get("detached"):
        return link.refuse(frame, "no session")
    return None


@attach("attach.bad_cwd", command="attach")
def directory_not_checked(link, frame):
    frame.pop("cwd", None)


@attach("attach.like", command="attach")
def like_ignored(link, frame):
    frame.pop("like", None)


@attach("attach.snapshot", event="text_delta")
def late_joiner_misses_the_text_so_far(link, frame):
    return [] if link.replaying else None


@fan_out("attach.leaves", event="attached turn_end")
async def old_subscription_kept(link, frame):
    if frame["type"] == "attached":
        link.notes.setdefault("joined", set()).add(link.session)
        return
    for other in list(link.tap.links):
        if other.session != link.session and link.session in other.notes.get("joined", ()):
            await other.emit(frame)


@fan_out("run.shared", event="text_delta")
def deltas_only_to_the_sender(link, frame):
    return None if link.replaying or link.has_sent("user_message") else []


@fan_out("logs.history.live", event="message")
def prompt_not_shown_to_others(link, frame):
    return [] if frame["role"] == "user" and not (link.replaying or link.has_sent("user_message")) else None


@fan_out("sessions.activity", event="session_activity")
def activity_only_to_the_attached(link, frame):
    return None if link.session else []


@fan_out("sessions.read", event="session_read")
def read_mark_not_broadcast(link, frame):
    return None if frame["sessionId"] == link.session else []


@fan_out("run.not_cut_short", link="dropped")
def run_cancelled_when_its_sender_drops(link, frame):
    if link.busy and link.has_sent("user_message"):
        link.tell_server("cancel")


@fan_out("run.outlives_connection", link="dropped", event="message message_retire")
def answer_discarded_when_its_sender_drops(link, frame):
    if not frame and link.busy and link.has_sent("user_message"):
        link.shared.setdefault("orphaned_at", link.shared.get("last", 0))
    elif frame.get("type") == "message_retire" and "orphaned_at" in link.shared:
        return []
    elif frame.get("role") == "assistant":
        link.shared["last"] = max(frame["seq"], link.shared.get("last", 0))
        if frame["seq"] > link.shared.get("orphaned_at", frame["seq"]):
            return [] if link.shared.setdefault("lost", frame["seq"]) == frame["seq"] else None
    return None


@fan_out("reload.phases", event="update_state")
def reload_told_only_to_the_asker(link, frame):
    return None if link.has_sent("reload") else []


@attach("attach.starts", command="attach")
def like_of_an_unknown_session_is_refused(link, frame):
    if "sessionId" not in frame and str(frame.get("like")).startswith("no-such-session"):
        return link.refuse(frame, "unknown session")
    return None


@attach("attach.cwd", command="attach")
def directory_checked_and_then_ignored(link, frame):
    if os.path.isdir(str(frame.get("cwd"))):
        del frame["cwd"]


@attach("attach.default_cwd", command="attach", event="attached")
def default_directory_is_the_last_one_used(link, frame):
    last = link.tap.notes["directory"]
    if frame["type"] == "attach" and not frame.keys() & {"sessionId", "cwd", "like"}:
        frame.update(last)
    elif frame["type"] == "attached" and "cwd" in link.attach:
        last["cwd"] = frame["cwd"]


@attach("attach.joins", command="attach")
def directory_checked_for_a_session_that_exists(link, frame):
    if "sessionId" in frame and str(frame.get("cwd")).startswith("/no/such"):
        return link.refuse(frame, "path does not exist")
    return None


@attach("attach.calls", event="tool_call tool_update tool_end")
def late_joiner_misses_the_running_calls(link, frame):
    missed = link.notes.setdefault("missed", set())
    if link.replaying:
        missed.add(frame["callId"])
    return [] if frame["callId"] in missed else None


@fan_out("sessions.changed", event="sessions_changed")
def changes_told_only_to_the_attached(link, frame):
    return None if link.session else []


@fan_out("response.no_stray_error", answer="set_model")
def refusal_also_sent_as_an_error(link, frame):
    return None if frame["success"] else [frame, {"type": "error", "message": frame["error"]}]
