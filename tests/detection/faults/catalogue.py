"""Faults in listings and settings."""

from tests.detection.faults.table import planter

listing = planter("listings and settings")


@listing("pickers.limit", command="pick_files pick_commands")
def picker_limit_ignored(link, frame):
    frame["limit"] = 50


@listing("sessions.filter", command="list_sessions")
def directory_filter_ignored(link, frame):
    frame.pop("cwd", None)


@listing("sessions.order", answer="list_sessions")
def sessions_oldest_first(link, frame):
    frame.get("sessions", []).reverse()


@listing("sessions.listed", answer="list_sessions")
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


@listing("settings.model", event="session_state")
def new_model_not_announced(link, frame):
    return [] if any(command["type"] == "set_model" for command in link.pending.values()) else None


@listing("settings.thinking", command="set_thinking")
def thinking_level_not_applied(link, frame):
    if link.session:
        frame["value"] = link.state["thinking"]


@listing("settings.cwd", event="picker_invalidate")
def pickers_kept_after_a_move(link, frame):
    return [] if frame["scope"] == "all" else None
