"""Traits, security, streams, webhooks and derived records: reading, lint, diff and the exports."""

import itertools
import json
from pathlib import Path

import jsonschema_rs
import pytest
import yaml

from sessionwire.emit import render
from sessionwire.spec import load
from sessionwire.spec.diff import diff
from sessionwire.spec.examples import Examples
from sessionwire.spec.judge import Judge
from sessionwire.spec.lint import lint
from sessionwire.spec.shapes import Ref
from tests import node
from tests.manual import blocks
from tests.spec.writing import problems_of, spec_of, write_spec

SOURCE = Path(__file__).with_name("shop.yaml")
SHOP = load(SOURCE)


def edited(folder, old, new):
    text = SOURCE.read_text(encoding="utf-8")
    assert old in text
    (path := folder / "shop.yaml").write_text(text.replace(old, new, 1), encoding="utf-8")
    return path


def fits(spec, name, value):
    return Judge(spec).value(Ref(name=name), value) is None


def test_traits_are_written_out_for_each_place():
    branch, region = SHOP.contracts["list_orders_branch"], SHOP.contracts["list_orders_region"]
    assert (branch.path, region.path) == ("/v1/branches/{branch}/orders", "/v1/regions/{region}/orders")
    assert [one.name for one in region.params] == ["per_page", "region", "tag", "open"]
    assert (region.family, region.security.name, region.scope) == ("list_orders", "key", "read")
    headers = {status: [one.name for one in body.headers] for status, body in region.responses.items()}
    assert headers == {200: ["link"], 401: [], 403: []}
    assert SHOP.contracts["change_order"].path == "/v1/branches/{branch}"
    assert SHOP.contracts["health"].security is None


def test_a_place_may_be_a_trait_of_its_own_and_a_trait_counts_once(tmp_path):
    under = "under: {big: {uses: [api, branch], prefix: /big}, far: region}"
    contracts = load(edited(tmp_path, "under: [branch, region]", under)).contracts
    assert contracts["list_orders_big"].path == "/v1/branches/{branch}/big/orders"
    assert contracts["list_orders_far"].path == "/v1/regions/{region}/orders"


def test_a_scope_outlives_a_later_trait_that_names_the_scheme(tmp_path):
    spec = spec_of(
        tmp_path,
        """
        security: {key: {scopes: {admin: Anything.}}}
        traits:
          guarded: {scope: admin, effect: none}
          api: {security: key, responses: {204: empty, 401: empty, 403: empty}}
        contracts:
          clear: {uses: guarded, under: api, http: DELETE /all}
          open: {uses: [guarded, api], security: none, http: GET /all}
        """,
    )
    assert [(one.scope, one.effect) for one in spec.contracts.values()] == [("admin", None), (None, None)]


@pytest.mark.parametrize(
    ("old", "new", "code", "says"),
    [
        ("uses: paged", "uses: pagd", "unknown-trait", "did you mean `paged`"),
        ("api: {prefix", "api: {uses: branch, prefix", "trait-cycle", "api → branch → api"),
        ("security: key", "security: kee", "unknown-security", "did you mean `key`"),
        ("scope: read", "scope: reed", "unknown-scope", "did you mean `read`"),
        ("security: none", "security: none, scope: read", "missing-key", "needs `security`"),
        ("    scopes:", "    scopes: []\n    x-was:", "wrong-kind", "a mapping"),
        ("    scopes:", "    forbidden: 200\n    scopes:", "bad-status", "400 to 499"),
        (", 403: Problem", "", "missing-response", "gets 403"),
        ("prefix: /v1", "prefix: /v1/", "bad-route", "no `/` at its end"),
        ("{region: string}", "{regio: string}", "unknown-param", "did you mean `regio`"),
        ("PATCH /", "PATCH /{branch}", "bad-route", "already in a prefix"),
        ("under: [branch, region]", "under: []", "bad-value", "at least one"),
        ("under: [branch, region]", "under: {a: branch, b: branch}", "duplicate-route", "list_orders_a"),
        ("  health:", "  list_orders_branch:", "duplicate-name", "`under`"),
        ("Last-Event-ID?", "Authorization", "conflicting-keys", "`security` already"),
        ("Last-Event-ID?: integer", "Last-Event-ID?: bytes", "misplaced-bytes", "`bytes`"),
        ("id: seq", "id: sek", "unknown-field", "did you mean `seq`"),
        ("body: OrderPatch", "body: {stream: Change}", "misplaced-key", "only a response"),
        ("body: Order\n", "body: empty\n", "bad-value", "is JSON"),
        ("omit: id", "omit: ib", "unknown-field", "no field `ib` is inherited"),
        ("Change: {", "Change: {partial: true, ", "missing-key", "needs `extends`"),
        ("filled: true", "filled: true, partial: true", "conflicting-keys", "`partial`"),
        ("syntax: uuid", "syntax: uuid, pattern: a", "conflicting-keys", "`pattern`"),
        ("syntax: uuid", "syntax: uid", "unknown-value", "did you mean `uuid`"),
        (", minLength: 1, maxLength: 4", "", "missing-key", "`trimmed` needs"),
    ],
)
def test_a_mistake_is_told_with_its_place_and_causes_no_other(tmp_path, old, new, code, says):
    problems = problems_of(edited(tmp_path, old, new))
    assert {problem.code for problem in problems} == {code}
    assert all(says in problem.message and problem.at.line for problem in problems)


