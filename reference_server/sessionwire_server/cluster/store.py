"""Which nodes are alive, and which of them holds each session. These run inside a write or a read."""

from collections.abc import Iterable
from typing import NamedTuple

from sessionwire_server.errors import Deposed
from sessionwire_server.journal.database import Sql, clock_ms

_RECEIPT_MS = 3600 * 1000


class Hold(NamedTuple):
    node: str | None
    epoch: int
    """How often the session has been claimed. It fences writes, and orders what holders say."""


def renew(sql: Sql, node: str, lease_ms: int) -> bool:
    """False if the node is new, or had been given up for dead."""
    values = (clock_ms(sql) + lease_ms, node)
    if sql.execute("UPDATE cluster_nodes SET expires_at = ? WHERE id = ?", values).rowcount:
        return True
    sql.execute("INSERT INTO cluster_nodes (expires_at, id) VALUES (?, ?)", values)
    return False


def members(sql: Sql, *, reap: bool) -> set[str]:
    """With `reap`, a node whose lease has lapsed first loses its place and all that it held."""
    now, alive = clock_ms(sql), set()
    for node, expires_at in sql.execute("SELECT id, expires_at FROM cluster_nodes").fetchall():
        if reap and expires_at < now:
            remove(sql, node)
        else:
            alive.add(node)
    sql.execute("DELETE FROM cluster_receipts WHERE stored_at < ?", (now - _RECEIPT_MS,))
    return alive


def remove(sql: Sql, node: str) -> None:
    sql.execute("DELETE FROM cluster_nodes WHERE id = ?", (node,))
    sql.execute("UPDATE cluster_holds SET node = NULL WHERE node = ?", (node,))


def hold(sql: Sql, session_id: str) -> Hold:
    found = sql.execute(
        "SELECT node, epoch FROM cluster_holds WHERE session_id = ?", (session_id,)
    ).fetchall()
    return Hold(*found[0]) if found else Hold(None, 0)


def claim(sql: Sql, session_id: str, node: str) -> Hold:
    """Take the session unless another node has it. A node that was given up for dead can take nothing."""
    taken = sql.execute(
        "INSERT INTO cluster_holds (session_id, node, epoch) SELECT ?, id, 1 FROM cluster_nodes WHERE id = ? "
        "ON CONFLICT (session_id) DO UPDATE SET node = excluded.node, epoch = cluster_holds.epoch + 1 "
        "WHERE cluster_holds.node IS NULL OR cluster_holds.node = excluded.node RETURNING node, epoch",
        (session_id, node),
    ).fetchall()
    return Hold(*taken[0]) if taken else hold(sql, session_id)


def release(sql: Sql, node: str, epochs: Iterable[tuple[str, int]]) -> None:
    for session_id, epoch in epochs:
        query = "UPDATE cluster_holds SET node = NULL WHERE session_id = ? AND epoch = ? AND node = ?"
        sql.execute(query, (session_id, epoch, node))


def fence(sql: Sql, session_id: str, mine: Hold, call_id: str | None) -> None:
    """Let a write through only for the holder, and note the forwarded call that it carries out."""
    if hold(sql, session_id) != mine:
        raise Deposed
    if call_id:
        sql.execute("INSERT INTO cluster_receipts (id, stored_at) VALUES (?, ?)", (call_id, clock_ms(sql)))


def has_receipt(sql: Sql, call_id: str) -> bool:
    return bool(sql.execute("SELECT 1 FROM cluster_receipts WHERE id = ?", (call_id,)).fetchall())


def open_runs(sql: Sql) -> dict[str, str | None]:
    """The holder of each session that has an open run."""
    query = (
        "SELECT id, node FROM sessions LEFT JOIN cluster_holds ON session_id = id WHERE open_run IS NOT NULL"
    )
    return dict(sql.execute(query).fetchall())
