"""Where a spec comes from, the ways in which people save one, and the limits on its size."""

import json
from pathlib import Path

import pytest

from sessionwire.spec import load
from tests.spec.writing import HEADER, problems_of, spec_of, write_spec

CLEAN = (
    HEADER
    + """\
description: |
  Two
  línes 🙂
types:
  A: {fields: {x: string, y: integer}}
  B: {fields: {x: string, y: number}}
close_codes:
  4400: {name: bad}
"""
)
ANCHORED = CLEAN.replace("A: {fields: {", "A: {fields: &a {").replace(
    "x: string, y: number", "<<: *a, y: number"
)

SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a bom": CLEAN.encode("utf-16-be"),
    "utf-32": CLEAN.encode("utf-32"),
    "document marks": f"%YAML 1.2\n---\n{CLEAN}...\n".encode(),
    "an empty last document": f"---\n{CLEAN}---\n".encode(),
    "quoted numeric key": CLEAN.replace("4400", '"4400"').encode(),
    "anchor and merge key": ANCHORED.encode(),
    "extension keys": f"{CLEAN}x-note: [1]\n".encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, form):
    (tmp_path / "clean.yaml").write_bytes(CLEAN.encode())
    (tmp_path / "saved.yaml").write_bytes(SAVED[form])
    assert load(tmp_path / "saved.yaml") == load(tmp_path / "clean.yaml")


def test_another_encoding_is_refused_at_its_first_odd_byte(tmp_path):
    (tmp_path / "spec.yaml").write_bytes(f"{HEADER}description: café".encode("cp1252"))
    [problem] = problems_of(tmp_path / "spec.yaml")
    assert (problem.code, problem.at.line, problem.at.column) == ("bad-encoding", 4, 17)


def test_scalars_are_read_as_yaml_1_2(tmp_path):
    spec = spec_of(
        tmp_path, "types:\n  A: {enum: [on, no, 2026-01-01, 1:30, 010, 0o10, 1e3, 1_000, ~, True]}"
    )
    expected = ["on", "no", "2026-01-01", "1:30", 10, 8, 1000.0, "1_000", None, True]
    assert json.dumps(spec.types["A"].shape.keywords["enum"]) == json.dumps(expected)


def test_a_version_keeps_its_spelling(tmp_path):
    (tmp_path / "spec.yaml").write_text(HEADER.replace("1.0.0", "1.10"))
    assert load(tmp_path).version == "1.10"


def test_a_folder_is_merged(tmp_path):
    write_spec(tmp_path, "capabilities: {extra: {}}\ntypes: {A: {extends: B}}")
    for name, text in {
        "sub/b.yml": "capability: extra\ntypes: {B: {fields: {x: string}}}",
        ".git/c.yaml": "[",
    }.items():
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(text)
    spec = load(tmp_path)
    assert {name: one.capability for name, one in spec.types.items()} == {"A": None, "B": "extra"}
    assert spec.types["A"].shape.field("x")


@pytest.mark.parametrize("repeated", ["types: {A: string}", "transport: {}"])
def test_a_duplicate_across_files_names_both(tmp_path, repeated):
    first = write_spec(tmp_path, repeated, "a.yaml")
    (tmp_path / "b.yaml").write_text(repeated)
    [problem] = problems_of(tmp_path)
    assert (problem.code, problem.at.file) == ("duplicate-name", str(tmp_path / "b.yaml"))
    assert f"{first}:1:" in problem.message


def test_a_folder_does_not_shadow_a_bundled_name(tmp_path, monkeypatch):
    write_spec(tmp_path, "", "sessionwire/spec.yaml")
    monkeypatch.chdir(tmp_path)
    assert load("sessionwire").name == "sessionwire"
    assert load("./sessionwire").name == load(Path("sessionwire")).name == "demo"


def test_a_missing_spec(tmp_path):
    assert "did you mean `sessionwire`?" in problems_of("sesionwire")[0].message
    for source in (tmp_path, tmp_path / "gone.yaml", "", "a\0b", "n" * 5000):
        assert [problem.code for problem in problems_of(source)] == ["not-found"]


def doubling(count, step):
    return "\n".join(step.format(n=n, before=n - 1) for n in range(1, count))


OVERSIZED = {
    "alias bomb": ("x-0: &a0 [a]\n" + doubling(60, "x-{n}: &a{n} [*a{before}, *a{before}]"), "too-large"),
    "nested aliases": ("x-0: &a0 [a]\n" + doubling(200, "x-{n}: &a{n} [*a{before}]"), "too-deep"),
    "nesting": ("x-a: " + "[" * 100_000, "too-deep"),
    "bytes": ("#" * 2**22, "too-large"),
    "extends bomb": (
        "types:\n  T0: {fields: {}}\n"
        + doubling(60, "  T{n}: {{fields: {{a: {{extends: T{before}}}, b: {{extends: T{before}}}}}}}"),
        "too-large",
    ),
    "union bomb": (
        "events: {e: T39}\ntypes:\n  T0: {fields: {}}\n" + doubling(40, "  T{n}: T{before} | T{before}"),
        "too-large",
    ),
    "long extends chain": (
        "types:\n" + doubling(34, "  T{before}: {{extends: T{n}}}") + "\n  T33: {fields: {}}",
        "too-deep",
    ),
}


@pytest.mark.parametrize("kind", OVERSIZED)
def test_limits(tmp_path, kind):
    body, code = OVERSIZED[kind]
    assert [problem.code for problem in problems_of(write_spec(tmp_path, body))] == [code]
