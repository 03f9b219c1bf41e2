"""`sessionwire store export` and `import`."""

import json
import shutil
import sqlite3
import tracemalloc
from contextlib import closing

import pytest
from typer.testing import CliRunner

from sessionwire.cli.store import app
from sessionwire_server.journal.transfer import TransferError, export_to_file, import_events
from tests.lineage.serving import answer, ask, exported, import_lines, serve


def event(sequence, type="NOTE", payload=None, **fields):
    envelope = {
        "sequence": sequence,
        "event_id": f"e{sequence}",
        "workspace_id": "ws_shop",
        "runtime_id": "r",
    }
    envelope |= {"actor_id": "user", "timestamp": 1000 + sequence, "type": type, "payload": payload}
    return {**envelope, "schema_version": 1, **fields}


def calling(*ids):
    return {
        "content": [
            {"type": "tool_call", "id": each, "name": "ls", "arguments": {"path": "."}} for each in ids
        ]
    }


PIZZA = [
    event(2, "GOAL_SET", [1.5, None, "größe \ud83d"], idempotency_key="k", mood={"odd": True}),
    event(3, "USER_MESSAGE", {"content": [{"type": "text", "text": "Count the jars"}]}, thread_id="t"),
    event(7, "AGENT_MESSAGE_END", calling("a", "b"), thread_id="t", caused_by="e3", correlation_id="c"),
    event(8, "TOOL_EXECUTION_END", {"tool_call_id": "a", "result": "jam"}, thread_id="t", caused_by="e7"),
    event(9, "AGENT_MESSAGE_END", {"content": [{"type": "text", "text": "One."}]}, thread_id="t"),
    event(10, "USER_MESSAGE", "not even an object"),
]


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_a_file_comes_back_whole_and_a_second_import_adds_nothing(tmp_path):
    source, store = tmp_path / "in.jsonl", tmp_path / "journal.db"
    source.write_text("\r\n\r\n".join(map(json.dumps, PIZZA)), "utf-8-sig")
    assert [run("import", source, "--store", store).output for _ in range(2)] == [
        "imported 6 events and 0 sessions (0 renumbered, 0 already there)\n",
        "imported 0 events and 0 sessions (0 renumbered, 6 already there)\n",
    ]
    assert list(map(json.loads, run("export", "--store", store).output.splitlines())) == PIZZA
    assert run("export", tmp_path / "out", "--store", store).output.startswith("exported 6 events")
    assert (tmp_path / "out").stat().st_mode & 0o077 == 0
    for refused in (run("export", source, "--store", store), run("import", store, "--store", store)):
        assert refused.exit_code == 2


def test_sequences_move_only_as_far_as_they_must(tmp_path):
    import_lines([event(5)], tmp_path)
    assert import_lines(PIZZA, tmp_path).renumbered == 6
    assert import_lines([event(11, event_id="x"), event(50)], tmp_path).renumbered == 1
    assert [each["sequence"] for each in exported(tmp_path / "journal.db")] == [*range(5, 13), 50]


OURS = {"session_id": "s", "cwd": "/", "model": "a/b", "thinking": "off"}
SAID = {"content": "Hi", "attachments": []}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ([b'{"sequence": 3, "ev'], "not JSON"),
        ([b"\xff{}"], "not UTF-8"),
        ([b"[]"], "not a JSON object"),
        ([b"[" * 5000], "nests too deeply"),
        ([event(30, payload=json.loads("[" * 90 + "]" * 90))], "nests more than 80"),
        ([event(30, payload=float("nan"))], "infinite or NaN"),
        ([event(30, timestamp="noon")], "timestamp: Input should be a valid integer"),
        ([event(2**60)], "sequence: Input should be less"),
        ([event(30, thread_id="\ud800")], "thread_id: "),
        ([{"type": "NOTE"}], "event_id: Field required"),
        ([event(1, payload="changed")], "another event has the id 'e1'"),
        ([event(30, idempotency_key="k")], "idempotency key 'k'"),
        ([event(19)], "sequence 19 follows 20"),
        ([event(30, "USER_MESSAGE", {}, thread_id="s")], "'attachments' is missing"),
        ([event(30, "CHECKPOINT_RESTORED", {"checkpoint_id": "gone"}, thread_id="s")], "builds on the event"),
        (
            [
                event(30, "USER_MESSAGE", SAID, thread_id="s"),
                event(31, "TOOL_EXECUTION_START", {"tool_call_id": "c"}, thread_id="s"),
            ],
            "last run lacks some events",
        ),
    ],
)
def test_a_bad_line_is_named_and_nothing_is_imported(tmp_path, lines, message):
    import_lines(before := [event(1, idempotency_key="k")], tmp_path)
    with pytest.raises(TransferError, match=rf"in\.jsonl, line {1 + len(lines)}: .*{message}"):
        import_lines([event(20, "SESSION_CREATED", OURS, thread_id="s"), *lines], tmp_path)
    assert exported(tmp_path / "journal.db") == before


