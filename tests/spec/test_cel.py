"""The evaluator gives what CEL's definition says, and refuses the rest on loading."""

from random import Random

import pytest

from sessionwire.spec import SpecError
from sessionwire.spec.cel.syntax import MAX_DEPTH
from sessionwire.spec.expressions import FUNCTIONS, EvaluationError, Expr, Template

SCOPE = {
    "frames": [{"type": "started"}, {"type": "said", "text": "hi"}],
    "one": 1,
    "yes": True,
    "half": "a\ud83d",
    "keyed": {"a\ud83d": 1},
    "huge": 10**400,
    "list": [3],
}
NOON = "timestamp('2031-05-04T12:00:00Z')"

VALUES = {
    # Errors are absorbed when another operand decides.
    "frames.exists(e, e.text == 'hi')": True,
    "frames.all(e, e.text == 'bye')": False,
    "[7, true].exists(x, x)": True,
    "frames[0].text == 'hi' || 1 / 0 == 1 || yes": True,
    "one && !yes": False,
    # Macros.
    "frames.filter(e, has(e.text)).map(e, e.text)": ["hi"],
    "[1, 2, 3].map(n, n != 2, n * n)": [1, 9],
    "[[1, 2], [3]].map(one, one.map(one, one + 1)) + [[one]]": [[2, 3], [4], [1]],
    "[[1, 1].exists_one(n, n == 1), {'a': 0}.exists_one(k, k == 'a')]": [False, True],
    # A bool is not a number, though it is in Python.
    "[yes == one, [yes] == [1], yes in [1], one == true, one in {true: 0}]": [False] * 5,
    "{true: 'a', 1: 'b'}.map(k, k)": [True, 1],
    "[1, true, 1.0, 'a', 'a'].distinct()": [1, True, "a"],
    # Numbers.
    "[1 == 1.0, 2u > 1.5, [0.0 / 0.0] == [0.0 / 0.0], huge > 1.0]": [True, True, False, True],
    "[-7 / 2, -7 % 2, 7 / -2, -9223372036854775808 + 1]": [-3, -1, -3, 1 - 2**63],
    "[['a', 'b'][1.0], {2: 'c'}[2.0]]": ["b", "c"],
    "[min(3, 1.5), max([1, 4]), ['b', 'a'].min()]": [1.5, 4, "a"],
    "uint(one) + 1u": 2,
    # Conversions and types.
    "[true, 2.0, 1e-7, -1.0 / 0.0, 3u, b'\\xc3\\xa9'].map(x, string(x))": [
        *("true", "2", "0.0000001", "-inf", "3", "é")
    ],
    "[bool('False'), int('-12'), int(-2.9), double('.5'), size(bytes('é'))]": [False, -12, -2, 0.5, 2],
    "[type(one) == int, type(one) == 'int', type(null) == null_type]": [True, False, True],
    "type(huge)": "double",
    "list[0]": 3,
    "{'a-b': 1}.`a-b`": 1,
    # Time.
    f"string({NOON} + duration('1h0.5s'))": "2031-05-04T13:00:00.5Z",
    f"string(timestamp('2031-05-04T13:00:00.000000001+02:00') - {NOON})": "-3599.999999999s",
    f"[{NOON}.getHours('-03:30'), {NOON}.getDayOfWeek(), duration('-90m').getHours()]": [8, 0, -1],
    # Extensions.
    "'ÉCOLE'.lowerAscii() + 'é😀x'.upperAscii()": "Écoleé😀X",
    "['😀ab😀'.indexOf('😀', 1), 'ab'.indexOf('c'), 'ab'.indexOf('', 2)]": [3, -1, 2],
    "['😀abc'.substring(1), '😀abc'.substring(0, 2)]": ["abc", "😀a"],
    "['a.a.a'.replace('.', ''), 'a.a.a'.replace('.', '', 1)]": ["aaa", "aa.a"],
    "['a,b,c'.split(',', 2), 'abc'.split(''), 'abc'.split('', 2)]": [["a", "b,c"], list("abc"), ["a", "bc"]],
    "[[1, [2]], 'ab', []].flatten()": [1, [2], "ab"],
    "[[1, [2]]].flatten(5)": [1, 2],
    "[5, 6, 7].slice(1, 3)": [6, 7],
    "' \\x1fa\\u3000'.trim()": "\x1fa",
    # Half a surrogate pair reads as U+FFFD.
    "string(half)": "a\ufffd",
    "half": "a\ud83d",
    "[half == 'a\\ufffd', 'a\\ufffd' in [half], half.matches('^a.$'), 'a\\ufffd' in keyed]": [True] * 4,
    "sha256(half) == sha256('a\\ufffd')": True,
}


