import re

from sessionwire.emit import site
from sessionwire.emit.docs.site import anchor
from sessionwire.spec.behaviour import Flow, Scenario
from tests.emit.typescript_harness import spec_from
from tests.manual import ROOT
from tests.site.pages import ATTACK, Parsed, broken_links, hostile, ours, parse


def figure(source, anchor):
    section = re.search(rf'<h\d id="{re.escape(anchor)}">.*?(?=<h\d|</main>)', source, re.DOTALL)[0]
    (found,) = re.findall(r"<figure.*?</figure>", section, re.DOTALL)
    return found


def test_our_site_has_the_whole_manual_and_no_broken_link():
    files, _, warnings = ours()
    assert {f"manual/{page.stem}.html" for page in ROOT.glob("docs/*.md")} < files.keys()
    assert warnings == []
    assert broken_links(files) == []


def test_every_item_has_its_anchor_and_every_machine_and_scenario_a_diagram():
    files, specs, _ = ours()
    for folder, spec in specs.items():
        pages = parse({name: source for name, source in files.items() if name.startswith(folder)})
        listed, rules = pages[f"{folder}rules.html"], spec.behaviour.rules
        groups = {"command": spec.commands, "event": spec.events, "type": spec.types, "rule": rules}
        for kind, items in {**groups, "contract": spec.contracts, "close": spec.close_codes}.items():
            for name, item in items.items():
                assert anchor(kind, name) in pages[f"{folder}{item.capability or 'index'}.html"].ids
        assert "<svg" in figure(files[f"{folder}index.html"], "connection")
        for rule in rules.values():
            home = f"{rule.capability or 'index'}.html"
            assert f"rule-{rule.id}" in listed.ids
            assert f"{home}#rule-{rule.id}" in listed.values("href")
            if isinstance(rule.definition, Flow):
                drawn = figure(files[folder + home], f"rule-{rule.id}")
                assert re.findall(r'class="name"><title>(.*?)<', drawn) == list(rule.definition.states)
            elif isinstance(rule.definition, Scenario):
                drawn = figure(files[folder + home], f"rule-{rule.id}")
                assert drawn.count("<small>") == len(rule.definition.steps)


def test_the_anchors_that_the_manual_shows_exist():
    shown = re.findall(r"`#([\w.~-]+)`", (ROOT / "docs/publishing.md").read_text(encoding="utf-8"))
    everything = "".join(ours()[0].values())
    assert len(shown) > 5
    assert [each for each in shown if f'id="{each}"' not in everything] == []


def test_arrows_join_the_right_lanes(tmp_path):
    steps = [{"send": "watch"}, {"send": "watch", "conn": "b", "wait": False}, {"never": "tick", "conn": "b"}]
    spec = spec_from(
        tmp_path,
        commands={"watch": {}},
        events={"tick": {}, "ok": {}},
        replies={"ok": {"to": "watch", "by": "ok"}},
        rules={"private": {"text": "Only the watcher hears.", "scenario": steps}},
    )
    drawn = figure(site.build(spec)["index.html"], "rule-private")
    cells = re.findall(r'<div class="([^"]*)" style="grid-column:([\d/]+)">(.*?)</div>', drawn)
    assert [(style, columns, Parsed(label).text) for style, columns, label in cells] == [
        ("actor", "1/3", "client a"),
        ("actor", "3/5", "server"),
        ("actor", "5/7", "client b"),
        ("arrow rightward", "2/4", "1 watch"),
        ("arrow leftward reply", "2/4", "ok"),
        ("arrow leftward", "4/6", "2 watch"),
        ("arrow rightward never", "4/6", "3 never: tick"),
    ]


def test_each_transition_is_a_line_from_its_state_to_its_target(tmp_path):
    states = {"a": {"x": "b", "y": "c", "z": "a"}, "b": {"x": "c", "y": "a"}, "c": {"z": "a"}}
    events = {name: {} for name in "xyz"}
    spec = spec_from(tmp_path, events=events, rules={"turns": {"text": "It turns.", "flow": states}})
    drawn = Parsed(figure(site.build(spec)["index.html"], "rule-turns"))
    boxes = zip(drawn.values("y", "rect"), drawn.values("height", "rect"), strict=True)
    spans = {name: (int(y), int(y) + int(height)) for name, (y, height) in zip(states, boxes, strict=True)}

    def state_at(y):
        return next((name for name, (top, bottom) in spans.items() if top - 6 <= y <= bottom), "start")

    def ends(path):
        first = y = int(path.split()[1].partition("V")[0].partition("H")[0].partition("h")[0])
        for command, numbers in re.findall(r"([Vq])([-\d ]+)", path):
            y = int(numbers) if command == "V" else y + int(numbers.split()[3])
        return state_at(first), state_at(y)

    lines = [ends(found["d"]) for _, found in drawn.elements if found.get("class") == "line"]
    moves = [(name, target) for name, state in states.items() for target in state.values()]
    assert sorted(lines) == sorted([("start", "a"), *moves])


def test_the_text_of_a_spec_is_never_markup(tmp_path):
    files = site.build(hostile(tmp_path))
    pages = parse(files)
    assert pages.keys() == {"index.html", "rules.html", "rules_.html", "index_.html"}
    assert broken_links(files) == []
    for page in pages.values():
        assert ATTACK in page.text
        assert [tag for tag, _ in page.elements if tag in ("script", "img")] == ["script"]
        assert not [name for _, found in page.elements for name in found if name.startswith("on")]


def test_the_same_spec_gives_the_same_site_from_any_folder(tmp_path):
    (tmp_path / "elsewhere").mkdir()
    assert site.build(hostile(tmp_path)) == site.build(hostile(tmp_path / "elsewhere"))
