"""Reading the journal a page at a time.

A read first takes sequences from an index, and then fetches those rows. So nothing sorts payloads, and
no statement visits more than a page of rows, except the walk through an event's descendants.

A cause counts only if it was stored before its effect. That is what ends both causal walks.
"""

from bisect import bisect_right
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial

from sessionwire_server.journal.base import Entry
from sessionwire_server.journal.database import Database, Sql, fetches_all
from sessionwire_server.journal.refusals import JournalRefusal
from sessionwire_server.journal.rows import SELECT_EVENTS, Page, marks, select_page

PAGE_EVENTS = 1000
PAGE_BYTES = 1024 * 1024
MAX_DESCENDANTS = 100_000
END = 2**63 - 1
"""Past every sequence."""

# CROSS JOIN keeps SQLite from choosing another order of loops, and the LIMIT stops the recursion.
_CAUSES = """
WITH RECURSIVE chain (sequence, caused_by) AS (
    SELECT sequence, caused_by FROM events WHERE event_id = ?
    UNION ALL
    SELECT events.sequence, events.caused_by FROM chain CROSS JOIN events
    WHERE events.event_id = chain.caused_by AND events.sequence < chain.sequence
) SELECT sequence FROM chain LIMIT ?
"""
_EFFECTS = """
WITH RECURSIVE tree (sequence, event_id) AS (
    SELECT sequence, event_id FROM events WHERE event_id = ?
    UNION ALL
    SELECT events.sequence, events.event_id FROM tree CROSS JOIN events
    WHERE events.caused_by = tree.event_id AND events.sequence > tree.sequence AND events.sequence < ?
) SELECT sequence FROM tree LIMIT ?
"""


@dataclass(frozen=True, kw_only=True, slots=True)
class Filter:
    """An event must meet every condition. Bounds are exclusive, and an empty collection is no condition."""

    after: int = 0
    before: int = END
    types: Collection[str] = ()
    actor_ids: Collection[str] = ()
    thread_id: str | None = None
    caused_by: str | None = None

    def columns(self) -> dict[str, list[str]]:
        """The values wanted in each column. Each column has an index on itself and the sequence."""
        threads = () if self.thread_id is None else (self.thread_id,)
        wanted = {"thread_id": threads, "type": self.types, "actor_id": self.actor_ids}
        return {column: sorted(set(values)) for column, values in wanted.items() if values}


class Queries:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._counted = (0, 0)  # a sequence, and how many events there are up to it

    async def page(self, wanted: Filter, *, reverse: bool = False, limit: int = 0) -> Page:
        """With a `limit` of 0 or less, only the size of a page limits it."""
        limit = _within_page(limit)
        columns = wanted.columns()
        descendants = None
        if wanted.caused_by is not None:
            descendants = await self._database.read(partial(_descendants, wanted.caused_by, wanted.before))
        # With one condition, every candidate is a match.
        count = 1 + (limit if len(columns) + (descendants is not None) <= 1 else PAGE_EVENTS)
        search = _Search(wanted, descendants, reverse, limit, count)
        while (page := await self._database.read(search.step)) is None:
            pass  # other reads get their turn between the steps
        return page

    async def chain(self, event_id: str, limit: int = 0) -> Page:
        """The event and its nearest causes, the earliest first."""
        limit = _within_page(limit)

        def select(sql: Sql) -> Page:
            query, values = _fetch(_sequences(sql, _CAUSES, (event_id, limit + 1)), {}, "DESC")
            return select_page(sql, query, values, limit, PAGE_BYTES)

        page = await self._database.read(select)
        return page._replace(entries=page.entries[::-1])

    async def sequence_of(self, event_id: str) -> int | None:
        query = "SELECT sequence FROM events WHERE event_id = ?"
        return next(iter(await self._database.read(lambda sql: _sequences(sql, query, (event_id,)))), None)

    async def status(self) -> tuple[str | None, int, int]:
        """The id and sequence of the newest event, and the number of events. Each is counted only once."""
        after, size = self._counted

        def select(sql: Sql) -> tuple[str | None, int, int]:
            newest = (
                "SELECT event_id, sequence FROM events WHERE sequence = (SELECT max(sequence) FROM events)"
            )
            head, sequence = next(iter(sql.execute(newest).fetchall()), (None, 0))
            since = "SELECT count(*) FROM events WHERE sequence > ? AND sequence <= ?"
            return head, sequence, size + sql.execute(since, (after, sequence)).fetchall()[0][0]

        status = await self._database.read(select)
        self._counted = status[1:]
        return status


