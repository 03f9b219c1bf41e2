"""One real peer for each bundled spec. `python -m tests.peers` runs them all, with random plans too."""

import re

import pytest

from tests import node
from tests.peers import install
from tests.peers.catalogue import PEERS


@pytest.mark.parametrize("name", ["strawberry", "pi-server"])
def test_the_suite_finds_the_confirmed_faults_and_exercises_the_rest(name, tmp_path):
    peer = PEERS[name]
    with peer.launch(tmp_path) as reach:
        assert peer.surprises(peer.check(reach, plans=0, max_time=600)) == []


def test_the_suite_finds_the_confirmed_faults_of_an_agent(tmp_path):
    """Each plan starts a process, so the other rules are left to the planted agent in `test_acp.py`."""
    peer = PEERS["acp-typescript"]
    with peer.launch(tmp_path) as reach:
        report = peer.check(reach, plans=0, rules=peer.failing)
    assert peer.missed(report) == []


@pytest.mark.parametrize("name", PEERS)
def test_the_manual_lists_exactly_the_confirmed_faults(name):
    peer = PEERS[name]
    page = (node.ROOT / "docs/findings.md").read_text(encoding="utf-8")
    [row] = re.findall(rf"^\| `{name}` \|.*", page, re.MULTILINE)
    assert f"{peer.package} {install.version(peer.package)}" in row
    tables = re.findall(r"^\| `([a-z_]+\.[a-z_.]+)`[^|]*\|([^|]*)\|", page, re.MULTILINE)
    assert sorted({rule for rule, peers in tables if f"`{name}`" in peers}) == peer.failing
