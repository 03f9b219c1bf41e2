"""A run is green only if it checked what it set out to."""

import pytest

from sessionwire_conformance import Options, check
from sessionwire_conformance.drive.player import Player
from sessionwire_conformance.engine import Engine
from tests.conformance.shop_server import SHOP, shop_server
from tests.spec.writing import spec_of

PATIENT = f"{SHOP}patience: 30s\n"


def checked(tmp_path, text, max_time=120, **answers):
    with shop_server(**answers) as url:
        return check(spec_of(tmp_path, text), Options(url=url, plans=0, seed=1, max_time=max_time))


def test_a_sound_server_is_green(tmp_path):
    assert checked(tmp_path, SHOP).exit_code == 0


def test_unfinished_fixed_plans_are_no_pass(tmp_path):
    report = checked(tmp_path, PATIENT, max_time=2, stock=None)
    assert report.exit_code == 2
    assert "fixed plans; raise --max-time" in report.incomplete


def test_with_no_patience_a_reply_that_never_comes_is_no_pass(tmp_path, monkeypatch):
    for module in ("stage", "attempt"):
        monkeypatch.setattr(f"sessionwire_conformance.drive.{module}.WAIT_WITHOUT_DEADLINE", 0.5)
    report = checked(tmp_path, SHOP, stock=None)
    assert report.exit_code == 2
    assert "set `patience`" in report.incomplete
    assert {rule.id: rule.status for rule in report.rules}["replies.answer.arrives"] == "not_exercised"


@pytest.mark.parametrize("error", [AttributeError, TimeoutError])
@pytest.mark.parametrize(("owner", "method"), [(Player, "play"), (Engine, "run")])
def test_an_error_in_the_suite_is_exit_2_with_a_report(tmp_path, monkeypatch, owner, method, error):
    real = getattr(owner, method)

    async def breaks(*args):
        await real(*args)
        raise error("on purpose")

    monkeypatch.setattr(owner, method, breaks)
    report = checked(tmp_path, PATIENT, price={"cents": "many"})
    assert [rule.id for rule in report.having("failed")] == ["shapes.events"]
    assert report.exit_code == 2
    assert report.incomplete.startswith("internal error at ")
    assert report.incomplete.endswith(f"{error.__name__}: on purpose")
