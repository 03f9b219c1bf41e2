"""Shapes with values that fit and values that do not. Each becomes the field `v` of its own command."""

from typing import Any, NamedTuple


class At(NamedTuple):
    """An invalid value whose fault lies deeper than the value itself."""

    value: Any
    path: list


TYPES = {
    "Tree": {"fields": {"n": "integer", "kids?": "Tree[]"}},
    "Json": "string | number | Json[] | map<Json>",
    "Left": {"fields": {"next?": "Overlap", "left": "boolean"}},
    "Right": {"fields": {"next?": "Overlap", "right": "boolean"}},
    "Overlap": "Left | Right",
    "Name": {"type": "string", "minLength": 2},
    "Weights": {"fields": {"w": "number", "rest?": "Weights[]"}},
    "Figure": {
        "discriminator": "kind",
        "variants": {"dot": {"fields": {}}, "line": {"fields": {"length": "number"}}},
    },
    **{
        name: {"fields": {"x": "integer"}}
        for name in (
            *("Record", "Array", "Object", "Error", "Map", "Fault", "Command", "ServerEvent", "Number"),
            *("ValidationError", "class", "undefined", "globalThis", "tree", "a-b", "a_b", "Integer"),
        )
    },
}
AWKWARD_FIELDS = [
    *("__proto__", "constructor", "toString", "class", "a-b", "a b", "1st", "é", "length", "value"),
    *('a"b', "a\\b", "a && b", "*/", "a\u2028b", "${x}", "found", "new"),
]


def _fields(**fields):
    return {"fields": fields}


def _check(expr, shape="any"):
    return {"type": shape, "checks": [{"expr": expr, "message": "is */ wrong"}]}


