"""The examples in the manual's pages on shapes and on generating."""

import pytest
import yaml

from tests.manual import ROOT, blocks
from tests.spec.writing import spec_of


@pytest.mark.parametrize("body", blocks("shapes.md", "yaml"), ids=lambda body: body.split()[0])
def test_each_spec_loads(tmp_path, body):
    spec = spec_of(tmp_path, body).endpoints[-1]
    assert spec.types or spec.commands or spec.close_codes or spec.contracts


@pytest.mark.parametrize("code", blocks("generate.md", "python"), ids=lambda code: code.split()[1])
def test_each_program_runs(code):
    exec(code, {})


def test_the_readmes_rule_is_the_specs_own():
    ((rule_id, rule),) = yaml.safe_load(blocks("../README.md", "yaml")[0]).items()
    assert (
        yaml.safe_load((ROOT / "spec/sessionwire/core/rules/queue.yaml").read_text())["rules"][rule_id]
        == rule
    )
