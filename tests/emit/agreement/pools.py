"""The names, texts, numbers and conditions that random specs and frames are drawn from."""

FIELD_NAMES = [
    *["a", "b", "aB", "a_b", "a-b", "AB", "from", "from_", "class", "json", "copy", "list", "dict", "self"],
    *["model_dump", "model_config", "_meta", "__proto__", "__class__", "__init__", "constructor", "toString"],
    *[
        "length",
        "value",
        "found",
        "None",
        "str",
        "on",
        "no",
        "l",
        "$ref",
        "1st",
        "0",
        "ready?",
        "kind",
        "Field",
    ],
    *["", " ", "é", "名", "🙂", 'q"\\\n', "*/", "${x}", "a && b", "a\u2028b"],
]
TYPE_NAMES = [
    *["Price", "price", "my-type", "my_type", "Field", "Any", "Literal", "BaseModel", "WireModel", "Number"],
    *["Command", "ServerEvent", "Record", "Array", "Error", "Promise", "Fault", "class", "undefined", "None"],
    *["list", "str", "MISSING", "TickEvent", "_hidden", "ValidationError", "Check", "Map", "Object"],
]
MESSAGE_NAMES = [
    *["tick", "Tick", "user_message", "user-message", "session/new", "__proto__", "constructor", "class"],
    *["2fa", "世界", "a b", '"*/', "on", "close", "a~b%#"],
]
TAG_KEYS = ["kind", "myKind", "is", "hasOwnProperty", "the tag"]
TAGS = ["x", "y", "X", "", "toString", "True", True, False, 2, -1, 0.5]
PROSE = [
    *['""" \\', 'ends in a quote"', "a\rb\x00\u2028c \\N{x}", "{{ x }} {% y %}", "word " * 60, "'"],
    *["class A(B):\n\n  x", "*/ throw 1; /* @ts-expect-error", "`${x}` | \u202e", "Plain words."],
]

TEXTS = [
    *["", "a", "b", "x", "y", "aa", "ab", "aab", "aba", "abc", "a b", "a-#", "é", "éb", "éé", "É", "\u03b1"],
    *["🙂", "🙂🙂", "e\u0301", "\ud800", "a\udfff", "a\n", "\r", "\u2028", "\xa0", "\ufeff", "\x85", "\x00"],
    *["٣", "3", "12", "\ufffd", "true", "__proto__", "$", "]", "<a"],
]
NUMBERS = [0, 1, -1, 2, 3, 4, 6, 0.5, 0.3, 0.35, -2.5, 0.1 + 0.2, -0.0, 1e-7, 1766651400000, 2**53]
HUGE_NUMBERS = [2**53 + 1, -(2**63), 2**63, 2**64 + 1, 10**30, 1e21, 3e22, 1e300, 10**400]
CONTAINERS = [[], {}, [1], [True], [1, 1], [1, True], [2, "a"], {"a": 1}, {"a": None, "b": [3]}]

PATTERNS = [
    *["^a$", "^.$", r"^\d+$", r"^\w$", r"^\s$", r"^\S$", r"^[\s\d]$", r"^[^\S]$", "^[$.]$", r"^[\]a-c]+$"],
    *[r"\bb", r"a\B", r"^\p{Lu}$", r"^[\P{L}a]$", r"^\p{Script=Greek}$", r"^\p{Currency_Symbol}$"],
    *[r"^\u{1F642}", r"^(?<x>a)\k<x>$", r"^(a)?\1b$", r"^(?:(a)|b)*\1$", "(?<=a)b", "(?<=^a+)b", "^(?!a)."],
    *[r"\cJ", r"^a\-\#", r"^(\d|a.?)$", "b|é", "^[+--a]", r"^\<a"],
]
LIMITS = {
    "string": {
        "minLength": [1, 2],
        "maxLength": [2, 3],
        "pattern": PATTERNS,
        "format": ["date-time", "email"],
        "minBytes": [1, 3],
        "maxBytes": [3, 4],
    },
    "number": {
        "minimum": [-1, 0, 0.5],
        "maximum": [3, 2.5, 2**53],
        "multipleOf": [0.1, 0.3, 0.5, 1.5, 2, 3],
        "exclusiveMinimum": [0, 0.3],
        "exclusiveMaximum": [3, 1e21],
    },
    "array": {"minItems": [1, 2], "maxItems": [2, 3], "uniqueItems": [True, True, False]},
    "object": {"minProperties": [1, 2], "maxProperties": [2, 4]},
}
CHOICES = [
    *[{"enum": [1, 2]}, {"enum": ["a", None, 0, False]}, {"enum": [0.5, [1], {"a": 1}]}, {"const": True}],
    *[{"type": "number", "const": 1}, {"type": "integer", "enum": [1.0, 2]}, {"const": {"__proto__": [1]}}],
    *[{"enum": PROSE[:3]}, {"type": "number", "enum": [0.5, 2], "minimum": 1}, {"const": None}],
]

# Conditions on a value `@`. Those on `any` suit every type, and tell an int from a double at any depth.
CONDITIONS = {
    "string": ["size(@) < 2", "@.startsWith('a')", "@ + 'b' != 'ab'", "@.matches('^.?$')", "@ >= 'b'"],
    "integer": ["@ % 2 == 0", "@ / 2 == 1", "@ * 4 > 3", "@ in [1, 2.0]", "string(@) != '3'"],
    "number": ["@ + 0.5 > 1.0", "@ / 2.0 != 1.5", "int(@) < 3", "@ > 1"],
    "array": ["size(@) != 1", "@.all(x, type(x) != double)", "@.exists(x, x == 1)", "@ + [1] != [1]"],
    "object": ["size(@) != 3", "'a' in @ || size(@) < 2", "@.all(k, type(@[k]) != int)"],
    "any": [
        *["type(@) != double", "type(@) != int", "@ != 1", "@ != null"],
        "type(@) != list || @.all(x, type(x) != int)",
        "type(@) != map || @.all(k, type(@[k]) != double)",
    ],
}
