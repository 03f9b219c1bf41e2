"""Draws frames that fit a spec or just miss it, and spells them in the many ways that JSON allows."""

import json
from collections import Counter, defaultdict

from sessionwire.spec.judge import MAX_DEPTH, Judge
from sessionwire.spec.shapes import Array, Map, Record, Ref, Tuple, Union
from tests.emit.agreement import pools

ATOMS = [None, True, False, *pools.CONTAINERS, *pools.TEXTS, *pools.NUMBERS, *pools.NUMBERS]
UNKNOWN_KEYS = [*pools.FIELD_NAMES, "\ud800", "\ue000", "my_kind", "result", "error", "method", "id"]
DAMAGE = [
    *[lambda text: text[:-1], lambda text: text + "x", lambda text: "\ufeff" + text, lambda text: text * 2],
    *[lambda text: f"[{text}]", lambda text: text[:-1] + ",}", lambda text: text.replace('"', "'")],
]
RAW_VALUES = ["NaN", "-Infinity", "1e400", "-1e999", "1e-999", "01", "1.", "-0", '"\t"', '"\\x"', '"\\/"']


class Frames:
    """The judge only steers the draw towards valid values. It labels nothing."""

    def __init__(self, rng, spec):
        self.rng = rng
        self.spec = spec
        self.judge = Judge(spec)
        self.tries = Counter()
        self.fitting = defaultdict(list)

    def text(self, side):
        rng = self.rng
        frame = self.value(rng.choice(list(self.spec.messages(side).values())).shape)
        text = self.spell(self.mutated(frame) if rng.random() < 0.35 else frame)
        roll = rng.random()
        if roll < 0.01:
            return rng.choice(DAMAGE)(text)
        if roll < 0.03 and text.startswith("{"):
            depth = MAX_DEPTH + rng.choice([-2, -1, 0, 0, 200, 2000])
            key, raw = "more", "[" * depth + "]" * depth
            if rng.random() < 0.5:  # A repeated key is allowed, and the last one counts.
                key, raw = rng.choice(["more", "more", *json.loads(text)]), rng.choice(RAW_VALUES)
            return f"{{{json.dumps(key)}:{raw},{text[1:]}"
        return text

    def atom(self, pool=ATOMS):
        return self.rng.choice(pools.HUGE_NUMBERS if self.rng.random() < 0.02 else pool)

    def value(self, shape, depth=0):
        if depth > 10:
            return None
        if not (shape.keywords or shape.checks) or self.rng.random() < 0.07:
            return self.outline(shape, depth)
        self.tries[id(shape)] += 1
        known = self.fitting[id(shape)]
        for _ in range(4 if self.tries[id(shape)] <= 12 and depth < 6 else 0):
            if self.judge.value(shape, value := self.outline(shape, depth)) is None:
                known.append(value)
                return value
        return self.rng.choice(known) if known and self.rng.random() < 0.9 else self.outline(shape, depth)

    def outline(self, shape, depth):
        rng = self.rng
        if "const" in shape.keywords or "enum" in shape.keywords:
            return rng.choice(shape.keywords.get("enum") or [shape.keywords["const"]])
        size = rng.randrange(4 if depth < 3 else 2 if depth < 5 else 1)
        match shape:
            case Ref():
                return self.value(self.spec.named(shape.name).shape, depth)
            case Union():
                return self.value(rng.choice(shape.members), depth)
            case Array():
                return [self.value(shape.items, depth + 1) for _ in range(size)]
            case Tuple():
                return [self.value(item, depth + 1) for item in shape.items]
            case Map():
                return {rng.choice(pools.TEXTS): self.value(shape.values, depth + 1) for _ in range(size)}
            case Record():
                more = 0 if shape.strict else rng.choice([0, 0, 0, 0, 1, 2])
                unknown = {rng.choice(UNKNOWN_KEYS): self.atom() for _ in range(more)}
                present = [one for one in shape.fields if one.required or (size and rng.random() < 0.7)]
                return unknown | {one.name: self.value(one.shape, depth + 1) for one in present}
        by_kind = {"string": pools.TEXTS, "number": pools.NUMBERS, "boolean": [True, False], "null": [None]}
        by_kind["integer"] = [number for number in pools.NUMBERS if number % 1 == 0]
        return self.atom(by_kind.get(shape.kind, ATOMS))

    def mutated(self, value):
        """A copy with one value somewhere replaced, removed or added."""
        rng = self.rng
        if isinstance(value, int) and value in (0, 1) and rng.random() < 0.5:
            return int(value) if isinstance(value, bool) else bool(value)
        if not isinstance(value, dict | list) or not value or rng.random() < 0.05:
            alike = pools.TEXTS if isinstance(value, str) else pools.NUMBERS
            return self.atom(rng.choice([alike, ATOMS, ATOMS, [None]]))
        copy, roll = value.copy(), rng.random()
        step = rng.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
        if roll < 0.12:
            del copy[step]
        elif roll < 0.24 and isinstance(copy, dict):
            copy[rng.choice(UNKNOWN_KEYS)] = self.atom()
        elif roll < 0.24:
            copy.append(copy[step])
        else:
            copy[step] = self.mutated(copy[step])
        return copy

    def spell(self, value):
        rng = self.rng
        if isinstance(value, dict):
            pairs = [f"{self.spell(key)}:{self.spell(item)}" for key, item in value.items()]
            rng.shuffle(pairs)
            return "{" + rng.choice([",", ", ", "\r\n\t,"]).join(pairs) + "}"
        if isinstance(value, list):
            return f"[{','.join(map(self.spell, value))}]"
        if type(value) is int and abs(value) < 2**53:
            return f"{value}{rng.choice(['', '', '', '', '.0', 'e0', '.00E+0'])}"
        has_half_a_pair = isinstance(value, str) and any("\ud800" <= char <= "\udfff" for char in value)
        return json.dumps(value, ensure_ascii=has_half_a_pair or rng.random() < 0.3)
