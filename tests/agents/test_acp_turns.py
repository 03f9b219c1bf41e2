"""What an ACP agent says and does, as clients see it."""

import asyncio
import base64
import hashlib
import struct

import httpx
import pytest

from sessionwire_server.journal import SqliteJournal

GIF = b"GIF89a" + struct.pack("<HH", 3, 2) + b"\0" * 32


def outline(client):
    """The history after the first prompt: each message's text and calls, and each result."""
    return [
        (event["view"]["title"][0]["text"], event["isError"])
        if event["type"] == "tool_result"
        else " ".join(
            [event["text"], *(call["view"]["title"][0]["text"] for call in event.get("toolCalls", ()))]
        ).strip()
        for event in client.history[1:]
    ]


def body(client, index=-1):
    return client.all("tool_result")[index]["view"]["body"]


def answer(client, option):
    request = client.until("permission_request")
    client.do("answer_permission", requestId=request["permission"]["id"], optionId=option)
    return request


def test_text_and_thinking_stream_and_long_lines_pass(client):
    client.turn(
        "!update('agent_thought_chunk', content=text('hm')['content']); say('a\\ud800'); say('b' * 300_000)"
    )
    assert (client.history[-1]["thinking"], client.history[-1]["text"]) == ("hm", "a\ufffd" + "b" * 300_000)
    assert client.all("text_delta")[0]["delta"] == "a\ufffd"


def test_a_turn_is_cut_into_steps_at_tool_calls(client):
    client.turn(
        "!say('one'); start('a'); finish('a', text('out'));"
        "say('two'); start('b'); finish('b', status='failed'); say('end')"
    )
    assert outline(client) == ["one a", ("a", False), "two b", ("b", True), "end"]
    assert body(client, 0) == [{"kind": "code", "lang": "text", "text": "out"}]


def test_parallel_calls_each_get_their_own_result(client):
    client.turn("!start('a'); start('b'); finish('b', text('B')); finish('a', text('A'))")
    results = {
        each["view"]["title"][0]["text"]: each["view"]["body"][0]["text"]
        for each in client.all("tool_result")
    }
    assert results == {"a": "A", "b": "B"}


def test_a_call_that_never_ends_fails_with_the_turn(client):
    client.turn("!start('a')")
    assert outline(client) == ["a", ("a", True), ""]
    assert body(client)[-1]["text"] == "The turn ended before this call did."


def test_an_open_call_does_not_hold_up_what_follows_and_its_result_is_not_lost(client, shared):
    client.say("!start('a'); say('meanwhile'); wait_for('go-on'); finish('a', text('late'))")
    client.until("text_delta", delta="meanwhile")
    assert "Still running" in body(client)[-1]["text"]
    (shared.folder / "go-on").touch()
    client.until_idle()
    assert body(client)[0]["text"] == "late"


def test_a_diff_has_hunks_with_line_numbers(client):
    old = "".join(f"{n}\r\n" for n in range(1, 11))
    edit = {"type": "diff", "path": "/a.txt", "oldText": old, "newText": old.replace("9", "nine")}
    client.turn(f"!start('a', kind='edit'); finish('a', {edit!r})")
    [diff] = body(client)
    [hunk] = diff["hunks"]
    assert [hunk[key] for key in ("oldStart", "oldLines", "newStart", "newLines")] == [6, 5, 6, 5]
    assert hunk["lines"][3:5] == [
        {"kind": "removed", "text": "9", "oldLine": 9},
        {"kind": "added", "text": "nine", "newLine": 9},
    ]
    assert client.all("picker_invalidate", scope="files")


def test_the_files_that_a_call_changed_are_in_the_journal(stage):
    edits = [
        {"type": "diff", "path": path, "oldText": old, "newText": "x"}
        for path, old in [("/a", None), ("/b", "y")]
    ]
    with stage.serve() as server:
        client = server.attach()
        client.turn(
            f"!start('a'); finish('a', *{edits});"
            "start('b', kind='delete', locations=[{'path': '/c'}]); finish('b')"
        )

    async def changes():
        journal = SqliteJournal(server.store)
        entries = await journal.read(client.session_id, types=["FILE_MUTATION_APPLIED"], limit=10)
        await journal.close()
        return {event.payload["path"]: event.payload["operation"] for _, event in entries}

    assert asyncio.run(changes()) == {"/a": "create", "/b": "modify", "/c": "delete"}


@pytest.mark.parametrize(
    "script",
    [
        "start('a'); finish('a', {{'type': 'content', 'content': {}}})",
        "update('agent_message_chunk', content={})",
    ],
)
def test_an_image_is_served(client, shared, script):
    image = {"type": "image", "mimeType": "image/gif", "data": base64.b64encode(GIF).decode()}
    client.turn("!" + script.format(image))
    [block] = body(client)
    assert (block["width"], block["height"], block["sha256"]) == (3, 2, hashlib.sha256(GIF).hexdigest())
    assert httpx.get(f"{shared.server.http}/image/{block['sha256']}.gif").content == GIF


def test_a_plan_is_a_checklist(client):
    entries = [{"content": each, "priority": "low", "status": each} for each in ("completed", "pending")]
    client.turn(f"!update('plan', entries={entries}); update('not_invented_yet')")
    assert outline(client) == ["1 of 2 done", ("1 of 2 done", False), ""]
    assert [item["spans"][1]["strike"] for item in body(client)[0]["items"]] == [True, False]


