"""Puts the same frames, as text, through generated Python, generated TypeScript and the schema files."""

import json
import random
import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import jsonschema_rs
import regress
from pydantic import ValidationError

from sessionwire.emit import render
from sessionwire.spec import Spec, load
from sessionwire.spec.judge import MAX_DEPTH, Judge
from sessionwire.spec.terms import SIDES
from tests import node
from tests.emit.agreement import pools
from tests.emit.agreement.frames import Frames
from tests.emit.agreement.specs import random_spec, save, within_json_schema
from tests.emit.python_harness import import_written
from tests.emit.typescript_harness import STRICTEST

NOT_JSON = object()
SCHEMA_FILES = {"client": "commands.json", "server": "events.json"}


@dataclass
class Case:
    name: str
    spec: Spec
    weakened: Spec
    """The spec without its checks and byte limits, which is all that a schema file promises."""
    frames: list

    @cached_property
    def files(self):
        targets = ("python", "typescript", "schema")
        return {f"{one}/{name}": text for one in targets for name, text in render(self.spec, one).items()}


@dataclass
class Tally:
    counts: Counter = field(default_factory=Counter)
    disagreements: list = field(default_factory=list)
    """Each is (who, what, case, side, text)."""


def draw(source, count, folder):
    """`source` is a seed, the name of a bundled spec, or "edges"."""
    if source == "edges":
        return edges(folder)
    rng = random.Random(source)
    if isinstance(source, str):
        spec = weakened = load(source)
    else:
        data, spec = random_spec(rng, folder / str(source))
        weakened = save(within_json_schema(data), folder / str(source), "weakened.yaml")
    frames = Frames(rng, spec)
    return Case(str(source), spec, weakened, [(side, frames.text(side)) for side in SIDES * (count // 2)])


def case_of(folder, shapes, values, types=None):
    """Each value, which is JSON text, under each shape."""
    commands = {f"c{n}": {"fields": {"v": shape}} for n, shape in enumerate(shapes)}
    data = {"sessionwire": 1, "name": "probe", "version": "1", "types": types or {}, "commands": commands}
    frames = [("client", f'{{"type": "{name}", "v": {value}}}') for name in commands for value in values]
    return Case("probe", save(data, folder), save(within_json_schema(data), folder), frames)


def edges(folder):
    """Every limit on every text or number. Random frames meet any one such pair too seldom."""
    values = {"string": pools.TEXTS, "integer": pools.NUMBERS + pools.HUGE_NUMBERS}
    values["number"] = values["integer"]
    shapes = [
        {"type": kind, key: limit}
        for kind in values
        for key, limits in pools.LIMITS["string" if kind == "string" else "number"].items()
        for limit in limits
    ]
    case = case_of(folder / "probe", shapes, [])
    case.frames = [
        ("client", json.dumps({"type": name, "v": value}))
        for name, shape in zip(case.spec.commands, shapes, strict=True)
        for value in values[shape["type"]]
    ]
    return case


def compare(cases, folder, tamper=None):
    """`tamper(path, text)` may rewrite a generated file, to plant a bug."""
    for case in cases:
        for name, text in case.files.items():
            path = folder / case.name / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(tamper(name, text) if tamper else text, encoding="utf-8")
    tally = Tally()
    for name, error in _compile(cases, folder):
        tally.disagreements.append(("tsc", "does not compile", name, "", error))
    frames = json.dumps({case.name: case.frames for case in cases})
    from_node = json.loads(
        node.run("node", Path(__file__).with_name("verdicts.mjs"), cwd=folder, input=frames)
    )
    for case in cases:
        referee = _Referee(case, folder / case.name, tally.counts)
        for (side, text), written in zip(case.frames, from_node[case.name], strict=True):
            faults = referee.faults(side, text, written)
            tally.disagreements += [
                (who, what, case.name, side, text) for who, what in faults.items() if what
            ]
    return tally


def _compile(cases, folder):
    """The errors, by case. tsc writes JavaScript in spite of them."""
    config = {
        "extends": f"./{cases[0].name}/typescript/tsconfig.json",
        "compilerOptions": {"rootDir": ".", "outDir": "dist", "declaration": False},
        "include": [f"{case.name}/typescript/src" for case in cases],
    }
    (folder / "tsconfig.json").write_text(json.dumps(config))
    (folder / "package.json").write_text('{"type": "module"}')
    try:
        node.tsc(*STRICTEST, cwd=folder)
    except AssertionError as failure:
        return re.findall(r"^([^/\n]+)/(typescript/.*)", str(failure), re.MULTILINE) or [("", str(failure))]
    return []


class _Referee:
    """Holds each of the three to the judge's verdict, and so to one another's."""

    def __init__(self, case, folder, counts):
        self.counts = counts
        self.judge, self.weaker_judge = Judge(case.spec), Judge(case.weakened)
        self.package = import_written(folder / "python")
        self.schemas = {side: _validator(folder / "schema" / name) for side, name in SCHEMA_FILES.items()}

    def faults(self, side, text, from_node):
        frame, rounded = _read(text), _read(text, parse_int=_as_javascript_reads)
        is_valid = self.accepts(self.judge, side, frame)
        is_rounded = frame != rounded
        valid_if_rounded = self.accepts(self.judge, side, rounded) if is_rounded else is_valid
        self.counts.update(frames=1, valid=is_valid, rounded=is_rounded, not_json=frame is NOT_JSON)
        self.counts.update(changed_by_rounding=valid_if_rounded != is_valid)
        try:
            in_python = _fault(is_valid, frame, self.python(side, text))
        except Exception as error:
            in_python = f"raised {error!a}"
        return {
            "python": in_python,
            "typescript": _fault(valid_if_rounded, rounded, from_node, parse_int=_as_javascript_reads),
            "schema": self.schema_fault(side, frame, is_valid),
        }

    def accepts(self, judge, side, frame):
        return frame is not NOT_JSON and judge.frame(side, frame) is None

    def python(self, side, text):
        parse = self.package.parse_command if side == "client" else self.package.parse_event
        try:
            model = parse(text)
        except ValidationError:
            return None
        return self.package.encode(model).encode()

    def schema_fault(self, side, frame, is_valid):
        if frame is NOT_JSON or not _is_within_bounds(frame):
            self.counts.update(beyond_bounds=frame is not NOT_JSON)
            return None  # Refused by a parser, before there is a value for a schema to look at.
        expected = is_valid or self.accepts(self.weaker_judge, side, frame)
        self.counts.update(beyond_schema=expected != is_valid)
        if self.schemas[side].is_valid(_as_utf8(frame)) != expected:
            return "refused a valid frame" if expected else "accepted an invalid frame"
        return None


def _fault(is_valid, frame, written, **options):
    if written is None:
        return "refused a valid frame" if is_valid else None
    if not is_valid:
        return "accepted an invalid frame"
    return None if _same(frame, _read(written, **options)) else f"wrote back {written!a}"


def _read(text, **options):
    try:
        return json.loads(text, parse_constant=int, **options)  # `int` refuses NaN and Infinity.
    except (ValueError, RecursionError):
        return NOT_JSON


def _as_javascript_reads(digits):
    return int(digits) if abs(int(digits)) <= 2**53 else float(digits)


def _same(a, b):
    """JSON's equality: `1.0` is `1`, and `true` is not."""
    if isinstance(a, dict):
        return isinstance(b, dict) and a.keys() == b.keys() and all(_same(a[key], b[key]) for key in a)
    if isinstance(a, list):
        return isinstance(b, list) and len(a) == len(b) and all(map(_same, a, b))
    return a == b and isinstance(a, bool) == isinstance(b, bool)


def _is_within_bounds(value, depth=0):
    if not isinstance(value, dict | list):
        return not isinstance(value, int | float) or abs(value) < 2**1024
    items = value.values() if isinstance(value, dict) else value
    return depth < MAX_DEPTH and all(_is_within_bounds(item, depth + 1) for item in items)


def _as_utf8(frame):
    """The validator takes only UTF-8, so a lone surrogate becomes a private-use character."""
    text = json.dumps(frame, ensure_ascii=False)
    return json.loads(re.sub("[\ud800-\udfff]", lambda half: chr(ord(half[0]) + 0x1000), text))


class _EcmaPattern:
    """`pattern` as JSON Schema defines it, where the validator's own takes `é` for a word character."""

    def __init__(self, schema, pattern, path):
        self.regex = regress.Regex(re.sub(r"\\([-#<])", r"[\1]", pattern), "u")

    def validate(self, value):
        if isinstance(value, str) and not self.regex.find(value):
            raise ValueError("no match")


def _validator(path):
    schema = json.loads(path.read_text(encoding="utf-8"))
    assert jsonschema_rs.meta.is_valid(schema)
    return jsonschema_rs.validator_for(schema, keywords={"pattern": _EcmaPattern})
