import json
import re

import pytest

from sessionwire.emit import typescript
from sessionwire.spec import SpecError
from sessionwire.spec.cel import syntax as cel_syntax
from sessionwire.spec.cel.syntax import Call, Constant, Name, Operation, Select
from sessionwire.spec.judge import Judge
from tests.emit.typescript_harness import build, spec_from, verdicts

VALUES = [
    *(None, True, False, 0, 2, -7, 2**53, 2.5, -0.5, 1e-7),
    *("", "a", "A\r", "12", "1e3", "é٣", "\uffff", "😀", "\ud83d", "a b"),
    *([], [2], [2.5, "a"], ["a", 2], [[2]], {}, {"a": 2}, {"a": None, "é": {"a": 1}}),
]
EXPRESSIONS = [
    *(f"A {operator} B" for operator in ("==", "!=", "<", "<=", ">", ">=", "in", "&&", "||")),
    *(f"A {operator} B {test}" for operator in "+-*/%" for test in ("== A", "> 1", "< 0")),
    *("A + B == B + A", "A[B] == 2", "!A", "-A == 7", "-A == 0.5", "A ? B : !B", "A - B - 1 == -1 * 1"),
    *("A.a == 2 || B", "B && A.a == 2", "has(A.a)", "has(A['é'].a)", "size(A) < size(B)", "A.size() == 1"),
    *("A.contains(B)", "A.startsWith(B)", "A.endsWith(B)", "chars(A) == 1", "dyn(A) == B"),
    *(f"A.{macro}(x, x > B)" for macro in ("all", "exists", "exists_one")),
    *("A.filter(x, x != B) == []", "A.map(x, [x]) == [[B]]", "A.map(x, x == B, 1).size() == 1"),
    *("A.all(self, self == 2)", "A.exists(x, B.exists(y, x == y))", "A.all(x, x)"),
    *(
        "type(A) != 'int'",
        "type(type(A)) == type && B",
        "A in {1: 1, 2: 2, true: 3}",
        "{A: 1, B: 2}.size() == 2",
    ),
    *("string(A) == 'true'", "A < 0.0 / 0.0 || B", "A != 9007199254740993", "matches(A, '[[:alpha:]]')"),
    *(f"A.matches(r'{pattern}')" for pattern in (r"(?i:É)\PL", r"^[^\W\d]", r"(?m)a$", r"^\pC$")),
    *("int(A) == B", "int(A) < 0", "double(A) > 1", "double(A) == B", "string(A) == B"),
    *("string(A) in ['2', '2.5', '0.0000001', '-7']", "type(A) == type(B)", "type(A) == string"),
    *("type(A) in [int, double, null_type]", "type(A) == map || type(A) == list", "type(A) == bool"),
    *("{'a': B} == A", "{A: 1}[B] == 1", "A in [2.0, 0x0c, r'a', '\\x31\\062', '''\\u00e9٣''']"),
    *(f"A.matches(r'{pattern}')" for pattern in (r"^\w\d?$", "^A.$", "(?i)^a", r"a\b", r"\A\S\z", r"[\s/]")),
]


def test_each_expression_is_true_false_or_an_error_just_as_in_python(tmp_path):
    """An error refuses both a check and its negation, which tells it from false."""
    checks = {}
    for text in EXPRESSIONS:
        expr = re.sub(r"(?<![\\^])\b[AB]\b", lambda name: f"self.{name[0].lower()}", text)
        checks |= {text: expr, f"not {text}": f"!({expr})"}
    commands = {
        name: {"fields": {"v": {"type": "map<any>", "checks": [{"expr": expr}]}}}
        for name, expr in checks.items()
    }
    spec = spec_from(tmp_path, commands=commands)
    frames = [
        {"type": name, "v": {"a": a, "b": b}}
        for name, expr in checks.items()
        for a in VALUES
        for b in (VALUES if "self.b" in expr else [None])
    ]
    found = verdicts(build(spec, tmp_path), (("client", json.dumps(frame)) for frame in frames))
    judge = Judge(spec)
    pairs = list(zip(frames, found, strict=True))
    assert [(f, got) for f, got in pairs if (got is None) != (judge.frame("client", f) is None)] == []
    assert {frame["type"] for frame, got in pairs if got is None} >= set(EXPRESSIONS)


def test_timestamps_compare_just_as_in_python(tmp_path):
    times = [
        "00:00Z",
        "00:00.5Z",
        "00:00.50Z",
        "00:00.500000001Z",
        "00:00+01:00",
        "00:00+25:00",
        "00:00",
        "61:00Z",
        "00:60Z",
    ]
    values = [*(f"2026-03-01T09:{time}" for time in times), "2026-02-30T09:00:00Z", "", None, 1, 2**40]
    expr = "timestamp(self.a) >= timestamp(self.b)"
    spec = spec_from(tmp_path, commands={"c": {"fields": {"v": {"type": "map<any>", "checks": [expr]}}}})
    frames = [{"type": "c", "v": {"a": a, "b": b}} for a in values for b in values]
    found = verdicts(build(spec, tmp_path), (("client", json.dumps(frame)) for frame in frames))
    judge = Judge(spec)
    assert [got is None for got in found] == [judge.frame("client", frame) is None for frame in frames]
    assert None in found


@pytest.mark.parametrize(
    ("expr", "cause"),
    [
        ("timestamp(self) > 0", "can only be compared with another"),
        ("duration(self) > duration('1s')", "`duration` is not a supported function"),
        ("self.startswith('a')", "did you mean `startsWith`"),
        ("self.contains()", "does not take these arguments"),
        ("self == slef", "unknown name `slef`"),
        ("self.matches(self)", "must be a string literal"),
        ("self.matches('(?=a)')", "not an RE2 regular expression"),
        ("self.matches(r'[a-\\d]')", "not an RE2 regular expression"),
        ("size(self) == 1u", "unsigned"),
    ],
)
def test_what_cannot_be_compiled_is_a_located_error(expr, cause, tmp_path):
    with pytest.raises(SpecError) as raised:
        typescript.emit(spec_from(tmp_path, types={"T": {"type": "string", "checks": [{"expr": expr}]}}))
    [problem] = raised.value.problems
    assert cause in problem.message
    assert json.dumps(expr) in problem.at.source_line


def test_the_tree_follows_precedence():
    size = Call("size", (), Select(Name("a"), "b"))
    total = Operation("+", (Constant(1), Operation("*", (Operation("-", (Name("c"),)), Constant(2.0)))))
    assert cel_syntax.parse("a.b.size() < 1 + -c * 2.0 // why") == Operation("<", (size, total))


@pytest.mark.parametrize(
    "text", ["", "a +", "a b", "'a", "'\\q'", "a.in", "f(a", "(" * 999, "a" + ".b" * 999]
)
def test_bad_syntax_says_where(text):
    with pytest.raises(cel_syntax.CelSyntaxError, match=r"at character \d"):
        cel_syntax.parse(text)
