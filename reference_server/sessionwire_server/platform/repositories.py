"""Organisations, their members, and the records of repositories and pull requests."""

from typing import Any

from pydantic import MISSING

from sessionwire_protocol import (
    MembershipInput,
    Organization,
    OrganizationInput,
    OrganizationMember,
    PullInput,
    PullRecord,
    RepositoryInput,
    RepositoryRecord,
)
from sessionwire_server.platform import store
from sessionwire_server.platform.admission import find_account, require_unlisted
from sessionwire_server.platform.calls import Area, Call
from sessionwire_server.platform.errors import Conflict, Forbidden, NotFound
from sessionwire_server.platform.model import Repository

AREA = Area()
MAX_PULL = 1_000_000_000


@AREA.operation("create_organization")
def create_organization(call: Call[OrganizationInput]) -> Organization:
    require_unlisted(call.caller)
    call.require_admin()
    made = store.add_account(call.sql, call.body.name, "org", call.now)
    store.set_role(call.sql, made.id, call.caller.account.id, "admin")
    return Organization(id=made.id, name=made.name, created_at=made.created_at)


@AREA.operation("list_members")
def list_members(call: Call[None]) -> list[OrganizationMember]:
    members = call.page.of(store.members(call.sql, call.account.id))
    return [OrganizationMember(name=name, role=role) for name, role in members]


@AREA.operation("set_member")
def set_member(call: Call[MembershipInput]) -> OrganizationMember:
    call.require_admin()
    person = find_account(call.sql, call.params["member"], "user")
    store.set_role(call.sql, call.account.id, person.id, call.body.role)
    _require_an_admin(call)
    return OrganizationMember(name=person.name, role=call.body.role)


@AREA.operation("remove_member")
def remove_member(call: Call[None]) -> None:
    call.require_admin()
    person = find_account(call.sql, call.params["member"], "user")
    if not store.remove_role(call.sql, call.account.id, person.id):
        raise NotFound(f"{person.name} is not a member of {call.account.name}")
    _require_an_admin(call)


def _require_an_admin(call: Call[Any]) -> None:
    if all(role != "admin" for _, role in store.members(call.sql, call.account.id)):
        raise Conflict(f"{call.account.name} would have no admin left")


def make(call: Call[Any], name: str, private: bool) -> Repository:
    """A new repository of the account in the path."""
    if call.account.kind == "agent":
        raise Forbidden("an agent cannot own a repository; make it in an organisation")
    return store.add_repository(call.sql, call.account, name, private, call.now)


@AREA.operation("create_repository")
def create_repository(call: Call[RepositoryInput]) -> RepositoryRecord:
    return _record(make(call, call.body.name, call.body.private is not False))


@AREA.operation("list_repositories")
def list_repositories(call: Call[None]) -> list[RepositoryRecord]:
    found = store.repositories_of(call.sql, call.account.id, call.page.window)
    return [_record(repository) for repository in call.page.cut(found)]


@AREA.operation("get_repository")
def get_repository(call: Call[None]) -> RepositoryRecord:
    return _record(call.repo)


@AREA.operation("create_pull")
def create_pull(call: Call[PullInput]) -> PullRecord:
    wanted = None if call.body.number is MISSING else call.body.number
    if wanted and store.has_pull(call.sql, call.repo.id, wanted):
        raise Conflict(f"{call.repo.full_name} already has pull request {wanted}")
    if (number := store.add_pull(call.sql, call.repo.id, wanted)) > MAX_PULL:
        raise Conflict(f"no number follows {MAX_PULL}; give `number`")
    return PullRecord(repository=call.repo.full_name, number=number)


def _record(repository: Repository) -> RepositoryRecord:
    return RepositoryRecord(
        id=repository.id,
        owner=repository.owner.name,
        name=repository.name,
        full_name=repository.full_name,
        private=repository.private,
        created_at=repository.created_at,
    )
