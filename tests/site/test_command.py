import re
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sessionwire.cli import app
from tests.site.pages import Parsed, broken_links, write

SPEC = "sessionwire: 1\nname: tiny\nversion: 1\ncommands: {go: }\n"


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path / "project", {"tiny.yaml": SPEC}))


def docs(*arguments):
    return CliRunner().invoke(app, ["docs", "tiny.yaml", *arguments], catch_exceptions=False)


def built():
    files = (path for path in Path("site").rglob("*") if path.is_file())
    return {path.relative_to("site").as_posix(): path.read_text(encoding="utf-8") for path in files}


def test_a_second_build_removes_only_its_own_left_overs():
    write(
        Path(), {"tiny.yaml": SPEC + "capabilities: {extra: }", "site/CNAME": "mine", "site/a.html": "mine"}
    )
    assert docs().exit_code == 0
    assert {"index.html", "extra.html", "rules.html"} < built().keys()
    Path("tiny.yaml").write_text(SPEC)
    assert docs().exit_code == 0
    assert "extra.html" not in built()
    assert built()["CNAME"] == built()["a.html"] == "mine"


@pytest.mark.parametrize(
    ("change", "arguments", "says"),
    [
        ({"tiny.yaml": SPEC + "evnts:"}, [], "unknown key `evnts`"),
        ({"tiny.yaml": SPEC + "capabilities: {own: }", "site/own.html": "mine"}, [], "not written by"),
        (
            {"tiny.yaml": SPEC + "description: New.", "site/specs": "mine"},
            ["--also", "tiny.yaml"],
            "site/specs",
        ),
        ({}, ["--manual", "nowhere"], "nowhere/README.md is not a file"),
        ({}, ["--also", "tiny.yaml", "--also", "tiny.yaml"], "two specs are named `tiny`"),
        ({}, ["--out", "tiny.yaml"], "tiny.yaml"),
    ],
)
def test_a_failed_build_leaves_the_old_site_whole(change, arguments, says):
    docs()
    write(Path(), change)
    before = built()
    done = docs(*arguments)
    assert (done.exit_code, built()) == (2, before)
    assert says in done.stderr


def test_the_manual_follows_the_table_of_the_readme_and_omits_no_page():
    readme = (
        "# Tiny\n\nSee [b](docs/b.md).\n\n| Page |\n|---|\n| [z](docs/z.md) |\n| [b](./docs/b.md#bee) |\n"
    )
    write(Path(), {"README.md": readme, "docs/a b.md": "# Unlisted", "docs/z.md": "# Zed"})
    Path("docs/b.md").write_text("# Bee\r\n\r\n[go](../gen/docs/index.md#command-go)\r\n", encoding="utf-16")
    assert docs("--manual", ".").stderr == ""
    files = built()
    assert re.findall(r'<li><a href="manual/.*?>(.*?)<', files["index.html"]) == ["Zed", "Bee", "Unlisted"]
    assert "../protocol/index.html#command-go" in Parsed(files["manual/b.html"]).values("href")
    assert "protocol/rules.html" in files
    assert broken_links(files) == []
    assert 'class="group"' not in files["index.html"]

    write(Path(), {"README.md": readme.replace("| [b]", "\n## Insects\n\n| Page |\n|---|\n| [b]")})
    docs("--manual", ".")
    menu = re.findall(r'<li(?: class="group"|><a href="manual/.*?)>(.*?)<', built()["index.html"])
    assert menu == ["Tiny", "Zed", "Insects", "Bee", "More", "Unlisted"]


def test_a_manual_brings_its_own_files_and_nothing_from_outside():
    links = "[1](run.py) [2](../private.txt) [3](link.txt) [4](gone.md) [5](docs) [6](%00) [7](javascript:x)"
    images = "![8](logo.svg) ![9](https://example.invalid/badge.svg) <img src=x>\n\n<script>x</script>"
    write(Path(), {"README.md": f"{links}\n{images}", "run.py": "a = '<b>'", "logo.svg": "<svg/>"})
    Path("../private.txt").write_text("not for the site")
    Path("link.txt").symlink_to("../private.txt")
    done, files = docs("--manual", "."), built()
    assert (done.exit_code, done.stderr.count("warning: README.md: ")) == (0, 6)
    assert "a = '<b>'" in Parsed(files["files/run.py.html"]).text
    assert "not for the site" not in "".join(files.values())
    page = Parsed(files["index.html"])
    assert [source.partition(",")[0] for source in page.values("src")] == [
        "assets/site.js",
        "data:image/svg+xml;base64",
    ]
    assert "<script>x</script>" in page.text
    assert not [link for link in page.values("href") if link.startswith("javascript")]
    assert broken_links(files) == []
