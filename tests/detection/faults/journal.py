"""Faults in keeping the journal."""

from tests.detection.faults.table import planter

fault = planter("journal", capability="journal")


@fault("append.kept", command="journal.append")
def timestamp_overwritten(link, frame):
    frame["event"].pop("timestamp", None)


@fault("append.idempotent", command="journal.append")
def keys_known_to_one_connection(link, frame):
    if "idempotency_key" in frame["event"]:
        frame["event"]["idempotency_key"] += str(id(link))


@fault("batch.all_or_nothing", answer="journal.append_batch")
def batch_stored_up_to_its_fault(link, frame):
    if frame["type"] == "journal.error":
        link.tell_server("journal.append_batch", events=link.request["events"][: frame["index"]])


@fault("session.thread_owned", command="journal.append")
def subagent_thread_open_to_clients(link, frame):
    if ".call_" in frame["event"].get("thread_id", ""):
        del frame["event"]["thread_id"]


@fault("session.why_a_file_changed", answer="journal.causal_chain")
def chain_stops_at_the_model(link, frame):
    frame["events"] = [event for event in frame["events"] if event["actor_id"] != "user"]


@fault("query.bounds", command="journal.query")
def lower_bound_inclusive(link, frame):
    if frame.get("after_sequence"):
        frame["after_sequence"] -= 1


@fault("query.descendants", answer="journal.query")
def children_only(link, frame):
    if cause := link.request.get("caused_by"):
        frame["events"] = [event for event in frame["events"] if event["caused_by"] == cause]


@fault("query.pages", answer="journal.query")
def full_page_always_says_more(link, frame):
    frame["more"] = len(frame["events"]) == link.request.get("limit")


@fault("chain.cycles", answer="journal.causal_chain")
def chain_cut_where_a_cycle_closes(link, frame):
    ids = {event["event_id"] for event in frame["events"]}
    if frame["events"] and frame["events"][0].get("caused_by") in ids:
        del frame["events"][0]


@fault("subscribe.replays", command="journal.subscribe")
def subscription_is_live_only(link, frame):
    frame.pop("after", None)


@fault("subscribe.no_gap", event="journal.delivery")
def event_lost_between_replay_and_live(link, frame):
    frame["events"] = [event for event in frame["events"] if event["payload"] != 5]
    return None if frame["events"] else []


@fault("subscribe.ends", command="journal.unsubscribe")
def unsubscribe_ignored(link, frame):
    frame["subscription_id"] = ""


@fault("append.as_sent", command="journal.append")
def default_runtime_is_another(link, frame):
    frame["event"].setdefault("runtime_id", "server")


@fault("append.limits", answer="journal.append")
def large_payload_called_invalid(link, frame):
    if frame.get("code") == "too_large":
        frame["code"] = "invalid_payload"


@fault("event.unchanged", answer="journal.get")
def event_read_with_another_time(link, frame):
    for event in frame.get("events", ()):
        event["timestamp"] += 1


@fault("query.filters", command="journal.query")
def actors_ignored_beside_types(link, frame):
    if frame.get("types"):
        frame.pop("actor_ids", None)


@fault("subscribe.filtered", command="journal.subscribe")
def subscription_ignores_actors(link, frame):
    frame.pop("actor_ids", None)


@fault("subscribe.limits", answer="journal.subscribe")
def subscription_id_taken_twice(link, frame):
    if frame.get("code") == "already_subscribed":
        frame["code"] = "too_many_subscriptions"
