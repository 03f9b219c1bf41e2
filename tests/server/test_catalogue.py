"""Listing sessions, unread marks, settings and the workspace."""

import os
import shutil
import subprocess

import pytest


def listed(client, **fields):
    return client.do("list_sessions", **fields)["sessions"]


def test_sessions_are_listed_by_when_they_settled(scripted):
    (scripted.root / "a").mkdir()
    first, second, silent = scripted.attach(), scripted.attach(cwd="a"), scripted.attach()
    second.turn("x" * 200)
    [before] = listed(silent)
    while listed(silent)[0]["sessionId"] != first.session_id:  # two runs can end in one millisecond
        first.turn("first")
    rows = listed(silent)
    assert [row["title"] for row in rows] == ["first", "x" * 120 + "…"]
    assert rows[1] == before
    assert before.keys() == {"sessionId", "cwd", "createdAt", "settledAt", "title"}
    assert listed(silent, limit=1) == rows[:1]
    assert listed(silent, cwd=str(scripted.root / "a")) == rows[1:]
    assert listed(silent, cwd="/nowhere") == listed(silent, limit=0) == []
    if not silent.all("sessions_changed"):
        silent.until("sessions_changed")


def test_a_run_that_ends_unattended_is_unread_until_someone_attaches(gated, agent):
    client, onlooker = gated.attach(), gated.connect()
    session = client.session_id
    client.say("hold")
    client.until("text_delta")
    client.attach()
    [busy] = listed(onlooker)
    assert (busy["status"], busy["settledAt"]) == ("streaming", busy["createdAt"])
    agent.gate.set()
    onlooker.until("session_activity", sessionId=session, status="idle")
    [row] = listed(onlooker)
    assert row["unread"] is True
    assert row["settledAt"] > busy["settledAt"]
    reader = gated.attach(sessionId=session)
    assert [frame["type"] for frame in reader.frames if frame["type"] != "sessions_changed"] == [
        "attached",
        "replay",
        "session_read",
        "response",
    ]
    gated.attach(sessionId=session)
    assert "unread" not in listed(onlooker)[0]
    assert onlooker.all("session_read") == [{"type": "session_read", "sessionId": session}]


def test_models_and_thinking_reach_the_agent(gated, agent):
    client = gated.attach()
    assert [model["provider"] for model in client.do("list_models")["models"]] == ["scripted"] * 2
    assert client.refused("set_model", value="gpt").startswith("none")
    assert client.refused("set_model", value="scripted").startswith("ambiguous")
    assert client.frames[-2]["model"] == "scripted/quick"
    client.do("set_model", value="CARE")
    assert client.frames[-2]["modelLabel"] == "Scripted Careful"
    assert "high" in client.do("list_models")["thinkingLevels"]
    client.do("set_thinking", value="whatever")
    client.turn("hi")
    assert (agent.steps[0].model, agent.steps[0].thinking) == ("scripted/careful", "whatever")


def test_set_cwd_moves_the_pickers_and_keeps_the_history(scripted):
    (scripted.root / "sub").mkdir()
    (scripted.root / "sub" / "inner.txt").touch()
    client = scripted.attach()
    client.do("set_cwd", value="sub")
    state, invalidate, _ = client.frames[-3:]
    assert state["cwd"] == invalidate["cwd"] == str(scripted.root / "sub")
    assert invalidate["scope"] == "all"
    assert client.do("pick_files", query="", limit=5)["items"] == [
        {"value": "inner.txt", "label": "inner.txt"}
    ]
    assert client.refused("set_cwd", value="inner.txt") == "not a directory: inner.txt"
    client.turn("after")
    assert scripted.attach(sessionId=client.session_id).said == ["after"]


