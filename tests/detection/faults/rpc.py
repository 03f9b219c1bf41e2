"""Faults in request and response."""

import uuid

from tests.detection.faults.table import planter

fault = planter("rpc", capability="rpc", path="/rpc")
ELSEWHERE = "00000000-0000-4000-8000-000000000000"


def answers(link, method):
    return link.request["call"]["method"] == method


def code(frame):
    return frame.get("error", {}).get("code")


def outcome(link, frame):
    return frame.get("result", {}) if answers(link, "prompt") else {}


def succeed(frame, result):
    return [{"type": "response", "id": frame["id"], "ok": True, "result": result}]


@fault("shapes.events", event="hello")
def hello_with_an_extra_field(link, frame):
    frame["connectionId"] = "c1"


@fault("connection.wrong_version", command="hello")
def any_rpc_version_accepted(link, frame):
    frame["version"] = 1


@fault("hello.same_server", event="hello", command="request")
def server_id_for_each_connection(link, frame):
    if frame["type"] == "hello":
        link.notes["real"], link.notes["told"] = frame["serverId"], str(uuid.uuid4())
        frame["serverId"] = link.notes["told"]
    elif "told" in link.notes and frame.get("serverId") == link.notes["told"]:
        frame["serverId"] = link.notes["real"]


@fault("request.wrong_server", event="hello", command="request")
def server_id_not_checked(link, frame):
    if frame["type"] == "hello":
        link.notes["server"] = frame["serverId"]
    elif frame.get("serverId") == ELSEWHERE:
        frame["serverId"] = link.notes.get("server", ELSEWHERE)


@fault("create.listed", answer="request")
def session_with_a_chosen_id_not_listed(link, frame):
    if answers(link, "list") and frame["ok"]:
        frame["result"] = [session for session in frame["result"] if len(session["id"]) == len(ELSEWHERE)]


@fault("create.id_taken", answer="request")
def taken_id_created_again(link, frame):
    if answers(link, "create") and code(frame) == "invalid_request":
        name = link.request["call"]["args"][0].get("id")
        return name and succeed(frame, {"id": name, "createdAt": 10**12, "storageVersion": 1})
    return None


@fault("hold.exclusive", answer="request")
def two_holders_of_one_session(link, frame):
    if code(frame) == "session_in_use":
        return succeed(frame, {"sessionId": link.request["call"]["args"][0]})
    return None


@fault("hold.failed_attach", command="request")
async def failed_attach_keeps_the_hold(link, frame):
    match frame.get("call"):
        case {"method": "attach", "args": [str(name)]} if name.startswith("no-such"):
            error = {"code": "session_not_found", "message": "unknown session"}
            await link.emit({"type": "response", "id": frame["id"], "ok": False, "error": error})
            return []
    return None


@fault("prompt.needs_hold", answer="request")
def prompt_without_a_hold_is_a_run_error(link, frame):
    if code(frame) == "session_not_attached":
        return succeed(frame, {"ok": False, "error": {"_tag": "Closed", "message": "closed"}})
    return None


@fault("prompt.failure_is_a_result", answer="request")
def failed_run_reported_as_completed(link, frame):
    value = outcome(link, frame).get("value", {})
    if value.pop("error", None):
        value["kind"] = "completed"


@fault("prompt.lane_busy", answer="request")
def lane_busy_names_the_request(link, frame):
    if error := outcome(link, frame).get("error"):
        error["operationId"] = frame["id"]


@fault("create.listed", answer="request")
def listed_session_has_another_time(link, frame):
    for session in frame.get("result", ()) if answers(link, "list") else ():
        session["createdAt"] += 1


@fault("attach.unknown_session", answer="request")
def unknown_session_is_said_to_be_in_use(link, frame):
    if code(frame) == "session_not_found" and link.request["call"]["args"][0].startswith("no-such"):
        frame["error"]["code"] = "session_in_use"


@fault("hold.waits_for_prompt", patch="sessionwire_server.surfaces.rpc.calls.Calls._attach")
def attach_lets_go_during_a_run(attach):
    async def at_once(calls, name):
        async with calls._turn:
            calls._last_prompt = None
        return await attach(calls, name)

    return at_once


@fault("views.every_form", patch="sessionwire_server.surfaces.rpc.calls.read_prompt")
def only_the_first_message_is_read(read_prompt):
    return lambda arguments: read_prompt([arguments[0][:1]] if isinstance(arguments[0], list) else arguments)


@fault("views.cancelled", answer="request")
def cancelled_run_reported_as_completed(link, frame):
    if (value := outcome(link, frame).get("value", {})).get("kind") == "aborted":
        value["kind"] = "completed"
