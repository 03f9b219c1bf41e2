"""The steps that lay out the journal."""

APPLICATION_ID = int.from_bytes(b"SWIR")

JOURNAL = f"""
CREATE TABLE events (
    sequence INTEGER PRIMARY KEY,
    event_id TEXT NOT NULL UNIQUE,
    workspace_id TEXT NOT NULL DEFAULT 'ws_default',
    runtime_id TEXT NOT NULL DEFAULT 'local_runtime',
    actor_id TEXT NOT NULL,
    timestamp INTEGER NOT NULL,
    type TEXT NOT NULL,
    payload_json TEXT NOT NULL,
    caused_by TEXT,
    correlation_id TEXT,
    thread_id TEXT,
    schema_version INTEGER NOT NULL DEFAULT 1,
    idempotency_key TEXT
);
CREATE INDEX events_by_thread ON events (thread_id, sequence);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    parent_id TEXT,
    cwd TEXT NOT NULL,
    model TEXT NOT NULL,
    thinking TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    settled_at INTEGER NOT NULL,
    title TEXT,
    unread INTEGER NOT NULL,
    cost REAL NOT NULL,
    context_tokens INTEGER,
    open_run TEXT
);
CREATE INDEX sessions_listed ON sessions (settled_at, id) WHERE title IS NOT NULL AND parent_id IS NULL;
CREATE INDEX sessions_unfinished ON sessions (id) WHERE open_run IS NOT NULL;
PRAGMA application_id = {APPLICATION_ID};
"""

EVENT_INDEXES = """
CREATE INDEX events_by_cause ON events (caused_by) WHERE caused_by IS NOT NULL;
CREATE INDEX events_by_type ON events (type, sequence);
CREATE UNIQUE INDEX events_by_idempotency_key ON events (idempotency_key) WHERE idempotency_key IS NOT NULL;
"""

ACTOR_INDEX = "CREATE INDEX events_by_actor ON events (actor_id, sequence)"

EVENT_EXTRAS = "CREATE TABLE event_extras (sequence BIGINT PRIMARY KEY, fields_json TEXT NOT NULL)"
