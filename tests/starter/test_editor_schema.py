import copy
from importlib.resources import files

import jsonschema_rs
import pytest

from sessionwire.spec import load
from sessionwire.spec.nodes import Node
from sessionwire.spec.problems import Problems
from sessionwire.spec.read.documents import read_document
from sessionwire.starter.editor import editor_schema
from tests.manual import ROOT, blocks

SCHEMA = editor_schema()
VALIDATOR = jsonschema_rs.Draft7Validator(SCHEMA)
FILES = [*sorted(ROOT.glob("spec/**/*.yaml")), files("sessionwire.starter") / "starter.yaml"]
RARE = """
sessionwire: 1
name: rare
version: 1.10
x-anchors: {anything: 1}
commands: {go: }
events: {went: }
contracts: {get: {http: GET /, responses: {204: empty}}}
cleanup: {sent: {made: http get 204, undo: {send: go}}}
rules:
  own: {text: Judged in Python., python: judge}
  kept:
    text: It is kept.
    initially: null
    per: key
    model:
      - {set: go}
      - {remove: http get}
      - {report: went, value: 1}
      - {list: went, each: [], per: "${item}"}
      - {forget: go}
      - {due: went}
  queued: {text: It comes out., model: [{start: go}, {put: go, value: 1}, {take: went, value: 1}]}
  slow: {text: It waits., scenario: [{pause: 1s}, {assert: true}]}
"""


def parsed(path):
    return read_document(path, Problems()).plain()


def written(folder, text):
    (folder / "spec.yaml").write_text(text, encoding="utf-8")
    return folder / "spec.yaml"


def errors(document):
    return [f"{error.instance_path}: {error.message}" for error in VALIDATOR.iter_errors(document)]


def walk(value, path=()):
    yield path, value
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from walk(item, (*path, key))


def fixed_mappings():
    return [
        part
        for _, part in walk(SCHEMA)
        if isinstance(part, dict) and part.get("additionalProperties") is False
    ]


@pytest.fixture(scope="module")
def asked(tmp_path_factory):
    """Each time that the reader took a mapping with fixed keys: its place and those keys."""
    calls, keyed = [], Node.keyed

    def spy(node, problems, allowed, required=()):
        calls.append((node.at, frozenset({*allowed, *required})))
        return keyed(node, problems, allowed, required)

    rare = written(
        tmp_path_factory.mktemp("rare"), RARE + "types: {A: {type: integer, checks: {expr: self > 0}}}"
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Node, "keyed", spy)
        for source in (*(ROOT / "spec").iterdir(), rare):
            load(source)
    return calls


def test_it_is_a_valid_schema_that_describes_every_key():
    jsonschema_rs.meta.validate(SCHEMA)
    for mapping in fixed_mappings():
        assert [key for key, value in mapping["properties"].items() if not value.get("description")] == []


def test_it_has_exactly_the_keys_of_the_reader(asked):
    ours = {frozenset(part["properties"]) for part in fixed_mappings() if "dependencies" not in part}
    theirs = {keys for _, keys in asked}
    assert set().union(*ours) ^ set().union(*theirs) == set(), "change codegen/sessionwire/starter/editor/"
    assert ours == theirs


def test_it_accepts_every_bundled_file():
    assert len(FILES) > 20
    assert {str(path): found for path in FILES if (found := errors(parsed(path)))} == {}


def test_it_accepts_the_examples_of_the_manual(tmp_path):
    for body in (
        *blocks("shapes.md", "yaml"),
        *blocks("http.md", "yaml"),
        *blocks("behaviour.md", "yaml"),
        *blocks("http-rules.md", "yaml"),
        RARE,
    ):
        assert errors(parsed(written(tmp_path, body))) == []


def test_a_misspelt_key_is_refused_wherever_the_reader_refuses_it(asked):
    def mappings(node, path=()):
        yield path, node
        inner = [(entry.name, entry.value) for entry in node.entries()] if node.is_mapping else []
        for key, child in enumerate(node.items()) if node.is_list else inner:
            yield from mappings(child, (*path, key))

    keys_at, tried = {str(at): keys for at, keys in asked}, set()
    for file in FILES:
        root = read_document(file, Problems())
        for path, node in mappings(root):
            keys = keys_at.get(str(node.at))
            place = keys, path[:1], len(path)
            if not node.is_mapping or not keys or not node.value.keys() <= keys or place in tried:
                continue
            tried.add(place)
            damaged = holder = copy.deepcopy(root.plain())
            for step in path:
                holder = holder[step]
            holder["descripton"] = "misspelt"
            assert not VALIDATOR.is_valid(damaged), (file, path)
    assert len({keys for keys, _, _ in tried}) >= 25


@pytest.mark.parametrize(
    "body",
    [
        "transport: {kind: websockets}",
        "close_codes: {44: {name: short}}",
        "patience: soon",
        "types: {A: {type: string, maxLength: many}}",
        "rules: {a: {text: No kind.}}",
        "rules: {a: {text: Two kinds., python: f, flow: {a: }}}",
        "rules: {a: {text: No frames., assert: 'true'}}",
        "routines: {a: [{send: go, within: 1s}]}",
    ],
)
def test_wrong_values_and_misplaced_keys_are_refused(tmp_path, body):
    assert errors(parsed(written(tmp_path, body)))
