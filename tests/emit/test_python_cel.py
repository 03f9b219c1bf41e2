import pytest

from sessionwire.emit import render
from tests.emit.python_harness import import_package
from tests.emit.typescript_harness import spec_from


def test_a_generated_package_runs_checks_as_the_judge_does(tmp_path):
    check = r"self.exists(e, string(e.on) == 'true' && e.id.matches(r'^\d$'))"
    fields = {"v": {"type": "any[]", "checks": [check]}}
    spec = spec_from(tmp_path, commands={"c": {"fields": fields}})
    package = import_package(spec, tmp_path)
    package.parse_command('{"type": "c", "v": [{}, {"on": true, "id": "3"}]}')
    with pytest.raises(ValueError, match="must satisfy"):
        package.parse_command('{"type": "c", "v": [{"on": true, "id": "٣"}]}')
    assert "regress" in render(spec, "python")["pyproject.toml"]
