"""Making an agent an orchestrator, and taking that back."""

from typing import Any

import sessionwire_protocol as wire
from sessionwire_server.platform import Account, Call, Forbidden, NotFound
from sessionwire_server.platform import store as accounts
from sessionwire_server.platform.orchestrators import store


def agent_named(call: Call[Any], name: str) -> Account:
    agent = accounts.account(call.sql, name)
    if agent is None or agent.kind != "agent" or agent.revoked_at:
        raise NotFound(f"there is no agent {name!r}")
    return agent


def agent_in_path(call: Call[Any]) -> Account:
    return agent_named(call, f"{call.params['sponsor']}/{call.params['label']}")


def listed(call: Call[None]) -> object:
    """A repository's list has its organisation's grants too, since they hold there."""
    rows = store.grants(call.sql, [_over(call), call.account.id], call.page.window)
    return {"orchestrators": [_shown(call, grant) for grant in call.page.cut(rows)]}


def give(call: Call[wire.OrchestratorInput]) -> object:
    _require_admin(call)
    agent = agent_named(call, call.body.agent)
    limit = call.body.model_dump()["child_limit"]
    store.set_grant(call.sql, agent.id, _over(call), limit, call.caller.name, call.now)
    grant = store.grant(call.sql, agent.id, _over(call))
    assert grant is not None
    return _shown(call, grant)


def revoke(call: Call[None]) -> object:
    _require_admin(call)
    agent = agent_in_path(call)
    grant = store.grant(call.sql, agent.id, _over(call))
    if grant is None:
        place = call.repository.full_name if call.repository else call.account.name
        raise NotFound(f"{agent.name} has no grant that was made on {place}")
    family = store.descendants(call.sql, grant)
    store.remove_grant(call.sql, agent.id, grant.over_id)
    for descendant in family:
        accounts.revoke_account(call.sql, descendant, call.now)
        store.remove_grants_of(call.sql, descendant)
    return {"ok": True, "agent": agent.name, "revoked": list(family.values())}


def _over(call: Call[Any]) -> str:
    return (call.repository or call.account).id


def _require_admin(call: Call[Any]) -> None:
    call.require_admin()
    if call.repository is None and call.caller.token.repos is not None:
        raise Forbidden("a token for some repositories cannot change the orchestrators of an organisation")


def _shown(call: Call[Any], grant: store.Grant) -> dict[str, object]:
    return {
        "agent": grant.agent,
        "scope": "org" if grant.over_id == call.account.id else "repo",
        "child_limit": grant.child_limit,
        "children": grant.children,
        "granted_by": grant.granted_by,
        "granted_at": grant.granted_at,
    }
