"""The steps that lay out what servers need to share a store."""

LEASES_AND_REQUESTS = """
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

CLUSTER = """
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
