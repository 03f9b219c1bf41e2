import json
from dataclasses import dataclass, field
from functools import cache
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from sessionwire.emit import docs
from sessionwire.emit.docs import markdown
from sessionwire.spec import load
from sessionwire.spec.judge import Judge
from sessionwire.spec.read.behaviour.context import RESERVED
from tests.emit.typescript_harness import spec_from

BUNDLED = sorted((Path(__file__).parents[2] / "spec").iterdir())
HOSTILE = [
    *("a | b", "<script>alert(1)</script>", "<img src=x onerror=y>", "[x](javascript:y)", "![x](y)"),
    *("# heading", "- item", "1. item", "2) item", "> quote", "---", "===", "``` fence", "~~~", "trailing\\"),
    *("*a* _b_ __c__ ~~d~~", "&amp; &#60;", "<!-- open", "a \\| b", "{: onclick=x }", "[a]: b", "one ` tick"),
    *("</code><b>", "x #", "+ x", "<http://example.com>", "a]b", "snake_case_"),
]
RENDERER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


@dataclass
class Element:
    tag: str
    attributes: dict
    text: str = ""
    children: list = field(default_factory=list)


class Rendered(HTMLParser):
    """A page as a browser would get it."""

    def __init__(self, source):
        super().__init__()
        self.elements, self.open = [], []
        self.feed(RENDERER.render(source))

    def handle_starttag(self, tag, attrs):
        self.elements.append(Element(tag, dict(attrs)))
        if self.open:
            self.open[-1].children.append(self.elements[-1])
        self.open.append(self.elements[-1])

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        for element in self.open:
            element.text += data

    def all(self, tag):
        return [element for element in self.elements if element.tag == tag]

    def attribute(self, name):
        return [element.attributes[name] for element in self.all("a") if name in element.attributes]

    def rows(self):
        return [[cell.text for cell in row.children] for row in self.all("tr")]


def section(source, anchor):
    start = source.index(f'\n### <a id="{anchor}">') + 1
    end = source.find("\n#", start)
    return Rendered(source[start : None if end < 0 else end])


@cache
def documented(path):
    spec = load(path)
    return spec, docs.emit(spec)


def assert_links_resolve(pages):
    rendered = {path: Rendered(source) for path, source in pages.items()}
    anchors = {path: set(page.attribute("id")) for path, page in rendered.items()}
    for path, page in rendered.items():
        assert len(anchors[path]) == len(page.attribute("id"))
        for href in page.attribute("href"):
            file, _, fragment = href.partition("#")
            assert unquote(fragment) in anchors[file or path] or fragment in ("", "connection"), href
    return {anchor for found in anchors.values() for anchor in found}


@pytest.mark.parametrize("path", BUNDLED, ids=lambda path: path.name)
def test_every_item_has_an_anchor_and_every_link_a_target(path):
    spec, pages = documented(path)
    assert set(pages) == {"index.md", "rules.md", *(f"{name}.md" for name in spec.capabilities)}
    groups = {
        "command": spec.commands,
        "event": spec.events,
        "type": spec.types,
        "contract": spec.contracts,
        "close": spec.close_codes,
        "parameter": spec.behaviour.parameters,
        "rule": spec.behaviour.rules,
    }
    assert assert_links_resolve(pages) >= {
        f"{kind}-{name}".replace("/", "~2F").replace("$", "~24")
        for kind, names in groups.items()
        for name in names
    }


@pytest.mark.parametrize("path", BUNDLED, ids=lambda path: path.name)
def test_every_message_and_type_shows_a_valid_example_and_every_rule_a_definition(path):
    spec, pages = documented(path)
    source, judge = "".join(pages.values()), Judge(spec)
    for kind, items in ("command", spec.commands), ("event", spec.events), ("type", spec.types):
        for name, item in items.items():
            example = (
                section(source, f"{kind}-{name}".replace("/", "~2F").replace("$", "~24")).all("pre")[0].text
            )
            assert judge.value(item.shape, json.loads(example)) is None
    for rule in spec.behaviour.rules.values():
        shown = section(source, f"rule-{rule.id}")
        sentence = " ".join(rule.text.replace("`", "").split())
        assert shown.all("p")[0].text == f"{rule.level}, binding the {rule.binds}: {sentence}"
        assert len(shown.all("p") + shown.all("table") + shown.all("ol")) > 1


@pytest.mark.parametrize("words", HOSTILE)
def test_text_renders_as_itself(words):
    for written, tags in (markdown.text(words), ["p"]), (markdown.code(words), ["p", "code"]):
        alone = Rendered(written).elements
        assert ([element.tag for element in alone], alone[0].text) == (tags, words)
        assert Rendered(markdown.table(["a", "b"], [[written, "end"]])).rows()[1] == [words, "end"]


