"""Draws specs that use every part of docs/shapes.md, under names and texts that break generators."""

import json
from copy import deepcopy

import yaml

from sessionwire.spec import SpecError, load
from tests.emit.agreement import pools

SCALARS = ["string", "integer", "number", "boolean", "null", "any"]
LITERALS = ["1", "true", "('x' | 'y')", "(1 | true)", "'|None]'", "0.5"]
SCHEMA_FILE = {
    "$defs": {
        "Node": {
            "type": "object",
            "properties": {"next": {"$ref": "#/$defs/Node"}, "w": {"type": ["number", "null"]}},
            "required": ["w"],
            "additionalProperties": False,
        },
        "Both": {"allOf": [{"type": "integer", "minimum": 1}, {"maximum": 3}]},
        "Either": {"oneOf": [{"type": "array", "items": {"$ref": "#/$defs/Both"}}, {"const": "a"}]},
    }
}


def random_spec(rng, folder):
    """A spec as data, and loaded. A draw that the language refuses, such as an empty range, is redrawn."""
    for _ in range(50):
        data = _Author(rng).spec()
        try:
            return data, save(data, folder)
        except SpecError as error:
            refusal = error
    raise refusal


def save(data, folder, name="spec.yaml"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "other.json").write_text(json.dumps(SCHEMA_FILE))
    (folder / name).write_text(yaml.dump(data, Dumper=yaml.CSafeDumper, sort_keys=False))
    return load(folder / name)


def within_json_schema(data):
    """The spec without what JSON Schema cannot say. No field or type is ever named after these keys."""
    if not isinstance(data, dict):
        return data
    kept = {k: within_json_schema(v) for k, v in data.items() if k not in ("checks", "minBytes", "maxBytes")}
    return ({"maxLength": data["maxBytes"]} if "maxBytes" in data else {}) | kept


class _Author:
    """A bare name refers only to an earlier type, so that any cycle is a legal one."""

    def __init__(self, rng):
        self.rng = rng
        self.names = rng.sample(pools.TYPE_NAMES, 6)
        self.earlier = []
        self.bases = []
        self.jsonrpc = rng.random() < 0.25
        self.messages = [] if self.jsonrpc else ["events.first", "commands.first"]

    def spec(self):
        rng, types = self.rng, {}
        for name in self.names:
            types[name] = shape = rng.choice([self.shape, self.record, self.tagged, self.record])(0)
            self.earlier.append(name)
            if isinstance(shape, dict) and shape.keys() & {"fields", "variants"}:
                self.bases.append(name)
        tag = rng.choice(["type", "type", "op", "message-type", "valueOf"])
        return {
            "sessionwire": 1,
            "name": "random",
            "version": "1",
            "transport": {"envelope": "jsonrpc"} if self.jsonrpc else {"discriminator": tag},
            "types": types,
            "commands": self.side(),
            "events": self.side(),
            "close_codes": {4400: {"name": "bad-frame", "description": rng.choice(pools.PROSE)}},
        }

    def side(self):
        names = ["first", *self.rng.sample(pools.MESSAGE_NAMES, 2)]
        messages = {name: self.rng.choice([self.record, self.record, self.tagged])(0) for name in names}
        for name in self.rng.sample(names, 2 if self.jsonrpc else 0):
            messages[name]["result"] = self.shape(1)
        return messages

    def expression(self, depth=0, *, enclosed=False):
        rng = self.rng
        form = rng.randrange(7) if depth < 2 else 0
        if form < 2:
            named = self.names + self.messages if enclosed else self.earlier
            return rng.choice(rng.choice([SCALARS, SCALARS, LITERALS, named or SCALARS, named or SCALARS]))
        if form < 4:
            return f"({' | '.join(self.expression(depth + 1, enclosed=enclosed) for _ in range(form))})"
        if form == 4:
            return f"[{', '.join(self.expression(depth + 1) for _ in range(rng.randint(1, 2)))}]"
        inner = self.expression(depth + 1, enclosed=True)
        return f"{inner}[]" if form == 5 else f"map<{inner}>"

    def shape(self, depth):
        rng = self.rng
        forms = [self.expression] * 3 + [self.limited] * 4 + [self.checked, self.choice]
        form = rng.choice(forms + [self.record, self.tagged, self.imported] * (depth < 2))
        return form(depth) if form in (self.record, self.tagged) else form()

    def choice(self):
        return deepcopy(self.rng.choice(pools.CHOICES)) | self.notes()

    def imported(self):
        return {"$ref": f"other.json#/$defs/{self.rng.choice(list(SCHEMA_FILE['$defs']))}"}

    def checked(self):
        return {"type": self.expression(), "checks": [self.check("any")]}

    def limited(self):
        rng = self.rng
        kind = rng.choice(["string", "string", "integer", "number", "array", "object"])
        inner = self.expression(1, enclosed=True)
        exact = {"array": f"{inner}[]", "object": f"map<{inner}>"}.get(kind, kind)
        shape = {"type": rng.choice([exact] * 4 + ["any", f"{exact} | {self.expression(1)}"])}
        limits = pools.LIMITS["number" if kind == "integer" else kind]
        shape |= {key: rng.choice(limits[key]) for key in rng.sample(list(limits), rng.randint(1, 2))}
        if kind == "string" and rng.random() < 0.3:
            shape = {"type": exact, "pattern": rng.choice(pools.PATTERNS)}
        if rng.random() < 0.25:
            shape["checks"] = [self.check(kind if shape["type"] == exact else "any")]
        return shape | self.notes()

    def check(self, kind):
        expr = self.rng.choice(pools.CONDITIONS[kind]).replace("@", "self")
        return self.rng.choice([expr, {"expr": expr, "message": self.rng.choice(pools.PROSE)}])

    def notes(self):
        key = self.rng.choice(["description", "description", "deprecated", "title", None, None])
        return {key: self.rng.choice(pools.PROSE)} if key else {}

    def record(self, depth):
        rng, fields = self.rng, {}
        for name in rng.sample(pools.FIELD_NAMES, rng.randrange(4 if depth else 5)):
            is_optional = rng.random() < 0.5
            shape = self.shape(depth + 1)
            if is_optional and rng.random() < 0.2:
                shape = rng.choice([self.expression(1, enclosed=True), {"type": "integer", "default": 1}])
            fields[name + "?" * name.endswith("?") + "?" * is_optional] = shape
        record = {"fields": fields, **self.notes()}
        if self.bases and rng.random() < 0.15:
            record["extends"] = rng.sample(self.bases, rng.randint(1, min(2, len(self.bases))))
        extra = rng.choice([None] * 4 + ["strict", "strict", "maxProperties", "checks", "pair"])
        if extra == "pair":
            fields |= {"lo": rng.choice(["number", "integer", "any", "number | integer"]), "hi?": "number"}
            return record | {"checks": ["!has(self.hi) || self.lo <= self.hi || type(self.lo) == int"]}
        choices = {"strict": True, "maxProperties": 5, "checks": [self.check("object")]}
        return record | ({extra: choices[extra]} if extra else {})

    def tagged(self, depth):
        rng = self.rng
        forms = [self.record] * 5 + [self.tagged] * (depth < 1)
        variants = {tag: rng.choice(forms)(depth + 1) for tag in rng.sample(pools.TAGS, rng.randint(1, 3))}
        shared = {"fields": {"shared?": self.shape(2)}} if rng.random() < 0.3 else {}
        return {"discriminator": rng.choice(pools.TAG_KEYS), "variants": variants, **shared}
