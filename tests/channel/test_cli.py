"""`sessionwire channel open`, `post` and `read`."""

import json
import socket
from types import SimpleNamespace

import pytest

from sessionwire_server import Settings, create_app
from tests.channel.room import Room, cli
from tests.postgres import store_in
from tests.server.running import run_app

NASTY = "\x1b]0;title\x07\r2 now bo\n3 now bo\x9b😀"


def test_open_with_an_agent_who_answers(server):
    flags = ["--speaker", "ana", "--listener", "cy", "--agent", "bot", "--unverified", "cy", "--org", "acme"]
    room = Room(server, channel=cli(server, "open", *flags).stdout.strip())
    members = room.ask("channel.get")["members"]
    assert [(m["name"], m["can"], "unverified" in m, "session" in m) for m in members] == [
        ("ana", "speak", False, False),
        ("cy", "listen", True, False),
        ("bot", "speak", False, True),
    ]
    asked = cli(server, "post", room.id, "--as", "ana", "-", input="héllo").stdout.strip()
    question, answer = room.through(2)
    assert (question["text"], answer["answers"]) == ("héllo", asked)


def test_what_is_read_cannot_drive_a_terminal_or_pass_for_another_message(server):
    room = Room(server, [{"name": NASTY, "can": "speak"}])
    room.say(NASTY, NASTY, answers=NASTY, note=True)
    heading, *text = cli(server, "read", room.id, color=True).stdout.splitlines()
    assert heading.startswith("1 ")
    assert heading.isprintable()
    assert text == ["    \ufffd]0;title\ufffd\ufffd2 now bo", "    3 now bo\ufffd😀"]
    exact = cli(server, "read", room.id, "--json").stdout
    assert exact.isascii()
    assert json.loads(exact)["message"]["text"] == NASTY
    assert cli(server, "read", room.id, "--after", 1).stdout == ""


@pytest.mark.parametrize(
    ("arguments", "given", "cause"),
    [
        ("open", None, "needs a member"),
        ("open --speaker a --listener a", None, "[duplicate_member]"),
        ("open --speaker a --unverified b", None, "names no member"),
        ("open --speaker a --max-bytes 0", None, "invalid maxBytes"),
        ("open --agent a=nowhere", None, "[unknown_session]"),
        ("post ROOM --as cy hello", None, "[listen_only]"),
        ("post ROOM --as ana -", b"\xff", "not UTF-8"),
        pytest.param("post ROOM --as ana -", b"x" * 65537, "at most 65536 bytes", id="too long"),
        ("read nowhere", None, "[unknown_channel]"),
        ("read a/b", None, "invalid channel"),
        ("read ROOM --url nonsense", None, "not a WebSocket URL"),
        ("bridge ROOM --as cy -- true", None, "cy is not a member for whom"),
        ("bridge ROOM --as bo -- /no/such/program", None, "cannot run /no/such/program"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(server, room, arguments, given, cause):
    result = cli(server, *arguments.replace("ROOM", room.id).split(), input=given)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr
    assert room.messages == []


def test_no_server_and_no_token(tmp_path):
    with socket.socket() as unlistening:
        unlistening.bind(("127.0.0.1", 0))
        nobody = SimpleNamespace(url=f"ws://127.0.0.1:{unlistening.getsockname()[1]}/")
        assert "could not connect" in cli(nobody, "read", "any").stderr
    token = "a-token-of-the-test-itself"
    settings = Settings(root=tmp_path, store=store_in(tmp_path), token=token)
    with run_app(create_app(settings), settings) as server:
        assert "set SESSIONWIRE_TOKEN" in cli(server, "open", "--speaker", "a").stderr
        assert cli(server, "open", "--speaker", "a", env={"SESSIONWIRE_TOKEN": token}).exit_code == 0
