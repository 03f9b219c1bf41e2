"""Follows docs/tutorial.md in one shell, and compares what it prints with what the page shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.conformance.command_line import free_port
from tests.manual import ROOT
from tests.server.running import environment

BLOCK = re.compile(r"^```(sh|diff|text)\n(.*?)^```", re.DOTALL | re.MULTILINE)
END = "=== exit status"


def without_chance(output):
    """Counts, and the values that a run happened to draw."""
    return re.sub(r"\d+", "N", re.sub(r'("(?:id|room|text)": )"(?:[^"\\]|\\.)*"', r"\1S", output))


def test_the_tutorial_catches_the_bug_and_the_fix_mends_it(tmp_path):
    page = (ROOT / "docs/tutorial.md").read_text(encoding="utf-8").replace("8765", str(free_port()))
    (_, install), *blocks = BLOCK.findall(page)
    assert "pip install ." in install  # done already, and tested in test_installed.py
    (tmp_path / "examples").symlink_to(ROOT / "examples")

    script, shown = ["trap 'status=$?' ERR"], []
    for language, body in blocks:
        if language == "sh":
            body = body.replace("sessionwire check", "sessionwire check --seed 1")
            script += ["status=0", body, f'echo "{END} $status"']
            shown.append("")
        elif language == "diff":
            old, new = (line[1:] for line in body.splitlines())
            script.append(f"sed -i.old 's/^{old}$/{new}/' chat_server.py")
        else:
            shown[-1] = body
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["bash", "-c", "\n".join(script)],
        cwd=tmp_path,
        env={**environment(), "PATH": path},
        capture_output=True,
        text=True,
        timeout=600,
    )

    steps = re.findall(rf"(.*?){END} (\d+)\n", done.stdout, re.DOTALL)
    assert "Traceback" not in done.stderr
    for (printed, status), promised in zip(steps, shown, strict=True):
        assert int(status) == promised.startswith("FAILED"), printed + done.stderr
        for line in promised.splitlines():
            assert without_chance(line) in without_chance(printed).splitlines(), printed
        if promised.startswith("FAILED"):
            assert printed.count("FAILED") == 1
            assert printed.count(" -> ") <= 2, "the conversation was not shrunk"
    assert sum(promised.startswith("FAILED") for promised in shown) == 1
    assert 'id="rule-logs.room.resume"' in (tmp_path / "chat/site/index.html").read_text(encoding="utf-8")
