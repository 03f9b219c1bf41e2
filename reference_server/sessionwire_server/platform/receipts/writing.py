"""Writing a receipt: who may, what is kept, and which events it makes."""

import uuid
from collections.abc import Mapping
from typing import Any

from sessionwire_server.journal.database import Sql
from sessionwire_server.platform import Account, Conflict, Repository
from sessionwire_server.platform.feed.emitting import emit
from sessionwire_server.platform.receipts import store
from sessionwire_server.platform.receipts.redaction import redact

_MAX_NOTES, _MAX_COMMAND_NAME = 16_000, 1024
_IN_EVENTS = ("id", "target", "agent", "state", "started_at", "ended_at", "updated_at", "version", "closed")


def write(
    sql: Sql, agent: Account, repository: Repository, target: str, given: Mapping[str, Any], at: str
) -> dict[str, Any]:
    """Make or replace a receipt. `given` is a valid `ReceiptInput` with its defaults and no unknown field."""
    receipt_id = given.get("id", str(uuid.uuid4())).lower()
    before: Mapping[str, Any] = {"version": 0, "created_at": at, "updated_at": at}
    if stored := store.get(sql, receipt_id):
        before = stored.receipt
        if (stored.agent_id, stored.repository_id, before["target"]) != (agent.id, repository.id, target):
            raise Conflict(f"the id {receipt_id} is in use for another agent or target")
        if before["closed"]:
            raise Conflict(f"the receipt {receipt_id} is closed")
    receipt = _redacted(given) | {
        "id": receipt_id,
        "agent": agent.name,
        "target": target,
        "created_at": before["created_at"],
        "updated_at": max(at, before["updated_at"]),
        "version": before["version"] + 1,
        "closed": given["ended_at"] is not None,
        "reported_by": "agent",
    }
    store.put(sql, store.Stored(repository.id, agent.id, receipt))
    told = {name: receipt[name] for name in _IN_EVENTS if name in receipt}
    for action in _actions(receipt):
        payload = {"action": action, "actor": agent.name, "receipt": told}
        event_id = f"session:{receipt_id}:{receipt['version']}:{action}"
        emit(sql, "session", payload, repository=repository.full_name, id=event_id)
    return receipt


def _redacted(given: Mapping[str, Any]) -> dict[str, Any]:
    commands = [each | {"name": redact(each["name"], _MAX_COMMAND_NAME)} for each in given["commands"]]
    return {**given, "commands": commands, "notes": redact(given["notes"], _MAX_NOTES)}


def _actions(receipt: Mapping[str, Any]) -> list[str]:
    ends = ["started"] * (receipt["version"] == 1) + ["ended"] * receipt["closed"]
    return ends or ["updated"] * ("state" in receipt)
