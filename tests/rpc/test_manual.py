"""The manual's example runs, and its table of errors is whole."""

import re
import subprocess
import sys
from typing import get_args

from sessionwire_protocol.rpc import ProtocolErrorCode
from tests.manual import ROOT, blocks


def test_the_example_prints_what_the_page_shows(rpc):
    command = [sys.executable, "-X", "utf8", "-c", *blocks("rpc.md", "python"), f"{rpc.server.url}rpc"]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120)
    assert [done.stdout] == blocks("rpc.md", "text"), done.stderr


def test_every_code_is_in_the_table_of_errors():
    page = (ROOT / "docs/rpc.md").read_text("utf-8")
    listed = re.findall(r"^\| `(\w+)` .* (?:stays|closes) \|$", page, re.MULTILINE)
    assert set(listed) == set(get_args(ProtocolErrorCode))
