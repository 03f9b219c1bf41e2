"""Sites for the tests, and their pages as a browser would parse them."""

import posixpath
from functools import cache
from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit

from sessionwire.emit import site
from sessionwire.spec import load
from tests.emit.typescript_harness import spec_from
from tests.manual import ROOT

ATTACK = (
    "</title></text></script><script>window.hit=1</script><img src=x onerror=window.hit=1>\"'[a](//b.invalid)"
)


@cache
def ours():
    """What `nox -s docs` builds: its files, its specs by folder, and its warnings."""
    others = {f"specs/{path.name}/": load(path) for path in sorted((ROOT / "spec").iterdir())}
    spec, manual = others.pop("specs/sessionwire/"), site.Manual(ROOT)
    return site.build(spec, manual, list(others.values())), {"protocol/": spec, **others}, manual.warnings


def hostile(folder):
    """A spec with markup wherever the language lets an author put text."""
    condition = "frame.id != '</code><script>window.hit=1</script>'"
    steps = [
        {"do": ATTACK},
        {"send": ATTACK, "with": {"id": ATTACK}, "conn": "b"},
        {"expect": f"tick where {condition}"},
        {"assert": condition.replace("frame", "reply")},
    ]
    return spec_from(
        folder,
        version=ATTACK,
        description=ATTACK,
        capabilities={"rules": {"description": ATTACK}, "index": {}},
        types={"Odd": {"description": ATTACK, "fields": {ATTACK: {"const": ATTACK}}}},
        commands={ATTACK: {"description": f"`{ATTACK}`", "fields": {"id": "string"}}},
        events={"tick": {"fields": {"id": "string"}}},
        close_codes={"4000": {"name": "odd", "description": ATTACK}},
        contracts={ATTACK: {"http": "GET /a", "responses": {"200": "Odd"}}},
        connection={
            "states": {ATTACK: {"timeout": {"after": 1, "gets": "close 4000"}}},
            "refusals": {ATTACK: {"when": "malformed", "gets": "close 4000"}},
        },
        routines={ATTACK: [{"pause": 1}]},
        rules={
            "rules.flow": {"text": ATTACK, "flow": {ATTACK: {f"tick where {condition}": ATTACK}}},
            "rules.model": {
                "text": ATTACK,
                "per": ATTACK,
                "model": [{"report": f"tick where {condition}", "value": ATTACK}],
            },
            "rules.steps": {"text": ATTACK, "scenario": steps},
        },
    )


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content, encoding="utf-8")
    return folder


class Parsed(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.elements, self.text = [], ""
        self.feed(source)
        self.ids = self.values("id")

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))

    def handle_data(self, data):
        self.text += data

    def values(self, attribute, tag=None):
        return [
            found[attribute] for name, found in self.elements if attribute in found and tag in (None, name)
        ]


def parse(files):
    return {name: Parsed(source) for name, source in files.items() if name.endswith(".html")}


def broken_links(files):
    """Links and assets that lead nowhere, and assets that are not the site's own."""
    pages, broken = parse(files), []
    for name, page in pages.items():
        assert len(set(page.ids)) == len(page.ids), name
        away = set(page.values("href", "a"))
        for link in {*page.values("href"), *page.values("src")}:
            url = urlsplit(link)
            if url.scheme == "data" or (url.scheme and link in away):
                continue
            target = posixpath.join(posixpath.dirname(name), unquote(url.path)) if url.path else name
            target = posixpath.normpath(target)
            if (
                url.netloc
                or target not in files
                or (url.fragment and unquote(url.fragment) not in pages[target].ids)
            ):
                broken.append((name, link))
    return broken
