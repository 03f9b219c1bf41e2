"""A spec with two endpoints, against a small server of its own."""

import json
import tempfile
import threading
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingUnixStreamServer

import cbor2
import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect
from websockets.sync.server import serve

from sessionwire.emit import docs
from sessionwire.spec import SpecError, load
from sessionwire_conformance import CannotRun, Options, check, endpoints, verify
from tests.conformance.command_line import having, rules_in
from tests.conformance.test_watch import watching
from tests.manual import blocks

SHOP = """
sessionwire: 1
name: shop
version: 1.0.0
transport: {kind: websocket, path: /ws}
discovery: /about
capabilities:
  counter: {required: true}
  stock:
    transport: {kind: websocket, path: /stock, encoding: cbor, also: [unix], discriminator: op}
capability: counter
patience: 30s
commands:
  find: {fields: {id: string}}
events:
  found: {fields: {id: string, item: {fields: {label: string}}, till: integer}}
replies:
  found: {to: find, by: found, match: id}
"""
STOCK = """
capability: stock
commands:
  restock: {fields: {id: integer, sku: string}}
events:
  found: {fields: {id: integer}}
links:
  restock.sku: tea
replies:
  found: {to: restock, by: found, match: id}
rules:
  stock.for_sale:
    text: What is restocked is for sale.
    scenario:
"""
QUICKLY = {"plans": 0, "seed": 1}


def shop_with(folder, steps):
    (folder / "shop.yaml").write_text(SHOP)
    (folder / "stock.yaml").write_text(STOCK + "".join(f"      {line}\n" for line in steps.splitlines()))
    return folder


@pytest.fixture(scope="module")
def shop_folder(tmp_path_factory):
    return shop_with(tmp_path_factory.mktemp("shop"), blocks("behaviour.md", "text")[0])


@pytest.fixture(scope="module")
def shop(shop_folder):
    return load(shop_folder)


@dataclass
class Server:
    url: str = ""
    socket: str = ""
    endpoints: dict | None = field(default_factory=lambda: {"counter": "/ws", "stock": "/stock"})
    item: dict = field(default_factory=lambda: {"item": {"label": "tea"}, "till": 1})

    def answer(self, payload):
        """Nothing, for a frame that it cannot use."""
        with suppress(ValueError, TypeError, KeyError, RecursionError, cbor2.CBORError):
            if isinstance(payload, str):
                frame = json.loads(payload)
                if frame["type"] == "find" and isinstance(frame["id"], str):
                    return json.dumps({"type": "found", "id": frame["id"], **self.item})
            elif (frame := cbor2.loads(payload))["op"] == "restock" and type(frame["id"]) is int:
                return cbor2.dumps({"op": "found", "id": frame["id"]})
        return None

    def talk(self, connection):
        with suppress(ConnectionClosed):
            for payload in connection:
                if isinstance(payload, str) == (connection.request.path == "/ws") and self.answer(payload):
                    connection.send(self.answer(payload))

    def route(self, connection, request):
        if request.path == "/about" and self.endpoints:
            document = {"capabilities": list(self.endpoints), "endpoints": self.endpoints}
            return connection.respond(200, json.dumps(document))
        return None if request.path in ("/ws", "/stock", "/back-door") else connection.respond(404, "")


@pytest.fixture
def server():
    state = Server()

    class Stream(StreamRequestHandler):
        def handle(self):
            with suppress(OSError):
                while size := self.rfile.read(4):
                    if answer := state.answer(self.rfile.read(int.from_bytes(size))):
                        self.wfile.write(len(answer).to_bytes(4) + answer)

    with ExitStack() as stack:
        path = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "stock"  # short enough for a socket
        web = stack.enter_context(serve(state.talk, "127.0.0.1", 0, process_request=state.route))
        unix = stack.enter_context(ThreadingUnixStreamServer(str(path), Stream))
        threading.Thread(target=web.serve_forever, daemon=True).start()
        threading.Thread(target=unix.serve_forever, args=[0.01], daemon=True).start()
        stack.callback(unix.shutdown)
        state.url, state.socket = f"ws://127.0.0.1:{web.socket.getsockname()[1]}", f"unix:{path}"
        yield state


def verdicts(report):
    return {rule.id: rule.message if rule.status == "skipped" else rule.status for rule in report.rules}


@pytest.mark.parametrize("path", ["", "/stock"])
def test_each_endpoint_is_checked_in_one_report(shop, server, path):
    report = check(shop, Options(url=server.url + path, seed=1, plans=4))
    assert report.exit_code == 0
    assert {rule.status for rule in report.rules if rule.binds == "server"} == {"passed"}
    assert report.coverage["events"].seen == ["found", "stock/found"]


def test_an_endpoint_on_a_unix_socket_is_followed_only_from_this_machine(shop, server, monkeypatch):
    server.endpoints["stock"] = server.socket
    options = Options(url=server.url, rules=["stock.for_sale"], **QUICKLY)
    assert verdicts(check(shop, options))["stock.for_sale"] == "passed"
    monkeypatch.setattr(endpoints, "is_loopback", lambda url: False)
    assert "not on this machine" in verdicts(check(shop, options))["stock.for_sale"]


