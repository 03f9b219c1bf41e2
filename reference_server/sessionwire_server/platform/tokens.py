"""Making, listing and revoking tokens. A token never has more power than the one that made it."""

from collections.abc import Collection
from datetime import datetime, timedelta
from typing import Any

from pydantic import MISSING

from sessionwire_protocol import RevokedTokens, TokenInput
from sessionwire_server.platform import store
from sessionwire_server.platform.admission import find_repository, require_unlisted
from sessionwire_server.platform.calls import Area, Call, timestamp
from sessionwire_server.platform.errors import Conflict, Forbidden, Invalid, NotFound
from sessionwire_server.platform.model import OWNER, SERVER_TOKEN, Account, Token, grant_scopes

AREA = Area()


@AREA.operation("create_token", secret=True)
def create_token(call: Call[TokenInput]) -> dict[str, Any]:
    call.require_admin()
    wanted, maker = call.body, call.caller.token
    holder = maker.account if wanted.holder is MISSING else _holder(call, wanted.holder)
    grants = () if wanted.grants is MISSING else wanted.grants
    if grants and holder.kind != "agent":
        raise Invalid("grants", "only an agent has grants; name the holder as person/label")
    token, secret = store.mint_token(
        call.sql,
        holder,
        scopes=_scopes(call, holder, grants),
        repos=_repositories(call),
        grants=grants,
        note="" if wanted.note is MISSING else wanted.note,
        parent_id=maker.id,
        expires_at=_expiry(call),
        at=call.now,
    )
    return _record(call, token) | {"token": secret}


def _holder(call: Call[TokenInput], name: str) -> Account:
    person_name, _, label = name.partition("/")
    if call.caller.account.id != OWNER.id and person_name.lower() != call.caller.name.lower():
        raise Forbidden(f"{call.caller.name} may make tokens only for themselves and their own agents")
    person = store.account(call.sql, person_name) or store.add_account(
        call.sql, person_name, "user", call.now
    )
    if person.kind != "user":
        raise Invalid("holder", f"{person.name} is an organisation; name a person or an agent")
    if not label:
        return person
    name = f"{person.name}/{label}"
    agent = store.account(call.sql, name) or store.add_account(call.sql, name, "agent", call.now, person.id)
    if agent.revoked_at:
        raise Conflict(f"{agent.name} was revoked, and its name is not used again")
    return agent


def _scopes(call: Call[TokenInput], holder: Account, grants: Collection[str]) -> Collection[str] | None:
    scopes: Collection[str] | None
    if call.body.scopes is not MISSING:
        scopes = call.body.scopes
    else:
        scopes = grant_scopes(grants) if holder.kind == "agent" else call.caller.token.scopes
    for scope in (*(scopes or ()), *(grant_scopes(grants) if grants else ())):
        if not call.caller.has_scope(scope):
            raise Forbidden(f"the token lacks the scope {scope}, so it cannot give it")
    return scopes


def _repositories(call: Call[TokenInput]) -> Collection[str] | None:
    if call.body.repos is MISSING:
        return call.caller.token.repos
    found = [find_repository(call.sql, call.caller, name) for name in call.body.repos]
    for repository in found:
        if not call.caller.permits(repository):
            raise Forbidden(f"{repository.full_name} is not among the token's repositories")
    return [repository.id for repository in found]


def _expiry(call: Call[TokenInput]) -> str | None:
    latest = call.caller.token.expires_at
    if call.body.expires_in is MISSING:
        return latest
    wanted = timestamp(datetime.fromisoformat(call.now) + timedelta(seconds=call.body.expires_in))
    return min(wanted, latest or wanted)


@AREA.operation("list_tokens")
def list_tokens(call: Call[None]) -> list[dict[str, Any]]:
    call.require_admin()
    require_unlisted(call.caller)
    found = store.tokens_of(call.sql, call.caller.account.id, call.now, call.page.window)
    return [_record(call, token) for token in call.page.cut(found)]


@AREA.operation("current_token")
def current_token(call: Call[None]) -> dict[str, Any]:
    return _record(call, call.caller.token)


@AREA.operation("revoke_token")
def revoke_token(call: Call[None]) -> RevokedTokens:
    call.require_admin()
    token_id = call.params["id"]
    if token_id == SERVER_TOKEN.id:
        raise NotFound("the server's own token is not in the store; start the server with another --token")
    token = store.token_by_id(call.sql, token_id)
    if token is None or token.revoked_at or not call.caller.administers(token.account):
        raise NotFound("there is no live token with this id")
    if call.caller.token.id not in (token.id, token.parent_id):
        require_unlisted(call.caller)
    return RevokedTokens(revoked=store.revoke_token(call.sql, token.id, call.now))


def _record(call: Call[Any], token: Token) -> dict[str, Any]:
    repositories = (store.repository_by_id(call.sql, each) for each in token.repos or ())
    return {
        "id": token.id,
        "holder": token.account.name,
        "scopes": None if token.scopes is None else list(token.scopes),
        "repos": None if token.repos is None else [each.full_name for each in repositories if each],
        "grants": list(token.grants),
        "note": token.note,
        "created_at": token.created_at,
        "expires_at": token.expires_at,
    }
