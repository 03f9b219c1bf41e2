"""The rules that receive a webhook, which run only where the operator allows loopback."""

import hmac

import pytest

from sessionwire_conformance import Options, check
from sessionwire_server import Settings, create_app
from sessionwire_server.platform.hooks import signing, store
from tests.detection.change import spec
from tests.server.running import run_app

RECEIVING = [
    f"platform.hooks.{name}" for name in ("signed", "chosen_events", "whole_organisation", "retried")
]


def checked(folder, rules, **settings):
    settings = Settings(store=folder / "journal.db", root=folder, webhook_retry=0.01, **settings)
    with run_app(create_app(settings), settings) as server:
        report = check(spec(), Options(url=server.url, rules=rules, seed=1, plans=0, jobs=4))
    return [rule for rule in report.rules if rule.id in rules]


def test_they_are_skipped_on_a_plain_server(tmp_path):
    found = checked(tmp_path, RECEIVING)
    assert [(rule.status, "receiver" in rule.message) for rule in found] == [("skipped", True)] * 4


def test_they_hold_where_loopback_is_allowed(tmp_path):
    assert [rule.status for rule in checked(tmp_path, RECEIVING, allow_webhook="127.0.0.1")] == ["passed"] * 4


def signing_the_body_alone(monkeypatch):
    def headers_of(happening, content_type, guid, key, body, seconds):
        signature = "sha256=" + hmac.digest(key, body, "sha256").hex()
        return real(happening, content_type, guid, key, body, seconds) | {"x-hub-signature-256": signature}

    real = signing.headers_of
    monkeypatch.setattr(signing, "headers_of", headers_of)


def sending_every_kind(monkeypatch):
    real = store.hooks_of
    monkeypatch.setattr(store, "hooks_of", lambda *at: [h._replace(events="push issues") for h in real(*at)])


@pytest.mark.parametrize(
    ("rule", "plant"), [(RECEIVING[0], signing_the_body_alone), (RECEIVING[1], sending_every_kind)]
)
def test_a_fault_in_delivering_is_caught(tmp_path, monkeypatch, rule, plant):
    plant(monkeypatch)
    assert [each.status for each in checked(tmp_path, [rule], allow_webhook="127.0.0.1")] == ["failed"]
