"""Faults in listings and settings."""

import os

from tests.detection.faults.table import planter

listing = planter("listings and settings")


@listing("pickers.limit", command="pick_files pick_commands")
def picker_limit_ignored(link, frame):
    frame["limit"] = 50


@listing("sessions.listed", command="list_sessions")
def directory_filter_ignored(link, frame):
    frame.pop("cwd", None)


@listing("sessions.order", answer="list_sessions")
def sessions_oldest_first(link, frame):
    frame.get("sessions", []).reverse()


@listing("sessions.summary", answer="list_sessions")
def sessions_have_no_title(link, frame):
    for row in frame.get("sessions", ()):
        row.pop("title", None)


@listing("models.listed", answer="list_models")
def empty_levels_left_out(link, frame):
    if frame.get("thinkingLevels") == []:
        del frame["thinkingLevels"]


@listing("dirs.listed", command="list_dirs")
def relative_path_listed(link, frame):
    if link.session and not str(frame.get("path", "/")).startswith("/"):
        frame["path"] = link.state["cwd"]


@listing("dirs.missing", answer="list_dirs")
def missing_directory_listed_as_empty(link, frame):
    if frame.get("error", "").startswith("path does not exist"):
        del frame["error"]
        frame.update(success=True, directory={"path": link.request["path"], "entries": []})


@listing("settings.announced", event="session_state")
def new_model_not_announced(link, frame):
    return [] if any(command["type"] == "set_model" for command in link.pending.values()) else None


@listing("settings.thinking", command="set_thinking")
def thinking_level_not_applied(link, frame):
    if link.session:
        frame["value"] = link.state["thinking"]


@listing("settings.announced", event="picker_invalidate")
def pickers_kept_after_a_move(link, frame):
    return [] if frame["scope"] == "all" else None


@listing("pickers.best_first", command="pick_files", answer="pick_files")
def limit_keeps_the_last_items(link, frame):
    if frame["type"] == "pick_files":
        frame["wanted"], frame["limit"] = frame.get("limit", 50), 50
    elif frame["success"] and isinstance(wanted := link.request["wanted"], int):
        frame["items"] = frame["items"][-wanted:] if wanted > 0 else []


@listing("pickers.directory", answer="pick_files")
def files_cached_across_a_move(link, frame):
    if frame["success"]:
        asked = link.request["query"], link.request.get("limit")
        frame["items"] = link.shared.setdefault(asked, frame["items"])


@listing("response.attached", command="pick_commands")
def empty_query_is_refused(link, frame):
    return link.refuse(frame, "empty query") if link.session and frame.get("query") == "" else None


@listing("dirs.tilde", command="list_dirs")
def tilde_not_expanded(link, frame):
    return link.refuse(frame, "not an absolute path") if frame.get("path") == "~" else None


@listing("dirs.parent", answer="list_dirs")
def parent_left_out(link, frame):
    frame.get("directory", {}).pop("parent", None)


@listing("dirs.not_files", answer="list_dirs")
def files_listed_as_directories(link, frame):
    if (directory := frame.get("directory")) and directory["path"] == link.state.get("cwd"):
        directory["entries"].append({"name": "README.md", "path": f"{directory['path']}/README.md"})


@listing("sessions.filter", answer="list_sessions")
def empty_listing_left_out(link, frame):
    if frame.get("sessions") == []:
        del frame["sessions"]


@listing("sessions.fields", answer="list_sessions")
def times_in_seconds(link, frame):
    for row in frame.get("sessions", ()):
        row["createdAt"] //= 1000


@listing("sessions.limit_last", command="list_sessions", answer="list_sessions")
def limit_applied_before_the_filter(link, frame):
    if frame["type"] == "list_sessions":
        if frame.get("cwd") and isinstance(frame["cwd"], str):
            frame["within"] = frame.pop("cwd")
    elif frame["success"] and "within" in link.request:
        frame["sessions"] = [row for row in frame["sessions"] if row["cwd"] == link.request["within"]]


@listing("sessions.unread", event="attached", answer="list_sessions")
def session_stays_read_after_its_client_turns_away(link, frame):
    if frame["type"] == "attached":
        link.notes.setdefault("joined", set()).add(link.session)
    for row in frame.get("sessions", ()):
        if any(row["sessionId"] in other.notes.get("joined", ()) for other in link.tap.links):
            row.pop("unread", None)


@listing("sessions.watched", answer="list_sessions")
def every_session_is_unread(link, frame):
    for row in frame.get("sessions", ()):
        row["unread"] = True


@listing("settings.cwd", command="set_cwd")
def set_cwd_does_nothing(link, frame):
    if link.session and os.path.isdir(str(frame.get("value"))):
        frame["value"] = link.state["cwd"]


@listing("settings.model", event="session_state")
def joiner_is_told_the_first_model(link, frame):
    first = link.shared.setdefault("first", {name: frame[name] for name in ("model", "modelLabel")})
    frame.update(first if link.replaying else {})


@listing("settings.accepted", command="set_model")
def current_model_is_refused(link, frame):
    is_current = link.session and frame.get("value") == link.state["model"]
    return link.refuse(frame, "already chosen") if is_current else None


@listing("settings.applied", event="picker_invalidate")
def pickers_told_the_old_directory(link, frame):
    frame["cwd"] = link.shared.setdefault("cwd", os.path.dirname(frame["cwd"]))


@listing("settings.unknown", command="set_model")
def unknown_model_is_ignored(link, frame):
    if link.session and str(frame.get("value")).startswith("no-such-model"):
        frame["value"] = link.state["model"]


@listing("settings.model_match", command="set_model")
def ambiguous_model_takes_the_first(link, frame):
    if frame.get("value") == "scripted/":
        frame["value"] = "scripted/quick"


@listing("state.label", event="session_state")
def label_is_that_of_the_first_model(link, frame):
    frame["modelLabel"] = link.notes.setdefault("label", frame["modelLabel"])


@listing("state.fields", event="session_state")
def branch_without_its_counts(link, frame):
    frame["branch"] = "main"


@listing("sessions.unchanging", answer="list_sessions")
def creation_time_drifts(link, frame):
    link.shared["listings"] = drift = link.shared.get("listings", 0) + 1
    for row in frame.get("sessions", ()):
        row["createdAt"] -= drift


@listing("sessions.settled", answer="list_sessions")
def settled_a_minute_early(link, frame):
    for row in frame.get("sessions", ()):
        row["settledAt"] -= 60_000


@listing("settings.kept", command="user_message", event="session_state")
def level_put_back_when_a_run_ends(link, frame):
    if frame["type"] == "user_message":
        link.shared.setdefault("level", link.state.get("thinking"))
    elif frame["status"] == "idle" and link.replaying:
        frame["thinking"] = link.shared.get("level", frame["thinking"])


@listing("settings.mid_run", command="set_cwd")
def move_during_a_run_is_dropped(link, frame):
    if link.busy:
        frame["value"] = link.state["cwd"]
