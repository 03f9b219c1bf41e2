"""A shortcut gives what the CEL library gives, or leaves the expression to it."""

from random import Random

from sessionwire.spec.expressions import EvaluationError, Expr
from sessionwire.spec.shortcuts import UNSURE, shortcut

SCALARS = [None, True, False, 0, 1, -1, 1.0, 0.5, 2**53 - 1, 2**53 + 1, 2**63, 1e300, "", "a", "é", "\ud800"]
VALUES = [*SCALARS, "\ufffd", [], ["a"], [1], [True], [1.0, "\ud800"], [{"a": 1}], [[1]], {}, {"a": "a"}]
LEAVES = ["x", "y", "m.a", "m.b", "m.absent", "x.a", "null", "true", "false", "0", "1", "1.0", "'a'", "'é'"]
LEAVES += ["has(m.a)", "has(m.absent)", "has(x.a)", "size(x)", "size(m.a)", "x.map(e, e)", "x.map(e, e.a)"]
LEAVES += ["x.sort()", "distinct(x)", "y.distinct().sort().reverse()", "size(distinct(m.a))", "reverse(y)"]
VALUES += [[2, 1, 2.0, True], ["b", "é", "a", "b"], [[1], [1], None]]
SIGNS = ["==", "!=", "<", "<=", ">", ">=", "in", "+", "&&", "||"]


def expression(random: Random, depth: int) -> str:
    if depth == 0:
        return random.choice(LEAVES)
    a, b, c = (expression(random, random.randrange(depth)) for _ in range(3))
    binary = [f"({a} {sign} {b})" for sign in SIGNS]
    return random.choice([*binary, f"(!{a})", f"({a} ? {b} : {c})", f"[{a}, {b}]"])


def by_the_library(expr: Expr, scope: dict) -> object:
    try:
        return expr.evaluate_in_full(scope)
    except EvaluationError as error:
        return error


def test_a_shortcut_gives_the_librarys_own_result():
    random, taken, left = Random(1), 0, 0
    for _ in range(900):
        expr = Expr(expression(random, 2))
        if not (quick := shortcut(expr.source)):
            continue
        for _ in range(40):
            x, y, a, b = random.choices(VALUES, k=4)
            scope = {"x": x, "y": y, "m": {"a": a, "b": b}}
            try:
                result = quick(scope)
            except UNSURE:
                left += 1
                continue
            taken += 1
            assert repr(result) == repr(by_the_library(expr, scope)), (expr.source, scope)
    assert min(taken, left) > 2000


def test_what_a_shortcut_is_unsure_of_goes_to_the_library():
    assert Expr("m.absent || true").evaluate({"m": {}}) is True
    assert Expr("x + 'a'").evaluate({"x": "\ud800"}) == "\ufffda"
