"""How the rest of the platform adds to the feed. Call these in a write that names `TOPICS`."""

from collections.abc import Mapping
from typing import Any

from sessionwire_server.errors import Refusal
from sessionwire_server.journal.database import Sql
from sessionwire_server.journal.rows import payload_json
from sessionwire_server.platform.feed import store
from sessionwire_server.platform.feed.store import TOPICS
from sessionwire_server.platform.hooks import store as hooks
from sessionwire_server.text import clean_json

__all__ = ["TOPICS", "emit", "renamed"]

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
) -> int | None:
    """Store an event and its deliveries, and return its cursor, or None if the feed already has `id`.

    It belongs to a `repository` (`owner/name`), or else to an `owner`. One with an `audience` is for that
    agent and the repository's orchestrators, and is hidden from other agents.
    """
    if id is not None and store.has(sql, id):
        return None
    try:
        cleaned = clean_json(dict(payload))
    except ValueError as error:
        raise Refusal(f"the event cannot be stored: {error}") from None
    if len(payload_json(cleaned)) > MAX_PAYLOAD:
        raise Refusal(f"an event's payload has at most {MAX_PAYLOAD} characters of JSON")
    owner = repository.partition("/")[0] if repository else owner
    owner = owner and owner.lower()
    sequence = store.append(sql, id, event, cleaned, repository, owner, audience)
    for place in filter(None, (repository, owner)):
        for hook in hooks.hooks_of(sql, place.lower()):
            if hook.active and event in hook.events.split():
                hooks.enqueue(sql, hook, sequence)
    return sequence


def renamed(sql: Sql, old: str, new: str) -> None:
    """Events and hooks follow a repository (`owner/name`) or an organisation (`name`) to its new name."""
    (store.rename_repository if "/" in old else store.rename_owner)(sql, old, new)
    hooks.rename_place(sql, old, new)
