"""Session receipts: an agent's account of its work on a pull request or a commit."""

from typing import Any

import sessionwire_protocol as wire
from sessionwire_server.platform import Area, Call, Forbidden, NotFound
from sessionwire_server.platform import store as repositories
from sessionwire_server.platform.receipts import reporter, store, writing

__all__ = ["AREA"]

AREA = Area(lifespan=reporter.reporting)


@AREA.operation("list_receipts_pull", "list_receipts_commit")
def list_receipts(call: Call[None]) -> object:
    receipts = store.of_target(call.sql, call.repo.id, _target(call), call.page.window)
    return [each | {"repository": call.repo.full_name} for each in call.page.cut(receipts)]


@AREA.operation("write_receipt_pull", "write_receipt_commit")
def write_receipt(call: Call[wire.ReceiptInput]) -> object:
    target, given, name = _target(call), call.body.model_dump(), call.caller.name
    if not call.caller.is_agent:
        raise Forbidden(f"only an agent may write a receipt, and {name} is a person")
    if given.get("agent", name).lower() != name.lower():
        raise Forbidden(f"{name} cannot write a receipt for {given['agent']!r}")
    receipt = writing.write(call.sql, call.caller.account, call.repo, target, given, call.now)
    return receipt | {"repository": call.repo.full_name}


def _target(call: Call[Any]) -> str:
    if "sha" in call.params:
        return f"commit:{call.params['sha'].lower()}"
    if not repositories.has_pull(call.sql, call.repo.id, number := call.params["number"]):
        raise NotFound(f"{call.repo.full_name} has no pull request {number}")
    return f"pull:{number}"
