import re

import httpx

from tests.server.running import run_app


def test_the_agent_in_the_manual_runs_mounted(pytestconfig, settings, monkeypatch):
    [source] = re.findall(
        r"```python\n(.*?)```", (pytestconfig.rootpath / "docs/server.md").read_text("utf-8"), re.S
    )
    monkeypatch.setenv("SESSIONWIRE_ROOT", str(settings.root))
    monkeypatch.setenv("SESSIONWIRE_STORE", str(settings.store))
    monkeypatch.setenv("SESSIONWIRE_TOKEN", "t")
    for name in ("a", "b"):
        (settings.root / name).touch()
    example = {}
    exec(source, example)

    headers = {"authorization": "Bearer t"}
    with run_app(example["app"], settings) as server:
        assert httpx.get(f"{server.http}/agent/healthz").status_code == 200
        discovery = httpx.get(f"{server.http}/agent/.well-known/sessionwire", headers=headers).json()
        assert (discovery["endpoints"], discovery["freeTurns"]) == ({"core": "/agent/"}, False)
        client = server.connect("agent/", additional_headers=headers)
        client.attach()
        client.turn("How many?")
        assert client.history[-1]["text"] == "There are 2 entries."