def test_attachments_go_inline_where_they_can(client, shared):
    ids = []
    for file in [
        ("a.gif", GIF, "image/gif"),
        ("b.txt", b"words", "text/plain"),
        ("c.bin", b"\0", "application/zip"),
    ]:
        upload = httpx.post(f"{shared.server.http}/upload?session={client.session_id}", files={"file": file})
        ids.append({"id": upload.json()["id"]})
    client.turn("Look", attachments=ids)
    _, image, text, other = shared.last_prompt
    assert (base64.b64decode(image["data"]), text["resource"]["text"]) == (GIF, "words")
    assert (other["type"], other["size"]) == ("resource_link", 1)


def test_models_levels_and_commands_are_the_agents(client):
    listed = client.do("list_models")
    assert [model["id"] for model in listed["models"]] == ["agent/small", "agent/large"]
    assert listed["thinkingLevels"] == ["low", "medium", "high"]
    assert [item["value"] for item in client.do("pick_commands", query="")["items"]] == ["/review"]
    client.turn("one")
    client.do("set_model", value="large")
    client.do("set_thinking", value="high")
    client.turn("two")
    assert outline(client) == ["small low: one", "two", "large high: two"]


def test_models_of_the_older_kind(stage):
    with stage.serve("old-models") as server:
        client = server.attach()
        client.do("set_model", value="large")
        client.turn("one")
        assert outline(client) == ["large low: one"]


def test_usage_adds_up_across_turns(client):
    for total in (0.25, 0.75):
        client.turn(
            f"!update('usage_update', used=50, size=200, cost={{'amount': {total}, 'currency': 'USD'}});"
            "result['usage'] = {'inputTokens': 7, 'outputTokens': 3, 'totalTokens': 10}"
        )
    stats, state = client.all("turn_end")[-1]["stats"], client.all("session_state")[-1]
    assert (stats["inputTokens"], stats["outputTokens"], stats["costUsd"]) == (7, 3, 0.5)
    assert (state["cost"], state["contextPercent"]) == (0.75, 25)


def test_a_turn_that_is_cut_short_says_so(client):
    client.turn("!say('half'); result['stopReason'] = 'max_tokens'")
    assert outline(client) == ["The agent stopped at its limit of tokens.", "half"]


@pytest.mark.parametrize("option", ["allow_once", "reject_once"])
def test_permission_for_a_call_that_was_never_announced(client, option):
    client.do("watch_permissions", sessionId=client.session_id)
    client.say("!chosen = ask('a'); chosen == 'allow_once' and finish('a'); say(chosen)")
    assert '"make"' in answer(client, option)["view"]["body"][0]["text"]
    client.until_idle()
    assert outline(client) == ["a", ("a", option != "allow_once"), option]


def test_permission_for_a_call_behind_one_that_is_open(client, shared):
    client.do("watch_permissions", sessionId=client.session_id)
    client.say("!start('a'); wait_for('ask-now'); say(ask('b')); finish('b'); finish('a')")
    client.until("tool_call")
    (shared.folder / "ask-now").touch()
    answer(client, "allow_once")
    client.until_idle()
    assert not client.all("tool_result", isError=True)
    assert "allow_once" in "".join(each["text"] for each in client.all("message", role="assistant"))


def test_cancel_answers_a_question_and_keeps_the_process(client, shared):
    client.do("watch_permissions", sessionId=client.session_id)
    client.say("!state['effort'] = ask('a')")
    client.until("permission_request")
    pid = shared.last_pid
    client.do("cancel", sessionId=client.session_id)
    client.turn("next")
    assert client.history[-1]["text"] == "small cancelled: next"
    assert shared.last_pid == shared.heard("session/cancel")[-1]["pid"] == pid
    assert client.all("permission_resolved", outcome="withdrawn")


def test_steering_interrupts_once_the_tools_have_ended(client, shared):
    client.say("!start('a'); wait_for('steered'); finish('a'); cancelled.wait()")
    client.until("tool_call")
    client.say("left")
    (shared.folder / "steered").touch()
    client.until_idle()
    assert outline(client) == ["a", ("a", False), "left", "small low: left"]


def test_a_cancel_that_the_agent_missed_is_sent_again(client, shared):
    client.say("!say('ready'); cancelled.wait(); cancelled.clear(); cancelled.wait()")
    client.until("text_delta")
    pid = shared.last_pid
    client.do("cancel", sessionId=client.session_id)
    client.turn("next")
    assert shared.last_pid == pid


def test_steering_outlives_a_crash(client, shared):
    client.say("!start('a'); wait_for('crash'); os._exit(1)")
    client.until("tool_call")
    client.say("left")
    (shared.folder / "crash").touch()
    client.until_idle()
    assert "exited with status 1" in client.all("notice")[0]["text"]
    assert client.history[-1]["text"] == "small low: left"


def test_the_agent_is_offered_no_files(client, shared):
    client.turn("!say(str(request('fs/read_text_file', path=__file__)['error']['code']))")
    assert outline(client) == ["-32601"]
    assert not any(
        shared.heard("initialize")[-1]["params"].get("clientCapabilities", {}).get("fs", {}).values()
    )