def test_hostile_names_and_descriptions_stay_text(tmp_path):
    about = "\n\n".join(HOSTILE).replace("`", "") + " !`Thing` `a|b` `` ` `` `<i>`"
    fields = {
        words: {"enum": [words, "```\n<b>"], "description": about, "deprecated": words} for words in HOSTILE
    }
    spec = spec_from(
        tmp_path,
        description=about,
        types={"Thing": {"description": about, "fields": fields}},
        commands={words: {"description": words, "fields": {"thing": "Thing"}} for words in HOSTILE},
        close_codes={"4000": {"name": "odd", "description": about}},
        parameters={"token": {"description": about, "default": "hunter2", "secret": True}},
    )
    pages = docs.emit(spec)
    assert_links_resolve(pages)
    page = Rendered(pages["index.md"])
    ours = {"h1", "h2", "h3", "p", "a", "code", "pre", "strong", "table", "thead", "tbody", "tr", "th", "td"}
    assert {element.tag for element in page.elements} == ours
    assert len(page.all("h1")) == 1
    rows = section(pages["index.md"], "type-Thing").rows()[1:]
    assert [(row[0], row[2]) for row in rows] == [(words, "yes") for words in HOSTILE]
    assert all(row[3].endswith(f"Deprecated. {row[0]}") for row in rows)
    assert "hunter2" not in pages["index.md"]


def test_tables_show_nested_fields_limits_and_checks(tmp_path):
    fields = {
        "note?": {"type": "string | null", "maxBytes": 9, "default": "hi"},
        "box": {"strict": True, "fields": {"sizes": "(integer | Unit)[]"}},
        "n": {"type": "integer", "checks": [{"expr": "self < 0 || self > 5", "message": "not small"}]},
    }
    spec = spec_from(tmp_path, types={"Unit": {"enum": ["cm"]}}, commands={"put": {"fields": fields}})
    source = docs.emit(spec)["index.md"]
    assert section(source, "command-put").rows()[2:] == [
        ["note", "string or null (at most 9 bytes)", "no", 'Default: "hi".'],
        ["box", "object", "yes", "Unknown fields are invalid."],
        ["box.sizes", "array of (integer or Unit)", "yes", ""],
        ["n", "integer", "yes", "Check: self < 0 || self > 5 (not small)."],
    ]
    assert section(source, "type-Unit").attribute("href") == ["#command-put"]


def test_flows_are_tables_and_scenarios_are_steps(tmp_path):
    states = {"new": {"tick": "live"}, "live": {"within": 2, "done": "over"}, "over": {}}
    steps = [
        {"send": "watch", "with": {"id": "x"}},
        {"expect": "tick where frame.id == 'x'", "within": 1},
        {"never": "tick", "conn": "b"},
    ]
    spec = spec_from(
        tmp_path,
        commands={"watch": {"fields": {"id": "string"}}},
        events={name: {"fields": {"id": "string"}} for name in ("tick", "done")},
        rules={
            "ends": {"text": "A watch ends.", "per": "${frame.id}", "flow": states},
            "private": {"text": "Only the watcher hears.", "level": "SHOULD", "scenario": steps},
        },
    )
    source = docs.emit(spec)["index.md"]
    assert section(source, "rule-ends").rows()[1:] == [
        ["new", "event tick", "live", ""],
        ["live", "event done", "over", "One of these must happen within 2 seconds."],
        ["over", "(no way out)", "", ""],
    ]
    assert [item.text for item in section(source, "rule-private").all("li")] == [
        'On connection a, send watch with id = "x".',
        "On connection a, the server must send event tick where frame.id == 'x', within 1 second.",
        "On connection b, the server must not send event tick.",
    ]
    assert "#rule-private" in section(source, "command-watch").attribute("href")


def test_the_index_explains_every_name_that_an_expression_can_use(tmp_path):
    rows = Rendered(docs.emit(spec_from(tmp_path))["index.md"]).rows()
    assert {row[0].removesuffix(".x") for row in rows} >= RESERVED


def test_a_contract_shows_an_example_request_and_response(tmp_path):
    params = {"symbol": {"const": "a/b"}, "from": {"const": "x&y"}, "limit?": "integer"}
    history = {"http": "GET /history/{symbol}", "params": params, "responses": {"200": "Price"}}
    spec = spec_from(tmp_path, types={"Price": {"fields": {"n": {"const": 5}}}}, contracts={"h": history})
    shown = section(docs.emit(spec)["index.md"], "contract-h")
    assert "For example: GET /history/a%2Fb?from=x%26y" in [each.text for each in shown.all("p")]
    assert json.loads(shown.all("pre")[0].text) == {"n": 5}
