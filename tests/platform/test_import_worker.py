"""examples/import_worker.py, and the example in docs/imports.md, against a running server."""

import argparse
import asyncio
import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from tests.manual import ROOT, blocks
from tests.server.running import start_server

WORKFLOW = {"file": ".github/workflows/ci.yml", "text": "on: push\n"}


def git(folder, *arguments):
    person = "-c", "user.name=A", "-c", "user.email=a@mail.invalid"
    return subprocess.check_output(["git", *person, "-C", folder, *arguments], text=True)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("worker")
    source = folder / "code/widgets"
    (source / WORKFLOW["file"]).parent.mkdir(parents=True)
    (source / WORKFLOW["file"]).write_text(WORKFLOW["text"])
    for command in ("init -qb trunk", "add .", "commit -qm First", "tag v1", "branch other"):
        git(source, *command.split())
    (folder / "examples").symlink_to(ROOT / "examples")
    return folder


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with start_server(tmp_path_factory.mktemp("server")) as server:
        yield server.http


@pytest.fixture
def http(url):
    with httpx.Client(base_url=f"{url}/api/v1", trust_env=False) as http:
        yield http


@pytest.fixture
def work(url, folder, monkeypatch):
    monkeypatch.delenv("SESSIONWIRE_TOKEN", raising=False)
    main = runpy.run_path(str(ROOT / "examples/import_worker.py"))["main"]
    places = {"url": url, "sources": folder / "code", "into": folder / "hosted"}
    return lambda name, records=None: asyncio.run(
        main(argparse.Namespace(repository=f"owner/{name}", records=records, **places))
    )


def test_the_manuals_example(url, http, folder):
    script = blocks("imports.md", "sh")[0].replace("http://127.0.0.1:4319", url)
    environment = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = subprocess.check_output(["sh", "-ec", script], cwd=folder, env=environment, text=True)
    assert "owner/widgets: complete" in printed
    status = json.loads(printed.splitlines()[-1])
    assert status["summary"].items() >= {"branches": 2, "tags": 1, "commits": 1, "records": 0}.items()
    assert status["progress"]["default_branch"] == "trunk"
    assert http.get("/repos/owner/widgets/import/workflows").json() == [WORKFLOW]
    assert git(folder / "hosted/owner/widgets.git", "show-ref") == git(folder / "code/widgets", "show-ref")


def test_a_second_run_goes_on_from_the_checkpoint(http, work, tmp_path):
    http.post("/user/imports", json={"url": "widgets", "name": "resumed"})
    labels = [{"kind": "label", "id": f"l{n}", "name": "", "color": "", "description": ""} for n in range(50)]
    lines, file = [json.dumps(label) for label in labels], tmp_path / "records.jsonl"
    file.write_text("\n".join([*lines[:45], "{"]))
    assert work("resumed", file) == 1
    assert "lines 41 to 46" in http.get("/repos/owner/resumed/import").json()["error"]
    http.post("/repos/owner/resumed/import/retry", json={})
    file.write_text("\n".join(["sent already, so not read again"] * 40 + lines[40:]))
    assert work("resumed", file) == 0
    assert http.get("/repos/owner/resumed/import/records?per_page=100").json() == labels


@pytest.mark.parametrize(("name", "source"), [("outside", ".."), ("remote", "https://source.invalid/x")])
def test_it_reads_nothing_outside_its_sources(http, work, folder, name, source):
    http.post("/user/imports", json={"url": source, "name": name})
    assert work(name) == 1
    assert "--sources" in http.get(f"/repos/owner/{name}/import").json()["error"]
    assert not (folder / f"hosted/owner/{name}.git").exists()
