"""The statements on runners and their groups."""

from pydantic import BaseModel

from sessionwire_server.journal.database import Sql
from sessionwire_server.platform import Repository

DEFAULT_GROUP = "default"


class Group(BaseModel):
    id: str
    name: str
    visibility: str = "all"
    allow_public_repositories: bool = False
    repository_ids: list[str] = []

    def serves(self, repository: Repository) -> bool:
        is_chosen = self.visibility == "all" or repository.id in self.repository_ids
        return is_chosen and (repository.private or self.allow_public_repositories)


class Runner(BaseModel):
    id: str
    number: int
    account_id: str
    token_id: str
    group: str
    name: str
    os: str
    arch: str
    labels: list[str]
    busy: bool = False
    last_seen: int | None = None


def groups(sql: Sql, account_id: str) -> dict[str, Group]:
    """By id. The default group comes first, and is stored only once it has been changed."""
    query = "SELECT group_json FROM platform_runner_groups WHERE account_id = ? ORDER BY place"
    stored = [Group.model_validate_json(text) for (text,) in sql.execute(query, (account_id,)).fetchall()]
    return {group.id: group for group in [Group(id=DEFAULT_GROUP, name="Default"), *stored]}


def save_group(sql: Sql, account_id: str, group: Group) -> None:
    sql.execute(
        """INSERT INTO platform_runner_groups (account_id, id, group_json, place)
        VALUES (?, ?, ?,
            (SELECT coalesce(max(place), 0) + 1 FROM platform_runner_groups WHERE account_id = ?))
        ON CONFLICT (account_id, id) DO UPDATE SET group_json = excluded.group_json""",
        (account_id, group.id, group.model_dump_json(), account_id),
    )


def delete_group(sql: Sql, account_id: str, group_id: str) -> None:
    sql.execute("DELETE FROM platform_runner_groups WHERE account_id = ? AND id = ?", (account_id, group_id))


def runners(sql: Sql, account_id: str) -> list[Runner]:
    return _runners(sql, "account_id = ?", account_id)


def runner_with_token(sql: Sql, token_id: str) -> Runner | None:
    return next(iter(_runners(sql, "token_id = ?", token_id)), None)


def _runners(sql: Sql, where: str, value: str) -> list[Runner]:
    query = f"SELECT runner_json FROM platform_runners WHERE {where} AND removed = 0 ORDER BY number"
    return [Runner.model_validate_json(text) for (text,) in sql.execute(query, (value,)).fetchall()]


def next_number(sql: Sql) -> int:
    return int(sql.execute("SELECT coalesce(max(number), 0) + 1 FROM platform_runners").fetchall()[0][0])


def save_runner(sql: Sql, runner: Runner) -> None:
    sql.execute(
        """INSERT INTO platform_runners (number, account_id, token_id, runner_json) VALUES (?, ?, ?, ?)
        ON CONFLICT (number) DO UPDATE SET runner_json = excluded.runner_json""",
        (runner.number, runner.account_id, runner.token_id, runner.model_dump_json()),
    )


def remove_runner(sql: Sql, runner: Runner) -> None:
    """The row stays, so that its number is never another's."""
    sql.execute("UPDATE platform_runners SET removed = 1 WHERE number = ?", (runner.number,))
