"""Faults in session receipts."""

import json

from tests.detection.faults.table import planter

fault = planter("platform", capability="platform")


def is_written(exchange):
    return exchange.path.endswith("/sessions") and exchange.status == 201


@fault("receipts.replaced", http="api")
def receipt_version_never_grows(exchange):
    if is_written(exchange):
        exchange.answer(201, json.loads(exchange.body) | {"version": 1})


@fault("receipts.closed_for_good", http="api")
def closed_receipt_gets_403(exchange):
    if exchange.path.endswith("/sessions") and exchange.status == 409:
        exchange.status = 403


@fault("receipts.events", http="api")
def closing_a_receipt_is_not_announced(exchange):
    if exchange.path == "/api/v1/events" and exchange.status == 200:
        page = json.loads(exchange.body)
        kept = [event for event in page["events"] if not event["id"].endswith(":ended")]
        exchange.answer(200, page | {"events": kept})
