"""The packages as their users get them: packed, type-checked, and running the manual's examples."""

import asyncio
import json
import subprocess
import sys
import tarfile
import tomllib

import pytest

from sessionwire.emit import python, typescript
from sessionwire.spec import load
from tests import manual, node
from tests.clients.building import HERE, python_package, run, script, write
from tests.emit.typescript_harness import STRICTEST, spec_from
from tests.server.running import start_server

BUNDLED = ("sessionwire", "graphql-transport-ws", "acp", "pi")
ANSWERS = '[{"content":"/a"},-32602,-32601]'
NAMES = """
    close connect constructor then toString __proto__ _call _session forget_stream forgetStream new class list
    str dict float int wire builtins os json partial plain abstractmethod timeout self fields options body 2fa
    a-b a_b aB 日本 "quoted" back\\slash */
""".split()  # noqa: SIM905
WRONG_PYTHON = """
from sessionwire_protocol.client import Client, HttpClient
from sessionwire_protocol.handler import Handler

class Unfinished(Handler): ...

async def main(client: Client, http: HttpClient) -> None:
    Unfinished()  # type: ignore[abstract]
    await client.attach(from_seq="0")  # type: ignore[arg-type]
    (await client.list_models()).text  # type: ignore[attr-defined]
    (await http.discovery()).body.format  # type: ignore[union-attr]
"""
WRONG_TYPESCRIPT = """
import type { Client, HttpClient } from "sessionwire-protocol/client";
import type { Handler } from "sessionwire-protocol/handler";

export async function main(client: Client, http: HttpClient, most: Omit<Handler, "reload">) {
  // @ts-expect-error
  await client.attach({ fromSeq: "0" });
  // @ts-expect-error
  await client.cancel({});
  // @ts-expect-error
  (await client.listModels()).text;
  const found = await http.discovery();
  // @ts-expect-error
  found.body.format;
  const file = new File([], "a");
  if (found.status === 200) await http.upload({ session: `${found.body.format}` }, { file });
  // @ts-expect-error
  return most satisfies Handler;
}
"""
EVERY_METHOD = """
import { Client } from "./hostile/dist/client.js";
import { dispatch } from "./hostile/dist/handler.js";
import { parseCommand } from "./hostile/dist/index.js";

const get = (_, name) => ({ id, type }) => ({ type: "done", id, name, tag: type });
const answer = async (text) => JSON.stringify(await dispatch(new Proxy({}, { get }), parseCommand(text)));
const client = await new Client((listener) => {
  listener.opened();
  return { send: async (text) => listener.frame(await answer(text)), close() {} };
}).connect();
const reached = {};
for (const name of Object.getOwnPropertyNames(Client.prototype).slice(1)) {
  const reply = await client[name]();
  if (reply.name === name) reached[name] = reply.tag;
}
await client.close();
console.log(JSON.stringify(reached));
"""


def hostile_spec(folder):
    fields = {f"{name}?": "string[]" for name in NAMES}
    awkward = {"description": 'It ends "so" \\ */ """', "fields": {"id": "string"}}
    return spec_from(
        folder,
        name="hostile",
        types={"client": "string", "Client": "integer", "Event": "boolean", "Record": "map<number>"},
        commands=dict.fromkeys(NAMES, awkward) | {"close": {"fields": {"id": "string", **fields}}},
        events={"done": {"fields": {"id": "string"}}, "constructor": None},
        replies={"done": {"to": "any", "by": "done", "match": "id"}},
        contracts={
            "close": {"http": "GET /a", "params": fields, "responses": {"204": "empty", "200": "integer"}},
            "bytes": {"http": "PUT /b", "body": "bytes", "responses": {"200": "Client[]"}},
            "constructor": {"http": "POST /c", "body": {"fields": fields}, "responses": {"200": "any"}},
        },
    )


@pytest.fixture(scope="module")
def specs(tmp_path_factory):
    variants = {
        "discriminator": "ok",
        "variants": {"true": {"fields": {"a": "string"}}, "false": {"fields": {}}},
    }
    stdio = {"kind": "stdio", "envelope": "jsonrpc"}
    calls = {"sum": {"type": "number[]", "result": "number"}, "pick": variants}
    return [
        *map(load, BUNDLED),
        hostile_spec(tmp_path_factory.mktemp("spec")),
        spec_from(tmp_path_factory.mktemp("spec"), name="empty"),
        spec_from(tmp_path_factory.mktemp("spec"), name="rpc", transport=stdio, commands=calls),
    ]


