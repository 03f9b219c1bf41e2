"""The suite, against the reference server on each transport."""

from sessionwire_conformance import Options, check
from tests.detection.checking import failures, spec

QUICKLY = {"seed": 1, "plans": 0, "jobs": 8, "params": {"reply_timeout": 30, "turn_timeout": 60}}


def test_every_rule_of_rpc_is_exercised_and_holds(serve):
    url = serve(rpc_handshake=2).server.url
    report = check(spec(), Options(url=url, capabilities=["rpc"], **QUICKLY))
    own = [rule for rule in report.rules if rule.id.startswith("rpc.") and rule.binds == "server"]
    assert failures(report) == {}
    assert {rule.id: rule.status for rule in own if rule.status != "passed"} == {}
    assert len(own) >= 12


def test_the_handshake_and_the_holds_on_the_socket(rpc):
    rules = ["rpc.connection.not_cbor", "rpc.connection.too_long", "rpc.hello.*", "rpc.hold.exclusive"]
    report = check(spec(), Options(url=f"unix:{rpc.path}", capabilities=["rpc"], rules=rules, **QUICKLY))
    assert failures(report) == {}
    assert len(report.having("passed")) >= 5
