"""The tables of the manual say what the code does."""

import re

from sessionwire_server.daemon.config import OPTIONS
from sessionwire_server.surfaces import SURFACES
from tests.manual import ROOT


def table(page, heading):
    """The first table under a heading, by the code in its first column."""
    section = (ROOT / "docs" / page).read_text("utf-8").partition(f"## {heading}\n")[2]
    rows = re.search(r"^\|---.*\n((?:\|.*\n)+)", section, re.MULTILINE)[1].splitlines()
    cells = [[cell.strip() for cell in row.strip("|").split("|")] for row in rows]
    return {name.strip("`"): rest for name, *rest in cells}


def test_the_table_of_settings_has_each_flag_and_its_default():
    rows = table("server.md", "Settings")
    assert list(rows) == [option.flag for option in OPTIONS.values()]
    for option in OPTIONS.values():
        default, meaning = rows[option.flag]
        assert meaning.startswith(option.field.description.partition(" Default: ")[0])
        if option.default:
            assert default.removesuffix(" s") == f"`{option.default}`"
        elif not option.field.default_factory:
            assert "`" not in default


def test_the_table_of_surfaces():
    assert table("server.md", "Surfaces").keys() == SURFACES.keys()


def test_the_table_of_metrics(scripted):
    served = {
        name: kind
        for name, kind in re.findall(r"# TYPE (sessionwire_\w+) (\w+)", scripted.get("/metrics").text)
        if not name.endswith("_created")
    }
    assert {name: kind for name, (kind, _) in table("deploy.md", "Metrics").items()} == served


def test_the_table_of_what_is_inside_has_each_package():
    packages = (ROOT / "reference_server/sessionwire_server").glob("*/__init__.py")
    assert table("server.md", "Inside").keys() == {path.parent.name for path in packages}