@pytest.mark.parametrize(
    ("address", "reason", "status"),
    [
        (None, "the server does not offer `stock`", 0),
        ("{url}/stock", "is no path on the same host", 0),
        ("{socket}.gone", "nothing is listening there", 0),
        ("/gone", "HTTP 404", 2),
    ],
)
def test_an_endpoint_that_cannot_be_used_is_skipped_with_the_reason(shop, server, address, reason, status):
    server.endpoints = {"counter": "/ws"} | ({"stock": address.format(**vars(server))} if address else {})
    report = check(shop, Options(url=server.url, rules=["*.replies.found.arrives"], **QUICKLY))
    assert reason in verdicts(report)["stock.replies.found.arrives"]
    assert verdicts(report)["counter.replies.found.arrives"] == "passed"
    assert report.exit_code == status


@pytest.mark.parametrize(("url", "across"), [("{socket}", "needs `counter`"), ("{url}/back-door", "passed")])
def test_the_url_may_be_the_endpoint_of_a_server_with_no_discovery(shop, server, url, across):
    server.endpoints = None
    report = check(shop, Options(url=url.format(**vars(server)), capabilities=["stock"], **QUICKLY))
    assert report.exit_code == 0
    assert verdicts(report)["stock.shapes.events"] == "passed"
    assert verdicts(report)["stock.for_sale"].startswith(across)


def test_a_failure_across_endpoints_is_saved_and_can_be_known(shop, server, tmp_path):
    server.item["item"]["label"] = "coffee"
    options = {"url": server.url, "rules": ["stock.for_sale"], "failures_dir": tmp_path, **QUICKLY}
    first = check(shop, Options(**options))
    (failed,) = first.having("failed")
    assert [entry.endpoint for entry in failed.finding.trace] == ["stock", "stock", None, None]
    again = check(shop, Options(**options, known_failures=["stock.for_sale"]))
    assert (again.exit_code, again.notes, verdicts(again)["stock.for_sale"]) == (0, [], "known_failure")
    assert list(tmp_path.glob("shop/stock.for_sale*.json"))
    server.item["item"]["label"] = "tea"
    assert check(shop, Options(**options)).plans == 2  # the saved plan, and then the scenario
    assert not list((tmp_path / "shop").iterdir())


def test_watch_and_verify_judge_each_connection_by_its_endpoint(shop, shop_folder, server, tmp_path):
    del server.item["till"]
    with (
        watching(tmp_path, server.url, "--spec", shop_folder) as proxy,
        connect(proxy.url) as counter,
        connect(f"{proxy.url}/stock") as stock,
    ):
        stock.send(cbor2.dumps({"op": "restock", "id": 1, "sku": "tea"}))
        counter.send(json.dumps({"type": "find", "id": "1"}))
        assert stock.recv(30)
        assert counter.recv(30)
    watched, verified = rules_in(tmp_path / "r.json"), verdicts(verify(shop, tmp_path / "trace.jsonl"))
    assert having(watched, "failed") == {"counter.shapes.events"}
    assert watched["stock.shapes.events"]["status"] == "passed"
    assert (verified["counter.shapes.events"], verified["stock.shapes.events"]) == ("failed", "passed")


def test_a_trace_that_names_no_endpoint_is_given_one(shop, tmp_path):
    trace = tmp_path / "trace.jsonl"
    trace.write_text(json.dumps({"t": 0, "dir": "send", "frame": {"op": "restock", "id": 1, "sku": "tea"}}))
    found = verdicts(verify(shop, trace, Options(endpoint="stock")))
    assert found["stock.shapes.commands"] == "passed"
    assert found["counter.shapes.commands"] == "no traffic was on its endpoint"
    with pytest.raises(CannotRun, match="no endpoint `stok`; did you mean `stock`"):
        verify(shop, trace, Options(endpoint="stok"))
    trace.write_text(json.dumps({"t": 0, "dir": "send", "endpoint": "cellar", "frame": {}}))
    with pytest.raises(CannotRun, match='jsonl:1: shop has no endpoint "cellar"'):
        verify(shop, trace)


@pytest.mark.parametrize(
    ("steps", "words"),
    [
        ("- {via: counter, conn: b, steps: [send: restock]}", "no command `restock`"),
        ("- {via: stock, conn: b, steps: []}", "no capability on the spec's own transport named `stock`"),
        ("- {via: counter, steps: []}", "needs a `conn`"),
        ("- send: restock\n- {via: counter, conn: a, steps: [send: find]}", "already on another endpoint"),
        ("- {via: counter, conn: b, steps: [send: find, assert: reply.itme == 1]}", "itme"),
        ("- {via: counter, conn: b, steps: [assert: nothing]}", "`nothing` means nothing"),
    ],
)
def test_a_mistake_in_steps_for_another_endpoint_is_named(tmp_path, steps, words):
    with pytest.raises(SpecError, match=words):
        load(shop_with(tmp_path, f"{steps}\n- assert: true"))


def test_the_docs_link_to_the_other_endpoints_messages(shop):
    assert "    1. Send [`find`](counter.md#command-find)" in docs.emit(shop)["stock.md"]
