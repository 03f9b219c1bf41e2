"""The examples in the manual's pages on shapes and on generating."""

import re
from pathlib import Path

import pytest

from tests.spec.writing import spec_of

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page, language):
    found = re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    assert found
    return found


@pytest.mark.parametrize("body", blocks("shapes.md", "yaml"), ids=lambda body: body.split()[0])
def test_each_spec_loads(tmp_path, body):
    spec = spec_of(tmp_path, body)
    assert spec.types or spec.commands or spec.close_codes or spec.contracts


@pytest.mark.parametrize("code", blocks("generate.md", "python"), ids=lambda code: code.split()[1])
def test_each_program_runs(code):
    exec(code, {})