def test_derived_records_keep_the_checks_that_still_make_sense(tmp_path):
    spec = spec_of(
        tmp_path,
        """
        types:
          Step: {type: integer, default: 1}
          Span: {fields: {a: integer, b: integer, step?: Step}, checks: self.a <= self.b}
          Patch: {extends: Span, partial: true, fields: {why: string}}
          Start: {extends: Span, omit: b, filled: true}
        """,
    )
    assert fits(spec, "Patch", {"why": "", "a": 2})
    assert not fits(spec, "Patch", {"why": "", "a": 2, "b": 1})
    assert not fits(spec, "Patch", {"a": 2})
    assert "default" not in spec.resolve(spec.types["Patch"].shape.field("step").shape).keywords
    assert fits(spec, "Start", {"a": 2, "step": 1})
    assert not fits(spec, "Start", {"a": 2})


def test_a_trimmed_length_is_that_of_the_stripped_text(tmp_path):
    bounds = [(least, most) for least in range(4) for most in (None, *range(least, 5))]
    limits = [{"minLength": least} | ({} if most is None else {"maxLength": most}) for least, most in bounds]
    types = {f"T{n}": {"type": "string", "trimmed": True, **each} for n, each in enumerate(limits)}
    spec = spec_of(tmp_path, yaml.dump({"types": types}))
    judge = Judge(spec)
    texts = [
        "".join(chars)
        for size in range(6)
        for chars in itertools.product("a \n"[: 3 - size // 4], repeat=size)
    ]
    for (least, most), named in zip(bounds, (spec.types[name] for name in types), strict=True):
        accepted = [text for text in texts if judge.value(named.shape, text) is None]
        assert accepted == [
            text for text in texts if least <= len(text.strip()) <= (9 if most is None else most)
        ]
    assert Examples(SHOP).of(Ref(name="OrderInput"))["item"] == "item"


@pytest.mark.parametrize(
    ("syntax", "good", "bad"),
    [
        ("uuid", ["0a1B2c3d-0000-4000-8000-000000000000"], ["0a1b2c3d", "g" * 36]),
        ("email", ["a.b+c@mail.example"], ["a@b", "a..b@mail.example", "a@-x.example", "a@mail.example\n"]),
        (
            "email",
            [f"{'a' * 64}@{'b' * 63}.example", "a@xn--bcher-kva.example", "a@abc--d.example"],
            [f"{'a' * 65}@mail.example", f"a@{'b' * 64}.example", "a@ab--c.example"],
        ),
        (
            "url",
            ["https://a.example", "http://u:p@[::1]:80/a%20b?c=/#d"],
            ["a.example", "http://", "h://a/ b", "h://a#b#c"],
        ),
        (
            "utc-time",
            ["2024-02-29T23:59:59Z", "2000-02-29T00:00:00.123Z"],
            [
                "2100-02-29T00:00:00Z",
                "2024-04-31T00:00:00Z",
                "2024-01-01T00:00:00+01:00",
                "0000-01-01T00:00:00Z",
            ],
        ),
    ],
)
def test_a_syntax_is_enforced(tmp_path, syntax, good, bad):
    spec = spec_of(tmp_path, f"types: {{T: {{syntax: {syntax}}}}}")
    assert [text for text in good + bad if fits(spec, "T", text)] == good


def test_lint_finds_an_unused_trait_and_scheme_but_not_a_standalone_type(tmp_path):
    assert lint(SHOP) == []
    apart = "types: {Line: {standalone: true, fields: {text: Text}}, Text: string}"
    found = lint(load(write_spec(tmp_path, "traits: {spare: {}}\nsecurity: {key: {}}\n" + apart)))
    assert [(problem.code, problem.at.line) for problem in found] == [("unused-name", 1), ("unused-name", 2)]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("uses: [branch, write]", "uses: [write, api, branch]", set()),
        ("scope: read", 'scope: "orders:write"', {("access-changed", "breaks clients and servers")}),
        ("    scope: read\n", "", {("access-changed", "breaks servers")}),
        ("    scopes:", "    optional: true\n    scopes:", {("security-changed", "safe")}),
        ("maxLength: 8", "maxLength: 7", {("shape-narrowed", "breaks clients")}),
        (", stream: {type: Change, id: seq, event: kind}", "", {("stream-removed", "breaks clients")}),
        (", event: kind", "", {("stream-changed", "breaks clients and servers")}),
        ("X-Shop-Attempt:", "X-Shop-Attempt?:", {("shape-widened", "breaks clients")}),
    ],
)
def test_diff_says_whom_a_change_breaks(tmp_path, old, new, expected):
    changes = diff(SHOP, load(edited(tmp_path, old, new)))
    assert {(one.code, one.verdict) for one in changes if not one.code.startswith("rule-")} == expected


