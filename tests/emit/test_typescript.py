import json
import re
from pathlib import Path

import pytest

from sessionwire.emit import typescript
from sessionwire.spec import SpecError, load
from sessionwire.spec.judge import Judge
from tests import node
from tests.emit.typescript_corpus import CASES, TYPES, At
from tests.emit.typescript_harness import STRICTEST, build, spec_from, verdicts, write

ROOT = Path(__file__).parents[2]
NASTY = "Ends */ here? /* @ts-expect-error\u2028throw 1;\r@deprecated \\u002a/ `${x}` \u202e *\n/"


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    spec = spec_from(
        folder,
        types=TYPES,
        commands={name: {"fields": {"v": shape}} for name, (shape, _, _) in CASES.items()},
        events={
            "pong": {
                "description": NASTY,
                "fields": {"x?": {"type": "string", "deprecated": NASTY, "default": NASTY}},
            }
        },
        close_codes={
            "4400": {"name": "bad_frame", "description": NASTY},
            "1012": {"name": "restart", "description": "Back soon.", "retry": True},
        },
        contracts={
            "history": {"http": "GET /h/{id}", "params": {"id": "string"}, "responses": {"200": "Tree[]"}},
        },
    )
    return spec, build(spec, folder)


def test_node_and_the_judge_both_give_the_labelled_verdicts(corpus):
    spec, package = corpus
    frames, paths = [], []
    for name, (_, valid, invalid) in CASES.items():
        faults = [bad if isinstance(bad, At) else At(bad, []) for bad in invalid]
        frames += [{"type": name, "v": value} for value in [*valid, *(fault.value for fault in faults)]]
        paths += [None] * len(valid) + [["v", *fault.path] for fault in faults]
        frames.append({"type": name})
        paths.append(["v"])
    judge = Judge(spec)
    found = verdicts(package, (("client", json.dumps(frame)) for frame in frames))
    rows = list(zip(frames, paths, found, strict=True))
    assert [(frame, got) for frame, path, got in rows if (got and got["path"]) != path] == []
    assert [
        frame for frame, path, _ in rows if (judge.frame("client", frame) is None) != (path is None)
    ] == []


def test_every_value_gets_the_judges_verdict_under_every_shape(corpus):
    spec, package = corpus
    values = [v.value if isinstance(v, At) else v for _, good, bad in CASES.values() for v in good + bad]
    texts = sorted(set(map(json.dumps, values)))
    assert_agreement(
        spec, package, [("client", {"type": n, "v": json.loads(t)}) for n in CASES for t in texts]
    )


def assert_agreement(spec, package, frames):
    judge = Judge(spec)
    found = verdicts(package, ((sender, json.dumps(frame)) for sender, frame in frames))
    pairs = [
        (frame, judge.frame(sender, frame), got) for (sender, frame), got in zip(frames, found, strict=True)
    ]
    assert [pair for pair in pairs if (pair[1] is None) != (pair[2] is None)] == []
    assert 0 < found.count(None) < len(found)


def test_errors_name_the_place_and_the_cause(corpus):
    deep = '{"n":1,"kids":[' * 50_000 + "]}" * 50_000
    expected = {
        "[]": "the frame must be an object",
        "{}": "type is missing",
        '{"type": "hasOwnProperty"}': "type must be a known command",
        '{"type": "grid", "v": [[1, 0.5]]}': "v[0][1] must be an integer",
        '{"type": "map", "v": {"a b": 1}}': 'v["a b"] must be an array',
        '{"type": "length", "v": "a"}': "v must have at least 2 characters",
        '{"type": "tagged", "v": {"kind": 1}}': 'v.kind must be "dot" or "line"',
        '{"type": "cel int", "v": 9}': "v fails a check: is */ wrong",
        f'{{"type": "tree", "v": {deep}}}': "the frame is nested too deeply",
    }
    *found, broken = verdicts(corpus[1], (("client", text) for text in [*expected, "{"]))
    assert [got["message"] for got in found] == list(expected.values())
    assert broken["message"].startswith("the frame is not JSON: ")


def test_overlapping_recursive_unions_finish(corpus):
    value = {"right": True}
    for _ in range(80):
        value = {"next": value, "right": True}
    assert verdicts(corpus[1], [("client", json.dumps({"type": "overlap", "v": value}))]) == [None]


