"""Who is calling, and whether they may use a contract on the thing that its path names."""

from collections.abc import Mapping

from sessionwire_protocol.contracts import Contract
from sessionwire_server.journal.database import Sql
from sessionwire_server.platform import store
from sessionwire_server.platform.errors import ApiError, Forbidden, NotFound
from sessionwire_server.platform.model import SERVER_TOKEN, Account, Caller, Kind, Repository
from sessionwire_server.text import shorten

_ACCOUNT_TRAITS = {"org", "named_user", "user"}


def unauthenticated(reason: str) -> ApiError:
    return ApiError(401, reason, headers={"www-authenticate": "Bearer"})


def identify(sql: Sql, secret: str | None, at: str) -> Caller:
    """`secret` is None for the server's owner."""
    if secret is None:
        return Caller(SERVER_TOKEN, {})
    token = store.token_by_secret(sql, secret)
    if token is None:
        raise unauthenticated("this server does not know the token")
    if not token.is_live(at):
        raise unauthenticated(f"the token {'was revoked' if token.revoked_at else 'has expired'}")
    return store.caller(sql, token)


def admit(
    sql: Sql, caller: Caller, contract: Contract, path: Mapping[str, str]
) -> tuple[Account, Repository | None]:
    """Whose the path is, and its repository. `path` holds the parameters as they came."""
    account, repository = _locate(sql, caller, contract, path)
    if caller.account.suspended_at:
        raise Forbidden(f"{caller.name} is suspended")
    if contract.scope and not caller.has_scope(contract.scope):
        raise Forbidden(f"the token lacks the scope {contract.scope}")
    if repository and not caller.permits(repository):
        raise Forbidden(f"{repository.full_name} is not among the token's repositories")
    if _ACCOUNT_TRAITS.intersection(contract.traits):
        require_unlisted(caller)
    open_to_all = repository and contract.method == "GET" and contract.scope == "repo:read"
    if not open_to_all and not caller.belongs_to(account):
        raise Forbidden(f"{caller.name} is not a member of {account.name}")
    return account, repository


def require_unlisted(caller: Caller) -> None:
    """What concerns a whole account would reach past a token's list of repositories."""
    if caller.token.repos is not None:
        raise Forbidden("the token is for some repositories only, and this concerns a whole account")


def find_repository(sql: Sql, caller: Caller, full_name: str) -> Repository:
    """One that the caller cannot see is refused as one that is not there."""
    found = store.repository(sql, full_name) if _could_be_a_name(full_name) else None
    if found is None or not caller.sees(found):
        raise NotFound(f"there is no repository {shorten(full_name)}")
    return found


def find_account(sql: Sql, name: str, kind: Kind) -> Account:
    found = store.account(sql, name) if _could_be_a_name(name) else None
    if found is None or found.kind != kind:
        raise NotFound(f"there is no {'organisation' if kind == 'org' else kind} {shorten(name)}")
    return found


def _locate(
    sql: Sql, caller: Caller, contract: Contract, path: Mapping[str, str]
) -> tuple[Account, Repository | None]:
    if "repo" in contract.traits:
        repository = find_repository(sql, caller, f"{path['owner']}/{path['repo']}")
        return repository.owner, repository
    if "org" in contract.traits:
        return find_account(sql, path["org"], "org"), None
    if "named_user" in contract.traits:
        return find_account(sql, path["name"], "user"), None
    return caller.account, None


def _could_be_a_name(text: str) -> bool:
    return text.isascii() and text.isprintable()
