"""The spec's rules hold for the reference server, and the manual's examples work against it."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.channel.room import cli
from tests.detection.checking import QUICKLY, assert_wholly_passed, run_check
from tests.manual import blocks
from tests.server.running import TIMEOUT, environment


def test_every_rule_of_channel_is_exercised_and_holds(tmp_path):
    report = run_check("reference", tmp_path, restarts=True, capabilities=["channel"], **QUICKLY)
    own = assert_wholly_passed(report, "channel")
    assert len([rule for rule in own if rule.id.split(".")[1] not in ("shapes", "replies")]) >= 8


def test_the_examples_in_the_manual(server, tmp_path):
    (tmp_path / "shout.py").write_text(blocks("channel.md", "python")[0])
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        ["sh", "-ec", "".join(blocks("channel.md", "sh")) + 'echo "$chat"'],
        cwd=tmp_path,
        env=environment(PATH=path, SESSIONWIRE_URL=server.url),
        capture_output=True,
        text=True,
        timeout=TIMEOUT,
    )
    assert done.returncode == 0, done.stderr
    shown = cli(server, "read", done.stdout.split()[-1]).stdout

    def masked(text):
        return re.sub(r"\S+Z \w{26}|answers \w{26}", "", text)

    assert masked(shown).startswith(masked(blocks("channel.md", "text")[0]))
    assert "    IS THE BUILD GREEN?\n" in shown
