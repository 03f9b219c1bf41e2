"""`diff`: the class of each kind of change, that "safe" is true, and specs at git refs."""

import copy
import json
import random
import subprocess

import pytest

from sessionwire.spec import SpecError, load
from sessionwire.spec.diff import diff
from sessionwire.spec.judge import Judge
from sessionwire.spec.read.sources import bundled
from sessionwire.spec.shapes import Array, Map, Record, Ref, Tuple, Union
from tests.conformance.command_line import sessionwire
from tests.manual import blocks
from tests.spec.writing import spec_of, write_spec

BASE = """
transport: {kind: websocket, max_frame_bytes: 1000}
types:
  Node: {fields: {label: string, kids: "Node[]"}}
  Block: {discriminator: kind, variants: {text: {}, code: {}}}
commands:
  ask: {fields: {id: string, limit?: {type: integer, maximum: 10}, mode: {enum: [a, b]}}}
  stop: {strict: true, fields: {id: string}}
events:
  answer: {fields: {id: string, tree: Node, block: Block, note?: string}}
  done: {fields: {id: string, tree: Node}}
  tick: {fields: {n: integer}}
close_codes:
  4400: {name: bad}
  4401: {name: early, retry: true}
contracts:
  get: {http: GET /x, params: {q?: string}, responses: {200: Node, 404: empty}}
parameters: {wait: {type: number, default: 5}, most: {type: integer, default: 9}}
patience: ${params.wait}
remember: {last: {initially: 0, tick: "${frame.n}"}}
replies:
  answer: {to: any, by: answer, match: id}
connection:
  states:
    new: {events: answer | done, on: {ask: ready}}
    ready:
  refusals:
    bad: {when: malformed, gets: close 4400}
rules:
  grows: {text: T., on: tick, assert: frame.n > last && frame.n < params.most}
  polite: {text: T., level: SHOULD, on: ask, assert: size(frame.id) < 9}
  life:
    text: T.
    per: ${frame.id}
    flow:
      idle: {ask: busy}
      busy: {within: 1m, answer: busy, done: idle}
"""
CLIENTS, SERVERS, BOTH = ("client",), ("server",), ("client", "server")
RULE = "  extra: {text: T., on: %s, assert: frame.id != ''}\n  life:"

CHANGES = [
    ("mode: {enum", "who: string, mode: {enum", CLIENTS, "`ask.who` must now be present"),
    ("mode: {enum", "who?: string, mode: {enum", (), "`ask.who` is a new optional field"),
    ("maximum: 10", "maximum: 5", CLIENTS, "`ask.limit` must now meet `maximum: 5`"),
    ("maximum: 10", "maximum: 20", SERVERS, "`ask.limit` need no longer meet `maximum: 10`"),
    ("[a, b]", "[a]", CLIENTS, '`ask.mode` may no longer be "b"'),
    ("[a, b]", "[a, b, c]", SERVERS, '`ask.mode` may now be "c"'),
    (
        "true, fields: {id: string",
        "true, fields: {id: string, x?: string",
        SERVERS,
        "`stop.x` may now be present",
    ),
    ("note?: string", "note: string", SERVERS, "`answer.note` must now be present"),
    ("note?: string", "note?: string | null", CLIENTS, "`answer.note` may now be null"),
    (", note?: string", "", CLIENTS, "`answer.note` is no longer declared"),
    ("label: string", "label?: string", CLIENTS, "`get (200).label` need no longer be present"),
    ("n: integer", "n: number", CLIENTS, "`tick.n` need no longer be an integer"),
    ("code: {}", "code: {}, list: {}", CLIENTS, '`answer.block` may now have `kind` "list"'),
    ("{n: integer}", "{n: integer}, checks: [self.n > 0]", SERVERS, "`tick` must now meet `self.n > 0`"),
    ("Node", "Tree", (), "the type `Node` is gone"),
    ("events:\n", "  more: {fields: {id: string}}\nevents:\n", (), "the command `more` is new"),
    ("  stop: {strict: true, fields: {id: string}}\n", "", CLIENTS, "the command `stop` is gone"),
    ("close_codes:", "  more:\nclose_codes:", (), "the event `more` is new"),
    ("bytes: 1000", "bytes: 10", CLIENTS, "`max_frame_bytes` was 1000, and is 10"),
    ("retry: true", "retry: false", CLIENTS, "should no longer reconnect after 4401"),
    ("gets: close 4400", "gets: close 4401", BOTH, "demanded `close 4400`, and demands `close 4401`"),
    ("GET /x", "GET /y", BOTH, "has moved to GET /y"),
    ("q?: string", "q: string", CLIENTS, "`get.q` must now be present"),
    ("404: empty", "404: empty, 410: empty", CLIENTS, "may now answer 410"),
    ("contracts:", "contracts:\n  put: {http: PUT /x, responses: {204: empty}}", (), "`put` is new"),
    ("default: 5", "default: 2", SERVERS, "`patience` was 5 s, and is 2 s"),
    ("match: id", "match: id, within: {stop: 9s}", CLIENTS, "to answer `stop` was 5 s, and is 9 s"),
    ("to: any", "to: ask", CLIENTS, "`stop` need no longer be answered"),
    ("within: 1m", "within: 10s", SERVERS, "was 60 s, and is 10 s"),
    ("answer: busy, ", "", SERVERS, "`answer` no longer leads on"),
    ("{ask: busy}", "{ask: busy, done: idle}", CLIENTS, "`done` now leads to `idle`"),
    ("answer | done", "answer", SERVERS, "state `new` no longer allows `done`"),
    ("  life:", RULE % "done", SERVERS, "the MUST rule `extra` is new"),
    ("  life:", RULE % "stop", CLIENTS, "the MUST rule `extra` is new"),
    ("  life:", RULE % "done, level: SHOULD", (), "the SHOULD rule `extra` is new"),
    ("level: SHOULD, ", "", CLIENTS, "`polite` was a SHOULD, and is a MUST"),
    ("on: tick", "level: SHOULD, on: tick", CLIENTS, "`grows` was a MUST, and is a SHOULD"),
    ("id) < 9", "id) < 3", (), "`polite` demands something else"),
    ("frame.n > last", "frame.n >= last", BOTH, "`grows` demands something else"),
    ("initially: 0", "initially: 1", BOTH, "`grows` reads `last`, which changed"),
    ("default: 9", "default: 8", BOTH, "`grows` reads `params.most`, which changed"),
]


