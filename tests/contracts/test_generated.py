"""A server that routes from the generated description, and both generated clients against it."""

import asyncio
import json
import socket
import sys
from contextlib import aclosing, asynccontextmanager
from pathlib import Path

import pytest
import uvicorn
from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.responses import JSONResponse, StreamingResponse
from starlette.routing import Route

from sessionwire.spec import load
from tests import node
from tests.clients.building import python_package, run, typescript_package
from tests.manual import blocks
from tests.spec.writing import spec_of

HERE = Path(__file__).parent
ID = "00000000-0000-4000-8000-000000000000"
ORDER = {"item": "tea", "count": 1, "lines": [], "id": ID}
UNTIDY_STREAM = '\ufeffdata: {"seq": 1,\r\n: note\r\ndata:"kind": "é"}\r\n\r\ndata\n\nid: 5\r\r'.encode()


@pytest.fixture(scope="module")
def spec():
    return load(HERE / "shop.yaml")


@pytest.fixture(scope="module")
def shop(spec, tmp_path_factory):
    return python_package(spec, tmp_path_factory.mktemp("shop"))


@asynccontextmanager
async def serving(contracts):
    """Gives the URL, and a queue with an item for each stream that its client has closed."""
    closed = asyncio.Queue()

    async def events(stream, after):
        try:
            yield UNTIDY_STREAM
            yield stream.encode({"seq": after + 1, "kind": "next"})
            await asyncio.Event().wait()
        finally:
            closed.put_nowait(None)

    def route(contract):
        async def answer(request):
            if request.headers.get("authorization") != "Bearer k":
                return JSONResponse({"message": "who?"}, contract.security.unauthenticated)
            headers = contract.read_headers(request.headers)
            if request.headers["accept"] == "text/event-stream":
                content = events(contract.streams[200], headers["last-event-id"])
                return StreamingResponse(content, media_type="text/event-stream")
            if headers.get("idempotency-key") == "again":
                return JSONResponse({"key": "again"}, 409)
            order = contract.body.dump(contract.body.read(await request.json()))
            return JSONResponse(contract.responses[201].dump(order | {"id": ID}), 201)

        return Route(contract.path, answer, methods=[contract.method])

    app = Starlette(routes=list(map(route, contracts.values())))
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, lifespan="off", timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        task = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}", closed
        finally:
            server.should_exit = True
            await task


def test_parameters_are_read_from_text(shop):
    contract = shop.contracts.CONTRACTS["list_orders_branch"]
    query = [("tag", "1"), ("open", "true"), ("tag", "null"), ("branch", "9"), ("other", "x")]
    expected = {"branch": 3, "per_page": 30, "tag": ["1", "null"], "open": True}
    assert contract.read_params({"branch": "3"}, query) == expected


@pytest.mark.parametrize(
    "texts", [["101"], ["x"], [""], [" 1"], ['"1"'], ["NaN"], ["true"], ["1", "2"], ["[" * 9999]]
)
def test_a_bad_parameter_is_named(shop, texts):
    contract = shop.contracts.CONTRACTS["list_orders_branch"]
    with pytest.raises(ValidationError) as caught:
        contract.read_params({"branch": "3"}, [("per_page", text) for text in texts])
    assert [error["loc"] for error in caught.value.errors()] == [("per_page",)]


def test_a_syntax_is_named_in_words(shop):
    with pytest.raises(ValidationError) as caught:
        shop.Order.model_validate({"id": "7", "item": " ", "count": 1, "lines": []})
    said = {error["loc"][0]: error["msg"].partition("must ")[2] for error in caught.value.errors()}
    assert said == {"id": "be a UUID", "item": "have 1 to 4 characters once trimmed"}


def test_defaults_are_filled_at_every_depth_but_not_in_a_patch(shop):
    create, patch = (shop.contracts.CONTRACTS[name].body for name in ("place_order", "change_order"))
    filled = create.dump(create.read({"item": "tea", "lines": [{}], "more": 1}))
    assert filled == {"item": "tea", "count": 1, "lines": [{"gift": False}], "more": 1}
    create.read({"item": "tea"}).lines.append("spoilt")
    assert create.read({"item": "tea"}).lines == []
    assert patch.dump(patch.read({"item": "tea"})) == {"item": "tea"}


def test_an_events_name_cannot_start_another_line(shop):
    stream = shop.contracts.CONTRACTS["changes"].streams[200]
    assert stream.encode({"seq": 1, "kind": "a"}) == b'id: 1\nevent: a\ndata: {"seq":1,"kind":"a"}\n\n'
    with pytest.raises(ValueError, match="one line"):
        stream.encode({"seq": 1, "kind": "a\ndata: 1"})


@pytest.mark.usefixtures("shop")
def test_a_stream_may_be_cut_anywhere():
    for cut in range(len(UNTIDY_STREAM)):
        reader = sys.modules["shop_protocol._sse"].EventReader()
        assert reader.feed(UNTIDY_STREAM[:cut]) + reader.feed(UNTIDY_STREAM[cut:]) == [
            '{"seq": 1,\n"kind": "é"}'
        ]


def test_a_webhook_is_read_as_json_or_as_a_form(shop):
    webhook, form = shop.contracts.WEBHOOKS["shipped"], "application/x-www-form-urlencoded"
    body = json.dumps(ORDER).encode()
    assert webhook.read_body(body) == webhook.read_body(b"payload=" + body, form) == shop.Order(**ORDER)
    assert webhook.read_headers({"X-Shop-Attempt": "2"}) == {"x-shop-attempt": 2}
    with pytest.raises(ValueError, match="no field `payload`"):
        webhook.read_body(b"other=1", form)


def test_the_python_client(shop):
    async def main():
        order = {"branch": 1, "body": shop.OrderInput(item="tea")}
        async with serving(shop.contracts.CONTRACTS) as (url, closed):
            async with shop.client.HttpClient(url, token="k") as http:
                assert (await http.place_order(**order)).body == shop.Order(**ORDER)
                assert (await http.place_order(**order, idempotency_key="again")).status == 409
                for key in ("a\nb", "much too long"):
                    with pytest.raises(ValueError, match="idempotency-key"):
                        await http.place_order(**order, idempotency_key=key)
                async with aclosing(http.stream_changes(last_event_id=6)) as changes:
                    assert [(await anext(changes)).kind, (await anext(changes)).seq] == ["é", 7]
                await closed.get()
            async with shop.client.HttpClient(url) as http:
                with pytest.raises(shop.client.StatusError, match="401"):
                    await anext(http.stream_changes())

    run(main())


def test_the_typescript_client(shop, spec, tmp_path):
    package = typescript_package(spec, tmp_path, buyer=(HERE / "buyer.ts").read_text(encoding="utf-8"))
    script = "import {main} from './dist/buyer.js'; console.log(JSON.stringify(await main(process.argv[1])))"

    async def main():
        async with serving(shop.contracts.CONTRACTS) as (url, _):
            return await asyncio.to_thread(
                node.run, "node", "--input-type=module", "-e", script, url, cwd=package
            )

    assert json.loads(run(main())) == [ORDER, 409, "RangeError", "é", "next", 401]


def test_the_manuals_program_runs(tmp_path):
    python_package(spec_of(tmp_path, blocks("http.md", "yaml")[2]), tmp_path)
    exec(blocks("http.md", "python")[0], {})
