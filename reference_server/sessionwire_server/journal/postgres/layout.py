"""The store's tables in PostgreSQL, and the lock under which they are changed."""

import re
import secrets

import psycopg

from sessionwire_server.errors import StartupError
from sessionwire_server.journal.formats import APPLICATION_ID, STEPS
from sessionwire_server.journal.postgres.connections import Address, Connection

LOCK = f"SELECT pg_advisory_xact_lock({APPLICATION_ID})"
"""Every transaction that writes takes this first."""
STALL_SECONDS = 3
"""How long the holder of the lock may keep the database waiting."""

_OWN_TABLES = """
CREATE TABLE store_format (id TEXT NOT NULL, format BIGINT NOT NULL);
CREATE TABLE store_commits (node TEXT PRIMARY KEY, serial BIGINT NOT NULL, made_at BIGINT NOT NULL);
CREATE TABLE store_files (
    folder TEXT NOT NULL,
    name TEXT NOT NULL,
    content BYTEA NOT NULL,
    stored_at BIGINT NOT NULL,
    unsent_type TEXT,
    PRIMARY KEY (folder, name)
);
CREATE INDEX store_files_unsent ON store_files (stored_at) WHERE unsent_type IS NOT NULL;
"""
# As in SQLite: 64 bits for every number, and text in the order of its bytes.
_TYPES = {"INTEGER": "BIGINT", "REAL": "DOUBLE PRECISION", "TEXT": 'TEXT COLLATE "C"'}


def translated(step: str) -> str:
    return re.sub(rf"\b({'|'.join(_TYPES)})\b", lambda found: _TYPES[found[1]], re.sub("PRAGMA .*", "", step))


def marks(connection: Connection, address: Address) -> tuple[str, int] | None:
    """The store's id and format, if there is a store. Raises `StartupError` for one that is too new."""
    listed = "SELECT 1 FROM pg_tables WHERE tablename = 'store_format' AND schemaname = current_schema()"
    if not connection.execute(listed).fetchall():
        return None
    [(store_id, current)] = connection.execute("SELECT id, format FROM store_format").fetchall()
    if current > len(STEPS):
        raise StartupError(
            f"the store in {address} has format {current}, newer than this server's {len(STEPS)}, "
            "and was left alone; upgrade sessionwire"
        )
    return store_id, current


def prepare(connection: Connection, address: Address) -> str:
    """Make the store or bring it up to date, wholly or not at all, and return its id."""
    found = marks(connection, address)
    if found and found[1] == len(STEPS):
        return found[0]
    with connection.transaction():
        connection.execute(f"SET LOCAL idle_in_transaction_session_timeout = '{STALL_SECONDS}s'; {LOCK}")
        return migrate(connection, address)


def migrate(connection: Connection, address: Address) -> str:
    """In a transaction that has the lock. Another server may have had it first, and done the work."""
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        raise StartupError(f"{address} has the encoding {encoding}; create one with ENCODING 'UTF8'")
    store_id, current = marks(connection, address) or (secrets.token_hex(8), 0)
    steps = STEPS[current:] if current else [_OWN_TABLES, *STEPS]
    try:
        connection.execute(";".join([*map(translated, steps), "DELETE FROM store_format"]))
    except psycopg.errors.DuplicateTable as error:
        raise StartupError(
            f"{address} has tables of its own ({error.diag.message_primary}), and was left alone; "
            "give sessionwire a database or a schema to itself"
        ) from None
    connection.execute("INSERT INTO store_format VALUES (%s, %s)", (store_id, len(STEPS)))
    return store_id