@pytest.mark.parametrize(("was", "now", "breaks", "says"), CHANGES, ids=[each[3] for each in CHANGES])
def test_change(tmp_path, was, now, breaks, says):
    assert was in BASE
    changes = diff(spec_of(tmp_path / "old", BASE), spec_of(tmp_path / "new", BASE.replace(was, now)))
    assert [change.breaks for change in changes if says in change.message] == [breaks], changes
    assert len([change for change in changes if change.breaks]) == bool(breaks), changes


def test_a_log_of_new_messages_is_safe_and_making_it_durable_is_one_change(tmp_path):
    logged = BASE.replace("events:\n", "  tail: {fields: {id: string, after: integer}}\nevents:\n", 1)
    logged = logged.replace("close_codes:", "  line: {fields: {n: integer}}\nclose_codes:")
    logged += "logs: {out: {entries: line, position: n, resume: tail, after: after}}"
    texts = (BASE, logged, logged.replace("after: after", "after: after, durable: true"))
    plain, added, durable = (spec_of(tmp_path / str(n), text) for n, text in enumerate(texts))
    assert not any(change.breaks for change in diff(plain, added))
    assert [(change.breaks, change.code) for change in diff(added, durable)] == [(SERVERS, "rule-added")]


def test_wording_and_layout_are_no_change(tmp_path):
    reworded = (
        BASE.replace("T.", "Other words.")
        .replace("n > last", "n>last")
        .replace("answer | done", "done | answer")
    )
    assert diff(spec_of(tmp_path / "old", BASE), spec_of(tmp_path / "new", reworded)) == []


@pytest.mark.parametrize("name", bundled())
def test_a_spec_does_not_differ_from_itself(name):
    assert diff(load(name), load(name)) == []


LEAVES = [
    *(
        "string",
        "integer",
        "number",
        "boolean",
        "any",
        "string | null",
        "1 | 2",
        "'a'",
        "A",
        "B",
        "A | B",
        "A[]",
    ),
    *("integer[]", "number[]", "[integer, integer]", "[integer]", "map<integer>", "map<any>", "B | null"),
    *(
        {"type": "number", key: limit}
        for key in ("minimum", "exclusiveMinimum", "maximum")
        for limit in (0, 1)
    ),
    *({"type": "integer", "multipleOf": n} for n in (2, 4)),
    *({"type": "string", key: n} for key in ("minLength", "maxLength", "maxBytes") for n in (1, 2)),
    *({"type": kind, "checks": ["self + 1 > 1"]} for kind in ("integer", "number")),
    {"type": "string", "pattern": "^a"},
    {"enum": ["a", "ab", None]},
    {"type": "integer[]", "uniqueItems": True},
    {"type": "integer[]", "maxItems": 1},
]
VALUES = [None, True, False, 0, 1, 2, 4, -1, 0.5, "", "a", "ab", "é", "abc", [], {}, [1, 1], {"x": "a"}]


def random_record(rng):
    fields = {
        name + rng.choice(["", "?", "?"]): rng.choice(LEAVES) for name in rng.sample("xyz", rng.randrange(3))
    }
    return {"fields": fields, "strict": rng.random() < 0.2}


