"""A spec that is exported as AsyncAPI and imported again accepts and refuses the same frames."""

import random
from pathlib import Path

import pytest

from sessionwire.emit import render
from sessionwire.spec import load
from sessionwire.spec.importing import import_file
from sessionwire.spec.judge import Judge
from sessionwire.spec.read.sources import bundled
from sessionwire.spec.terms import SIDES
from tests.emit.agreement.frames import Frames
from tests.emit.agreement.specs import random_spec

SOURCES = {**bundled(), "hostile": Path(__file__).parent / "hostile.yaml"}
SOURCES["shop"] = Path(__file__).parents[1] / "endpoints/shop"


def round_trip(spec, folder, rng, frames):
    path = folder / "asyncapi.json"
    path.write_text(render(spec, "asyncapi")["asyncapi.json"], encoding="utf-8", errors="backslashreplace")
    imported = import_file(path)
    assert {note.code for note in imported.notes} <= {"left-out"}
    assert imported.spec.transport == spec.transport
    before, after = Judge(spec), Judge(imported.spec)
    verdicts, draw = set(), Frames(rng, spec)
    for side in SIDES:
        messages = list(spec.messages(side).values())
        assert list(imported.spec.messages(side)) == [message.name for message in messages]
        for message in rng.choices(messages, k=frames) if messages else ():
            frame = draw.value(message.shape)
            frame = draw.mutated(frame) if rng.random() < 0.3 else frame
            verdicts.add(valid := before.frame(side, frame) is None)
            assert (after.frame(side, frame) is None) == valid, frame
            again = imported.spec.messages(side)[message.name]
            assert (again.effect, again.unpack) == (message.effect, message.unpack)
            if message.result:
                result = draw.value(message.result)
                assert bool(before.value(message.result, result)) == bool(after.value(again.result, result))
    assert verdicts == {True, False}
    return imported.spec


@pytest.mark.parametrize("name", SOURCES)
def test_each_spec(tmp_path, name):
    for spec in load(SOURCES[name]).endpoints:
        again = round_trip(spec, tmp_path, random.Random(0), frames=400)
        assert (again.name, again.version, again.description) == (spec.name, spec.version, spec.description)
        assert {code: one.retry for code, one in again.close_codes.items()} == {
            code: one.retry for code, one in spec.close_codes.items()
        }


@pytest.mark.parametrize("seed", range(15))
def test_random_specs(tmp_path, seed):
    rng = random.Random(seed)
    round_trip(random_spec(rng, tmp_path)[1], tmp_path, rng, frames=200)
