"""The generated TypeScript client, against the reference server, in Node and in Chromium."""

import json
import shutil
import subprocess

import pytest

from sessionwire.spec import load
from tests import node
from tests.browser import chromium, open_page
from tests.clients.building import HERE, typescript_package

IN_NODE = """
import { once } from "node:events";
import WebSocket from "ws";
import { files, mismatch, survive } from "./reference.mjs";

const url = process.argv[1];
const restart = () => (console.log("restart"), once(process.stdin, "data"));
const survived = await survive(url, restart);
console.log(JSON.stringify([survived, await mismatch(url, WebSocket), await files(url)]));
"""
IN_A_PAGE = """async (url) => {
  const { files, mismatch, survive } = await import("/package/reference.mjs");
  return [await survive(url, restart), await mismatch(url, WebSocket), await files(url)];
}"""
WITH_A_TOKEN = """
import { Client } from "./dist/client.js";

const refused = await new Client(process.argv[1]).connect().catch((error) => error);
const client = await new Client(process.argv[1], { headers: { authorization: "Bearer sesame" } }).connect();
console.log(refused.name, refused.status, (await client.listModels()).success);
await client.close();
"""


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    folder = typescript_package(load("sessionwire"), tmp_path_factory.mktemp("typescript"))
    shutil.copy(HERE / "reference.mjs", folder)
    return folder


def judge(survived, mismatch, files):
    assert survived["history"] == survived["replayed"]
    said = [event["text"] for event in survived["history"] if event.get("role") == "user"]
    assert said == ["first", "/long", "last"]
    assert mismatch == {"success": False, "code": 4001, "retries": 0}
    assert files == {
        "type": "text/plain",
        "bytes": [0, 255],
        "missing": 404,
        "dots": "RangeError",
        "undeclared": "StatusError",
    }


def test_in_node(package, server, start_server):
    command = ["node", "--input-type=module", "--eval", IN_NODE, server.url]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=package, text=True, **pipes) as process:
        try:
            assert process.stdout.readline() == "restart\n"
            server.kill()
            start_server("--port", server.port)
            judge(*json.loads(process.communicate("\n", timeout=120)[0]))
        finally:
            process.kill()


def test_in_chromium(package, server, start_server):
    def restart():
        server.kill()
        start_server("--port", server.port)

    def serve(route):
        path = package / route.request.url.partition("/package/")[2]
        route.fulfill(path=path, content_type="text/javascript")

    with chromium() as browser, open_page(browser) as page:
        page.route("**/package/**", serve)
        page.expose_function("restart", restart)
        page.goto(f"{server.http}/health")  # The server refuses pages of any other origin.
        judge(*page.evaluate(IN_A_PAGE, server.url))


def test_headers_in_node(package, start_server):
    url = start_server("--token", "sesame").url
    printed = node.run("node", "--input-type=module", "--eval", WITH_A_TOKEN, url, cwd=package)
    assert printed == "StatusError 401 true\n"
