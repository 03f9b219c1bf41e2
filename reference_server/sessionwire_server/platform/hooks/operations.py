"""The contracts of hooks, each under a repository and under an organisation."""

import json
from typing import Any

from sessionwire_protocol import HookInput, HookPatch
from sessionwire_server.journal.base import now_ms
from sessionwire_server.platform import Area, Call, Invalid, NotFound
from sessionwire_server.platform.feed import store as feed
from sessionwire_server.platform.hooks import courier, destinations, signing, store
from sessionwire_server.platform.hooks.store import Delivery, Hook

MAX_HOOKS = 20


AREA = Area(lambda context: courier.running(context.database, context.settings))


@AREA.operation("list_hooks")
def list_hooks(call: Call[None]) -> list[dict[str, Any]]:
    return [_shown(call, hook) for hook in call.page.of(store.hooks_of(call.sql, _place(call)))]


@AREA.operation("create_hook")
def create(call: Call[HookInput]) -> dict[str, Any]:
    place, given, at = _place(call), call.body.model_dump(), now_ms()
    if len(store.hooks_of(call.sql, place)) >= MAX_HOOKS:
        raise Invalid("config", f"there are already {MAX_HOOKS} hooks here; delete one first")
    hook = _save(call, Hook(store.next_id(call.sql, "hook"), place, created_at=at), given)
    if hook.active:
        _ping(call, hook)
    return _shown(call, hook)


@AREA.operation("get_hook")
def get(call: Call[None]) -> dict[str, Any]:
    return _shown(call, _hook(call))


@AREA.operation("update_hook")
def update(call: Call[HookPatch]) -> dict[str, Any]:
    return _shown(call, _save(call, _hook(call), call.body.model_dump()))


@AREA.operation("delete_hook")
def delete(call: Call[None]) -> dict[str, Any]:
    store.delete_hook(call.sql, _hook(call).id)
    return {"ok": True}


@AREA.operation("ping_hook")
def ping(call: Call[None]) -> dict[str, Any]:
    queued = _ping(call, _hook(call))
    return {"id": queued.id, "guid": queued.guid}


@AREA.operation("list_deliveries")
def list_deliveries(call: Call[None]) -> list[dict[str, Any]]:
    found = store.deliveries_of(call.sql, _hook(call).id, *call.page.window)
    return [_shown_delivery(call, each) for each in call.page.cut(found)]


@AREA.operation("get_delivery")
def get_delivery(call: Call[None]) -> dict[str, Any]:
    return _shown_delivery(call, _delivery(call, _hook(call)))


@AREA.operation("redeliver")
def redeliver(call: Call[None]) -> dict[str, Any]:
    hook = _hook(call)
    queued = store.enqueue(call.sql, hook, _delivery(call, hook).sequence, redelivery=True)
    return {"id": queued.id, "guid": queued.guid}


def _place(call: Call[Any]) -> str:
    """A hook is sent every event of its place, so only those who may read them all may touch it."""
    call.require_admin()
    return (call.repository or call.account).id


def _hook(call: Call[Any]) -> Hook:
    place, hook = _place(call), store.hook(call.sql, call.params["hook"])
    if hook is None or hook.place != place:
        raise NotFound(f"there is no hook {call.params['hook']} here")
    return hook


def _delivery(call: Call[None], hook: Hook) -> Delivery:
    delivery = store.delivery(call.sql, call.params["delivery"])
    if delivery is None or delivery.hook_id != hook.id:
        raise NotFound(f"the hook has no delivery {call.params['delivery']}")
    return delivery


def _save(call: Call[Any], hook: Hook, given: dict[str, Any]) -> Hook:
    config = given.get("config", {})
    if "url" in config and (fault := destinations.fault_of(config["url"], call.settings.allow_webhook)):
        raise Invalid("config.url", fault)
    changes = {name: config[name] for name in ("url", "content_type", "secret") if name in config}
    if "events" in given:
        changes["events"] = " ".join(dict.fromkeys(given["events"]))
    if "active" in given:
        changes["active"] = int(given["active"])
    if given.get("active") and not hook.active:
        changes |= {"failures": 0, "disabled_reason": None}
    hook = hook._replace(**changes, updated_at=now_ms())
    store.save_hook(call.sql, hook)
    return hook


def _ping(call: Call[Any], hook: Hook) -> Delivery:
    """It is in the feed, but of all the hooks only this one is sent it."""
    address = feed.Address(call.account.id, call.repository.id if call.repository else None, None)
    return store.enqueue(call.sql, hook, feed.append(call.sql, None, "ping", {"hook_id": hook.id}, address))


def _shown(call: Call[Any], hook: Hook) -> dict[str, Any]:
    place = f"repos/{call.repo.full_name}" if call.repository else f"orgs/{call.account.name}"
    url = f"{call.base_url}/{place}/hooks/{hook.id}"
    return {
        "id": hook.id,
        "name": "web",
        "type": "Repository" if call.repository else "Organization",
        "active": bool(hook.active),
        "events": hook.events.split(),
        "config": {"url": hook.url, "content_type": hook.content_type, "insecure_ssl": "0"},
        "created_at": feed.time_of(hook.created_at),
        "updated_at": feed.time_of(hook.updated_at),
        "url": url,
        "ping_url": f"{url}/pings",
        "deliveries_url": f"{url}/deliveries",
        "disabled_reason": hook.disabled_reason,
    }


def _shown_delivery(call: Call[None], delivery: Delivery) -> dict[str, Any]:
    happening, last = feed.get(call.sql, delivery.sequence), json.loads(delivery.attempt_json or "{}")
    payload = happening.payload
    return {
        "id": delivery.id,
        "guid": delivery.guid,
        "delivered_at": feed.time_of(last["at"]) if last else None,
        "redelivery": bool(delivery.redelivery),
        "duration": last.get("duration", 0),
        "status": delivery.status,
        "status_code": last.get("status_code"),
        "event": happening.event,
        "action": payload["action"] if isinstance(payload.get("action"), str) else None,
        "attempts": delivery.attempts,
        "request": {
            "headers": last.get("sent", {}),
            "payload": payload,
            "wire": signing.body_of(happening, delivery.content_type),
        },
        "response": {
            "headers": last.get("headers", {}),
            "payload": last.get("body", ""),
            "truncated": last.get("truncated", False),
        },
        "error": last.get("error"),
    }
