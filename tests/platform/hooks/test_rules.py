"""The rules that receive a webhook, which run only where the operator allows loopback."""

from sessionwire_conformance import Options, check
from sessionwire_server import Settings, create_app
from tests.detection.change import spec
from tests.postgres import store_in
from tests.server.running import run_app

RECEIVING = [
    f"platform.hooks.{name}" for name in ("signed", "chosen_events", "whole_organisation", "retried")
]
RECEIVING.append("platform.webhooks.hook_delivery")


def checked(folder, rules, **settings):
    settings = Settings(store=store_in(folder), root=folder, webhook_retry=0.01, **settings)
    with run_app(create_app(settings), settings) as server:
        report = check(spec(), Options(url=server.url, rules=rules, seed=1, plans=0, jobs=4))
    return [rule for rule in report.rules if rule.id in rules]


def test_they_are_skipped_on_a_plain_server(tmp_path):
    found = checked(tmp_path, RECEIVING)
    assert [(rule.status, "receiver" in rule.message) for rule in found] == [("skipped", True)] * len(
        RECEIVING
    )


def test_they_hold_where_loopback_is_allowed(tmp_path):
    found = checked(tmp_path, RECEIVING, allow_webhook="127.0.0.1")
    assert {rule.id: rule.status for rule in found} == dict.fromkeys(RECEIVING, "passed")
