"""Generated Python gives the judge's verdict on every frame, and a round trip loses nothing."""

import json
import random

import jsonschema_rs
import pytest
import yaml
from pydantic import ValidationError

from sessionwire.emit.python.runtime._patterns import Matches
from sessionwire.spec import load
from sessionwire.spec.judge import Judge
from tests.emit.python_harness import canonical, import_package, random_spec, random_value


def compare(spec, package, side, rng, count):
    """Returns how many of the frames were valid."""
    judge, messages = Judge(spec), list(spec.messages(side).values())
    parse = package.parse_event if side == "server" else package.parse_command
    valid = 0
    for _ in range(count):
        text = json.dumps(random_value(rng, spec, rng.choice(messages).shape))
        frame = json.loads(text)
        try:
            model, refusal = parse(text), None
        except ValidationError as error:
            model, refusal = None, error
        verdict = judge.frame(side, frame)
        assert (refusal is None) == (verdict is None), ascii((text, verdict, refusal))
        if model is not None:
            assert canonical(json.loads(package.encode(model).encode())) == canonical(frame)
            valid += 1
    return valid


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_random_specs(tmp_path, seed):
    rng = random.Random(seed)
    (tmp_path / "spec.yaml").write_text(yaml.safe_dump(random_spec(rng), sort_keys=False))
    spec = load(tmp_path / "spec.yaml")
    assert 0 < compare(spec, import_package(spec, tmp_path), "server", rng, 300) < 300


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", ["sessionwire", "graphql-transport-ws"])
def test_bundled_specs(tmp_path, name):
    spec = load(name)
    package = import_package(spec, tmp_path)
    for side in ("client", "server"):
        assert 100 < compare(spec, package, side, random.Random(0), 1000) < 1000


PATTERNS = [
    *(r"^a$", r"^.$", r"^\d+$", r"^\w$", r"^\s$", r"^\S$", r"^[\s\d]$", r"^[^\S]$", r"\bb", r"^[$.]$"),
    *(r"^\p{Lu}$", r"^[\P{L}a]$", r"^\u{1F642}$", r"^(?<x>a)\k<x>$", r"(?<=a)b", r"^\cJ$", r"^[\]a-c]+$"),
]
SUBJECTS = [
    "",
    "a",
    "aa",
    "ab",
    "a b",
    "a\n",
    "\n",
    "\r",
    "\u2028",
    "\xa0",
    "\ufeff",
    "\x1c",
    "3",
    "٣",
    "é",
    "É",
    "🙂",
    "$",
    "]",
]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_patterns_are_ecma_262(pattern):
    validator = jsonschema_rs.Draft202012Validator({"pattern": pattern})
    compiled = Matches(pattern).compiled
    assert list(filter(compiled.search, SUBJECTS)) == list(filter(validator.is_valid, SUBJECTS)) != []
