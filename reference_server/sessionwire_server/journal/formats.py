"""The layout of the SQLite store, as the steps that build it.

A store of format N has had the first N steps. To change the layout, add a step at the end, and never edit
one that has been released. A new store takes the same steps as an old one, so the two cannot differ.
"""

import sqlite3

APPLICATION_ID = int.from_bytes(b"SWIR")

_JOURNAL = f"""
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

_EVENT_INDEXES = """
CREATE INDEX events_by_cause ON events (caused_by) WHERE caused_by IS NOT NULL;
CREATE INDEX events_by_type ON events (type, sequence);
CREATE UNIQUE INDEX events_by_idempotency_key ON events (idempotency_key) WHERE idempotency_key IS NOT NULL;
"""

_ACTOR_INDEX = "CREATE INDEX events_by_actor ON events (actor_id, sequence)"

_RPC = """
CREATE TABLE rpc_server (server_id TEXT PRIMARY KEY);
CREATE TABLE rpc_holds (session_id TEXT PRIMARY KEY, holder TEXT NOT NULL, expires_at BIGINT NOT NULL);
CREATE INDEX sessions_by_creation ON sessions (created_at, id) WHERE parent_id IS NULL;
"""

_EVENT_EXTRAS = "CREATE TABLE event_extras (sequence BIGINT PRIMARY KEY, fields_json TEXT NOT NULL)"

_REVIEW = """
CREATE TABLE review_threads (
    id TEXT PRIMARY KEY,
    place BIGINT NOT NULL UNIQUE,
    session_id TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'pending',
    title TEXT,
    revision BIGINT NOT NULL DEFAULT 1,
    created_at BIGINT NOT NULL,
    busy BIGINT NOT NULL DEFAULT 0,
    version BIGINT NOT NULL DEFAULT 0,
    thread_changes BIGINT NOT NULL DEFAULT 0,
    work_changes BIGINT NOT NULL DEFAULT 0,
    moves BIGINT NOT NULL DEFAULT 0,
    thread_json TEXT NOT NULL,
    work_json TEXT NOT NULL
);
CREATE INDEX review_threads_by_session ON review_threads (session_id, place);
CREATE INDEX review_threads_by_status ON review_threads (status, place);
CREATE INDEX review_threads_busy ON review_threads (id) WHERE busy = 1;
CREATE TABLE review_revisions (
    thread_id TEXT NOT NULL,
    revision BIGINT NOT NULL,
    content_json TEXT NOT NULL,
    PRIMARY KEY (thread_id, revision)
);
CREATE TABLE review_moves (
    thread_id TEXT NOT NULL,
    number BIGINT NOT NULL,
    frame TEXT NOT NULL,
    PRIMARY KEY (thread_id, number)
);
"""

_PLATFORM_FEED = """
CREATE TABLE platform_feed (
    sequence BIGINT PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    event TEXT NOT NULL,
    owner_id TEXT,
    repository_id TEXT,
    audience_id TEXT
);
CREATE INDEX platform_feed_by_repository ON platform_feed (repository_id, sequence);
CREATE TABLE platform_hooks (
    id BIGINT PRIMARY KEY,
    place TEXT NOT NULL,
    url TEXT NOT NULL,
    content_type TEXT NOT NULL,
    secret TEXT NOT NULL,
    events TEXT NOT NULL,
    active BIGINT NOT NULL,
    failures BIGINT NOT NULL DEFAULT 0,
    disabled_reason TEXT,
    created_at BIGINT NOT NULL,
    updated_at BIGINT NOT NULL
);
CREATE INDEX platform_hooks_by_place ON platform_hooks (place, id);
CREATE TABLE platform_deliveries (
    id BIGINT PRIMARY KEY,
    hook_id BIGINT NOT NULL,
    guid TEXT NOT NULL,
    sequence BIGINT NOT NULL,
    content_type TEXT NOT NULL,
    redelivery BIGINT NOT NULL,
    status TEXT NOT NULL DEFAULT 'pending',
    attempts BIGINT NOT NULL DEFAULT 0,
    due_at BIGINT,
    lease TEXT,
    attempt_json TEXT
);
CREATE INDEX platform_deliveries_by_hook ON platform_deliveries (hook_id, id);
CREATE INDEX platform_deliveries_open ON platform_deliveries (hook_id, due_at, id) WHERE due_at IS NOT NULL;
CREATE INDEX platform_deliveries_ended ON platform_deliveries (hook_id, id) WHERE due_at IS NULL;
CREATE INDEX platform_deliveries_leased ON platform_deliveries (hook_id) WHERE lease IS NOT NULL;
CREATE TABLE platform_hook_ids (name TEXT PRIMARY KEY, last_id BIGINT NOT NULL);
INSERT INTO platform_hook_ids (name, last_id) VALUES ('hook', 0), ('delivery', 0);
"""

_PLATFORM = """
CREATE TABLE platform_accounts (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    human_id TEXT NOT NULL,
    created_at TEXT NOT NULL,
    suspended_at TEXT,
    suspended_by TEXT,
    revoked_at TEXT
);
INSERT INTO platform_accounts (id, name, name_key, kind, human_id, created_at)
VALUES ('owner', 'owner', 'owner', 'user', 'owner', '1970-01-01T00:00:00.000Z');
CREATE TABLE platform_members (
    user_id TEXT NOT NULL,
    org_id TEXT NOT NULL,
    role TEXT NOT NULL,
    PRIMARY KEY (user_id, org_id)
);
CREATE INDEX platform_members_by_org ON platform_members (org_id);
CREATE TABLE platform_repositories (
    id TEXT PRIMARY KEY,
    place BIGINT NOT NULL UNIQUE,
    owner_id TEXT NOT NULL,
    name TEXT NOT NULL,
    name_key TEXT NOT NULL,
    private BIGINT NOT NULL,
    created_at TEXT NOT NULL,
    UNIQUE (owner_id, name_key)
);
CREATE TABLE platform_pulls (
    repository_id TEXT NOT NULL,
    number BIGINT NOT NULL,
    PRIMARY KEY (repository_id, number)
);
CREATE TABLE platform_tokens (
    id TEXT PRIMARY KEY,
    place BIGINT NOT NULL UNIQUE,
    hash TEXT NOT NULL UNIQUE,
    account_id TEXT NOT NULL,
    scopes_json TEXT NOT NULL,
    repos_json TEXT NOT NULL,
    grants_json TEXT NOT NULL,
    note TEXT NOT NULL,
    parent_id TEXT,
    created_at TEXT NOT NULL,
    expires_at TEXT,
    revoked_at TEXT
);
CREATE INDEX platform_tokens_by_account ON platform_tokens (account_id);
CREATE INDEX platform_tokens_by_parent ON platform_tokens (parent_id);
CREATE TABLE platform_replies (
    token_id TEXT NOT NULL,
    idempotency_key TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    reply TEXT,
    created_at TEXT NOT NULL,
    PRIMARY KEY (token_id, idempotency_key)
);
CREATE INDEX platform_replies_by_age ON platform_replies (created_at);
"""

_RECEIPTS_AND_ORCHESTRATORS = """
CREATE TABLE platform_receipts (
    id TEXT PRIMARY KEY,
    place BIGINT NOT NULL UNIQUE,
    repository_id TEXT NOT NULL,
    agent_id TEXT NOT NULL,
    target TEXT NOT NULL,
    receipt_json TEXT NOT NULL
);
CREATE INDEX platform_receipts_by_target ON platform_receipts (repository_id, target, place);
CREATE TABLE platform_reporting (sequence BIGINT PRIMARY KEY, reported_at BIGINT NOT NULL);
CREATE TABLE platform_tallies (session_id TEXT PRIMARY KEY, tally_json TEXT NOT NULL);
CREATE TABLE platform_orchestrators (
    agent_id TEXT NOT NULL,
    over_id TEXT NOT NULL,
    place BIGINT NOT NULL UNIQUE,
    child_limit BIGINT NOT NULL,
    granted_by TEXT NOT NULL,
    granted_at TEXT NOT NULL,
    PRIMARY KEY (agent_id, over_id)
);
CREATE INDEX platform_orchestrators_by_place ON platform_orchestrators (over_id, place);
CREATE TABLE platform_children (
    id TEXT PRIMARY KEY,
    place BIGINT NOT NULL UNIQUE,
    token_id TEXT NOT NULL,
    sponsor_id TEXT NOT NULL,
    over_id TEXT NOT NULL,
    repository_id TEXT NOT NULL,
    public_key TEXT NOT NULL
);
CREATE INDEX platform_children_by_sponsor ON platform_children (sponsor_id);
CREATE INDEX platform_children_by_repository ON platform_children (repository_id, place);
"""

_TELEGRAM = """
CREATE TABLE telegram_bots (
    bot_id BIGINT PRIMARY KEY,
    holder TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    next_update BIGINT NOT NULL DEFAULT 0,
    handled_at BIGINT NOT NULL DEFAULT 0
);
CREATE TABLE telegram_links (
    session_id TEXT PRIMARY KEY,
    bot_id BIGINT NOT NULL,
    chat_id BIGINT NOT NULL,
    user_id BIGINT NOT NULL,
    until_sequence BIGINT,
    delivered BIGINT NOT NULL DEFAULT 0,
    pieces BIGINT NOT NULL DEFAULT 0,
    draft_json TEXT NOT NULL DEFAULT '[]'
);
CREATE TABLE telegram_replies (
    bot_id BIGINT NOT NULL,
    update_id BIGINT NOT NULL,
    chat_id BIGINT NOT NULL,
    text_json TEXT NOT NULL,
    PRIMARY KEY (bot_id, update_id)
);
CREATE TABLE telegram_questions (
    bot_id BIGINT NOT NULL,
    chat_id BIGINT NOT NULL,
    request_id TEXT PRIMARY KEY,
    message_id BIGINT NOT NULL
);
"""

_PLATFORM_RECORDS = """
CREATE TABLE platform_imports (repository_id TEXT PRIMARY KEY, import_json TEXT NOT NULL);
CREATE TABLE platform_import_items (
    repository_id TEXT NOT NULL,
    shelf TEXT NOT NULL,
    item_key TEXT NOT NULL,
    place BIGINT NOT NULL,
    item_json TEXT NOT NULL,
    PRIMARY KEY (repository_id, shelf, item_key),
    UNIQUE (repository_id, shelf, place)
);
CREATE TABLE platform_runner_groups (
    account_id TEXT NOT NULL,
    id TEXT NOT NULL,
    place BIGINT NOT NULL,
    group_json TEXT NOT NULL,
    PRIMARY KEY (account_id, id)
);
CREATE TABLE platform_runners (
    number BIGINT PRIMARY KEY,
    account_id TEXT NOT NULL,
    token_id TEXT NOT NULL UNIQUE,
    removed BIGINT NOT NULL DEFAULT 0,
    runner_json TEXT NOT NULL
);
CREATE INDEX platform_runners_by_account ON platform_runners (account_id, number);
CREATE TABLE platform_settings (
    subject_id TEXT NOT NULL,
    kind TEXT NOT NULL,
    value_json TEXT NOT NULL,
    PRIMARY KEY (subject_id, kind)
);
"""

_CHANNEL = """
CREATE TABLE channels (
    id TEXT PRIMARY KEY,
    members_json TEXT NOT NULL,
    opened TEXT NOT NULL,
    max_bytes BIGINT NOT NULL,
    kept_bytes BIGINT NOT NULL DEFAULT 0,
    head BIGINT NOT NULL DEFAULT 0,
    streak BIGINT NOT NULL DEFAULT 0
);
CREATE TABLE channel_messages (
    channel_id TEXT NOT NULL,
    seq BIGINT NOT NULL,
    sequence BIGINT NOT NULL,
    place BIGINT NOT NULL,
    note BIGINT NOT NULL,
    withheld BIGINT NOT NULL,
    post_key TEXT,
    PRIMARY KEY (channel_id, seq)
);
CREATE UNIQUE INDEX channel_messages_by_key ON channel_messages (channel_id, post_key)
    WHERE post_key IS NOT NULL;
