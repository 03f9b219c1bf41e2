"""Faults that keep one capability from seeing what was done over another."""

from tests.detection.faults.table import planter

fault = planter("views", capability="rpc")


@fault("views.read_over_core", event="message")
def rpc_prompt_stored_in_other_words(link, frame):
    if frame["role"] == "user" and not link.has_sent("user_message"):
        frame["text"] = f"[rpc] {frame['text']}"


@fault("views.followed_over_core", event="message")
def only_the_prompter_hears_a_run(link, frame):
    return None if link.replaying or link.has_sent("user_message") else []


@fault("views.read_over_journal", answer="journal.query")
def answer_journalled_without_its_text(link, frame):
    for event in frame.get("events", ()):
        if event["type"] == "AGENT_MESSAGE_END":
            event["payload"]["content"] = []


@fault("views.listed", path="/rpc", event="response")
def only_own_sessions_listed(link, frame):
    own, method = link.tap.notes["created over rpc"], link.request.get("call", {}).get("method")
    if frame["ok"] and method == "create":
        own[frame["result"]["id"]] = True
    elif frame["ok"] and method == "list":
        frame["result"] = [each for each in frame["result"] if each["id"] in own]


@fault("views.continued", path="/rpc", command="request")
def prompt_to_a_session_of_core_is_garbled(link, frame):
    created = any(each.get("call", {}).get("method") == "create" for each in link.commands)
    match frame:
        case {"call": {"method": "prompt", "args": [_, [str(text)] as arguments]}} if not created:
            arguments[0] = text.upper()


@fault("views.one_thread", answer="journal.query")
def rpc_turn_journalled_in_another_thread(link, frame):
    del frame.get("events", [])[1:]
