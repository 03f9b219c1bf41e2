"""What one caller may read of the feed, judged on the store as it is now."""

from collections.abc import Collection
from functools import cache, partial
from typing import Any, NamedTuple

from sessionwire_server.platform import Call, Forbidden, Invalid, NotFound
from sessionwire_server.platform import store as accounts
from sessionwire_server.platform.feed import store
from sessionwire_server.platform.feed.store import Address, Happening
from sessionwire_server.platform.orchestrators.store import grant_in

PAGE_EVENTS = 100
PAGE_BYTES = 4 * 1024 * 1024
MAX_REPOSITORIES = 100
_SCAN = 2000
"""How many events one read may judge, so that the store's reader is never held for long."""


class Batch(NamedTuple):
    events: list[dict[str, Any]]
    cursor: int
    """Every event up to here has been given, or is not for this caller."""
    more: bool


def chosen(call: Call[None]) -> list[str] | None:
    """The ids of the repositories named in `repos`, so that a rename does not end a stream."""
    names = {name.strip().lower() for name in call.params.get("repos", "").split(",")} - {""}
    if len(names) > MAX_REPOSITORIES:
        raise Invalid("repos", f"name at most {MAX_REPOSITORIES} repositories")
    ids = []
    for name in sorted(names):
        found = accounts.repository(call.sql, name)
        if found is None or not call.caller.sees(found):
            raise NotFound(f"there is no repository {name}")
        if not call.caller.permits(found):
            raise Forbidden(f"the token's list of repositories does not have {name}")
        ids.append(found.id)
    return ids or None


def read(call: Call[None], after: int, repository_ids: Collection[str] | None) -> Batch:
    head = store.head(call.sql)
    if after > head:
        raise Invalid("since", f"the cursor {after} is past the end of the feed")
    found = store.between(call.sql, after, head, repository_ids, _SCAN)
    visible = cache(partial(_is_visible, call))
    events: list[dict[str, Any]] = []
    size = 0
    for sequence, address in found:
        if len(events) == PAGE_EVENTS or size >= PAGE_BYTES:
            return Batch(events, after, True)
        if visible(address):
            happening = store.get(call.sql, sequence)
            events.append(shown(happening))
            size += len(happening.payload_json)
        after = sequence
    return Batch(events, after, True) if len(found) == _SCAN else Batch(events, head, False)


def shown(happening: Happening) -> dict[str, Any]:
    return {
        "id": happening.id,
        "cursor": str(happening.sequence),
        "event": happening.event,
        "repository": happening.repository,
        "created_at": store.time_of(happening.created_at),
        "payload": happening.payload,
    }


def _is_visible(call: Call[None], address: Address) -> bool:
    caller, sql = call.caller, call.sql
    if address.repository_id is None:
        owner = accounts.account_by_id(sql, address.owner_id or "")
        return owner is not None and caller.token.repos is None and caller.belongs_to(owner)
    repository = accounts.repository_by_id(sql, address.repository_id)
    if repository is None or not (caller.sees(repository) and caller.permits(repository)):
        return False
    if address.audience_id in (None, caller.account.id):
        return True
    if caller.is_agent:
        return grant_in(sql, caller.account.id, repository) is not None
    return caller.belongs_to(repository.owner)
