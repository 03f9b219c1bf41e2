"""Running the SQL that both stores share on PostgreSQL, in as few round trips as it allows.

Values are written into a statement, quoted by libpq, since only so can several statements go as one message.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

from psycopg import Connection, ProgrammingError, pq

CLOCK = "(extract(epoch FROM clock_timestamp()) * 1000)::bigint"
_HELD_BYTES = 1024 * 1024
_QUOTED_OR_MARK = re.compile(r"""('[^']*'|"[^"]*"|\?)""")
_ONLY_WRITES = re.compile(r"\s*(?:INSERT|UPDATE|DELETE)\b(?!.*\bRETURNING\b)", re.I | re.S)


def escape(text: str) -> str:
    """PostgreSQL's text has no U+0000. This spelling of it keeps texts distinct, and in their order."""
    return text.replace("\1", "\1\2").replace("\0", "\1\1")


def unescape(text: str) -> str:
    return re.sub("\1([\1\2])", lambda found: chr(ord(found[1]) - 1), text) if "\1" in text else text


@lru_cache(maxsize=512)
def _parsed(query: str) -> tuple[list[bytes], bool]:
    """The text around the values, and whether the statement has no rows to return."""
    pieces = [b""]
    for part in _QUOTED_OR_MARK.split(query):
        if part == "?":
            pieces.append(b"")
        else:
            pieces[-1] += part.encode()
    return pieces, bool(_ONLY_WRITES.match(query))


class Result:
    def __init__(self, statements: "Statements") -> None:
        self._statements = statements
        self.rows: Iterator[Any] = iter(())
        self.count: int | None = None

    @property
    def rowcount(self) -> int:
        if self.count is None:
            self._statements.flush()
        return self.count or 0

    def fetchone(self) -> Any:
        return next(self.rows, None)

    def fetchall(self) -> list[Any]:
        return list(self.rows)

    def close(self) -> None:
        self.rows = iter(())

    def __iter__(self) -> Iterator[Any]:
        return self.rows


class Statements:
    """A statement that only writes is held back, and goes with the next one whose answer is needed."""

    fetches_all = True

    def __init__(self, connection: Connection[Any]) -> None:
        self.memo: dict[Any, Any] | None = None
        self.began_ms: int | None = None
        self._connection = connection
        self._quote = pq.Escaping(connection.pgconn).escape_literal
        self._held: list[tuple[bytes, Result]] = []
        self._held_bytes = 0

    def clock_ms(self) -> int:
        return self.began_ms or int(self.execute(f"SELECT {CLOCK}").fetchone()[0])

    def execute(self, query: str, values: Sequence[Any] = (), /) -> Result:
        result = self.hold(query, values)
        if not _parsed(query)[1] or self._held_bytes > _HELD_BYTES:
            self.flush()
        return result

    def executemany(self, query: str, rows: Iterable[Sequence[Any]], /) -> None:
        for values in rows:
            self.execute(query, values)

    def hold(self, query: str, values: Sequence[Any] = ()) -> Result:
        """One statement, whose result is there after the next `flush`."""
        text, result = self._bind(query, values), Result(self)
        self._held.append((text, result))
        self._held_bytes += len(text)
        return result

    def flush(self) -> None:
        held, self._held, self._held_bytes = self._held, [], 0
        if not held:
            return
        with self._connection.cursor() as cursor:
            cursor.execute(b"\n;".join(text for text, _ in held), prepare=False)
            for _, result in held:
                result.count = cursor.rowcount
                if cursor.rownumber is not None:
                    result.rows = iter(cursor.fetchall())
                cursor.nextset()

    def _bind(self, query: str, values: Sequence[Any]) -> bytes:
        first, *rest = _parsed(query)[0]
        if len(values) != len(rest):
            raise ProgrammingError(f"the statement takes {len(rest)} values, not {len(values)}")
        parts = [first]
        for value, piece in zip(values, rest, strict=True):
            parts += self._literal(value), piece
        return b"".join(parts)

    def _literal(self, value: object) -> bytes:
        if isinstance(value, str):
            return self._quote(escape(value).encode())
        if value is None:
            return b"NULL"
        if isinstance(value, int):
            return b"(%d)" % value if value < 0 else b"%d" % value
        if isinstance(value, float):
            return b"'%r'::float8" % float(value)
        raise TypeError(f"a store holds text and numbers, not {type(value).__name__}")
