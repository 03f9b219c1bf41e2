"""What pim-agent does that our server does not, one oddity at a time and then all together."""

from tests.detection.agents import Slow
from tests.detection.tap import DURABLE
from tests.detection.variants.table import add, variant
from tests.detection.variants.unlike import gaps_in_seq

LAG = 0.03
TEXT_FIELDS = ("text", "value", "query", "path", "callId", "cwd", "like")


@variant(event="attached")
def head_past_the_last_event(link, frame):
    frame["head"] += 2 if frame["head"] else 0


@variant(command="attach", event="attached replay")
def first_message_held_back(link, frame):
    """Nothing is on record until the first answer. The link reads from the start, to know when that is."""
    if frame["type"] == "attach":
        if isinstance(frame.get("fromSeq"), int):
            frame.update(after=frame["fromSeq"], fromSeq=0)
    elif frame["type"] == "attached":
        link.notes.update(unwritten=[], written=False)
    else:
        history = link.notes["unwritten"] + [event for event in frame["events"] if event["type"] in DURABLE]
        rest = [event for event in frame["events"] if event["type"] not in DURABLE]
        link.notes["written"] |= any(event.get("role") == "assistant" for event in history)
        history, link.notes["unwritten"] = (history, []) if link.notes["written"] else ([], history)
        frame["events"] = [event for event in history if event["seq"] > link.attach.get("after", 0)] + rest
        return None if frame["events"] else []
    return None


@variant(event="replay session_state attached", answer="attach")
async def durable_frames_lag(link, frame):
    """They fall behind deltas, tool calls and `turn_end`, but not behind the idle state."""
    late = link.notes.setdefault("late", [])

    async def flush():
        while late:
            await link.emit(late.pop(0))

    if frame["type"] == "replay" and not link.replaying:
        late.append(frame)
        link.soon(LAG, flush)
        return []
    if frame["type"] in ("attached", "response") or frame.get("status") == "idle":
        await flush()
    return None


@variant(event="replay")
def durable_event_trails_the_state(link, frame):
    history = [event for event in frame["events"] if event["type"] in DURABLE]
    if link.replaying and link.busy and history:
        frame["events"].remove(history[-1])
        frame["events"].append(history[-1])


@variant(command="set_cwd set_model set_thinking attach", event="session_state")
def settings_wait_for_the_run(link, frame):
    waiting = link.notes.setdefault("settings", [])
    if frame["type"].startswith("set_") and link.busy:
        waiting.append(frame)
        return []
    while waiting and (frame["type"] == "attach" or not link.busy):
        link.pass_in(waiting.pop(0))
    return None


@variant(answer="attach user_message", event="message_start tool_end")
def extra_states(link, frame):
    return [frame, dict(link.state)] if link.state and not link.replaying else None


@variant(answer="attach")
async def session_read_on_every_attach(link, frame):
    for each in list(link.tap.links) if frame["success"] else ():
        if each.path == link.path:
            await each.emit({"type": "session_read", "sessionId": link.session})


@variant(event="tool_call")
def empty_message_carries_the_call(link, frame):
    frame["messageId"] += f":{frame['callId']}"
    return [{"type": "message_start", "role": "assistant", "messageId": frame["messageId"]}, frame]


@variant(command="*")
def mistyped_fields_tolerated(link, frame):
    for name in frame.keys() & TEXT_FIELDS:
        frame[name] = str(frame[name])
    for name in frame.keys() & {"limit", "fromSeq"}:
        if not isinstance(frame[name], int) or frame[name] < 0:
            del frame[name]


@variant(command="user_message attach", link="dropped")
async def run_begins_after_it_is_announced(link, frame):
    """Until it begins, a `cancel` fails and `dequeue` finds nothing."""
    accepted = link.notes.setdefault("accepted", [])

    def begin():
        while accepted:
            link.tell_server("user_message", **accepted.pop(0))

    if frame.get("type") != "user_message":
        return begin()
    if not link.session or (link.busy and not accepted) or not isinstance(frame.get("text"), str):
        return None
    attachments = frame.get("attachments")
    accepted.append(
        {"text": frame["text"], "attachments": attachments if isinstance(attachments, list) else []}
    )
    link.soon(LAG, begin)
    link.state["status"] = "thinking"
    await link.accept(frame)
    await link.emit(link.state)
    return []


@variant(event="message_start thinking_delta text_delta")
def snapshot_sent_unasked(link, frame):
    """As to a client that fell behind: the live message again, from its start."""
    if frame["type"] == "message_start":
        link.notes["live"] = [frame]
        return None
    start, *deltas = link.notes["live"] = [*link.notes["live"], frame]
    if [each["type"] for each in deltas].count("text_delta") != 12 or link.replaying:
        return None
    so_far = [
        frame | {"type": kind, "delta": "".join(each["delta"] for each in deltas if each["type"] == kind)}
        for kind in dict.fromkeys(each["type"] for each in deltas)
    ]
    return [{"type": "replay", "events": [start, *so_far, link.state]}]


@variant(event="replay picker_invalidate")
def history_stops_after_a_move(link, frame):
    if frame["type"] == "picker_invalidate":
        if frame["scope"] == "all":
            link.shared.setdefault("end", link.shared.get("last", 0))
        return None
    positions = [event["seq"] for event in frame["events"] if "seq" in event]
    link.shared["last"] = last = max([link.shared.get("last", 0), *positions])
    kept = [event for event in frame["events"] if event.get("seq", 0) <= link.shared.get("end", last)]
    if link.replaying:
        return [frame | {"events": kept}]
    return None if kept == frame["events"] else []


history_stops_after_a_move.breaks = ("core.settings.move_keeps_history",)


@variant(http=".well-known")
def web_client_on_unknown_paths(exchange):
    exchange.answer(200, "<!doctype html><title>Agent</title>", "text/html")


web_client_on_unknown_paths.options = {"allow": ["spends", "disrupts"]}

add(
    "all_of_pim",
    mistyped_fields_tolerated,
    first_message_held_back,
    gaps_in_seq,
    head_past_the_last_event,
    durable_event_trails_the_state,
    durable_frames_lag,
    settings_wait_for_the_run,
    extra_states,
    session_read_on_every_attach,
    empty_message_carries_the_call,
    agent=Slow,
)