def test_openapi_has_scopes_streams_and_webhooks_and_is_valid():
    document = json.loads(render(SHOP, "openapi")["openapi.json"])
    package = "@seriousme/openapi-schema-validator"
    path = node.install(package) / "node_modules" / package / "schemas/v3.1/schema.json"
    jsonschema_rs.validate(json.loads(path.read_text(encoding="utf-8")), document)
    order = document["paths"]["/v1/branches/{branch}/orders"]["post"]
    assert order["security"] == [{"key": ["orders:write"]}]
    assert [one["name"] for one in order["parameters"] if one["in"] == "header"] == ["idempotency-key"]
    assert "content" in document["components"]["responses"][order["responses"]["401"]["$ref"].split("/")[-1]]
    assert "security" not in document["paths"]["/v1/health"]["get"]
    assert "text/event-stream" in document["paths"]["/v1/changes"]["get"]["responses"]["200"]["content"]
    assert len(document["webhooks"]["shipped"]["post"]["requestBody"]["content"]) == 2


def test_the_docs_say_it_in_words():
    page = render(SHOP, "docs")["index.md"]
    for words in ("with the scope `read`", "server-sent events", "x-shop-attempt", "a UUID", "once trimmed"):
        assert words in page
    assert "matching" not in page


def test_the_docs_say_how_the_suite_comes_by_tokens(tmp_path):
    credentials = """credentials:
  key:
    default: open sesame
    secrets: [item]
    implies: {"orders:write": read}
    mint: {call: place_order, with: {branch: 1}, token: "${reply.body.id}"}
contracts:
"""
    spec = load(edited(tmp_path, "contracts:\n", credentials))
    page = render(spec, "docs")["index.md"]
    for words in ("`orders:write` includes `read`", "open sesame", "reads `reply.body.id`", "named `item`"):
        assert words in page


@pytest.mark.parametrize("body", blocks("http.md", "yaml"), ids=lambda body: body.split()[1])
def test_each_spec_in_the_manual_loads_and_passes_lint(tmp_path, body):
    spec = spec_of(tmp_path, body)
    assert spec.contracts or spec.webhooks
    assert lint(spec) == []
