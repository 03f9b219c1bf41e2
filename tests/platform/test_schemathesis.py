"""Schemathesis, given the exported OpenAPI, finds no server error and no reply that breaks its schema.

For a longer run: `python -m tests.platform.test_schemathesis --max-examples 50`, or any flags of its own.
"""

import asyncio
import os
import socket
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from unittest.mock import patch

import httpcore
from starlette.routing import compile_path

from sessionwire_protocol.contracts import CONTRACTS
from sessionwire_server import Settings, create_app
from sessionwire_server.platform.hooks import sender
from tests.manual import ROOT
from tests.peers.install import python_packages
from tests.server.running import run_app

CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_headers_conformance,response_schema_conformance"
)
ROUTES = [(compile_path(each.path)[0], each) for each in CONTRACTS.values() if each.capability == "platform"]


async def no_such_host(host):
    raise OSError("no name has an address here")


class Nowhere(httpcore.AsyncNetworkBackend):
    """For a generated URL that holds an address, and so is not looked up."""

    async def connect_tcp(self, *arguments, **options):
        raise httpcore.ConnectError


async def confined(self, *arguments, connect=sender.Sender.connect_tcp, **options):
    return await connect(replace(self, resolve=no_such_host, network=Nowhere()), *arguments, **options)


def fuzz(folder, *flags):
    """The finished process, and how often it got each status from each contract. No webhook can leave."""
    settings = Settings(
        store=folder / "journal.db", root=folder, surfaces=["platform"], token="the-owners", api_rate=100_000
    )
    app, answers = create_app(settings), Counter()

    async def counting(scope, receive, send):
        async def count(message):
            if "status" in message and b"schemathesis" in dict(scope["headers"]).get(b"user-agent", b""):
                for pattern, contract in ROUTES:
                    if contract.method == scope["method"] and pattern.fullmatch(scope["path"]):
                        answers[contract.name, message["status"]] += 1
            await send(message)

        await app(scope, receive, count)

    with patch.object(sender.Sender, "connect_tcp", confined), run_app(counting, settings) as server:
        command = [sys.executable, "-m", "schemathesis.cli", "run", ROOT / "generated/openapi/openapi.json"]
        command += ["--url", server.http, "--include-tag", "platform", "--checks", CHECKS, "--seed", "1"]
        command += ["--generation-database", "none", "--suppress-health-check", "all", "--no-color", *flags]
        hooks = {"SCHEMATHESIS_HOOKS": str(Path(__file__).with_name("steering.py")), "NO_PROXY": "127.0.0.1"}
        apart = {"PYTHONPATH": str(python_packages("schemathesis", "hypothesis"))}  # its pins clash with ours
        done = subprocess.run(
            command, cwd=folder, env=os.environ | hooks | apart, capture_output=True, text=True
        )
    return done, answers


def never_succeeded(answers):
    return {contract.name for _, contract in ROUTES} - {name for name, status in answers if status < 300}


def test_no_webhook_of_the_run_can_leave():
    with socket.create_server(("127.0.0.1", 0)) as own, patch.object(sender.Sender, "connect_tcp", confined):
        for host, reason in (("localhost", "no name has an address"), ("127.0.0.1", "nothing took")):
            url = f"http://{host}:{own.getsockname()[1]}/"
            assert reason in asyncio.run(sender.Sender(["127.0.0.1"], 5).post(url, {}, b"")).error


def test_generated_requests_reach_every_operation_and_break_none(tmp_path):
    done, answers = fuzz(tmp_path, "--phases", "fuzzing", "--mode", "positive", "--max-examples", "2")
    assert done.returncode == 0, done.stdout + done.stderr
    assert never_succeeded(answers) == set()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        done, answers = fuzz(Path(scratch), *sys.argv[1:])
    statuses = Counter(status for _, status in answers.elements())
    print(done.stdout, done.stderr, f"statuses: {sorted(statuses.items())}", sep="\n")
    print(f"never succeeded: {sorted(never_succeeded(answers))}")
    sys.exit(done.returncode)
