"""What is generated for an endpoint, used as its users would."""

import asyncio
import importlib
import json
import keyword
import shutil
import sys
import tempfile
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import cbor2
import jsonschema_rs
import pytest
from websockets.asyncio.server import serve

from sessionwire.emit import render, site
from sessionwire.spec import load
from tests import node
from tests.clients.building import python_package, run, typescript_package
from tests.site.pages import broken_links

HERE = Path(__file__).parent
SHOP = load(HERE / "shop")


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    package = python_package(SHOP, tmp_path_factory.mktemp("python"))
    assert "shop_protocol.stock" not in sys.modules
    for name in ("client", "handler"):
        importlib.import_module(f"shop_protocol.stock.{name}")
    return package


@asynccontextmanager
async def stockroom(stock):
    """One generated handler behind a WebSocket, a unix socket and TCP. Yields their addresses."""

    class Shelves(stock.handler.Handler):
        async def find(self, command):
            return stock.FoundEvent(id=command.id, item=stock.Item(sku=command.sku, count=7))

    async def answer(data):
        reply = await stock.handler.dispatch(Shelves(), stock.parse_command(json.dumps(cbor2.loads(data))))
        return cbor2.dumps(json.loads(stock.encode(reply)))

    async def on_websocket(socket):
        assert socket.request.path == "/stock"
        async for data in socket:
            await socket.send(await answer(data))

    async def on_stream(reader, writer):
        with suppress(asyncio.IncompleteReadError):
            while True:
                data = await answer(await reader.readexactly(int.from_bytes(await reader.readexactly(4))))
                writer.write(len(data).to_bytes(4) + data)
        writer.close()

    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "s")
        async with (
            serve(on_websocket, "127.0.0.1", 0) as web,
            await asyncio.start_unix_server(on_stream, path),
            await asyncio.start_server(on_stream, "127.0.0.1", 0) as tcp,
        ):
            yield f"ws://127.0.0.1:{web.sockets[0].getsockname()[1]}", path, tcp.sockets[0].getsockname()


def test_the_python_client_reaches_an_endpoint_over_each_kind(shop):
    async def main():
        async with stockroom(shop.stock) as (url, path, port):
            for address in (url, path, f"unix:{path}", port):
                async with shop.stock.client.Client(address) as client:
                    assert (await client.find(sku="tea")).item.count == 7

    run(main())


def test_python_models_keep_apart_and_share_a_base(shop):
    assert shop.Item is not shop.stock.Item
    assert issubclass(shop.stock.Item, shop.WireModel)
    for bad in ({"sku": "TEA", "count": 1}, {"sku": "tea", "count": 1000}, {"label": "Tea"}):
        with pytest.raises(ValueError, match="validation error"):
            shop.stock.Item(**bad)
    with pytest.raises(ValueError, match="op"):
        shop.stock.FindCommand.model_validate({"id": 1, "sku": "tea"})
    project = render(SHOP, "python")["pyproject.toml"]
    assert "cbor2" in project


def test_the_typescript_client_reaches_an_endpoint_over_each_kind(shop, tmp_path):
    shutil.copy(HERE / "find.mjs", typescript_package(SHOP, tmp_path))

    async def main():
        async with stockroom(shop.stock) as (url, path, (host, port)):
            addresses = json.dumps([url, f"unix:{path}", {"host": host, "port": port}])
            return await asyncio.to_thread(node.run, "node", "find.mjs", addresses, cwd=tmp_path)

    assert json.loads(run(main())) == [[7, True, False, True, False]] * 3


def test_each_endpoint_has_its_schemas_and_its_asyncapi():
    schemas = render(SHOP, "schema")
    frame = {"op": "find", "id": 1, "sku": "tea"}
    assert jsonschema_rs.is_valid(json.loads(schemas["stock/commands.json"]), frame)
    assert not jsonschema_rs.is_valid(json.loads(schemas["commands.json"]), frame)
    exports = {path: json.loads(text) for path, text in render(SHOP, "asyncapi").items()}
    stock = exports[exports["asyncapi.json"]["x-endpoints"]["stock"]]
    assert [server["protocol"] for server in stock["servers"].values()] == ["ws", "unix", "tcp"]
    assert stock["channels"]["connection"]["address"] == "/stock"


def test_an_endpoint_has_a_page_whose_links_hold():
    pages = site.build(SHOP)
    assert broken_links(pages) == []
    assert 'href="counter.html#parameter-sku"' in pages["stock.html"]
    assert 'href="stock.html#rule-stock.has_some"' in pages["rules.html"]
    assert "<svg" in pages["stock.html"].partition('id="connection"')[2]


@pytest.mark.parametrize("name", ["client", "class", "Index"])
def test_an_endpoint_of_any_name_hides_no_other_file(tmp_path, name):
    for file in (HERE / "shop").iterdir():
        text = file.read_text().replace(" stock:", f" {name}:").replace(": stock\n", f": {name}\n")
        (tmp_path / file.name).write_text(text.replace("stock.has", f"{name}.has"))
    spec = load(tmp_path)
    files = {target: render(spec, target) for target in ("python", "typescript", "docs")}
    assert len(files["docs"]) == 4
    assert len(json.loads(files["typescript"]["package.json"])["exports"]) == 6
    [folder] = {path.split("/")[1] for path in files["python"] if path.count("/") == 2} - {"_cel"}
    assert folder.isidentifier()
    assert not keyword.iskeyword(folder)
    assert f"shop_protocol/{folder}.py" not in files["python"]