CREATE TABLE channel_seats (
    channel_id TEXT NOT NULL,
    place BIGINT NOT NULL,
    done BIGINT NOT NULL DEFAULT 0,
    attempt TEXT,
    PRIMARY KEY (channel_id, place)
);
"""

_LEASES_AND_REQUESTS = """
CREATE TABLE leases (
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    holder TEXT NOT NULL,
    node TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    PRIMARY KEY (kind, name)
);
DROP TABLE rpc_holds;
ALTER TABLE telegram_bots DROP COLUMN holder;
ALTER TABLE telegram_bots DROP COLUMN expires_at;
CREATE TABLE permission_requests (
    number BIGINT PRIMARY KEY,
    id TEXT NOT NULL,
    node TEXT NOT NULL,
    session_id TEXT NOT NULL,
    run_id TEXT NOT NULL,
    shown_json TEXT NOT NULL,
    posted_at BIGINT NOT NULL
);
"""

_CLUSTER = """
CREATE TABLE cluster_nodes (
    id TEXT PRIMARY KEY,
    expires_at BIGINT NOT NULL
);
CREATE TABLE cluster_holds (
    session_id TEXT PRIMARY KEY,
    node TEXT,
    epoch BIGINT NOT NULL
);
CREATE INDEX cluster_holds_by_node ON cluster_holds (node) WHERE node IS NOT NULL;
CREATE TABLE cluster_receipts (
    id TEXT PRIMARY KEY,
    stored_at BIGINT NOT NULL
);
CREATE INDEX cluster_receipts_by_age ON cluster_receipts (stored_at);
"""

STEPS = [
    _JOURNAL,
    _EVENT_INDEXES,
    _ACTOR_INDEX,
    _RPC,
    _EVENT_EXTRAS,
    _REVIEW,
    _PLATFORM_FEED,
    _PLATFORM,
    _RECEIPTS_AND_ORCHESTRATORS,
    _TELEGRAM,
    _PLATFORM_RECORDS,
    _CHANNEL,
    _LEASES_AND_REQUESTS,
    _CLUSTER,
]


def migrate(database: sqlite3.Connection, current: int) -> None:
    """A step and its format number are one transaction, so a kill leaves the format before it or after it."""
    for number, step in enumerate(STEPS[current:], current + 1):
        with database:
            database.executescript(f"BEGIN IMMEDIATE; {step}; PRAGMA user_version = {number};")