@pytest.mark.parametrize("source", VALUES)
def test_values(source):
    assert repr(Expr(source).evaluate(SCOPE)) == repr(VALUES[source])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("frames.exists(e, e.text == 'bye')", "there is no `text`"),
        ("frames.all(e, e.text == 'hi')", "there is no `text`"),
        ("frames.exists_one(e, e.text == 'hi')", "there is no `text`"),
        ("frames.filter(e, e.text == 'hi')", "there is no `text`"),
        ("one ? 1 : 2", "expected a bool, found int"),
        ("one.a == 1", "not a map"),
        ("one + 1.0", "`\\+` is not defined for int and double"),
        ("yes < 2", "not defined for bool and int"),
        ("frames + keyed", "not defined for list and map"),
        ("9223372036854775807 + one", "does not fit"),
        ("0u - 1u", "does not fit"),
        ("frames[-1]", "no item -1"),
        ("{1: 1, one: 2}", "repeats a key"),
        ("int('1_0')", "cannot be converted"),
        ("'abc'.substring(2, 4)", "not within"),
        ("[1].slice(-1, 1)", "not within"),
        ("[1].flatten(-1)", "negative"),
        ("[1, 'a'].sort()", "not defined for int and string"),
        ("timestamp('2031-05-04')", "RFC 3339"),
        ("duration('1d')", "not a duration"),
        ("'a'.matches('(' + 'a')", "never closed"),
    ],
)
def test_errors(source, cause):
    with pytest.raises(EvaluationError, match=cause):
        Expr(source).evaluate(SCOPE)


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        (r"^\d\w\s$", ["1_\t"], ["٣a ", "1é ", "1a\xa0", "1a\v"]),
        (r"a\b", ["aé", "a"], ["ab"]),
        (r"^a.$", ["a\r", "a😀"], ["a\n", "ab\n"]),
        (r"(?ms)^b.$", ["a\nb\n\nc"], ["a\rbc"]),
        (r"^a(?i:é[b-c])d$", ["aÉCd"], ["Aécd", "aécD"]),
        (r"(?i)^[^k][\W]$", ["a-"], ["K-", "\u212a-", "ak"]),
        (r"^[[:upper:][:^ascii:]][^\D5]$", ["A1", "é2"], ["a1", "A5", "Ax"]),
        (r"^\p{Greek}\PL\p{^Lu}$", ["λ1a"], ["a1a", "λaa", "λ1A"]),
        (r"^\Q.+\E\x{e9}\101[]/-]{2}a{,2}$", [".+éA]-a{,2}"], ["..éA]-a{,2}", ".+éA]-aa"]),
        (r"\A(?P<x>a|)+?\b*\z", ["", "aa"], ["b"]),
    ],
)
def test_matches_reads_re2(pattern, matching, others):
    expr = Expr(f"texts.filter(text, text.matches(r'{pattern}'))")
    assert expr.evaluate({"texts": matching + others}) == matching


@pytest.mark.parametrize(
    "source",
    [
        *("a.?b", "Message{a: 1}", "a.all(i, v, true)", "a.map(1, 2)", "has(a)", "has(a['b'])"),
        *("9223372036854775808", "-1u", r"'\ud800'", r"b'\u00e9'"),
        *("a.substring()", "a.slice(1)", "size(a, a)", "a.int()", "contains(a, a)"),
        *(f"a.matches(r'{bad}')" for bad in ("(?=a)", r"(a)\1", "a**", "a{1001}", "[b-a]", "[a", "a)")),
        *(f"a.matches(r'{bad}')" for bad in (r"\p{Nothing}", "[[:none:]]", r"\Z", "(?x)a")),
    ],
)
def test_what_is_not_supported_is_refused_on_loading(source):
    with pytest.raises(SpecError, match="bad-expression"):
        assert Expr(source).variables is None


def test_names_come_from_the_tree():
    expr = Expr("x.map(x, x.a + params['token'] + 'params.b').size() > params.c && y.all(params, params.d)")
    assert expr.variables == {"x", "y", "params"}
    assert expr.functions == {"size"}
    assert (expr.members("params"), expr.members("x")) == ({"token", "c"}, set())


def test_a_time_in_text_is_written_as_string_writes_it():
    assert Template(f"at ${{{NOON}}}").fill({}) == "at 2031-05-04T12:00:00Z"


@pytest.mark.parametrize("form", ["[@]", "{1: @}", "!@", "(@ != a)", "a.all(a, @)", "dyn(@)"])
def test_the_deepest_expression_compiles(form):
    source = "a"
    for _ in range(MAX_DEPTH - 1):
        source = form.replace("@", source)
    assert not Expr(source).holds({})


def test_a_long_run_of_conditions_is_not_too_deep():
    assert Expr(" && ".join(["yes"] * 300)).holds(SCOPE)


def test_no_operand_raises_anything_else_or_is_changed():
    values = [None, True, 0, -1, 2, 2**63 - 1, 10**400, 0.5, float("nan"), float("inf"), b"\xff"]
    values += ["", "a", "\ud800", "1h", [], [2, 1], ["a", None], [[1], ["a"]], {}, {"a": [1]}]
    values += [Expr(source).evaluate({}) for source in ("timestamp(-62135596800)", "duration('-1s')")]
    before, random = repr(values), Random(1)
    forms = [f"a {sign} b" for sign in ("==", "<", "in", "+", "-", "*", "/", "%")] + ["a[b]", "-a", "{a: b}"]
    forms += [name + rest for name in FUNCTIONS for rest in ("(a)", "(a, b)", "(a, b, c)")]
    forms += [f"a.{name}{rest}" for name in FUNCTIONS for rest in ("()", "(b)")]
    for expr in map(Expr, forms):
        for _ in range(150):
            try:
                expr.evaluate(dict(zip("abc", random.choices(values, k=3), strict=True)))
            except SpecError:
                break
            except EvaluationError as error:
                cause = str(error)
                assert "not a map" not in cause, expr
                assert "\ud800" not in cause, expr
    assert repr(values) == before
