"""Faults in imports, runners and renames."""

import json

from tests.detection.faults.table import planter

fault = planter("platform", capability="platform")


@fault("import.claim_lapses", http="api")
def stale_worker_is_not_fenced_out(exchange):
    if exchange.path.endswith("/import/batch") and exchange.status == 401:
        exchange.answer(200, {"ok": True})


@fault("import.retry_resumes", http="api")
def claim_forgets_the_checkpoint(exchange):
    if (
        exchange.path.endswith("/import/claim")
        and exchange.status == 200
        and (claim := json.loads(exchange.body))
    ):
        exchange.answer(200, claim | {"checkpoint": ""})


@fault("runner.group_selects", http="api")
def group_with_runners_seems_deleted(exchange):
    if "/runner-groups/" in exchange.path and exchange.status == 409:
        exchange.answer(200, {"ok": True})


@fault("rename.all_follows", http="api")
def group_keeps_the_old_name(exchange):
    if exchange.path.endswith("-new/actions/runner-groups/default"):
        exchange.body = exchange.body.replace(b"-new/", b"/")