CASES = {
    "integer": ("integer", [0, -3, 1.0, 1e21, 2**53], [1.5, "1", True, None, []]),
    "number": ("number", [0, 1.5, -0.0], ["1", False, None]),
    "boolean": ("boolean", [True, False], [0, "true", None]),
    "null": ("null", [None], [0, "", False]),
    "any": ("any", [None, 0, {}, []], []),
    "absent": (
        {"fields": {"a?": "string", "b": "string | null", "c": "any"}},
        [{"b": None, "c": None}, {"a": "", "b": "", "c": 0, "more": 1}],
        [At({"a": None, "b": "", "c": 0}, ["a"]), At({"c": 0}, ["b"]), At({"b": ""}, ["c"]), [], None],
    ),
    "strict": (
        {"strict": True, "fields": {"a?": "integer"}},
        [{}, {"a": 1}],
        [At({key: 1}, [key]) for key in ("b", "__proto__", "constructor", "")],
    ),
    "empty": ({"strict": True, "fields": {}}, [{}], [At({"a": 1}, ["a"]), []]),
    "length": (
        {"type": "string", "minLength": 2, "maxLength": 3},
        ["ab", "😀😀😀", "e\u0301", "\ud800a", "\udc00\ud800\ud800"],
        ["😀", "abcd", "😀😀😀😀", ""],
    ),
    "filled": ({"type": "string", "minLength": 1}, [" "], [""]),
    "bytes": (
        {"type": "string", "minBytes": 3, "maxBytes": 4},
        ["abc", "😀", "éé", "€a", "\ud800"],
        ["é", "😀a", "€é", "\ud800\ud800"],
    ),
    "anchored": ({"type": "string", "pattern": r"^\d+\w$"}, ["12a"], ["12a\n", "٣a", "1é", "x\n1a"]),
    "unanchored": ({"type": "string", "pattern": "b/[/]"}, ["ab//c"], ["b/"]),
    "astral": ({"type": "string", "pattern": r"^.\p{Lu}$"}, ["😀É"], ["😀é", "abC"]),
    "escapes": ({"type": "string", "pattern": r'^a\-\#["\-] && \.$'}, ['a-#" && .'], ["a-#x && ."]),
    "hyphen": ({"type": "string", "pattern": r"^[\w.-]+$"}, ["a-b.c"], ["a/b"]),
    "lookahead": ({"type": "string", "pattern": r"^(?!x)(?<n>[a-z]){2}$"}, ["ax"], ["xa"]),
    "range": ({"type": "number", "minimum": -1, "exclusiveMaximum": 2.5}, [-1, 2.49], [-1.01, 2.5]),
    "range2": ({"type": "integer", "exclusiveMinimum": 0, "maximum": 0o7}, [1, 7], [0, 8]),
    "zero": ({"type": "integer", "minimum": 0, "maximum": 0}, [0], [-1, 1]),
    "multiple": ({"type": "number", "multipleOf": 0.1}, [0, 0.3, -0.7, 5, 1e21], [0.35, 0.1 + 0.2]),
    "multiple2": ({"type": "number", "multipleOf": 3}, [0, 9, -6.0, 3e20], [1, 4.5, 1e20]),
    "tuple": ("[string, integer]", [["a", 1]], [["a"], ["a", 1, 1], At([1, 1], [0]), {"0": "a", "1": 1}]),
    "map": ("map<integer[]>", [{}, {"__proto__": [1]}], [At({"__proto__": ["x"]}, ["__proto__", 0]), []]),
    "counted": (
        {"type": "map<any>", "minProperties": 1, "maxProperties": 1},
        [{"a": None}],
        [{}, {"a": 1, "b": 1}],
    ),
    "grid": ("integer[][]", [[], [[], [1]]], [At([[1], [2, "x"]], [1, 1])]),
    "items": ({"type": "any[]", "minItems": 1, "maxItems": 2}, [[1], [1, 1]], [[], [1, 2, 3]]),
    "unique": (
        {"type": "any[]", "uniqueItems": True},
        [[1, True, "1", [1], {"1": 1}, None, "null"], [0, False], [[1, 2], [2, 1], "1,2"]],
        [[1, 1.0], [0, -0.0], [{"a": 1, "b": [2]}, {"b": [2.0], "a": 1}]],
    ),
    "repeats": ({"type": "any[]", "uniqueItems": False}, [[1, 1]], [1]),
    "enum": ({"enum": [1, "a", None]}, [1, 1.0, "a", None], [True, "1", 0, [1]]),
    "true": ({"const": True}, [True], [1, "true"]),
    "deep": (
        {"enum": [{"__proto__": [1, {"b": None}], "z": 0}, [], "x"]},
        [{"z": 0.0, "__proto__": [1, {"b": None}]}, [], "x"],
        [{"z": 0}, {}, {"z": False, "__proto__": [1, {"b": None}]}, [[]]],
    ),
    "limits_by_kind": (
        {"type": "string | integer | string[] | null", "maxLength": 1, "minimum": 5, "maxItems": 1},
        ["a", 5, ["abc"], None],
        ["ab", 4, ["a", "b"], 5.5],
    ),
    "narrowed": ({"type": "Name", "maxLength": 3}, ["ab"], ["a", "abcd", 1]),
    "narrowed2": ({"type": "Name", "enum": ["ab", "cd"]}, ["ab"], ["ef", 1]),
    "overlapping": ("integer | number | 'a' | string", [1, 1.5, "b"], [None]),
    "nullable": ("Tree | null", [None, {"n": 1}], [At({"n": "x"}, ["n"]), 3]),
    "tree": ("Tree", [{"n": 1, "kids": [{"n": 2}]}], [At({"n": 1, "kids": [{}]}, ["kids", 0, "n"])]),
    "json": ("Json", [{"a": [1, {"b": "c"}]}], [At({"a": [1, None]}, ["a", 1]), True]),
    "overlap": ("Overlap", [{"right": True, "next": {"left": True}}], [1]),
    "tagged": (
        "Figure",
        [{"kind": "dot"}, {"kind": "line", "length": 1}],
        [At({"kind": "line"}, ["length"]), At({"kind": "toString"}, ["kind"]), At({}, ["kind"]), None],
    ),
    "message": ("events.pong", [{"type": "pong"}], [At({"type": "ping"}, ["type"])]),
    **{
        f"type {name}": (name, [{"x": 1}], [At({}, ["x"])])
        for name in TYPES
        if TYPES[name] == _fields(x="integer")
    },
    **{
        f"field {number}": (
            _fields(must={"strict": True, "fields": {name: "any"}}, may={"fields": {f"{name}?": "integer"}}),
            [{"must": {name: None}, "may": {}}, {"must": {name: 1}, "may": {name: 1}}],
            [
                At({"must": {}, "may": {}}, ["must", name]),
                At({"must": {name: 1}, "may": {name: ""}}, ["may", name]),
            ],
        )
        for number, name in enumerate(AWKWARD_FIELDS)
    },
    **{
        name: ({"const": name}, [name], ["other"])
        for name in ("__proto__", "constructor", "a_b", "a-b", "aB", "2fa", "$/é", "世界", '"*/')
    },
    "cel or": (
        _check("self.side == 'bid' || self.cents > 0", "map<any>"),
        [{"side": "bid"}, {"cents": 1}, {"side": "ask", "cents": 0.5}],
        [{"side": "ask", "cents": 0}, {"side": "ask"}, {"side": "ask", "cents": "1"}],
    ),
    "cel size": (_check("size(self) == 2 && self.size() == 2"), ["😀é", [1, 2], {"a": 1, "b": 2}], ["😀", 2]),
    "cel int": (_check("self / 2 == 1", "integer"), [2, 3, 3.0], [4, 1]),
    "cel double": (_check("self / 2.0 == 1.5", "number"), [3, 3.0], [2]),
    "cel mixed": (_check("self / 2 == 1", "number | string"), [], [2, 2.0]),
    "cel typed": (
        _check("self.rest.all(r, r.w * 2.0 < self.w)", "Weights"),
        [{"w": 3, "rest": [{"w": 1}]}],
        [{"w": 3, "rest": [{"w": 2}]}, {"w": 1}],
    ),
    "cel parts": (
        _check("self[0] % 2 == 1 && self[1].a + 0.5 == 1.5", "[integer, map<number | null>]"),
        [[1.0, {"a": 1, "b": None}]],
        [[2, {"a": 1}], [1, {"a": None}]],
    ),
    "cel has": (_check("has(self.constructor) || 'toString' in self"), [{"constructor": None}], [{}, 1]),
    "cel not boolean": (_check("self"), [True], [1, "true", False]),
}
