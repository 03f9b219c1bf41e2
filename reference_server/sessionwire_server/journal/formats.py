"""The layout of the store, as the steps that build it.

A store of format N has had the first N steps. To change the layout, add a step at the end, and never edit
one that has been released. A new store takes the same steps as an old one, so the two cannot differ.
Each runs on both SQLite and PostgreSQL.
"""

import sqlite3

from sessionwire_server.journal.tables import cluster, journal, platform, surfaces

APPLICATION_ID = journal.APPLICATION_ID

STEPS = [
    journal.JOURNAL,
    journal.EVENT_INDEXES,
    journal.ACTOR_INDEX,
    surfaces.RPC,
    journal.EVENT_EXTRAS,
    surfaces.REVIEW,
    platform.PLATFORM_FEED,
    platform.PLATFORM,
    platform.RECEIPTS_AND_ORCHESTRATORS,
    surfaces.TELEGRAM,
    platform.PLATFORM_RECORDS,
    surfaces.CHANNEL,
    cluster.LEASES_AND_REQUESTS,
    cluster.CLUSTER,
]


def migrate(database: sqlite3.Connection, current: int) -> None:
    """A step and its format number are one transaction, so a kill leaves the format before it or after it."""
    for number, step in enumerate(STEPS[current:], current + 1):
        with database:
            database.executescript(f"BEGIN IMMEDIATE; {step}; PRAGMA user_version = {number};")
