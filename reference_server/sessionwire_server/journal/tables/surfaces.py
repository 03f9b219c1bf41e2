"""The steps that lay out the tables of `rpc`, `review`, `telegram` and `channel`."""

RPC = """
CREATE TABLE rpc_server (server_id TEXT PRIMARY KEY);
CREATE TABLE rpc_holds (session_id TEXT PRIMARY KEY, holder TEXT NOT NULL, expires_at BIGINT NOT NULL);
CREATE INDEX sessions_by_creation ON sessions (created_at, id) WHERE parent_id IS NULL;
"""

REVIEW = """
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

TELEGRAM = """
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

CHANNEL = """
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
