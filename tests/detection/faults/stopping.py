"""Faults in cancelling a run, and in the queue."""

from tests.detection.faults.table import planter

cancel, queue = planter("cancel"), planter("queue")


@cancel("cancel.idle", answer="cancel")
def idle_cancel_succeeds(link, frame):
    if frame.get("error") == "nothing to cancel":
        return [{"type": "response", "id": frame["id"], "success": True, "restored": []}]
    return None


@cancel("cancel.spares_next_run", answer="cancel user_message")
def idle_cancel_kills_the_next_run(link, frame):
    if frame.get("error") == "nothing to cancel":
        link.shared["cancelled"] = True
    elif link.request["type"] == "user_message" and link.shared.pop("cancelled", False):
        link.tell_server("cancel")


@cancel("cancel.stops", command="cancel")
def cancel_does_not_stop_the_agent(link, frame):
    if link.busy:
        frame["type"] = "dequeue"


@cancel("cancel.busy", command="cancel")
def cancel_refused_while_busy(link, frame):
    return link.refuse(frame, "nothing to cancel") if link.busy else None


@cancel("cancel.busy", command="cancel")
def only_the_sender_may_cancel(link, frame):
    return (
        link.refuse(frame, "nothing to cancel") if link.busy and not link.has_sent("user_message") else None
    )


@cancel("cancel.not_an_error", command="cancel", event="message")
def cancel_recorded_as_a_failure(link, frame):
    if frame["type"] == "cancel":
        link.shared["aborting"] = link.busy
    elif frame["role"] == "assistant":
        if not link.replaying and link.shared.pop("aborting", False):
            link.shared[frame["seq"]] = "aborted"
        if frame["seq"] in link.shared:
            frame["error"] = "aborted"


@cancel("run.ends", event="session_state")
def busy_sticks_after_a_cancel(link, frame):
    cancelling = any(command["type"] == "cancel" for command in link.pending.values())
    return [] if cancelling and not link.busy else None


@cancel("run.answers", answer="cancel", command="user_message")
def session_deaf_after_a_cancel(link, frame):
    if frame["type"] == "response":
        link.shared["deaf"] = link.shared.get("deaf") or frame["success"]
    elif link.shared.get("deaf"):
        return link.refuse(frame, "the agent is busy")
    return None


@cancel("cancel.restores", answer="cancel")
def cancel_loses_the_queue(link, frame):
    if frame["success"]:
        frame["restored"] = []


@queue("queue.restored", answer="dequeue")
def empty_restored_left_out(link, frame):
    if frame.get("restored") == []:
        del frame["restored"]


@queue("queue.dequeue", answer="dequeue")
def dequeue_only_peeks(link, frame):
    for text in frame.get("restored", ()):
        link.tell_server("user_message", text=text)


@queue("queue.dequeue_idle", command="dequeue")
def idle_dequeue_fails(link, frame):
    return (
        link.refuse(frame, "nothing queued") if link.session and not link.has_sent("user_message") else None
    )


@queue("run.prompt_once", command="user_message")
def second_steer_replaces_the_first(link, frame):
    if link.busy:
        link.tell_server("dequeue")


@queue("queue.steers", event="message")
def steers_merged_newest_first(link, frame):
    if frame["role"] == "user":
        frame["text"] = "\n\n".join(frame["text"].split("\n\n")[::-1])


@queue("run.prompt_once", command="user_message")
def steer_accepted_and_lost(link, frame):
    return link.accept(frame) if link.busy else None


@queue("queue.outlives_connection", link="dropped")
def queue_lost_when_its_sender_drops(link, frame):
    if link.busy and link.has_sent("user_message"):
        link.tell_server("dequeue")


@cancel("cancel.interrupts", command="cancel", event="message")
def cancel_waits_for_the_answer(link, frame):
    if frame["type"] == "cancel" and link.busy:
        link.notes.setdefault("cancels", []).append(frame)
        return []
    if frame.get("role") == "assistant":
        for command in link.notes.pop("cancels", ()):
            link.soon(0, lambda command=command: link.accept(command, restored=[]))
    return None


@cancel("cancel.ends_run", command="cancel")
def cancel_spares_a_run_that_has_tools(link, frame):
    prompts = [command for command in link.commands if command["type"] == "user_message"]
    if prompts and str(prompts[-1].get("text")).startswith("/tools") and link.busy:
        frame["type"] = "dequeue"


@queue("queue.next_step", command="user_message", event="session_state")
def steer_waits_for_the_end_of_the_run(link, frame):
    held = link.notes.setdefault("held", [])
    if frame["type"] == "user_message" and link.busy and isinstance(frame.get("text"), str):
        held.append(frame["text"])
        return link.accept(frame)
    if held and not link.busy:
        link.tell_server("user_message", text="\n\n".join(link.notes.pop("held")))
    return None