def edited(rng, data):
    data = copy.deepcopy(data)
    record = rng.choice([*data["types"].values(), data["commands"]["m"], data["events"]["m"]])
    fields, name = record["fields"], rng.choice("xyz")
    shape = fields.pop(name, None) or fields.pop(f"{name}?", None)
    if (edit := rng.randrange(6)) == 0:
        record["strict"] = not record["strict"]
    elif edit > 1:
        fields[name + rng.choice(["", "?", "?"])] = shape if shape and edit == 2 else rng.choice(LEAVES)
    return data


def declared_value(rng, spec, shape, depth=0):
    """Of the right outline, and with no field that the shape does not declare."""
    if depth > 6:
        return None

    def draw(inner):
        return declared_value(rng, spec, inner, depth + 1)

    match shape:
        case Ref():
            return draw(spec.resolve(shape))
        case Union():
            return draw(rng.choice(shape.members))
        case Array() | Map():
            items = [draw(getattr(shape, "items", None) or shape.values) for _ in range(rng.randrange(3))]
            return items if isinstance(shape, Array) else dict(zip("xy", items, strict=False))
        case Tuple():
            return [draw(item) for item in shape.items]
        case Record():
            return {one.name: draw(one.shape) for one in shape.fields if one.required or rng.random() < 0.6}
    fitting = {"string": str, "integer": int, "number": int | float}.get(shape.kind, object)
    return shape.keywords.get("const", rng.choice([value for value in VALUES if isinstance(value, fitting)]))


@pytest.mark.parametrize("seed", range(4))
def test_a_side_that_is_not_called_broken_can_still_talk(tmp_path, seed):
    """Its old frames are valid for the new reader, and the new frames that it is sent valid for it."""
    rng, judged, caught = random.Random(seed), 0, 0
    for _ in range(120):
        first = {
            "sessionwire": 1,
            "name": "p",
            "version": "1",
            "types": {n: random_record(rng) for n in "AB"},
        }
        first |= {"commands": {"m": random_record(rng)}, "events": {"m": random_record(rng)}}
        versions = []
        for data in (first, edited(rng, first)):
            (tmp_path / "s.yaml").write_text(json.dumps(data))
            try:
                versions.append((spec := load(tmp_path / "s.yaml"), Judge(spec), data))
            except SpecError:
                break
        else:
            old, new = versions
            broken = {side for change in diff(old[0], new[0]) for side in change.breaks}
            for sender, reader in (("client", "server"), ("server", "client")):
                for written, read, at_stake in ((old, new, sender), (new, old, reader)):
                    for _ in range(25):
                        frame = declared_value(rng, written[0], written[0].messages(sender)["m"].shape)
                        if written[1].frame(sender, frame) is None:
                            fault = read[1].frame(sender, frame)
                            assert not fault or at_stake in broken, (fault, frame, old[2], new[2])
                            judged, caught = judged + (at_stake not in broken), caught + bool(fault)
    assert judged > 2000
    assert caught > 200


def test_the_manuals_example(tmp_path):
    for name, text in zip(("old.yaml", "new.yaml"), blocks("evolving.md", "yaml"), strict=True):
        write_spec(tmp_path, text, name)
    done = sessionwire("diff", "old.yaml", "new.yaml", cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, blocks("evolving.md", "text")[0])


def test_a_git_ref_against_the_tree(tmp_path):
    def git(*args):
        subprocess.run(
            ["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *args],
            cwd=tmp_path,
            check=True,
        )

    (tmp_path / "shared.json").write_text('{"type": "string"}')
    write_spec(tmp_path, "events: {a: {fields: {x: {$ref: ../shared.json}}}}", "my spec/main.yaml")
    (tmp_path / "my spec/more.yaml").write_text("commands: {gone: }")
    git("init", "--quiet")
    git("add", ".")
    git("commit", "--quiet", "-m", "first")
    assert sessionwire("diff", "HEAD", ".", cwd=tmp_path / "my spec").returncode == 0
    (tmp_path / "shared.json").write_text('{"type": ["string", "null"]}')
    (tmp_path / "my spec/more.yaml").unlink()
    for old in ("HEAD", "HEAD:my spec"):
        done = sessionwire("diff", old, "my spec", cwd=tmp_path)
        assert done.returncode == 1
        assert "HEAD:my spec/more.yaml:1:12: breaks clients: the command `gone` is gone" in done.stdout
        assert "`a.x` may now be null" in done.stdout
    for old, says in (
        ("nope", "no such file, folder, bundled spec or git ref"),
        ("HEAD:other", "no spec at other"),
    ):
        done = sessionwire("diff", old, "my spec", cwd=tmp_path)
        assert (done.returncode, says in done.stderr) == (2, True)