@pytest.fixture(scope="module")
def pythons(specs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("python")
    for spec in specs:
        write(python.emit(spec), folder)
    examples = manual.blocks("clients.md", "python")
    return write({f"example{n}.py": text for n, text in enumerate(examples)}, folder)


@pytest.fixture(scope="module")
def project(specs, tmp_path_factory):
    """A user's project, compiled. The canonical package is unpacked from what `npm pack` made of it."""
    folder = tmp_path_factory.mktemp("project")
    (folder / "node_modules").mkdir()
    (folder / "node_modules/ws").symlink_to(node.install("ws") / "node_modules/ws")
    packages = [write(typescript.emit(spec), folder / spec.name) for spec in specs]
    for package in packages:
        node.tsc(*STRICTEST, cwd=package)
    for package in packages[1:]:
        (folder / f"node_modules/{package.name}-protocol").symlink_to(package)
    tools = node.install("typescript") / "node_modules"
    (packages[0] / "node_modules").symlink_to(tools)
    packed = node.run("npm", "pack", "--silent", cwd=packages[0]).split()[-1]
    with tarfile.open(packages[0] / packed) as archive:
        archive.extractall(folder, filter="data")
    (folder / "package").rename(folder / "node_modules/sessionwire-protocol")

    sources = {f"example{n}.ts": text for n, text in enumerate(manual.blocks("clients.md", "ts"))}
    sources |= {"wrong.ts": WRONG_TYPESCRIPT, "agent.ts": (HERE / "agent.ts").read_text()}
    write(
        sources | {"package.json": '{"type": "module"}', "editor.mjs": (HERE / "editor.mjs").read_text()},
        folder,
    )
    node.tsc("--strict", "--module", "nodenext", "--target", "es2022", *sources, cwd=folder)
    return folder


def evaluate(project, code, *arguments):
    return node.run("node", "--input-type=module", "--eval", code, *arguments, cwd=project)


def test_python_passes_mypy_and_wrong_uses_do_not(pythons):
    write({"wrong.py": WRONG_PYTHON}, pythons)
    cache = node.ROOT / ".sessionwire" / "mypy-clients"
    command = [sys.executable, "-m", "mypy", "--strict", "--config-file=", f"--cache-dir={cache}", "."]
    done = subprocess.run(command, cwd=pythons, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_client_extra_names_what_the_spec_needs(specs):
    def needs(spec):
        extras = tomllib.loads(python.emit(spec)["pyproject.toml"])["project"]["optional-dependencies"]
        return [name.partition(">")[0] for name in extras["client"]]

    assert list(map(needs, specs[:4])) == [["cbor2", "httpx", "websockets"], ["websockets"], [], ["cbor2"]]


def test_the_manuals_examples(pythons, project, tmp_path):
    def example(number, *arguments):
        command = [sys.executable, f"example{number}.py", *map(str, arguments)]
        return subprocess.check_output(command, cwd=pythons, text=True, timeout=120)

    assert len(list(pythons.glob("example*.py"))) + len(list(project.glob("example*.ts"))) == 6
    with start_server(tmp_path) as server:
        assert "Hello" in example(0, server.url)
        assert "Hello" in evaluate(
            project, "(await import('./example0.js')).main(process.argv[1])", server.url
        )
        assert example(2, server.url).startswith("/attachment/s1/notes")
    assert example(1, "node", project / "editor.mjs", "agent") == "end_turn\n"
    assert example(3) == node.run("node", "example1.js", cwd=project) == '{"type":"pong"}\n'


def test_json_rpc_in_typescript(project):
    assert script(project, "editor.mjs") == f"{ANSWERS}\n"


def test_json_rpc_in_python(project, tmp_path):
    acp = python_package(load("acp"), tmp_path)

    async def read(request):
        return acp.FsReadTextFileResult(content=request.params.path)

    class Agent:
        async def authenticate(self, command):
            raise acp.handler.RpcError(1, "No")

        async def session_new(self, command):
            return acp.SessionNewResult(session_id="s")

        async def session_cancel(self, command):
            pass

    async def ask(method, params, **head):
        command = acp.parse_command(
            json.dumps({"jsonrpc": "2.0", **head, "method": method, "params": params})
        )
        reply = await acp.handler.dispatch(Agent(), command)
        return reply and json.loads(acp.encode(reply))

    async def scenario():
        agent = ["node", project / "editor.mjs", "agent"]
        async with acp.client.Client(agent, answers={"fs/read_text_file": read}) as client:
            with pytest.raises(acp.client.RpcError) as refused:
                await client.authenticate(method_id="m")
            assert (refused.value.code, refused.value.data) == (-32000, "m")
            assert await client.session_cancel(session_id="s") is None
            assert (await client.session_prompt(session_id="s", prompt=[])).stop_reason == "end_turn"
        assert [event.params.update.content.text async for event in client] == [ANSWERS]
        async with acp.client.Client([sys.executable, "-c", "input(); exit(3)"]) as client:
            with pytest.raises(acp.client.ConnectionLost, match="exited with status 3"):
                await client.sessionwire_probe()

        assert (await ask("session/new", {"cwd": "/", "mcpServers": []}, id=4))["result"] == {
            "sessionId": "s"
        }
        failure = {"jsonrpc": "2.0", "id": "x", "error": {"code": 1, "message": "No"}}
        assert await ask("authenticate", {"methodId": "m"}, id="x") == failure
        assert await ask("session/cancel", {"sessionId": "s"}) is None

    run(scenario())


def test_each_hostile_name_reaches_its_own_handler_in_typescript(project):
    reached = json.loads(evaluate(project, EVERY_METHOD))
    assert sorted(reached.values()) == sorted(NAMES)
    assert [reached[f"{name}_"] for name in NAMES[:4]] == NAMES[:4]


def test_each_hostile_name_reaches_its_own_handler_in_python(specs, tmp_path):
    wire = python_package(specs[4], tmp_path)

    class Loopback(asyncio.Queue):
        receive = asyncio.Queue.get

        async def send(self, text):
            await self.put(wire.encode(await wire.handler.dispatch(Handler(), wire.parse_command(text))))

        async def close(self):
            pass

    class Handler:
        def __getattr__(self, name):
            return lambda command: asyncio.sleep(
                0, wire.DoneEvent(id=command.id, name=name, tag=command.type)
            )

    async def scenario():
        async with wire.client.Client(lambda: asyncio.sleep(0, Loopback())) as client:
            return {name: await getattr(client, name)() for name in wire.handler.Handler.__abstractmethods__}

    reached = {name: reply.tag for name, reply in run(scenario()).items() if reply.name == name}
    assert sorted(reached.values()) == sorted(NAMES)
    assert (reached["close_"], reached["connect_"], reached["list"]) == ("close", "connect", "list")
