"""Faults in session receipts."""

from tests.detection.faults.table import planter

fault = planter("platform", capability="platform")
RECEIPTS = "sessionwire_server.platform.receipts"


@fault("receipts.replaced", response="write_receipt")
def receipt_version_never_grows(exchange):
    if exchange.status == 201:
        with exchange.json() as receipt:
            receipt["version"] = 1


@fault("receipts.closed_for_good", patch=f"{RECEIPTS}.store.get")
def closed_receipt_can_be_reopened(get):
    def as_if_open(sql, receipt_id):
        stored = get(sql, receipt_id)
        return stored and stored._replace(receipt=stored.receipt | {"closed": False})

    return as_if_open


@fault("receipts.redacted", patch=f"{RECEIPTS}.writing.redact")
def receipt_keeps_a_token(redact):
    return lambda text, limit: text[:limit]


@fault("receipts.events", patch=f"{RECEIPTS}.writing._actions")
def receipt_without_a_state_is_announced(actions):
    return lambda receipt: actions(receipt) or ["updated"]


@fault("receipts.listed", response="list_receipts")
def listed_receipt_loses_its_files(exchange):
    if exchange.status == 200:
        with exchange.json() as receipts:
            for receipt in receipts:
                receipt["files"]["read"] = []
