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


@fault("import.state", response="get_import")
def running_import_is_shown_as_queued(exchange):
    exchange.body = exchange.body.replace(b'"running"', b'"queued"')


@fault("profile.kept", request="update_profile_org")
def profile_field_cannot_be_emptied(exchange):
    exchange.request_body = exchange.request_body.replace(b'{"displayName": ""}', b"{}")


@fault("runner.listed", response="list_runners")
def runner_is_listed_in_upper_case(exchange):
    if exchange.status == 200:
        with exchange.json() as page:
            for runner in page["runners"]:
                runner["name"] = runner["name"].upper()


@fault("runner.group_kept", response="list_runner_groups")
def listed_group_forgets_its_visibility(exchange):
    exchange.body = exchange.body.replace(b'"selected"', b'"all"')


@fault("runner.announced", patch="sessionwire_server.platform.runners.operations._announce")
def removed_runner_is_not_announced(announce):
    return lambda call, action, runner: action == "removed" or announce(call, action, runner)
