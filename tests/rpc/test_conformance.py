"""The suite, against the reference server on each transport."""

from sessionwire_conformance import Options, check
from tests.detection.checking import QUICKLY, assert_wholly_passed, failures, spec


def test_every_rule_of_rpc_is_exercised_and_holds(serve):
    url = serve(rpc_handshake=2).server.url
    report = check(spec(), Options(url=url, capabilities=["rpc"], **QUICKLY))
    own = assert_wholly_passed(report, "rpc")
    assert len(own) >= 12


def test_the_handshake_and_the_holds_on_the_socket(rpc):
    rules = ["rpc.connection.not_cbor", "rpc.connection.too_long", "rpc.hello.*", "rpc.hold.exclusive"]
    report = check(spec(), Options(url=f"unix:{rpc.path}", capabilities=["rpc"], rules=rules, **QUICKLY))
    assert failures(report) == {}
    assert len(report.having("passed")) >= 5
