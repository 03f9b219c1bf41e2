"""Spawning, listing, suspending and resuming. Each is one transaction, so a limit holds under any race."""

from typing import Any

import sessionwire_protocol as wire
from sessionwire_server.platform import Account, Call, Caller, Conflict, Forbidden, grant_scopes
from sessionwire_server.platform import store as accounts
from sessionwire_server.platform.orchestrators import store
from sessionwire_server.platform.orchestrators.grants import agent_in_path


def spawn(call: Call[wire.ChildInput]) -> object:
    sql, parent, asked = call.sql, call.caller, call.body.model_dump(by_alias=True)
    grant = _grant_of_caller(call, "spawn a child")
    scopes = _scopes_within(parent, asked["grants"])
    if grant.children >= grant.child_limit:
        raise Forbidden(f"{parent.name} has reached its child_limit of {grant.child_limit}")
    name = f"{parent.name.partition('/')[0]}/{call.body.label}"
    token, secret = accounts.mint_token(
        sql,
        accounts.add_account(sql, name, "agent", call.now, parent.account.human_id),
        scopes=scopes,
        repos=[call.repo.id],
        grants=asked["grants"],
        note=asked.get("note", ""),
        parent_id=parent.token.id,
        expires_at=parent.token.expires_at,
        at=call.now,
    )
    store.add_child(sql, token, grant, call.repo.id, call.body.public_key)
    child = store.child(sql, call.repo.id, token.account.id)
    assert child is not None
    return _shown(call, child) | {"request_id": token.id, "scopes": scopes, "token": secret}


def _scopes_within(parent: Caller, grants: list[str]) -> list[str]:
    """The scopes of a child with these grants. It gets nothing that its parent's token lacks."""
    for grant in grants:
        if grant not in parent.token.grants:
            raise Forbidden(f"{parent.name} cannot pass on the grant {grant}, which it does not hold")
    scopes = list(grant_scopes(grants))
    for scope in scopes:
        if not parent.has_scope(scope):
            raise Forbidden(f"the child would have the scope {scope}, which this token lacks")
    return [*scopes, "channel:write"] if parent.has_scope("channel:write") else scopes


def listed(call: Call[None]) -> object:
    is_admin = call.caller.administers(call.account)
    sponsor_id = None if is_admin else _grant_of_caller(call, "list children").agent_id
    rows = store.children(call.sql, call.repo.id, sponsor_id, call.page.window)
    return [_shown(call, child) for child in call.page.cut(rows)]


def suspend(call: Call[None]) -> object:
    agent = _in_charge_of(call)
    if agent.suspended_at:
        raise Conflict(f"{agent.name} is already suspended")
    accounts.set_suspension(call.sql, agent.id, call.now, call.caller.name)
    return {"agent": agent.name} | _suspension(call.now, call.caller.name)


def resume(call: Call[None]) -> object:
    agent = _in_charge_of(call)
    if not agent.suspended_at:
        raise Conflict(f"{agent.name} is not suspended")
    accounts.set_suspension(call.sql, agent.id, None, None)
    return {"agent": agent.name} | _suspension(None, None)


def _in_charge_of(call: Call[None]) -> Account:
    """A suspension holds in every repository, so to administer one is not enough for a stranger's agent."""
    is_admin = call.caller.administers(call.account)
    if not is_admin:
        _grant_of_caller(call, "suspend or resume an agent")
    agent = agent_in_path(call)
    child = store.child(call.sql, call.repo.id, agent.id)
    if is_admin and not (child or call.caller.administers(agent)):
        raise Forbidden(f"{agent.name} is neither a child in {call.repo.full_name} nor an agent of yours")
    if not is_admin and not (child and child.sponsor_id == call.caller.account.id):
        raise Forbidden(f"{agent.name} is not a child of {call.caller.name} in {call.repo.full_name}")
    return agent


def _grant_of_caller(call: Call[Any], to: str) -> store.Grant:
    if grant := store.grant_in(call.sql, call.caller.account.id, call.repo):
        return grant
    raise Forbidden(f"{call.caller.name} is not an orchestrator of {call.repo.full_name}, so cannot {to}")


def _suspension(at: str | None, by: str | None) -> dict[str, object]:
    return {"suspended": at is not None, "suspended_at": at, "suspended_by": by}


def _shown(call: Call[Any], child: store.Child) -> dict[str, object]:
    human, _, label = child.name.partition("/")
    return {
        "name": child.name,
        "label": label,
        "sponsor": child.sponsor,
        "human": human,
        "repo": call.repo.full_name,
        "grants": child.grants,
        **_suspension(child.suspended_at, child.suspended_by),
        "created_at": child.created_at,
        "revoked_at": child.revoked_at,
    }