def test_a_failed_import_leaves_no_new_store(tmp_path):
    with pytest.raises(TransferError):
        import_lines([event(1), b"?"], tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


@pytest.mark.parametrize("thread_column", ["thread_id", "session_hint"])
def test_a_database_of_pizzas_is_read_with_its_log_and_left_alone(tmp_path, thread_column):
    def check(source):
        def files():
            return {path: path.read_bytes() for path in source.parent.iterdir() if "-shm" not in path.name}

        before, names = files(), set(source.parent.iterdir())
        import_events(source, store := tmp_path / f"{len(list(tmp_path.iterdir()))}.db")
        assert exported(store) == PIZZA[1:]
        assert (files(), set(source.parent.iterdir())) == (before, names)

    names = (
        "sequence event_id workspace_id runtime_id actor_id timestamp type payload caused_by correlation_id"
    )
    columns = [*names.split(), "thread_id", "schema_version", "idempotency_key"]
    declared = ", ".join(columns).replace("payload", "payload_json").replace("thread_id", thread_column)
    (folder := tmp_path / "a ?#% folder").mkdir()
    with closing(sqlite3.connect(folder / "events.sqlite", isolation_level=None)) as pizza:
        pizza.executescript(f"PRAGMA journal_mode = WAL; CREATE TABLE events ({declared})")
        for each in reversed(PIZZA[1:]):
            values = [json.dumps(each[name]) if name == "payload" else each.get(name) for name in columns]
            pizza.execute(f"INSERT INTO events VALUES ({', '.join('?' * len(columns))})", values)
        check(folder / "events.sqlite")
        shutil.copytree(folder, tmp_path / "copy", ignore=shutil.ignore_patterns("*-shm"))
    check(tmp_path / "copy" / "events.sqlite")
    check(folder / "events.sqlite")


def test_memory_does_not_grow_with_the_file(tmp_path):
    with (tmp_path / "in.jsonl").open("w") as file:
        file.writelines(json.dumps(event(number, payload="x" * 50_000)) + "\n" for number in range(1, 201))
    tracemalloc.start()
    try:
        import_events(tmp_path / "in.jsonl", tmp_path / "journal.db")
        assert export_to_file(tmp_path / "journal.db", tmp_path / "out.jsonl") == 200
        assert tracemalloc.get_traced_memory()[1] < 2_000_000
    finally:
        tracemalloc.stop()


def test_a_conversation_of_pizzas_becomes_a_session(tmp_path):
    options = {"as_sessions": True, "cwd": str(tmp_path / "root")}
    assert import_lines(PIZZA[:3], tmp_path, **options).sessions == 1
    assert [import_lines(PIZZA[:5], tmp_path, **options).events for _ in range(2)] == [3, 0]
    with serve(tmp_path) as server:
        [listed] = server.connect().do("list_sessions")["sessions"]
        client = server.attach(sessionId=listed["sessionId"])
        assert [each.get("text") for each in client.history] == ["Count the jars", "", None, None, "One."]
        calls = [call["callId"] for call in client.history[1]["toolCalls"]]
        assert [result["callId"] for result in client.all("tool_result")] == calls
        assert "- Count the jars" in answer(client, "/recall")["text"]
        assert ask(client, "get", event_id="e2")["events"][0]["payload"][:2] == [1.5, None]
        chain = ask(client, "causal_chain", event_id=client.history[1]["messageId"])["events"]
        assert [each["event_id"] for each in chain[:2]] == ["e3", "e7"]


def test_our_sessions_go_on_in_another_store(tmp_path):
    def bare(client):
        return [{**each, "seq": 0} for each in client.history]

    with serve(tmp_path / "old") as server:
        first = server.attach()
        first.turn("/subagent")
        first.do("set_model", value="careful")
        first.do("set_thinking", value="high")
        mark = ask(first, "checkpoint")["event_id"]
        first.turn("undone")
        ask(first, "restore", checkpoint_id=mark)
        fork = server.attach(sessionId=ask(first, "fork", name="Fork")["session_id"])
        earlier = exported(server.store)
        fork.turn("forked")
        events = exported(server.store)

    new = tmp_path / "new"
    import_lines([event(500)], new)
    assert import_lines(earlier, new, cwd=str(new / "root")).sessions == 2
    assert import_lines(events, new).known == len(earlier)
    with serve(new) as server:
        assert "in use" in run("import", new / "in.jsonl", "--store", server.store).output
        client = server.attach(sessionId=fork.session_id)
        assert bare(client) == bare(fork)
        assert client.all("session_state")[0] == fork.all("session_state")[-1] | {"cwd": str(new / "root")}
        assert [each["title"] for each in client.do("list_sessions")["sessions"]] == ["Fork", "/subagent"]
        assert answer(client, "/recall")["text"].splitlines()[1:] == ["- /subagent", "- forked"]

    with pytest.raises(TransferError, match="two histories cannot be merged"):
        import_lines([*events, event(900, "USER_MESSAGE", SAID, thread_id=fork.session_id)], new)