class _Search:
    """Each step takes `count` candidates from the rarest condition, and checks the others on them."""

    def __init__(
        self, wanted: Filter, descendants: list[int] | None, reverse: bool, limit: int, count: int
    ) -> None:
        self._after, self._before = wanted.after, wanted.before
        self._columns = wanted.columns()
        self._descendants = descendants
        self._reverse = reverse
        self._order = "DESC" if reverse else "ASC"
        self._limit = limit
        self._count = count
        self._entries: list[Entry] = []
        self._size = 0

    def step(self, sql: Sql) -> Page | None:
        """The page, once it is complete."""
        candidates = self._candidates(sql)
        query, values = _fetch(candidates, self._columns, self._order)
        found = select_page(sql, query, values, self._limit - len(self._entries), PAGE_BYTES - self._size)
        if self._entries and found.entries and self._size + found.size > PAGE_BYTES:
            return Page(self._entries, True, self._size)
        self._entries += found.entries
        self._size += found.size
        if found.more or len(candidates) < self._count:
            return Page(self._entries, found.more, self._size)
        if self._reverse:
            self._before = candidates[-1]
        else:
            self._after = candidates[-1]
        return None

    def _candidates(self, sql: Sql) -> list[int]:
        if (known := self._descendants) is not None:
            left = known[bisect_right(known, self._after) : bisect_right(known, self._before - 1)]
            return (left[::-1] if self._reverse else left)[: self._count]
        choices = []
        for column, values in self._columns.items() or [(None, [])]:
            choices.append(self._indexed(sql, column, values))
            if len(choices[-1]) < self._count:
                return choices[-1]
        return (min if self._reverse else max)(choices, key=lambda sequences: sequences[-1])

    def _indexed(self, sql: Sql, column: str | None, values: list[str]) -> list[int]:
        """One range of the index for each value, merged. `IN` would have the store sort all of them."""
        bounds = (self._after, self._before)
        query = "SELECT sequence FROM events WHERE sequence > ? AND sequence < ?"
        bound: list[object] = [*bounds]
        if column:
            branch = f"{query} AND {column} = ?"
            if fetches_all(sql) and len(values) > 1:  # PostgreSQL would read each range to its end, and sort
                branch = f"({branch} ORDER BY sequence {self._order} LIMIT {self._count})"
            query = " UNION ALL ".join(branch for _ in values)
            bound = [each for value in values for each in (*bounds, value)]
        return _sequences(sql, f"{query} ORDER BY sequence {self._order} LIMIT ?", (*bound, self._count))


def _within_page(limit: int) -> int:
    return limit if 0 < limit < PAGE_EVENTS else PAGE_EVENTS


def _sequences(sql: Sql, query: str, values: Sequence[object]) -> list[int]:
    return [found[0] for found in sql.execute(query, values).fetchall()]


def _descendants(event_id: str, before: int, sql: Sql) -> list[int]:
    tree = _sequences(sql, _EFFECTS, (event_id, before, MAX_DESCENDANTS + 2))
    if len(tree) > MAX_DESCENDANTS + 1:
        raise JournalRefusal(
            "too_many_descendants",
            f"{event_id} has more than {MAX_DESCENDANTS} descendants; "
            "ask for those of a later event, or set `before_sequence`",
        )
    return sorted(tree)[1:]


def _fetch(sequences: list[int], columns: dict[str, list[str]], order: str) -> tuple[str, list[object]]:
    """Joining a column to empty text keeps the store from going by that column's index."""
    conditions = "".join(f" AND {column} || '' IN ({marks(values)})" for column, values in columns.items())
    sequences = sequences or [END]  # an empty list is not standard SQL
    query = f"{SELECT_EVENTS} WHERE sequence IN ({marks(sequences)}){conditions} ORDER BY sequence {order}"
    return query, [*sequences, *(value for values in columns.values() for value in values)]
