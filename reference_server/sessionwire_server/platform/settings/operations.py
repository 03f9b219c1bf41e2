"""The contracts of profiles and renames.

Whatever is stored refers to ids, so a rename changes one row, and is complete when it is answered.
"""

from collections.abc import Sequence
from typing import Any

import sessionwire_protocol as wire
from sessionwire_server.platform import Area, Call, Invalid, Repository
from sessionwire_server.platform import store as platform
from sessionwire_server.platform.settings import store

AREA = Area()

Json = dict[str, Any]
_BLANK_PROFILE: Json = {
    "displayName": "",
    "publicEmail": "",
    "description": "",
    "url": "",
    "socialLinks": [],
    "location": "",
    "picture": None,
}


@AREA.operation("get_profile")
def profile(call: Call[Any]) -> Json:
    call.require_admin()
    return store.load(call.sql, "profile", call.account.id) or _BLANK_PROFILE


@AREA.operation("update_profile")
def update_profile(call: Call[wire.ProfileInput]) -> Json:
    changed = profile(call) | call.body.model_dump(by_alias=True)
    store.save(call.sql, "profile", call.account.id, changed)
    return changed


@AREA.operation("get_rename")
def latest_rename(call: Call[None]) -> Json:
    call.require_admin()
    return {"job": store.load(call.sql, "rename", (call.repository or call.account).id)}


@AREA.operation("rename_repo")
def rename_repository(call: Call[wire.RepositoryRename]) -> Json:
    name = _new_name(call, call.repo.name)
    platform.move_repository(call.sql, call.repo.id, call.account, name)
    new = f"{call.account.name}/{name}"
    store.save(call.sql, "rename", call.repo.id, _job(call, call.repo.full_name, new, [(call.repo, new)]))
    return {"ok": True, "name": name}


@AREA.operation("rename_org")
def rename_organisation(call: Call[wire.OrganizationRename]) -> Json:
    name = _new_name(call, call.account.name)
    moves = [(each, f"{name}/{each.name}") for each in platform.repositories_of(call.sql, call.account.id)]
    platform.rename_account(call.sql, call.account.id, name)
    store.save(call.sql, "rename", call.account.id, _job(call, call.account.name, name, moves))
    return {"ok": True, "name": name}


def _new_name(call: Call[Any], present: str) -> str:
    call.require_admin()
    if call.body.name == present:
        raise Invalid("name", "that is its name already")
    return str(call.body.name)


def _job(call: Call[Any], old: str, new: str, moves: Sequence[tuple[Repository, str]]) -> Json:
    return {
        "id": platform.new_id(),
        "from": old,
        "to": new,
        "org": call.repository is None,
        "orgOwner": call.account.kind == "org",
        "phase": "complete",
        "repos": [{"from": moved.full_name, "to": to, "id": moved.id} for moved, to in moves],
        "copied": len(moves),
        "rebound": len(moves),
        "error": None,
    }
