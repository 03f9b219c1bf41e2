"""The examples in docs/history.md."""

import json
import shlex

from typer.testing import CliRunner

from sessionwire.cli.store import app
from tests.lineage.serving import ask, exported, serve
from tests.manual import blocks


def test_the_examples(tmp_path, monkeypatch):
    with serve(tmp_path) as server:
        client = server.attach()
        client.turn("/tools")
        [change] = ask(client, "query", types=["FILE_MUTATION_APPLIED"])["events"]
        chain = ask(client, "causal_chain", event_id=change["event_id"])["events"]
        assert [event["type"] for event in chain] == blocks("history.md", "text")[0].split()

        mark = ""
        for line in blocks("history.md", "json")[0].splitlines():
            client.socket.send(line.replace("SESSION", client.session_id).replace("CHECKPOINT", mark))
            command = json.loads(line)
            done = "journal.forked" if command["type"] == "journal.fork" else "journal.marked"
            answer = client.until(done, id=command["id"])
            mark = mark or answer["event_id"]

    monkeypatch.chdir(tmp_path)
    for line in blocks("history.md", "sh")[0].splitlines():
        assert CliRunner().invoke(app, shlex.split(line)[2:]).exit_code == 0
    assert exported(tmp_path / "other.db") == exported(tmp_path / "journal.db")
