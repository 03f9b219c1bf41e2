"""The steps that lay out the platform's tables."""

PLATFORM_FEED = """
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

PLATFORM = """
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

RECEIPTS_AND_ORCHESTRATORS = """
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

PLATFORM_RECORDS = """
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
