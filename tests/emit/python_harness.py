"""Generates a spec's Python package and imports it; draws random specs, and frames that nearly fit them."""

import importlib.util
import json
import sys
import uuid

from sessionwire.emit import render
from sessionwire.spec.shapes import Array, Map, Record, Ref, Tuple, Union


def write_package(spec, folder):
    for name, text in render(spec, "python").items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return next(folder.glob("*_protocol"))


def import_package(spec, folder):
    name = f"generated_{uuid.uuid4().hex}"
    found = importlib.util.spec_from_file_location(name, write_package(spec, folder) / "__init__.py")
    sys.modules[name] = package = importlib.util.module_from_spec(found)
    found.loader.exec_module(package)
    return package


def canonical(value):
    """Equal for equal JSON: `1.0` is `1`, and `true` is not."""
    return json.dumps(json.loads(json.dumps(value), parse_float=_number), sort_keys=True)


def _number(text):
    return int(float(text)) if float(text).is_integer() else float(text)


NAMES = [
    *(
        "a",
        "aB",
        "a_b",
        "a-b",
        "AB",
        "from",
        "class",
        "json",
        "copy",
        "list",
        "dict",
        "model_dump",
        "self",
        "l",
    ),
    *(
        "model_config",
        "_meta",
        "__proto__",
        "__class__",
        "1st",
        "",
        " ",
        "é",
        "名",
        'q"\\\n',
        "T0",
        "None",
        "str",
    ),
]
TEXTS = [
    "",
    "a",
    "ab",
    "abc",
    "é",
    "éé",
    "🙂",
    "\ud800",
    "a\udfff",
    "a\n",
    "٣",
    "3",
    "\ufffd",
    "\x00",
    "x",
    "y",
]
NUMBERS = [0, 1, -1, 2, 3, 1.0, 2.0, 0.5, 0.3, -0.0, 2**53 + 1, 10**30, 1e300]
ATOMS = [None, True, False, [], {}, [1], [True], {"a": 1}, *TEXTS, *NUMBERS]
PROSE = [
    '""" \\',
    'ends in a quote"',
    "a\rb\x00\u2028c \\N{x}",
    "{{ x }} {% y %}",
    "word " * 60,
    "class A(B):\n\n  x",
    "'",
]
LEAVES = [
    *(
        "string",
        "integer",
        "number",
        "boolean",
        "null",
        "any",
        "1",
        "true",
        "'x' | 'y'",
        "1 | true",
        "'|None]'",
    ),
    {"enum": [1, 2]},
    {"enum": ["a", None, 0, False]},
    {"enum": [0.5, [1], {"a": 1}]},
    {"type": "number", "const": 1},
    {"type": "integer", "minimum": 0, "exclusiveMaximum": 3, "default": 1},
    {"type": "integer", "maximum": 2**53},
    {"type": "number", "multipleOf": 0.1},
    {"type": "any", "minimum": 1, "maxLength": 1, "maxItems": 0},
    {"type": "string | integer", "minLength": 2},
    {"type": "string", "minBytes": 2, "maxBytes": 3},
    {"type": "string", "pattern": "^(\\d|a.?)$"},
    {"type": "string", "checks": ["size(self) < 2"]},
    {"type": "number", "checks": ["self + 0.5 > 1.0"]},
    {"type": "any[]", "uniqueItems": True},
    {"type": "map<integer>", "minProperties": 1},
]


def random_spec(rng, types=5):
    """A spec as data. A bare name refers only to an earlier type, so that any cycle is a legal one."""

    def expression(earlier, depth=0):
        form = rng.randrange(7) if depth < 2 else 0
        if form < 2:
            return rng.choice([*LEAVES[:8], *(f"T{n}" for n in range(earlier))])
        if form == 2:
            return f"({expression(earlier, depth + 1)} | {expression(earlier, depth + 1)})"
        one, two = expression(types, depth + 1), expression(earlier, depth + 1)
        return [f"{one}[]", f"map<{one}>", f"[{two}, {two}]", f"(events.e{rng.randrange(3)} | null)"][
            form - 3
        ]

    def record(depth, names=NAMES):
        fields = {
            name + rng.choice(["", "?"]): shape(types, depth + 1)
            for name in rng.sample(names, rng.randrange(4))
        }
        extras = [{}, {}, {"strict": True}, {"maxProperties": 4}, {"checks": ["size(self) != 3"]}]
        return {"fields": fields, "description": rng.choice(PROSE), **rng.choice(extras)}

    def tagged(depth):
        key = rng.choice(["kind", "myKind"])
        return {
            "discriminator": key,
            "variants": {tag: record(depth) for tag in rng.sample(["x", "y", "", True, 2], 2)},
        }

    def shape(earlier, depth):
        form = rng.randrange(8 if depth < 2 else 6)
        if form < 3:
            leaf = rng.choice(LEAVES)
            return leaf | {"description": rng.choice(PROSE)} if isinstance(leaf, dict) else leaf
        return expression(earlier) if form < 6 else record(depth) if form == 6 else tagged(depth)

    return {
        "sessionwire": 1,
        "name": "random",
        "version": "1",
        "types": {f"T{n}": shape(n, 0) for n in range(types)},
        "events": {f"e{n}": rng.choice([record, record, tagged])(0) for n in range(3)},
    }


def random_value(rng, spec, shape, depth=0):
    """Mostly of the right outline, with values that sit on the edges of what the shapes allow."""
    if depth > 8 or rng.random() < 0.03:
        return rng.choice(ATOMS)

    def draw(inner):
        return random_value(rng, spec, inner, depth + 1)

    match shape:
        case Ref():
            return draw(spec.named(shape.name).shape)
        case Union():
            return draw(rng.choice(shape.members))
        case Array():
            return [draw(shape.items) for _ in range(rng.randrange(3))]
        case Tuple():
            return [draw(item) for item in shape.items]
        case Map():
            return {rng.choice(TEXTS): draw(shape.values) for _ in range(rng.randrange(3))}
        case Record():
            unknown = (
                {rng.choice([*NAMES, "\ud800", "my_kind"]): rng.choice(ATOMS)} if rng.random() < 0.2 else {}
            )
            present = [one for one in shape.fields if rng.random() < (0.98 if one.required else 0.5)]
            return unknown | {one.name: draw(one.shape) for one in present}
    if "const" in shape.keywords:
        return shape.keywords["const"]
    by_kind = {
        "string": TEXTS,
        "integer": NUMBERS,
        "number": NUMBERS,
        "boolean": [True, False],
        "null": [None],
    }
    return rng.choice([*shape.keywords.get("enum", ())] * 9 + by_kind.get(shape.kind, ATOMS))
