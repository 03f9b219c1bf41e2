"""Faults in tokens, and in what every route of the platform shares."""

import json

from tests.detection.faults.table import planter

fault = planter("platform", capability="platform")


def says(exchange, words):
    return words.encode() in exchange.body


@fault("checks.order", http="api")
def body_is_judged_before_the_scope(exchange):
    if says(exchange, "lacks the scope"):
        exchange.status = 400


@fault("body.limit", http="api")
def api_reads_a_body_of_any_size(exchange):
    if exchange.status == 413:
        exchange.status = 400


@fault("idempotency.replays", http="api")
def repeated_write_is_done_again(exchange):
    if exchange.headers.pop("idempotency-replayed", None):
        exchange.answer(201, json.loads(exchange.body) | {"number": 2})


@fault("paging.complete", http="api")
def page_has_no_link(exchange):
    exchange.headers.pop("link", None)


@fault("token.no_more_power", http="api")
def new_token_forgets_its_makers_repositories(exchange):
    if exchange.status == 201 and exchange.path.endswith("/tokens"):
        exchange.answer(201, json.loads(exchange.body) | {"repos": None})


@fault("token.revoked", http="api")
def revoked_token_still_works(exchange):
    if says(exchange, "was revoked"):
        token = {"id": "1", "holder": "a", "scopes": None, "repos": None, "grants": [], "note": ""}
        exchange.answer(200, token | {"created_at": "2026-01-01T00:00:00Z", "expires_at": None})


@fault("repository.private", http="api")
def private_repository_is_known_to_exist(exchange):
    if says(exchange, "there is no repository"):
        exchange.status = 403
