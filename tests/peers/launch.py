"""Starts each peer. A launcher is given a throwaway folder, and yields the `Options` that reach its peer."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests import node
from tests.peers import install
from tests.peers.mock_model import mock_model

LAUNCHERS = Path(__file__).parent / "launchers"
GRAPHQL = {
    "query": "{ hello }",
    "slow_query": "{ slow }",
    "subscription": "subscription { count(to: 3) }",
    "results": [{"count": 1}, {"count": 2}, {"count": 3}],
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


@contextmanager
def pi_server(folder):
    # An ES module finds its imports from where it lies.
    (folder / "node_modules").symlink_to(node.install("@earendil-works/pi-server") / "node_modules")
    script = shutil.copy(LAUNCHERS / "pi_server.mjs", folder)
    # A socket's path has room for only about 100 bytes.
    with tempfile.TemporaryDirectory() as short, _server(["node", script, f"{short}/pi"], folder) as url:
        yield {"url": url, "params": {"session": "first", "hello_timeout": 2}}


def _agent(command, folder, patience, **variables):
    """An agent with a home and a working folder of its own, and nothing else from the environment."""
    home, work = folder / "home", folder / "work"
    for each in (home, work):
        each.mkdir(exist_ok=True)
    (work / "note.txt").write_text("A note.\n")
    variables |= {"HOME": home, "TMPDIR": home, "PATH": os.environ["PATH"]}
    words = ["env", "-i", *(f"{name}={value}" for name, value in variables.items()), *map(str, command)]
    params = {"cwd": str(work), "file": str(work / "note.txt"), "patience": patience, "turn_time": 60}
    run = f"cd {shlex.quote(str(work))} && exec {shlex.join(words)}"
    return {"run": run, "params": params, "allow": ["spends"]}


@contextmanager
def typescript_agent(folder):
    sdk = node.install("@agentclientprotocol/sdk", "zod") / "node_modules/@agentclientprotocol/sdk"
    yield _agent(["node", sdk / "dist/examples/agent.js"], folder, 20)


@contextmanager
def python_agent(script, folder):
    example = install.python_source("agent-client-protocol") / "examples" / script
    packages = install.python_packages("agent-client-protocol")
    yield _agent([sys.executable, example], folder, 20, PYTHONPATH=packages)


@contextmanager
def _coding_agent(folder):
    """Yields the URL of a model that asks for a command, and fails if that was ever run."""
    with mock_model() as model:
        yield model
    assert not list(folder.rglob("granted")), "the agent ran a command that needed permission"


@contextmanager
def gemini(folder):
    program = node.install("@google/gemini-cli") / "node_modules/.bin/gemini"
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "tools": {"useRipgrep": False},
    }
    (folder / "home/.gemini").mkdir(parents=True)
    (folder / "home/.gemini/settings.json").write_text(json.dumps(settings))
    with _coding_agent(folder) as model:
        yield _agent(
            [program, "--acp", "--model", "gemini-2.5-flash"],
            folder,
            40,
            GOOGLE_GEMINI_BASE_URL=model,
            GEMINI_API_KEY="none",
            GEMINI_CLI_NO_RELAUNCH="true",
            GEMINI_CLI_TRUST_WORKSPACE="true",
        )


@contextmanager
def opencode(folder):
    # Install scripts are off, so the program is still in its platform's package.
    programs = (node.install("opencode-ai") / "node_modules").glob("opencode-*-*/bin/opencode")
    program = min(programs, key=lambda path: len(str(path)))
    switches = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    with _coding_agent(folder) as model:
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{model}/v1", "apiKey": "none"},
            "models": {"mock": {}},
        }
        config = {
            "provider": {"mock": provider},
            "model": "mock/mock",
            "small_model": "mock/mock",
            "permission": {"bash": "ask"},
            "autoupdate": False,
            "share": "disabled",
        }
        yield _agent(
            [program, "acp"],
            folder,
            40,
            OPENCODE_CONFIG_CONTENT=json.dumps(config),
            OPENCODE_PURE=1,
            npm_config_registry=model,
            **{f"OPENCODE_DISABLE_{name}": 1 for name in switches},
        )
