"""The manual's page, a kill and a stop, on the server as a process."""

import json
import os
import queue
import shutil
import subprocess
import sys

import httpx
import pytest

from sessionwire_server import Settings, create_app
from sessionwire_server.platform.feed import following
from tests.manual import blocks
from tests.platform.hooks.receiving import receiving, silence
from tests.postgres import store_in
from tests.server.running import run_app, wait_until

ALLOWING = ("--surfaces", "platform", "--allow-webhook", "127.0.0.1")


def client(server):
    return httpx.Client(base_url=f"{server.http}/api/v1", trust_env=False, timeout=30, verify=False)


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_manual(start_server):
    server = start_server(*ALLOWING)
    command = [sys.executable, "-c", blocks("webhooks.md", "python")[0]]
    variables = {"PATH": os.environ["PATH"], "PORT": "0", "HOOK_SECRET": "change-me"}
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as receiver:
        try:
            port = receiver.stdout.readline().split()[-1]
            script = "".join(blocks("webhooks.md", "sh"))
            script = script.replace(":4319/", f":{server.port}/").replace(":8000/", f":{port}/")
            printed = subprocess.check_output(["sh", "-ec", script], env=variables, text=True)
            assert '{"events":[{' in printed
            assert "ping_url" in printed
            assert [receiver.stdout.readline() for _ in "12"] == [
                'ping {"hook_id":1}\n',
                'push {"ref":"refs/heads/next"}\n',
            ]
            with client(server) as api:
                sent = api.get("/repos/owner/widgets/hooks/1/deliveries/1").json()["request"]
                for body, status in ((sent["wire"], 204), (sent["wire"] + " ", 401)):
                    reply = api.post(f"http://127.0.0.1:{port}/", headers=sent["headers"], content=body)
                    assert reply.status_code == status
        finally:
            receiver.kill()


def test_deliveries_and_cursors_survive_a_kill_and_a_stop_ends_streams_cleanly(start_server):
    server = start_server(*ALLOWING, "--webhook-timeout", 1)
    with receiving(silence) as receiver:
        with client(server) as api:
            api.post("/user/repos", json={"name": "r"})
            api.post("/repos/owner/r/hooks", json={"config": {"url": receiver.url, "secret": "hush"}})
            pushed = api.post("/repos/owner/r/events", json={"event": "push", "payload": {"a": "\n\u2028"}})
        first = receiver.next()
        server.kill()
        receiver.answer, receiver.requests, after = 200, queue.Queue(), {}
        server = start_server(*ALLOWING)
        while len(after) < 2:
            got = receiver.next()
            after[got.headers["x-gild-event"]] = got
    assert after["ping"].headers["x-gild-delivery"] == first.headers["x-gild-delivery"]
    assert after["push"].payload == pushed.json()["payload"]

    headers = {"accept": "text/event-stream", "last-event-id": first.headers["x-sessionwire-cursor"]}
    with client(server) as api, api.stream("GET", "/events", headers=headers) as stream:
        assert server.stop() == 0
        data = [line[5:] for line in stream.read().split(b"\n") if line.startswith(b"data:")]
    assert list(map(json.loads, data)) == [pushed.json()]


def test_followers_are_limited_and_a_stream_ends_with_its_client_or_its_token(tmp_path, monkeypatch):
    monkeypatch.setattr(following, "MAX_FOLLOWERS", 1)
    settings = Settings(store=store_in(tmp_path), root=tmp_path, surfaces=["platform"])
    with run_app(create_app(settings), settings) as server, client(server) as api:
        made = api.post("/tokens", json={"holder": "reader"}).json()
        polling = {"authorization": f"Bearer {made['token']}"}
        streaming = {**polling, "accept": "text/event-stream"}

        def status(headers):
            return api.get("/events?wait=0", headers=headers).status_code

        with api.stream("GET", "/events", headers=streaming):
            assert (status(polling), status({})) == (429, 200)
        wait_until(lambda: status(polling) == 200)
        with api.stream("GET", "/events", headers=streaming) as stream:
            api.delete(f"/tokens/{made['id']}")
            assert stream.read() == b":\n\n"
        assert status(streaming) == 401
