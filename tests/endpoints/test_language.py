"""A capability with a transport of its own, as the reader, `lint` and `diff` see it."""

import shutil
from pathlib import Path

import pytest

from sessionwire.spec import load
from sessionwire.spec.diff import diff
from sessionwire.spec.judge import Judge
from sessionwire.spec.lint import lint
from tests.spec.writing import problems_of

SHOP = Path(__file__).parent / "shop"


def edited(folder, file, old, new):
    """A copy of the shop. With no `old`, `new` goes at the end of the file."""
    if not (folder / "shop.yaml").exists():
        shutil.copytree(SHOP, folder, dirs_exist_ok=True)
    text = (folder / file).read_text() if (folder / file).exists() else ""
    assert old in text
    (folder / file).write_text(text.replace(old, new, 1) if old else text + new)
    return folder


def test_a_part_has_its_own_names_and_its_parents_parameters():
    shop, stock = load(SHOP).endpoints
    assert (shop.endpoint, stock.endpoint, stock.name) == (None, "stock", "shop.stock")
    frame = {"op": "find", "id": 1, "sku": "tea"}
    assert Judge(stock).frame("client", frame) is None
    assert Judge(shop).frame("client", frame)
    assert Judge(stock).frame("client", {"type": "find", "id": "1"})
    assert {rule.partition(".")[0] for rule in shop.behaviour.rules} == {"counter"}
    assert {rule.partition(".")[0] for rule in stock.behaviour.rules} == {"stock"}
    assert stock.behaviour.parameters == shop.behaviour.parameters
    assert stock.behaviour.patience.source == 5
    assert stock.parent.commands == shop.commands
    unix = stock.transport.over("unix")
    assert (unix.kinds, unix.framing, unix.encoding) == (("unix",), "length_prefix", "cbor")


def test_the_parents_own_rules_never_go_to_an_endpoint(tmp_path):
    edited(tmp_path, "shop.yaml", "  counter: {required: true, description: What customers use.}\n", "")
    edited(tmp_path, "shop.yaml", "capability: counter\n", "")
    assert {rule.capability for rule in load(tmp_path).behaviour.rules.values()} == {None}


@pytest.mark.parametrize(
    ("file", "old", "new", "code", "says"),
    [
        ("shop.yaml", "path: /stock", "path: /ws", "duplicate-route", "already has a WebSocket at `/ws`"),
        ("shop.yaml", "[unix, tcp]", "[stdio]", "unknown-value", "expected one of `tcp`, `unix`"),
        ("shop.yaml", "websocket, path: /stock", "unix", "misplaced-key", "`kind: websocket` only"),
        ("shop.yaml", "also:", "framing: newline, also:", "conflicting-keys", "length_prefix"),
        ("shop.yaml", "  stock:\n", "  stock:\n    required: 3\n", "wrong-kind", "`true` or `false`"),
        ("shop.yaml", "default: tea", "default: 3", "bad-default", "must be a string"),
        ("shop.yaml", "label: string", "label: Shelf", "unknown-type", "belongs to the endpoint `stock`"),
        ("stock.yaml", "sku: string}", "sku: Price}", "unknown-type", "`stock` has names of its own"),
        ("stock.yaml", "", "transport: {kind: tcp}", "misplaced-key", "transport of `stock` is already at"),
        ("stock.yaml", "", "contracts: {}", "misplaced-key", "cannot have contracts"),
        ("stock.yaml", "", "parameters: {sku: {}}", "duplicate", "`sku` is already at"),
        ("stock.yaml", "stock.has_some", "counter.has_some", "bad-name", "`stock.`"),
        ("stock.yaml", "reply.item.count", "reply.item.label", "unknown-field", "no field `label`"),
    ],
)
def test_a_mistake_is_told_once_in_its_file(tmp_path, file, old, new, code, says):
    edited(tmp_path, "price.yaml", "", "types: {Price: integer}")
    edited(tmp_path, "shelf.yaml", "", "{capability: stock, types: {Shelf: integer}}")
    [problem] = problems_of(edited(tmp_path, file, old, new))
    assert (Path(problem.at.file).name, problem.code) == (file, code)
    assert says in problem.message


def test_lint_looks_inside_a_part_and_counts_its_uses(tmp_path):
    edited(tmp_path, "shop.yaml", "default: tea", "default: tea, type: Sku")
    edited(tmp_path, "sku.yaml", "", "types: {Sku: string}")
    assert lint(load(tmp_path)) == []
    edited(tmp_path, "stock.yaml", "types:\n", "types:\n  Sku: string\n")
    edited(tmp_path, "stock.yaml", "${params.sku}", "tea")
    found = [(Path(problem.at.file).name, problem.code) for problem in lint(load(tmp_path))]
    assert found == [("shop.yaml", "unused-name"), ("stock.yaml", "unused-type")]


@pytest.mark.parametrize(
    ("file", "old", "new", "forward", "backward"),
    [
        ("stock.yaml", "minimum: 0", "minimum: 1", "breaks servers", "breaks clients"),
        ("shop.yaml", "[unix, tcp]", "unix", "breaks clients", "safe"),
        ("shop.yaml", "path: /stock", "path: /back", *["breaks clients and servers"] * 2),
    ],
)
def test_diff_names_the_endpoint(tmp_path, file, old, new, forward, backward):
    before, after = load(SHOP), load(edited(tmp_path, file, old, new))
    for changes, verdict in (diff(before, after), forward), (diff(after, before), backward):
        assert [(one.verdict, one.message[:12]) for one in changes] == [(verdict, "on `stock`, ")]


def test_an_endpoint_may_come_but_not_go(tmp_path):
    edited(tmp_path, "shop.yaml", "  stock:\n", "x-gone:\n")
    (tmp_path / "stock.yaml").unlink()
    assert [(one.code, one.verdict) for one in diff(load(tmp_path), load(SHOP))] == [
        ("endpoint-added", "safe")
    ]
    [gone] = diff(load(SHOP), load(tmp_path))
    assert (gone.code, gone.verdict) == ("endpoint-removed", "breaks clients")


def test_a_routine_that_only_an_endpoint_calls_is_used_and_compared(tmp_path):
    def with_routine(folder, condition):
        edited(folder, "shop.yaml", "", f"routines: {{look: [{{send: find}}, {{assert: {condition}}}]}}")
        return load(edited(folder, "stock.yaml", "", "      - {via: counter, conn: b, steps: [{do: look}]}"))

    before = with_routine(tmp_path / "before", "reply.item.label != ''")
    assert lint(before) == []
    [change] = diff(before, with_routine(tmp_path / "after", "reply.item.label == 'tea'"))
    assert change.breaks
    assert "stock.has_some" in change.message
