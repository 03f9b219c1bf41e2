"""The life of a delivery: claimed with a lease, then settled. Each function is one transaction's work."""

from typing import NamedTuple

from sessionwire_server.journal.database import Sql
from sessionwire_server.platform import store as accounts
from sessionwire_server.platform.feed import store as feed
from sessionwire_server.platform.feed.emitting import emit_to
from sessionwire_server.platform.hooks import store
from sessionwire_server.platform.hooks.store import Delivery, Hook

MAX_ATTEMPTS = 8
MAX_FAILURES = 10
BACKOFF = 4


class Claim(NamedTuple):
    delivery: Delivery
    hook: Hook
    happening: feed.Happening


def claim(sql: Sql, now: int, lease: str, until: int, limit: int) -> list[Claim]:
    """Take what is due, one delivery for each hook, be it new, a retry, or left by a courier that died."""
    claims = []
    for delivery_id, due_at in store.next_deliveries(sql, limit):
        if due_at > now:
            break
        delivery = store.delivery(sql, delivery_id)
        assert delivery is not None
        hook = store.hook(sql, delivery.hook_id)
        assert hook is not None
        if hook.active:
            delivery = delivery._replace(status="sending", lease=lease, due_at=until)
            claims.append(Claim(delivery, hook, feed.get(sql, delivery.sequence)))
        else:
            delivery = delivery._replace(status="disabled", lease=None, due_at=None)
        store.save_delivery(sql, delivery)
    return claims


def release(sql: Sql, claimed: Delivery, now: int) -> None:
    """Hand back a delivery whose attempt was broken off."""
    if store.delivery(sql, claimed.id) == claimed:
        store.save_delivery(sql, claimed._replace(status="pending", lease=None, due_at=now))


def settle(sql: Sql, claimed: Delivery, attempt_json: str, error: str | None, now: int, retry: float) -> None:
    """Record an attempt, unless its lease was lost or its hook deleted. `retry` is the first delay."""
    hook = store.hook(sql, claimed.hook_id)
    if hook is None or store.delivery(sql, claimed.id) != claimed:
        return
    tried = claimed._replace(
        attempts=claimed.attempts + 1, attempt_json=attempt_json, lease=None, due_at=None
    )
    if error is None:
        tried = tried._replace(status="success")
    elif tried.attempts >= MAX_ATTEMPTS:
        tried = tried._replace(status="failed")
    else:
        tried = tried._replace(status="pending", due_at=now + round(1000 * retry * BACKOFF**claimed.attempts))
    store.save_delivery(sql, tried)

    hook = hook._replace(failures=0 if error is None else hook.failures + 1)
    if hook.active and hook.failures >= MAX_FAILURES:
        _switch_off(sql, hook, error, now)
    else:
        store.save_hook(sql, hook)


def _switch_off(sql: Sql, hook: Hook, error: str | None, now: int) -> None:
    """The event is for every reader of the feed, so it does not have the error, which may name the host."""
    message = f"switched off after {MAX_FAILURES} failed attempts in a row"
    store.save_hook(sql, hook._replace(active=0, disabled_reason=f"{message}: {error}", updated_at=now))
    found = accounts.repository_by_id(sql, hook.place)
    address = feed.Address(found.owner.id, found.id, None) if found else feed.Address(hook.place, None, None)
    emit_to(sql, address, "webhook_disabled", {"hook_id": hook.id, "message": message})
