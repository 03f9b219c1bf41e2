"""How the rest of the platform adds to the feed. Call it in a write that names `TOPICS`."""

from collections.abc import Mapping
from typing import Any

from sessionwire_server.journal.database import Sql
from sessionwire_server.journal.rows import payload_json
from sessionwire_server.platform import store as accounts
from sessionwire_server.platform.errors import Invalid, NotFound
from sessionwire_server.platform.feed import store
from sessionwire_server.platform.feed.store import TOPICS, Address
from sessionwire_server.platform.hooks import store as hooks
from sessionwire_server.text import clean_json

__all__ = ["TOPICS", "emit", "emit_to"]

MAX_PAYLOAD = 1024 * 1024


def emit(
    sql: Sql,
    event: str,
    payload: Mapping[str, Any],
    *,
    repository: str | None = None,
    owner: str | None = None,
    id: str | None = None,
    audience: str | None = None,
) -> int:
    """Store an event and its deliveries, unless the feed already has `id`, and return its cursor.

    It belongs to a `repository` (`owner/name`), or else to an `owner`. One with an `audience` is for that
    agent and the repository's orchestrators, and is hidden from other agents.
    """
    audience_id = _account_id(sql, audience)
    if repository is None:
        address = Address(_account_id(sql, owner), None, audience_id)
    elif found := accounts.repository(sql, repository):
        address = Address(found.owner.id, found.id, audience_id)
    else:
        raise NotFound(f"there is no repository {repository}")
    return emit_to(sql, address, event, payload, id)


def emit_to(sql: Sql, address: Address, event: str, payload: Mapping[str, Any], id: str | None = None) -> int:
    if id is not None and (known := store.find(sql, id)):
        return known
    try:
        cleaned = clean_json(dict(payload))
    except ValueError as error:
        raise Invalid("payload", str(error)) from None
    if len(payload_json(cleaned)) > MAX_PAYLOAD:
        raise Invalid("payload", f"it has more than {MAX_PAYLOAD} characters of JSON")
    sequence = store.append(sql, id, event, cleaned, address)
    for place in filter(None, (address.repository_id, address.owner_id)):
        for hook in hooks.hooks_of(sql, place):
            if hook.active and event in hook.events.split():
                hooks.enqueue(sql, hook, sequence)
    return sequence


def _account_id(sql: Sql, name: str | None) -> str | None:
    if name is None:
        return None
    if found := accounts.account(sql, name):
        return found.id
    raise NotFound(f"there is no account {name}")