def test_the_packed_package_serves_a_typed_consumer(corpus, tmp_path):
    tarball = node.run(
        "npm", "pack", "--ignore-scripts", "--pack-destination", tmp_path, cwd=corpus[1]
    ).strip()
    (tmp_path / "package.json").write_text('{"type": "module"}')
    node.run("npm", "install", "--offline", "--no-audit", "--no-fund", f"./{tarball}", cwd=tmp_path)
    (tmp_path / "use.ts").write_text("""
        import { closeCodes, isHistoryResponse200, parseCommand, shouldRetry } from "probe-protocol";
        import type { AbsentCommand, Command, HistoryParams, ServerEvent } from "probe-protocol";

        const command: Command = parseCommand('{"type": "tuple", "v": ["a", 2], "extra": 1}');
        const second: number = command.type === "tuple" ? command.v[1] : 0;
        export const params: HistoryParams = { id: "x" };
        // @ts-expect-error: optional is not nullable
        export const a: AbsentCommand = { type: "absent", v: { a: null, b: null, c: 1 } };
        // @ts-expect-error: nullable is not optional
        export const b: AbsentCommand = { type: "absent", v: { c: 1 } };
        // @ts-expect-error: a command is not an event
        export const c: ServerEvent = command;
        console.log(JSON.stringify([
          second, command, closeCodes[4400], [1012, 4400, 1].map(shouldRetry),
          [[{ n: 1, kids: undefined }], [{ n: NaN }]].map(isHistoryResponse200),
        ]));
    """)
    node.tsc("--strict", *STRICTEST, "--module", "nodenext", "use.ts", cwd=tmp_path)
    assert json.loads(node.run("node", "use.js", cwd=tmp_path)) == [
        2,
        {"type": "tuple", "v": ["a", 2], "extra": 1},
        {"name": "bad_frame", "retry": False},
        [True, False, None],
        [True, False],
    ]


def test_json_rpc_responses_have_no_tag(tmp_path):
    spec = spec_from(
        tmp_path,
        transport={"kind": "stdio", "envelope": "jsonrpc"},
        commands={"math/add": {"fields": {"a": "integer"}, "result": "integer"}, "note": {"fields": {}}},
        events={"ask": {"fields": {"q": "string"}, "result": "boolean"}},
    )
    build(spec, tmp_path)
    texts = [
        '{"jsonrpc": "2.0", "id": 1, "result": null}',
        '{"jsonrpc": "2.0", "id": 1, "error": {"code": 1, "message": ""}}',
        '{"jsonrpc": "2.0", "id": 1}',
        '{"jsonrpc": "2.0", "id": 1, "result": 1, "error": {"code": 1, "message": ""}}',
    ]
    assert [got is None for got in verdicts(tmp_path, (("server", t) for t in texts))] == [
        True,
        True,
        False,
        False,
    ]


def test_a_side_with_no_messages_compiles(tmp_path):
    write(spec_from(tmp_path, events={"tick": {"fields": {}}}, version="2"), tmp_path)
    node.tsc(*STRICTEST, cwd=tmp_path)
    assert json.loads((tmp_path / "package.json").read_text())["version"] == "2.0.0"


@pytest.mark.parametrize("pattern", ["(?i)a", r"\Aa", "a++", "^*a", "a{2}{3}", "[]a]", "a{,2}", r"\p{Greek}"])
def test_a_pattern_that_is_not_ecma_262_is_a_located_error(pattern, tmp_path):
    with pytest.raises(SpecError) as raised:
        typescript.emit(spec_from(tmp_path, types={"T": {"type": "string", "pattern": pattern}}))
    [problem] = raised.value.problems
    assert "ECMA-262" in problem.message
    assert problem.at.line > 0


def test_the_example_in_the_manual_prints_what_it_says(tmp_path):
    [example] = re.findall(r"```ts\n(.*?)```", (ROOT / "docs/typescript.md").read_text("utf-8"), re.S)
    build(load(ROOT / "spec/sessionwire"), tmp_path)
    (tmp_path / "example.mjs").write_text(example, encoding="utf-8")
    assert node.run("node", "example.mjs", cwd=tmp_path).splitlines() == re.findall(r"// (.*)", example)
