"""Faults in forks, checkpoints and compaction."""

from tests.detection.faults.table import planter

fault = planter("lineage", capability="journal")


async def pretend(link, command):
    await link.emit({"type": "journal.marked", "id": command["id"], "event_id": "none", "sequence": 1})
    return []


@fault("fork.history", command="journal.fork")
def fork_takes_the_whole_history(link, frame):
    frame.pop("at_event_id", None)


@fault("fork.apart", answer="journal.fork")
def fork_is_its_source(link, frame):
    frame["session_id"] = link.request["session_id"]


@fault("fork.unknown", answer="journal.fork")
def fork_refused_for_the_wrong_reason(link, frame):
    frame["code"] = "busy"


@fault("fork.open_tool_calls", answer="journal.fork")
def fork_leaves_a_call_open(link, frame):
    return [{"type": "journal.forked", "id": frame["id"], "session_id": "new", "fork_at_event_id": "call"}]


@fault("restore.context", command="journal.restore")
async def restore_changes_nothing(link, frame):
    return await pretend(link, frame)


@fault("compact.context", command="journal.compact")
def summary_is_lost(link, frame):
    frame["summary"] = "Something was said."


@fault("compact.history", event="notice")
def compaction_is_not_shown(link, frame):
    return []


@fault("fork.settings", command="journal.fork")
def fork_name_ignored(link, frame):
    frame.pop("name", None)


@fault("checkpoint.recorded", answer="journal.checkpoint")
def checkpoint_has_the_wrong_sequence(link, frame):
    if "sequence" in frame:
        frame["sequence"] -= 1
