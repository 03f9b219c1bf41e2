"""`sessionwire check` against the reference server, and given what it cannot use."""

import json
import shlex
import socket

import pytest

from tests.conformance.command_line import free_port, having, rules_in, sessionwire
from tests.server.running import serve_command

PATIENT = ("--set", "reply_timeout=30", "--set", "turn_timeout=60")


def test_the_reference_server_passes_every_rule(tmp_path):
    port = free_port()
    (tmp_path / "root/docs").mkdir(parents=True)
    (tmp_path / "root/docs/notes.txt").touch()
    run = shlex.join(serve_command(tmp_path, "--port", port, "--allow-webhook", "127.0.0.1"))
    flags = (
        "--allow",
        "disrupts",
        "--seed",
        1,
        "--plans",
        20,
        "--max-time",
        250,
        "--report",
        "json:out/r.json",
    )
    done = sessionwire("check", f"127.0.0.1:{port}", "--run", run, *flags, *PATIENT, cwd=tmp_path)
    assert done.returncode == 0, done.stdout
    report, rules = json.loads((tmp_path / "out/r.json").read_text()), rules_in(tmp_path / "out/r.json")
    assert (report["format"], report["ok"], report["seed"]) == (1, True, 1)
    assert having(rules, "skipped") == {
        rule_id for rule_id, rule in rules.items() if rule["binds"] == "client"
    }
    assert having(rules, "passed") == rules.keys() - having(rules, "skipped"), done.stdout
    assert all(rules[rule_id]["checks"] > 0 for rule_id in having(rules, "passed"))
    assert report["coverage"]["commands"]["missed"] == []
    assert "rules exercised" in done.stderr
    assert not (tmp_path / ".hypothesis").exists()
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", port))


def test_a_token_is_sent_from_the_environment_and_never_shown(tmp_path, start_server):
    server = start_server("--token", "opensesame")
    refused = sessionwire("check", server.url, cwd=tmp_path)
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "--header" in refused.stderr
    flags = ("--header", "Authorization: Bearer ${env:KEY}", "--rule", "core.upload.round_trip", "--plans", 0)
    done = sessionwire(
        "check", server.url, *flags, *PATIENT, "--report", "json:r.json", cwd=tmp_path, KEY="opensesame"
    )
    assert done.returncode == 0, done.stdout
    assert having(rules_in(tmp_path / "r.json"), "passed") == {"core.upload.round_trip"}
    assert "opensesame" not in done.stdout + done.stderr + (tmp_path / "r.json").read_text()


def test_a_run_that_exercises_no_rule_does_not_pass(tmp_path, server):
    done = sessionwire("check", server.url, "--rule", "core.reload.*", cwd=tmp_path)
    assert done.returncode == 2
    assert "needs --allow disrupts" in done.stdout
    assert "no rule was exercised" in done.stdout


def test_it_will_not_check_a_stranger_in_place_of_the_server_that_it_was_to_run(tmp_path, server):
    done = sessionwire("check", server.url, "--run", "true", cwd=tmp_path)
    assert done.returncode == 2
    assert "already listening" in done.stderr


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["URL"], "nothing is listening there"),
        ([], "say what to check"),
        (["ftp://127.0.0.1:1"], "cannot read the URL"),
        (["ws://127.0.0.1:port"], "cannot read the URL"),
        (["URL", "--run", "echo no database; exit 3"], "exited with status 3\n  no database"),
        (["--run", "exit 4", "--plans", "0", "--rule", "core.cancel.idle"], "exited with status 4"),
        (["URL", "--spec", "missing.yaml"], "missing.yaml"),
        (["URL", "--rule", "core.cancel.idel"], "did you mean `core.cancel.idle`?"),
        (["URL", "--capability", "cor"], "did you mean `core`?"),
        (["URL", "--set", "promt=x"], "did you mean `prompt`?"),
        (["URL", "--set", "prompt"], "NAME=VALUE"),
        (["URL", "--set", "turn_timeout=long"], "takes a JSON number"),
        (["URL", "--set", "prompt=${env:NOT_SET_ANYWHERE}"], "NOT_SET_ANYWHERE is not set"),
        (["URL", "--header", "secret"], "NAME: VALUE"),
        (["URL", "--header", "A: b\r\nC: d"], "HTTP does not allow"),
        (["URL", "--allow", "everything"], "spends or disrupts"),
        (["URL", "--max-time", "nan"], "above 0"),
        (["URL", "--report", "pdf:r.pdf"], "json:FILE"),
        (["URL", "--report", "json:."], "cannot write a report"),
        (["URL", "--known-failures", "missing.txt"], "cannot read missing.txt"),
        (["URL", "--ca", "missing.pem"], "cannot read certificates"),
        (["URL", "--python-rules", "missing.py"], "cannot load rules"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_it_cannot_use_gets_one_message(tmp_path, args, says):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        url = f"ws://127.0.0.1:{unlistening.getsockname()[1]}"
        done = sessionwire("check", *(url if arg == "URL" else arg for arg in args), cwd=tmp_path)
    assert (done.returncode, done.stdout) == (2, "")
    assert says in done.stderr
