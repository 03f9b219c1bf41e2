"""The bridge, with real processes on real pseudo-terminals."""

import json
import subprocess
import sys

import pytest

from sessionwire.cli.channel.lines import MAX_LINE, Splitter, from_agent
from sessionwire_server import Settings, create_app
from tests.channel.room import Room, cli
from tests.detection.change import Change
from tests.detection.tap import Close, Tap
from tests.postgres import store_in
from tests.server.running import TIMEOUT, environment, run_app

PRELUDE = """
import json, os, select, sys, termios
def say(text, **more): print("mirab-say", json.dumps({"text": text, **more}), flush=True)
def hear(): return json.loads(sys.stdin.readline())
def cook():
    modes = termios.tcgetattr(0)
    modes[1] |= termios.OPOST | termios.ONLCR
    modes[3] |= termios.ICANON | termios.ECHO | termios.ISIG
    termios.tcsetattr(0, termios.TCSANOW, modes)
"""
ENDED = ("the agent's process ended with status 0", True, None)
READY = ("ready", True, None)


def arguments(room, program):
    return [room.id, "--as", "bo", "--after", "0", "--", sys.executable, "-ISc", PRELUDE + program]


def bridge(server, room, program, **options):
    return cli(server, "bridge", *arguments(room, program), **options)


def test_it_is_given_what_is_for_it_and_answers_only_that(server, room):
    room.say("aside", note=True)
    own = room.say("earlier", "bo")
    one, two = room.say("one"), room.say("two")
    program = f"""
say("ready", note=True)
one, two = hear(), hear()
say(json.dumps(one), answers=one["id"])
say("again", answers=one["id"])
say("not given", answers="{own}")
say(str([os.isatty(0), os.tcgetpgrp(0) == os.getpid(), "SESSIONWIRE_TOKEN" in os.environ]))
sys.exit(3)
"""
    assert bridge(server, room, program, env={"SESSIONWIRE_TOKEN": "unused"}).exit_code == 1
    assert room.said_by("bo")[1:] == [
        READY,
        (json.dumps({"id": one, "from": "ana", "text": "one"}), False, one),
        ("again", False, None),
        ("not given", False, None),
        ("[True, True, False]", False, None),
        ("the agent's process ended with status 3", True, two),
    ]


def test_nothing_goes_in_until_it_is_ready(server, room):
    asked = room.say("early")
    program = """
for _ in range(20): say("not a note")
say(str(select.select([0], [], [], 0.3)[0]))
say("ready", note=True)
say("heard", answers=hear()["id"])
"""
    assert bridge(server, room, program).exit_code == 0
    assert room.said_by("bo")[20:] == [("[]", False, None), READY, ("heard", False, asked), ENDED]


@pytest.mark.parametrize("text", ["short \x03\x04\x7f\r😀", "\x01" * 65536], ids=["echoed", "longest"])
def test_a_message_comes_whole_through_a_terminal_that_edits_and_echoes(server, room, text):
    asked = room.say(text)
    result = bridge(
        server, room, 'cook(); say("ready", note=True); m = hear(); say(m["text"], answers=m["id"])'
    )
    assert room.said_by("bo") == [READY, (text, False, asked), ENDED]
    assert result.stderr == ENDED[0] + "\n"


def test_other_output_is_shown_safely_and_not_for_ever(server, room):
    program = r"""
print("\x1b[2J\n\n" + "y" * 600)
for n in range(5000): print(n)
sys.stdout.write('mirab-say {"text": "no line feed"}')
"""
    shown = bridge(server, room, program, color=True).stderr.splitlines()
    assert shown[:2] == ["(process) \ufffd[2J", "(process) " + "y" * 500]
    assert shown[199:] == ["(process) 197", "(process) … the rest is not shown", ENDED[0]]
    assert room.said_by("bo") == [("no line feed", False, None), ENDED]


def test_in_a_full_channel_an_answer_becomes_a_note_and_the_refusal_is_shown_once(server):
    room = Room(server, maxBytes=4000)
    asked = room.say("hello")
    program = 'say("x" * 4000, note=True); say("x" * 4000, answers=hear()["id"])'
    assert bridge(server, room, program).stderr.count("channel_full") == 1
    assert room.said_by("bo") == [("the agent's answer could not be kept", True, asked), ENDED]


def test_it_is_not_given_withheld_messages(server, room):
    for number in range(9):
        room.say(str(number), automatic=True)
    room.say("person")
    bridge(server, room, 'say("ready", note=True); say(" ".join(hear()["text"] for _ in range(9)))')
    assert room.said_by("bo")[1][0] == "0 1 2 3 4 5 6 7 person"


def test_dropped_connections_lose_and_repeat_nothing(tmp_path):
    dropped = set()

    def lose_the_first_answer(link, frame):
        if frame["message"]["from"] == "bo" and frame["seq"] not in dropped:
            dropped.add(frame["seq"])
            return [Close(1012)]
        return None

    settings = Settings(root=tmp_path, store=store_in(tmp_path), token=None)
    hooks = Change("drops").on(answer="channel.post")(lose_the_first_answer).hooks
    with run_app(Tap(create_app(settings), hooks), settings) as server:
        room = Room(server)
        one, two = room.say("one"), room.say("two")
        program = 'say("ready", note=True)\nfor m in (hear(), hear()): say(m["text"], answers=m["id"])'
        assert bridge(server, room, program).exit_code == 0
        assert room.said_by("bo") == [READY, ("one", False, one), ("two", False, two), ENDED]
    assert len(dropped) == 4


def test_a_signal_ends_the_process_and_says_so(server, room):
    program = 'say("ready", note=True); say(hear()["text"]); hear()'
    command = [sys.executable, "-m", "sessionwire", "channel", "bridge", *arguments(room, program)]
    with subprocess.Popen(command, env=environment(SESSIONWIRE_URL=server.url)) as process:
        try:
            room.through(1)
            asked = room.say("live")
            room.through(3)
        finally:
            process.terminate()
        assert process.wait(TIMEOUT) == 0
    assert room.said_by("bo") == [
        READY,
        ("live", False, None),
        ("the agent's bridge was stopped", True, asked),
    ]


def test_lines_are_the_same_wherever_the_chunks_end():
    data = "é😀\r\n\r\r\nlast".encode() + b"\xf0\x9f"
    for size in range(1, len(data) + 1):
        splitter, chunks = Splitter(), [data[at : at + size] for at in range(0, len(data), size)]
        assert [line for chunk in [*chunks, b""] for line in splitter.feed(chunk)] == [
            "é😀",
            "\r",
            "last\ufffd",
        ]


def test_an_endless_line_is_discarded():
    splitter = Splitter()
    assert splitter.feed(b"x" * MAX_LINE) + splitter.feed(b"\n") == ["x" * MAX_LINE]
    assert splitter.feed(b"x" * (MAX_LINE + 1)) + splitter.feed(b"rest\n") == ["rest"]


def test_only_a_well_formed_line_is_said():
    bodies = [
        {"text": "", "note": False},
        {"text": "", "from": "ana"},
        {"text": "é" * 32769},
        {"text": 1},
        [],
    ]
    bad = [f"mirab-say {body}" for body in [*map(json.dumps, bodies), "{", "[" * 100_000]]
    assert [from_agent(line) for line in [*bad, ' mirab-say {"text":""}', '{"text":""}']] == [None] * 9
    assert from_agent('mirab-say {"text":"\\ud800"}').text == "\ud800"
