"""Faults in the history: its order, resuming it, and keeping it."""

import re

from tests.detection.faults.table import planter
from tests.detection.tap import DURABLE, Close

order, resume = planter("order"), planter("resume")


def split(replay):
    events = replay["events"]
    return [e for e in events if e["type"] in DURABLE], [e for e in events if e["type"] not in DURABLE]


@resume("logs.history.resume", event="replay")
def event_dropped_on_resume(link, frame):
    history, rest = split(frame)
    if link.replaying and link.attach.get("fromSeq"):
        frame["events"] = history[1:] + rest


@resume("logs.history.resume", command="attach")
def cursor_is_inclusive(link, frame):
    if isinstance(frame.get("fromSeq"), int) and frame["fromSeq"] > 0:
        frame["fromSeq"] -= 1


@resume("logs.history.resume", command="attach")
def cursor_ignored_on_a_second_attach(link, frame):
    if link.session:
        frame["fromSeq"] = 0


@resume("logs.history.resume", event="replay")
def replay_cut_to_the_last_five(link, frame):
    history, rest = split(frame)
    frame["events"] = history[-5:] + rest


@resume("logs.history.resume", event="tool_result")
def tool_results_not_replayed(link, frame):
    return [] if link.replaying else None


@resume("logs.history.live", event="message tool_result attached")
def event_lost_between_history_and_subscribing(link, frame):
    if frame["type"] == "attached":
        link.notes["gap"] = True
    elif not link.replaying and link.notes.pop("gap", False) and frame.get("role") != "user":
        return []
    return None


@resume("logs.history.same", event="message")
def thinking_not_stored(link, frame):
    if link.replaying:
        frame.pop("thinking", None)


@resume("logs.history.same", event="message")
def astral_characters_mangled_in_the_store(link, frame):
    if link.replaying:
        frame["text"] = re.sub("[\U00010000-\U0010ffff]", "?", frame["text"])


@resume("connection.stays_open", command="user_message", event="attached")
def half_a_surrogate_breaks_every_replay(link, frame):
    if frame["type"] == "attached":
        return [Close(1011)] if link.shared.get("poisoned") else None
    if re.search("[\ud800-\udfff]", str(frame.get("text"))):
        link.shared["poisoned"] = True
    return None


@resume("logs.history.restart", event="replay")
def last_answer_lost_in_a_restart(link, frame):
    history, rest = split(frame)
    if link.replaying and link.tap.restarted and not link.shared.get("live"):
        frame["events"] = history[:-1] + rest
    elif history:
        link.shared["live"] = True


@resume("logs.history.restart", command="attach", event="attached")
def sessions_forgotten_in_a_restart(link, frame):
    if frame["type"] == "attached":
        link.shared["known"] = True
    elif link.tap.restarted and "sessionId" in frame and not link.tap.notes[str(frame["sessionId"])]:
        return link.refuse(frame, "unknown session")
    return None


@resume("attach.head", event="attached")
def head_never_advances(link, frame):
    frame["head"] = 0


@order("logs.history.order", event="replay")
def history_newest_first(link, frame):
    history, rest = split(frame)
    frame["events"] = history[::-1] + rest


@order("logs.history.order", event="tool_result")
def live_event_sent_twice(link, frame):
    return None if link.replaying else [frame, frame]


@order("message.lifecycle", event="text_delta turn_end")
def delta_flushed_after_the_end(link, frame):
    if frame["type"] == "text_delta":
        link.notes["last"] = frame | {"delta": ""}
        return None
    return [link.notes.pop("last"), frame] if "last" in link.notes else None


@order("message.lifecycle", event="message_start")
def snapshot_lacks_message_start(link, frame):
    return [] if link.replaying else None


@order("message.retire", event="replay")
def retired_before_it_is_stored(link, frame):
    if not link.replaying:
        frame["events"].reverse()


@order("tool.lifecycle", event="tool_end")
def failed_tool_ends_twice(link, frame):
    return [frame, frame] if frame["isError"] else None


@order("tool.result_has_call", event="message")
def only_the_first_call_is_listed(link, frame):
    del frame.get("toolCalls", [])[1:]


@order("attach.order", event="attached", answer="attach")
def attach_answered_before_the_replay(link, frame):
    if frame["type"] == "attached":
        return [frame, {"type": "response", "id": link.attach["id"], "success": True}]
    return [] if frame["success"] else None
