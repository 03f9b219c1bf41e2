"""Checks third-party peers, and replays each known finding from a bare client. Exits 1 on any surprise."""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.peers import install
from tests.peers.catalogue import PEERS


def run(name, seed):
    peer = PEERS[name]
    print(f"{name} ({peer.package} {install.version(peer.package)}): ", end="", flush=True)
    with tempfile.TemporaryDirectory() as folder, peer.launch(Path(folder)) as reach:
        report = peer.check(reach, seed=seed)
        surprises = peer.surprises(report) + peer.unconfirmed(reach)
    statuses = ("passed", "known_failure", "failed", "not_exercised")
    counts = ", ".join(f"{len(report.having(status))} {status.replace('_', ' ')}" for status in statuses)
    print(f"{counts}; {len(peer.findings)} replays; {report.plans} plans in {report.seconds:.0f} s")
    for surprise in surprises:
        print(f"  {surprise}")
    return not surprises


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.peers", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(PEERS)}; by default, all")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in PEERS]:
        parser.error(f"there is no peer `{unknown[0]}`; choose from {', '.join(PEERS)}")
    results = [run(name, arguments.seed) for name in arguments.names or PEERS]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
