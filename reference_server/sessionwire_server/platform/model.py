"""Accounts, repositories and tokens, and what a caller may do with them.

Names change with a rename and ids do not, so whatever is stored refers to ids.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Literal

Kind = Literal["user", "org", "agent"]
Role = Literal["admin", "member"]


@dataclass(frozen=True)
class Account:
    id: str
    name: str
    """An agent's is `human/label`."""
    kind: Kind
    human_id: str
    """For an agent, the person behind it; otherwise its own id."""
    created_at: str
    suspended_at: str | None = None
    suspended_by: str | None = None
    revoked_at: str | None = None


OWNER = Account("owner", "owner", "user", "owner", "1970-01-01T00:00:00.000Z")
"""Whoever runs the server. Every store has this account, and it administers all others."""


@dataclass(frozen=True)
class Repository:
    id: str
    owner: Account
    name: str
    private: bool
    created_at: str

    @property
    def full_name(self) -> str:
        return f"{self.owner.name}/{self.name}"


@dataclass(frozen=True)
class Token:
    id: str
    account: Account
    scopes: tuple[str, ...] | None = None
    """None is every scope."""
    repos: tuple[str, ...] | None = None
    """The ids of repositories. None is every one."""
    grants: tuple[str, ...] = ()
    note: str = ""
    parent_id: str | None = None
    """The token that made it, with which it is revoked."""
    created_at: str = OWNER.created_at
    expires_at: str | None = None
    revoked_at: str | None = None

    def is_live(self, at: str) -> bool:
        return self.revoked_at is None and (self.expires_at is None or at < self.expires_at)


SERVER_TOKEN = Token("server", OWNER)
"""Stands for `--token`, which is not in the store."""


@dataclass(frozen=True)
class Caller:
    token: Token
    roles: Mapping[str, Role]
    """By the id of an organisation, the role in it of the person who is, or is behind, the caller."""

    @property
    def account(self) -> Account:
        return self.token.account

    @property
    def name(self) -> str:
        return self.account.name

    @property
    def is_agent(self) -> bool:
        return self.account.kind == "agent"

    def has_scope(self, scope: str) -> bool:
        return self.token.scopes is None or scope in self.token.scopes

    def permits(self, repository: Repository) -> bool:
        """Whether the token's list has it."""
        return self.token.repos is None or repository.id in self.token.repos

    def belongs_to(self, account: Account) -> bool:
        """An agent belongs wherever its person does."""
        return self.account.human_id in (OWNER.id, account.human_id) or account.id in self.roles

    def administers(self, account: Account) -> bool:
        """Never true of an agent."""
        is_theirs = self.account.id in (OWNER.id, account.human_id)
        return not self.is_agent and (is_theirs or self.roles.get(account.id) == "admin")

    def sees(self, repository: Repository) -> bool:
        return not repository.private or self.belongs_to(repository.owner)


_GRANTED = {
    "pr": ("repo:write", "issues:write", "pulls:write"),
    "review": ("pulls:write",),
    "queue": ("pulls:write",),
}


def grant_scopes(grants: Collection[str]) -> tuple[str, ...]:
    """The scopes that come with these grants, each once."""
    granted = (scope for grant, scopes in _GRANTED.items() if grant in grants for scope in scopes)
    return tuple(dict.fromkeys(["repo:read", *granted]))
