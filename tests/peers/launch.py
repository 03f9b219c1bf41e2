"""Starts each peer. A launcher is given a throwaway folder, and yields the `Options` that reach its peer."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from tests import node
from tests.peers import install

LAUNCHERS = Path(__file__).parent / "launchers"
GRAPHQL = {
    "query": "{ hello }",
    "slow_query": "{ slow }",
    "subscription": "subscription { count(to: 3) }",
    "endless": "subscription { forever }",
    "init_timeout": 2,
    "patience": 5,
}


@contextmanager
def _server(command, folder, cwd=None, **variables):
    """Runs a program that prints its URL once it listens."""
    log = folder / "peer.log"
    with (
        log.open("w") as errors,
        subprocess.Popen(
            list(map(str, command)),
            stdout=subprocess.PIPE,
            stderr=errors,
            text=True,
            cwd=cwd or folder,
            env=os.environ | {name: str(value) for name, value in variables.items()},
        ) as process,
    ):
        try:
            url = process.stdout.readline().strip()
            assert url, f"the peer did not start:\n{log.read_text()}"
            yield url
        finally:
            process.kill()


@contextmanager
def python_graphql(name, package, folder):
    packages = install.python_packages(package, "graphql-core")
    command = [sys.executable, LAUNCHERS / "python_graphql.py", name]
    with _server(command, folder, PYTHONPATH=packages) as url:
        yield {"url": url, "params": GRAPHQL}


@contextmanager
def node_graphql(name, packages, folder, **params):
    modules = node.install("graphql", *packages) / "node_modules"
    with _server(["node", LAUNCHERS / "node_graphql.cjs", name], folder, NODE_PATH=modules) as url:
        yield {"url": url, "params": {k: v for k, v in (GRAPHQL | params).items() if v is not None}}