def test_pickers_rank_and_respect_the_limit(scripted):
    (scripted.root / "main").mkdir()
    for name in ("main/x.py", "domain.py", "my_admin.py", "other.py", "main.py", "my_animation.py"):
        (scripted.root / name).touch()
    client = scripted.attach()

    def values(command, **fields):
        return [item["value"] for item in client.do(command, **fields)["items"]]

    best = ["main.py", "main/x.py", "domain.py", "my_admin.py", "my_animation.py"]
    assert values("pick_files", query="MAIN", limit=10**30) == best
    assert values("pick_files", query="main", limit=2) == best[:2]
    assert values("pick_commands", query="too") == ["/tools"]
    assert len(values("pick_commands", query="", limit=2)) == 2


def test_list_dirs(scripted):
    root = scripted.root
    for name in ("b", ".hidden", "a"):
        (root / name).mkdir()
    (root / "file").touch()
    (root / "link").symlink_to(root / "a")
    client = scripted.connect()
    listing = client.do("list_dirs", path=str(root))["directory"]
    entries = [{"name": name, "path": str(root / name)} for name in (".hidden", "a", "b", "link")]
    assert listing == {"path": str(root), "entries": entries}
    assert client.do("list_dirs", path="~/a")["directory"]["parent"] == str(root)
    assert client.refused("list_dirs", path="a") == "not an absolute path: a"
    assert client.refused("list_dirs", path=f"{root}/file") == f"not a directory: {root}/file"
    assert client.refused("list_dirs", path=f"{root}/no") == f"path does not exist: {root}/no"


def test_no_path_leaves_the_root(scripted):
    root, outside = scripted.root, scripted.root.with_name("root-sibling")
    outside.mkdir()
    (outside / "secret.txt").touch()
    (root / "door").symlink_to(outside)
    (root / "secret.txt").symlink_to(outside / "secret.txt")
    (root / "loop").symlink_to(root / "loop")
    client = scripted.attach()
    for path in (outside, root / "..", root / "door", root / "loop", f"{root}/\0", f"{root}/{'a' * 5000}"):
        for command, fields in [
            ("list_dirs", {"path": str(path)}),
            ("set_cwd", {"value": str(path)}),
            ("attach", {"cwd": str(path), "protocolVersion": 1, "fromSeq": 0}),
        ]:
            assert client.refused(command, **fields).startswith("path does not exist")
    assert client.do("list_dirs", path=str(root))["directory"]["entries"] == []
    assert client.do("pick_files", query="", limit=9)["items"] == []


def test_a_directory_swapped_for_a_link_out_is_no_longer_used(scripted):
    inside = scripted.root / "work"
    inside.mkdir()
    client = scripted.attach(cwd="work")
    inside.rmdir()
    inside.symlink_to(scripted.root.parent)
    assert client.refused("pick_files", query="", limit=9).startswith("path does not exist")
    assert client.refused("user_message", text="hi").startswith("path does not exist")
    client.do("set_cwd", value=str(scripted.root))
    client.turn("hi")


def test_names_that_are_not_utf8_are_passed_over(scripted):
    try:
        os.mkdir(os.fsencode(scripted.root) + b"/\xff")
        open(os.fsencode(scripted.root) + b"/\xfe", "w").close()
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    client = scripted.attach()
    assert client.do("list_dirs", path=str(scripted.root))["directory"]["entries"] == []
    assert client.do("pick_files", query="", limit=9)["items"] == []


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_git_state_and_ignored_files(scripted):
    for arguments in (
        "init -q -b base",
        "-c user.name=test -c user.email=test@example.com commit -q --allow-empty -m one",
        "checkout -q -b work --track base",
        "-c user.name=test -c user.email=test@example.com commit -q --allow-empty -m two",
    ):
        subprocess.run(["git", *arguments.split()], cwd=scripted.root, check=True)
    for name, text in ((".gitignore", "*.log"), ("new.py", ""), ("noise.log", "")):
        (scripted.root / name).write_text(text)
    client = scripted.attach()
    state = (client.all("session_state", branch="work") or [client.until("session_state", branch="work")])[0]
    assert (state["dirtyCount"], state["ahead"], state["behind"]) == (2, 1, 0)
    assert [item["value"] for item in client.do("pick_files", query="n.", limit=9)["items"]] == ["new.py"]
