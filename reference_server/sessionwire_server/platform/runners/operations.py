"""The contracts of runners and groups. The server hands out no jobs: it says who may serve what."""

from datetime import datetime
from typing import Any

import sessionwire_protocol as wire
from sessionwire_server.platform import Area, Call, Conflict, Forbidden, Invalid, NotFound
from sessionwire_server.platform import store as platform
from sessionwire_server.platform.feed.emitting import emit
from sessionwire_server.platform.runners import store
from sessionwire_server.platform.runners.store import DEFAULT_GROUP, Group, Runner
from sessionwire_server.text import shorten, trim

AREA = Area()

MAX_RUNNERS, MAX_GROUPS = 1000, 100
"""For each account. They are few enough to be read whole."""
ONLINE_MS = 60_000

Json = dict[str, Any]


@AREA.operation("list_runners")
def list_runners(call: Call[None]) -> Json:
    return _runner_list(call, store.runners(call.sql, call.account.id), _groups(call))


@AREA.operation("list_repository_runners")
def list_repository_runners(call: Call[None]) -> Json:
    groups = _groups(call)
    serving = [r for r in store.runners(call.sql, call.account.id) if groups[r.group].serves(call.repo)]
    return _runner_list(call, serving, groups)


@AREA.operation("register_runner", secret=True)
def register(call: Call[wire.RunnerRegistration]) -> Json:
    call.require_admin()
    body, groups, others = (
        call.body.model_dump(by_alias=True),
        _groups(call),
        store.runners(call.sql, call.account.id),
    )
    if body["group"] not in groups:
        raise Invalid("group", f"{call.account.name} has no runner group with this id")
    if any(other.name.lower() == body["name"].lower() for other in others):
        raise Conflict(f"{call.account.name} already has a runner named {body['name']}")
    if len(others) >= MAX_RUNNERS:
        raise Conflict(f"an account has at most {MAX_RUNNERS} runners; remove one first")
    token, secret = platform.mint_token(
        call.sql,
        call.caller.account,
        scopes=[],
        repos=[],
        note=f"The runner {body['name']}",
        parent_id=call.caller.token.id,
        expires_at=call.caller.token.expires_at,
        at=call.now,
    )
    body["labels"] = list(dict.fromkeys(body["labels"]))
    runner = Runner(
        id=platform.new_id(),
        number=store.next_number(call.sql),
        account_id=call.account.id,
        token_id=token.id,
        **body,
    )
    store.save_runner(call.sql, runner)
    _announce(call, "registered", runner)
    return {"id": runner.id, "token": secret}


@AREA.operation("remove_runner")
def remove(call: Call[None]) -> Json:
    call.require_admin()
    by_id = {runner.id: runner for runner in store.runners(call.sql, call.account.id)}
    if (runner := by_id.get(call.params["runner"])) is None:
        raise NotFound(f"{call.account.name} has no runner {shorten(call.params['runner'])}")
    store.remove_runner(call.sql, runner)
    platform.revoke_token(call.sql, runner.token_id, call.now)
    _announce(call, "removed", runner)
    return {"ok": True}


@AREA.operation("runner_heartbeat")
def heartbeat(call: Call[wire.RunnerHeartbeat]) -> Json:
    if (runner := store.runner_with_token(call.sql, call.caller.token.id)) is None:
        raise Forbidden("this is not a runner's token")
    runner.busy, runner.last_seen = call.body.busy is True, _milliseconds(call)
    store.save_runner(call.sql, runner)
    return _runner(call, runner, store.groups(call.sql, runner.account_id))


@AREA.operation("list_runner_groups")
def list_groups(call: Call[None]) -> Json:
    groups = list(_groups(call).values())
    return {"total_count": len(groups), "runner_groups": [_group(call, g) for g in call.page.of(groups)]}


@AREA.operation("get_runner_group")
def get_group(call: Call[None]) -> Json:
    return _group(call, _named_group(call))


@AREA.operation("create_runner_group")
def create_group(call: Call[wire.RunnerGroupInput]) -> Json:
    call.require_admin()
    if len(_groups(call)) >= MAX_GROUPS:
        raise Conflict(f"an account has at most {MAX_GROUPS} runner groups; delete one first")
    return _change(call, Group(id=platform.new_id(), name=""))


@AREA.operation("update_runner_group")
def update_group(call: Call[wire.RunnerGroupPatch]) -> Json:
    call.require_admin()
    return _change(call, _named_group(call))


@AREA.operation("delete_runner_group")
def delete_group(call: Call[None]) -> Json:
    call.require_admin()
    group = _named_group(call)
    if group.id == DEFAULT_GROUP:
        raise Conflict("the default group cannot be deleted")
    if any(runner.group == group.id for runner in store.runners(call.sql, call.account.id)):
        raise Conflict(f"the group {group.name} has runners; remove them first")
    store.delete_group(call.sql, call.account.id, group.id)
    return {"ok": True}


def _change(call: Call[Any], group: Group) -> Json:
    changes = call.body.model_dump(by_alias=True)
    if (names := changes.pop("repositories", None)) is not None:
        ids = (_repository_id(call, index, name) for index, name in enumerate(names))
        changes["repository_ids"] = list(dict.fromkeys(ids))
    if "name" in changes:
        name = changes["name"] = trim(changes["name"])
        if any(g.name.casefold() == name.casefold() and g.id != group.id for g in _groups(call).values()):
            raise Conflict(f"{call.account.name} already has a runner group named {name}")
    group = group.model_copy(update=changes)
    store.save_group(call.sql, call.account.id, group)
    return _group(call, group)


def _repository_id(call: Call[Any], index: int, name: str) -> str:
    found = platform.repository(call.sql, name)
    if found is None or found.owner.id != call.account.id:
        raise Invalid(f"repositories.{index}", f"{shorten(name)} is not a repository of {call.account.name}")
    return found.id


def _groups(call: Call[Any]) -> dict[str, Group]:
    return store.groups(call.sql, call.account.id)


def _named_group(call: Call[Any]) -> Group:
    if (group := _groups(call).get(call.params["group"])) is None:
        raise NotFound(f"{call.account.name} has no runner group {shorten(call.params['group'])}")
    return group


def _announce(call: Call[Any], action: str, runner: Runner) -> None:
    payload = {"action": action, "actor": call.caller.name, "runner": _runner(call, runner, _groups(call))}
    emit(call.sql, "runner", payload, owner=call.account.name)


def _milliseconds(call: Call[Any]) -> int:
    return round(datetime.fromisoformat(call.now).timestamp() * 1000)


def _group(call: Call[Any], group: Group) -> Json:
    found = (platform.repository_by_id(call.sql, each) for each in group.repository_ids)
    names = [repository.full_name for repository in found if repository]
    return group.model_dump(exclude={"repository_ids"}) | {"repositories": names}


def _runner_list(call: Call[None], runners: list[Runner], groups: dict[str, Group]) -> Json:
    return {"total_count": len(runners), "runners": [_runner(call, r, groups) for r in call.page.of(runners)]}


def _runner(call: Call[Any], runner: Runner, groups: dict[str, Group]) -> Json:
    is_online = runner.last_seen is not None and _milliseconds(call) < runner.last_seen + ONLINE_MS
    return {
        "id": runner.number,
        "gild_id": runner.id,
        **runner.model_dump(include={"name", "os", "arch", "group", "last_seen"}, exclude_none=True),
        "status": "online" if is_online else "offline",
        "busy": is_online and runner.busy,
        "group_name": groups[runner.group].name,
        "labels": [{"id": n, "name": label, "type": "custom"} for n, label in enumerate(runner.labels, 1)],
    }
