"""One real peer for each bundled spec. `python -m tests.peers` runs them all."""

import pytest

from tests.peers.catalogue import PEERS


@pytest.mark.parametrize("name", ["strawberry"])
def test_the_suite_finds_the_known_faults_and_exercises_the_rest(name, tmp_path):
    peer = PEERS[name]
    with peer.launch(tmp_path) as reach:
        report = peer.check(reach, plans=0)
    assert peer.surprises(report) == []
