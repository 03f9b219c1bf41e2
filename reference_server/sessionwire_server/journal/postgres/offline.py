"""Using a PostgreSQL store from the command line, beside whichever servers are running."""

from collections.abc import Iterator
from typing import Any

from psycopg.sql import SQL
from pydantic import SecretStr

from sessionwire_server.errors import StartupError
from sessionwire_server.journal.formats import STEPS
from sessionwire_server.journal.postgres import layout
from sessionwire_server.journal.postgres.connections import Address, Connection, connected, streamed


def check_ready(url: SecretStr) -> None:
    """Raise `StartupError` unless opening the store would neither make it nor upgrade it."""
    with connected(address := Address(url)) as connection:
        if _format(connection, address) != len(STEPS):
            raise StartupError(
                f"the store in {address} has an older format; start this version's server once"
            )


def select(url: SecretStr, query: str) -> Iterator[Any]:
    """The rows as they were at one moment."""
    address = Address(url)
    with connected(address) as connection, connection.transaction():
        _format(connection, address)
        yield from streamed(connection, SQL(query), 100)


def _format(connection: Connection, address: Address) -> int:
    if found := layout.marks(connection, address):
        return found[1]
    raise StartupError(f"there is no store at {address}; start the server once, or name it with --store")
